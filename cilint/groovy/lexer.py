"""Cuts Groovy 2.4 into tokens."""

import re
from collections.abc import Container
from itertools import takewhile

from cilint.groovy import strings
from cilint.groovy.nodes import Chars, ParseError, String
from cilint.groovy.tokens import (
    BROKEN,
    CLOSER,
    END,
    GSTRING,
    GSTRING_CUT,
    GSTRING_END,
    KEYWORDS,
    LETTER,
    LETTER_OR_DIGIT,
    MAX_NESTING,
    NAME,
    NAMES_AFTER_A_DOT,
    NAMES_BEFORE_A_DOT,
    NEWLINE,
    NUMBER,
    PIECES,
    STRING,
    WORDS,
    Token,
    too_deep,
)

_TOKEN = re.compile(
    r"[ \t\f]*+(?:"
    rf"((?:{LETTER}|\$(?!/)){LETTER_OR_DIGIT}*+(?:\${LETTER_OR_DIGIT}*+)*+)"
    r"|(\n)[ \t\n]*"
    r"|([(\[{])"
    r"|([)\]}])"
    r"|([,:;~@]|\.(?:\.[.<]?|&)?|=(?:=[=~]?|~)?|!=?=?|&[&=]?|\|[|=]?|\?[.:]?|\+[+=]?|-[-=]|-(?!>)|\*\.|\*\*?=?"
    r"|<=>|<<?=?|>{1,3}=?|[%^]=?)"
    r"""|('(?!'')[^'\\\n]*'|"(?!"")[^"\\\n$]*")"""
    r"|(//.*)"
    r"|(0[xX][0-9a-fA-F_]*[lLiIgG]?|0[bB][01_]*[lLiIgG]?"
    r"|[0-9][0-9_]*(?:[lLiI]|(?:\.[0-9][0-9_]*)?(?:[eE][-+]?[0-9_]*)?[gGfFdD]?))"
    r"""|('''|\"\"\"|\$/|/[*=]?|->|\\\n|[\s\S]|\Z))"""
)
_WORD, _NEWLINE, _OPENER, _CLOSER, _OPERATOR, _PLAIN_STRING, _LINE_COMMENT, _NUMBER = range(1, 9)

# After these a slash divides; anywhere else it opens a string.
_VALUE_ENDS = WORDS | {NUMBER, STRING, GSTRING_END, ")", "]", "}", "++", "--"}


class Lexer:
    """A line end is a token, except directly inside `(` or `[`.

    `disregarded` holds the offsets of any `(`, `[`, `${` or `*/` that an earlier reading found to be a mistake.
    """

    def __init__(self, text: str, disregarded: Container[int] = ()) -> None:
        self.text = text
        self.tokens: list[Token] = [(NEWLINE, 0, 0, None)]
        self.comments: list[tuple[int, int]] = []
        self.errors: list[ParseError] = []
        self.arrows: set[int] = set()  # the offsets of the braces that have a `->` directly inside
        self.unmatched: list[Token] = []  # brackets without a partner
        self._disregarded = disregarded
        self._open: list[Token] = []
        self._read_all()

    def _read_all(self) -> None:
        text = self.text
        position = 0
        if text.startswith("#!"):
            position = len(text.partition("\n")[0])
            self.comments.append((0, position))
        while position < len(text):
            position = self._read_from(position)
        self.unmatched += self._open
        end = len(text.rstrip())
        self.tokens += [(END, end, end, None)] * 3  # so that looking ahead needs no bounds check
        if "\\u" in text:
            self._check_unicode_escapes()

    def _joins_lines(self) -> bool:
        return bool(self._open) and self._open[-1][0] in "([" and self._open[-1][1] not in self._disregarded

    def _read_from(self, position: int) -> int:
        """Reads up to the first token that the pattern cannot finish, and returns the offset after it."""
        tokens, opened = self.tokens, self._open
        add = tokens.append
        joined = self._joins_lines()
        for match in _TOKEN.finditer(self.text, position):
            group = match.lastindex or 0
            start, end = match.span(group)
            value = match[group]
            if group == _WORD:
                add((self._keyword(value, end) if value in KEYWORDS else NAME, start, end, value))
            elif group == _NEWLINE:
                if not joined and tokens[-1][0] != NEWLINE:
                    add((NEWLINE, start, end, None))
            elif group == _OPERATOR:
                add((value, start, end, value))
            elif group == _OPENER:
                token = (value, start, end, value)
                add(token)
                opened.append(token)
                joined = value != "{" and start not in self._disregarded
                if len(opened) > MAX_NESTING:
                    raise too_deep(start)
            elif group == _CLOSER:
                add((value, start, end, value))
                if not (opened and CLOSER[opened[-1][0]] == value) and not self._reach_partner():
                    continue
                opener = opened.pop()
                if opener[0] == "${":
                    return self._resume_string(opener, end)
                joined = self._joins_lines()
            elif group == _PLAIN_STRING:
                inside = value[1:-1]
                pieces = [Chars(start + 1, end - 1, inside)] if inside else []
                add((STRING, start, end, String(start, end, value[0], pieces, inside)))  # type: ignore[arg-type]
            elif group == _LINE_COMMENT:
                self.comments.append((start, end))
            elif group == _NUMBER:
                add((NUMBER, start, end, value))
            else:
                return self._read_special(value, start, end)
        return len(self.text)

    def _keyword(self, word: str, end: int) -> str:
        if word in NAMES_BEFORE_A_DOT and self.text.startswith(".", end):
            return NAME
        return NAME if word in NAMES_AFTER_A_DOT and self.tokens[-1][0] == "." else word

    def _reach_partner(self) -> bool:
        """Gives up the brackets that the last token leaves open, or else that token. A brace outranks the others."""
        closer, opened = self.tokens[-1], self._open
        for index in reversed(range(len(opened))):
            expected = CLOSER[opened[index][0]]
            if expected == closer[0]:
                self.unmatched += opened[index + 1 :]
                del opened[index + 1 :]
                return True
            if expected == "}":
                break
        self.unmatched.append(closer)
        return False

    def _read_special(self, value: str, start: int, end: int) -> int:
        if value == "/*":
            return self._read_block_comment(start)
        if value in ("/", "/=", "$/") and self.tokens[-1][0] in _VALUE_ENDS:
            if value == "$/":
                self.tokens.append((NAME, start, start + 1, "$"))
                return start + 1
            self.tokens.append((value, start, end, value))
        elif value in ("/", "/=") and self.text.endswith("\n", 0, start) and self.text[start - 2] != "\n":
            self.tokens.append((BROKEN, start, end, "Groovy cannot read a `/` in the first column. Indent it."))
            return self._line_end(start)
        elif value in strings.CLOSING_QUOTE or value == "/=":
            return self._read_string(start, value.removesuffix("="))
        elif value == "->":
            self.tokens.append((value, start, end, value))
            if self._open:
                self.arrows.add(self._open[-1][1])
        elif value not in ("\\\n", ""):
            self.tokens.append((BROKEN, start, end, _stray_character(value)))
            if value == "#":
                return self._line_end(start)
        return end

    def _line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return end if end >= 0 else len(self.text)

    def _read_block_comment(self, start: int) -> int:
        end = self.text.find("*/", start + 2)
        while end in self._disregarded:
            end = self.text.find("*/", end + 2)
        if end < 0:
            self.tokens.append((BROKEN, start, start + 2, "This comment is never closed. End it with `*/`."))
            return len(self.text)
        self.comments.append((start, end + 2))
        return end + 2

    def _read_string(self, start: int, quote: str) -> int:
        pieces, end, outcome = strings.read_pieces(self.text, start + len(quote), quote, self.errors)
        if outcome == strings.UNCLOSED:
            self.tokens.append((BROKEN, start, start + len(quote), unclosed_string(quote)))
        elif outcome == strings.CLOSED:
            plain = [piece.value for piece in pieces if type(piece) is Chars]
            if len(plain) == len(pieces):
                self.tokens.append((STRING, start, end, String(start, end, quote, pieces, "".join(plain))))
            else:
                self.tokens += [(GSTRING, start, start + len(quote), quote), (PIECES, start, end, pieces)]
                self.tokens.append((GSTRING_END, end, end, None))
        else:
            self.tokens += [(GSTRING, start, start + len(quote), quote), (PIECES, start, end - 2, pieces)]
            return self._open_interpolation(end, quote)
        return end

    def _resume_string(self, opener: Token, start: int) -> int:
        quote = opener[3]
        if len(quote) == 1 and self._breaks_line(opener[1], start):
            self.unmatched.append(opener)
        pieces, end, outcome = strings.read_pieces(self.text, start, quote, self.errors)
        self.tokens.append((PIECES, start, end, pieces))
        if outcome == strings.SUSPENDED:
            return self._open_interpolation(end, quote)
        self.tokens.append((GSTRING_END if outcome == strings.CLOSED else GSTRING_CUT, end, end, quote))
        return end

    def _breaks_line(self, start: int, end: int) -> bool:
        """Whether the code that was just read has a line end outside its own strings."""
        if self.text.find("\n", start, end) < 0:
            return False
        between = []
        for kind, first, last, _ in takewhile(lambda token: token[1] > start, reversed(self.tokens)):
            if kind in (STRING, PIECES):
                between.append(self.text[last:end])
                end = first
        return any("\n" in code.replace("\\\n", "") for code in (*between, self.text[start:end]))

    def _open_interpolation(self, end: int, quote: str) -> int:
        if end - 2 in self._disregarded:
            message = "This `${` is not closed on its line." if len(quote) == 1 else "This `${` is never closed."
            self.tokens.append((BROKEN, end - 2, end, message))
            return self._line_end(end) if len(quote) == 1 else self._resume_string(("${", end, end, quote), end)
        token = ("${", end - 2, end, quote)
        self.tokens.append(token)
        self._open.append(token)
        if len(self._open) > MAX_NESTING:
            raise too_deep(end - 2)
        return end

    def _check_unicode_escapes(self) -> None:
        """Groovy decodes these before it knows what is a string or a comment."""
        for match in re.finditer(r"\\\\|(\\u++(?![0-9a-fA-F]{4}))", self.text):
            if match[1]:
                message = "Groovy takes `\\u` for a Unicode escape, even in a comment. Double the backslash."
                self.errors.append(ParseError(match.start(), match.start() + 2, message))


def unclosed_string(quote: str) -> str:
    if len(quote) == 1 and quote != "/":
        return f"This string is not closed on its line. Close it, or use `{quote * 3}` for several lines."
    return f"This string is never closed. End it with `{strings.CLOSING_QUOTE[quote]}`."


def _stray_character(character: str) -> str:
    if character == "#":
        return "`#` does not start a comment in Groovy. Use `//`."
    if character == "\\":
        return "A backslash outside a string must be the last character of its line."
    if character == "\xa0":
        return "This is a no-break space, which Groovy does not allow. Replace it with a plain space."
    shown = f"`{character}`" if character.isprintable() else f"U+{ord(character):04X}"
    return f"Groovy does not allow the character {shown} here."
