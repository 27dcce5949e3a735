"""The comparison of a Jenkins pipeline with a GitLab one, by what both can say."""

import re
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.commands import ANYTHING, Command, align, has_commands, may_be_same
from cilint.analysis.diff.comparison import Comparison, one_way_or_the_other
from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Difference, Pair
from cilint.analysis.diff.matching import group_jobs, match_across
from cilint.analysis.diff.side import open_parts
from cilint.analysis.diff.terms import Glossary, SharedTerms, is_beyond
from cilint.analysis.diff.unknowns import Unknowns
from cilint.analysis.outline import Aspect, Line
from cilint.analysis.reasons import Reason
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, Equals, all_of, any_of, bound, negate
from cilint.ir.pipeline import Job, Pipeline, Platform, When
from cilint.ir.placement import DOCKER_OPTION
from cilint.ir.references import EVENT, MERGE_REQUEST, Kind, Reference
from cilint.ir.text import Hole, Text

# Steps that do what the other platform does unasked.
_HOUSEKEEPING = ("checkout", "deleteDir", "cleanWs", "timestamps", "ansiColor", "script")
_RUNNER_VARIABLES = ("GIT_", "FF_", "ARTIFACT_", "CACHE_", "GET_SOURCES_", "RESTORE_CACHE_", "CI_NODE_")
_SHARED_EVENTS = ("push", MERGE_REQUEST, "schedule", "web", "pipeline")  # the causes that Jenkins has too
_IN_SHELL = {"retry": r"\bretry \d|\bfor attempt\w* in\b", "timeout": r"\b(?:timeout|within) \d"}  # done by a script
_COPIED = ".archive/"  # where a migrated job puts files that later commands would change or remove
_STARTS = {
    When.ON_FAILURE: "only after a failure",
    When.ALWAYS: "even after a failure",
    When.ON_SUCCESS: "only after success",
}


class Crossing(Comparison):
    old: SharedTerms
    new: SharedTerms

    def __init__(
        self,
        old: Pipeline,
        new: Pipeline,
        circumstances: Circumstances,
        glossary: Glossary,
        jobs: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        """`jobs` names the new jobs that do each old one's work. With it, every old command counts, plumbing too."""
        super().__init__(
            SharedTerms(old, circumstances, new, glossary, glossary.old_labels),
            SharedTerms(new, circumstances, old, glossary, glossary.labels),
        )
        self.glossary = glossary
        self.jobs = jobs
        self._mentioned: dict[tuple[Job, bool], tuple[set[str], list[str]]] = {}
        self.only_losses = jobs is not None
        for name, parameter in (new.parameters | old.parameters).items():
            if parameter.choices:
                self.solver.world.choices.setdefault(Reference(Kind.PARAMETER, name), parameter.choices)
        pinned = filter(None, [circumstances.scenario.values.get(EVENT)])
        self.solver.world.choices[EVENT] = tuple(dict.fromkeys((*_SHARED_EVENTS, *pinned)))
        gitlab = self.old if old.platform is Platform.GITLAB else self.new
        is_request = gitlab.condition(Equals(EVENT, MERGE_REQUEST))
        has_requests = any(self.solver.possible(all_of(is_request, self.presence(job))) for job in gitlab.pipeline.jobs)
        if not has_requests and is_request is not TRUE:
            self.given = all_of(self.given, negate(is_request))
            self.notes.append(
                Reason("merge requests were not compared: GitLab has no job for them, and tests their branches", None)
            )

    def side(self, job: Job) -> SharedTerms:
        return self.old if self._sides[job] is self.old else self.new

    def match(self) -> list[Pair]:
        old, new = self.old.pipeline.jobs, self.new.pipeline.jobs
        if self.jobs is not None:
            by_name = {job.name: job for job in new}
            return group_jobs(
                old,
                new,
                [(job, by_name[name]) for job in old for name in self.jobs.get(job.name, ()) if name in by_name],
            )
        pairs = match_across(old, new, self.work)
        return [pair for pair in pairs if (pair.old and pair.new) or not all(map(self.is_idle, pair.old or pair.new))]

    def work(self, job: Job) -> tuple[Hashable, ...]:
        return tuple(command.forms[-1] for command in self.side(job).commands(job) if not command.is_plumbing)

    def is_idle(self, job: Job) -> bool:
        """Whether the job only prints, checks out or tidies up, on no particular machine."""
        steps = (line.step for line in self.side(job).steps(job) if line.step and not isinstance(line.step, ir.Block))
        return all(
            isinstance(step, ir.Echo) or (isinstance(step, ir.Action) and step.name in _HOUSEKEEPING) for step in steps
        )

    def whole_pipeline(self) -> Iterator[Difference]:
        pipelines = (self.old.pipeline, self.new.pipeline)
        settings = [
            *(each for pipeline in pipelines for each in pipeline.settings),
            *(each for job in self._sides for each in job.settings),
        ]
        if names := ", ".join(dict.fromkeys(setting.name for setting in settings)):
            self.notes.append(Reason(f"settings that one platform lacks were not compared: {names}", None))
        for name, after in self.new.pipeline.parameters.items():
            before = self.old.pipeline.parameters.get(name)
            if before and before.default and after.default and name not in self.old.circumstances.settings:
                old, new = (
                    [Line(Aspect.SETTINGS, f"default of {name}", text, text.span)]
                    for text in (before.default, after.default)
                )
                if (
                    None not in (before.default.literal, after.default.literal)
                    and before.default.literal != after.default.literal
                ):
                    yield Difference(
                        WHOLE_PIPELINE, Aspect.SETTINGS, Change.CHANGED, self.given, "", old, new, after.span
                    )

    def doubts(self, unknowns: Unknowns, pair: Pair, both: Condition, is_same: bool) -> Iterator[Difference]:
        for job in () if self.only_losses else (*pair.old, *pair.new):
            lines = self.side(job).lines(job)
            unknown = (
                line
                for line, part in open_parts(lines)
                if isinstance(part, Hole) and part.reference.kind is Kind.UNKNOWN
            )
            for line in dict.fromkeys([*unknown, *filter(_has_no_counterpart, lines)]):
                sides = ([line], []) if job in pair.old else ([], [line])
                summary = "has a step or value that cannot be compared across platforms"
                yield Difference(
                    pair, Aspect.UNKNOWN, Change.CHANGED, all_of(both, line.condition), summary, *sides, line.span
                )

    def presence_changes(self, pair: Pair) -> Iterator[Difference]:
        for difference in super().presence_changes(pair):
            if pair.old and pair.new and not self.only_losses:
                certain = bound(difference.condition, is_beyond, is_upper=False)
                if not self.solver.possible(certain):
                    summary = "has a guard that cannot be compared across platforms"
                    difference = Difference(
                        pair, Aspect.UNKNOWN, Change.CHANGED, self.given, summary, span=difference.span
                    )
                else:
                    difference.condition = certain
            yield difference

    def job_changes(self, pair: Pair, both: Condition) -> Iterator[Difference]:
        owners = {command: job for job in pair.new for command in self.new.commands(job)}
        taken: set[Command] = set()
        for old in pair.old:
            wanted = self.jobs and self.jobs[old.name]
            offered = [command for command, job in owners.items() if not wanted or job.name in wanted]
            reached = [each for each in self.old.commands(old) if self.solver.possible(self.reaches(old, each))]
            commands = [
                each
                for each in reached
                if (self.jobs and each.line.is_command and each.line.condition is TRUE) or not each.is_plumbing
            ]
            if self.jobs:  # how an image gets built is for the ledger to say
                commands = [each for each in commands if not isinstance(each.line.step, ir.BuildImage)]
            aligned = list(align(commands, offered, taken))
            partners = [owners[partner] for command, partner, _ in aligned if partner and command.is_in_sequence]
            for command, partner, is_early in aligned:
                yield from self.command_changes(
                    Pair((old,), (owners[partner],) if partner else pair.new), command, partner, is_early
                )
            for new in dict.fromkeys(partners) or (pair.new if len(pair.new) == 1 else ()):
                link = Pair((old,), (new,))
                yield from (*self.placement_changes(link), *self.start_changes(link), *self.variable_changes(link))
        extra = [command.line for command in owners if command not in taken and not command.is_plumbing]
        for line in (
            line for line in extra if not self.only_losses and self.solver.possible(all_of(both, line.condition))
        ):
            yield Difference(
                pair, Aspect.COMMANDS, Change.ADDED, all_of(both, line.condition), "", [], [line], line.span
            )
        yield from self.artifact_changes(pair, both)

    def reaches(self, job: Job, command: Command) -> Condition:
        return all_of(self.given, self.presence(job), command.line.condition)

    def command_changes(self, link: Pair, old: Command, new: Command | None, is_early: bool) -> Iterator[Difference]:
        def difference(aspect: Aspect, change: Change, when: Condition, summary: str) -> Iterator[Difference]:
            if self.solver.possible(when):
                yield Difference(
                    link, aspect, change, when, summary, [old.line], [], old.line.span, is_quotation=bool(summary)
                )

        reached = all_of(self.reaches(link.old[0], old), self.presence(*link.new))
        if new is None:
            yield from difference(Aspect.COMMANDS, Change.REMOVED, reached, "")
            return
        if is_early:
            yield from difference(Aspect.COMMANDS, Change.CHANGED, reached, "runs a command earlier")
        if not old.is_exactly(new) or old.is_plumbing or not old.line.is_command:
            return
        # Where a side has the command in several places, any of them will do.
        pair = self.pair_of[link.old[0]]
        twins = [
            [(job, each) for job in jobs for each in self.side(job).twins(job, command)]
            for jobs, command in zip(pair, (new, old), strict=True)
        ]
        ran, runs = (any_of(*(self.reaches(job, each) for job, each in found)) for found in twins)
        counted, counts = (any_of(*(self.counts(job, each) for job, each in found)) for found in twins)
        for change, verb, when in one_way_or_the_other(negate(counted), negate(counts), "passes when a command fails"):
            yield from difference(Aspect.FAILURE, change, all_of(ran, runs, when), verb)
        for change, verb, when in one_way_or_the_other(ran, runs, "runs a command"):
            if not any(each.is_tested for found in twins for _, each in found):
                yield from difference(Aspect.RUNS, change, all_of(self.both(pair), when), verb)

    def counts(self, job: Job, command: Command) -> Condition:
        """When the command runs, and its failure would fail the run."""
        allowed = (self.side(job).condition(start.condition) for start in job.starts if start.allow_failure is True)
        return FALSE if command.is_tolerated else all_of(self.reaches(job, command), negate(any_of(*allowed)))

    @cached_property
    def pair_of(self) -> dict[Job, Pair]:
        return {job: pair for pair in self.pairs for job in pair.old}

    def placement_changes(self, link: Pair) -> Iterator[Difference]:
        (old,), (new,) = link
        if not old.placements or not new.placements or not self.work(old):
            return
        yield from self.line_changes(
            link, self.lines.replacements(self.labels(old), self.labels(new), self.both(link)), self.both(link)
        )
        for own, other, change in ((old, new, Change.REMOVED), (new, old, Change.ADDED)):
            for line in self.surroundings(own):
                when = all_of(self.both(link), line.condition)
                if not self.mentions(other, self.side(own), own, line.text) and self.solver.possible(when):
                    sides = ([line], []) if own is old else ([], [line])
                    yield Difference(link, Aspect.PLACEMENT, change, when, "", *sides, line.span)

    def surroundings(self, job: Job) -> Iterator[Line]:
        """Each image, option of `docker run` and scheduler setting that the job asks for."""
        side = self.side(job)
        for (aspect, name), lines in side.facets(job).items():
            if aspect is Aspect.PLACEMENT and name.split()[0] in (
                "image",
                "scheduler",
                "services",
                "pod",
                "dockerfile",
            ):
                yield from lines
        containers = [(side.condition(each.when), each.container) for each in job.placements if each.container]
        for line in side.steps(job):
            if isinstance(line.step, ir.InContainer):
                containers.append((line.condition, line.step.container))
                if image := line.step.container.image:
                    yield Line(Aspect.PLACEMENT, "image", side.text(image), image.span, line.condition)
        for when, container in containers:
            arguments = side.text(container.arguments) if container.arguments else Text((), container.span)
            for option in re.finditer(DOCKER_OPTION, arguments.shown):
                yield Line(Aspect.PLACEMENT, "docker arguments", arguments.slice(*option.span()), arguments.span, when)

    def mentions(self, job: Job, side: SharedTerms, owner: Job, text: Text) -> bool:
        """Whether the job has another's text: in its own placement, in a command, or left to its runner."""
        wanted = side.reading(owner)[0]
        has_registry = any(each.container and "registryUrl" in each.container.settings for each in owner.placements)
        if (job, has_registry) not in self._mentioned:
            self._mentioned[job, has_registry] = self.mentioned(job, has_registry)
        placed, prose = self._mentioned[job, has_registry]
        for form in wanted.forms(wanted.script(text)):
            holders = prose
            for word in (f" {word}" for word in _words(form)):
                holders = [other for other in holders if word in other]
            if holders or any(may_be_same(form, other) for other in placed):
                return True
        return False

    def mentioned(self, job: Job, has_registry: bool) -> tuple[set[str], list[str]]:
        """The texts of the job's placement, and all its texts, each after a space."""
        reader, commands = self.side(job).reading(job)
        placed = {form for line in self.surroundings(job) for form in reader.forms(reader.script(line.text))}
        carried = [self.glossary.docker_arguments(placement) or "" for placement in job.placements]
        prose = placed.union(*(each.forms for each in commands), *map(reader.forms, carried))
        if has_registry:
            prose |= {re.sub(r"(?<!\S)[^\s/]+/", "", form) for form in prose}  # Jenkins names the registry apart
        return placed, [f" {form}" for form in prose]

    def start_changes(self, link: Pair) -> Iterator[Difference]:
        (old,), (new,) = link
        ways = [self.ways_to_start(job) for job in (old, new)]
        scripts = " ".join(
            line.text.shown for job in (old, new) for line in self.side(job).steps(job) if line.is_command
        )
        for way in ways[0] | ways[1]:
            if way.startswith("has ") and re.search(_IN_SHELL[way.split()[1]], scripts):
                continue
            before, after = (any_of(*each.get(way, ())) for each in ways)
            for change, summary, when in one_way_or_the_other(before, after, way):
                if self.solver.possible(when := all_of(self.both(link), when)):
                    aspect = Aspect.START if way.startswith(("waits", "starts")) else Aspect.FAILURE
                    yield Difference(link, aspect, change, when, summary, span=old.span)

    def ways_to_start(self, job: Job) -> dict[str, list[Condition]]:
        side, ways = self.side(job), dict[str, list[Condition]]()
        for start in job.starts:
            names = ["waits for a person"] * start.manual + [f"starts {_STARTS[start.when]}"] * (
                start.when is not When.ON_SUCCESS
            )
            for name in names:
                ways.setdefault(name, []).append(side.condition(start.condition))
        for line in side.steps(job):
            if isinstance(line.step, ir.Approval):
                ways.setdefault("waits for a person", []).append(line.condition)
            elif isinstance(line.step, ir.Timeout | ir.Retry) and has_commands(line.step):
                ways.setdefault(f"has {line.shown.split(',')[0]}", []).append(line.condition)
        return ways

    def variable_changes(self, link: Pair) -> Iterator[Difference]:
        """One that a single side has is left alone if its commands read it, since they are compared filled in."""
        (old,), (new,) = link
        for own, other, change in ((old, new, Change.REMOVED), (new, old, Change.ADDED)) if self.work(old) else ():
            (reader, commands), (twin, _) = self.side(own).reading(own), self.side(other).reading(other)
            is_in_sight = not any(isinstance(line.step, ir.Unknown) for line in self.side(other).steps(other))
            for name, (line, *_) in self.side(own).variables(own).items():
                if name in self.old.declared or name.startswith(_RUNNER_VARIABLES) or ANYTHING in reader.values[name]:
                    continue
                theirs = self.side(other).variables(other).get(name, [])
                if name in twin.values:
                    forms = reader.forms(reader.values[name])
                    if own is old and not any(may_be_same(a, b) for a in forms for b in twin.forms(twin.values[name])):
                        yield Difference(
                            link, Aspect.ENVIRONMENT, Change.CHANGED, self.both(link), "", [line], theirs, line.span
                        )
                elif reader.values[name] and is_in_sight and not _is_only_spliced(name, own, commands):
                    sides = ([line], []) if own is old else ([], [line])
                    yield Difference(link, Aspect.ENVIRONMENT, change, self.both(link), "", *sides, line.span)

    def artifact_changes(self, pair: Pair, both: Condition) -> Iterator[Difference]:
        old, new = ([entry for job in jobs for entry in self.kept_paths(job)] for jobs in pair)
        copies = [form for job in pair.new for each in self.new.commands(job) for form in each.forms if _COPIED in form]
        for own, other, change in ((old, new, Change.REMOVED), (new, old, Change.ADDED)):
            for path, line in own:
                if any(all(word in form for word in _words(path)) for form in copies) or (
                    copies and _COPIED in f"{path}/"
                ):
                    continue
                is_kept = any(
                    may_be_same(path, each) or each.endswith(f"/{path}") or path.endswith(f"/{each}")
                    for each, _ in other
                )
                # Backslashes that came in through a variable are gone, as quoting.
                is_kept = is_kept or any(path.replace("/", "") == each.replace("/", "") for each, _ in other)
                is_passed_on = isinstance(line.step, ir.Stash) or (
                    isinstance(line.step, ir.Report) and line.step.format == "dotenv"
                )
                if not is_kept and not is_passed_on and self.solver.possible(when := all_of(both, line.condition)):
                    sides = ([line], []) if own is old else ([], [line])
                    yield Difference(pair, Aspect.ARTIFACTS, change, when, "", *sides, line.span)

    def kept_paths(self, job: Job) -> Iterator[tuple[str, Line]]:
        side = self.side(job)
        reader = side.reading(job)[0]
        for line in side.steps(job):
            for path in line.step.paths if isinstance(line.step, ir.Archive | ir.Report | ir.Stash) else ():
                text = reader.forms(
                    reader.script(side.text(path)).replace("\\", "/").replace("$env:", "$").replace("${env}:", "$")
                )[-1]
                for part in re.split(r",(?![^{]*\})", text):
                    plain = re.sub(r"^(?:\./|\$\{\w+\}/)|/+(?:\*\*(?:/\*)?)?$", "", part.strip())
                    yield re.sub(r"\$\{env\}:\w+|\{[^}]*,[^}]*\}|\[[^\]/]+\]|\?|^(?:\.|\*\*)?$", ANYTHING, plain), line


def _words(form: str) -> list[str]:
    return form.replace(ANYTHING, " ").split()


def _is_only_spliced(name: str, job: Job, commands: list[Command]) -> bool:
    return name in job.axes or any(f"${{{name}}}" in command.forms[0] for command in commands)


def _has_no_counterpart(line: Line) -> bool:
    step = line.step
    if isinstance(step, ir.Action | ir.Wrapper):
        return step.name not in _HOUSEKEEPING
    return isinstance(step, ir.Downstream | ir.Locked | ir.SetResult | ir.Loop)
