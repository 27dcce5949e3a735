from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule


@rule("key-overridden-by-merge", Family.DATAFLOW)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for file in context.pipeline.files:
        for key, merge, winner in file.overridden_keys:
            message = (
                f"On GitLab a `<<` overrides the keys before it, so this `{key.string}` is dropped. "
                "Move it below the `<<`."
            )
            yield Problem(
                message, key.span, (Related(merge.span, "merged here"), Related(winner.span, "this value is used"))
            )
