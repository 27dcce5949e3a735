"""What a loop did when it was last reached. Finding that out afresh doubles the work at each level of nesting."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from cilint.groovy.evaluation.limits import MOST_WASTED
from cilint.groovy.evaluation.objects import Scope
from cilint.groovy.evaluation.values import Cell, Collection, Contents, Symbolic, Truth, Unknown, leaves, type_of

_Versions = dict[Cell, list[Any]]


class Habit:
    """A guess at what to take as not known in the first turn. It is dropped unless that turn bears it out."""

    def __init__(self) -> None:
        self.wasted = 0  # work on turns that were taken back
        self.endless: set[Hashable] = set()  # the numbers in its test at each start from which it was not unrolled
        self._changes: dict[Hashable, list[Any]] = {}  # by place, the values that variables took
        self._kinds: dict[Hashable, set[Hashable]] = {}  # and the kinds of value that the last turn gave them
        self._doubts: dict[Hashable, Unknown] = {}  # by place, why a variable's list or map was not known

    def learn(self, scope: Scope, assumed: dict[Cell, Any], versions: _Versions, written: _Versions) -> None:
        """Notes the variables that the last turn had to take as not known."""
        if self.wasted <= MOST_WASTED:
            return
        self._changes, self._doubts = {}, {}
        for cell, held in _variables(scope):
            if cell in versions and isinstance(assumed.get(cell), Unknown | Symbolic | Truth):
                self._changes[cell.key] = _samples(versions[cell])
                self._kinds[cell.key] = _kinds(written.get(cell, ()))
            if held in assumed and assumed[held].doubt:
                self._doubts[cell.key] = assumed[held].doubt

    def recall(self, scope: Scope) -> _Versions:
        """Values that the variables in sight are likely to take, besides those that they have."""
        versions: _Versions = {}
        for cell, held in _variables(scope) if self._changes or self._doubts else ():
            if cell.key in self._changes:
                versions[cell] = [cell.value, *self._changes[cell.key]]
            if held and cell.key in self._doubts:
                versions[held] = [held.value, Contents(held.value.entries, self._doubts[cell.key])]
        return versions

    def foretold(self, cell: Cell, written: _Versions) -> bool:
        """Whether a turn changed a cell that was recalled, and to no new kind of value."""
        return cell in written and (cell.key is None or _kinds(written[cell][1:]) <= self._kinds[cell.key])


def _kinds(values: Iterable[Any]) -> set[Hashable]:
    cases = (leaf for value in values for leaf in leaves(value))
    return {(type_of(case), getattr(case, "optional", None), getattr(case, "inert", None)) for case in cases}


def _samples(values: list[Any]) -> list[Any]:
    """The first and the last of each kind."""
    first = {frozenset(_kinds([value])): value for value in reversed(values)}
    last = {frozenset(_kinds([value])): value for value in values}
    return [*first.values(), *last.values()]


def _variables(scope: Scope | None) -> Iterator[tuple[Cell, Cell | None]]:
    """Each local variable, with the cell of the list or map that it holds."""
    while scope:
        for cell in scope.cells.values():
            yield cell, cell.value.cell if isinstance(cell.value, Collection) else None
        scope = scope.parent
