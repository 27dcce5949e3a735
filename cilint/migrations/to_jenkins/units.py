"""Translates each job, and gathers the cells of each matrix into one stage where they differ only in their values."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace

from cilint.ir.conditions import FALSE, TRUE, Condition
from cilint.ir.pipeline import Start
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins import scripts, timing
from cilint.migrations.to_jenkins.artifacts import Handovers
from cilint.migrations.to_jenkins.bodies import Body, Shared
from cilint.migrations.to_jenkins.code import Call, Clause, Statements, strings
from cilint.migrations.to_jenkins.environment import Environments, axes_of
from cilint.migrations.to_jenkins.layout import Unit
from cilint.migrations.to_jenkins.matrices import common_body
from cilint.migrations.to_jenkins.meanings import Level
from cilint.migrations.to_jenkins.naming import Names
from cilint.migrations.to_jenkins.placement import Labels
from cilint.migrations.to_jenkins.sharing import Functions, Runs, shape
from cilint.migrations.to_jenkins.tasks import Task
from cilint.migrations.to_jenkins.values import Values, is_small


def settle_guards(tasks: list[Task], values: Values, trigger: Condition) -> list[Task]:
    """Makes each job's conditions short and fit to write. Gives the jobs without matrix cells that never run."""
    for task in tasks:
        for guard in task.job.guards:
            task.notes.exact(Subject.GUARD, guard.span)
        span = task.job.guards[0].span if task.job.guards else task.job.span
        task.present = values.simplified(values.condition(task.present, span, task.notes), trigger)
        if task.notes.untranslated:
            # It fails wherever it may run, however it would have started. A long guard is not worth keeping for that.
            task.starts = (Start(),)
            task.present = task.present if is_small(task.present) else TRUE
        elif len(task.starts) > 1:
            conditions = (values.condition(start.test, span, task.notes) for start in task.starts)
            task.starts = tuple(replace(start, test=c) for start, c in zip(task.starts, conditions, strict=True))
    living = {task.family for task in tasks if task.present is not FALSE}
    dropped = {task for task in tasks if task.family and task.family in living and task.present is FALSE}
    for task in tasks if dropped else ():
        task.needs = {need: optional for need, optional in task.needs.items() if need not in dropped}
        task.receives = [giver for giver in task.receives if giver not in dropped]
    return [task for task in tasks if task not in dropped]


class Units:
    def __init__(self, tasks: list[Task], environments: Environments, labels: Labels, functions: Functions) -> None:
        self.environments = environments
        self.names = Names("{} ({})")
        self.bodies = {task: Body(task, environments.of(task)) for task in tasks}
        self.shared = Shared(
            Runs(functions, "script", scripts.as_text),
            Runs(functions, "variables", strings),
            Handovers(tasks, environments.values.simplified),
        )
        self.needed_by: dict[Task, list[Task]] = {task: [] for task in tasks}
        self.families: dict[Hashable, list[Task]] = {}
        for task, body in self.bodies.items():
            body.prepare()
            if task.job.placements:
                body.label = labels.of(task, body.job)
            self.families.setdefault(task.family or task, []).append(task)
            for need in task.needs:
                self.needed_by[need].append(task)
        self._count_repeats()

    def _count_repeats(self) -> None:
        for number, cells in enumerate(self.families.values()):
            common = set.intersection(*(set(self.bodies[task].job.entries) for task in cells))
            self.shared.variables.count(common, number)
        kinds: dict[Hashable, int] = {}
        for task, body in self.bodies.items():
            texts = tuple(tuple(line for line, _ in items) for items in body.items.values())
            kind = kinds.setdefault((texts, self._kind(task)), len(kinds))
            for items in body.items.values():
                self.shared.scripts.count(items, kind)

    def _kind(self, task: Task) -> Hashable:
        """Jobs with one script but of different kinds do not share a function, so they share the script."""
        return shape(self.bodies[task].core(self.shared, with_axes=True, with_scripts=False))

    def all(self) -> list[Unit]:
        order = {task: number for number, task in enumerate(self.bodies)}
        units = [unit for cells in self.families.values() for unit in self._of_family(cells)]
        return sorted(units, key=lambda unit: order[unit.tasks[-1]])

    def _of_family(self, cells: list[Task]) -> Iterator[Unit]:
        alike: dict[Hashable, list[Task]] = {}
        for task in cells:
            starts = tuple((s.test, s.when, s.manual, s.delay_seconds, s.allow_failure) for s in task.starts)
            links = frozenset(task.needs.items()), task.after, frozenset(self.needed_by[task])
            key = task.present, starts, links, tuple(axes_of(task))
            alike.setdefault(key if self._can_be_cell(task) else task, []).append(task)
        for tasks in alike.values():
            if len(tasks) > 1 and (unit := self._matrix(tasks)):
                yield unit
            else:
                yield from (self._unit(task.name, [task], self._parts(task, with_axes=True)) for task in tasks)

    def _can_be_cell(self, task: Task) -> bool:
        axes, job = axes_of(task), self.bodies[task].job
        # The agent's own variables are set later than the axes, and would replace them.
        taken = job.exported | self.environments.at(Level.AGENT).keys()
        is_plain = all(
            re.fullmatch(r"[A-Za-z_]\w*", axis) and job.variables[axis].literal == axes[axis] for axis in axes
        )
        return bool(axes) and is_plain and taken.isdisjoint(axes) and not task.has_child

    def _parts(self, task: Task, with_axes: bool) -> Statements:
        body = self.bodies[task]
        return Clause("wrappers", tuple(timing.wrappers(task, body.job))), Clause(
            "core", body.core(self.shared, with_axes)
        )

    def _matrix(self, tasks: list[Task]) -> Unit | None:
        parts = common_body([self._parts(task, with_axes=False) for task in tasks], list(map(axes_of, tasks)))
        return self._unit(tasks[0].family, tasks, parts) if parts else None

    def _unit(self, name: str, tasks: list[Task], parts: Statements) -> Unit:
        wrappers, core = (part.body for part in parts if isinstance(part, Clause))
        name = self.names.take(name)
        gates = [timing.gate(task, self.bodies[task].job, name) for task in tasks]
        for task in tasks[1:]:
            tasks[0].notes.untranslated |= task.notes.untranslated
        failure = tasks[0].notes.failure()
        calls = [each for each in wrappers if isinstance(each, Call)]
        can_fail = bool(failure) or (Call("allowFailure") not in calls and not tasks[0].has_child)
        return Unit(name, tasks, (*gates[0], *failure), core, calls, can_fail)
