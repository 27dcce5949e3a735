"""What a reader or a rule found wrong, and how to mend it."""

from enum import StrEnum
from typing import NamedTuple

from cilint.ir.source import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Edit(NamedTuple):
    """Replaces the span. Write line ends as LF; they are saved in the file's own style."""

    span: Span
    text: str


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    safe: bool = False  # only if it deletes no text and cannot turn a green build red


class Related(NamedTuple):
    span: Span
    message: str


class Problem(NamedTuple):
    """Problems of one rule at one span are reported once, so the message should not name the inheriting job."""

    message: str
    span: Span
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    severity: Severity | None = None  # if it differs from the rule's
    rule: str = ""  # readers name the rule; a rule's own problems leave it empty
