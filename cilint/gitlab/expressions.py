"""Parses the expressions of `rules:if` and `only:variables`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from cilint.ir.patterns import found_in

MOST_TOKENS = 99
_TOKEN = re.compile(
    r"""\s*(?: (?P<input>\$\[\[.*?\]\]) | (?P<variable>\$\w+) | (?P<string>".*?"|'.*?')
    | (?P<pattern>/(?:\\/|[^/])+[^\\]/[ismU]*) | (?P<word>null|(?:true|false)\b)
    | (?P<operator>==|!=|=~|!~|&&|\|\||[!()]) )""",
    re.VERBOSE | re.ASCII,
)
_BINDING = {"!": 0, "==": 1, "!=": 1, "=~": 1, "!~": 1, "&&": 2, "||": 3, ")": 4}  # tightest first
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


@lru_cache(maxsize=1024)
def to_pattern(written: str) -> str | None:
    """`/.../flags` as an RE2 pattern with its flags inline. None if it does not have that form."""
    match = re.fullmatch(r"(?s)/(.*)/([ismU]*)", written)
    if not match:
        return None
    flags = "".join(dict.fromkeys(match[2]))
    return (f"(?{flags})" if flags else "") + re.sub(r"(\\\\)|\\(/)", r"\1\2", match[1])


@lru_cache(maxsize=1024)
def is_valid_pattern(pattern: str) -> bool:
    return bool(re.fullmatch(_SIMPLE_PATTERN, pattern, re.ASCII)) or found_in(pattern, "") is not None


@lru_cache(maxsize=4096)
def parse(code: str) -> Term | Fault:
    tokens: list[Term] = []
    at, end = 0, len(code.rstrip())
    while at < end:
        match = _TOKEN.match(code, at)
        if not match or not match.lastgroup:
            return _stray(code, len(code) - len(code[at:].lstrip()))
        kind, text, at = match.lastgroup, match[match.lastgroup], match.end()
        tokens.append(Term(text if kind == "operator" else kind, text, match.start(kind), at))
        if len(tokens) > MOST_TOKENS:
            return Fault(f"The expression is past GitLab's limit of {MOST_TOKENS} tokens.", 0, end)
        if kind == "pattern" and not is_valid_pattern(to_pattern(text) or ""):
            return Fault(
                "This is not a valid RE2 pattern; RE2 has no look-around or back-references.", match.start(kind), at
            )
    return _tree(tokens) or _misplaced(tokens, code)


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


def _tree(tokens: list[Term]) -> Term | None:
    """GitLab's own method, which also takes operators in odd places as long as each has its operands."""
    values: list[Term] = []
    waiting: list[Term] = []

    def apply(binding: int) -> bool:
        while waiting and waiting[-1].kind != "(" and _BINDING[waiting[-1].kind] <= binding:
            operator = waiting.pop()
            count = 1 if operator.kind == "!" else 2
            if len(values) < count:
                return False
            operands = tuple(values[-count:])
            start, end = min(operator.start, operands[0].start), max(operator.end, operands[-1].end)
            values[-count:] = [Term(operator.kind, "", start, end, operands)]
        return True

    for token in tokens:
        if token.kind in ("(", "!"):
            waiting.append(token)
        elif token.kind not in _BINDING:
            values.append(token)
        elif not apply(_BINDING[token.kind]) or (token.kind == ")" and not waiting):
            return None
        elif token.kind == ")":
            waiting.pop()
        else:
            waiting.append(token)
    return values[0] if apply(_BINDING[")"]) and not waiting and len(values) == 1 else None


def _misplaced(tokens: list[Term], code: str) -> Fault:
    """Why tokens make no expression."""
    opened: list[Term] = []
    wants_value = True
    for token in tokens:
        starts_value = token.kind == "!" or token.kind not in _BINDING
        if token.kind == ")" and not opened:
            return Fault("This `)` closes nothing.", token.start, token.end)
        if starts_value != wants_value:
            return Fault(
                f"{'A value' if wants_value else 'An operator'} is missing before this.", token.start, token.end
            )
        opened = [*opened, token] if token.kind == "(" else opened[:-1] if token.kind == ")" else opened
        wants_value = token.kind == "(" or (token.kind in _BINDING and token.kind != ")")
    if not tokens:
        return Fault("The expression is empty.", 0, len(code))
    message, token = (
        ("A value is missing after this.", tokens[-1]) if wants_value else ("This `(` is not closed.", opened[-1])
    )
    return Fault(message, token.start, token.end)
