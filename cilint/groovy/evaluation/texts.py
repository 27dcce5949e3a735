"""Values as text, and as the plain data that the IR carries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cilint.groovy.evaluation.limits import LONGEST_STRING, MOST_PIECES
from cilint.groovy.evaluation.measures import choice, topics_in
from cilint.groovy.evaluation.values import (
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
    string,
)
from cilint.ir import placement
from cilint.ir.conditions import FALSE, TRUE, Condition, any_of
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Hole, Literal, Piece, Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

DEEPEST_DATA = 12
Pieces = tuple[Piece, ...]


def spelling(value: bool | int | Fractional | None) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _unknown(value: Unknown, span: Span) -> Pieces:
    return (Hole(Reference(Kind.UNKNOWN, value.span.text), span),)


def _choice(condition: Condition, then: Pieces, otherwise: Pieces, span: Span) -> Pieces:
    if condition in (TRUE, FALSE):
        return then if condition is TRUE else otherwise
    return (choice(condition, then, otherwise, span),)


def pieces_of(evaluator: Evaluator, value: Value, span: Span, depth: int = 0) -> Pieces:
    """What the value turns into inside a string."""
    if isinstance(value, Str):
        return value.pieces
    if value is None or isinstance(value, int | Fractional):
        return (Literal(spelling(value), span),)
    evaluator.use(value)
    if isinstance(value, Symbolic | Truth) and value.reference:
        return (Hole(value.reference, span),)
    if isinstance(value, Truth):
        return _choice(value.condition, (Literal("true", span),), (Literal("false", span),), span)
    if isinstance(value, Either):
        then, otherwise = (pieces_of(evaluator, arm, span, depth) for arm in (value.then, value.otherwise))
        return _choice(value.condition, then, otherwise, span)
    if isinstance(value, Object):
        return pieces_of(evaluator, value.show(evaluator, span), span, depth + 1)
    if isinstance(value, Collection) and depth < DEEPEST_DATA and evaluator.work > 0:
        return _collection(evaluator, value, span, depth + 1)
    return _unknown(value if isinstance(value, Unknown) else Unknown(span, ""), span)


def _collection(evaluator: Evaluator, collection: Collection, span: Span, depth: int) -> Pieces:
    entries = evaluator.entries(collection)
    is_map = collection.kind == "map"
    unsure = collection.kind in ("range", "array") or (is_map and entries and all(e.when is not TRUE for e in entries))
    if unsure or evaluator.contents(collection).doubt:
        return _unknown(Unknown(span, ""), span)
    if is_map and not entries:
        return (Literal("[:]", span),)
    inside = joined(evaluator, entries, (Literal(", ", span),), span, is_map, depth)
    return (Literal("[", span), *inside, Literal("]", span))


def joined(
    evaluator: Evaluator, entries: list[Entry], separator: Pieces, span: Span, keys: bool = False, depth: int = 0
) -> Pieces:
    pieces: list[Piece] = []
    started: Condition = FALSE
    for entry in entries:
        key = (*pieces_of(evaluator, entry.key, span, depth), Literal(":", span)) if keys else ()
        item = (*_choice(started, separator, (), span), *key, *pieces_of(evaluator, entry.value, span, depth))
        evaluator.work -= 1 + (len(item) >> 2)
        if evaluator.work <= 0:
            return _unknown(evaluator.exhausted(span), span)
        pieces += _choice(entry.when, item, (), span)
        started = any_of(started, entry.when)
    return tuple(pieces)


def concatenated(evaluator: Evaluator, pieces: Iterable[Piece], span: Span, interpolated: bool = False) -> Str:
    found = tuple(pieces)
    if len(found) <= MOST_PIECES and sum(len(each.text) for each in found if type(each) is Literal) <= LONGEST_STRING:
        result = Str(found, span, interpolated)
        evaluator.work -= (len(found) >> 2) + (result.length >> 11)
        if result.weight <= MOST_PIECES and result.length <= LONGEST_STRING:
            return result
    return Str(_unknown(too_long(evaluator, span), span), span, interpolated)


def too_long(evaluator: Evaluator, span: Span) -> Unknown:
    evaluator.work -= MOST_PIECES >> 2
    return evaluator.limit(
        span, f"a string passed the limit of {LONGEST_STRING:,} characters or {MOST_PIECES:,} pieces"
    )


def as_string(evaluator: Evaluator, value: Value, span: Span) -> Str:
    """As `toString`."""
    if isinstance(value, Str):
        return Str(value.pieces, value.span) if value.interpolated else value
    return concatenated(evaluator, pieces_of(evaluator, value, span), span)


def text_of(evaluator: Evaluator, value: Value, span: Span) -> Text:
    """The value's text at the place where it is used."""
    narrowed = evaluator.facts.narrow(as_string(evaluator, evaluator.facts.narrow(value), span))
    assert isinstance(narrowed, Str)
    evaluator.work -= (narrowed.weight >> 4) + (narrowed.length >> 8)
    if evaluator.wishes and narrowed.varies:
        evaluator.depends_on(topics_in(narrowed.pieces))
    return Text(narrowed.pieces, span)


def span_of(value: Value, otherwise: Span) -> Span:
    """Where the value was written, if it remembers."""
    return value.span if isinstance(value, Str | Symbolic | Truth | Collection) else otherwise


def data_of(evaluator: Evaluator, value: Value, span: Span, depth: int = 0) -> placement.Value:
    """A list or a map is one unknown text unless it is certain what it holds."""
    value = evaluator.facts.settle(value)
    evaluator.work -= 1
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Fractional):
        return float(value)
    if not isinstance(value, Collection):
        is_shown = not isinstance(value, Object) or evaluator.is_plain(value)
        return text_of(evaluator, value, span_of(value, span)) if is_shown else Text.unknown(span)
    entries = evaluator.entries(value)
    unsure = evaluator.contents(value).doubt or any(entry.when is not TRUE for entry in entries)
    if unsure or depth >= DEEPEST_DATA or evaluator.work <= 0:
        return Text.unknown(value.span)
    items = [data_of(evaluator, entry.value, value.span, depth + 1) for entry in entries]
    if value.kind != "map":
        return items
    return {text_of(evaluator, entry.key, span).shown: item for entry, item in zip(entries, items, strict=True)}


def piece_of(text: Str, start: int, end: int) -> Str:
    """The part between two offsets of what the string shows."""
    return Str(text.text.slice(start, end).pieces, text.span) if start < end else string("", text.span)


def spliced_via(pieces: Pieces, name: str) -> Pieces:
    return tuple([each if each.via == name else tuple.__new__(type(each), (*each[:-1], name)) for each in pieces])
