from collections import Counter
from collections.abc import Iterator

from cilint.analysis.guards import Guards, Test, guards_of, in_every_use
from cilint.ir.conditions import All, Atom, Condition, all_of, atoms, parts, unnegated
from cilint.ir.describe import describe
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Related
from cilint.ir.references import BRANCH, EVENT, REQUEST, TAG
from cilint.ir.scenario import base_of, subjects_of
from cilint.rules.rule import Context, Family, rule


@rule("impossible-guard", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    guards = context.analysis(guards_of)
    for _, problem in in_every_use((test.span, _fault(guards, test)) for test in guards.tests):
        yield problem


def _fault(guards: Guards, test: Test) -> Problem | None:
    lone = unnegated(test.condition)
    if isinstance(lone, Atom) and not any(subject.transforms for subject in subjects_of(lone)):
        return None
    if test.is_incidental and not all(_is_in(test, atom) for atom in atoms(test.condition)):
        return None  # earlier code has made it needless, and nothing is lost by that
    is_dead = guards.is_contradictory(test.condition)
    for part in parts(test.condition):
        if isinstance(part, All) and guards.is_contradictory(part) and (is_dead or _is_in(test, part)):
            core = guards.conflict(part.operands, lambda operand: operand)
            if len(core) > 1 and (is_dead or _is_written_out(core, test)):
                return _problem(guards, core, test, is_dead)
    if is_dead:
        return Problem(f"This guard never holds: no run is such that {describe(test.condition)}.", test.span)
    return None


def _is_in(test: Test, part: Condition) -> bool:
    return any(atom.span and test.span.contains(atom.span) for atom in atoms(part))


def _is_written_out(core: list[Condition], test: Test) -> bool:
    """A helper's early returns and `?:` leave dead terms in a formula that nobody wrote as such."""
    uses = Counter(id(atom) for part in parts(test.condition) for atom in getattr(part, "operands", ()))
    return all(
        uses[id(operand)] == 1 and all(atom.span and test.span.contains(atom.span) for atom in atoms(operand))
        for operand in core
    )


def _problem(guards: Guards, core: list[Condition], test: Test, is_dead: bool) -> Problem:
    words = [describe(guards.solver.simplify(operand)) for operand in core]
    subjects = {base_of(subject) for atom in atoms(all_of(*core)) for subject in subjects_of(atom)}
    if BRANCH in subjects and subjects & {EVENT, REQUEST, TAG}:
        advice = (
            "A run for a merge request or a tag has no branch, so test its source or target branch, or make "
            "these alternatives."
        )
    else:
        advice = "If either is meant to be enough, make them alternatives."
    related = [
        Related(span, f"requires that {said}")
        for operand, said in zip(core, words, strict=True)
        if (span := next(atoms(operand)).span) and span != test.span
    ]
    what = "This guard" if is_dead else "Part of this guard"
    return Problem(
        f"{what} never holds: it requires that {' and that '.join(words)}. {advice}", test.span, tuple(related)
    )
