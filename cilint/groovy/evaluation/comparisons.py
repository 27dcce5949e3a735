"""Truth and equality, as conditions."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import regexes
from cilint.groovy.evaluation.merging import holds
from cilint.groovy.evaluation.objects import Instance
from cilint.groovy.evaluation.texts import DEEPEST_DATA, as_string, span_of, spelling
from cilint.groovy.evaluation.values import (
    Collection,
    Either,
    Fractional,
    Object,
    Str,
    Symbolic,
    Truth,
    UndecidedError,
    Unknown,
    Value,
    key_of,
    type_of,
)
from cilint.groovy.observations import Comparison, Operand
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constant,
    Equals,
    Same,
    all_of,
    any_of,
    constant,
    negate,
    pick,
)
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

_INTEGER = re.compile(r"-?[0-9]{1,18}")


def operand(value: Value, span: Span) -> Operand:
    reference = value.reference if isinstance(value, Symbolic | Truth) else None
    literal = spelling(value) if isinstance(value, int | Fractional) else None
    origin = span_of(value, span)
    if not isinstance(value, Str):
        return Operand(span, type_of(value), reference, literal, origin)
    if hole := lone_hole(value):
        reference = hole.reference
    return Operand(span, "string", reference, value.known, origin, value.text)


def lone_hole(text: Str) -> Hole | None:
    """The reference that is all of the string."""
    if len(text.pieces) == 1 and isinstance(hole := text.pieces[0], Hole) and hole.reference.kind is not Kind.UNKNOWN:
        return hole
    return None


def equals(evaluator: Evaluator, subject: Reference, value: str | None, span: Span) -> Condition:
    return evaluator.atom(Equals(subject, value, span))


def known_text(evaluator: Evaluator, value: Value, span: Span) -> str:
    """The text of a value. Asks for the next condition that it depends on."""
    value = evaluator.facts.settle(value)
    if isinstance(value, Either | Truth):
        raise UndecidedError(value.condition)
    text = as_string(evaluator, value, span)
    if text.known is not None:
        return text.known
    return "".join(_known_piece(evaluator, piece, span) for piece in text.pieces)


def _known_piece(evaluator: Evaluator, piece: Literal | Hole | Choice, span: Span) -> str:
    if isinstance(piece, Literal):
        return piece.text
    if isinstance(piece, Choice):
        raise UndecidedError(piece.condition)
    if isinstance(value := evaluator.facts.values.get(piece.reference), str):
        return value
    choices = evaluator.choices_of(piece.reference) or ()
    left = [each for each in choices if evaluator.facts.decide(Equals(piece.reference, each)) is not FALSE]
    if len(left) == 1:
        return left[0]
    raise UndecidedError(Equals(piece.reference, left[0], span) if left else None)


def _over_choices(text: Str, test: regexes.Test) -> Condition:
    """The test of each text without choices that this one can be."""
    if not text.varies:
        return test(text)
    cases = text.text.alternatives()
    verdicts = [test(Str(each.pieces, text.span, text.interpolated)) for _, each in cases]
    if all(verdict == verdicts[0] for verdict in verdicts):
        return verdicts[0] if verdicts else FALSE
    if sum(verdict is not TRUE for verdict in verdicts) == 1 < len(verdicts) - 1:
        return all_of(*(any_of(negate(when), verdict) for (when, _), verdict in zip(cases, verdicts, strict=True)))
    return any_of(*(all_of(when, verdict) for (when, _), verdict in zip(cases, verdicts, strict=True)))


def test_text(evaluator: Evaluator, value: Value, span: Span, test: regexes.Test) -> Condition:
    text = as_string(evaluator, value, span)
    evaluator.work -= text.weight if text.varies else 0
    return _over_choices(text, test)


def truth(evaluator: Evaluator, value: Value, span: Span) -> Condition:
    if value is None or isinstance(value, int | Fractional):
        return constant(bool(value))
    if isinstance(value, Truth):
        return value.condition
    if isinstance(value, Either):
        return holds(value, lambda leaf: truth(evaluator, leaf, span))
    if isinstance(value, Str):
        return _has_text(evaluator, value.pieces, span)
    if isinstance(value, Symbolic):
        falsy = {"string": ("",), "number": ("0",), "unknown": ("", "false")}[value.type]
        cases = (*([None] if value.optional else []), *falsy)
        return all_of(*(negate(equals(evaluator, value.reference, case, value.span)) for case in cases))
    if isinstance(value, Collection):
        if doubt := evaluator.contents(value).doubt:
            return _has_parts(evaluator, value, span) or evaluator.opaque(span, id(doubt))
        return any_of(*(entry.when for entry in evaluator.entries(value)))
    if isinstance(value, Object):
        return value.truth(evaluator, span)
    return evaluator.opaque(span, value)


def _has_parts(evaluator: Evaluator, parts: Collection, span: Span) -> Condition | None:
    if (source := parts.split_from) and source.reference.transforms[-1] == ("tokenize", ()):
        reference = source.reference
        return negate(Equals(reference._replace(transforms=reference.transforms[:-1]).transformed("trim"), "", span))
    return None


def _has_text(evaluator: Evaluator, pieces: tuple[Literal | Hole | Choice, ...], span: Span) -> Condition:
    if any(isinstance(piece, Literal) and piece.text for piece in pieces):
        return TRUE
    found = []
    for piece in pieces:
        if isinstance(piece, Choice):
            arms = (_has_text(evaluator, arm.pieces, span) for arm in (piece.then, piece.otherwise))
            found.append(pick(piece.condition, *arms))
        elif isinstance(piece, Hole):
            is_unknown = piece.reference.kind is Kind.UNKNOWN
            found.append(evaluator.opaque(span) if is_unknown else negate(equals(evaluator, piece.reference, "", span)))
    return any_of(*found)


def compared(
    evaluator: Evaluator, operator: str, left: Value, right: Value, span: Span, places: tuple[Span, Span]
) -> Condition:
    """As `equal`, for a comparison that is written in the code."""
    outcome = equal(evaluator, left, right, span)
    outcome = negate(outcome) if operator == "!=" else outcome
    seen = Comparison(span, operator, operand(left, places[0]), operand(right, places[1]), outcome)
    evaluator.observations.comparisons.append(seen)
    return outcome


def equal(evaluator: Evaluator, left: Value, right: Value, span: Span, depth: int = 0) -> Condition:
    """Groovy's `==`."""
    evaluator.work -= 1
    if evaluator.work <= 0 or depth > DEEPEST_DATA:
        return evaluator.opaque(span)
    if isinstance(left, Either):
        return holds(left, lambda leaf: equal(evaluator, leaf, right, span, depth))
    if isinstance(right, Either):
        return holds(right, lambda leaf: equal(evaluator, left, leaf, span, depth))
    if isinstance(right, Unknown | Symbolic) and not isinstance(left, Unknown):
        left, right = right, left
    if isinstance(left, Unknown):
        is_known = right is None or isinstance(right, int) or (isinstance(right, Str) and right.known is not None)
        return evaluator.opaque(span, (left, key_of(right)) if is_known else None)
    if isinstance(left, Symbolic):
        return _symbolic_equal(evaluator, left, right, span)
    if isinstance(left, Object) or isinstance(right, Object):
        defines = any(isinstance(each, Instance) and "equals" in each.methods for each in (left, right))
        is_certain = left is right or left is None or right is None or (is_constant(left) and is_constant(right))
        return constant(left is right) if is_certain and not defines else evaluator.opaque(span)
    if type_of(left) != type_of(right):
        return _character_equal(evaluator, left, right, span)
    return _like_equal(evaluator, left, right, span, depth)


def is_constant(value: Value) -> bool:
    return not isinstance(value, Object) or (isinstance(value, Instance) and value.constant is not None)


def _character_equal(evaluator: Evaluator, left: Value, right: Value, span: Span) -> Condition:
    """A string of one character equals the number that is its code."""
    text, number = (left, right) if isinstance(left, Str) else (right, left)
    if isinstance(text, Str) and type(number) is int and text.known is not None:
        return constant(len(text.known) == 1 and ord(text.known) == number)
    return FALSE


def _like_equal(evaluator: Evaluator, left: Value, right: Value, span: Span, depth: int) -> Condition:
    if isinstance(left, Str) and isinstance(right, Str):
        if left.known is not None and right.known is not None:
            return constant(left.known == right.known)
        return test_text(
            evaluator,
            left,
            span,
            lambda one: test_text(evaluator, right, span, lambda other: _texts_equal(evaluator, one, other, span)),
        )
    if isinstance(left, Truth) or isinstance(right, Truth):
        one, other = truth(evaluator, left, span), truth(evaluator, right, span)
        if isinstance(one, Constant):
            one, other = other, one
        return pick(one, other, negate(other))
    if isinstance(left, Collection) and isinstance(right, Collection):
        return _collections_equal(evaluator, left, right, span, depth + 1)
    return constant(left == right)


def _texts_equal(evaluator: Evaluator, left: Str, right: Str, span: Span) -> Condition:
    if left.known is not None:
        left, right = right, left
    if left.known is not None:
        return constant(left.known == right.known)
    if right.known is None:
        one, other = lone_hole(left), lone_hole(right)
        if one and other:
            return (
                TRUE if one.reference == other.reference else evaluator.atom(Same(one.reference, other.reference, span))
            )
        return _unknown_texts_equal(evaluator, left, right, span)
    parts = left.text.key
    head, tail = (part if isinstance(part, str) else "" for part in (parts[0], parts[-1]))
    wanted = right.known
    if len(head) + len(tail) > len(wanted) or not (wanted.startswith(head) and wanted.endswith(tail)):
        return FALSE
    middle = parts[bool(head) : len(parts) - bool(tail)]
    if len(middle) > 1 or not isinstance(subject := middle[0], Reference) or subject.kind is Kind.UNKNOWN:
        return evaluator.opaque(span)
    rest = wanted[len(head) : len(wanted) - len(tail)]
    found = equals(evaluator, subject, rest, span)
    return any_of(found, equals(evaluator, subject, None, span)) if rest == "null" else found


def _unknown_texts_equal(evaluator: Evaluator, left: Str, right: Str, span: Span) -> Condition:
    """Decided if the two are alike, or differ in the known characters at either end."""
    one, other = left.text.key, right.text.key
    if one == other and not any(hole.reference.kind is Kind.UNKNOWN for hole in left.text.holes()):
        return TRUE
    for end, begins in ((0, str.startswith), (-1, str.endswith)):
        first, second = one[end], other[end]
        if isinstance(first, str) and isinstance(second, str) and not (begins(first, second) or begins(second, first)):
            return FALSE
    return evaluator.opaque(span)


def _symbolic_equal(evaluator: Evaluator, left: Symbolic, right: Value, span: Span) -> Condition:
    subject = left.reference
    if right is None:
        if left.optional and subject.kind is Kind.RUNTIME and subject.name in evaluator.names:
            return equals(evaluator, subject, "", span)  # how a variable that is kept at run time spells null
        return equals(evaluator, subject, None, span) if left.optional else FALSE
    if "unknown" not in (left.type, type_of(right)) and left.type != type_of(right):
        return FALSE
    if isinstance(right, Symbolic):
        return TRUE if subject == right.reference else evaluator.atom(Same(subject, right.reference, span))
    if isinstance(right, Str):
        return test_text(
            evaluator,
            right,
            span,
            lambda text: (
                _texts_equal(evaluator, as_string(evaluator, left, span), text, span)
                if text.known is None
                else equals(evaluator, subject, text.known, span)
            ),
        )
    if isinstance(right, int):
        return equals(evaluator, subject, spelling(right), span)
    return evaluator.opaque(span)


def _collections_equal(evaluator: Evaluator, left: Collection, right: Collection, span: Span, depth: int) -> Condition:
    ones, others = evaluator.entries(left), evaluator.entries(right)
    if evaluator.contents(left).doubt or evaluator.contents(right).doubt or "set" in (left.kind, right.kind):
        return evaluator.opaque(span)
    if not ones or not others:
        return negate(any_of(*(entry.when for entry in (*ones, *others))))
    if any(entry.when is not TRUE for entry in (*ones, *others)):
        return evaluator.opaque(span)
    if len(ones) != len(others):
        return FALSE
    if left.kind == "map":
        by_key = {key_of(entry.key): entry for entry in others}
        if any(key_of(entry.key) not in by_key for entry in ones):
            is_known = all(isinstance(key_of(entry.key), str) for entry in (*ones, *others))
            return FALSE if is_known else evaluator.opaque(span)
        others = [by_key[key_of(entry.key)] for entry in ones]
    return all_of(*(equal(evaluator, a.value, b.value, span, depth) for a, b in zip(ones, others, strict=True)))


def strictly_equal(evaluator: Evaluator, left: Value, right: Value, span: Span) -> Condition:
    """Java's `equals`, by which keys and items are found."""
    if isinstance(left, Either):
        return holds(left, lambda leaf: strictly_equal(evaluator, leaf, right, span))
    if isinstance(right, Either):
        return holds(right, lambda leaf: strictly_equal(evaluator, left, leaf, span))
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return equal(evaluator, left, right, span)
    interpolated = [isinstance(each, Str) and each.interpolated for each in (left, right)]
    known = all(isinstance(each, Str | int | Fractional) for each in (left, right))
    if interpolated[0] != interpolated[1] or (known and type(left) is not type(right)):
        return FALSE
    if isinstance(left, Fractional) and isinstance(right, Fractional):
        return constant(str(left) == str(right))
    return equal(evaluator, left, right, span)


def integer(text: str) -> int | None:
    return int(text) if _INTEGER.fullmatch(text) else None
