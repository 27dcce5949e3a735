"""Folds the cells of a matrix back into one body that reads its axes from the environment."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import TypeVar

from cilint.migrations.to_jenkins.code import (
    Argument,
    Assignment,
    Call,
    Clause,
    Code,
    Deferred,
    Expression,
    Items,
    Mapping,
    Statement,
    Statements,
    String,
    Sum,
    around,
    call,
    string,
    strings,
)

T = TypeVar("T")
Cell = dict[str, str]
MOST_EXCLUDES = 6  # beyond which a list of the cells is easier to read


class _UnlikeError(Exception):
    """The cells differ in more than the values of their axes."""


def common_body(bodies: Sequence[Statements], cells: list[Cell]) -> Statements | None:
    """The body that comes to each cell's own when the axes have that cell's values, if there is one."""
    try:
        return _Merger(cells).statements(bodies)
    except _UnlikeError:
        return None


class _Merger:
    def __init__(self, cells: list[Cell]) -> None:
        columns = {axis: tuple(cell[axis] for cell in cells) for axis in cells[0]}
        self.axes = {axis: values for axis, values in columns.items() if len(set(values)) > 1}

    def statements(self, blocks: Sequence[Statements]) -> Statements:
        return tuple(self.statement(row) for row in _rows(blocks))

    def statement(self, row: Sequence[Statement]) -> Statement:
        first = row[0]
        if all(other == first for other in row):
            return first
        if isinstance(first, Clause) and all(isinstance(other, Clause) and other.head == first.head for other in row):
            return Clause(first.head, self.statements([other.body for other in row if isinstance(other, Clause)]))
        if len(values := [other.value for other in row if isinstance(other, Assignment)]) == len(row):
            assert isinstance(first, Assignment)
            return replace(first, value=self.expression(values))
        return self.call(row)

    def call(self, row: Sequence[Statement | Expression]) -> Call:
        calls = [other for other in row if isinstance(other, Call)]
        if len(calls) < len(row) or len({(other.name, other.body is None) for other in calls}) > 1:
            raise _UnlikeError
        body = None if calls[0].body is None else self.statements([other.body or () for other in calls])
        return replace(calls[0], arguments=self.arguments([other.arguments for other in calls]), body=body)

    def arguments(self, lists: Sequence[tuple[Argument, ...]]) -> tuple[Argument, ...]:
        rows = _rows(lists)
        if any(argument.name != row[0].name for row in rows for argument in row):
            raise _UnlikeError
        return tuple(replace(row[0], value=self.expression([argument.value for argument in row])) for row in rows)

    def expression(self, row: Sequence[Expression]) -> Expression:
        first = row[0]
        if all(other == first for other in row):
            return first
        if any(type(other) is not type(first) for other in row):
            raise _UnlikeError
        match first:
            case String():
                return self.text([other for other in row if isinstance(other, String)])
            case Items() | Sum():
                lists = [other.values for other in row if isinstance(other, Items | Sum)]
                return type(first)(tuple(map(self.expression, _rows(lists))))
            case Mapping():
                return Mapping(self.arguments([other.entries for other in row if isinstance(other, Mapping)]))
            case Deferred():
                return Deferred(self.expression([other.value for other in row if isinstance(other, Deferred)]))
        return self.call(row)

    def text(self, row: list[String]) -> String:
        """Walks all the texts together, taking an axis wherever each text holds its own cell's value."""
        texts = [[item for part in text.parts for item in (part if isinstance(part, str) else [part])] for text in row]
        ends = tuple(map(len, texts))
        paths: dict[tuple[int, ...], tuple[tuple[int, ...], str | Code] | None] = {(0,) * len(row): None}
        pending = list(paths)
        while pending and ends not in paths:
            here = pending.pop()
            heads = {text[at] if at < len(text) else None for text, at in zip(texts, here, strict=True)}
            moves = [(head, [1] * len(row)) for head in heads if head and len(heads) == 1]
            for axis, values in self.axes.items():
                if all(text[at : at + len(v)] == list(v) for text, at, v in zip(texts, here, values, strict=True)):
                    moves.append((Code(f"env.{axis}" if all(values) else f"env.{axis} ?: ''"), list(map(len, values))))
            for part, lengths in moves:
                there = tuple(map(sum, zip(here, lengths, strict=True)))
                if there not in paths:
                    paths[there] = here, part
                    pending.append(there)
        if ends not in paths:
            raise _UnlikeError
        parts = []
        while step := paths[ends]:
            ends = step[0]
            parts.append(step[1])
        return string(*reversed(parts))


def _rows(lists: Sequence[Sequence[T]]) -> list[tuple[T, ...]]:
    if len(set(map(len, lists))) > 1:
        raise _UnlikeError
    return list(zip(*lists, strict=True))


def _values(cells: list[Cell]) -> dict[str, list[str]]:
    return {axis: list(dict.fromkeys(cell[axis] for cell in cells)) for axis in cells[0]}


def declared_axes(cells: list[Cell]) -> Statements | None:
    """Declarative's `axes` and `excludes`, unless the cells fill too little of their grid."""
    axes = _values(cells)
    if prod(map(len, axes.values())) - len(cells) > min(MOST_EXCLUDES, len(cells) - 1):
        return None

    def listed(values: dict[str, list[str]]) -> Statements:
        bodies = ((call("name", axis), call("values", *values[axis])) for axis in values)
        return tuple(Clause("axis", body) for body in bodies)

    grid = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    excludes = [Clause("exclude", listed(_values([cell]))) for cell in grid if cell not in cells]
    return (Clause("axes", listed(axes)), *(around(call("excludes"), excludes) if excludes else ()))


def entries(cells: list[Cell]) -> Items:
    """The cells as GitLab lists them: entries, each the product of its values."""
    found = []
    while cells:
        size = next(n for n in range(len(cells), 0, -1) if prod(map(len, _values(cells[:n]).values())) == n)
        found.append(Mapping(tuple(Argument(strings(values), axis) for axis, values in _values(cells[:size]).items())))
        cells = cells[size:]
    return Items(tuple(found))
