"""Text with holes, each piece of which knows where it was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, negate
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span

MOST_ALTERNATIVES = 64


class Literal(NamedTuple):
    """Known characters. They map one to one onto the span if the lengths agree; an escape is a piece of its own."""

    text: str
    span: Span
    via: str = ""  # the argument or variable through which the piece was last spliced in, for writers to name it


class Hole(NamedTuple):
    """A value that the platform splices in, unquoted, before any shell sees the text."""

    reference: Reference
    span: Span
    via: str = ""


class Choice(NamedTuple):
    condition: Condition
    then: Text
    otherwise: Text
    span: Span
    via: str = ""


Piece = Literal | Hole | Choice


def _shown(piece: Piece) -> str:
    if isinstance(piece, Literal):
        return piece.text
    if isinstance(piece, Hole) and piece.reference.kind is not Kind.UNKNOWN:
        return "${" + re.sub(r"\W", "_", piece.reference.name) + "}"
    return "${_unknown_}"


class Text:
    """`span` is the expression or scalar as a whole, where it was used."""

    def __init__(self, pieces: Iterable[Piece], span: Span) -> None:
        self.pieces = tuple(pieces)
        self.span = span

    @classmethod
    def of(cls, text: str, span: Span) -> Text:
        return cls((Literal(text, span),), span)

    @classmethod
    def hole(cls, reference: Reference, span: Span) -> Text:
        return cls((Hole(reference, span),), span)

    @classmethod
    def unknown(cls, span: Span) -> Text:
        return cls.hole(Reference(Kind.UNKNOWN, span.text), span)

    def __repr__(self) -> str:
        return f"Text({self.shown!r})"

    @cached_property
    def shown(self) -> str:
        """The text with `${name}` standing in for each hole, which a shell parser reads as one expansion."""
        return "".join(map(_shown, self.pieces))

    @property
    def literal(self) -> str | None:
        """The text, if all of it is known."""
        return self.shown if all(isinstance(piece, Literal) for piece in self.pieces) else None

    @cached_property
    def key(self) -> tuple[Hashable, ...]:
        """Equal for texts that always come to the same characters, wherever they were written."""
        parts: list[Hashable] = []
        for piece in self.pieces:
            if isinstance(piece, Hole):
                parts.append(piece.reference)
            elif isinstance(piece, Choice):
                parts.append((piece.condition, piece.then.key, piece.otherwise.key))
            elif parts and isinstance(parts[-1], str):
                parts[-1] += piece.text
            elif piece.text:
                parts.append(piece.text)
        return tuple(parts)

    def holes(self) -> Iterator[Hole]:
        """Every hole, in both arms of each choice."""
        for piece in self.pieces:
            if isinstance(piece, Hole):
                yield piece
            elif isinstance(piece, Choice):
                yield from piece.then.holes()
                yield from piece.otherwise.holes()

    def alternatives(self) -> list[tuple[Condition, Text]]:
        """The texts without choices that this can be. Past MOST_ALTERNATIVES a choice becomes an unknown."""
        return list(self._alternatives)

    @cached_property
    def _alternatives(self) -> list[tuple[Condition, Text]]:
        if not any(isinstance(piece, Choice) for piece in self.pieces):
            return [(TRUE, self)]
        found: list[tuple[Condition, tuple[Piece, ...]]] = [(TRUE, ())]
        for piece in self.pieces:
            arms: list[tuple[Condition, tuple[Piece, ...]]] = [(TRUE, (piece,))]
            if isinstance(piece, Choice):
                arms = [
                    (all_of(taken, inner), text.pieces)
                    for taken, arm in ((piece.condition, piece.then), (negate(piece.condition), piece.otherwise))
                    for inner, text in arm.alternatives()
                ]
                if len(found) * len(arms) > MOST_ALTERNATIVES:
                    arms = [(TRUE, Text.unknown(piece.span).pieces)]
            found = [(all_of(before, taken), head + tail) for before, head in found for taken, tail in arms]
        return [(condition, Text(pieces, self.span)) for condition, pieces in found if condition is not FALSE]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(_shown(piece)) for piece in self.pieces)]

    def slice(self, start: int, end: int) -> Text:
        """The part between two offsets of `shown`. A hole that is touched is kept whole."""
        pieces: list[Piece] = []
        for index in range(max(bisect_right(self._offsets, start) - 1, 0), len(self.pieces)):
            piece, offset = self.pieces[index], self._offsets[index]
            if offset >= end:
                break
            if isinstance(piece, Literal):
                low, high = max(start - offset, 0), min(end - offset, len(piece.text))
                source, first, last = piece.span
                exact = last - first == len(piece.text)
                span = Span(source, first + low, first + high) if exact else piece.span
                piece = Literal(piece.text[low:high], span, piece.via)
            pieces.append(piece)
        return Text(pieces, _cover(pieces) if pieces else self.span)

    def span_of(self, start: int, end: int) -> Span:
        """Where the characters between two offsets of `shown` were written."""
        return self.slice(start, end).span


def _cover(pieces: list[Piece]) -> Span:
    """From the first piece to the last one that follows it in the same expression."""
    source, start, end = pieces[0].span
    for piece in pieces[1:]:
        if piece.via == pieces[0].via and piece.span.source is source and end <= piece.span.start:
            end = piece.span.end
    return Span(source, start, end)
