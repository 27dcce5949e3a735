"""Code that runs an unknown number of times, or stops at an unknown point, and the variables that it leaves."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cilint.groovy.evaluation.habits import Habit
from cilint.groovy.evaluation.machine import Arm
from cilint.groovy.evaluation.measures import topics_in
from cilint.groovy.evaluation.merging import doubted, same
from cilint.groovy.evaluation.objects import Callable
from cilint.groovy.evaluation.state import Mark
from cilint.groovy.evaluation.texts import text_of
from cilint.groovy.evaluation.values import (
    MISSING,
    Cell,
    Contents,
    Either,
    Entry,
    Str,
    Symbolic,
    Thunk,
    Truth,
    Unknown,
    Value,
    leaves,
    made_from,
    type_of,
)
from cilint.ir import steps as ir
from cilint.ir.conditions import Equals, Opaque
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Hole, Piece, Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

_SCALARS = ("string", "boolean", "number")


def one_of(evaluator: Evaluator, cell: Cell, versions: list[Any], span: Span) -> Any:
    """What a cell holds if that is any of these. A scalar variable can be followed at run time instead."""
    if all(same(version, versions[0]) for version in versions):
        return versions[0]
    reason = f"`{cell.name or 'a collection'}` changes in a loop, or in code that may stop early"
    if isinstance(versions[0], Contents):
        evaluator.work -= sum(len(version.entries) for version in versions) >> 3
        return _one_of_contents(evaluator, versions, Unknown(span, reason, inert=False))
    cases = [leaf for version in versions for leaf in leaves(version)]
    present = [case for case in cases if case is not None and case is not MISSING]
    # Reading a variable that was never assigned throws, and so does using an object that is still null.
    if cell.key and present and MISSING in cases and not cell.kept_as and None not in cases:
        assigned = [version for version in versions if version is not MISSING]
        if all(same(version, assigned[0]) for version in assigned):
            return assigned[0]
    types = {type_of(case) for case in present}
    is_data = all(type_of(case) in _SCALARS or (isinstance(case, Unknown) and case.inert) for case in present)
    place = cell.key if isinstance(cell.key, Span) else span
    if cell.kept_as and cell.key is None:  # the platform keeps it, as text
        types = {"string"}
    if len(types) != 1 or (kind := types.pop()) not in _SCALARS:
        return Unknown(place, reason, is_data)
    if cell.key is not None and None in cases:  # kept as text, null would look like an empty string, or like false
        return Unknown(place, reason, is_data)
    if not cell.kept_as:
        return Unknown(place, reason, need=cell.key)
    reference = Reference(Kind.RUNTIME, cell.kept_as)
    evaluator.fleeting.add(reference)
    evaluator.any_fleeting = True
    optional = len(present) < len(cases) or any(
        isinstance(case, Unknown) or getattr(case, "optional", False) for case in present
    )
    if kind == "boolean":
        return Truth(Equals(reference, "true", span), span, reference)
    return Symbolic(reference, span, kind, optional)


def _has_fixed_keys(contents: Contents) -> bool:
    return (
        isinstance(contents.entries, dict) and not contents.doubt and all(type(key) is str for key in contents.entries)
    )


def _one_of_contents(evaluator: Evaluator, versions: list[Contents], doubt: Unknown) -> Contents:
    """A map keeps the entries that do not change."""
    merged = doubted(versions, doubt)
    if not all(map(_has_fixed_keys, versions)):
        return merged
    entries: dict[Hashable, Entry] = {}
    for key, entry in merged.by_key.items():
        found = [version.by_key[key] for version in versions if key in version.entries]
        is_steady = all(same(each.value, entry.value) for each in found)
        if not is_steady and any(isinstance(leaf, Callable) for each in found for leaf in leaves(each.value)):
            return merged
        is_there = len(found) == len(versions) and all(each.when == entry.when for each in found)
        value = entry.value if is_steady else Unknown(doubt.span, doubt.reason, inert=False)
        entries[key] = Entry(entry.key, value, entry.when if is_there else evaluator.opaque(doubt.span))
    return Contents(entries)


def follow(evaluator: Evaluator, cell: Cell, value: Value, span: Span) -> None:
    """Records a change to a variable that is kept at run time. Null is kept as empty."""
    if cell.key in evaluator.granted and not cell.kept_as:
        cell.kept_as = evaluator.fresh_name(cell.name)
    if cell.kept_as:
        text = Text((), span) if value is None else text_of(evaluator, value, span)
        evaluator.emit(ir.Assign(span, cell.kept_as, text, environment=False), may_throw=False)


def pinned(evaluator: Evaluator, value: Value, name: str, span: Span) -> Value:
    """The value as it is now, safe from later steps that change what it reads."""
    if not evaluator.any_fleeting:
        return value
    if isinstance(value, Truth) and evaluator.is_fleeting(value.condition):
        return Truth(evaluator.keep_answer(value.condition, span, name), value.span)
    if isinstance(value, Symbolic) and evaluator.is_fleeting_reference(value.reference):
        return value._replace(reference=evaluator.keep(Text.hole(value.reference, span), name))
    if isinstance(value, Str) and value.known is None and evaluator.fleeting & topics_in(value.pieces):
        pieces = kept_pieces(evaluator, value.pieces, evaluator.fleeting, name)
        return made_from(Str(pieces, value.span, value.interpolated), value)
    if isinstance(value, Either):
        condition = value.condition
        condition = evaluator.keep_answer(condition, span) if evaluator.is_fleeting(condition) else condition
        return Either(condition, *(pinned(evaluator, arm, name, span) for arm in (value.then, value.otherwise)))
    return value


def kept_pieces(
    evaluator: Evaluator, pieces: tuple[Piece, ...], changing: Set[Hashable], name: str
) -> tuple[Piece, ...]:
    """The pieces, with a run-time copy in place of each that depends on something that may change."""
    return tuple(
        piece
        if changing.isdisjoint(topics_in([piece]))
        else Hole(evaluator.keep(Text((piece,), piece.span), name), piece.span, piece.via)
        for piece in pieces
    )


def versions_at_hazards(evaluator: Evaluator, mark: Mark) -> dict[Cell, list[Any]]:
    """For each cell written since the mark, the values that it had whenever something could have thrown."""
    versions: dict[Cell, list[Any]] = {}
    since: dict[Cell, int] = {}
    evaluator.work -= (len(evaluator.trail) - mark.trail) >> 3
    for cell, old, hazards in evaluator.trail[mark.trail :]:
        found = versions.setdefault(cell, [])
        if hazards > since.get(cell, max(mark.hazards, cell.hazards)):
            found.append(old)
        since[cell] = hazards
    for cell, hazards in since.items():
        if evaluator.hazards > hazards:
            versions[cell].append(cell.value)
    return {cell: found for cell, found in versions.items() if found and cell.name != "return"}


def interrupt(evaluator: Evaluator, versions: dict[Cell, list[Any]], span: Span) -> None:
    """Puts each cell in the state that an exception may have left it in."""
    for cell, found in versions.items():
        evaluator.write(cell, one_of(evaluator, cell, found, span))


@contextmanager
def whatever_happened(
    evaluator: Evaluator, mark: Mark, span: Span, covered: dict[Cell, Any] | None = None
) -> Iterator[None]:
    """For code that runs whether or not anything since the mark threw, as `finally` does.

    A cell's present value already stands for its value in `covered`, at any point where that threw.
    """
    versions = versions_at_hazards(evaluator, mark)
    for cell in versions.keys() & (covered := covered or {}).keys():
        versions[cell] = [each for each in versions[cell] if not same(each, covered[cell])] or [cell.value]
    ending, was_dead = {cell: cell.value for cell in versions}, evaluator.dead
    interrupt(evaluator, {cell: found if was_dead else [*found, cell.value] for cell, found in versions.items()}, span)
    starting = {cell: cell.value for cell in versions}
    evaluator.dead = False
    may_rethrow = evaluator.hazards > mark.hazards
    yield
    evaluator.hazards += may_rethrow
    evaluator.redo({cell: value for cell, value in ending.items() if cell.value is starting[cell]})
    evaluator.dead |= was_dead


def recovered(evaluator: Evaluator, passed: Arm, caught: Arm, span: Span) -> ir.Steps:
    """Carries on from either arm. Returns the steps with which the second tells later code that it ran."""
    if span in evaluator.granted and not (passed.dead or caught.dead):
        flag = evaluator.keep(Text.of("false", span), "caught")
        evaluator.join(Equals(flag, "true", span), caught, passed, span)
        return (ir.Assign(span, flag.name, Text.of("true", span), environment=False),)
    threw = evaluator.wished(span._replace(end=span.start + len("try")), span)
    evaluator.join(threw, caught, passed, span)
    return ()


def repeatedly(evaluator: Evaluator, run: Thunk, span: Span, completes: bool = False) -> tuple[ir.Steps, Value]:
    """The steps of one turn that stands for every turn. If it `completes`, the last turn ran to its end."""
    habit = evaluator.habits.setdefault(span, Habit())
    versions = habit.recall(evaluator.frame.scope)
    guessed = set(versions)
    while True:
        restore, spent = evaluator.checkpoint(), evaluator.spent
        interrupt(evaluator, versions, span)
        assumed = {cell: cell.value for cell in versions}
        mark = evaluator.mark()
        inherited: set[Cell] = set()
        evaluator.turns.append((mark.clock, inherited))
        evaluator.depth += 1
        try:
            steps, result = evaluator.nested(run)
        finally:
            evaluator.turns.pop()
            evaluator.depth -= 1
        written = _written(evaluator, mark)
        is_settled = inherited.isdisjoint(_widen(versions, assumed, written))
        if evaluator.work > 0 and not all(habit.foretold(cell, written) for cell in guessed):
            versions, is_settled = {}, False
        if is_settled or evaluator.work <= 0:
            break
        guessed.clear()
        restore()
        habit.wasted += evaluator.spent - spent
    habit.learn(evaluator.frame.scope, assumed, versions, written)
    evaluator.dead &= completes
    for cell, found in versions.items():
        if not (completes and (cell.stored_at >= mark.clock or (cell in assumed and cell in inherited))):
            evaluator.write(
                cell, one_of(evaluator, cell, [*found, cell.value] if isinstance(cell.value, Contents) else found, span)
            )
    evaluator.hazards += evaluator.hazards > mark.hazards  # a later turn may throw too
    return steps, result


def _written(evaluator: Evaluator, mark: Mark) -> dict[Cell, list[Any]]:
    """Each older cell that has been written since the mark, with its value then and all that it has had since."""
    written: dict[Cell, list[Any]] = {}
    for cell, old, _ in evaluator.writes_since(mark):
        if cell.name != "return":
            written.setdefault(cell, []).append(old)
    return {cell: [*olds, cell.value] for cell, olds in written.items()}


def _widen(versions: dict[Cell, list[Any]], assumed: dict[Cell, Any], written: dict[Cell, list[Any]]) -> list[Cell]:
    """Adds the values that a turn gave to older cells. Returns the cells for which it assumed too little."""
    grown = []
    for cell, values in written.items():
        found = [*versions.get(cell, ()), *values]
        is_covered = cell in assumed and _covers(cell, assumed[cell], values)
        if not is_covered and not all(same(each, found[0]) for each in found):
            versions[cell] = found
            grown.append(cell)
    return grown


def _covers(cell: Cell, assumed: Any, versions: list[Any]) -> bool:
    """Whether what a turn assumed at its start stands for each of these values too."""
    if isinstance(assumed, Unknown) or (isinstance(assumed, Contents) and assumed.doubt):
        return True
    if isinstance(assumed, Contents) and _has_fixed_keys(assumed):
        return all(_has_fixed_keys(each) and _covers_entries(assumed, each) for each in versions)
    if isinstance(assumed, Symbolic | Truth) and assumed.reference == Reference(Kind.RUNTIME, cell.kept_as):
        types = ("null", type_of(assumed)) if cell.key is None else (type_of(assumed),)
        return all(type_of(leaf) in types for each in versions for leaf in leaves(each))
    return all(same(each, assumed) for each in versions)


def _covers_entries(assumed: Contents, version: Contents) -> bool:
    for key, entry in assumed.by_key.items():
        other = version.by_key.get(key)
        if not isinstance(entry.when, Opaque) and (other is None or other.when != entry.when):
            return False
        if other and not isinstance(entry.value, Unknown) and not same(entry.value, other.value):
            return False
    return version.by_key.keys() <= assumed.by_key.keys()
