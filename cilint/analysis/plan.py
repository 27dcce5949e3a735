"""What one run of a pipeline does."""

import re
from dataclasses import field, replace
from enum import StrEnum

from cilint.analysis.circumstances import Choices, Circumstances, for_one_run, not_one_of
from cilint.analysis.facets import facets
from cilint.analysis.order import Order
from cilint.analysis.outline import END, Aspect, Line, outline
from cilint.analysis.reasons import Reason, why_absent
from cilint.analysis.view import View, child_of, show
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, HasLabel, all_of, any_of, atoms
from cilint.ir.describe import describe_briefly
from cilint.ir.gpus import is_gpu_label, needs_gpu
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Job, Pipeline, Start, When
from cilint.ir.placement import DOCKER_OPTION, Container, Placement
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.scenario import Scenario
from cilint.ir.solver import Solver
from cilint.ir.source import Source
from cilint.ir.text import Text
from cilint.project.project import Project
from cilint.records import record

DEEPEST_CHILD = 2  # as on GitLab


class Runs(StrEnum):
    YES = "yes"  # provided that no earlier command fails
    NO = "no"
    MAYBE = "maybe"


@record
class PlannedJob:
    job: Job
    runs: Runs
    reason: Reason | None  # unless it runs
    facts: list[Line]  # placement, variables and settings
    steps: list[Line]
    gpus: list[str]
    waits_for: list[str] = field(default_factory=list)  # the nearest jobs before it that may run
    receives: list[str] = field(default_factory=list)
    child: list["PlannedJob"] = field(default_factory=list)  # the jobs of the child pipeline that it starts

    def lines(self, aspect: Aspect) -> list[Line]:
        return [line for line in self.facts if line.aspect is aspect]

    @property
    def stages(self) -> list[str]:
        """The stages around it, less the cell of a matrix, which its name gives."""
        return [stage for stage in self.job.path if not (self.job.axes and stage.startswith("Matrix - "))]

    @property
    def label(self) -> str:
        """An expression that admits every machine which the job may land on."""
        labels = [line.label for line in self.facts if line.label is not None]
        return show_label(any_of(*labels)) if labels else ""

    @property
    def commands(self) -> list[str]:
        return [show(line.text) for line in self.steps if line.is_command]


@record
class Plan:
    pipeline: Pipeline
    circumstances: Circumstances
    jobs: list[PlannedJob]
    notes: list[Reason]  # what stands in the way of the whole run, and what is out of sight
    uses_default_branch: bool


def names_read(pipeline: Pipeline) -> set[str]:
    """The parameters and variables that any guard or text reads."""
    view = View(pipeline, None, Circumstances())
    for job in pipeline.jobs:
        view.presence(job)
        facets(view, job)
        outline(view, job)
    return {reference.name for reference in view.references if reference.kind in (Kind.PARAMETER, Kind.VARIABLE)}


def jobs_named(name: str, pipeline: Pipeline) -> list[Job]:
    """The job of that name, or else the cells of that matrix, or else the jobs in that stage."""
    jobs = pipeline.jobs
    found = [job for job in jobs if job.name == name] or [job for job in jobs if job.family == name]
    found = found or [job for job in jobs if name in job.path]
    if not found:
        raise not_one_of(f"{name}: no such job", name, dict.fromkeys(job.written_name for job in jobs), "jobs")
    return found


def make_plan(pipeline: Pipeline, project: Project, choices: Choices) -> Plan:
    circumstances = for_one_run(choices, pipeline, lambda: names_read(pipeline))
    return _Planner(pipeline, project, circumstances).plan()


class _Planner:
    def __init__(self, pipeline: Pipeline, project: Project, circumstances: Circumstances) -> None:
        self.project = project
        values = circumstances.scenario.values
        for name in pipeline.parameters:
            reference = Reference(Kind.PARAMETER, name)
            text = View(pipeline, project, circumstances).text(Text.hole(reference, pipeline.parameters[name].span))
            if text.literal is not None:
                values.setdefault(reference, text.literal)
        self.view = view = View(pipeline, project, circumstances)
        self.given = view.circumstances.given
        self.solver = Solver.for_pipeline(view.pipeline)
        self.order = Order(view)
        flags = {Reference(Kind.RUNTIME, name): "false" for name in ir.handler_flags(pipeline.flow)}
        self.all_well = Scenario({RESULT: ir.Result.SUCCESS.value, **flags})
        self.planned: dict[str, PlannedJob] = {}
        self.stopped_by: dict[str, Reason] = {}  # jobs that end in a certain failure, or come after one
        self.holds: dict[str, tuple[Reason, bool]] = {}  # jobs that wait for a person, and whether later stages do too

    def plan(self, parents: tuple[Source, ...] = ()) -> Plan:
        pipeline = self.view.pipeline
        parents = (*parents, pipeline.source)
        done = {job: self.job(job) for job in self.order.in_sequence()}
        self.planned = {job.name: done[job] for job in pipeline.jobs}
        notes = [Reason(f"{unread.name} was not read: {unread.reason}", unread.span) for unread in pipeline.unread]
        for planned in self.planned.values():
            planned.waits_for = self.nearest_before(planned.job)
            planned.receives = [name for name in self.order.receives(planned.job) if self.may_run(name)]
            notes += self.missing_needs(planned)
            child = child_of(pipeline, planned.job)
            if planned.runs is not Runs.NO and child and child.source not in parents and len(parents) <= DEEPEST_CHILD:
                inner = _Planner(child, self.project, self.passed_down(planned)).plan(parents)
                planned.child = inner.jobs
                notes += inner.notes
        uses_default = any(reference.name == "default-branch" for reference in self.view.references)
        return Plan(
            pipeline, self.view.circumstances, list(self.planned.values()), list(dict.fromkeys(notes)), uses_default
        )

    def passed_down(self, planned: PlannedJob) -> Circumstances:
        """A child pipeline is for the same ref, and gets the variables of the job that starts it."""
        circumstances = self.view.circumstances
        values = {key: value for key, value in circumstances.scenario.values.items() if key.kind is Kind.FACT}
        settings = {
            line.verb: line.text.literal for line in planned.lines(Aspect.ENVIRONMENT) if line.condition is TRUE
        }
        known = {name: value for name, value in settings.items() if value is not None}
        values |= {Reference(kind, name): known[name] for name in known for kind in (Kind.PARAMETER, Kind.VARIABLE)}
        return replace(circumstances, scenario=Scenario(values), settings=known)

    def job(self, job: Job) -> PlannedJob:
        presence = self.solver.for_reading(self.view.presence(job), self.given)
        given = self.given if presence is FALSE else all_of(self.given, presence)
        steps = self.reached([line for line in outline(self.view, job) if line.verb != END], given)
        facts = self.reached([line for lines in facets(self.view, job).values() for line in lines], given)
        runs, reason = self.verdict(job, presence, given)
        if runs is Runs.YES and not any(start.allow_failure for start in job.starts):
            for line in steps:
                if isinstance(line.step, ir.Fail) and line.condition is TRUE and not _may_be_caught(line):
                    self.stopped_by.setdefault(job.name, Reason(f"{job.name} fails before it", line.span))
        return PlannedJob(job, runs, reason, facts, steps, self.gpus(job, facts, steps))

    def reached(self, lines: list[Line], given: Condition) -> list[Line]:
        for line in lines:
            line.condition = self.solver.for_reading(line.condition, given)
        return [line for line in lines if line.condition is not FALSE]

    def verdict(self, job: Job, presence: Condition, given: Condition) -> tuple[Runs, Reason | None]:
        stop = next((self.stopped_by[name] for name in self.order.edges(job.name) if name in self.stopped_by), None)
        if stop:
            self.stopped_by[job.name] = stop
        if presence is FALSE:
            self.held_by(job, [])
            return Runs.NO, why_absent(self.view, self.solver, job)
        starts = [(self.view.condition(start.condition), start) for start in job.starts]
        starts = [(when, start) for when, start in starts if self.solver.possible(all_of(given, when))]
        if stop and all(start.when is When.ON_SUCCESS for _, start in starts):
            return Runs.NO, stop
        doubts = []
        if (if_all_is_well := self.all_well.reduce(presence)) is not TRUE:
            presence = presence if if_all_is_well is FALSE else if_all_is_well
            open_tests = set(atoms(presence))
            spans = (atom.span for atom in atoms(self.view.presence(job)) if atom in open_tests and atom.span)
            doubts.append(Reason(describe_briefly(presence), next(spans, None)))
        for wait in dict.fromkeys(filter(None, (_wait(start, bool(stop)) for _, start in starts))):
            waiting = [(when, start) for when, start in starts if _wait(start, bool(stop)) == wait]
            when = self.solver.for_reading(any_of(*(when for when, _ in waiting)), given)
            doubts.append(
                Reason(wait + ("" if when is TRUE else f" (that is {describe_briefly(when)})"), waiting[0][1].span)
            )
        if held := self.held_by(job, starts):
            doubts.append(held)
        doubts += [
            Reason(f"unless {each.name}, which was not read, says otherwise", each.span)
            for each in job.unread[:1]
            if not job.rules
        ]
        if not doubts:
            return Runs.YES, None
        return Runs.MAYBE, Reason(", and ".join(doubt.text for doubt in doubts), doubts[0].span)

    def held_by(self, job: Job, starts: list[tuple[Condition, Start]]) -> Reason | None:
        """The manual job that this one cannot start without. One that may fail holds up only those that need it."""
        holds = (self.holds.get(name) for name in self.order.edges(job.name))
        is_needy = any(needs is not None for _, needs in self.order.cases(job))
        held = next((hold[0] for hold in holds if hold and (is_needy or hold[1])), None)
        if held:
            self.holds[job.name] = held, not is_needy
        elif starts and all(start.manual for _, start in starts):
            blocks = not any(start.allow_failure for _, start in starts)
            self.holds[job.name] = Reason(f"once someone starts {job.name}", job.span), blocks
        return held

    def may_run(self, name: str) -> bool:
        return name not in self.planned or self.planned[name].runs is not Runs.NO

    def nearest_before(self, job: Job) -> list[str]:
        found: dict[str, None] = {}
        for when, needs in self.order.cases(job):
            if not self.solver.possible(all_of(self.given, when)):
                continue
            seen: set[str] = set()
            pending = list(job.after if needs is None else (need.job for need in needs))
            for name in pending:
                if name not in seen and self.may_run(name):
                    found[name] = None
                elif name not in seen and needs is None and not any(map(self.may_run, self.peers(name, job))):
                    pending += self.order.jobs[name].after
                seen.add(name)
        return list(found)

    def peers(self, name: str, job: Job) -> list[str]:
        """The jobs beside this one, which wait for all that it does."""
        after = self.order.jobs[name].after
        return [
            other
            for other in job.after
            if self.order.jobs[other].after == after and self.order.jobs[other].needs is None
        ]

    def missing_needs(self, planned: PlannedJob) -> list[Reason]:
        needs = [need for when, found in self.order.cases(planned.job) if when is TRUE for need in found or ()]
        return [
            Reason(f"GitLab creates no pipeline: {planned.job.name} needs {need.job}, which is left out", need.span)
            for need in needs
            if planned.runs is Runs.YES and not need.optional and not self.may_run(need.job)
        ]

    def gpus(self, job: Job, facts: list[Line], steps: list[Line]) -> list[str]:
        """Each label, device argument, pod limit and scheduler setting that asks for an accelerator."""
        bare = Placement(job.span)
        labels = [line.label for line in facts if line.label is not None and needs_gpu(replace(bare, label=line.label))]
        names = (atom.name.shown for label in labels for atom in atoms(label) if isinstance(atom, HasLabel))
        found = list(filter(is_gpu_label, names))
        placements = [each for each in job.placements if self.view.condition(each.when) is not FALSE]
        containers = [line.step.container for line in steps if isinstance(line.step, ir.InContainer)]
        for container in containers + [each.container for each in placements if each.container]:
            for option in re.findall(
                DOCKER_OPTION, show(self.view.text(container.arguments)) if container.arguments else ""
            ):
                if needs_gpu(replace(bare, container=Container(job.span, arguments=Text.of(option, job.span)))):
                    found.append(option)
        for placement in placements:
            limits = (
                limit for each in (placement.pod.containers if placement.pod else ()) for limit in each.limits.items()
            )
            found += [f"{resource}={count}" for resource, count in limits if is_gpu_label(resource) and count != "0"]
            for name, value in placement.scheduler.items():
                if needs_gpu(replace(bare, scheduler={name: self.view.text(value)})):
                    found.append(f"{name}={show(self.view.text(value))}")
        return list(dict.fromkeys(found))


def _wait(start: Start, after_failure: bool) -> str:
    if start.manual:
        return "if someone starts it"
    return "if an earlier job fails" if start.when is When.ON_FAILURE and not after_failure else ""


def _may_be_caught(line: Line) -> bool:
    return any(
        isinstance(scope.step, ir.Try | ir.Tolerate | ir.Loop | ir.Wrapper) or scope.verb == "afterwards"
        for scope in line.scopes
    )
