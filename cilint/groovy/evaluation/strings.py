"""Methods of strings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, lists, regexes
from cilint.groovy.evaluation.comparisons import known_text, lone_hole
from cilint.groovy.evaluation.editing import (
    TRIMMED,
    Receiver,
    all_matches,
    as_transform,
    change_case,
    minus,
    replace,
    settled,
    sole_reference,
    strip,
    trim,
)
from cilint.groovy.evaluation.limits import LONGEST_STRING
from cilint.groovy.evaluation.merging import boolean
from cilint.groovy.evaluation.operators import LARGEST_INTEGER, binary
from cilint.groovy.evaluation.texts import as_string, concatenated, piece_of, too_long
from cilint.groovy.evaluation.values import Call, Collection, Str, Symbolic, UndecidedError, Unknown, Value, string
from cilint.ir.conditions import FALSE, TRUE, Condition, Equals, constant
from cilint.ir.references import Kind

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

Method = Callable[["Evaluator", Receiver, Call], Value]


def _split(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    span = call.span
    separators = [known_text(evaluator, argument, span) for argument in call.arguments]
    kind = "array" if call.name == "split" else "list"
    reference = sole_reference(text)
    if len(separators) <= 1 and reference and not evaluator.choices_of(reference):
        parts = evaluator.collection((), kind, span, Unknown(span, "it is split from a text that is not known"))
        parts.source = Symbolic(reference.transformed(call.name, *separators), span)
        return parts
    known, text = settled(evaluator, text, span)
    if call.name == "readLines":
        bounds = [match.span(1) for match in re.finditer(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)", known)]
    elif call.name == "tokenize" or not separators:
        characters = re.escape(separators[0] if separators else " \t\n\r\f")
        bounds = [match.span() for match in re.finditer(f"[^{characters}]+" if characters else "(?s).+", known)]
    else:
        limit = lists.number(call.argument(1)) if len(separators) > 1 else 0
        found = [match for match in all_matches(evaluator, separators[0], known) if match.end() > 0]
        cuts = [edge for match in found[: limit - 1 if limit > 0 else None] for edge in match.span()]
        bounds = list(zip([0, *cuts[1::2]], [*cuts[::2], len(known)], strict=True))
        while cuts and not limit and bounds and bounds[-1][0] == bounds[-1][1]:
            bounds.pop()
    evaluator.work -= len(bounds)
    if evaluator.work <= 0:
        raise UndecidedError
    whole = text.text
    items = (Str(whole.slice(start, end).pieces if start < end else (), text.span) for start, end in bounds)
    return evaluator.list_of(items, span, kind)


def _has(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    """`contains`, `startsWith` and `endsWith`."""
    span, name = call.span, call.name
    if len(call.arguments) != 1:
        raise UndecidedError
    wanted = known_text(evaluator, call.argument(0), span)

    def test(case: Str) -> Condition:
        if hole := lone_hole(case):
            pattern = "^" * (name == "startsWith") + regexes.quoted(wanted) + "$" * (name == "endsWith")
            return regexes.matching(evaluator, hole.reference, pattern, span) if wanted else TRUE
        parts = case.text.key or ("",)
        is_whole = case.known is not None
        if name == "contains":
            found = any(isinstance(part, str) and wanted in part for part in parts)
            return constant(found) if found or is_whole else evaluator.opaque(span)
        edge = parts[0 if name == "startsWith" else -1]
        edge = edge if isinstance(edge, str) else ""
        begins = str.startswith if name == "startsWith" else str.endswith
        if begins(edge, wanted):
            return TRUE
        return FALSE if is_whole or not begins(wanted, edge) else evaluator.opaque(span)

    return boolean(comparisons.test_text(evaluator, text, span, test), span)


def _part(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    """`take`, `drop`, `substring` and subscripts."""
    span, name, index = call.span, call.name, call.argument(0)
    if (
        name == "getAt"
        and isinstance(index, Collection)
        and sole_reference(text)
        and getattr(index, "first", None) == 0
    ):
        name, numbers = "take", [lists.positions(index, LONGEST_STRING)[1]]
        if numbers[0] > LONGEST_STRING // 2:
            raise UndecidedError
    else:
        numbers = [] if name == "getAt" else [lists.number(argument) for argument in call.arguments]
    if name == "substring" and sole_reference(text) and (len(numbers) == 1 or numbers[:1] == [0]):
        name, numbers = ("drop", numbers) if len(numbers) == 1 else ("take", numbers[1:])
    if name != "getAt" and (transformed := as_transform(text, span, name, *numbers)):
        return transformed
    known, text = settled(evaluator, text, span)
    if name in ("take", "drop") and numbers:
        edge = min(max(numbers[0], 0), len(known))
        return piece_of(text, 0, edge) if name == "take" else piece_of(text, edge, len(known))
    if isinstance(index, Collection):
        numbers = list(lists.positions(index, len(known)))
    elif name == "getAt":
        first = lists.number(index) + (len(known) if lists.number(index) < 0 else 0)
        numbers = [first, first + 1]
    start, end = [*numbers, len(known), -1][:2]
    if not 0 <= start <= end <= len(known):
        raise UndecidedError
    return piece_of(text, start, end)


def _to_boolean(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    def test(case: Str) -> Condition:
        if case.known is not None:
            return constant(case.known.strip(TRIMMED).lower() in ("true", "y", "1"))
        if not (hole := lone_hole(case)):
            return evaluator.opaque(call.span)
        is_spelt = set(evaluator.choices_of(hole.reference) or ()) == {"true", "false"}
        return Equals(hole.reference if is_spelt else hole.reference.transformed("toBoolean"), "true", call.span)

    return boolean(comparisons.test_text(evaluator, text, call.span, test), call.span)


def _to_integer(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    reference = sole_reference(text)
    if reference and call.name != "isInteger":
        evaluator.hazards += 1
        needs_trim = reference.kind is Kind.RUNTIME and reference.transforms[-1:] != (("trim", ()),)
        return Symbolic(reference.transformed("trim") if needs_trim else reference, call.span, "number")
    known = known_text(evaluator, text, call.span).strip(TRIMMED)
    number = comparisons.integer(known.removeprefix("+") if known[1:2] != "-" else known)
    fits = number is not None and abs(number) <= LARGEST_INTEGER
    if not fits and (call.name != "isInteger" or number is not None or not known.isascii()):
        raise UndecidedError
    return fits if call.name == "isInteger" else number


def _length(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    reference = sole_reference(text)
    if reference and not evaluator.choices_of(reference):
        return Symbolic(reference.transformed("length"), call.span, "number")
    return len(settled(evaluator, text, call.span)[0])


def _equals_ignoring_case(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    other, lower = call.argument(0), Call("toLowerCase", [], call.span)
    other = None if other is None else evaluator.invoke(other, lower)
    return boolean(comparisons.equal(evaluator, change_case(evaluator, text, lower), other, call.span), call.span)


def _index_of(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if len(call.arguments) != 1 or not isinstance(call.argument(0), Str):
        raise UndecidedError
    known, wanted = settled(evaluator, text, call.span)[0], known_text(evaluator, call.argument(0), call.span)
    return known.find(wanted) if call.name == "indexOf" else known.rfind(wanted)


def _repeat(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    whole, count = as_string(evaluator, text, call.span), lists.number(call.argument(0))
    if count < 0:
        raise UndecidedError
    if (whole.length + whole.weight) * count > LONGEST_STRING:
        return too_long(evaluator, call.span)
    pieces = whole.pieces * count if whole.known is None else string(whole.known * count, call.span).pieces
    return concatenated(evaluator, pieces, call.span)


def _pad(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    (known, text), width = settled(evaluator, text, call.span), lists.number(call.argument(0))
    filler = known_text(evaluator, call.argument(1), call.span) if len(call.arguments) > 1 else " "
    if not filler or width * len(filler) > LONGEST_STRING:
        raise UndecidedError
    padding = string((filler * width)[: max(width - len(known), 0)], call.span).pieces
    return concatenated(
        evaluator, padding + text.pieces if call.name == "padLeft" else text.pieces + padding, call.span
    )


def _find(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if len(call.arguments) != 1 or not isinstance(call.argument(0), Str | regexes.Pattern):
        raise UndecidedError
    found = all_matches(
        evaluator, known_text(evaluator, call.argument(0), call.span), settled(evaluator, text, call.span)[0]
    )
    texts: list[Value] = [string(match.group(0), call.span) for match in found]
    return evaluator.list_of(texts, call.span) if call.name == "findAll" else next(iter(texts), None)


def _each_line(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if len(call.arguments) != 1 or getattr(call.argument(0), "arity", 0) != 1:
        raise UndecidedError
    evaluator.invoke(_split(evaluator, text, Call("readLines", [], call.span)), call._replace(name="each"))
    return Unknown(call.span, "the value of `eachLine`")


def _plus(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    return binary(evaluator, "+", as_string(evaluator, text, call.span), call.argument(0), call.span)


METHODS: dict[str, Method] = {
    **dict.fromkeys(("toLowerCase", "toUpperCase", "capitalize"), change_case),
    **dict.fromkeys(("replace", "replaceAll", "replaceFirst"), replace),
    **dict.fromkeys(("stripIndent", "stripMargin"), strip),
    **dict.fromkeys(("split", "tokenize", "readLines"), _split),
    **dict.fromkeys(("contains", "startsWith", "endsWith"), _has),
    **dict.fromkeys(("take", "drop", "substring", "getAt"), _part),
    **dict.fromkeys(("toInteger", "toLong", "isInteger"), _to_integer),
    **dict.fromkeys(("length", "size"), _length),
    **dict.fromkeys(("indexOf", "lastIndexOf"), _index_of),
    **dict.fromkeys(("padLeft", "padRight"), _pad),
    **dict.fromkeys(("find", "findAll"), _find),
    **dict.fromkeys(("plus", "concat"), _plus),
    "trim": trim,
    "minus": minus,
    "multiply": _repeat,
    "toBoolean": _to_boolean,
    "isEmpty": lists.is_empty,
    "equalsIgnoreCase": _equals_ignoring_case,
    "eachLine": _each_line,
    "matches": lambda evaluator, text, call: binary(evaluator, "==~", text, call.argument(0), call.span),
    "toString": lambda evaluator, text, call: (
        text if isinstance(text, Symbolic) and text.type == "string" else as_string(evaluator, text, call.span)
    ),
}
