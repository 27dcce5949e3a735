"""Methods that change the characters of a string. Holes are taken to hold no line ends, nor white space at its ends."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cilint.groovy.evaluation import regexes
from cilint.groovy.evaluation.comparisons import known_text, lone_hole
from cilint.groovy.evaluation.limits import LONGEST_STRING
from cilint.groovy.evaluation.measures import ArmText
from cilint.groovy.evaluation.texts import as_string, concatenated, too_long
from cilint.groovy.evaluation.values import Call, Str, Symbolic, UndecidedError, Unknown, Value, string
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

Receiver = Str | Symbolic


TRIMMED = "".join(map(chr, range(33)))


def sole_reference(text: Receiver) -> Reference | None:
    hole = lone_hole(text) if isinstance(text, Str) else text
    return hole.reference if hole else None


def as_transform(text: Receiver, span: Span, name: str, *arguments: str | int) -> Symbolic | None:
    """The method as a transform, if the string is one reference."""
    reference = sole_reference(text)
    if reference is None:
        return None
    repeats = not arguments and reference.transforms[-1:] == ((name, ()),)
    optional = isinstance(text, Symbolic) and text.optional
    return Symbolic(reference if repeats else reference.transformed(name, *arguments), span, "string", optional)


def settled(evaluator: Evaluator, text: Receiver, span: Span) -> tuple[str, Str]:
    """The characters of a string that has to be known, and the string."""
    known = known_text(evaluator, text, span)
    evaluator.work -= len(known) >> 10
    if not known.isascii() and re.search("[\ud800-\udfff\U00010000-\U0010ffff]", known):
        raise UndecidedError  # Java counts these as two
    return known, text if isinstance(text, Str) and text.known is not None else string(known, span)


def _cut(evaluator: Evaluator, text: Str, edits: list[tuple[int, int, tuple[Piece, ...]]], span: Span) -> Str:
    """The string with parts of what it shows replaced. The rest keeps its spans."""
    whole, done = text.text, 0
    pieces: list[Piece] = []
    evaluator.work -= len(edits)
    if evaluator.work <= 0:
        raise UndecidedError
    for start, end, replacement in [*edits, (len(whole.shown), 0, ())]:
        pieces += (*(whole.slice(done, start).pieces if done < start else ()), *replacement)
        done = end
    return concatenated(evaluator, pieces, text.span if len(pieces) > 1 else span)


def trim(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if transformed := as_transform(text, call.span, "trim"):
        return transformed
    assert isinstance(text, Str)
    pieces = _trim_end(_trim_end(text.pieces, 0), -1)
    return Str(pieces, text.span)


def _trim_end(pieces: tuple[Piece, ...], end: int) -> tuple[Piece, ...]:
    while pieces:
        piece, rest = pieces[end], pieces[:-1] if end else pieces[1:]
        if isinstance(piece, Choice):
            arms = [ArmText(_trim_end(arm.pieces, end), arm.span) for arm in (piece.then, piece.otherwise)]
            if rest and not all(arm.pieces and isinstance(arm.pieces[end], Literal | Hole) for arm in arms):
                raise UndecidedError(piece.condition)
            piece = piece._replace(then=arms[0], otherwise=arms[1])
        elif isinstance(piece, Hole):
            reference = piece.reference
            if reference.kind is Kind.RUNTIME and not reference.transforms and (end or not rest):
                piece = piece._replace(reference=reference.transformed("trim"))
        elif kept := len(piece.text.rstrip(TRIMMED) if end else piece.text.lstrip(TRIMMED)):
            first = 0 if end else len(piece.text) - kept
            piece = Text((piece,), piece.span).slice(first, first + kept).pieces[0]
        else:
            pieces = rest
            continue
        return (*rest, piece) if end else (piece, *rest)
    return ()


def _mapped(pieces: tuple[Piece, ...], change: Callable[[str], str], *transform: Any) -> tuple[Piece, ...]:
    """A change that is made to each character by itself."""
    changed: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Literal):
            changed.append(piece._replace(text=change(piece.text)))
        elif isinstance(piece, Hole):
            changed.append(piece._replace(reference=piece.reference.transformed(*transform)))
        else:
            arms = [ArmText(_mapped(arm.pieces, change, *transform), arm.span) for arm in (piece.then, piece.otherwise)]
            changed.append(piece._replace(then=arms[0], otherwise=arms[1]))
    return tuple(changed)


def change_case(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if transformed := as_transform(text, call.span, call.name):
        return transformed
    assert isinstance(text, Str)
    if call.name == "capitalize":
        known, text = settled(evaluator, text, call.span)
        first = known[:1].upper()
        return _cut(evaluator, text, [(0, 1, (Literal(first, call.span),))] if len(first) == 1 else [], call.span)
    change = str.lower if call.name == "toLowerCase" else str.upper
    return concatenated(evaluator, _mapped(text.pieces, change, call.name), text.span)


def replace(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    span = call.span
    if len(call.arguments) != 2:
        raise UndecidedError
    target, replacement = known_text(evaluator, call.argument(0), span), call.argument(1)
    if evaluator.is_callable(replacement) and not isinstance(replacement, Unknown):
        raise UndecidedError
    if call.name != "replace":
        template, plain = known_text(evaluator, replacement, span), regexes.plain_text(target)
        if call.name == "replaceFirst" or plain is None or re.search(r"[\\$]", template):
            transformed = as_transform(text, span, call.name, target, template)
            return transformed or _replace_pattern(evaluator, text, target, template, call)
        target = plain
    if not target:
        raise UndecidedError
    new = as_string(evaluator, replacement, span)
    if isinstance(text, Symbolic) or text.known is None:
        changed = known_text(evaluator, new, span)
        if transformed := as_transform(text, span, "replace", target, changed):
            return transformed
        assert isinstance(text, Str)
        if len(target) == 1 and text.length * len(changed) < LONGEST_STRING:
            pieces = _mapped(text.pieces, lambda each: each.replace(target, changed), "replace", target, changed)
            return concatenated(evaluator, pieces, text.span)
    known, text = settled(evaluator, text, span)
    if known.count(target) * (new.length + new.weight) > LONGEST_STRING:
        return too_long(evaluator, span)
    return _cut(evaluator, text, [(*each.span(), new.pieces) for each in re.finditer(re.escape(target), known)], span)


def all_matches(evaluator: Evaluator, pattern: str, subject: str) -> list[Any]:
    found = regexes.find_all(evaluator, pattern, subject)
    if found is None:
        raise UndecidedError
    return found


def _replace_pattern(evaluator: Evaluator, text: Receiver, pattern: str, template: str, call: Call) -> Value:
    known, text = settled(evaluator, text, call.span)

    def expanded(match: Any) -> str:
        def part(token: re.Match[str]) -> str:
            if token[1] is None and (not token[2] or len(token[2]) > 1 or int(token[2]) > len(match.groups())):
                raise UndecidedError
            return token[1] or match.group(int(token[2])) or ""

        evaluator.work -= (len(template) * (1 + match.end() - match.start())) >> 10
        if evaluator.work <= 0:
            raise UndecidedError
        return re.sub(r"(?s)\\(.)|[$\\]([0-9]*)", part, template)

    found = all_matches(evaluator, pattern, known)[: 1 if call.name == "replaceFirst" else None]
    edits = [(match.start(), match.end(), string(expanded(match), call.span).pieces) for match in found]
    return _cut(evaluator, text, edits, call.span)


def minus(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    target = call.argument(0)
    known = known_text(evaluator, target, call.span)
    pattern = string(known if isinstance(target, regexes.Pattern) else regexes.quoted(known), call.span)
    return replace(evaluator, text, Call("replaceFirst", [pattern, string("", call.span)], call.span))


def _has_line_end(piece: Piece) -> bool:
    if isinstance(piece, Choice):
        return any(map(_has_line_end, piece.then.pieces + piece.otherwise.pieces))
    return isinstance(piece, Literal) and "\n" in piece.text


def _incidental_space(text: str) -> Iterator[tuple[int, int]]:
    """As Java's `stripIndent`, which hides Groovy's on the versions of Java that Jenkins runs on."""
    lines = text.split("\n")
    depth = min(len(line) - len(line.lstrip()) for line in [*filter(str.strip, lines), lines[-1]])
    start = 0
    for line in lines:
        kept = len(line.rstrip())
        yield from ((start, start + min(depth, kept)), (start + kept, start + len(line)))
        start += len(line) + 1


def strip(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    whole = as_string(evaluator, text, call.span)
    for piece in whole.pieces:
        if isinstance(piece, Choice) and _has_line_end(piece):
            raise UndecidedError(piece.condition)
    shown = whole.text.shown
    if "\r" in shown or (call.name == "stripIndent" and call.arguments):
        raise UndecidedError
    if call.name == "stripMargin":
        margin = known_text(evaluator, call.argument(0), call.span)[:1] if call.arguments else "|"
        cuts = [match.span() for match in re.finditer(rf"(?m)^[\0-\t\x0b- ]*{re.escape(margin or '|')}", shown)]
    else:
        cuts = list(_incidental_space(shown))
    return _cut(evaluator, whole, [(start, end, ()) for start, end in cuts if start < end], call.span)
