from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.gitlab.needs import made_optional
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scenarios import Case, Scenarios
from cilint.ir.conditions import TRUE, Condition, all_of, negate
from cilint.ir.describe import describe_scenario
from cilint.ir.pipeline import Job, Need
from cilint.ir.problems import Problem, Related, Severity
from cilint.ir.scenario import subjects_in
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule

_WRITTEN_BY_PEOPLE = ("CI_COMMIT_MESSAGE", "CI_COMMIT_TITLE", "CI_MERGE_REQUEST_TITLE", "CI_MERGE_REQUEST_LABELS")


@rule("needed-job-left-out", Family.GUARD, Severity.WARNING)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    jobs = {job.name: job for job in pipeline.jobs}
    conditions = {job.name: job.condition for job in pipeline.jobs}
    scenarios = Scenarios(pipeline, context.analysis(solver_for))
    found: dict[Span, Problem] = {}
    for job in pipeline.jobs:
        for when, need in _needs(job):
            other = jobs.get(need.job)
            if (
                not other
                or need.optional
                or job.unread
                or other.unread
                or conditions[other.name] in (TRUE, conditions[job.name])
            ):
                continue
            if need.span in found and not found[need.span].severity:
                continue
            case = scenarios.find(all_of(conditions[job.name], when, negate(conditions[other.name])))
            is_likely = bool(case and (case.is_everyday or _is_switched_off(case, job, other)))
            if case and (is_likely or need.span not in found):
                found[need.span] = Problem(
                    f"`{job.written_name}` needs `{other.name}`, which is left out of "
                    f"{describe_scenario(case.scenario)}, "
                    "so GitLab refuses to create that pipeline. Align their rules, or make the need optional.",
                    need.span,
                    tuple(
                        Related(guard.span, f"when `{each.written_name}` is in the pipeline")
                        for each in (other, job)
                        for guard in each.guards[:1]
                    ),
                    made_optional(pipeline.definitions[job.written_name], need.span),
                    None if is_likely else Severity.INFO,
                )
    yield from found.values()


def _is_switched_off(case: Case, job: Job, needed: Job) -> bool:
    """Whether the needed job's rules offer a way to leave it out, of which the other job's know nothing."""
    switch = case.switch
    if switch is None or (switch.name.startswith(("CI_", "GITLAB_")) and switch.name not in _WRITTEN_BY_PEOPLE):
        return False
    return switch in subjects_in(needed.condition) and switch not in subjects_in(job.condition)


def _needs(job: Job) -> Iterator[tuple[Condition, Need]]:
    replaced = any(start.needs is not None for start in job.starts)
    for when, needs in ((start.condition, start.needs) for start in job.starts) if replaced else [(TRUE, None)]:
        yield from ((when, need) for need in (job.needs if needs is None else needs) or ())
