"""Converts between cilint's places and the protocol's, in the encoding that the client chose."""

from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from cilint.engine.reading import absolute
from cilint.ir.source import BYTE_ORDER_MARK, Source, Span


class Positions:
    def __init__(self, codec: PositionCodec) -> None:
        self._units = codec.client_num_units
        self.open_uris: dict[Path, str] = {}  # as the client spells them

    def uri(self, path: Path) -> str:
        return self.open_uris.get(path) or path.as_uri()

    def _mark(self, source: Source, line: int) -> str:
        """Editors hide the byte order mark of a file on disk. One that they send counts as a character."""
        return BYTE_ORDER_MARK if line == 1 and source.has_byte_order_mark and source.path in self.open_uris else ""

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        before = self._mark(source, line) + source.text[offset - column + 1 : offset]
        return types.Position(line - 1, len(before) if before.isascii() else self._units(before))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.path), self.range(span))

    def offset(self, source: Source, position: types.Position) -> int:
        """A position past the end of its line, or of the file, means that end."""
        line = position.line + 1
        if line > len(source.line_starts):
            return len(source.text)
        offset, left = source.line_starts[line - 1], position.character - self._units(self._mark(source, line))
        for character in source.line(line):
            left -= self._units(character)
            offset += left >= 0
        return offset


def path_of(uri: str) -> Path | None:
    """None for a document that is not a file, such as the old side of a diff."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return absolute(path) if path else None
