import re
from collections.abc import Iterator

from cilint.analysis.guards import in_every_use, solver_for
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.ir.conditions import Equals, all_of, negate
from cilint.ir.problems import Problem, Related
from cilint.ir.references import BRANCH, REQUEST, TAG
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule

_REQUEST_VARIABLES = ("IID", "ID", "TITLE", "SOURCE_BRANCH_NAME", "TARGET_BRANCH_NAME", "DIFF_BASE_SHA")
_REF_VARIABLE = r"CI_(?:COMMIT_BRANCH|COMMIT_TAG|MERGE_REQUEST_SOURCE_BRANCH_NAME)"
_COPY = re.compile(r"[^$]*\$\{?(CI_\w+)[^$]*")  # a variable's value that is made from one predefined variable
_SET_FOR = {
    "CI_COMMIT_BRANCH": (BRANCH, "a branch", "Use `$CI_COMMIT_REF_NAME`."),
    "CI_COMMIT_TAG": (TAG, "a tag", "Use `$CI_COMMIT_REF_NAME`, or change the rules."),
} | {
    f"CI_MERGE_REQUEST_{name}": (REQUEST, "a merge request", "Run the job for merge requests.")
    for name in _REQUEST_VARIABLES
}


@rule("variable-unset-in-job", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for _, problem in in_every_use(_uses(context)):
        yield problem


def _uses(context: Context[GitLabPipeline]) -> Iterator[tuple[Span, Problem | None]]:
    pipeline, scripts, solver = context.pipeline, context.analysis(Scripts), context.analysis(solver_for)
    trigger = pipeline.condition
    if not any("CI_" in source.text for source in pipeline.sources):
        return
    for job in pipeline.jobs:
        code = scripts.of(job).code
        own = pipeline.scopes[job.name].own if job.name in pipeline.scopes else {}
        copies = {found[1]: (key, text.span) for key, text in own.items() if (found := _COPY.fullmatch(text.span.text))}
        for name, (fact, kind, advice) in _SET_FOR.items() if copies or "CI_" in code.text else ():
            span = code.reliance_on(name)
            if not span and name in copies and code.reliance_on(copies[name][0]):
                span = copies[name][1]
            if not span:
                continue
            # A `workflow` out of sight would let a job without rules into merge requests.
            unsure = job.unread or name in job.variables or (not pipeline.is_complete and not job.rules)
            # Several of them side by side give whichever is set.
            unsure = unsure or len(set(re.findall(_REF_VARIABLE, span.source.line(span.line)))) > 1
            runs = all_of(trigger, job.condition)
            if unsure or not solver.possible(runs) or solver.possible(all_of(runs, negate(Equals(fact, None)))):
                yield span, None
            else:
                message = (
                    f"`${name}` is empty here: GitLab sets it only in a pipeline for {kind}, and this job is never in "
                    f"one. {advice}"
                )
                yield (
                    span,
                    Problem(message, span, tuple(Related(guard.span, "when the job runs") for guard in job.guards[:1])),
                )
