"""The outcome of a comparison."""

from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from cilint.analysis.outline import Aspect, Line
from cilint.analysis.reasons import Reason
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.pipeline import Job
from cilint.ir.scenario import Scenario
from cilint.ir.source import Span
from cilint.records import record


class Pair(NamedTuple):
    """Jobs that do the same work. Across platforms one may stand for several; a side is empty if it has none."""

    old: tuple[Job, ...]
    new: tuple[Job, ...]

    @property
    def name(self) -> str:
        return " + ".join(job.name for job in self.new or self.old)


WHOLE_PIPELINE = Pair((), ())


class Change(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


@record
class Difference:
    pair: Pair
    aspect: Aspect
    change: Change
    condition: Condition  # exactly the scenarios in which it shows
    summary: str = ""  # a sentence about the job without its subject, if the lines do not say it all
    removed: list[Line] = field(default_factory=list)
    added: list[Line] = field(default_factory=list)
    span: Span | None = None
    other: Pair | None = None  # for order, the job that is waited for
    is_quotation: bool = False  # the removed line is only what the summary speaks of
    parents: tuple[str, ...] = ()  # the jobs that start the child pipeline which it is in
    when: str = ""  # the condition in words, less what goes without saying; empty for always
    briefly: str = ""  # the same, or only what it reads if it is long
    witness: Scenario = field(default_factory=Scenario)

    @property
    def is_certain(self) -> bool:
        return self.aspect is not Aspect.UNKNOWN and self.witness.real


@record
class Diff:
    differences: list[Difference]
    notes: list[Reason]  # what changed without changing a run, and what is out of sight on both sides
    jobs: int  # how many run in some scenario

    def add_refusals(self, old: list[Reason], new: list[Reason]) -> None:
        """Takes in why the platform would refuse each side."""
        if old and new:
            self.notes.append(Reason(f"both sides {new[0].text}", new[0].span))
        elif old or new:
            change, reason = (Change.ADDED, new[0]) if new else (Change.REMOVED, old[0])
            summary = f"the {'new' if new else 'old'} one {reason.text}"
            self.differences.insert(
                0, Difference(WHOLE_PIPELINE, Aspect.SETTINGS, change, TRUE, summary, span=reason.span)
            )
