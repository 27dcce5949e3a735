"""Operators and conversions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, matching, regexes
from cilint.groovy.evaluation.limits import MOST_TURNS
from cilint.groovy.evaluation.merging import boolean, holds, replaced
from cilint.groovy.evaluation.objects import Callable, Instance
from cilint.groovy.evaluation.texts import as_string, concatenated, pieces_of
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
    Unknown,
    Value,
    made_from,
    type_of,
)
from cilint.ir.conditions import Condition, all_of, any_of, constant, negate, pick
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

LARGEST_INTEGER = 2**31 - 1  # past which Java's arithmetic depends on the width
_METHODS = {"+": "plus", "-": "minus", "*": "multiply", "<<": "leftShift", "/": "div", "%": "mod", "**": "power"}
_TYPES = {
    "string": ("String", "CharSequence", "GString"),
    "boolean": ("boolean", "Boolean"),
    "number": ("int", "Integer", "long", "Long", "Number", "BigDecimal", "BigInteger", "double", "Double", "float"),
    "list": ("List", "ArrayList", "LinkedList", "Collection", "Iterable", "Set", "HashSet", "LinkedHashSet", "Range"),
    "map": ("Map", "HashMap", "LinkedHashMap"),
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names}
_COLLECTIONS = {
    "list": ("List", "ArrayList", "Collection", "Iterable"),
    "range": ("List", "Range", "Collection", "Iterable"),
    "set": ("Set", "HashSet", "LinkedHashSet", "Collection", "Iterable"),
    "map": _TYPES["map"],
    "array": (),
}


def is_instance(value: Value, name: str, converting: bool = False) -> bool | None:
    """None if it cannot be told. When `converting`, as for an argument, a GString is a String."""
    name = name.rpartition(".")[2]
    kind, wanted = type_of(value), "closure" if name == "Closure" else "list" if name[-1:] == "]" else _KINDS.get(name)
    if isinstance(value, Callable):
        kind = "closure"
    elif isinstance(value, Instance):
        return True if value.kind.node.name == name else False if wanted and wanted != "map" else None
    if value is None or name == "Object":
        return value is not None
    if kind == "unknown" or wanted is None:
        return None
    if kind != wanted:
        return False
    if isinstance(value, Collection):
        return value.kind == "array" if name[-1] == "]" else name in _COLLECTIONS[value.kind]
    if kind == "string" and name != "CharSequence":
        interpolated = isinstance(value, Str) and value.interpolated
        return (
            None
            if isinstance(value, Either)
            else (converting and name == "String") or interpolated == (name == "GString")
        )
    if kind == "number" and name != "Number":
        exact = ("int", "Integer") if not isinstance(value, Fractional) else ("BigDecimal",)
        return True if name in exact and (not isinstance(value, int) or abs(value) <= LARGEST_INTEGER) else None
    return None if isinstance(value, Either) and kind == "list" else True


def instance_of(evaluator: Evaluator, value: Value, name: str, span: Span) -> Value:
    def test(leaf: Value) -> Condition:
        verdict = is_instance(leaf, name)
        if verdict and isinstance(leaf, Symbolic):
            return negate(evaluator.is_null(leaf, span))
        return evaluator.opaque(span, (id(leaf), name)) if verdict is None else constant(verdict)

    return boolean(holds(value, test), span)


def coerced(evaluator: Evaluator, value: Value, name: str, span: Span) -> Value:
    """The value as a variable of that type holds it."""
    name = name.rpartition(".")[2]
    if name in ("def", "Object", "Map", "List", "Closure") or (value is None and name != "boolean"):
        return value
    if isinstance(value, Either):
        return replaced(value, lambda leaf: coerced(evaluator, leaf, name, span), span)
    if name == "String":
        is_text = isinstance(value, Unknown) or (isinstance(value, Symbolic) and value.type == "string")
        return value if is_text else as_string(evaluator, value, span)
    if name in _TYPES["boolean"]:
        return value if isinstance(value, Truth) else boolean(comparisons.truth(evaluator, value, span), span)
    if isinstance(value, Collection) and value.kind != "map" and ("Set" in name or name.endswith("]")):
        kind = "array" if name.endswith("]") else "set"
        return value if value.kind == kind else _converted(evaluator, value, name, span)
    if _KINDS.get(name) == "number" and not isinstance(value, Unknown) and not is_instance(value, name):
        whole = name.lower() in ("long", "int", "integer") and isinstance(value, int | Fractional)
        return (
            int(value)
            if whole and isinstance(value, int | Fractional) and abs(value) <= LARGEST_INTEGER
            else _number(span)
        )
    if name in ("char", "Character", "TreeMap"):
        return Unknown(span, f"values of type {name} are not followed")
    return value


def _number(span: Span) -> Unknown:
    return Unknown(span, "this arithmetic is not followed")


def _converted(evaluator: Evaluator, items: Collection, name: str, span: Span) -> Value:
    if name in ("Set", "LinkedHashSet"):
        return evaluator.invoke(evaluator.collection((), "set", span), Call("plus", [items], span))
    entries, doubt = evaluator.entries(items), evaluator.contents(items).doubt
    if "Set" in name:
        return evaluator.collection(entries, "set", span, Unknown(span, "the order of the set is not known"))
    if name.startswith("String"):
        entries = [entry._replace(value=coerced(evaluator, entry.value, "String", span)) for entry in entries]
    copy = evaluator.collection(entries, "array" if name.endswith("]") else "list", span, doubt)
    copy.source = items.split_from
    return copy


def cast(evaluator: Evaluator, value: Value, name: str, span: Span) -> Value:
    name = name.rpartition(".")[2]
    if isinstance(value, Either):
        return replaced(value, lambda leaf: cast(evaluator, leaf, name, span), span)
    if name in ("int", "Integer", "long", "Long") and (
        isinstance(value, Str | Symbolic) and type_of(value) != "number"
    ):
        return evaluator.invoke(value, Call("toInteger", [], span))
    if isinstance(value, Collection) and value.kind in ("array", "set") and name in _COLLECTIONS["list"][:2]:
        return _converted(evaluator, value, name, span)
    if isinstance(value, Unknown) or value is None or name in _KINDS or name.endswith("]") or name == "Closure":
        converted = coerced(evaluator, value, name, span)
        if converted is None or is_instance(converted, name, converting=True) is not False:
            return converted
    return value if is_instance(value, name) else Unknown(span, f"a conversion to {name} is not followed", inert=False)


def unary(evaluator: Evaluator, operator: str, value: Value, span: Span) -> Value:
    if isinstance(value, Either):
        return replaced(value, lambda leaf: unary(evaluator, operator, leaf, span), span)
    if operator == "~" and isinstance(value, Str):
        return regexes.Pattern(value)
    return {"+": value, "-": -value, "~": ~value}[operator] if type(value) is int and operator != "*" else _number(span)


def stays_interpolated(left: Value, right: Value) -> bool:
    """Whether `left + right` is a GString."""
    return isinstance(left, Str) and left.interpolated and type_of(right) == "string"


def binary(evaluator: Evaluator, operator: str, left: Value, right: Value, span: Span) -> Value:
    if operator in ("<", "<=", ">", ">="):
        return boolean(matching.ordered(evaluator, operator, left, right, span), span)
    if operator in ("=~", "==~"):
        return _match(evaluator, left, right, operator == "==~", span)
    if operator == "+" and isinstance(left, Str | Symbolic) and type_of(left) == "string":
        pieces = pieces_of(evaluator, left, span) + pieces_of(evaluator, right, span)
        return made_from(concatenated(evaluator, pieces, span, stays_interpolated(left, right)), left, right)
    if isinstance(left, Either):
        return evaluator.each_case(left, lambda case: binary(evaluator, operator, case, right, span), span)
    if isinstance(right, Either) and not isinstance(left, Collection):
        return evaluator.each_case(right, lambda case: binary(evaluator, operator, left, case, span), span)
    if isinstance(left, Str | Collection | Object) and operator in _METHODS:
        return evaluator.invoke(left, Call(_METHODS[operator], [right], span))
    return _scalar(evaluator, operator, left, right, span)


def _scalar(evaluator: Evaluator, operator: str, left: Value, right: Value, span: Span) -> Value:
    if operator == "+" and isinstance(right, Str) and (left is None or type_of(left) == "number"):
        return concatenated(evaluator, pieces_of(evaluator, left, span) + right.pieces, span)
    if operator == "+" and isinstance(left, Symbolic) and left.type == "unknown" and type_of(right) == "string":
        return binary(evaluator, operator, left._replace(type="string"), right, span)
    if isinstance(left, Unknown) and operator in _METHODS:
        return evaluator.invoke(left, Call(_METHODS[operator], [right], span))
    if operator in ("&", "|", "^") and type_of(left) == type_of(right) == "boolean":
        one, other = (comparisons.truth(evaluator, each, span) for each in (left, right))
        joined = {"&": all_of(one, other), "|": any_of(one, other), "^": pick(one, negate(other), other)}
        return boolean(joined[operator], span)
    if operator == "<=>":
        sign = matching.order(left, right) if type_of(left) == "number" else None
        return _number(span) if sign is None else sign
    if type(left) is int and type(right) is int:
        if operator in ("..", "..<"):
            return _range(evaluator, left, right, operator == "..", span)
        result = _arithmetic(operator, left, right)
        return _number(span) if result is None or abs(result) > LARGEST_INTEGER else result
    if operator in ("..", "..<"):
        return evaluator.collection((), "range", span, Unknown(span, "its ends are not known"))
    return _number(span)


def _arithmetic(operator: str, left: int, right: int) -> int | None:
    if operator in ("/", "%") and right:
        remainder = abs(left) % abs(right) * (-1 if left < 0 else 1)
        return remainder if operator == "%" else None if remainder else left // right
    if operator in ("**", "<<", ">>") and 0 <= right < 31:
        return left**right if operator == "**" else left << right if operator == "<<" else left >> right
    results = {"+": left + right, "-": left - right, "*": left * right, "&": left & right, "|": left | right}
    return (results | {"^": left ^ right}).get(operator)


class Range(Collection):
    """Its ends are kept for indexing, where `1..-1` means all but the first."""

    __slots__ = ("first", "inclusive", "last")
    first: int
    last: int
    inclusive: bool


def _range(evaluator: Evaluator, first: int, last: int, inclusive: bool, span: Span) -> Range:
    step = 1 if first <= last else -1
    numbers = range(first, last + step * inclusive, step)
    doubt = None
    if abs(last - first) > MOST_TURNS:
        numbers, doubt = range(0), evaluator.limit(span, f"a range passed the limit of {MOST_TURNS:,} turns")
    contents = evaluator.packed((Entry(None, number) for number in numbers), "range", span, doubt)
    made = Range(evaluator.cell(contents), "range", span)
    made.first, made.last, made.inclusive = first, last, inclusive
    return made


def _match(evaluator: Evaluator, subject: Value, pattern: Value, whole: bool, span: Span) -> Value:
    def test(is_whole: bool) -> Condition:
        return matching.matches(evaluator, subject, pattern, is_whole, span)

    def texts() -> tuple[str, str]:
        return comparisons.known_text(evaluator, pattern, span), comparisons.known_text(evaluator, subject, span)

    if not whole:
        return regexes.Matcher(test, texts)
    return boolean(all_of(holds(subject, lambda leaf: constant(leaf is not None)), test(True)), span)
