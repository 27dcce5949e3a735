from collections.abc import Iterator

from cilint.analysis.guards import Guards, guards_of, in_every_use, is_checkable
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import FALSE, TRUE, all_of
from cilint.ir.describe import describe
from cilint.ir.pipeline import Job
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule


@rule("job-never-runs", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, guards = context.pipeline, context.analysis(guards_of)
    # The cells of a matrix share a span, and rules often leave some of them out on purpose.
    for _, problem in in_every_use((job.span, _fault(guards, pipeline, job)) for job in pipeline.jobs):
        yield problem


def _asks_for_another_source(pipeline: GitLabPipeline, job: Job) -> Problem | None:
    """A job that stands in a file of the parent's too may be meant for the parent alone."""
    if not pipeline.is_child or job.condition is not FALSE or job.span.source is not pipeline.source:
        return None
    admitting = [each for each in pipeline.clauses.get(job.name, ()) if not each.never]
    tests = [each.node.get("if") for each in admitting if each.test is FALSE]
    if not tests or len(tests) < len(admitting) or pipeline.source.path.name == ".gitlab-ci.yml":
        return None
    if not all(test and "$CI_PIPELINE_SOURCE" in test.span.text for test in tests):
        return None
    message = (
        "This job never runs: in a child pipeline `CI_PIPELINE_SOURCE` is always `parent_pipeline`. "
        "Test `$CI_MERGE_REQUEST_IID`, or a variable that the parent passes on."
    )
    return Problem(message, job.span, tuple(Related(each.node.span, "this never matches") for each in admitting))


def _fault(guards: Guards, pipeline: GitLabPipeline, job: Job) -> Problem | None:
    if job.unread:
        return None
    if job.rules and not any(each.admits or each.test is TRUE for each in job.rules):
        message = (
            "Every rule of this job says `when: never`, and a job that matches no rule is left out too. "
            "End the rules with `- when: on_success`."
        )
        return Problem(message, job.span, (Related(job.rules[-1].span, "the last rule"),))
    if problem := _asks_for_another_source(pipeline, job):
        return problem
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
