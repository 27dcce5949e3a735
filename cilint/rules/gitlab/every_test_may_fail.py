from collections.abc import Iterator

from cilint.gitlab.nodes import plain
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose, purpose_of_name


@rule("every-test-may-fail", Family.MASKED_EXIT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    jobs = {job.family or job.name: job for job in pipeline.jobs if not all(start.manual for start in job.starts)}
    tolerated = {
        name: node
        for name, job in jobs.items()
        if (node := pipeline.definitions[name].get("allow_failure"))
        and plain(node) is True
        and all(start.allow_failure is True for start in job.starts)
    }
    if len(tolerated) < 2 or not pipeline.is_complete or pipeline.is_child:
        return
    tests = [name for name, job in jobs.items() if Purpose.TEST in scripts.of(job).code.purposes]
    # A job may run tests in ways that cilint does not know.
    others = [
        name
        for name, job in jobs.items()
        if purpose_of_name(f"{name} {job.path[0]}") is Purpose.TEST and pipeline.definitions[name].get("stage")
    ]
    if len(tests) > 1 and all(name in tolerated for name in (*tests, *others)):
        message = (
            f"All {len(tests)} jobs that run tests have `allow_failure: true`, so no failing test turns the pipeline "
            "red. Keep it only on those that are known to fail."
        )
        yield Problem(
            message, tolerated[tests[0]].span, tuple(Related(jobs[name].span, "may fail") for name in tests[:3])
        )
