from collections.abc import Iterator

from cilint.gitlab.delivery import Delivery
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule


@rule("artifact-not-received", Family.DATAFLOW)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    delivery = Delivery(pipeline, context.project, context.analysis(Scripts))
    for job in pipeline.written_jobs().values():
        node = pipeline.definitions[job.written_name]
        for loss in delivery.losses(job):
            keyword = "dependencies" if job.dependencies is not None else "needs"
            maker = loss.maker.written_name
            declined = any(need.job == loss.maker.name and not need.artifacts for need in job.needs or ())
            advice = "Remove `artifacts: false`" if declined else f"Add `{maker}` to `{keyword}`"
            yield Problem(
                f"`{loss.name}` comes from `{maker}`, whose artifacts this job does not get: only those of the jobs "
                f"in its own `{keyword}` arrive. {advice}.",
                loss.use,
                (Related(loss.origin, "made here"), Related(node.keys[keyword].span, "what the job receives")),
            )
