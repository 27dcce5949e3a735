from collections.abc import Iterator

from cilint.analysis.guards import Test, guards_of, in_every_use
from cilint.ir.conditions import AnyOf, Equals, Matches, Not, any_of, parts
from cilint.ir.describe import describe
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.solver import Solver
from cilint.rules.rule import Context, Family, rule

MOST_ALTERNATIVES = 30


@rule("always-true-guard", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    guards = context.analysis(guards_of)
    for _, problem in in_every_use((test.span, _fault(guards.solver, test)) for test in guards.tests):
        yield problem


def _fault(solver: Solver, test: Test) -> Problem | None:
    for part in parts(test.condition):
        if not isinstance(part, AnyOf):
            continue
        denied = [
            operand.operand
            for operand in part.operands[:MOST_ALTERNATIVES]
            if isinstance(operand, Not) and isinstance(operand.operand, Equals | Matches)
        ]
        for index, left in enumerate(denied):
            for right in denied[index + 1 :]:
                either = any_of(Not(left), Not(right))
                is_written_here = all(atom.span and test.span.contains(atom.span) for atom in (left, right))
                is_pair = left.subject == right.subject and left.span != right.span and is_written_here
                if is_pair and solver.possible(left) and solver.possible(right) and not solver.possible(Not(either)):
                    advice = "To rule out both values, require both tests to hold."
                    return Problem(
                        f"It is always true that {describe(either)}, so this rules out nothing. {advice}", test.span
                    )
    return None
