"""Why a job does or does not run, in words."""

from typing import NamedTuple

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.view import View, tidy_code
from cilint.ir.conditions import FALSE, TRUE, Condition, Constant, all_of, any_of, atoms, conjuncts
from cilint.ir.describe import describe, describe_briefly
from cilint.ir.pipeline import Job, Pipeline, When
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.project.project import Project

_LONGEST_QUOTE = 100


class Reason(NamedTuple):
    text: str
    span: Span | None


def why_absent(view: View, solver: Solver, job: Job) -> Reason:
    """The first guard that stops the job in the view's circumstances."""
    given, trigger = view.circumstances.given, view.pipeline.trigger
    if trigger and not solver.possible(given := all_of(given, view.condition(trigger.condition))):
        return Reason("there is no pipeline for this run", trigger.span)
    for rule in job.rules:
        if solver.implies(given, view.condition(rule.test)) and not rule.admits:
            test = solver.for_reading(rule.test)
            return Reason(
                "no earlier rule matches" if test is TRUE else f"a rule says never {describe_briefly(test)}", rule.span
            )
    for guard in job.guards:
        for part in conjuncts(guard.condition):
            if not solver.possible(given := all_of(given, view.condition(part))):
                part = solver.for_reading(part)
                if isinstance(part, Constant):
                    return Reason(f"`{_quote(guard.span)}` does not hold for it", guard.span)
                spans = [atom.span for atom in atoms(part) if atom.span]
                span = spans[0] if spans and guard.span.contains(spans[0]) else guard.span
                words = describe_briefly(View(view.pipeline, None, Circumstances()).condition(part))
                return Reason(f"only {words}" if words.startswith("if") else f"its guard does not hold, {words}", span)
    return Reason("its guards cannot all hold", job.span)


def _quote(span: Span) -> str:
    code = tidy_code(span.text)
    return code if len(code) <= _LONGEST_QUOTE else code[: _LONGEST_QUOTE - 3] + "..."


def when_they_run(
    pipeline: Pipeline, jobs: list[Job], circumstances: Circumstances | None = None, project: Project | None = None
) -> list[str]:
    """For each job, words that follow "runs": `always`, `never` or `when weekly is true; only after a failure`."""
    view, solver = View(pipeline, project, circumstances or Circumstances()), Solver.for_pipeline(pipeline)
    return [_when_it_runs(view, solver, job) for job in jobs]


def _when_it_runs(view: View, solver: Solver, job: Job) -> str:
    given = view.circumstances.given
    presence = solver.for_reading(view.presence(job), given)
    words = _when(presence)
    ways: dict[str, list[Condition]] = {}
    for start in job.starts if presence is not FALSE else ():
        way = {When.ON_FAILURE: "only after a failure", When.ALWAYS: "even after a failure"}.get(start.when, "")
        ways.setdefault("only if someone starts it" if start.manual else way, []).append(
            view.condition(start.condition)
        )
    for way, conditions in ways.items():
        when = solver.for_reading(any_of(*conditions), all_of(given, presence))
        if way and when is not FALSE:
            words += f"; {way}" + ("" if when is TRUE else f" {_when(when)}")
    return words


def _when(condition: Condition) -> str:
    return describe(condition) if isinstance(condition, Constant) else f"when {describe(condition)}"
