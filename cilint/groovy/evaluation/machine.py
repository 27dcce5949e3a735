"""Follows both arms of a branch that is not decided, and merges what they did."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from cilint.groovy.evaluation.limits import DEEPEST_BRANCHES, MOST_CASES
from cilint.groovy.evaluation.measures import topics_of
from cilint.groovy.evaluation.merging import choose, choose_contents, same
from cilint.groovy.evaluation.state import Mark, State
from cilint.groovy.evaluation.values import (
    Cell,
    Contents,
    Either,
    Thunk,
    UndecidedError,
    Value,
)
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constant,
    Opaque,
    negate,
)
from cilint.ir.source import Span


class Arm(NamedTuple):
    """What some code did, after it has been undone."""

    steps: ir.Steps
    changes: dict[Cell, Any]
    result: Value
    dead: bool


class Machine(State):
    _cases_left: int | None = None  # in the outermost `by_cases`

    def enter(self, condition: Condition) -> Mark:
        mark = self.mark()
        if condition is not TRUE:
            self.facts = self.facts.given(condition)
            self.work -= 2 + (len(self.facts.answers) >> 5)
        self.depth += 1
        return mark

    def leave(self, mark: Mark, steps: ir.Steps = (), result: Value = None) -> Arm:
        arm = Arm(steps, self.undo(mark), result, self.dead)
        self.facts, self.dead = mark.facts, False
        self.depth -= 1
        return arm

    def arm(self, condition: Condition, run: Thunk) -> Arm:
        mark = self.enter(condition)
        try:
            steps, result = self.nested(run)
        except UndecidedError:
            self.leave(mark)
            raise
        return self.leave(mark, steps, result)

    def fork(self, condition: Condition, then: Thunk, otherwise: Thunk, span: Span) -> Value:
        """Follows both arms, unless the condition is decided here."""
        condition = self.facts.decide(condition)
        if self.dead:
            return None
        if isinstance(condition, Constant):
            return then() if condition.value else otherwise()
        if self.depth >= DEEPEST_BRANCHES:
            self.work = 0
            return self.give_up(span, self.limit(span, f"branches nest past the limit of {DEEPEST_BRANCHES}").reason)
        first, second = self.arm(condition, then), self.arm(negate(condition), otherwise)
        later = condition
        if self.is_fleeting(condition) and _outlasts(first, second):
            if span in self.granted:
                later = condition = self.keep_answer(condition, span)
            else:
                later = self.wished(span, span)
        if self.wishes and (first.steps or second.steps):
            self.depends_on(topics_of(condition))
        if first.steps:
            self.emit(ir.Branch(span, first.steps, condition, second.steps), may_throw=False)
        elif second.steps:
            self.emit(ir.Branch(span, second.steps, negate(condition)), may_throw=False)
        return self.join(later, first, second, span)

    def when(self, condition: Condition, run: Thunk, span: Span) -> Value:
        return run() if condition is TRUE else self.fork(condition, run, lambda: None, span)

    @contextmanager
    def assuming(self, condition: Condition, span: Span) -> Iterator[None]:
        """For code whose steps the caller puts under the condition. It is evaluated even if that cannot hold."""
        decided = self.facts.decide(condition)
        self.depends_on(topics_of(condition))
        mark = self.enter(TRUE if decided is FALSE else condition)
        yield
        arm = self.leave(mark)
        if decided is TRUE:
            self.redo(arm.changes)
        elif decided is not FALSE:
            if self.is_fleeting(decided) or isinstance(decided, Opaque):
                decided = self.opaque(span) if self.is_fleeting(decided) else decided
                self.unasked.add(decided)
            self.join(decided, arm, Arm((), {}, None, False), span)

    def each_case(self, value: Value, run: Callable[[Value], Value], span: Span) -> Value:
        if not isinstance(value, Either):
            return run(value)
        if self.work <= 0:
            return self.give_up(span, self.exhausted(span).reason)
        return self.fork(
            value.condition,
            lambda: self.each_case(value.then, run, span),
            lambda: self.each_case(value.otherwise, run, span),
            span,
        )

    def join(self, condition: Condition, first: Arm, second: Arm, span: Span) -> Value:
        """Carries on from the first arm if the condition holds, and otherwise from the second."""
        if first.dead or second.dead:
            survivor = second if first.dead else first
            self.redo(survivor.changes)
            self.dead = survivor.dead
            return survivor.result
        for cell in first.changes | second.changes:
            then, otherwise = first.changes.get(cell, cell.value), second.changes.get(cell, cell.value)
            if isinstance(then, Contents):
                self.work -= len(then.entries) >> 2
                self.write(cell, choose_contents(condition, then, otherwise, span))
            else:
                self.write(cell, self.charged(self.merged(cell, condition, then, otherwise, span)))
        return self.charged(choose(condition, first.result, second.result, span))

    def merged(self, cell: Cell, condition: Condition, then: Value, otherwise: Value, span: Span) -> Value:
        return choose(condition, then, otherwise, span)

    def charged(self, value: Value) -> Value:
        """Pays for a value in proportion to its size."""
        self.work -= (getattr(value, "cases", 0) >> 1) + (len(getattr(value, "pieces", ())) >> 2)
        return value

    def by_cases(self, operation: Thunk, fallback: Thunk, span: Span) -> Value:
        """Tries an operation that needs known operands, under each answer to the conditions that it asks about."""
        restore = self.checkpoint()
        try:
            return operation()
        except UndecidedError as error:
            condition = error.condition
        restore()
        outermost = self._cases_left is None
        left = MOST_CASES if self._cases_left is None else self._cases_left
        if condition is None or not left or self.work <= 0 or isinstance(self.facts.decide(condition), Constant):
            return fallback()
        self._cases_left = left - 1
        try:
            again = partial(self.by_cases, operation, fallback, span)
            return self.fork(condition, again, again, span)
        finally:
            if outermost:
                self._cases_left = None


def _outlasts(first: Arm, second: Arm) -> bool:
    """Whether the answer to a branch's condition is still needed after steps that may change it."""
    if first.dead or second.dead:
        return False
    cells = [
        cell
        for cell in first.changes | second.changes
        if not same(first.changes.get(cell, cell.value), second.changes.get(cell, cell.value))
    ]
    if first.steps or second.steps:
        return bool(cells) or not same(first.result, second.result)
    return any(cell.name != "return" for cell in cells)
