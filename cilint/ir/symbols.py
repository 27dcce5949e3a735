"""Named things and their uses, for dead-code rules and for editors."""

from dataclasses import field
from enum import StrEnum

from cilint.ir.source import Span
from cilint.records import record


class SymbolKind(StrEnum):
    HELPER = "helper"
    ARGUMENT = "argument"
    PARAMETER = "parameter"
    STAGE = "stage"
    STASH = "stash"
    JOB = "job"
    TEMPLATE = "template"
    ANCHOR = "anchor"
    INPUT = "input"
    FILE = "file"  # an included or loaded file; its spans are the start of that file


@record
class Symbol:
    kind: SymbolKind
    name: str
    span: Span  # the name where it is defined
    extent: Span  # the whole definition
    uses: list[Span] = field(default_factory=list)
