"""The account of a migration: what became of each part of the source."""

from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from cilint.ir.source import Span
from cilint.records import record


class Status(StrEnum):
    EXACT = "exact"
    APPROXIMATE = "approximate"
    SETUP = "setup"
    MANUAL = "manual"


class Subject(StrEnum):
    LABEL = "label"  # all of placement: labels, images, devices, pods, schedulers
    GUARD = "guard"
    COMMAND = "command"
    ARTIFACT = "artifact"
    SECRET = "secret"
    VARIABLE = "variable"
    ORDER = "order"
    FAILURE = "failure"  # retries, timeouts and what a failure does
    SETTING = "setting"


class Row(NamedTuple):
    subject: Subject
    status: Status
    span: Span
    note: str = ""  # how it differs, what to set up, or why it is not translated
    snippet: str = ""  # text to paste when setting up, such as a runner's `config.toml` section


class Ledger:
    def __init__(self) -> None:
        self.jobs_by_row: dict[Row, set[str]] = {}  # the source jobs that each row is about; none for all of them

    def add(self, row: Row, *jobs: str) -> None:
        self.jobs_by_row.setdefault(row, set()).update(jobs)

    @property
    def rows(self) -> list[Row]:
        return sorted(self.jobs_by_row, key=lambda row: (row.span.source.path, row.span.start))

    @property
    def has_manual_work(self) -> bool:
        return any(row.status is Status.MANUAL for row in self.jobs_by_row)


@record
class RowWriter:
    """Writes rows on behalf of some of the source's jobs."""

    ledger: Ledger
    jobs: tuple[str, ...] = ()

    def exact(self, subject: Subject, span: Span, note: str = "") -> None:
        self.ledger.add(Row(subject, Status.EXACT, span, note), *self.jobs)

    def approximate(self, subject: Subject, span: Span, note: str) -> None:
        self.ledger.add(Row(subject, Status.APPROXIMATE, span, note), *self.jobs)

    def setup(self, subject: Subject, span: Span, note: str, snippet: str = "") -> None:
        self.ledger.add(Row(subject, Status.SETUP, span, note, snippet), *self.jobs)


@record
class Migration:
    text: str
    ledger: Ledger
    # Each source job, and the jobs of the output that do its work, by the names that reading the output gives.
    jobs: dict[str, tuple[str, ...]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # each derived or renamed label, and the expression it means
