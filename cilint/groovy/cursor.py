"""The parser's place in the tokens, its errors, and its reading of types."""

from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

from cilint.groovy.nodes import Constant, Entry, ParseError, String
from cilint.groovy.tokens import (
    BROKEN,
    END,
    GSTRING,
    KEYWORDS,
    MAX_CHAIN,
    MAX_NESTING,
    MODIFIERS,
    NAME,
    NEWLINE,
    NUMBER,
    PRIMITIVES,
    STRING,
    LimitError,
    Token,
    too_deep,
)

T = TypeVar("T")

_DESCRIPTIONS = {NEWLINE: "the end of the line", END: "the end of the file", STRING: "a string", GSTRING: "a string"}
_ANGLES = {"<": 1, ">": -1, ">>": -2, ">>>": -3}
_TYPE_STARTS = PRIMITIVES | {NAME, "?", NEWLINE}
_TYPE_ENDS = frozenset({",", "&", "[", NEWLINE, ">", ">>", ">>>"})
_FOLLOWS_IN_TYPES: dict[str, Container[str]] = {
    **dict.fromkeys((",", "&", "extends", "super", "."), _TYPE_STARTS),
    **dict.fromkeys((">", ">>", ">>>", "]"), _TYPE_ENDS),
    **dict.fromkeys(PRIMITIVES, ("[",)),
    "<": _TYPE_STARTS | {">"},
    "[": ("]",),
    "?": _TYPE_ENDS | {"extends", "super"},
    NAME: _TYPE_ENDS | {".", "<", "extends"},
    NEWLINE: _TYPE_STARTS | _TYPE_ENDS,
}
_AFTER_TYPE = frozenset({NAME, STRING, ".", "<", "["})


class MisreadError(Exception):
    """The statement cannot be read on from here."""

    def __init__(self, error: ParseError) -> None:
        self.error = error


class Cursor:
    def __init__(self, text: str, tokens: Sequence[Token], arrows: set[int]) -> None:
        self.text = text
        self.kinds: Sequence[str]
        self.starts: Sequence[int]
        self.ends: Sequence[int]
        self.values: Sequence[Any]
        self.kinds, self.starts, self.ends, self.values = zip(*tokens, strict=True)
        self.arrows = arrows
        self.at = 0
        self.depth = 0
        self.errors: list[ParseError] = []
        self.gaps: list[tuple[int, int]] = []

    @property
    def kind(self) -> str:
        return self.kinds[self.at]

    @property
    def start(self) -> int:
        return self.starts[self.at]

    @property
    def end(self) -> int:
        """Where the last token taken ends."""
        return self.ends[self.at - 1]

    def take(self, kind: str) -> bool:
        if self.kinds[self.at] != kind:
            return False
        self.at += 1
        return True

    def advance(self) -> None:
        """Past this token and a line end after it."""
        self.at += 2 if self.kinds[self.at + 1] == NEWLINE else 1

    def take_past_newline(self, kind: str) -> bool:
        at = self.at + (self.kinds[self.at] == NEWLINE)
        if self.kinds[at] != kind:
            return False
        self.at = at + 1
        return True

    def expect(self, kind: str, wanted: str = "") -> None:
        if not self.take(kind):
            raise self.unexpected(wanted or f"`{kind}`")

    def expect_name(self, wanted: str = "a name") -> str:
        if self.kind in KEYWORDS:
            raise self.misread(f"`{self.kind}` is a Groovy keyword, so it cannot be used as a name.")
        self.expect(NAME, wanted)
        name: str = self.values[self.at - 1]
        return name

    def misread(self, message: str, at: int | None = None) -> MisreadError:
        at = self.at if at is None else at
        return MisreadError(ParseError(self.starts[at], self.ends[at], message))

    def unexpected(self, wanted: str, advice: str = "") -> MisreadError:
        kind, value = self.kind, self.values[self.at]
        if kind == BROKEN:
            return self.misread(value)
        found = _DESCRIPTIONS.get(kind) or f"`{value[:40] if kind in (NAME, NUMBER) else kind}`"
        return self.misread(f"Expected {wanted}, but found {found}. {advice}".rstrip())

    def report_repeats(self, entries: list[Entry]) -> None:
        seen = set()
        for entry in entries:
            key = entry.key
            if isinstance(key, String | Constant) and key.value is not None:
                if key.value in seen:
                    self.report(key.start, key.end, f"The argument `{key.value}` is given twice. Remove one.")
                seen.add(key.value)

    def report(self, start: int, end: int, message: str) -> None:
        """An error that leaves the statement readable."""
        self.errors.append(ParseError(start, end, message))

    def nested(self, read: Callable[[], T]) -> T:
        """Reads a part that nests without brackets, whose depth the lexer cannot limit."""
        if self.depth >= MAX_NESTING:
            raise too_deep(self.start)
        self.depth += 1
        try:
            return read()
        finally:
            self.depth -= 1

    def too_long(self) -> LimitError:
        return LimitError(self.start, f"This chain has more than {MAX_CHAIN} links, which is cilint's limit.")

    def name_end(self, at: int) -> int:
        """The token after the dotted name that starts at this one."""
        kinds = self.kinds
        at += 1
        while kinds[at] == "." and kinds[at + 1] == NAME:
            at += 2
        return at

    def type_arguments_end(self, at: int) -> int:
        """The token after `<...>`, or the same token if that does not start here."""
        kinds = self.kinds
        if kinds[at] != "<":
            return at
        depth = 0
        for index in range(at, min(len(kinds), at + MAX_NESTING)):
            kind = kinds[index]
            depth += _ANGLES.get(kind, 0)
            if depth <= 0:
                return index + 1 if depth == 0 else at
            if kinds[index + 1] not in _FOLLOWS_IN_TYPES.get(kind, ()):
                break
        return at

    def type_end(self, at: int) -> int:
        """The token after the type that starts at this one, or 0."""
        kinds = self.kinds
        if kinds[at] == NAME:
            at = self.type_arguments_end(self.name_end(at))
        elif kinds[at] in PRIMITIVES:
            at += 1
        else:
            return 0
        while kinds[at] == "[" and kinds[at + 1] == "]":
            at += 2
        return at

    def type(self) -> str:
        first, end = self.at, self.type_end(self.at)
        if not end:
            raise self.unexpected("a type")
        self.at = end
        dimensions = 0
        while self.kinds[end - 1 - 2 * dimensions] == "]":
            dimensions += 1
        return "".join(self.values[first : self.name_end(first)]) + "[]" * dimensions

    def is_capitalized(self, at: int) -> bool:
        """Whether the last part of the dotted name that starts at this token is."""
        last: str = self.values[self.name_end(at) - 1]
        return last[0].isupper()

    def starts_declaration(self) -> bool:
        """Groovy tells `Type name` from the command `method argument` by the capital letter."""
        kinds, at = self.kinds, self.at
        kind = kinds[at]
        if kind == NAME:
            if kinds[at + 1] not in _AFTER_TYPE or not self.is_capitalized(at):
                return False
        elif kind not in PRIMITIVES:
            return kind in MODIFIERS or kind == "@"
        end = self.type_end(at)
        if kinds[end] != NAME:
            return kinds[end] == STRING
        following = kinds[end + 1]
        return following not in (".", "[") and (following not in (NAME, STRING) or self.is_capitalized(end))
