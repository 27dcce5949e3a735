"""Compares a migration with its source, as `cilint diff` would, and holds the ledger to account for each difference."""

import re
from functools import cached_property

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.crossing import Crossing
from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Difference, Pair
from cilint.analysis.diff.terms import is_beyond
from cilint.analysis.outline import Aspect
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    TRUE,
    AnyOf,
    Atom,
    Changed,
    Condition,
    Equals,
    Exists,
    atoms,
    bound,
)
from cilint.ir.describe import describe_scenario
from cilint.ir.labels import parse_label, show_label
from cilint.ir.pipeline import Job, Pipeline, Platform, When
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.migrations.glossary import glossary_for
from cilint.migrations.ledger import Migration, Row, Status, Subject

MOST_REPORTED = 20
_PART_OF_A_STAGE = r"(?: (?:catch|finally|post \w+))?(?: \(\d+\))?$"  # how the jobs of one Jenkins stage are told apart
_SUBJECTS = {
    Aspect.START: (Subject.GUARD, Subject.ORDER, Subject.FAILURE),
    Aspect.PLACEMENT: (Subject.LABEL,),
    Aspect.ORDER: (Subject.ORDER,),
    Aspect.ENVIRONMENT: (Subject.VARIABLE, Subject.SECRET),
    Aspect.ARTIFACTS: (Subject.ARTIFACT,),
    Aspect.FAILURE: (Subject.FAILURE,),
    Aspect.SETTINGS: (Subject.VARIABLE, Subject.SECRET, Subject.SETTING),
}


def unexplained(source: Pipeline, output: Pipeline, migration: Migration) -> list[str]:
    """Each difference that no row of the ledger accounts for, in a sentence."""
    glossary = glossary_for(source, output, {})
    glossary.labels = migration.labels
    glossary.old_labels = {
        tag: meant for tag, meant in glossary.old_labels.items() if tag not in migration.labels.values()
    }
    is_jenkins = output.platform is Platform.JENKINS
    parts: dict[str, list[str]] = {}
    for job in output.jobs:
        for name in {job.name, re.sub(_PART_OF_A_STAGE, "", job.name) if is_jenkins else job.name}:
            parts.setdefault(name, []).append(job.name)
    jobs = {job: tuple(part for name in names for part in parts.get(name, ())) for job, names in migration.jobs.items()}
    crossing = Crossing(source, output, Circumstances(), glossary, jobs)
    account = _Account(crossing, migration)
    found = [
        f"{job}: the output lacks its job {name}"
        for job, names in migration.jobs.items()
        for name in names
        if name not in parts and not account.may_lack(job)
    ]
    found += [_sentence(crossing, each) for each in crossing.differences() if not account.explains(each)]
    return list(dict.fromkeys(found))[:MOST_REPORTED]


def _sentence(crossing: Crossing, difference: Difference) -> str:
    crossing.illustrate(difference)
    pair = difference.pair
    name = "the pipeline" if pair == WHOLE_PIPELINE else " + ".join(job.name for job in pair.old or pair.new)
    old, new = (
        " ".join("; ".join(line.shown for line in lines).split())[:200]
        for lines in (difference.removed, difference.added)
    )
    what = difference.summary + (f" {difference.other.name}" if difference.other else "")
    if not what:
        what = f"`{old}` became `{new}`" if old and new else f"`{old}` is lost" if old else f"`{new}` is new"
    elif difference.is_quotation:
        what += f" (`{old}`)"
    return f"{name}: {what}" + (f", for example in {describe_scenario(difference.witness)}" if difference.when else "")


def _overlap(left: Span, right: Span | None) -> bool:
    return (
        right is not None
        and left.start < right.end
        and right.start < left.end
        and left.source.path == right.source.path
    )


def _only_fails_again(job: Job) -> bool:
    """Such as `post { failure { error '...' } }`, which changes nothing."""
    steps = (step for step, _ in ir.walk(job.steps) if not isinstance(step, ir.Block))
    is_after_failure = all(start.when is When.ON_FAILURE for start in job.starts)
    return is_after_failure and all(isinstance(step, ir.Fail | ir.Echo) for step in steps)


class _Account:
    def __init__(self, crossing: Crossing, migration: Migration) -> None:
        self.crossing = crossing
        self.solver = crossing.solver
        self.migration = migration
        self.rows_by_job: dict[str | None, list[Row]] = {}
        for row, jobs in migration.ledger.jobs_by_row.items():
            for job in (jobs or [None]) if row.status is not Status.EXACT else ():
                self.rows_by_job.setdefault(job, []).append(row)
        self.is_cut_short = any(unread.kind == "limit" for unread in crossing.new.pipeline.unread)

    @cached_property
    def in_output(self) -> set[Atom]:
        return set(atoms(AnyOf(tuple(map(self.crossing.presence, self.crossing.new.pipeline.jobs)))))

    def may_lack(self, job: str) -> bool:
        """A job fails where its manual work is, so what would have followed need not be read back."""
        return self.is_cut_short or any(row.status is Status.MANUAL for row in self.rows_by_job.get(job, ()))

    def explains(self, difference: Difference) -> bool:
        pair, aspect = difference.pair, difference.aspect
        if (pair.new and not pair.old) or aspect is Aspect.UNKNOWN or _only_adds(difference) or self.is_unread(pair):
            return True
        if pair.old and not pair.new and all(map(_only_fails_again, pair.old)):
            return True
        own = [row for job in pair.old for row in self.rows_by_job.get(job.name, ())]
        rows = own + self.rows_by_job.get(None, [])
        spans = [line.step.span if line.step else line.span for line in difference.removed]
        near = [row for span in set(spans) for row in rows if _overlap(row.span, span)]
        if aspect is Aspect.RUNS:
            is_stated = self.explains_guard(difference, own, rows)
        elif difference.removed and difference.removed[0].label is not None:
            is_stated = self.explains_label(difference, own + near)
        elif any(row.status is Status.MANUAL for row in own + near):
            is_stated = True
        elif aspect is Aspect.PLACEMENT and difference.removed[0].verb == "image":
            is_stated = any(row.subject is Subject.LABEL and row.status is Status.APPROXIMATE for row in near)
        elif aspect is Aspect.ARTIFACTS and isinstance(difference.removed[0].step, ir.Archive):
            is_stated = any(row.subject is Subject.ARTIFACT and row.status is Status.SETUP for row in near)
        elif aspect is Aspect.COMMANDS:
            is_stated = any(row.subject is Subject.COMMAND for row in near)
        elif aspect is Aspect.FAILURE and difference.is_quotation:
            is_stated = any(
                row.subject is Subject.FAILURE and not _is_about_a_limit(row, difference) for row in own + near
            )
        else:
            is_stated = any(row.subject in _SUBJECTS[aspect] for row in rows)
        return is_stated or not self.is_certain(difference, rows)

    def is_unread(self, pair: Pair) -> bool:
        """Whether the output is past a limit of its reader there, so that nothing can be said of it."""
        steps = (step for job in pair.new for step, _ in ir.walk(job.steps))
        return self.is_cut_short and (not pair.new or any(isinstance(step, ir.Unknown) for step in steps))

    def explains_label(self, difference: Difference, rows: list[Row]) -> bool:
        """Setting up a runner explains a narrower label, but never one that admits other machines."""
        old, new = (lines[0].label if lines else TRUE for lines in (difference.removed, difference.added))
        statuses = {row.status for row in rows if row.subject is Subject.LABEL}
        meanings = (old or TRUE, self.spelled_out(old or TRUE, difference.condition))
        return Status.MANUAL in statuses or (
            bool(statuses) and any(self.solver.implies(new or TRUE, meaning) for meaning in meanings)
        )

    def spelled_out(self, label: Condition, when: Condition) -> Condition:
        """The label with the value that a parameter must have there, which may be a whole expression."""
        for test in atoms(when):
            if isinstance(test, Equals) and test.value and self.solver.implies(when, test):
                span = self.crossing.old.pipeline.source.span(0, 0)
                before = show_label(label)
                after = before.replace(Text.hole(test.subject, span).shown, test.value)
                label = label if after == before else parse_label(Text.of(after, span))
        return label

    def explains_guard(self, difference: Difference, own: list[Row], rows: list[Row]) -> bool:
        """The ledger may say that a job runs less often or is gone, and more often only if its script has the guard."""
        if not difference.pair.new:
            return not any(map(self.crossing.work, difference.pair.old)) or any(
                row.subject is not Subject.LABEL for row in own
            )
        if difference.change is Change.REMOVED:
            return any(row.subject is Subject.GUARD or row.status is Status.MANUAL for row in rows)
        old, new = self.crossing.old, self.crossing.new
        work = [command for job in difference.pair.old for command in old.commands(job) if not command.is_plumbing]
        twins = (twin for job in difference.pair.new for command in work for twin in new.twins(job, command))
        return any(row.subject is Subject.GUARD for row in own) and all(twin.is_tested for twin in twins)

    def is_certain(self, difference: Difference, rows: list[Row]) -> bool:
        """Whether it shows in some real scenario, whatever the tests that cannot be compared come to."""
        manual = [row.span for row in rows if row.status is Status.MANUAL]

        old, new = (set(atoms(self.crossing.presence(*jobs))) for jobs in difference.pair)
        # Where one side computes a variable that the other is given, their tests of it do not look alike.
        unlike = {atom for atom in old ^ new if any(map(_is_predefined, subjects_of(atom)))} if new - old else set()

        def is_loose(atom: Atom) -> bool:
            if isinstance(atom, Changed | Exists) and atom not in self.in_output:
                return any(row.subject is Subject.GUARD and _overlap(row.span, atom.span) for row in rows)
            return atom in unlike or is_beyond(atom) or any(_overlap(span, atom.span) for span in manual)

        # One that shows whenever the job runs needs only that the job may run.
        is_inside = difference.pair.new and difference.aspect not in (Aspect.RUNS, Aspect.START)
        is_constant = is_inside and self.solver.implies(self.crossing.both(difference.pair), difference.condition)
        witness = self.solver.witness(
            difference.condition if is_constant else bound(difference.condition, is_loose, is_upper=False)
        )
        return witness is not None and witness.real


def _is_predefined(reference: Reference) -> bool:
    return reference.kind is Kind.VARIABLE and reference.name.startswith(("CI_", "GITLAB_", "BRANCH_", "CHANGE_"))


def _is_about_a_limit(row: Row, difference: Difference) -> bool:
    """A row on a timeout or a retry says nothing of whether a failure counts."""
    scopes = (scope for line in difference.removed for scope in line.scopes)
    limits = (scope.span for scope in scopes if isinstance(scope.step, ir.Timeout | ir.Retry))
    return any(span.source is row.span.source and span.start == row.span.start for span in limits)


def _only_adds(difference: Difference) -> bool:
    """What a migration adds for its own needs, or makes stricter, can make it neither wider nor greener."""
    if difference.aspect is Aspect.FAILURE:
        return (difference.change is Change.REMOVED) == difference.is_quotation
    if difference.aspect is Aspect.START:
        return (difference.change is Change.ADDED) != ("even after" in difference.summary)
    return difference.change is Change.ADDED and difference.aspect is not Aspect.RUNS
