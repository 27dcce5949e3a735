"""Reads the inside of Groovy's six kinds of string."""

import re
from functools import cache

from cilint.groovy.nodes import Chars, Interpolation, Name, Node, ParseError, Property
from cilint.groovy.tokens import KEYWORDS, LETTER, LETTER_OR_DIGIT, NAMES_AFTER_A_DOT, NAMES_BEFORE_A_DOT

CLOSING_QUOTE = {"'": "'", '"': '"', "'''": "'''", '"""': '"""', "/": "/", "$/": "/$"}

_UNICODE = r"\\u+[0-9a-fA-F]{4}"
_ESCAPE = _UNICODE + r"|\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|[\s\S])"
_START = rf"\$(?={LETTER}|\{{)"
# What ends a run of plain characters.
_STOPS = {
    "'": _ESCAPE + r"|['\n]",
    '"': _ESCAPE + r'|["\n$]',
    "'''": _ESCAPE + "|'''",
    '"""': _ESCAPE + r'|"""|\$',
    "/": _UNICODE + r"|\\[/\n]|\\\\(?=u)|/|" + _START,
    "$/": _UNICODE + r"|\\\n|\\\\(?=u)|\$[$/]|/\$|" + _START,
}
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "\n": "", "\\": "\\", "'": "'", '"': '"', "$": "$"}
_PATH = re.compile(rf"{LETTER}{LETTER_OR_DIGIT}*(?:\.{LETTER}{LETTER_OR_DIGIT}*){{,100}}")

CLOSED, SUSPENDED, UNCLOSED = range(3)


@cache
def _stops(quote: str) -> re.Pattern[str]:
    return re.compile(_STOPS[quote])


def read_pieces(
    text: str, position: int, quote: str, errors: list[ParseError]
) -> tuple[list[Chars | Interpolation], int, int]:
    """The pieces from `position` on, where they end, and why: past the closing quote, past a `${`, or at a dead end."""
    pieces: list[Chars | Interpolation] = []
    search = _stops(quote).search
    closing = CLOSING_QUOTE[quote]
    while match := search(text, position):
        start, end = match.span()
        if start > position:
            pieces.append(Chars(position, start, text[position:start]))
        stop = match[0]
        position = end
        if stop == closing:
            return pieces, end, CLOSED
        if stop == "\n":
            return pieces, start, UNCLOSED
        if stop != "$":
            pieces.append(Chars(start, end, _unescape(stop, quote, start, errors)))
        elif text.startswith("{", end):
            return pieces, end + 1, SUSPENDED
        else:
            pieces.append(_after_dollar(text, start, errors))
            position = pieces[-1].end
    return pieces, len(text), UNCLOSED


def _unescape(escape: str, quote: str, start: int, errors: list[ParseError]) -> str:
    letter = escape[1]
    if letter == "u" and len(escape) > 2:
        character = chr(int(escape[-4:], 16))
        if character == quote or (character in "\r\n" and quote in ("'", '"')):
            message = f"Groovy decodes `{escape}` before it reads strings, so it ends this one."
            errors.append(ParseError(start, start + len(escape), message))
        return character
    if "/" in quote:
        return {"\n": "", "\\": escape}.get(letter, letter)
    if letter in _LETTERS:
        return _LETTERS[letter]
    if letter in "01234567":
        return chr(int(escape[1:], 8))
    if letter != "u":  # the lexer reports that one wherever it stands
        message = f"Groovy has no escape `{escape}`. Write `\\{escape}` to keep the backslash."
        errors.append(ParseError(start, start + 2, message))
    return escape


def _after_dollar(text: str, dollar: int, errors: list[ParseError]) -> Chars | Interpolation:
    match = _PATH.match(text, dollar + 1)
    if not match:
        message = "In double quotes `$` must start a Groovy name or `${...}`. Write `\\$` for a plain dollar sign."
        errors.append(ParseError(dollar, dollar + 1, message))
        return Chars(dollar, dollar + 1, "$")
    first, *rest = match[0].split(".")
    start = dollar + 1
    node: Node = Name(start, start + len(first), first)
    for name in rest:
        node = Property(start, node.end + 1 + len(name), node, name, node.end + 1, ".", None)
    if first in KEYWORDS and first not in (
        NAMES_BEFORE_A_DOT if text.startswith(".", start + len(first)) else ("this", "super")
    ):
        message = f"`{first}` is a Groovy keyword, so it cannot be interpolated. Write `\\${first}` for the shell's."
        errors.append(ParseError(dollar, start + len(first), message))
    elif any(name in KEYWORDS and name not in NAMES_AFTER_A_DOT for name in rest):
        message = f"A keyword cannot follow the dot here. Put braces around the Groovy part, as in `${{{first}}}`."
        errors.append(ParseError(dollar, node.end, message))
    return Interpolation(dollar, node.end, node, False)
