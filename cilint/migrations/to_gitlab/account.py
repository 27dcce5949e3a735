"""Writes ledger rows on behalf of one job."""

from cilint.ir.source import Span
from cilint.migrations.ledger import Row, RowWriter, Status, Subject


class UntranslatableError(Exception):
    """Something has no faithful form on GitLab. Its argument says why, as a clause."""


class Account(RowWriter):
    def manual(self, subject: Subject, span: Span, reason: str) -> None:
        self.ledger.add(Row(subject, Status.MANUAL, span, f"Not translated: {reason.rstrip('.')}."), *self.jobs)
