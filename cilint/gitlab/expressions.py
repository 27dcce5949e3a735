"""Parses the expressions of `rules:if` and `only:variables`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from cilint.ir.patterns import found_in

MOST_TOKENS = 99
_TOKEN = re.compile(
    r"""\s*(?: (?P<input>\$\[\[.*?\]\]) | (?P<variable>\$\w+) | (?P<string>".*?"|'.*?')
    | (?P<pattern>/(?:\\/|[^/])+[^\\]/[ismU]*) | (?P<word>null|true|false)
    | (?P<operator>==|!=|=~|!~|&&|\|\||[!()]) )""",
    re.VERBOSE | re.ASCII,
)
_LEVELS = (("||",), ("&&",), ("==", "!=", "=~", "!~"))
# What Python compiles from these characters alone, RE2 does too, and loading RE2 takes time.
_SIMPLE_PATTERN = r"\^?(?:(?:[\w/ :@=,-]|\\[./\[\]d()-]|\.)[*+?]?|\|)*\$?"


class Term(NamedTuple):
    """An operand, or an operator with its operands. Offsets index the expression."""

    kind: str  # variable, string, pattern, word, input, or an operator
    text: str
    start: int
    end: int
    operands: tuple[Term, ...] = ()


class Fault(NamedTuple):
    message: str
    start: int
    end: int
    replacement: str | None = None


class _FaultError(Exception):
    """Its argument is a Fault."""


def to_pattern(written: str) -> str | None:
    """`/.../flags` as an RE2 pattern with its flags inline. None if it does not have that form."""
    match = re.fullmatch(r"(?s)/(.*)/([ismU]*)", written)
    if not match:
        return None
    flags = "".join(dict.fromkeys(match[2]))
    return (f"(?{flags})" if flags else "") + re.sub(r"(\\\\)|\\(/)", r"\1\2", match[1])


def is_valid_pattern(pattern: str) -> bool:
    return bool(re.fullmatch(_SIMPLE_PATTERN, pattern, re.ASCII)) or found_in(pattern, "") is not None


@lru_cache(maxsize=4096)
def parse(code: str) -> Term | Fault:
    try:
        parser = _Parser(code)
        term = parser.binary(0)
        if parser.tokens:
            extra = parser.tokens[-1]
            raise _fault(
                "This `)` closes nothing." if extra.kind == ")" else "An operator is missing before this.", extra
            )
    except _FaultError as error:
        fault: Fault = error.args[0]
        return fault
    return term


def _fault(message: str, term: Term) -> _FaultError:
    return _FaultError(Fault(message, term.start, term.end))


def _tokens(code: str) -> list[Term]:
    tokens: list[Term] = []
    at, end = 0, len(code.rstrip())
    while at < end:
        match = _TOKEN.match(code, at)
        if not match or not match.lastgroup:
            raise _FaultError(_stray(code, len(code) - len(code[at:].lstrip())))
        kind, text, at = match.lastgroup, match[match.lastgroup], match.end()
        tokens.append(Term(text if kind == "operator" else kind, text, match.start(kind), at))
        if len(tokens) > MOST_TOKENS:
            raise _FaultError(Fault(f"The expression is past GitLab's limit of {MOST_TOKENS} tokens.", 0, end))
        if kind == "pattern" and not is_valid_pattern(to_pattern(text) or ""):
            raise _fault("This is not a valid RE2 pattern; RE2 has no look-around or back-references.", tokens[-1])
    return tokens


def _stray(code: str, at: int) -> Fault:
    rest = code[at:]
    if braced := re.match(r"\$\{(\w+)\}", rest):
        return Fault(
            f"A rule takes no braces around a variable. Write `${braced[1]}`.", at, at + braced.end(), f"${braced[1]}"
        )
    if re.match(r"/[^/]?/", rest):
        return Fault("A pattern needs at least two characters between its slashes.", at, code.index("/", at + 1) + 1)
    if rest[0] in "\"'/":
        return Fault(f"This `{rest[0]}` is not closed.", at, len(code))
    word = re.split(r"[\s()]", rest, maxsplit=1)[0] or rest[0]
    if operator := {"=": "==", "&": "&&", "|": "||", "and": "&&", "or": "||", "~=": "=~"}.get(word.lower()):
        return Fault(f"`{word}` is not an operator. Write `{operator}`.", at, at + len(word), operator)
    if re.fullmatch(r"[\w.-]+", word):
        return Fault(f"`{word}` needs quotes if it is a value, or a `$` if it is a variable.", at, at + len(word))
    return Fault(f"`{word}` has no meaning in a rule.", at, at + len(word))


class _Parser:
    def __init__(self, code: str) -> None:
        self.tokens = _tokens(code)[::-1]
        self.last = Term("", "", 0, len(code))

    def take(self, *kinds: str) -> Term | None:
        if not self.tokens or self.tokens[-1].kind not in kinds:
            return None
        self.last = self.tokens.pop()
        return self.last

    def binary(self, level: int) -> Term:
        if level == len(_LEVELS):
            return self.operand()
        left = self.binary(level + 1)
        while operator := self.take(*_LEVELS[level]):
            right = self.binary(level + 1)
            left = Term(operator.kind, "", left.start, right.end, (left, right))
        return left

    def operand(self) -> Term:
        if operator := self.take("!"):
            inner = self.operand()
            return Term("!", "", operator.start, inner.end, (inner,))
        if opening := self.take("("):
            inner = self.binary(0)
            if not self.take(")"):
                raise (
                    _fault("An operator is missing before this.", self.tokens[-1])
                    if self.tokens
                    else _fault("This `(` is not closed.", opening)
                )
            return inner
        if value := self.take("variable", "string", "pattern", "word", "input"):
            return value
        if self.tokens:
            raise _fault("A value is missing before this.", self.tokens[-1])
        raise _fault("A value is missing after this." if self.last.kind else "The expression is empty.", self.last)
