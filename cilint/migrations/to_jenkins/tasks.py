"""The jobs of a pipeline and of its local children as one graph, in an order in which they could run."""

import re
from collections.abc import Iterable
from dataclasses import field, replace
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import TypeVar

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import TRUE, Condition, all_of, any_of, constant, negate
from cilint.ir.pipeline import Job, Need, Start
from cilint.ir.steps import Dialect, Downstream, Shell, Step, walk
from cilint.ir.text import Text
from cilint.migrations.ledger import Ledger, Subject
from cilint.migrations.to_jenkins.notes import Notes
from cilint.records import record

MOST_JOBS_IN_CHILDREN = 300
S = TypeVar("S", bound=Step)


@record
class Task:
    job: Job
    pipeline: GitLabPipeline
    name: str  # a child's job has the name of its trigger before its own
    family: str
    group: str  # its stage, named likewise
    notes: Notes
    present: Condition  # when GitLab would put it in the pipeline
    starts: tuple[Start, ...]
    parent: "Task | None" = None  # the trigger of its pipeline
    inherited: dict[str, Text] = field(default_factory=dict)  # from that trigger, over its own variables
    is_detached: bool = False  # its failure is not the parent pipeline's
    has_child: bool = False
    needs: dict["Task", bool] = field(default_factory=dict)  # each with whether it is optional
    after: tuple[str, ...] = ()  # the groups that it waits for, whose skipped jobs do not hold it back
    child_groups: tuple[str, ...] = ()  # those that it waits for as a trigger
    receives: list["Task"] = field(default_factory=list)  # whose artifacts
    switch: str = ""  # the parameter that asks for it, if it is an optional manual job

    def steps(self, kind: type[S]) -> list[S]:
        return [step for step, _ in walk(self.job.steps) if isinstance(step, kind)]

    def expanded(self, text: Text) -> Text:
        """A setting's text, with the job's variables spliced in."""
        return self.pipeline.scopes[self.job.name].expand(text)

    def any_of(self, starts: Iterable[Start]) -> Condition:
        """When one of these starts applies, given that the job is present."""
        chosen = list(starts)
        *others, last = self.starts
        condition = constant(last in chosen)
        for start in reversed(others):  # the first rule that matches is the one taken
            condition = any_of(start.test, condition) if start in chosen else all_of(negate(start.test), condition)
        return condition

    @property
    def is_powershell(self) -> bool:
        return any(shell.dialect is not Dialect.BASH for shell in self.steps(Shell))

    @property
    def pauses(self) -> bool:
        return any(start.delay_seconds or (start.manual and not is_optional(start)) for start in self.starts)


def is_optional(start: Start) -> bool:
    """Whether it is a manual start that the pipeline does not wait for."""
    return start.manual and start.allow_failure is True


def gather(pipeline: GitLabPipeline, ledger: Ledger) -> list[Task]:
    tasks: list[Task] = []
    _add_tasks(pipeline, ledger, None, tasks)
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        groups.setdefault(task.group, []).append(task)
    sorter: TopologicalSorter[Task | str] = TopologicalSorter(groups)
    for task in tasks:
        sorter.add(task, *task.needs, *task.after)
    sorter.prepare()
    numbers = {task: number for number, task in enumerate(tasks)}
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        while found := sorter.get_ready():
            for node in found:
                sorter.done(node) if isinstance(node, str) else heappush(ready, numbers[node])
        if ready:
            ordered.append(tasks[heappop(ready)])
            sorter.done(ordered[-1])
    return ordered


def _add_tasks(pipeline: GitLabPipeline, ledger: Ledger, parent: Task | None, made: list[Task]) -> list[Task]:
    """Gives the pipeline's own jobs, and adds them and those of its children to `made`."""
    prefix = f"{parent.name} / " if parent else ""
    outer = all_of(parent.present, pipeline.condition) if parent else TRUE
    own: dict[str, Task] = {}
    for job in pipeline.jobs:
        notes = Notes(ledger, *(parent.notes.jobs if parent else (job.name,)))
        names = (prefix + job.name, job.family and prefix + job.family, prefix + job.path[0])
        task = own[job.name] = Task(job, pipeline, *names, notes, all_of(outer, job.condition), job.starts, parent)
        task.switch = "RUN_" + re.sub(r"[^A-Z0-9]+", "_", (task.family or task.name).upper()).strip("_")
        if parent:
            (trigger,) = parent.steps(Downstream)
            task.inherited = parent.inherited | trigger.parameters
            task.is_detached = parent.is_detached or not _waits(parent)
        made.append(task)
        if (child := pipeline.child_of.get(job.name)) and _may_inline(task, child, made):
            task.has_child = True
            for unread in child.unread if not child.jobs else ():
                notes.out_of_sight(unread, child.unread)
            children = _add_tasks(child, ledger, task, made)
            if _waits(task):
                task.child_groups = tuple(
                    dict.fromkeys(g for each in children for g in (each.group, *each.child_groups))
                )
    _connect(own, parent)
    return list(own.values())


def _may_inline(trigger: Task, child: GitLabPipeline, made: list[Task]) -> bool:
    if any(child.source is each.pipeline.source for each in _lineage(trigger)):
        note = "The pipeline starts its own file again. Start this Jenkins job with `build`, and these variables."
        trigger.notes.manual(Subject.COMMAND, trigger.job.span, note)
        return False
    if sum(bool(task.parent) for task in made) + len(child.jobs) <= MOST_JOBS_IN_CHILDREN:
        return True
    note = (
        f"Child pipelines are past the limit of {MOST_JOBS_IN_CHILDREN} jobs. Make this one a Jenkins job of its own."
    )
    trigger.notes.manual(Subject.COMMAND, trigger.job.span, note)
    return False


def _lineage(task: Task) -> list[Task]:
    return [task, *(_lineage(task.parent) if task.parent else ())]


def _waits(trigger: Task) -> bool:
    return trigger.steps(Downstream)[0].waits and not any(start.allow_failure for start in trigger.starts)


def _connect(tasks: dict[str, Task], parent: Task | None) -> None:
    stages: dict[str, list[Task]] = {}
    for task in tasks.values():
        stages.setdefault(task.group, []).append(task)
    earlier: list[Task] = []
    groups: tuple[str, ...] = ()
    for group, members in stages.items():
        for task in members:
            needs, by_stage = _needs(task)
            found = {tasks[need.job]: need for need in needs if need.job in tasks}
            for need in needs:
                if need.job not in tasks and not need.optional:
                    task.notes.manual(Subject.ORDER, need.span, f"It needs {need.job}, which is defined out of sight.")
            task.needs = {other: need.optional for other, need in found.items()} | ({parent: False} if parent else {})
            waited = (each for other in found for each in other.child_groups)
            task.after = tuple(dict.fromkeys((*(groups if by_stage else ()), *waited)))
            task.receives = earlier if by_stage else [other for other, need in found.items() if need.artifacts]
            if task.job.dependencies is not None:
                wanted = {need.job for need in task.job.dependencies}
                task.receives = [other for other in task.receives if other.job.name in wanted]
        earlier = earlier + members
        groups += (group, *(each for task in members for each in task.child_groups))


def _needs(task: Task) -> tuple[list[Need], bool]:
    """All that any of the job's starts needs, and whether any of them goes by the stages."""
    lists = [task.job.needs if start.needs is None else start.needs for start in task.starts]
    named = [{need.job for need in needs} if needs is not None else None for needs in lists]
    if all(names == named[0] for names in named):
        return list(lists[0] or ()), lists[0] is None
    note = "Its rules choose what it needs. It waits for every job that any of them names, and fetches their artifacts."
    task.notes.approximate(Subject.ORDER, task.job.span, note)
    return [replace(need, optional=True) for needs in lists for need in needs or ()], None in lists
