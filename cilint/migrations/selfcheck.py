"""Compares a migration with its source, as `cilint diff` would, and holds the ledger to account for each difference."""

import re
from collections.abc import Callable

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.crossing import Crossing
from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Difference
from cilint.analysis.outline import Aspect
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    TRUE,
    All,
    Atom,
    Changed,
    Condition,
    Exists,
    Junction,
    Not,
    Opaque,
    all_of,
    any_of,
    atoms,
    constant,
    negate,
)
from cilint.ir.describe import describe_scenario
from cilint.ir.pipeline import Pipeline
from cilint.ir.references import Kind
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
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
    parts: dict[str, list[str]] = {}
    for job in output.jobs:
        for name in {job.name, re.sub(_PART_OF_A_STAGE, "", job.name)}:
            parts.setdefault(name, []).append(job.name)
    is_cut_short = any(unread.kind == "limit" for unread in output.unread)
    jobs = {job: tuple(part for name in names for part in parts.get(name, ())) for job, names in migration.jobs.items()}
    crossing = Crossing(source, output, Circumstances(), glossary, jobs)
    account = _Account(crossing, migration)
    found = [
        f"{job}: the output lacks its job {name}"
        for job, names in migration.jobs.items()
        for name in names
        if name not in parts and not is_cut_short and not account.has_manual_work(job)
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
        and left.source.path == right.source.path
        and left.start < right.end
        and right.start < left.end
    )


class _Account:
    def __init__(self, crossing: Crossing, migration: Migration) -> None:
        self.crossing = crossing
        self.solver = crossing.solver
        self.migration = migration
        self.rows_by_job: dict[str | None, list[Row]] = {}
        for row, jobs in migration.ledger.jobs_by_row.items():
            for job in (jobs or [None]) if row.status is not Status.EXACT else ():
                self.rows_by_job.setdefault(job, []).append(row)

    def rows(self, difference: Difference) -> list[Row]:
        names = (job.name for job in difference.pair.old)
        return [row for name in (None, *names) for row in self.rows_by_job.get(name, ())]

    def has_manual_work(self, job: str) -> bool:
        return any(row.status is Status.MANUAL for name in (None, job) for row in self.rows_by_job.get(name, ()))

    def explains(self, difference: Difference) -> bool:
        aspect, change, rows = difference.aspect, difference.change, self.rows(difference)
        if not difference.pair.old and difference.pair != WHOLE_PIPELINE:
            return True  # a job that the migration adds for its own needs
        if self.is_unread(difference):
            return True
        if aspect is Aspect.RUNS:
            return self.explains_guard(difference, rows)
        if aspect is Aspect.UNKNOWN or _only_adds(difference):
            return True
        if difference.removed and difference.removed[0].label is not None:
            return self.explains_label(difference, rows)
        spans = [line.step.span if line.step else line.span for line in difference.removed]
        near = [row for row in rows if any(_overlap(row.span, span) for span in spans)]
        if any(row.status is Status.MANUAL for row in rows):
            return True  # the job fails where the manual work is, and what would have followed need not be there
        if aspect is Aspect.COMMANDS:
            return any(row.subject is Subject.COMMAND for row in near) or not self.is_real(difference.condition)
        if aspect is Aspect.FAILURE and difference.is_quotation:
            limits = [
                scope.span
                for line in difference.removed
                for scope in line.scopes
                if isinstance(scope.step, ir.Timeout | ir.Retry)
            ]
            rows = [
                row
                for row in rows
                if not any(span.source is row.span.source and span.start == row.span.start for span in limits)
            ]
        return any(row.subject in _SUBJECTS[aspect] for row in rows) or (
            change is Change.REMOVED and not self.is_real(difference.condition)
        )

    def is_unread(self, difference: Difference) -> bool:
        """Whether the output is past a limit of its reader there, so that nothing can be said of it."""
        if not any(unread.kind == "limit" for unread in self.crossing.new.pipeline.unread):
            return False
        steps = (step for job in difference.pair.new for step, _ in ir.walk(job.steps))
        return not difference.pair.new or any(isinstance(step, ir.Unknown) for step in steps)

    def explains_label(self, difference: Difference, rows: list[Row]) -> bool:
        """Setting up a runner explains a narrower label, but never one that admits other machines."""
        old, new = (lines[0].label if lines else TRUE for lines in (difference.removed, difference.added))
        statuses = {row.status for row in rows if row.subject is Subject.LABEL}
        if Status.MANUAL in statuses or not self.is_real(difference.condition):
            return True
        return bool(statuses) and self.solver.implies(new or TRUE, old or TRUE)

    def explains_guard(self, difference: Difference, rows: list[Row]) -> bool:
        pair = difference.pair
        if not pair.new and all(job.name in self.migration.jobs for job in pair.old):
            return not any(self.crossing.work(job) for job in pair.old) or any(
                row.subject is not Subject.LABEL for row in rows
            )
        manual = [row.span for row in rows if row.status is Status.MANUAL]
        stated = [row.span for row in rows if row.subject is Subject.GUARD]
        in_output = set(atoms(self.crossing.presence(*pair.new)))

        def is_loose(atom: Atom) -> bool:
            kinds = {subject.kind for subject in subjects_of(atom)}
            is_beyond = isinstance(atom, Opaque) or not kinds.isdisjoint((Kind.RUNTIME, Kind.UNKNOWN))
            is_computed = (
                isinstance(atom, Changed | Exists)
                and atom not in in_output
                and any(_overlap(span, atom.span) for span in stated)
            )
            return is_beyond or is_computed or any(_overlap(span, atom.span) for span in manual)

        certain = _bound(difference.condition, is_loose, is_upper=False)
        if difference.change is Change.REMOVED and stated:
            return True
        return not self.is_real(certain)

    def is_real(self, condition: Condition) -> bool:
        witness = self.solver.witness(condition)
        return witness is not None and witness.real


def _only_adds(difference: Difference) -> bool:
    """What a migration adds for its own needs, or makes stricter, can make it neither wider nor greener."""
    if difference.aspect is Aspect.FAILURE:
        return (difference.change is Change.REMOVED) == difference.is_quotation
    if difference.aspect is Aspect.START:
        return (difference.change is Change.ADDED) != ("even after" in difference.summary)
    return difference.change is Change.ADDED


def _bound(condition: Condition, is_loose: Callable[[Atom], bool], is_upper: bool) -> Condition:
    """The condition at its widest or its narrowest, whatever the loose atoms come to."""
    done: dict[tuple[int, bool], Condition] = {}

    def visit(part: Condition, upper: bool) -> Condition:
        if (id(part), upper) not in done:
            result = part
            if isinstance(part, Atom) and is_loose(part):
                result = constant(upper)
            elif isinstance(part, Not):
                result = negate(visit(part.operand, not upper))
            elif isinstance(part, Junction):
                result = (all_of if isinstance(part, All) else any_of)(*(visit(each, upper) for each in part.operands))
            done[id(part), upper] = result
        return done[id(part), upper]

    return visit(condition, is_upper)
