"""Reshapes conditions for writing, as rules or as shell tests."""

from collections.abc import Callable

from cilint.ir.conditions import (
    TRUE,
    All,
    AnyOf,
    Atom,
    Condition,
    Equals,
    Junction,
    Not,
    all_of,
    any_of,
    atoms,
    negate,
)
from cilint.ir.references import Reference
from cilint.migrations.to_gitlab.account import UntranslatableError

MOST_TESTS = 2000  # in one written condition; a formula that shares its parts can be far longer in writing


class Blank(Atom):
    """The subject is unset or empty."""

    def __init__(self, subject: Reference) -> None:
        super().__init__(None, subject)
        self.subject = subject


def push_negations(condition: Condition, leaf: Callable[[Atom, bool], Condition]) -> Condition:
    """The condition with `leaf(atom, holds)` in place of each atom or negated atom."""
    done: dict[tuple[int, bool], Condition] = {}

    def visit(part: Condition, holds: bool) -> Condition:
        if (id(part), holds) not in done:
            if isinstance(part, Not):
                result = visit(part.operand, not holds)
            elif isinstance(part, Junction):
                join = all_of if isinstance(part, All) == holds else any_of
                result = join(*(visit(operand, holds) for operand in part.operands))
            else:
                result = leaf(part, holds) if isinstance(part, Atom) else part if holds else negate(part)
            done[id(part), holds] = result
        return done[id(part), holds]

    return visit(condition, True)


def widen(condition: Condition, keeps: Callable[[Atom], bool]) -> Condition:
    """A condition that follows from this one and has only the atoms that are kept."""
    if all(map(keeps, atoms(condition))):
        return condition
    return push_negations(condition, lambda atom, holds: _literal(atom, holds) if keeps(atom) else TRUE)


def _literal(atom: Atom, holds: bool) -> Condition:
    return atom if holds else Not(atom)


def disjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.operands if isinstance(condition, AnyOf) else (condition,)


def _without_remote(atom: Atom) -> Atom:
    """Jenkins may put `origin/` before `GIT_BRANCH`, and GitLab never does."""
    if isinstance(atom, Equals) and atom.subject.name == "GIT_BRANCH" and (atom.value or "").startswith("origin/"):
        return Equals(atom.subject, (atom.value or "").removeprefix("origin/"), atom.span)
    return atom


def for_writing(condition: Condition) -> Condition:
    """With negations only on atoms, and `Blank` for each pair of tests for unset and empty."""
    left = MOST_TESTS

    def merge(part: Condition) -> Condition:
        nonlocal left
        left -= 1
        if left < 0:
            raise UntranslatableError(f"its condition has more tests than the limit of {MOST_TESTS:,}")
        if not isinstance(part, Junction):
            return part
        holds = isinstance(part, AnyOf)
        operands = []
        for operand in part.operands:
            atom = operand if holds else negate(operand)
            if isinstance(atom, Equals) and not atom.value:
                twin = Equals(atom.subject, "" if atom.value is None else None)
                if _literal(twin, holds) in part.operands:
                    operand = _literal(Blank(atom.subject), holds)
            operands.append(merge(operand))
        return (any_of if holds else all_of)(*operands)

    return merge(push_negations(condition, lambda atom, holds: _literal(_without_remote(atom), holds)))
