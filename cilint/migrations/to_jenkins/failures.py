"""Makes a failure skip what it would skip on GitLab.

On Jenkins a failure skips all that follows. Where that is too much, the job records its failure instead of throwing
it, and the jobs that it should skip test the record.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_

from cilint.ir.conditions import (
    FALSE,
    TRUE,
    AnyOf,
    Atom,
    Condition,
    Equals,
    all_of,
    any_of,
    atoms,
    conjuncts,
    negate,
)
from cilint.ir.pipeline import Start, When
from cilint.ir.references import Kind, Reference
from cilint.ir.solver import Solver
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins.layout import Phase, Unit, with_earlier
from cilint.migrations.to_jenkins.tasks import is_optional

Simplify = Callable[[Condition, Condition], Condition]


class Failed(Atom):
    """A job has recorded a failure or, for a group, one of its jobs has."""

    def __init__(self, name: str, is_group: bool) -> None:
        super().__init__(None, name, is_group)
        self.name = name
        self.is_group = is_group


class BuildFailed(Atom):
    """The build's result is a failure by now."""


BUILD_FAILED = BuildFailed(None)


def choose_catchers(phases: list[Phase]) -> None:
    placed = list(with_earlier(phases))
    too_much = 0
    for unit, earlier in placed:
        too_much |= earlier & ~unit.blockers
    for unit, _ in placed:
        unit.catches = unit.can_fail and bool(unit.bit & too_much or unit.task.is_detached)


def set_guards(units: list[Unit], simplify: Simplify) -> None:
    """Gives each unit the condition on which it starts, given that it is in the pipeline."""
    catching = {unit.task.group for unit in units if unit.catches}
    for unit in units:
        task = unit.task
        failure = any_of(
            *(Failed(need.name, False) for need in unit.needs if need.catches),
            *(Failed(group, True) for group in task.after if group in catching),
        )
        needs_ran = all_of(*(_was_not_skipped(need, unit, simplify) for need in unit.needs))
        if needs_ran is FALSE or not all(isinstance(atom, Failed) for atom in atoms(needs_ran)):
            note = "It needs a job that is manual or runs on failure, and so runs only in builds where that one does."
            for cell in unit.tasks:
                cell.notes.approximate(Subject.GUARD, cell.job.span, note)
        states = {
            When.ON_SUCCESS: all_of(needs_ran, negate(failure)),
            When.ON_FAILURE: all_of(needs_ran, failure),
            When.ALWAYS: TRUE,
        }
        ways: dict[tuple[When, bool], list[Start]] = {}
        for start in task.starts:
            ways.setdefault((start.when, is_optional(start)), []).append(start)
        asked = Equals(Reference(Kind.PARAMETER, task.switch), "true")
        rules = {way: simplify(task.any_of(starts), task.present) for way, starts in ways.items()}
        # A state that every start shares is tested once.
        shared = states[task.starts[0].when] if len({when for when, _ in ways}) == 1 else None
        options = (
            all_of(rule, asked if optional else TRUE, TRUE if shared else states[when])
            for (when, optional), rule in rules.items()
        )
        unit.guard = all_of(any_of(*options), shared or TRUE)


def _was_not_skipped(need: Unit, unit: Unit, simplify: Simplify) -> Condition:
    if unit.needs[need] and need.guard is not TRUE:
        return any_of(negate(simplify(need.task.present, unit.task.present)), need.guard)
    if unit.task.parent and not unit.needs[need]:  # elsewhere `refusals` sees to it that the need is there
        return all_of(simplify(need.task.present, unit.task.present), need.guard)
    return need.guard


def prefer_the_result(phases: list[Phase], tests_once: bool) -> None:
    """Where a job heeds every failure before it, it tests the build's result, and those need no record.

    With `tests_once`, what all the jobs of a phase test is tested before any of them starts.
    """
    placed = dict(with_earlier(phases))
    catchers = [unit for unit in placed if unit.catches]
    by_atom: dict[Condition, int] = {}
    for unit in catchers:
        for atom in _records_of(unit):
            by_atom[atom] = by_atom.get(atom, 0) | unit.bit
    failing = sum(unit.bit for unit in catchers if not unit.task.is_detached)
    for phase in phases:
        units = [unit for chain in phase for unit in chain]
        guards = {unit: guard for unit in units if (guard := _by_result(unit.guard, by_atom, placed[unit] & failing))}
        if len(phase) > 1:  # a neighbour's failure must not reach the test
            is_shared = tests_once and all(unit in guards and _says_success(guards[unit]) for unit in units)
            if len(units) > len(phase) or not (is_shared or not any(unit.catches for unit in units)):
                continue
        for unit, guard in guards.items():
            unit.guard = guard
    tested = {atom for unit in placed for atom in atoms(unit.guard)}
    for unit in catchers:
        unit.is_recorded = unit.task.is_detached or not tested.isdisjoint(_records_of(unit))


def _records_of(unit: Unit) -> tuple[Failed, Failed]:
    return Failed(unit.name, False), Failed(unit.task.group, True)


def _says_success(guard: Condition) -> bool:
    return negate(BUILD_FAILED) in conjuncts(guard)


def _by_result(guard: Condition, by_atom: dict[Condition, int], earlier: int) -> Condition | None:
    """The guard in terms of the result, if it says only that none or that some of the earlier jobs failed."""
    tests = [term for term in conjuncts(guard) if any(atom in by_atom for atom in atoms(term))]
    for result in (BUILD_FAILED, negate(BUILD_FAILED)):
        failure = all_of(*tests) if result is BUILD_FAILED else any_of(*map(negate, tests))
        records = failure.operands if isinstance(failure, AnyOf) else (failure,)
        if all(each in by_atom for each in records) and reduce(or_, (by_atom[each] for each in records)) == earlier:
            return all_of(*(term for term in conjuncts(guard) if term not in tests), result)
    return None


def refusals(units: list[Unit], trigger: Condition, solver: Solver) -> list[tuple[Unit, Unit]]:
    """Jobs that can be in a pipeline without a job that they need, in which case GitLab creates none."""
    pairs: dict[tuple[Condition, Condition], tuple[Unit, Unit]] = {}
    for unit in units:
        for need, optional in unit.needs.items():
            if not (optional or unit.task.parent or unit.task.notes.untranslated or need.task.notes.untranslated):
                pairs.setdefault((unit.task.present, need.task.present), (unit, need))
    return [pair for (own, needed), pair in pairs.items() if not solver.implies(all_of(trigger, own), needed)]
