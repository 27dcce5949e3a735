"""Writes ledger rows on behalf of one job."""

from cilint.ir.source import Span
from cilint.migrations.ledger import Ledger, Row, Status, Subject
from cilint.records import record


class UntranslatableError(Exception):
    """Something has no faithful form on GitLab. Its argument says why, as a clause."""


@record
class Account:
    ledger: Ledger
    jobs: tuple[str, ...] = ()  # the source's

    def exact(self, subject: Subject, span: Span, note: str = "") -> None:
        self.ledger.add(Row(subject, Status.EXACT, span, note), *self.jobs)

    def approximate(self, subject: Subject, span: Span, note: str) -> None:
        self.ledger.add(Row(subject, Status.APPROXIMATE, span, note), *self.jobs)

    def setup(self, subject: Subject, span: Span, note: str, snippet: str = "") -> None:
        self.ledger.add(Row(subject, Status.SETUP, span, note, snippet), *self.jobs)

    def manual(self, subject: Subject, span: Span, reason: str) -> None:
        self.ledger.add(Row(subject, Status.MANUAL, span, f"Not translated: {reason.rstrip('.')}."), *self.jobs)


def excerpt(code: str) -> str:
    """Code as a ledger note quotes it."""
    line = " ".join(code.split())
    return f"`{line[:57]}...`" if len(line) > 60 else f"`{line}`"
