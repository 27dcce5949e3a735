import re
from collections.abc import Iterator

from cilint.analysis.guards import Guards, Test, guards_of, in_every_use
from cilint.ir.conditions import TRUE, Condition, Constant, all_of, negate
from cilint.ir.describe import describe
from cilint.ir.pipeline import Clause, Pipeline
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule

MOST_RULES = 200  # in one list; later ones are not checked
_EFFECT = r"\bwhen: *(?!on_success)\w+|\b(?:allow_failure|start_in|interruptible): *\w*|\b(?:variables|needs):(?s:.*)"


@rule("unreachable-guard", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    guards = context.analysis(guards_of)
    nested = ((test.span, _ruled_out(guards, test)) for test in guards.tests)
    cleared: set[Span] = set()
    shadowed = (use for rules in guards.rule_lists for use in _shadowed(guards, rules, cleared))
    for _, problem in (*in_every_use(nested), *in_every_use(shadowed)):
        yield problem


def _ruled_out(guards: Guards, test: Test) -> Problem | None:
    solver, known = guards.solver, all_of(*(guard.condition for guard in test.enclosing))
    if known is TRUE or solver.possible(all_of(known, test.condition)):
        return None
    if not solver.possible(known) or not solver.possible(test.condition):
        return None
    causes = guards.conflict(test.enclosing, lambda guard: guard.condition, test.condition)
    needed = describe(solver.simplify(test.condition))
    message = (
        f"This never holds here: an enclosing or earlier test has ruled out that {needed}. "
        "Move it, or correct one of the two."
    )
    return Problem(message, test.span, tuple(Related(cause.span, "ruled out by this test") for cause in causes))


def _shadowed(guards: Guards, rules: tuple[Clause, ...], cleared: set[Span]) -> Iterator[tuple[Span, Problem | None]]:
    """A rule that is right in one list is added to `cleared`, and is not asked about again."""
    solver = guards.solver
    unmatched: Condition = TRUE
    for index, later in enumerate(rules[:MOST_RULES]):
        is_last_resort = isinstance(later.test, Constant) and not later.admits
        is_suspect = later.span not in cleared and unmatched is not TRUE and not is_last_resort
        problem = None
        if is_suspect and not solver.possible(all_of(later.test, unmatched)) and solver.possible(later.test):
            problem = _overruled(guards, rules[:index], later)
        if not problem:
            cleared.add(later.span)
        yield later.span, problem
        unmatched = all_of(unmatched, negate(later.test))


def _overruled(guards: Guards, earlier: tuple[Clause, ...], later: Clause) -> Problem | None:
    """A rule that never decides, if that makes a difference."""
    deciding: list[Clause] = []
    rest: Condition = later.test
    for each in earlier:
        if guards.solver.possible(all_of(rest, each.test)):
            deciding.append(each)
            rest = all_of(rest, negate(each.test))
    is_parked = any(each.test is TRUE and not each.admits for each in deciding)
    if is_parked or all(_outcome(each) == _outcome(later) for each in deciding):
        return None
    message = "This rule never decides, because an earlier one always matches first. Put the narrower rule first."
    return Problem(message, later.span, tuple(Related(each.span, "this rule matches first") for each in deciding))


def _outcome(clause: Clause) -> tuple[bool, list[str]]:
    """What the rule says besides its test, in its own words."""
    return clause.admits, sorted(re.findall(_EFFECT, clause.span.text)) if clause.admits else []
