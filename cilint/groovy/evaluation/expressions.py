"""Expressions."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cilint.groovy import nodes
from cilint.groovy.evaluation import comparisons, library, matching, members, operators
from cilint.groovy.evaluation.classes import construct
from cilint.groovy.evaluation.merging import boolean, holds, without
from cilint.groovy.evaluation.names import call_bare, dotted_name, holder_of, value_of
from cilint.groovy.evaluation.objects import Closure, Pointer, Script, Type
from cilint.groovy.evaluation.statements import named
from cilint.groovy.evaluation.texts import concatenated, pieces_of, spliced_via
from cilint.groovy.evaluation.uncertainty import pinned
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Entry,
    Fractional,
    LiveStr,
    Str,
    Symbolic,
    Thunk,
    Unknown,
    Value,
    made_from,
    string,
    type_of,
)
from cilint.ir.conditions import TRUE, Condition, all_of, any_of, constant, negate
from cilint.ir.source import Span
from cilint.ir.text import Literal, Piece

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


def _constant(evaluator: Evaluator, node: nodes.Constant) -> Value:
    if not isinstance(node.value, float):
        return node.value
    number, span = Fractional(node.value), evaluator.span(node)
    number.spelling = span.text
    is_plain = re.fullmatch(r"-?(0|[1-9][0-9]{0,8})\.[0-9]{1,6}", span.text) and not (
        node.value == 0 and "-" in span.text
    )
    return number if is_plain else Unknown(span, "this kind of number is not followed")


def _spliced(evaluator: Evaluator, value: Value, node: nodes.Node, span: Span) -> tuple[Piece, ...]:
    """The value's text, marked with the variable that it came through."""
    pieces = pieces_of(evaluator, value, span)
    return spliced_via(pieces, node.name) if isinstance(node, nodes.Name | nodes.Property) else pieces


def _string(evaluator: Evaluator, node: nodes.String) -> Value:
    if made := evaluator.constants.get(node):
        return made
    pieces: list[Piece] = []
    watched: list[list[LiveStr]] = []
    for part in node.pieces:
        span = evaluator.span(part)
        if isinstance(part, nodes.Interpolation):
            value = evaluator.produce(part.expression)
            pieces += _spliced(evaluator, value, part.expression, span)
            if type(value) is not Str:
                watched += evaluator.audiences_of(value)
        elif part.value:
            pieces.append(Literal(part.value, span))
    span = evaluator.span(node)
    if node.value is not None:
        evaluator.constants[node] = Str(tuple(pieces), span) if pieces else string(node.value, span)
        return evaluator.constants[node]
    text = concatenated(evaluator, pieces, span, interpolated=True)
    return LiveStr(text, watched) if watched else text


def _member_name(evaluator: Evaluator, node: nodes.Property | nodes.Call) -> Value:
    return evaluator.evaluate(node.computed) if node.computed else None


def _unless_null(evaluator: Evaluator, receiver: Value, use: Callable[[Value], Value], span: Span) -> Value:
    """As `?.`."""
    if isinstance(receiver, Symbolic | Unknown):
        return use(receiver)
    present = without(receiver, lambda leaf: leaf is None)
    is_null = holds(receiver, lambda leaf: constant(leaf is None))
    return evaluator.fork(negate(is_null), lambda: use(present), lambda: None, span)


def _reach(evaluator: Evaluator, receiver: Value, operator: str, use: Callable[[Value], Value], span: Span) -> Value:
    if operator == "?.":
        return _unless_null(evaluator, receiver, use, span)
    return members.spread(evaluator, receiver, use, span) if operator == "*." else use(receiver)


def _property(evaluator: Evaluator, node: nodes.Property) -> Value:
    span = evaluator.span(node)
    if node.name[:1].isupper() and (name := dotted_name(node)).startswith(library.PACKAGES):
        head = name.partition(".")[0]
        if not evaluator.frame.scope.find(head, node.start) and not evaluator.frame.this.field(head):
            is_class = not name.rpartition(".")[0].rpartition(".")[2][:1].isupper()
            if is_class and (found := evaluator.find_type(name, evaluator.frame.module) or library.static(name)):
                return found
    receiver, computed = evaluator.evaluate(node.receiver), _member_name(evaluator, node)
    if node.operator == ".&":
        return Pointer(receiver, node.name, [])

    def get(value: Value) -> Value:
        if node.computed:
            return members.item(evaluator, value, computed, span)
        return members.get(evaluator, value, node.name, span)

    return _reach(evaluator, receiver, node.operator, get, span)


def _index(evaluator: Evaluator, node: nodes.Index) -> Value:
    return members.item(
        evaluator, evaluator.evaluate(node.receiver), evaluator.evaluate(node.index), evaluator.span(node)
    )


def _items(evaluator: Evaluator, items: list[nodes.Node], span: Span) -> tuple[list[Entry], Unknown | None]:
    entries, doubt = [], None
    for item in items:
        if isinstance(item, nodes.Unary) and item.operator == "*":
            spread = evaluator.evaluate(item.operand)
            if isinstance(spread, Collection):
                entries += evaluator.entries(spread)
            known = isinstance(spread, Collection) and not evaluator.contents(spread).doubt
            doubt = doubt if known else Unknown(span, "it spreads a list that is not known", inert=False)
        else:
            entries.append(Entry(None, pinned(evaluator, evaluator.evaluate(item), "item", span)))
    return entries, doubt


def _list(evaluator: Evaluator, node: nodes.ListLiteral) -> Value:
    span = evaluator.span(node)
    entries, doubt = _items(evaluator, node.items, span)
    return evaluator.collection(entries, "list", span, doubt)


def _map(evaluator: Evaluator, entries: list[nodes.Entry], span: Span) -> Collection:
    if all(entry.name is not None for entry in entries):
        found = [
            Entry(evaluator.produce(entry.key), pinned(evaluator, evaluator.evaluate(entry.value), "item", span))
            for entry in entries
            if entry.key
        ]
        return evaluator.collection(found, "map", span)
    result = evaluator.collection((), "map", span)
    for entry in entries:
        arguments = [evaluator.evaluate(each) for each in (entry.key, entry.value) if each]
        evaluator.invoke(result, Call("put" if entry.key else "putAll", arguments, span))
    return result


def arguments_of(evaluator: Evaluator, node: nodes.Call | nodes.New, span: Span) -> list[Value] | None:
    """None if it is not known how many there are."""
    arguments: list[Value] = [_map(evaluator, node.named, span)] if node.named else []
    for argument in node.arguments:
        if isinstance(argument, nodes.Unary) and argument.operator == "*":
            entries, doubt = _items(evaluator, [argument], span)
            if doubt or any(entry.when is not TRUE for entry in entries):
                return None
            arguments += [entry.value for entry in entries]
        else:
            arguments.append(evaluator.produce(argument))
    if isinstance(node, nodes.Call) and node.closure:
        arguments.append(Closure(node.closure, evaluator.frame))
    return arguments


def call(evaluator: Evaluator, node: nodes.Call, is_statement: bool) -> Value:
    span = evaluator.span(node)
    receiver = evaluator.evaluate(node.receiver) if node.receiver else None
    computed = _member_name(evaluator, node)

    def invoke(target: Value) -> Value:
        arguments = arguments_of(evaluator, node, span)
        if arguments is None:
            return evaluator.give_up(span, "it spreads a list that is not known over its arguments")
        if evaluator.dead:
            return None

        def by_name(name: str) -> Value:
            made = Call(name, arguments, span, node)
            return evaluator.invoke(target, made) if node.receiver else call_bare(evaluator, made, node.start)

        if not node.computed:
            return by_name(node.name)
        return evaluator.by_cases(
            lambda: by_name(comparisons.known_text(evaluator, computed, span)),
            lambda: evaluator.escape(Call("call", arguments, span), "the name of the method is not known"),
            span,
        )

    return _reach(evaluator, receiver, node.operator, invoke, span) if node.receiver else invoke(None)


def _new(evaluator: Evaluator, node: nodes.New) -> Value:
    span = evaluator.span(node)
    arguments = arguments_of(evaluator, node, span)
    if arguments is None or node.body:
        return evaluator.give_up(span, "this way to make an object is not followed")
    made = Call(node.type, arguments, span)
    kind = evaluator.find_type(node.type, evaluator.frame.module)
    if isinstance(kind, Script):
        return kind
    if isinstance(kind, Type) and not library.is_exception(node.type):
        return construct(evaluator, kind, made)
    return library.construct(evaluator, made)


def _unary(evaluator: Evaluator, node: nodes.Unary) -> Value:
    span = evaluator.span(node)
    if node.operator == "!":
        return boolean(negate(evaluator.test(node.operand)), span)
    if node.operator in ("++", "--"):
        read, write = _place(evaluator, node.operand, span)
        old = read()
        is_number = type_of(old) == "number"
        new = operators.binary(evaluator, node.operator[0], old, 1, span) if is_number else Unknown(span, "a count")
        write(new)
        return old if node.postfix else new
    return operators.unary(evaluator, node.operator, evaluator.evaluate(node.operand), span)


def _logical(evaluator: Evaluator, node: nodes.Binary, span: Span) -> Value:
    def polarised(condition: Condition) -> Condition:
        return condition if node.operator == "&&" else negate(condition)

    parts = [polarised(evaluator.test(node.left))]
    evaluator.when(parts[0], lambda: parts.append(polarised(evaluator.test(node.right))), span)
    result = all_of(*parts) if node.operator == "&&" else any_of(*map(negate, parts))
    return boolean(result, span)


def _binary(evaluator: Evaluator, node: nodes.Binary) -> Value:
    span, operator = evaluator.span(node), node.operator
    if operator in ("&&", "||"):
        return _logical(evaluator, node, span)
    left = evaluator.evaluate(node.left)
    if operator == "?:":
        present = without(left, lambda leaf: leaf is None)
        kept = present._replace(optional=False) if isinstance(present, Symbolic) else present
        condition = evaluator.tested(left, evaluator.span(node.left))
        return evaluator.fork(
            condition, lambda: evaluator.facts.settle(kept), lambda: evaluator.produce(node.right), span
        )
    if operator == "instanceof":
        return operators.instance_of(evaluator, left, dotted_name(node.right), span)
    right = evaluator.evaluate(node.right)
    places = evaluator.span(node.left), evaluator.span(node.right)
    if operator in ("==", "!="):
        return boolean(comparisons.compared(evaluator, operator, left, right, span, places), span)
    if operator == "in":
        return boolean(matching.is_case(evaluator, right, left, span, places[0]), span)
    if operator == "+" and isinstance(left, Str | Symbolic) and type_of(left) == "string":
        pieces = _spliced(evaluator, left, node.left, places[0]) + _spliced(evaluator, right, node.right, places[1])
        return made_from(concatenated(evaluator, pieces, span, operators.stays_interpolated(left, right)), left, right)
    return operators.binary(evaluator, operator, left, right, span)


def _place(evaluator: Evaluator, target: nodes.Node, span: Span) -> tuple[Thunk, Callable[[Value], None]]:
    """How to read and how to write what is assigned to."""
    if isinstance(target, nodes.Name):
        if cell := evaluator.frame.scope.find(target.name, target.start):
            return lambda: evaluator.evaluate(target), lambda value: evaluator.store(cell, value, span)
        holder = holder_of(evaluator, target.name, False)
        return lambda: evaluator.evaluate(target), lambda value: members.put(
            evaluator, holder, target.name, value, span
        )
    if isinstance(target, nodes.Property | nodes.Index):
        receiver = evaluator.evaluate(target.receiver)
        index = target.index if isinstance(target, nodes.Index) else target.computed
        if index:
            key = evaluator.evaluate(index)
            return (
                lambda: members.item(evaluator, receiver, key, span),
                lambda value: members.put_item(evaluator, receiver, key, value, span),
            )
        assert isinstance(target, nodes.Property)
        name, place = target.name, evaluator.span(target)
        return (
            lambda: members.get(evaluator, receiver, name, place),
            lambda value: members.put(evaluator, receiver, name, value, span),
        )

    def unpack(value: Value) -> None:
        if not isinstance(target, nodes.ListLiteral):
            evaluator.give_up(span, "this cannot be assigned to")
            return
        values = [members.item(evaluator, value, index, span) for index in range(len(target.items))]
        for item, part in zip(target.items, values, strict=True):
            _place(evaluator, item, span)[1](part)

    return lambda: Unknown(span, "this cannot be assigned to"), unpack


def _assign(evaluator: Evaluator, node: nodes.Assign) -> Value:
    span, target = evaluator.span(node), node.target
    read, write = _place(evaluator, target, span)
    if node.operator == "=":
        value = named(evaluator, node.value, target.name if isinstance(target, nodes.Name | nodes.Property) else "")
    else:
        value = operators.binary(evaluator, node.operator[:-1], read(), evaluator.evaluate(node.value), span)
    if not evaluator.dead:
        write(value)
    return value


def _ternary(evaluator: Evaluator, node: nodes.Ternary) -> Value:
    return evaluator.fork(
        evaluator.test(node.condition),
        lambda: evaluator.produce(node.then),
        lambda: evaluator.produce(node.otherwise),
        evaluator.span(node),
    )


def _cast(evaluator: Evaluator, node: nodes.Cast) -> Value:
    return operators.cast(evaluator, evaluator.evaluate(node.value), node.type, evaluator.span(node))


BY_TYPE: dict[type[nodes.Node], Callable[[Evaluator, Any], Value]] = {
    nodes.Constant: _constant,
    nodes.String: _string,
    nodes.Name: value_of,
    nodes.Property: _property,
    nodes.Index: _index,
    nodes.Call: lambda evaluator, node: evaluator.evaluate_call(node, False),
    nodes.New: _new,
    nodes.ListLiteral: _list,
    nodes.MapLiteral: lambda evaluator, node: _map(evaluator, node.entries, evaluator.span(node)),
    nodes.Closure: lambda evaluator, node: Closure(node, evaluator.frame),
    nodes.Unary: _unary,
    nodes.Binary: _binary,
    nodes.Assign: _assign,
    nodes.Ternary: _ternary,
    nodes.Cast: _cast,
}
