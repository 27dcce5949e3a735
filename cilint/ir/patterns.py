"""What can be told about a regular expression. RE2 does the matching; Python's parser only shows the structure."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import islice, product
from typing import Any, NamedTuple

MOST_STRINGS = 64
LONGEST_SAMPLE = 200
# Syntax that the two engines read differently, or that changes what the anchors mean.
_AMBIGUOUS = re.compile(r"\[:|\\[QEpPC0-9]|\{,|\(\?[a-zA-Z-]*[mx]|.\(\?[a-zA-Z-]+\)|\(\?[a-zA-Z-]+:")
_CATEGORY_SAMPLES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}


class Opening(NamedTuple):
    """How a matching string can begin."""

    text: str
    whole: bool  # nothing follows


@cache
def to_re2(pattern: str) -> Any:
    """The compiled pattern, or None if it is not RE2."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        return None


@cache
def found_in(pattern: str, text: str) -> bool | None:
    """Whether the pattern is found in the text, or None if it is not RE2."""
    compiled = to_re2(pattern)
    return None if compiled is None else compiled.search(text) is not None


@cache
def _parsed(pattern: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return import_module("re._parser").parse(re.sub(r"\\(.)", _python_escape, pattern))
        except (re.error, OverflowError, RecursionError):
            return None


def _python_escape(match: re.Match[str]) -> str:
    return r"\Z" if match[1] == "z" else match[0]


def ignores_case(pattern: str) -> bool:
    parsed = _parsed(pattern)
    return parsed is not None and bool(parsed.state.flags & re.IGNORECASE)


# A way through a pattern is text with these marks: its start, its end, and where the walk stopped following it.
_START, _END, _LOST = "\ud800", "\ud801", "\ud802"
_ANCHORS = {"AT_BEGINNING": _START, "AT_BEGINNING_STRING": _START, "AT_END": _END, "AT_END_STRING": _END}


def _ways(items: Any) -> list[str]:
    ways = [""]
    for operator, argument in items:
        tails = _ways_through(str(operator), argument)
        if len(ways) * len(tails) > MOST_STRINGS:
            tails = [_LOST]
        ways = [way + tail for way in ways for tail in ([""] if way.endswith(_LOST) else tails)]
    return ways


def _ways_through(operator: str, argument: Any) -> list[str]:
    match operator:
        case "LITERAL":
            return [chr(argument)]
        case "AT":
            return [_ANCHORS.get(str(argument), _LOST)]
        case "SUBPATTERN":
            return _ways(argument[-1])
        case "BRANCH":
            return [way for branch in argument[1] for way in _ways(branch)]
        case "IN" if all(str(kind) == "LITERAL" for kind, _ in argument):
            return [chr(code) for _, code in argument]
        case "MAX_REPEAT" | "MIN_REPEAT" if argument[:2] == (0, 1):
            return ["", *_ways(argument[2])]
    return [_LOST]


@cache
def openings(pattern: str) -> tuple[Opening, ...] | None:
    """Every match begins in one of these ways, up to case if the pattern ignores it. None if it can begin anyhow."""
    parsed = _parsed(pattern)
    if parsed is None or _AMBIGUOUS.search(pattern) or not pattern.isascii():
        return None
    found = []
    for way in _ways(parsed):
        shape = re.fullmatch(f"{_START}+([^{_START}{_END}{_LOST}]*)({_END}+|{_LOST}|)", way)
        if shape is None:
            return None
        found.append(Opening(shape[1], shape[2].startswith(_END)))
    return tuple(found)


def are_disjoint(left: tuple[Opening, ...], right: tuple[Opening, ...]) -> bool:
    """Whether no string, in any case, begins in one of the ways on each side."""

    def continues(short: Opening, long: Opening) -> bool:
        head, text = short.text.lower(), long.text.lower()
        return text == head if short.whole else text.startswith(head)

    return not any(continues(one, other) or continues(other, one) for one, other in product(left, right))


def _samples(items: Any) -> Iterator[str]:
    options = [list(islice(_samples_of(str(operator), argument), MOST_STRINGS)) for operator, argument in items]
    first = [choices[0] if choices else "" for choices in options]
    yield "".join(first)
    for index, choices in enumerate(options):
        for choice in choices[1:]:
            yield "".join([*first[:index], choice, *first[index + 1 :]])


def _samples_of(operator: str, argument: Any) -> Iterator[str]:
    match operator:
        case "LITERAL":
            yield chr(argument)
        case "RANGE":
            yield chr(argument[0])
        case "CATEGORY":
            yield _CATEGORY_SAMPLES.get(str(argument), "x")
        case "ANY" | "NOT_LITERAL":
            yield from "x1"
        case "IN" if str(argument[0][0]) == "NEGATE":
            yield from "x1-"
        case "IN":
            for kind, member in argument:
                yield from _samples_of(str(kind), member)
        case "SUBPATTERN":
            yield from _samples(argument[-1])
        case "BRANCH":
            for branch in argument[1]:
                yield from _samples(branch)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least = min(argument[0], LONGEST_SAMPLE)
            yield from ((sample * (least or 1))[:LONGEST_SAMPLE] for sample in _samples(argument[2]))
            if not least:
                yield ""


@cache
def samples(pattern: str) -> tuple[str, ...]:
    """Some short strings in which the pattern is found."""
    parsed = _parsed(pattern)
    tried = () if parsed is None else dict.fromkeys(islice(_samples(parsed), MOST_STRINGS))
    return tuple(sample for sample in tried if not re.search("[\ud800-\udfff]", sample) and found_in(pattern, sample))
