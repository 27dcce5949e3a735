"""Validates what jobs say about one another: stages, `needs`, `dependencies` and `on_stop`."""

from cilint.gitlab.comments import commented_definition
from cilint.gitlab.needs import is_outside
from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, is_known, string
from cilint.gitlab.reading import Reading
from cilint.ir.pipeline import Job, Need
from cilint.ir.problems import Related
from cilint.spelling import listed

MOST_NEEDS = 50
MOST_OUTSIDE_NEEDS = 5


class Graph:
    """`stages` are those that are certain to be all; None if the list may be another."""

    def __init__(self, reading: Reading, stages: list[str] | None) -> None:
        self.reading = reading
        self.pipeline = reading.pipeline
        self.stages = stages
        self.order = {name: index for index, name in enumerate(stages or ())}
        self.jobs = {job.name: job for job in self.pipeline.jobs}
        keys = self.pipeline.tree.keys.values() if self.pipeline.tree else ()
        self.has_all_names = self.pipeline.is_complete and all(map(is_known, keys))
        self.done: set[tuple[int, str]] = set()

    def check(self) -> None:
        for name, job in self.pipeline.written_jobs().items():
            node = self.pipeline.definitions[name]
            self.stage(job, node)
            self.written_needs(node)
            self.on_stop(node.get("environment"))
            trigger = node.get("trigger")
            for include in flattened(trigger and trigger.get("include")):
                if (maker := include.get("job")) and (maker_name := string(maker)):
                    self.target(job, Need(maker_name, maker.span), "trigger:include:job")
        for job in self.pipeline.jobs:
            for needs in (job.needs, *(start.needs for start in job.starts)):
                self.targets(job, needs, "needs")
            self.targets(job, job.dependencies, "dependencies")
        self.cycles()

    def stage(self, job: Job, node: Mapping) -> None:
        written = node.get("stage")
        if self.stages is None or job.path[0] in self.order:
            return
        if isinstance(written, Scalar) and is_known(written):
            advice = f"The stages are {listed(self.stages[1:-1], 'and')}."
            self.reading.misspelt(
                "undefined-stage", f"There is no stage `{job.path[0]}`.", written, self.stages, advice=advice
            )
        elif (
            not written and not node.unread and self.pipeline.is_complete and any(map(node.get, ("script", "trigger")))
        ):
            message = "A job with no `stage` is in `test`, which `stages` does not list. Give it a stage."
            self.reading.report("undefined-stage", message, job.span)

    def written_needs(self, node: Mapping) -> None:
        written = node.get("needs")
        entries = flattened(written)
        outside = [entry for entry in entries if is_outside(entry)]
        for entry in outside:
            if node.get("trigger") and entry.get("job"):
                self.reading.report(
                    "invalid-needs", "A trigger job cannot take artifacts from another pipeline.", entry.span
                )
            elif node.get("script") and not entry.get("job"):
                self.reading.report(
                    "invalid-needs", "In a job with a script, this entry of `needs` must have `job`.", entry.span
                )
        if len(others := [entry for entry in outside if entry.get("pipeline")]) > MOST_OUTSIDE_NEEDS:
            self.reading.report(
                "size-limit", f"At most {MOST_OUTSIDE_NEEDS} needs may be in other pipelines.", others[-1].span
            )
        names = {string(entry.get("job") or entry) for entry in entries if not is_outside(entry)}
        for dependency in flattened(node.get("dependencies")) if entries and None not in names else ():
            if string(dependency) and string(dependency) not in names:
                message = (
                    f"`{string(dependency)}` is in `dependencies` but not in `needs`. Add it there, or remove it here."
                )
                self.reading.report(
                    "invalid-needs", message, dependency.span, Related(node.keys["needs"].span, "the needs")
                )

    def targets(self, job: Job, needs: tuple[Need, ...] | None, keyword: str) -> None:
        if not needs or (id(needs), job.path[0]) in self.done:
            return
        self.done.add((id(needs), job.path[0]))
        seen: dict[str, Need] = {}
        if keyword == "needs" and len(needs) > MOST_NEEDS:
            message = (
                f"This job needs {len(needs)} others, and GitLab allows {MOST_NEEDS} unless an administrator raises "
                "that."
            )
            self.reading.report("too-many-needs", message, needs[MOST_NEEDS].span)
        for need in needs:
            self.target(job, need, keyword)
            if keyword == "needs" and seen.setdefault(need.job, need) is not need:
                message = f"`{need.job}` is in `needs` twice, which GitLab refuses. Remove one."
                self.reading.report("invalid-needs", message, need.span, Related(seen[need.job].span, "the first"))

    def target(self, job: Job, need: Need, keyword: str) -> None:
        other = self.jobs.get(need.job)
        if other is None:
            if not need.optional and self.has_all_names and not job.unread and "$[[" not in need.job:
                self.undefined(need, keyword)
        elif self.order.get(other.path[0], -1) > self.order.get(job.path[0], len(self.order)) and self.has_stage(
            job, other
        ):
            message = f"`{keyword}` cannot name `{other.written_name}`: its stage `{other.path[0]}` comes "
            message += f"after `{job.path[0]}`."
            self.reading.report("invalid-needs", message, need.span, Related(other.span, "that job"))

    def has_stage(self, *jobs: Job) -> bool:
        nodes = [self.pipeline.definitions[job.written_name] for job in jobs]
        return all(string(node.get("stage")) or (self.pipeline.is_complete and not node.get("stage")) for node in nodes)

    def undefined(self, need: Need, keyword: str) -> None:
        source, start, end = need.span
        name = Scalar(need.job, need.job, need.span)
        family = need.job.partition(": [")[0]
        related = commented_definition(self.pipeline.files, need.job)
        known = list(self.pipeline.definitions)
        if family in self.pipeline.definitions:
            members = [job for job in self.pipeline.jobs if job.written_name == family]
            if family == need.job or any(job.unread for job in members):
                return  # its cells are not all known
            cells = [job.name for job in members if job.family]
            advice = f"Its cells are {listed(cells, 'and', 4)}." if cells else f"`{family}` has no matrix."
            known = []
        elif related:
            advice, known = "It is commented out.", []
        elif {need.job, f".{need.job}"} & self.pipeline.templates.keys():
            advice, known = "A name that starts with a dot is a template, which never runs.", []
        else:
            advice = "Variables are not expanded here." if "$" in source.text[start:end] else ""
        self.reading.misspelt(
            "undefined-job",
            f"`{keyword}` names `{need.job}`, and there is no such job.",
            name,
            known,
            *related,
            advice=advice,
        )

    def on_stop(self, environment: Node | None) -> None:
        written = environment.get("on_stop") if environment else None
        if not environment or not isinstance(written, Scalar) or not is_known(written):
            return
        other = self.jobs.get(written.string)
        if other is None:
            if self.has_all_names:
                self.undefined(Need(written.string, written.span), "on_stop")
            return
        node = self.pipeline.definitions[other.written_name]
        stopped = node.get("environment")
        if node.unread or not self.pipeline.is_complete or not is_known(stopped):
            return
        if (
            not stopped
            or string(stopped.get("action")) != "stop"
            or string(stopped.get("name")) != string(environment.get("name"))
        ):
            message = f"`{written.string}` must have an `environment` with this name and `action: stop`."
            self.reading.report("invalid-value", message, written.span, Related(other.span, "that job"))

    def cycles(self) -> None:
        finished: set[str] = set()
        for first in self.pipeline.jobs:
            path = {first.name: iter(first.needs or ())} if first.name not in finished else {}
            while path:
                name = next(reversed(path))
                need = next(path[name], None)
                if need is None:
                    finished.add(name)
                    del path[name]
                elif need.job in path:
                    names = list(path)
                    circle = [*names[names.index(need.job) :], need.job]
                    shown = circle if len(circle) < 9 else [*circle[:4], "...", *circle[-3:]]
                    self.reading.report("invalid-needs", f"`needs` goes in a circle: {' -> '.join(shown)}.", need.span)
                elif need.job in self.jobs and need.job not in finished:
                    path[need.job] = iter(self.jobs[need.job].needs or ())
