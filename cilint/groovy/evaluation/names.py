"""What a bare name means: a local variable, or a member of a delegate, a class or the script."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation import library, members
from cilint.groovy.evaluation.objects import Owner
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Unknown,
    Value,
    is_map,
)

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


def _delegate_of(evaluator: Evaluator, first: bool) -> Value:
    """The delegate of the nearest closure that has one, and that looks there before or after its owner."""
    closure = evaluator.frame.closure
    while closure:
        if closure.delegate is not None and closure.delegate_first == first:
            return closure.delegate
        closure = closure.outer
    return None


def holder_of(evaluator: Evaluator, name: str, reading: bool) -> Value:
    """The object that has a name which is no local variable."""
    this = evaluator.frame.this
    if not evaluator.frame.closure:
        return this
    if (delegate := _delegate_of(evaluator, True)) is not None:
        is_absent = isinstance(delegate, Owner) and not delegate.field(name)
        return this if is_absent or (name[:1].isupper() and evaluator.find_type(name, this.module)) else delegate
    delegate = _delegate_of(evaluator, False)
    if reading and isinstance(delegate, Collection) and is_map(delegate) and not this.field(name):
        return delegate if name in evaluator.contents(delegate).entries else this
    return this


def value_of(evaluator: Evaluator, node: nodes.Name) -> Value:
    frame, name = evaluator.frame, node.name
    if cell := frame.scope.find(name, node.start):
        return evaluator.read(cell)
    span = evaluator.span(node)
    if name == "this" or (name in ("owner", "thisObject") and frame.closure):
        return frame.this
    if name == "delegate" and frame.closure:
        return frame.closure.delegate or frame.this
    if name == "super":
        return Unknown(span, "a superclass is not followed", inert=False)
    if name[0].isupper() and not name.isupper() and not frame.this.field(name):
        return evaluator.find_type(name, frame.module) or library.static(name) or frame.this.get(evaluator, name, span)
    if name in library.CLASSES and not frame.this.field(name):
        return library.static(name)
    return members.get(evaluator, holder_of(evaluator, name, True), name, span)


def dotted_name(node: nodes.Node) -> str:
    """The dotted name that the expression spells, if it spells one."""
    if isinstance(node, nodes.Property):
        return f"{head}.{node.name}" if (head := dotted_name(node.receiver)) else ""
    return node.name if isinstance(node, nodes.Name) else ""


def call_bare(evaluator: Evaluator, made: Call, offset: int) -> Value:
    frame = evaluator.frame
    cell = frame.scope.find(made.name, offset)
    if cell and (evaluator.is_callable(cell.value) or made.name not in frame.this.methods):
        return evaluator.invoke(evaluator.read(cell), made._replace(name="call"))
    if frame.closure:
        first, last = _delegate_of(evaluator, True), _delegate_of(evaluator, False)
        if members.responds_to(evaluator, first, made.name):
            return evaluator.invoke(first, made)
        if made.name not in frame.this.methods and members.responds_to(evaluator, last, made.name):
            return evaluator.invoke(last, made)
    for line in frame.module.imports:
        owner, _, name = line.name.rpartition(".")
        if line.static and (line.alias or name) in (made.name, "*") and made.name not in frame.this.methods:
            kind = evaluator.find_type(owner, frame.module)
            if kind and (name != "*" or made.name in kind.methods):
                return kind.call(evaluator, made if name == "*" else made._replace(name=name))
    return evaluator.invoke(frame.this, made)
