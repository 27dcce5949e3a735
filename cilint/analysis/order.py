"""What each job waits for, and whose files it receives."""

from collections.abc import Hashable
from functools import cached_property

from cilint.analysis.view import View
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of, negate
from cilint.ir.ordering import needed_first
from cilint.ir.pipeline import Job, Need


class Order:
    def __init__(self, view: View) -> None:
        self.view = view
        self.jobs = {job.name: job for job in view.pipeline.jobs}
        self._edges: dict[str, dict[str, Condition]] = {}
        self._waits: dict[tuple[str, str], Condition] = {}
        self._earlier: dict[tuple[str, ...], dict[str, None]] = {}

    def cases(self, job: Job) -> list[tuple[Condition, tuple[Need, ...] | None]]:
        """The job's needs, or None for stage order, after the condition under which each applies."""
        if all(start.needs is None for start in job.starts):
            return [(TRUE, job.needs)]
        found = [(self.view.condition(start.condition), start.needs) for start in job.starts]
        return [(when, job.needs if needs is None else needs) for when, needs in found if when is not FALSE]

    def edges(self, name: str) -> dict[str, Condition]:
        """The jobs that this one waits for directly, and when."""
        if name not in self._edges:
            edges = self._edges[name] = {}
            for when, needs in self.cases(self.jobs[name]) if name in self.jobs else ():
                for other in self.jobs[name].after if needs is None else (need.job for need in needs):
                    edges[other] = any_of(edges[other], when) if other in edges else when
        return self._edges[name]

    def in_sequence(self) -> list[Job]:
        """The jobs, each after those that it waits for."""
        return [self.jobs[name] for name in needed_first(self.jobs, self.edges)]

    def earlier(self, job: Job) -> dict[str, None]:
        """Every job of an earlier stage. On GitLab a job waits for them all, even those that its neighbours do not."""
        if job.after not in self._earlier:
            found: dict[str, None] = {}
            for after in {self.jobs[name].after: self.jobs[name] for name in job.after}.values():
                found |= self.earlier(after)
            self._earlier[job.after] = found | dict.fromkeys(job.after)
        return self._earlier[job.after]

    def as_written(self, job: Job) -> Hashable:
        """Equal for jobs that wait for the same jobs in the same way."""
        return tuple(
            (when, frozenset(self.earlier(job) if needs is None else ((need.job, need.optional) for need in needs)))
            for when, needs in self.cases(job)
        )

    def waits(self, name: str, other: str) -> Condition:
        """When the first job, if both run, waits for the second by any path."""
        if (name, other) not in self._waits:
            self._waits[name, other] = FALSE  # a cycle of needs is reported by the reader
            job = self.jobs.get(name)
            found = [all_of(when, self._waits_by(job, needs, other)) for when, needs in self.cases(job)] if job else []
            self._waits[name, other] = any_of(*found)
        return self._waits[name, other]

    def any_waits(self, jobs: tuple[Job, ...], others: tuple[Job, ...]) -> Condition:
        return any_of(*(self.waits(job.name, other.name) for job in jobs for other in others))

    def _waits_by(self, job: Job, needs: tuple[Need, ...] | None, other: str) -> Condition:
        names = self.earlier(job) if needs is None else {need.job: None for need in needs}
        if other in names:
            return TRUE
        optional = {need.job for need in needs or () if need.optional}
        paths = []
        for name in sorted(names.keys() & self.with_needs) if needs is None else names:
            path = self.waits(name, other)
            if path is not FALSE:
                is_certain = needs is not None and name not in optional
                paths.append(path if is_certain else all_of(self.view.presence(self.jobs[name]), path))
        return any_of(*paths)

    @cached_property
    def with_needs(self) -> set[str]:
        return {name for name, job in self.jobs.items() if any(needs for _, needs in self.cases(job))}

    @cached_property
    def producers(self) -> set[str]:
        """The jobs that pass files or variables on to later ones."""
        return {name for name, job in self.jobs.items() if any(_passes_on(step) for step, _ in ir.walk(job.steps))}

    def lacks_a_need(self, job: Job) -> Condition:
        """When a job that this one must have is left out, so that GitLab creates no pipeline."""
        return any_of(
            *(
                all_of(when, negate(self.view.presence(self.jobs[need.job])))
                for when, needs in self.cases(job)
                for need in needs or ()
                if not need.optional and need.job in self.jobs
            )
        )

    def receives(self, job: Job) -> dict[str, Condition]:
        """The jobs whose artifacts it downloads if they run, and when."""
        found: dict[str, Condition] = {}
        chosen = None if job.dependencies is None else {need.job for need in job.dependencies}
        for when, needs in self.cases(job) if self.producers else ():
            names = self.earlier(job) if needs is None else [need.job for need in needs if need.artifacts]
            for name in names:
                if (name in self.producers or name not in self.jobs) and (chosen is None or name in chosen):
                    found[name] = any_of(found.get(name, FALSE), when)
        return found


def _passes_on(step: ir.Step) -> bool:
    if isinstance(step, ir.Report):
        return step.format == "dotenv"
    return isinstance(step, ir.Unknown) or (isinstance(step, ir.Archive) and step.passed_on)
