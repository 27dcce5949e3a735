"""Membership, patterns and order, as conditions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation import regexes
from cilint.groovy.evaluation.comparisons import (
    compared,
    equal,
    is_constant,
    lone_hole,
    operand,
    strictly_equal,
    test_text,
    truth,
)
from cilint.groovy.evaluation.merging import holds
from cilint.groovy.evaluation.objects import Callable
from cilint.groovy.evaluation.texts import as_string, span_of
from cilint.groovy.evaluation.values import (
    Collection,
    Either,
    Entry,
    Fractional,
    Object,
    Str,
    Symbolic,
    Value,
    type_of,
)
from cilint.groovy.observations import Comparison
from cilint.ir.conditions import (
    FALSE,
    Condition,
    Exceeds,
    all_of,
    any_of,
    constant,
    negate,
)
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


def contains(evaluator: Evaluator, items: Collection, value: Value, span: Span, place: Span) -> Condition:
    """Whether the value is an item of a list, or a key of a map."""
    if evaluator.contents(items).doubt:
        return _is_part(evaluator, items, value, span) or evaluator.opaque(span)
    found = []
    for entry in evaluator.entries(items):
        item = entry.key if items.kind == "map" else entry.value
        fits = (equal if items.kind == "array" else strictly_equal)(evaluator, value, item, span)
        if items.kind != "map" and not isinstance(value, Str | int):
            seen = Comparison(span, "==", operand(value, place), operand(item, span_of(item, span)), fits)
            evaluator.observations.comparisons.append(seen)
        found.append(all_of(entry.when, fits))
    return any_of(*found)


def _is_part(evaluator: Evaluator, parts: Collection, value: Value, span: Span) -> Condition | None:
    """Whether a known word is one of those that a text was split into."""
    if not ((source := parts.split_from) and isinstance(value, Str) and value.known):
        return None
    reference = source.reference
    *before, (_, arguments) = reference.transforms
    if len(arguments) != 1 or arguments[0] not in (",", " ", ";", "\n") or str(arguments[0]) in value.known:
        return None
    edge = regexes.quoted(str(arguments[0]))
    pattern = f"(?:^|{edge}){regexes.quoted(value.known)}(?:{edge}|$)"
    return regexes.matching(evaluator, reference._replace(transforms=tuple(before)), pattern, span)


def is_case(evaluator: Evaluator, case: Value, subject: Value, span: Span, place: Span) -> Condition:
    """Whether the subject fits a `case`, or is `in` a value."""
    if isinstance(case, Either):
        return holds(case, lambda leaf: is_case(evaluator, leaf, subject, span, place))
    if isinstance(case, Collection) and case.kind == "map":
        entries: list[Entry] = evaluator.entries(case)
        fits = (
            all_of(each.when, strictly_equal(evaluator, each.key, subject, span), truth(evaluator, each.value, span))
            for each in entries
        )
        return evaluator.opaque(span) if evaluator.contents(case).doubt else any_of(*fits)
    if isinstance(case, Collection):
        return contains(evaluator, case, subject, span, place)
    if isinstance(case, regexes.Pattern):
        return all_of(negate(equal(evaluator, subject, None, span)), matches(evaluator, subject, case, True, span))
    if isinstance(case, Callable):
        return truth(evaluator, case.run(evaluator, [subject], span), span)
    if isinstance(case, Str) and type_of(subject) in ("boolean", "number", "list", "map"):
        subject = as_string(evaluator, subject, span)  # a string's `isCase` compares texts
    if isinstance(case, Object) and not is_constant(case):
        return evaluator.opaque(span)
    if type(case) is int and isinstance(subject, Str):
        return FALSE
    return compared(evaluator, "==", subject, case, span, (place, span))


def matches(evaluator: Evaluator, subject: Value, pattern: Value, whole: bool, span: Span) -> Condition:
    def against(source: Str) -> Condition:
        if source.known is None:
            return evaluator.opaque(span)
        known = source.known
        return test_text(evaluator, subject, span, lambda text: _match_text(evaluator, text, known, whole, span))

    return test_text(evaluator, pattern, span, against)


def _match_text(evaluator: Evaluator, text: Str, pattern: str, whole: bool, span: Span) -> Condition:
    translated = regexes.translated(pattern, whole)
    if translated is None:
        return evaluator.opaque(span)
    if text.known is not None:
        found = regexes.search(evaluator, pattern, text.known, whole)
        return evaluator.opaque(span) if found is None else constant(found)
    hole = lone_hole(text)
    return regexes.matching(evaluator, hole.reference, translated, span) if hole else evaluator.opaque(span)


def ordered(evaluator: Evaluator, operator: str, left: Value, right: Value, span: Span) -> Condition:
    """`<`, `<=`, `>` or `>=`."""
    if isinstance(left, Either):
        return holds(left, lambda leaf: ordered(evaluator, operator, leaf, right, span))
    if isinstance(right, Either):
        return holds(right, lambda leaf: ordered(evaluator, operator, left, leaf, span))
    if isinstance(right, Symbolic) and not isinstance(left, Symbolic):
        return ordered(evaluator, operator.translate(str.maketrans("<>", "><")), right, left, span)
    if isinstance(left, Symbolic) and left.type == "number" and type(right) is int:
        above = Exceeds(left.reference, right - (operator in (">=", "<")), span)
        return above if operator[0] == ">" else negate(above)
    sign = order(left, right)
    if sign is None:
        return evaluator.opaque(span)
    return constant({"<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0}[operator])


def order(left: Value, right: Value) -> int | None:
    """The sign of `<=>`, if it is known."""
    if (
        type_of(left) == type_of(right) == "number"
        and isinstance(left, int | Fractional)
        and isinstance(right, int | Fractional)
    ):
        return (left > right) - (left < right)
    if isinstance(left, Str) and isinstance(right, Str) and left.known is not None and right.known is not None:
        return (left.known > right.known) - (left.known < right.known)
    return None
