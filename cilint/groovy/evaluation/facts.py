"""What is known to hold on the way to a statement."""

from __future__ import annotations

from collections.abc import Hashable, Set

from cilint.groovy.evaluation.measures import ArmText, Topics, arms_of, topics_of
from cilint.groovy.evaluation.values import Either, Str, Truth, Value
from cilint.groovy.observations import Route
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
    constant,
    negate,
)
from cilint.ir.references import Reference
from cilint.ir.text import Choice, Piece


class Facts:
    """Never changes: `given` and `without` make new ones."""

    def __init__(
        self, answers: dict[Condition, bool], values: dict[Reference, str | None], route: Route, topics: Topics
    ) -> None:
        self.topics = topics
        self.answers = answers
        self.values = values
        self.route = route
        self._before: Facts | None = None  # these facts are those and one more
        self._news: Topics = topics  # what that one is about
        # By identity, each with what was asked, so that its identity stays its own.
        self._decided: dict[int, tuple[Condition, Condition]] = {}
        self._narrowed: dict[int, tuple[ArmText, ArmText]] = {}

    def given(self, condition: Condition) -> Facts:
        news = topics_of(condition)
        facts = Facts(self.answers.copy(), self.values.copy(), Route(self.route, condition), self.topics | news)
        facts._before, facts._news = self, news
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
        return Facts(answers, values, self.route, self.topics - stale)

    def decide(self, condition: Condition) -> Condition:
        """What is left of the condition here."""
        topics = condition.topics or topics_of(condition)
        if self.topics.isdisjoint(topics):
            return condition
        if isinstance(condition, Not):
            operand = self.decide(condition.operand)
            return condition if operand is condition.operand else negate(operand)
        if isinstance(condition, Junction):
            facts = self._earliest(topics)
            if (found := facts._decided.get(id(condition))) is None:
                found = facts._decided[id(condition)] = condition, facts._decide_junction(condition)
            return found[1]
        if (answer := self.answers.get(condition)) is not None:
            return TRUE if answer else FALSE
        if isinstance(condition, Equals) and condition.subject in self.values:
            return constant(self.values[condition.subject] == condition.value)
        return condition

    def _earliest(self, topics: Topics) -> Facts:
        """The first facts on the way here that say as much about these topics, and so have the same answers."""
        facts = self
        while facts._before and facts._news.isdisjoint(topics):
            facts = facts._before
        return facts

    def _decide_junction(self, junction: Junction) -> Condition:
        if (answer := self.answers.get(junction)) is not None:
            return constant(answer)
        absorbing = FALSE if isinstance(junction, All) else TRUE
        operands, is_changed = [], False
        for operand in junction.operands:
            decided = self.decide(operand)
            if decided is absorbing:
                return absorbing
            operands.append(decided)
            is_changed |= decided is not operand
        return junction.with_operands(operands) if is_changed else junction

    def narrow(self, value: Value) -> Value:
        """The value without the cases that cannot arise here."""
        if not self.answers:
            return value
        if type(value) is Either:
            condition = self.decide(value.condition)
            if isinstance(condition, Constant):
                return self.narrow(value.then if condition.value else value.otherwise)
            then, otherwise = self.narrow(value.then), self.narrow(value.otherwise)
            unchanged = condition is value.condition and then is value.then and otherwise is value.otherwise
            return value if unchanged else Either(condition, then, otherwise)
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
            elif isinstance(condition := self.decide(piece.condition), Constant):
                kept += self._narrow_pieces((piece.then if condition is TRUE else piece.otherwise).pieces)
            else:
                then, otherwise = map(self._narrow_text, arms_of(piece))
                unchanged = then is piece.then and otherwise is piece.otherwise and condition is piece.condition
                kept.append(piece if unchanged else Choice(condition, then, otherwise, piece.span, piece.via))
        return tuple(kept)

    def _narrow_text(self, text: ArmText) -> ArmText:
        if self.topics.isdisjoint(text.topics):
            return text
        facts = self._earliest(text.topics)
        if (found := facts._narrowed.get(id(text))) is None:
            pieces = facts._narrow_pieces(text.pieces)
            found = facts._narrowed[id(text)] = text, text if pieces == text.pieces else ArmText(pieces, text.span)
        return found[1]


NO_FACTS = Facts({}, {}, Route(None, TRUE), frozenset())
