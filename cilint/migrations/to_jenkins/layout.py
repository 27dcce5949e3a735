"""Fits the graph of jobs into what Declarative allows: phases in sequence, each of chains side by side."""

from collections.abc import Iterator
from dataclasses import field

from cilint.ir.conditions import TRUE, Condition
from cilint.ir.pipeline import When
from cilint.migrations.to_jenkins.code import Call, Statements
from cilint.migrations.to_jenkins.tasks import Task
from cilint.records import record


@record
class Unit:
    """One stage of the output: a job, or the cells of a matrix that differ only in their values."""

    name: str
    tasks: list[Task]
    gate: Statements  # what comes first: a wait for a person or a delay, or the failure of untranslated work
    core: Statements  # taking an agent, and all that happens there
    wrappers: list[Call]  # the blocks around the core, outermost first
    can_fail: bool
    bit: int = 0
    needs: dict["Unit", bool] = field(default_factory=dict)  # each with whether it is optional
    waits: int = 0  # the bits of all that GitLab runs before it
    direct: int = 0  # those of them that no other one waits for
    blockers: int = 0  # those whose failure always skips it
    catches: bool = False  # its failure must not skip everything after it
    is_recorded: bool = False  # later jobs test for its failure by name
    guard: Condition = TRUE
    chain_variables: dict[str, str] = field(default_factory=dict)  # set by the stage around its chain

    @property
    def task(self) -> Task:
        return self.tasks[0]


Chain = list[Unit]
Phase = list[Chain]


def members(bits: int, units: list[Unit]) -> Iterator[Unit]:
    """The units of a set, last first."""
    while bits:
        unit = units[bits.bit_length() - 1]
        bits ^= unit.bit
        yield unit


def link(units: list[Unit]) -> None:
    """Works out what each unit waits for. They come in an order in which they could run."""
    by_task = {task: unit for unit in units for task in unit.tasks}
    groups: dict[str, int] = {}
    for number, unit in enumerate(units):
        unit.bit = 1 << number
        groups[unit.task.group] = groups.get(unit.task.group, 0) | unit.bit
    for unit in units:
        unit.needs = {by_task[task]: optional for task, optional in unit.task.needs.items()}
        first = sum(groups.get(group, 0) for group in unit.task.after) | sum(need.bit for need in unit.needs)
        first &= unit.bit - 1
        if all(start.when is When.ON_SUCCESS for start in unit.task.starts):
            unit.blockers = first
            for need, optional in unit.needs.items():
                unit.blockers |= 0 if optional else need.blockers
        while left := first & ~unit.waits:
            latest = units[left.bit_length() - 1]
            unit.direct |= latest.bit
            unit.waits |= latest.bit | latest.waits


def arrange(units: list[Unit]) -> list[Phase]:
    once = twice = 0
    for unit in units:
        once, twice = once | unit.direct, twice | (once & unit.direct)
    phases: list[Phase] = []
    ends: list[int] = []  # the units of each phase
    chains: dict[int, tuple[Chain, int]] = {}
    parked: Phase = []
    for unit in units:
        if unit.task.pauses and not unit.bit & once:
            parked.append([unit])  # nothing should wait for a person or a delay without need
            continue
        if unit.direct in chains and not unit.direct & twice:
            chain, level = chains[unit.direct]
        else:
            chain, level = [], next((n + 1 for n in reversed(range(len(ends))) if ends[n] & unit.direct), 0)
            if level == len(phases):
                phases.append([])
                ends.append(0)
            phases[level].append(chain)
        chain.append(unit)
        ends[level] |= unit.bit
        chains[unit.bit] = chain, level
    last = ends[-1] if ends else 0
    if parked and phases and not any(unit.direct & last for (unit,) in parked):
        phases[-1] += parked
    elif parked:
        phases.append(parked)
    return phases


def with_earlier(phases: list[Phase]) -> Iterator[tuple[Unit, int]]:
    """Each unit, with those that Jenkins runs before it."""
    done = 0
    for phase in phases:
        start = done
        for chain in phase:
            earlier = start
            for unit in chain:
                yield unit, earlier
                earlier |= unit.bit
            done |= earlier
