"""`parallel` and `parallel:matrix`: the jobs that one definition becomes."""

from itertools import product
from math import prod
from typing import NamedTuple

from cilint.gitlab.nodes import Mapping, Node, flattened, is_known, plain, string, text_of
from cilint.ir.text import Text

MOST_CELLS = 200


class Cell(NamedTuple):
    name: str
    axes: dict[str, Text]


def count(parallel: Node) -> int:
    number = plain(parallel)
    if isinstance(number, int):
        return number
    return sum(prod(map(len, _axes(entry).values())) for entry in flattened(parallel.get("matrix")))


def is_in_sight(parallel: Node) -> bool:
    entries = flattened(parallel.get("matrix"))
    values = (value for entry in entries for axis in _axes(entry).values() for value in axis)
    return all(map(is_known, (parallel, *entries, *values)))


def _axes(entry: Node) -> dict[str, list[Node]]:
    return {name: flattened(values) for name, values in entry.values.items()} if isinstance(entry, Mapping) else {}


def longest_name(name: str, parallel: Node) -> int:
    entries = [_axes(entry).values() for entry in flattened(parallel.get("matrix"))]
    widths = (
        sum(max((len(string(value) or "") + 2 for value in axis), default=0) for axis in axes) for axes in entries
    )
    return len(name) + 2 + max(widths, default=0)


def cells(name: str, parallel: Node) -> list[Cell]:
    """Check `count` first."""
    number = plain(parallel)
    if isinstance(number, int):
        return [Cell(f"{name} {index}/{number}", {}) for index in range(1, number + 1)]
    found = {}
    for axes in filter(None, map(_axes, flattened(parallel.get("matrix")))):
        for values in product(*axes.values()):
            title = f"{name}: [{', '.join(getattr(value, 'string', '?') for value in values)}]"
            found[title] = Cell(title, dict(zip(axes, map(text_of, values), strict=True)))
    return list(found.values())
