"""Files and places in them."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class Source:
    """One file. Offsets index `text`, which has no byte order mark and ends its lines with LF alone."""

    def __init__(self, path: Path, saved: str) -> None:
        self.path = path
        self.saved = saved
        self.derived: dict[object, Any] = {}
        text = saved if saved.isascii() else _UNDECODED_BYTE.sub("\ufffd", saved.removeprefix(BYTE_ORDER_MARK))
        self.text = _LINE_END.sub("\n", text) if "\r" in text else text

    def __repr__(self) -> str:
        return f"Source({self.path.name!r})"

    def __reduce__(self) -> tuple[type["Source"], tuple[Path, str]]:
        return Source, (self.path, self.saved)  # findings cross processes without what readers cached here

    @property
    def has_byte_order_mark(self) -> bool:
        return self.saved.startswith(BYTE_ORDER_MARK)

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return array("I", [0, *(match.end() for match in re.finditer("\n", self.text))])

    @cached_property
    def _saved_line_starts(self) -> list[int]:
        return [int(self.has_byte_order_mark), *(match.end() for match in _LINE_END.finditer(self.saved))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def saved_offset(self, offset: int) -> int:
        """The same place in the file as it was saved."""
        line, column = self.position(offset)
        return self._saved_line_starts[line - 1] + column - 1

    def line(self, number: int) -> str:
        start = self.line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def span(self, start: int, end: int) -> "Span":
        return Span(self, start, end)


def once_per_source(derive: Callable[[Source], T]) -> Callable[[Source], T]:
    """Keeps the result with the source, so that the two are freed together."""

    def remembering(source: Source) -> T:
        if derive not in source.derived:
            source.derived[derive] = derive(source)
        result: T = source.derived[derive]
        return result

    return remembering


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    def __repr__(self) -> str:
        return "{}:{}:{}".format(self.source.path.name, *self.source.position(self.start))

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    def contains(self, other: "Span") -> bool:
        return self.source is other.source and self.start <= other.start and other.end <= self.end

    def whole_lines(self) -> "Span":
        """With its indentation and line end if nothing else shares its lines, so that deleting it leaves no blank."""
        text = self.source.text
        start = text.rfind("\n", 0, self.start) + 1
        end = text.find("\n", max(self.start, self.end - 1)) + 1 or len(text)
        if text[start : self.start].strip() or text[self.end : end].strip():
            return self
        return Span(self.source, start, end)
