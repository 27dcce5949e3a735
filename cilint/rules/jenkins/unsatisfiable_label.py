from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.analysis.placements import placements_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule


@rule("unsatisfiable-label", Family.PLACEMENT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for placement in context.analysis(placements_of):
        if placement.written and "!" in placement.written.shown:
            solver = context.analysis(solver_for)
            if not solver.possible(placement.label) and solver.possible(placement.when):
                message = f"No node can satisfy `{placement.written.shown.strip()}`, so the build waits for ever."
                yield Problem(f"{message} It both requires and excludes a label.", placement.written.span)
