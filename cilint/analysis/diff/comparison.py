"""The comparison of two pipelines of one platform."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property

from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Diff, Difference, Pair
from cilint.analysis.diff.matching import match_jobs, own_name
from cilint.analysis.diff.parameters import compare_parameters
from cilint.analysis.diff.sequences import Edits, Lines
from cilint.analysis.diff.side import Side
from cilint.analysis.diff.unknowns import Unknowns
from cilint.analysis.facets import Facets, setting_facets
from cilint.analysis.outline import END, Aspect, Line
from cilint.analysis.reasons import Reason
from cilint.analysis.view import child_of
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of, negate
from cilint.ir.describe import describe, describe_briefly
from cilint.ir.pipeline import Job, Pipeline
from cilint.ir.scenario import Scenario
from cilint.ir.solver import Solver

LONGEST_HEADING = 300
_OWN_NAME = ("CI_JOB_NAME", "STAGE_NAME")


class Comparison:
    only_losses = False  # whether to leave out doubts, and the waits and commands that the new side adds

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.solver = Solver.for_pipeline(old.pipeline, new.pipeline)
        self.lines = Lines(self.solver)
        self.given = old.circumstances.given
        self.notes: list[Reason] = []
        self._sides = {job: side for side in (old, new) for job in side.pipeline.jobs}
        self._witnesses: dict[Condition, Scenario] = {}

    def run(self, done: set[Pipeline] | None = None) -> Diff:
        """`done` holds the child pipelines that have been compared, since one may start itself."""
        diff = Diff(self.differences(), self.notes, len(self.pairs))
        for difference in diff.differences:
            self.illustrate(difference)
        self.add_children(diff, set() if done is None else done)
        return diff

    def differences(self) -> list[Difference]:
        unknowns = Unknowns(self.old, self.new)
        found = [*self.whole_pipeline(), *unknowns.out_of_sight(self.notes)]
        for pair in self.pairs:
            found += self.presence_changes(pair)
            if self.solver.possible(both := self.both(pair)):
                changes = [*self.job_changes(pair, both), *self.order_changes(pair, both)]
                doubts = self.doubts(unknowns, pair, both, is_same=not changes)
                found += changes + [doubt for doubt in doubts if self.solver.possible(doubt.condition)]
        return found

    def doubts(self, unknowns: Unknowns, pair: Pair, both: Condition, is_same: bool) -> Iterator[Difference]:
        return unknowns.within(pair, both, is_same)

    def add_children(self, diff: Diff, done: set[Pipeline]) -> None:
        """Compares the child pipelines that jobs on both sides start."""
        starts: dict[tuple[Pipeline | None, Pipeline | None], list[Pair]] = {}
        for pair in self.pairs:
            if pair.old and pair.new and self.solver.possible(self.both(pair)):
                children = child_of(self.old.pipeline, pair.old[0]), child_of(self.new.pipeline, pair.new[0])
                starts.setdefault(children, []).append(pair)
        for (old, new), pairs in starts.items():
            if old in done and new in done:
                continue
            if old and new:
                done |= {old, new}
                circumstances = replace(self.old.circumstances, given=any_of(*map(self.both, pairs)))
                inner = Comparison(Side(old, circumstances, new), Side(new, circumstances, old)).run(done)
                for difference in inner.differences:
                    difference.parents = (pairs[0].name, *difference.parents)
                diff.differences += inner.differences
                diff.notes += inner.notes
                diff.jobs += inner.jobs
            elif old or new:
                summary = "starts a child pipeline that could be read on one side only"
                diff.differences.append(Difference(pairs[0], Aspect.UNKNOWN, Change.CHANGED, self.given, summary))

    def presence(self, *jobs: Job) -> Condition:
        """When any of the jobs runs."""
        return any_of(*(self._sides[job].presence(job) for job in jobs))

    def both(self, pair: Pair) -> Condition:
        return all_of(self.given, self.presence(*pair.old), self.presence(*pair.new))

    @cached_property
    def pairs(self) -> list[Pair]:
        """Those of which either side runs in some scenario."""
        positions = {job: index for side in (self.old, self.new) for index, job in enumerate(side.pipeline.jobs)}
        pairs = [
            pair
            for pair in self.match()
            if self.solver.possible(all_of(self.given, self.presence(*pair.old, *pair.new)))
        ]
        return sorted(pairs, key=lambda pair: (positions[(pair.new or pair.old)[0]], bool(pair.new)))

    def match(self) -> list[Pair]:
        return match_jobs(self.old.pipeline.jobs, self.new.pipeline.jobs, self.work, self.place)

    def work(self, job: Job) -> tuple[Hashable, ...]:
        return tuple(self.lines.key(line) for line in self._sides[job].steps(job) if line.verb != END)

    def place(self, job: Job) -> tuple[Hashable, ...]:
        return tuple(map(self.lines.key, self.labels(job)))

    def labels(self, job: Job) -> list[Line]:
        return self._sides[job].facets(job).get((Aspect.PLACEMENT, "label"), [])

    def whole_pipeline(self) -> Iterator[Difference]:
        old, new = (setting_facets(side, side.pipeline.settings) for side in (self.old, self.new))
        yield from self.facet_changes(WHOLE_PIPELINE, old, new, self.given)
        yield from compare_parameters(self.old, self.new, self.pairs, self.notes)

    def presence_changes(self, pair: Pair) -> Iterator[Difference]:
        old, new = self.presence(*pair.old), self.presence(*pair.new)
        cases = ((Change.REMOVED, "no longer runs", old, new, pair.old), (Change.ADDED, "now runs", new, old, pair.new))
        for change, summary, present, absent, jobs in cases if old != new else ():
            if self.solver.possible(when := all_of(self.given, present, negate(absent))):
                labels = [
                    line
                    for job in jobs
                    for line in self.labels(job)
                    if self.solver.possible(all_of(when, line.condition))
                ]
                removed, added = (labels, []) if change is Change.REMOVED else ([], labels)
                yield Difference(
                    pair, Aspect.RUNS, change, when, summary, removed, added, (pair.new or pair.old)[0].span
                )

    def job_changes(self, pair: Pair, both: Condition) -> Iterator[Difference]:
        (old,), (new,) = pair
        yield from self.facet_changes(pair, self.old.facets(old), self.new.facets(new), both)
        before, after = self.old.steps(old), self.new.steps(new)
        if not self.lines.are_identical(before, after):
            yield from self.line_changes(pair, self.lines.edits(before, after, both), both)
        yield from self.delivery_changes(pair, both)
        lacking = self.old.order.lacks_a_need(old), self.new.order.lacks_a_need(new)
        for change, summary, when in one_way_or_the_other(
            *lacking, "stops the pipeline from being created, by needing a job that is left out"
        ):
            if self.solver.possible(when := all_of(both, when)):
                yield Difference(pair, Aspect.ORDER, change, when, summary, span=new.span)
        if own_name(old) != own_name(new):
            if any(name in line.text.shown for line in self.new.lines(new) for name in _OWN_NAME):
                summary = f"was called {old.name}, and reads its own name"
                yield Difference(pair, Aspect.ENVIRONMENT, Change.CHANGED, both, summary, span=new.span)
            else:
                self.notes.append(Reason(f"{old.name} is now called {new.name}", new.span))

    def facet_changes(self, pair: Pair, old: Facets, new: Facets, both: Condition) -> Iterator[Difference]:
        for name in old | new:
            before, after = old.get(name, []), new.get(name, [])
            if not self.lines.are_identical(before, after):
                yield from self.line_changes(pair, self.lines.replacements(before, after, both), both)

    def line_changes(self, pair: Pair, edits: Edits, both: Condition) -> Iterator[Difference]:
        for when, removed, added in edits:
            lines = [line for line in (*added, *removed) if line.verb != END] or [*added, *removed]
            aspect = Aspect.COMMANDS if any(line.is_command for line in lines) else lines[0].aspect
            change = Change.CHANGED if removed and added else Change.ADDED if added else Change.REMOVED
            yield Difference(pair, aspect, change, all_of(both, when), "", removed, added, lines[0].span)

    @cached_property
    def _pairs_by_name(self) -> tuple[dict[str, Pair], dict[str, Pair]]:
        """The pairs that have both sides, by the names of their old jobs and of their new ones."""
        whole = [pair for pair in self.pairs if pair.old and pair.new]
        return {job.name: pair for pair in whole for job in pair.old}, {
            job.name: pair for pair in whole for job in pair.new
        }

    def _neighbours(self, pair: Pair, index: int) -> list[Pair]:
        """The nearest pairs that one side of this one waits for."""
        side, by_name = (self.old, self.new)[index], self._pairs_by_name[index]
        pending = dict.fromkeys(name for job in pair[index] for name in side.order.edges(job.name))
        names = list(pending)
        for name in names:
            if name not in by_name or not self.solver.possible(self.both(by_name[name])):
                names += [other for other in side.order.edges(name) if other not in pending]
                pending |= dict.fromkeys(side.order.edges(name))
        return [by_name[name] for name in names if name in by_name]

    def order_changes(self, pair: Pair, both: Condition) -> Iterator[Difference]:
        for other in self.order_candidates(pair):
            new = self.new.order.any_waits(pair.new, other.new)
            if other == pair or (new is TRUE and self.only_losses):
                continue
            old = self.old.order.any_waits(pair.old, other.old)
            for change, summary, when in one_way_or_the_other(old, new, "waits for")[: 1 if self.only_losses else 2]:
                if self.solver.possible(when := all_of(both, self.both(other), when)):
                    yield Difference(pair, Aspect.ORDER, change, when, summary, span=pair.new[0].span, other=other)

    def order_candidates(self, pair: Pair) -> list[Pair]:
        """If what waits for what has changed at all, it has between some job and one of these."""
        old, new = ([self._sides[job].order.as_written(job) for job in jobs] for jobs in pair)
        if old == new and self.old.pipeline.platform is self.new.pipeline.platform:
            return []
        found = [*self._neighbours(pair, 0), *self._neighbours(pair, 1)]
        for side, jobs, by_name in zip((self.old, self.new), pair, self._pairs_by_name, strict=True):
            # Stage order also waits for the earlier jobs that a neighbour with `needs` does not.
            for job in jobs:
                if side.order.with_needs and any(needs is None for _, needs in side.order.cases(job)):
                    found += [by_name[name] for name in side.order.earlier(job) if name in by_name]
        return list(dict.fromkeys(found))

    def delivery_changes(self, pair: Pair, both: Condition) -> Iterator[Difference]:
        """Whose files the job finds: as artifacts, or left in the workspace that it shares."""
        deliveries: dict[tuple[str, Pair | str], list[Condition]] = {}
        for index, side in enumerate((self.old, self.new)):
            job, by_name = pair[index][0], self._pairs_by_name[index]
            for name, when in side.order.receives(job).items():
                if name in by_name or name not in side.order.jobs:
                    deliveries.setdefault(("receives the artifacts of", by_name.get(name, name)), [FALSE, FALSE])[
                        index
                    ] = when
            if sharer := self._sharers[index].get(job):
                deliveries.setdefault(("shares the workspace of", sharer), [FALSE, FALSE])[index] = TRUE
        for (verb, other), (old, new) in deliveries.items():
            for change, summary, when in one_way_or_the_other(old, new, verb):
                if isinstance(other, str):
                    yield Difference(pair, Aspect.ARTIFACTS, change, both, f"{summary} {other}", span=pair.new[0].span)
                elif self.solver.possible(when := all_of(both, self.both(other), when)):
                    yield Difference(pair, Aspect.ARTIFACTS, change, when, summary, span=pair.new[0].span, other=other)

    @cached_property
    def _sharers(self) -> tuple[dict[Job, Pair], dict[Job, Pair]]:
        """On each side, the pair that had a job's workspace last."""
        found: tuple[dict[Job, Pair], dict[Job, Pair]] = ({}, {})
        for index in (0, 1):
            last: dict[int | None, Pair] = {}
            for pair in self.pairs:
                if (
                    pair[index]
                    and (job := pair[index][0]).workspace is not None
                    and self.solver.possible(self.both(pair))
                ):
                    if job.workspace in last:
                        found[index][job] = last[job.workspace]
                    last[job.workspace] = pair
        return found

    @cached_property
    def _taken_for_granted(self) -> Condition:
        """That there is a pipeline at all."""
        sides = (self.old, self.new)
        exists = (side.condition(side.pipeline.trigger.condition) if side.pipeline.trigger else TRUE for side in sides)
        return all_of(self.given, any_of(*exists))

    def illustrate(self, difference: Difference) -> None:
        condition = difference.condition
        is_inside = difference.aspect is not Aspect.RUNS and difference.pair.old and difference.pair.new
        obvious = self.both(difference.pair) if is_inside else self._taken_for_granted
        if difference.other:
            obvious = all_of(obvious, self.both(difference.other))
        when = self.solver.for_reading(condition, obvious)
        difference.when = "" if when is TRUE else describe(when)
        difference.briefly = "" if when is TRUE else describe_briefly(when, LONGEST_HEADING)
        if condition not in self._witnesses:
            self._witnesses[condition] = self.solver.witness(condition) or Scenario(real=False)
        difference.witness = self._witnesses[condition]


def one_way_or_the_other(old: Condition, new: Condition, verb: str) -> tuple[tuple[Change, str, Condition], ...]:
    if old == new:
        return ()
    return (Change.REMOVED, f"no longer {verb}", all_of(old, negate(new))), (
        Change.ADDED,
        f"now {verb}",
        all_of(new, negate(old)),
    )
