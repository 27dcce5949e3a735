"""What is known to hold on the way to a statement."""

from __future__ import annotations

from collections.abc import Hashable, Set

from cilint.groovy.evaluation.measures import ArmText, Topics, arms_of, topics_of
from cilint.groovy.evaluation.values import Either, Str, Truth, Value
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    All,
    AnyOf,
    Condition,
    Constant,
    Equals,
    Junction,
    Not,
    all_of,
    constant,
    negate,
)
from cilint.ir.references import Reference
from cilint.ir.text import Choice, Piece

_LONGEST_FLAT_PATH = 16  # a longer one is nested, so that each branch does not copy it


class Facts:
    """Never changes: `given` and `without` make new ones."""

    def __init__(
        self, answers: dict[Condition, bool], values: dict[Reference, str | None], path: Condition, topics: Topics
    ) -> None:
        self.topics = topics
        self.answers = answers
        self.values = values
        self.path = path
        self._decided: dict[Condition, Condition] = {}

    def given(self, condition: Condition) -> Facts:
        is_long = isinstance(self.path, All) and len(self.path.operands) >= _LONGEST_FLAT_PATH
        path = All((self.path, condition)) if is_long else all_of(self.path, condition)
        facts = Facts(self.answers.copy(), self.values.copy(), path, self.topics | topics_of(condition))
        facts._learn(condition, True)
        return facts

    def _learn(self, condition: Condition, answer: bool) -> None:
        if isinstance(condition, Not):
            self._learn(condition.operand, not answer)
            return
        self.answers[condition] = answer
        if isinstance(condition, All if answer else AnyOf):
            for operand in condition.operands:
                self._learn(operand, answer)
        elif answer and isinstance(condition, Equals):
            self.values[condition.subject] = condition.value

    def without(self, stale: Set[Hashable]) -> Facts:
        if self.topics.isdisjoint(stale):
            return self
        answers = {each: answer for each, answer in self.answers.items() if topics_of(each).isdisjoint(stale)}
        values = {subject: value for subject, value in self.values.items() if Equals(subject, value) in answers}
        return Facts(answers, values, self.path, self.topics - stale)

    def decide(self, condition: Condition) -> Condition:
        """What is left of the condition here."""
        if not self.answers or isinstance(condition, Constant):
            return condition
        if condition in self.answers:
            return constant(self.answers[condition])
        if self.topics.isdisjoint(topics_of(condition)):
            return condition
        if isinstance(condition, Not):
            return negate(self.decide(condition.operand))
        if isinstance(condition, Junction):
            if condition not in self._decided:
                self._decided[condition] = condition.with_operands(map(self.decide, condition.operands))
            return self._decided[condition]
        if isinstance(condition, Equals) and condition.subject in self.values:
            return constant(self.values[condition.subject] == condition.value)
        return condition

    def narrow(self, value: Value) -> Value:
        """The value without the cases that cannot arise here."""
        if not self.answers:
            return value
        if type(value) is Either:
            condition = self.decide(value.condition)
            if isinstance(condition, Constant):
                return self.narrow(value.then if condition.value else value.otherwise)
            return Either(condition, self.narrow(value.then), self.narrow(value.otherwise))
        if type(value) is Str and value.varies:
            pieces = self._narrow_pieces(value.pieces)
            return value if pieces == value.pieces else Str(pieces, value.span, value.interpolated)
        return value

    def settle(self, value: Value) -> Value:
        """As `narrow`, and a boolean that is decided here becomes known."""
        value = self.narrow(value)
        if isinstance(value, Truth) and isinstance(answer := self.decide(value.condition), Constant):
            return answer.value
        return value

    def _narrow_pieces(self, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        kept: list[Piece] = []
        for piece in pieces:
            if not isinstance(piece, Choice):
                kept.append(piece)
            elif (condition := self.decide(piece.condition)) in (TRUE, FALSE):
                kept += self._narrow_pieces((piece.then if condition is TRUE else piece.otherwise).pieces)
            else:
                then, otherwise = map(self._narrow_text, arms_of(piece))
                unchanged = then is piece.then and otherwise is piece.otherwise and condition == piece.condition
                kept.append(piece if unchanged else Choice(condition, then, otherwise, piece.span, piece.via))
        return tuple(kept)

    def _narrow_text(self, text: ArmText) -> ArmText:
        pieces = text.pieces if self.topics.isdisjoint(text.topics) else self._narrow_pieces(text.pieces)
        return text if pieces == text.pieces else ArmText(pieces, text.span)


NO_FACTS = Facts({}, {}, TRUE, frozenset())
