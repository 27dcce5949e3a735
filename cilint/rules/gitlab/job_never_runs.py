from collections.abc import Iterator

from cilint.analysis.guards import Guards, guards_of, in_every_use, is_checkable
from cilint.ir.conditions import TRUE, all_of
from cilint.ir.describe import describe
from cilint.ir.pipeline import Job, Pipeline
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule


@rule("job-never-runs", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    pipeline, guards = context.pipeline, context.analysis(guards_of)
    # The cells of a matrix share a span, and rules often leave some of them out on purpose.
    for _, problem in in_every_use((job.span, _fault(guards, pipeline, job)) for job in pipeline.jobs):
        yield problem


def _fault(guards: Guards, pipeline: Pipeline, job: Job) -> Problem | None:
    if job.unread:
        return None
    if job.rules and not any(each.admits or each.test is TRUE for each in job.rules):
        message = (
            "Every rule of this job says `when: never`, and a job that matches no rule is left out too. "
            "End the rules with `- when: on_success`."
        )
        return Problem(message, job.span, (Related(job.rules[-1].span, "the last rule"),))
    trigger, solver = pipeline.trigger, guards.solver
    if not trigger or pipeline.is_fragment or not is_checkable(job.condition):
        return None
    if not guards.is_contradictory(all_of(trigger.condition, job.condition)):
        return None
    if not solver.possible(job.condition) or not solver.possible(trigger.condition):
        return None
    spans: list[Span] = [each.span for each in job.rules if each.admits] or [guard.span for guard in job.guards]
    related = (
        *(Related(span, "the job's own condition") for span in spans),
        Related(trigger.span, "no such pipeline is created"),
    )
    needed = describe(solver.simplify(job.condition))
    message = (
        f"This job never runs: it requires that {needed}, and `workflow: rules` creates no such pipeline. "
        "Let the workflow admit it, or change the job's rules."
    )
    return Problem(message, job.span, related)
