"""Most conditions can plainly hold. This shows that in one pass, without building a diagram."""

from collections.abc import Hashable

from cilint.ir.conditions import All, Atom, Changed, Condition, Constant, Equals, Junction, Not, Same
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Test, base_of

MOST_VISITS = 2000

Answers = frozenset[tuple[Atom, bool]]


def sufficient_answers(condition: Condition) -> list[Answers] | None:
    """Answers that make the condition true, in groups that have no bearing on one another. None if none was found.

    It takes the first way through that does not plainly contradict itself, so each group has yet to be checked.
    """
    search = _Search()
    if not search.satisfy(condition, True):
        return None
    groups: dict[Hashable, list[tuple[Atom, bool]]] = {}
    compared = {base_of(side) for atom in search.answers if isinstance(atom, Same) for side in (atom.left, atom.right)}
    for atom, answer in search.answers.items():
        if isinstance(atom, Test):
            key: Hashable = base_of(atom.subject)
            key = Kind.FACT if atom.subject.kind is Kind.FACT or key in compared else key
        else:
            key = Kind.FACT if isinstance(atom, Same) or (isinstance(atom, Changed) and not answer) else atom
        groups.setdefault(key, []).append((atom, answer))
    return list(map(frozenset, groups.values()))


class _Search:
    def __init__(self) -> None:
        self.answers: dict[Atom, bool] = {}
        self.values: dict[Reference, str | None] = {}
        self.visits_left = MOST_VISITS

    def satisfy(self, part: Condition, wanted: bool) -> bool:
        self.visits_left -= 1
        if isinstance(part, Not):
            part, wanted = part.operand, not wanted
        if isinstance(part, Atom):
            return self.answer(part, wanted)
        if not isinstance(part, Junction) or self.visits_left < 0:
            return isinstance(part, Constant) and part.value == wanted
        if isinstance(part, All) == wanted:
            # What leaves no choice goes first, so that the choices can make way for it.
            return all(self.satisfy(operand, wanted) for operand in sorted(part.operands, key=_is_compound))
        answers, values = len(self.answers), len(self.values)
        for operand in part.operands:
            if self.satisfy(operand, wanted):
                return True
            while len(self.answers) > answers:
                self.answers.popitem()
            while len(self.values) > values:
                self.values.popitem()
        return False

    def answer(self, atom: Atom, wanted: bool) -> bool:
        if isinstance(atom, Equals):
            if atom.subject in self.values:
                return (self.values[atom.subject] == atom.value) == wanted
            if wanted and self.answers.get(atom, True):
                self.values[atom.subject] = atom.value
        return self.answers.setdefault(atom, wanted) == wanted


def _is_compound(part: Condition) -> bool:
    return isinstance(part.operand if isinstance(part, Not) else part, Junction)
