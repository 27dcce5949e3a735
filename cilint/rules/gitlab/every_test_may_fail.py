from collections.abc import Iterator

from cilint.gitlab.nodes import Node, plain
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.ir.pipeline import Job
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose, purpose_of_name, sounds_optional


@rule("every-test-may-fail", Family.MASKED_EXIT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    jobs = {job.written_name: job for job in pipeline.jobs if not all(start.manual for start in job.starts)}
    tolerated = {name: node for name, job in jobs.items() if (node := _tolerance(pipeline, job))}
    if not tolerated or not pipeline.is_complete or pipeline.is_child:
        return
    tests = [name for name, job in jobs.items() if Purpose.TEST in scripts.of(job).code.purposes]
    # A job may run tests in ways that cilint does not know.
    others = [
        name
        for name, job in jobs.items()
        if purpose_of_name(f"{name} {job.path[0]}") is Purpose.TEST and pipeline.definitions[name].get("stage")
        if scripts.of(job).code.purposes != {Purpose.LINT}
    ]
    if not tests or not all(name in tolerated for name in (*tests, *others)):
        return
    if all(_says_why(name, jobs[name], tolerated[name]) for name in tests):
        return
    subject = f"All {len(tests)} jobs that run tests have" if tests[1:] else "The only job that runs tests has"
    message = (
        f"{subject} `allow_failure: true`, so no failing test turns the pipeline red. "
        "Keep it only on tests that are known to fail."
    )
    related = tuple(Related(jobs[name].span, "may fail") for name in tests[:3])
    yield Problem(message, tolerated[tests[0]].span, related, severity=None if tests[1:] else Severity.INFO)


def _tolerance(pipeline: GitLabPipeline, job: Job) -> Node | None:
    node = pipeline.definitions[job.written_name].get("allow_failure")
    return node if node and plain(node) is True and all(start.allow_failure is True for start in job.starts) else None


def _says_why(name: str, job: Job, tolerance: Node) -> bool:
    line = tolerance.span.source.line(tolerance.span.line)
    return "#" in line or sounds_optional(" ".join((name, job.comment, *(origin.name for origin in job.origins))))
