"""Properties, items and methods of any value."""

from __future__ import annotations

from collections.abc import Callable as Function
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, iteration, lists, maps, strings
from cilint.groovy.evaluation.loops import for_each_unknown
from cilint.groovy.evaluation.merging import boolean
from cilint.groovy.evaluation.objects import Callable, Closure, Owner
from cilint.groovy.evaluation.operators import binary
from cilint.groovy.evaluation.texts import as_string, span_of
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Either,
    Entry,
    Fractional,
    Object,
    Str,
    Symbolic,
    Truth,
    UndecidedError,
    Unknown,
    Value,
    is_map,
    string,
    type_of,
    words,
)
from cilint.ir.source import Span
from cilint.ir.text import Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

# Methods that only work out a value, on any object that has them.
_QUERIES = words(
    """toString trim size length isEmpty contains containsKey startsWith endsWith equals equalsIgnoreCase split
    tokenize toLowerCase toUpperCase toInteger toBoolean toLong replaceAll substring join keySet values entrySet
    getAt get getOrDefault plus minus multiply div mod matches indexOf first last take drop toList getClass
    getMessage readLines lastIndexOf charAt compareTo capitalize isInteger hasProperty stripIndent
    format"""
)


_FOR_NULL = ("each", "eachWithIndex", "collect", "any", "every")


def get(evaluator: Evaluator, receiver: Value, name: str, span: Span) -> Value:
    if isinstance(receiver, Object):
        return receiver.get(evaluator, name, span)
    if isinstance(receiver, Either):
        return evaluator.each_case(
            receiver, lambda case: _throw(evaluator, span) if case is None else get(evaluator, case, name, span), span
        )
    if is_map(receiver):
        return invoke(evaluator, receiver, Call("getAt", [string(name, span)], span))
    if name in ("empty", "length") and isinstance(receiver, Str | Symbolic | Collection):
        if name == "empty" and not isinstance(receiver, Collection):
            return invoke(evaluator, receiver, Call("isEmpty", [], span))
        if isinstance(receiver, Collection) and (receiver.kind == "array") == (name == "length"):
            return invoke(evaluator, receiver, Call("size" if name == "length" else "isEmpty", [], span))
    if isinstance(receiver, Collection) and name not in ("size", "class", "length", "from", "to"):
        return spread(evaluator, receiver, lambda each: get(evaluator, each, name, span), span)
    evaluator.hazards += 1
    if isinstance(receiver, Unknown):
        return Unknown(span, receiver.reason, receiver.inert)
    return Unknown(span, f"the property `{name}` is not known", inert=not isinstance(receiver, Symbolic))


def put(evaluator: Evaluator, receiver: Value, name: str, value: Value, span: Span) -> None:
    if isinstance(receiver, Object):
        receiver.set(evaluator, name, value, span)
    elif isinstance(receiver, Either):
        evaluator.each_case(receiver, lambda case: put(evaluator, case, name, value, span), span)
    else:
        put_item(evaluator, receiver, string(name, span), value, span)


def item(evaluator: Evaluator, receiver: Value, index: Value, span: Span) -> Value:
    return invoke(evaluator, receiver, Call("getAt", [index], span))


def put_item(evaluator: Evaluator, receiver: Value, index: Value, value: Value, span: Span) -> None:
    invoke(evaluator, receiver, Call("putAt", [index, value], span))


def spread(evaluator: Evaluator, receiver: Value, use: Function[[Value], Value], span: Span) -> Value:
    """As `*.`."""
    return None if receiver is None else invoke(evaluator, receiver, Call("collect", [_Native(use)], span))


class _Native(Callable):
    def __init__(self, function: Function[[Value], Value]) -> None:
        self.function = function

    def run(self, evaluator: Evaluator, arguments: list[Value], span: Span) -> Value:
        return None if arguments[0] is None else self.function(arguments[0])


def responds_to(evaluator: Evaluator, value: Value, name: str) -> bool:
    """Whether a closure's delegate takes a call."""
    if isinstance(value, Owner):
        return name in value.methods
    if isinstance(value, Collection):
        tables = (maps.METHODS if is_map(value) else lists.METHODS, iteration.METHODS)
        return any(name in table for table in tables) or name in evaluator.contents(value).entries
    return isinstance(value, Str) and name in strings.METHODS


def invoke(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    if evaluator.dead:
        return None
    if isinstance(receiver, Either):
        return evaluator.each_case(receiver, lambda case: _invoke_case(evaluator, case, call), call.span)
    if receiver is None and call.name in _FOR_NULL:
        receiver = evaluator.list_of((), call.span)
    if isinstance(receiver, Owner) and call.name in receiver.methods:
        return receiver.call(evaluator, call)
    if isinstance(receiver, Object) and (call.name not in _FOR_ANY_OBJECT or call.name in receiver.overrides):
        return receiver.call(evaluator, call)
    for argument in call.arguments:
        evaluator.use(argument)
    return evaluator.by_cases(
        lambda: _built_in(evaluator, receiver, call), lambda: _unknown(evaluator, receiver, call), call.span
    )


def _throw(evaluator: Evaluator, span: Span) -> Value:
    """A receiver that is null on some ways only. One that is always null more likely means that we missed a write."""
    evaluator.fail(Text.of("NullPointerException", span), span)
    return None


def _invoke_case(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    takes_null = call.name in _FOR_ANY_OBJECT or call.name in iteration.METHODS or call.name in ("plus", "is")
    if receiver is None and (call.name in ("getAt", "putAt") or not takes_null):
        return _throw(evaluator, call.span)
    return invoke(evaluator, receiver, call)


def _built_in(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    name = call.name
    if evaluator.facts.answers:
        call = Call(name, [evaluator.facts.narrow(argument) for argument in call.arguments], call.span, call.node)
    if isinstance(receiver, Collection):
        if method := (maps.METHODS if receiver.kind == "map" else lists.METHODS).get(name) or iteration.METHODS.get(
            name
        ):
            return method(evaluator, receiver, call)
        if receiver.kind == "map" and name in evaluator.contents(receiver).entries:
            return invoke(evaluator, get(evaluator, receiver, name, call.span), call._replace(name="call"))
    elif isinstance(receiver, Str | Symbolic) and type_of(receiver) != "number" and name in strings.METHODS:
        text = evaluator.facts.narrow(receiver)
        assert isinstance(text, Str | Symbolic)
        return strings.METHODS[name](evaluator, text, call)
    elif type(receiver) is int and name in _FOR_NUMBERS:
        return _FOR_NUMBERS[name](evaluator, receiver, call)
    if name in _FOR_ANY_OBJECT and not isinstance(receiver, Unknown):
        return _FOR_ANY_OBJECT[name](evaluator, receiver, call)
    if (type_of(receiver), name) in _NO_CHANGE:
        return receiver
    raise UndecidedError


_NO_CHANGE = {("boolean", "toBoolean"), ("boolean", "booleanValue"), ("number", "toInteger"), ("number", "intValue")}


def _unknown(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    """A method whose result is not known: only data is made, unless the receiver may be anything."""
    span, name = call.span, call.name
    evaluator.hazards += 1
    reason = receiver.reason if isinstance(receiver, Unknown) else f"this use of `{name}` is not followed"
    closure = call.argument(-1)
    is_data = receiver.inert if isinstance(receiver, Unknown) else _is_data(receiver, name)
    if isinstance(closure, Callable) and (name in iteration.METHODS or name in _FOR_NUMBERS or name == "eachLine"):
        if name in lists.CHANGING and isinstance(receiver, Collection):
            evaluator.forget([receiver.cell], span)
        return _over_unknown(evaluator, receiver, call, closure)
    if isinstance(receiver, Collection) and (name in lists.CHANGING or not _is_method(receiver, name)):
        if not _is_method(receiver, name) and is_map(receiver):
            return evaluator.escape(call, reason)
        evaluator.forget([receiver.cell], span)
        lists.add_samples(evaluator, receiver, call)
        return receiver if name == "leftShift" else Unknown(span, reason, inert=False)
    is_getter = not call.arguments and name.startswith(("get", "is")) and name not in ("get", "is")
    holds_code = any(isinstance(argument, Callable) for argument in call.arguments)
    if (is_data or name in _QUERIES or (is_getter and _is_result(receiver))) and not holds_code and name != "call":
        if name in lists.CHANGING:
            evaluator.forget([each.cell for each in call.arguments if isinstance(each, Collection)], span)
        is_text = name in strings.METHODS and name not in ("getAt", "plus", "minus", "take", "drop")
        return Unknown(span, reason, is_text or (is_data and not isinstance(receiver, Collection)))
    if receiver is None:
        reason = f"`{name}` is called on null"
    return evaluator.escape(call, reason)


def _is_result(value: Value) -> bool:
    """Whether it came from other code, and is not a global whose methods are steps."""
    return isinstance(value, Unknown) and "." in value.span.text


def _is_method(receiver: Collection, name: str) -> bool:
    return name in (maps.METHODS if is_map(receiver) else lists.METHODS) or name in iteration.METHODS


def _is_data(receiver: Value, name: str) -> bool:
    if isinstance(receiver, Symbolic) and receiver.type == "string":
        return name in strings.METHODS or name.startswith(("to", "is", "get", "encode", "decode"))
    return isinstance(receiver, Str | Symbolic | Truth | Collection | int | Fractional) and name != "execute"


def _over_unknown(evaluator: Evaluator, receiver: Value, call: Call, closure: Callable) -> Value:
    span = call.span
    results: list[Value] = []

    def turn(item: Value) -> None:
        others = [Unknown(span, "it is an item of a list that is not known") for _ in range(closure.arity - 1)]
        results[:] = [closure.run(evaluator, [item, *others], span)]
        if call.name not in iteration.FOR_EFFECT:
            evaluator.use(results[0])

    for_each_unknown(evaluator, receiver, _variable(closure), turn, span)
    if call.name in iteration.FOR_EFFECT:
        return receiver
    doubt = Unknown(span, "it is made from a list that is not known", inert=False)
    if call.name == "collectEntries":
        samples = [entry for result in results for entry in maps.sample_entries(evaluator, result)]
        return evaluator.collection(samples, "map", span, doubt)
    if call.name == "collect":
        return evaluator.collection((Entry(None, result) for result in results), "list", span, doubt)
    if call.name in ("any", "every"):
        return boolean(evaluator.opaque(span), span)
    return Unknown(span, doubt.reason, isinstance(receiver, Unknown) and receiver.inert)


def _variable(closure: Callable) -> str:
    return closure.node.parameters[0].name if isinstance(closure, Closure) and closure.node.parameters else "item"


def _with(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    closure = call.argument(0)
    if not isinstance(closure, Closure) or not isinstance(receiver, Collection | Owner):
        raise UndecidedError
    closure.delegate, closure.delegate_first = receiver, True
    return closure.run(evaluator, [receiver], call.span)


def _equals(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    other, span = call.argument(0), call.span
    if any(isinstance(each, Str) and each.interpolated for each in (receiver, other)) or type_of(receiver) == "number":
        return boolean(comparisons.strictly_equal(evaluator, receiver, other, span), span)
    return boolean(comparisons.compared(evaluator, "==", receiver, other, span, (span, span_of(other, span))), span)


def _property_named(evaluator: Evaluator, receiver: Value, call: Call) -> Value:
    if not isinstance(receiver, Object) or type_of(call.argument(0)) not in ("string", "unknown"):
        raise UndecidedError
    name = comparisons.known_text(evaluator, call.argument(0), call.span)
    if len(call.arguments) == 1:
        return receiver.get(evaluator, name, call.span)
    receiver.set(evaluator, name, call.argument(1), call.span)
    return None


def _count_to(evaluator: Evaluator, first: int, call: Call) -> Value:
    ends = (0, first) if call.name == "times" else (first, call.argument(0))
    if type(ends[1]) is not int or (call.name != "downto" and ends[1] < ends[0]):
        raise UndecidedError
    numbers = binary(evaluator, "..<" if call.name == "times" else "..", ends[0], ends[1], call.span)
    invoke(evaluator, numbers, Call("each", call.arguments[-1:], call.span))
    return None


def _whole_division(evaluator: Evaluator, number: int, call: Call) -> Value:
    divisor = call.argument(0)
    if type(divisor) is not int or not divisor:
        raise UndecidedError
    return abs(number) // abs(divisor) * (1 if (number < 0) == (divisor < 0) else -1)


_FOR_NUMBERS: dict[str, Function[[Evaluator, int, Call], Value]] = {
    "times": _count_to,
    "upto": _count_to,
    "downto": _count_to,
    "intdiv": _whole_division,
    "abs": lambda evaluator, number, call: abs(number),
}
_FOR_ANY_OBJECT: dict[str, Function[[Evaluator, Value, Call], Value]] = {
    "toString": lambda evaluator, value, call: as_string(evaluator, value, call.span),
    "asBoolean": lambda evaluator, value, call: boolean(comparisons.truth(evaluator, value, call.span), call.span),
    "equals": _equals,
    "with": _with,
    "getAt": _property_named,
    "putAt": _property_named,
    "getProperty": _property_named,
    "setProperty": _property_named,
}
