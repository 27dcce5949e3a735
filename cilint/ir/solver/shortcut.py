"""Most conditions can plainly hold. This shows that in one pass, without building a diagram."""

from collections.abc import Hashable

from cilint.ir.conditions import (
    All,
    Atom,
    Changed,
    Condition,
    Constant,
    Equals,
    Junction,
    Matches,
    Not,
    Same,
    unnegated,
)
from cilint.ir.references import EVENT, Kind, Reference
from cilint.ir.scenario import base_of, passes, subjects_of

MOST_VISITS = 2000
MOST_ORDERS = 4  # in which the operands of one conjunction are tried

Answers = frozenset[tuple[Atom, bool]]


def sufficient_answers(condition: Condition) -> list[Answers] | None:
    """Answers that make the condition true, in groups that have no bearing on one another. None if none was found.

    It takes the first way through that does not plainly contradict itself, so each group has yet to be checked.
    """
    search = _Search()
    if not search.satisfy(condition, True):
        return None
    joined: dict[Hashable, Hashable] = {}  # references that are compared belong to one group

    def group_of(subject: Reference) -> Hashable:
        key: Hashable = Kind.FACT if subject.kind is Kind.FACT else base_of(subject)
        while key in joined:
            key = joined[key]
        return key

    for atom in search.answers:
        if isinstance(atom, Same) and (left := group_of(atom.left)) != (right := group_of(atom.right)):
            joined[left] = right
    groups: dict[Hashable, list[tuple[Atom, bool]]] = {}
    for atom, answer in search.answers.items():
        # Only some events have changes to compare with.
        subjects = (EVENT,) if isinstance(atom, Changed) and not answer else subjects_of(atom)
        groups.setdefault(group_of(subjects[0]) if subjects else atom, []).append((atom, answer))
    return list(map(frozenset, groups.values()))


class _Search:
    def __init__(self) -> None:
        self.answers: dict[Atom, bool] = {}
        self.values: dict[Reference, str | None] = {}
        self.last_matched: dict[Reference, Matches] = {}  # a hint, which may have been undone
        self.visits_left = MOST_VISITS

    def satisfy(self, part: Condition, wanted: bool) -> bool:
        """If it fails, nothing has changed."""
        self.visits_left -= 1
        if isinstance(part, Not):
            part, wanted = part.operand, not wanted
        if isinstance(part, Atom):
            return self.answer(part, wanted)
        if not isinstance(part, Junction) or self.visits_left < 0:
            return isinstance(part, Constant) and part.value == wanted
        if isinstance(part, All) == wanted:
            return self.satisfy_all(part.operands, wanted)
        for operand in part.operands:  # noqa: SIM110  # `any` is slower
            if self.satisfy(operand, wanted):
                return True
        return False

    def satisfy_all(self, operands: tuple[Condition, ...], wanted: bool) -> bool:
        answers, values = len(self.answers), len(self.values)
        # What leaves no choice goes first, so that the choices can make way for it.
        choices = []
        for operand in operands:
            if isinstance(unnegated(operand), Junction):
                choices.append(operand)
            elif not self.satisfy(operand, wanted):
                self.undo(answers, values)
                return False
        settled = len(self.answers), len(self.values)
        for _ in range(MOST_ORDERS):
            met = 0
            while met < len(choices) and self.satisfy(choices[met], wanted):
                met += 1
            if met == len(choices):
                return True
            if not met:
                break
            # An earlier choice may have been in its way, so it gets the first.
            self.undo(*settled)
            choices.insert(0, choices.pop(met))
        self.undo(answers, values)
        return False

    def undo(self, answers: int, values: int) -> None:
        while len(self.answers) > answers:
            self.answers.popitem()
        while len(self.values) > values:
            self.values.popitem()

    def answer(self, atom: Atom, wanted: bool) -> bool:
        if isinstance(atom, Equals):
            if atom.subject in self.values:
                return (self.values[atom.subject] == atom.value) == wanted
            if wanted and self.answers.get(atom, True):
                pattern = self.last_matched.get(atom.subject)
                if pattern and self.answers.get(pattern) and passes(pattern, atom.value) is False:
                    return False
                self.values[atom.subject] = atom.value
        elif isinstance(atom, Matches):
            if atom.subject in self.values and (found := passes(atom, self.values[atom.subject])) is not None:
                return found == wanted
            if wanted:
                self.last_matched[atom.subject] = atom
        return self.answers.setdefault(atom, wanted) == wanted
