"""Sizes of texts, and what texts and conditions are about, worked out once for parts that many share."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from cilint.ir.conditions import Atom, Condition, Exists, Junction, Not
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import base_of, subjects_of
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text

Topics = frozenset[Hashable]  # references without their transforms, and atoms that test none
_NO_TOPICS: Topics = frozenset()
WORKSPACE = Reference(Kind.RUNTIME, "the workspace")  # which each test for a file is about


def topics_of(condition: Condition) -> Topics:
    if condition.topics is None:
        if isinstance(condition, Not):
            condition.topics = topics_of(condition.operand)
        elif isinstance(condition, Junction):
            condition.topics = _NO_TOPICS.union(*[topics_of(operand) for operand in condition.operands])
        elif isinstance(condition, Exists):
            condition.topics = frozenset([WORKSPACE])
        elif isinstance(condition, Atom):
            condition.topics = frozenset(map(base_of, subjects_of(condition))) or frozenset([condition])
        else:
            return _NO_TOPICS
    return condition.topics


class ArmText(Text):
    """One arm of a choice."""

    @cached_property
    def size(self) -> tuple[int, int]:
        return size_of(self.pieces)

    @cached_property
    def topics(self) -> Topics:
        return topics_in(self.pieces)


def arms_of(choice: Choice) -> tuple[ArmText, ArmText]:
    then, otherwise = choice.then, choice.otherwise
    if isinstance(then, ArmText) and isinstance(otherwise, ArmText):
        return then, otherwise
    return ArmText(then.pieces, then.span), ArmText(otherwise.pieces, otherwise.span)


def choice(condition: Condition, then: Iterable[Piece], otherwise: Iterable[Piece], span: Span) -> Choice:
    return Choice(condition, ArmText(then, span), ArmText(otherwise, span), span)


def size_of(pieces: Iterable[Piece]) -> tuple[int, int]:
    """How many pieces and how many known characters there are, in all arms."""
    count = length = 0
    for piece in pieces:
        count += 1
        if type(piece) is Literal:
            length += len(piece.text)
        elif type(piece) is Choice:
            for arm in arms_of(piece):
                count += arm.size[0]
                length += arm.size[1]
    return count, length


def topics_in(pieces: Iterable[Piece]) -> Topics:
    found: set[Hashable] = set()
    for piece in pieces:
        if type(piece) is Hole:
            found.add(base_of(piece.reference))
        elif type(piece) is Choice:
            found.update(topics_of(piece.condition), *(arm.topics for arm in arms_of(piece)))
    return frozenset(found)
