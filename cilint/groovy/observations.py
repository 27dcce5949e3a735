"""What the evaluator saw on its way, for rules. Code that runs several times is observed each time."""

from dataclasses import field
from typing import NamedTuple

from cilint.ir.conditions import All, Condition, all_of
from cilint.ir.references import Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.records import record

_LONGEST_FLAT_PATH = 16  # a longer one is nested, so that each branch does not copy it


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


class Route:
    """The branches that were taken on the way to a statement. Few are ever asked for their condition."""

    __slots__ = ("_before", "_condition")

    def __init__(self, before: "Route | None", last: Condition) -> None:
        self._before = before
        self._condition = last  # and all before it, once `_before` is None

    @property
    def condition(self) -> Condition:
        if self._before:
            path, self._before = self._before.condition, None
            is_long = isinstance(path, All) and len(path.operands) >= _LONGEST_FLAT_PATH
            self._condition = All((path, self._condition)) if is_long else all_of(path, self._condition)
        return self._condition


class Test(NamedTuple):
    """A value whose truth decides something: in `if`, `while`, `?`, `!`, `&&`, `||` or a host's guard."""

    operand: Operand
    outcome: Condition
    route: Route

    @property
    def path(self) -> Condition:
        """When the test is reached."""
        return self.route.condition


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
