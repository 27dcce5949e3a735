"""Classes and fields."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.calls import dispatch, escape, is_certain, refusal
from cilint.groovy.evaluation.facts import NO_FACTS
from cilint.groovy.evaluation.limits import DEEPEST_CALLS
from cilint.groovy.evaluation.objects import Instance, Owner, Script, Type
from cilint.groovy.evaluation.statements import initial_value
from cilint.groovy.evaluation.values import (
    MISSING,
    Call,
    Cell,
    Collection,
    Str,
    Value,
    is_map,
    string,
)
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


@contextmanager
def once_for_all(evaluator: Evaluator, owner: Owner) -> Iterator[None]:
    """For making what outlives the branch in which it is first needed."""
    trail, facts, frame, outer = len(evaluator.trail), evaluator.facts, evaluator.frame, evaluator.made
    made: set[Cell] = set()
    evaluator.made = made
    evaluator.frame, evaluator.facts = evaluator.new_frame(owner), NO_FACTS
    try:
        yield
    finally:
        evaluator.trail[trail:] = [write for write in evaluator.trail[trail:] if write[0] not in made]
        for cell in made:
            cell.born = 0
        evaluator.facts, evaluator.frame, evaluator.made = facts, frame, outer


def _add_fields(evaluator: Evaluator, owner: Owner, declarations: list[nodes.Declaration]) -> None:
    for declaration in declarations:
        for variable in declaration.variables:
            span = Span(owner.module.source, variable.start, variable.start + len(variable.name))
            cell = owner.fields[variable.name] = evaluator.cell(None, variable.name, span)
            cell.type = variable.type
            evaluator.store(cell, initial_value(evaluator, variable), span)


def initialise_fields(evaluator: Evaluator, script: Script) -> None:
    if "Field" in script.module.source.text and not script.fields:
        with once_for_all(evaluator, script):
            _add_fields(evaluator, script, [each for each in script.module.all(nodes.Declaration) if each.is_field])


def _declarations(node: nodes.Class, static: bool) -> list[nodes.Declaration]:
    found = [member for member in node.members if isinstance(member, nodes.Declaration)]
    return [each for each in found if ("static" in each.modifiers or node.keyword == "interface") == static]


def find_type(evaluator: Evaluator, name: str, module: nodes.Module) -> Owner | None:
    """The class that the name means in this file, if its code is in sight. A file without one is a script's class."""
    simple = name.rpartition(".")[2]
    if not simple[:1].isupper():
        return None
    candidates = [name] if "." in name else []
    for line in module.imports:
        if (line.alias or line.name.rpartition(".")[2]) in (name, "*"):
            candidates.append(line.name.replace("*", name))
    folders = module.source.path.parent.parts
    if "src" in folders:
        candidates.append(".".join([*folders[len(folders) - folders[::-1].index("src") :], name]))
    if module.classes and (own := next((each for each in module.all(nodes.Class) if each.name == simple), None)):
        return _type(evaluator, module, own)
    for candidate in [*candidates, name]:
        if found := evaluator.find_module(candidate):
            node = next((each for each in found.classes if each.name == candidate.rpartition(".")[2]), None)
            if node:
                return _type(evaluator, found, node)
            script = Script(found, {}, simple)
            initialise_fields(evaluator, script)
            return script
    return None


def _type(evaluator: Evaluator, module: nodes.Module, node: nodes.Class) -> Type:
    if node not in evaluator.types:
        kind = evaluator.types[node] = Type(module, node)
        with once_for_all(evaluator, kind):
            for member in node.members:
                if isinstance(member, nodes.Variable):
                    span = module.span(member)
                    constant = Instance(kind)
                    constant.constant = string(member.name, span)
                    kind.fields[member.name] = Cell(constant, 0, member.name)
            _add_fields(evaluator, kind, _declarations(node, static=True))
            if any(isinstance(member, nodes.Block) for member in node.members):
                kind.escaped(evaluator, module.span(node))
    return evaluator.types[node]


def construct(evaluator: Evaluator, kind: Type, call: Call) -> Value:
    if len(evaluator.active) >= DEEPEST_CALLS:
        return evaluator.give_up(call.span, refusal(evaluator, kind.node, call.span))
    instance = Instance(kind)
    outer, evaluator.frame = evaluator.frame, evaluator.new_frame(instance)
    evaluator.active.append((kind.node, evaluator.depth))
    try:
        _add_fields(evaluator, instance, _declarations(kind.node, static=False))
    finally:
        evaluator.frame = outer
        evaluator.active.pop()
    name = kind.node.name
    if any(isinstance(member, nodes.Block) for member in kind.node.members):
        instance.escaped(evaluator, call.span)
    if name in instance.methods and dispatch(evaluator, instance, call._replace(name=name)) is not MISSING:
        return instance
    named = call.argument(0)
    if isinstance(named, Collection) and is_map(named) and is_certain(evaluator, named):
        for entry in evaluator.entries(named):
            key = entry.key.known if isinstance(entry.key, Str) else None
            instance.set(evaluator, key or "?", entry.value, call.span)
    elif call.arguments:
        return escape(evaluator, call, f"no constructor of `{name}` in sight takes these arguments")
    return instance
