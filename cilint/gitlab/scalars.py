"""Scalars as Psych, GitLab's YAML library, reads them, and where each of their characters was written."""

import re
from collections.abc import Iterator
from math import inf, isinf, isnan, nan

from cilint.ir.source import Span
from cilint.ir.text import Literal

Plain = str | bool | int | float | None


class RubySymbol(str):
    """What Psych makes of `:name`."""


class RefusedScalarError(Exception):
    """Psych does not load the scalar. The argument says what it takes it for."""


_WORDS: dict[str, Plain] = {"": None, "~": None, "null": None}
_WORDS |= dict.fromkeys(("yes", "true", "on"), True) | dict.fromkeys(("no", "false", "off"), False)
_SPECIAL = {".inf": inf, "+.inf": inf, "-.inf": -inf, ".nan": nan}
_TIME = r"(?a)-?\d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?"
_DATE = r"(?a)\d{4}-(?:1[012]|0\d|\d)-(?:[12]\d|3[01]|0\d|\d)"
_BASE_60 = r"(?a)[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(\.[\d_]*)?"
_FLOAT = r"(?a)[-+]?(?:\d[\d_,]*)?\.\d*(?:[eE][-+]\d+)?"
_INTEGER = r"(?a)[-+]?(?:0b[01_,]+|0[0-7_,]+|0|[1-9](?:[,_]?\d)*|0x[\da-fA-F_,]+)"
_LONGEST_NUMBER = 4000  # Python refuses to convert much longer ones, and as text they come to the same

# What lies between two runs is white space that folding and indentation may change.
_RUN = r"[^\s{0}](?:[^\n\x85\u2028\u2029{0}]*[^\s{0}])?"
_RUNS = {"'": "''|" + _RUN.format("'"), '"': r"(?s)\\(?:x..|u.{4}|U.{8}|.)|" + _RUN.format(r"\\")}
_ESCAPES = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))
_ESCAPES |= dict.fromkeys("\n\x85\u2028\u2029", "")


def resolve(text: str) -> Plain:
    """The value of an unquoted scalar."""
    if text[:1] not in "0123456789+-.:":
        return _WORDS.get(text.lower(), text) if len(text) < 6 else text
    if not text:
        return None
    if "\n" in text or len(text) > _LONGEST_NUMBER:
        return text
    if text[0] == ":" and len(text) > 1:
        quoted = re.match(r""":(["'])(.*)\1""", text)
        return RubySymbol(quoted[2].removeprefix(":") if quoted else text[1:])
    if text[0] == "." and text[1:2].isalpha() and text[2:3] not in ("+", "-"):
        return _SPECIAL.get(text.lower(), text)
    if text.isascii() and text.isdigit() and (text[0] != "0" or text == "0"):
        return int(text)
    try:
        return _number(text)
    except ValueError:
        raise RefusedScalarError("a number that has no digits") from None


def _number(text: str) -> Plain:
    if re.search(r"[^-+.:,_\s0-9a-fA-FxTtZINFin]", text):
        return text
    if re.fullmatch(_DATE, text) or re.fullmatch(_TIME, text):
        raise RefusedScalarError("a date")
    digits = text.replace(",", "").replace("_", "")
    if sixties := re.fullmatch(_BASE_60, text):
        # Ruby stops reading a part at a doubled underscore.
        parts = [re.sub(r"__.*|_\..*|(?<=\.)_.*|_", "", part) for part in text.split(":")]
        return sum((float if sixties[1] else int)(part) * 60 ** (2 - place) for place, part in enumerate(parts))
    if re.fullmatch(_FLOAT, text):
        return text if text.lstrip("+-") == "." else float(digits)
    if re.fullmatch(_INTEGER, text):
        return int(digits, 8 if re.fullmatch(r"[-+]?0[0-7]*", digits) else 0)
    return _SPECIAL.get(text.lower(), text)


def resolve_tagged(text: str, tag: str) -> Plain:
    """The value of a scalar with a tag, most of which Psych ignores."""
    name = tag.removeprefix("tag:yaml.org,2002:").removeprefix("!")
    try:
        if name == "binary":
            from base64 import b64decode

            return b64decode(text).decode(errors="replace")
        return text if name == "str" else float(ruby_text(resolve(text))) if name == "float" else resolve(text)
    except ValueError:
        raise RefusedScalarError(f"`{name}` data that it is not") from None


def ruby_text(value: Plain) -> str:
    """The value as GitLab turns it into text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if isnan(value) or isinf(value):
            return "NaN" if isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    return "" if value is None else str(value)


def pieces(value: str, span: Span, style: str) -> Iterator[Literal]:
    """The scalar's text in pieces, each with the place where it was written."""
    source, start, end = span
    if style in ("'", '"'):
        start, end = start + 1, end - 1
    elif style:
        start = source.text.find("\n", start, end) + 1 or end
    if source.text[start:end] == value:
        yield Literal(value, Span(source, start, end))
        return
    done = 0
    for run in re.compile(_RUNS.get(style) or _RUN.format("")).finditer(source.text, start, end):
        text = _unescaped(run[0], style)
        found = value.find(text, done)
        if found < 0 or not text:
            continue
        if found > done:
            gap = found - done
            yield Literal(
                value[done:found], Span(source, start if done else max(start, run.start() - gap), run.start())
            )
        yield Literal(text, Span(source, run.start(), run.end()))
        done, start = found + len(text), run.end()
    if done < len(value):
        yield Literal(value[done:], Span(source, start, end))


def _unescaped(run: str, style: str) -> str:
    if style == "'" and run == "''":
        return "'"
    if style == '"' and run[0] == "\\":
        return chr(int(run[2:], 16)) if len(run) > 2 else _ESCAPES.get(run[1], run[1])
    return run
