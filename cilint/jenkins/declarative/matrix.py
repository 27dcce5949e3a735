"""Reads a matrix's axes and excludes, and works out its cells."""

from collections.abc import Iterator
from itertools import product

from cilint.groovy.nodes import Call, Node, String
from cilint.jenkins.declarative.checker import Checker, is_constant
from cilint.jenkins.declarative.model import Axis, Matrix
from cilint.jenkins.declarative.sections import check_variable_name

MOST_CELLS = 2048  # before excludes


def read_axes(checker: Checker, section: Call, excluding: bool = False) -> list[Axis]:
    axes = []
    seen: dict[str, Node] = {}
    for call in _blocks(checker, section, "axis"):
        if (axis := _read_axis(checker, call, excluding)) and checker.once(seen, axis.name, axis.name_node, "The axis"):
            axes.append(axis)
    return axes


def read_excludes(checker: Checker, section: Call) -> list[list[Axis]]:
    excludes = (read_axes(checker, call, excluding=True) for call in _blocks(checker, section, "exclude"))
    return [axes for axes in excludes if axes]


def _blocks(checker: Checker, section: Call, name: str) -> Iterator[Call]:
    """Jenkins takes any block here, whatever it is called."""
    for call in checker.calls(section, f"`{name} {{ ... }}`"):
        if call.closure:
            yield call
        else:
            checker.refuse(call, f"`{section.name}` holds only `{name} {{ ... }}` blocks.")


def _read_axis(checker: Checker, call: Call, excluding: bool) -> Axis | None:
    parts = checker.sections(call, ("name", "values", "notValues") if excluding else ("name", "values"), [])
    if "values" in parts and "notValues" in parts:
        checker.refuse(parts["notValues"], "An excluded axis has `values` or `notValues`, not both.")
    listing = parts.get("values") or parts.get("notValues")
    if listing is None or not (listing.arguments or listing.named):
        checker.lacks(listing or call, "The axis needs `values`.")
    values: dict[str, Node] = {}
    for value in (*listing.named, *listing.arguments) if listing else ():
        if is_constant(value):
            text = value.value if isinstance(value, String) else checker.module.text(value)
            checker.once(values, text or "", value, "The value")
        else:
            checker.refuse(value, "An axis takes literal values, with nothing computed: `values 'a', 'b'`.")
    if "name" not in parts:
        checker.lacks(call, "The axis needs a `name`.")
        return None
    node = checker.sole_argument(parts["name"])
    if node is None:
        return None
    count = len(checker.problems)
    name = checker.literal(node, "An axis' name")
    if len(checker.problems) == count:
        check_variable_name(checker, node, name)
    return Axis(name, node, values, inverse="values" not in parts) if values else None


def cells(matrix: Matrix) -> list[dict[str, str]] | None:
    """The cells that no `exclude` removes, the first axis varying fastest as on Jenkins. None past MOST_CELLS."""
    count = 1
    for axis in matrix.axes:
        count *= len(axis.values)
        if count > MOST_CELLS:
            return None
    names = [axis.name for axis in matrix.axes]
    combinations = product(*(axis.values for axis in reversed(matrix.axes)))
    every = (dict(zip(names, reversed(values), strict=True)) for values in combinations)
    return [cell for cell in every if not any(_excludes(axes, cell) for axes in matrix.excludes)]


def _excludes(axes: list[Axis], cell: dict[str, str]) -> bool:
    return all((cell.get(axis.name) in axis.values) != axis.inverse for axis in axes)
