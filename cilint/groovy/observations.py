"""What the evaluator saw on its way, for rules. Code that runs several times is observed each time."""

from dataclasses import field
from typing import NamedTuple

from cilint.ir.conditions import Condition
from cilint.ir.references import Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.records import record


class Operand(NamedTuple):
    span: Span
    type: str  # string, boolean, number, null, list, map or unknown
    reference: Reference | None  # the one value that it stands for, such as a parameter or a captured output
    literal: str | None  # its text, if that is known
    origin: Span | None  # where the reference was read or the literal written
    text: Text | None = None  # for a string


class Comparison(NamedTuple):
    """`==`, `!=`, `equals`, a `case`, or one item of `in` or `contains` (each as `==`)."""

    span: Span
    operator: str
    left: Operand
    right: Operand
    outcome: Condition


class Test(NamedTuple):
    """A value whose truth decides something: in `if`, `while`, `?`, `!`, `&&`, `||` or a host's guard."""

    operand: Operand
    outcome: Condition
    path: Condition  # when the test is reached


class EmptyReturn(NamedTuple):
    """A helper ended with null and without a `return`, for certain, given these arguments."""

    name: str
    definition: Span
    call: Span
    arguments: dict[str, str]  # those that are known


class Read(NamedTuple):
    """A name that the host resolved."""

    name: str
    span: Span
    through: str  # the global that holds it, such as `params` or `env`; empty for a bare name
    declared: bool  # whether the files had defined it by then


@record
class Observations:
    comparisons: list[Comparison] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    empty_returns: list[EmptyReturn] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    escaped: dict[str, Span] = field(default_factory=dict)  # globals that were used whole, such as `params`
