"""Methods of strings. Holes are taken to hold no line ends, and no white space at a string's own ends."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cilint.groovy.evaluation import comparisons, lists, regexes
from cilint.groovy.evaluation.comparisons import known_text, lone_hole
from cilint.groovy.evaluation.limits import LONGEST_STRING
from cilint.groovy.evaluation.measures import ArmText
from cilint.groovy.evaluation.merging import boolean
from cilint.groovy.evaluation.operators import LARGEST_INTEGER, binary
from cilint.groovy.evaluation.texts import as_string, concatenated, piece_of, too_long
from cilint.groovy.evaluation.values import Call, Collection, Str, Symbolic, UndecidedError, Unknown, Value, string
from cilint.ir.conditions import FALSE, TRUE, Condition, Equals, constant, negate
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

Receiver = Str | Symbolic
Method = Callable[["Evaluator", Receiver, Call], Value]
_TRIMMED = "".join(map(chr, range(33)))


def _reference(text: Receiver) -> Reference | None:
    hole = lone_hole(text) if isinstance(text, Str) else text
    return hole.reference if hole else None


def _transformed(text: Receiver, span: Span, name: str, *arguments: str | int) -> Symbolic | None:
    """The method as a transform, if the string is one reference."""
    reference = _reference(text)
    if reference is None:
        return None
    repeats = not arguments and reference.transforms[-1:] == ((name, ()),)
    optional = isinstance(text, Symbolic) and text.optional
    return Symbolic(reference if repeats else reference.transformed(name, *arguments), span, "string", optional)


def _settled(evaluator: Evaluator, text: Receiver, span: Span) -> tuple[str, Str]:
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


def _trim(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if transformed := _transformed(text, call.span, "trim"):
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
        elif kept := len(piece.text.rstrip(_TRIMMED) if end else piece.text.lstrip(_TRIMMED)):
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


def _change_case(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if transformed := _transformed(text, call.span, call.name):
        return transformed
    assert isinstance(text, Str)
    if call.name == "capitalize":
        known, text = _settled(evaluator, text, call.span)
        first = known[:1].upper()
        return _cut(evaluator, text, [(0, 1, (Literal(first, call.span),))] if len(first) == 1 else [], call.span)
    change = str.lower if call.name == "toLowerCase" else str.upper
    return concatenated(evaluator, _mapped(text.pieces, change, call.name), text.span)


def _replace(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    span = call.span
    if len(call.arguments) != 2:
        raise UndecidedError
    target, replacement = known_text(evaluator, call.argument(0), span), call.argument(1)
    if evaluator.is_callable(replacement) and not isinstance(replacement, Unknown):
        raise UndecidedError
    if call.name != "replace":
        template, plain = known_text(evaluator, replacement, span), regexes.plain_text(target)
        if call.name == "replaceFirst" or plain is None or re.search(r"[\\$]", template):
            transformed = _transformed(text, span, call.name, target, template)
            return transformed or _replace_pattern(evaluator, text, target, template, call)
        target = plain
    if not target:
        raise UndecidedError
    new = as_string(evaluator, replacement, span)
    if isinstance(text, Symbolic) or text.known is None:
        changed = known_text(evaluator, new, span)
        if transformed := _transformed(text, span, "replace", target, changed):
            return transformed
        assert isinstance(text, Str)
        if len(target) == 1 and text.length * len(changed) < LONGEST_STRING:
            pieces = _mapped(text.pieces, lambda each: each.replace(target, changed), "replace", target, changed)
            return concatenated(evaluator, pieces, text.span)
    known, text = _settled(evaluator, text, span)
    if known.count(target) * (new.length + new.weight) > LONGEST_STRING:
        return too_long(evaluator, span)
    return _cut(evaluator, text, [(*each.span(), new.pieces) for each in re.finditer(re.escape(target), known)], span)


def _found(evaluator: Evaluator, pattern: str, subject: str) -> list[Any]:
    found = regexes.find_all(evaluator, pattern, subject)
    if found is None:
        raise UndecidedError
    return found


def _replace_pattern(evaluator: Evaluator, text: Receiver, pattern: str, template: str, call: Call) -> Value:
    known, text = _settled(evaluator, text, call.span)

    def expanded(match: Any) -> str:
        def part(token: re.Match[str]) -> str:
            if token[1] is None and (not token[2] or len(token[2]) > 1 or int(token[2]) > len(match.groups())):
                raise UndecidedError
            return token[1] or match.group(int(token[2])) or ""

        evaluator.work -= (len(template) * (1 + match.end() - match.start())) >> 10
        if evaluator.work <= 0:
            raise UndecidedError
        return re.sub(r"(?s)\\(.)|[$\\]([0-9]*)", part, template)

    found = _found(evaluator, pattern, known)[: 1 if call.name == "replaceFirst" else None]
    edits = [(match.start(), match.end(), string(expanded(match), call.span).pieces) for match in found]
    return _cut(evaluator, text, edits, call.span)


def _minus(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    target = call.argument(0)
    known = known_text(evaluator, target, call.span)
    pattern = string(known if isinstance(target, regexes.Pattern) else regexes.quoted(known), call.span)
    return _replace(evaluator, text, Call("replaceFirst", [pattern, string("", call.span)], call.span))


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


def _strip(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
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


def _split(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    span = call.span
    separators = [known_text(evaluator, argument, span) for argument in call.arguments]
    kind = "array" if call.name == "split" else "list"
    reference = _reference(text)
    if len(separators) <= 1 and reference and not evaluator.choices_of(reference):
        parts = evaluator.collection((), kind, span, Unknown(span, "it is split from a text that is not known"))
        parts.source = Symbolic(reference.transformed(call.name, *separators), span)
        return parts
    known, text = _settled(evaluator, text, span)
    if call.name == "readLines":
        bounds = [match.span(1) for match in re.finditer(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)", known)]
    elif call.name == "tokenize" or not separators:
        characters = re.escape(separators[0] if separators else " \t\n\r\f")
        bounds = [match.span() for match in re.finditer(f"[^{characters}]+" if characters else "(?s).+", known)]
    else:
        limit = lists.number(call.argument(1)) if len(separators) > 1 else 0
        found = [match for match in _found(evaluator, separators[0], known) if match.end() > 0]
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
    if name == "getAt" and isinstance(index, Collection) and _reference(text) and getattr(index, "first", None) == 0:
        name, numbers = "take", [lists.positions(index, LONGEST_STRING)[1]]
        if numbers[0] > LONGEST_STRING // 2:
            raise UndecidedError
    else:
        numbers = [] if name == "getAt" else [lists.number(argument) for argument in call.arguments]
    if name == "substring" and _reference(text) and (len(numbers) == 1 or numbers[:1] == [0]):
        name, numbers = ("drop", numbers) if len(numbers) == 1 else ("take", numbers[1:])
    if name != "getAt" and (transformed := _transformed(text, span, name, *numbers)):
        return transformed
    known, text = _settled(evaluator, text, span)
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
            return constant(case.known.strip(_TRIMMED).lower() in ("true", "y", "1"))
        if not (hole := lone_hole(case)):
            return evaluator.opaque(call.span)
        is_spelt = set(evaluator.choices_of(hole.reference) or ()) == {"true", "false"}
        return Equals(hole.reference if is_spelt else hole.reference.transformed("toBoolean"), "true", call.span)

    return boolean(comparisons.test_text(evaluator, text, call.span, test), call.span)


def _to_integer(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    reference = _reference(text)
    if reference and call.name != "isInteger":
        evaluator.hazards += 1
        needs_trim = reference.kind is Kind.RUNTIME and reference.transforms[-1:] != (("trim", ()),)
        return Symbolic(reference.transformed("trim") if needs_trim else reference, call.span, "number")
    known = known_text(evaluator, text, call.span).strip(_TRIMMED)
    number = comparisons.integer(known.removeprefix("+") if known[1:2] != "-" else known)
    fits = number is not None and abs(number) <= LARGEST_INTEGER
    if not fits and (call.name != "isInteger" or number is not None or not known.isascii()):
        raise UndecidedError
    return fits if call.name == "isInteger" else number


def _is_empty(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    return boolean(negate(comparisons.truth(evaluator, text, call.span)), call.span)


def _length(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    reference = _reference(text)
    if reference and not evaluator.choices_of(reference):
        return Symbolic(reference.transformed("length"), call.span, "number")
    return len(_settled(evaluator, text, call.span)[0])


def _equals_ignoring_case(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    other, lower = call.argument(0), Call("toLowerCase", [], call.span)
    other = None if other is None else evaluator.invoke(other, lower)
    return boolean(comparisons.equal(evaluator, _change_case(evaluator, text, lower), other, call.span), call.span)


def _index_of(evaluator: Evaluator, text: Receiver, call: Call) -> Value:
    if len(call.arguments) != 1 or not isinstance(call.argument(0), Str):
        raise UndecidedError
    known, wanted = _settled(evaluator, text, call.span)[0], known_text(evaluator, call.argument(0), call.span)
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
    (known, text), width = _settled(evaluator, text, call.span), lists.number(call.argument(0))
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
    found = _found(
        evaluator, known_text(evaluator, call.argument(0), call.span), _settled(evaluator, text, call.span)[0]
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
    **dict.fromkeys(("toLowerCase", "toUpperCase", "capitalize"), _change_case),
    **dict.fromkeys(("replace", "replaceAll", "replaceFirst"), _replace),
    **dict.fromkeys(("stripIndent", "stripMargin"), _strip),
    **dict.fromkeys(("split", "tokenize", "readLines"), _split),
    **dict.fromkeys(("contains", "startsWith", "endsWith"), _has),
    **dict.fromkeys(("take", "drop", "substring", "getAt"), _part),
    **dict.fromkeys(("toInteger", "toLong", "isInteger"), _to_integer),
    **dict.fromkeys(("length", "size"), _length),
    **dict.fromkeys(("indexOf", "lastIndexOf"), _index_of),
    **dict.fromkeys(("padLeft", "padRight"), _pad),
    **dict.fromkeys(("find", "findAll"), _find),
    **dict.fromkeys(("plus", "concat"), _plus),
    "trim": _trim,
    "minus": _minus,
    "multiply": _repeat,
    "toBoolean": _to_boolean,
    "isEmpty": _is_empty,
    "equalsIgnoreCase": _equals_ignoring_case,
    "eachLine": _each_line,
    "matches": lambda evaluator, text, call: binary(evaluator, "==~", text, call.argument(0), call.span),
    "toString": lambda evaluator, text, call: (
        text if isinstance(text, Symbolic) and text.type == "string" else as_string(evaluator, text, call.span)
    ),
}
