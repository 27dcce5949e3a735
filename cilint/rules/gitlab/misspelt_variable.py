import re
from collections.abc import Iterator

from cilint.gitlab.nodes import entries
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import expressions, terms
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

MOST_VARIABLES_COMPARED = 300

# Those that rules commonly test. No other predefined variable is a slip away from one of them.
_PREDEFINED = (
    *("CI_COMMIT_BRANCH", "CI_COMMIT_TAG", "CI_COMMIT_MESSAGE", "CI_COMMIT_REF_NAME", "CI_COMMIT_REF_PROTECTED"),
    *("CI_DEFAULT_BRANCH", "CI_PIPELINE_SOURCE", "CI_OPEN_MERGE_REQUESTS", "CI_MERGE_REQUEST_LABELS"),
    *("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
)
_MEANT = {
    **dict.fromkeys(("CI_BRANCH", "CI_BRANCH_NAME", "CI_COMMIT_BRANCH_NAME"), "CI_COMMIT_BRANCH"),
    **dict.fromkeys(("CI_TAG", "CI_COMMIT_TAG_NAME", "CI_BUILD_TAG"), "CI_COMMIT_TAG"),
    **dict.fromkeys(("CI_COMMIT_REF", "CI_BUILD_REF_NAME"), "CI_COMMIT_REF_NAME"),
    "CI_MERGE_REQUEST_SOURCE_BRANCH": "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
    "CI_MERGE_REQUEST_TARGET_BRANCH": "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
}


@rule("misspelt-variable", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    reads = [(node, term) for node, whole in expressions(pipeline) for term in terms(whole) if term.kind == "variable"]
    names = {term.text[1:] for _, term in reads}
    defined = {name for job in pipeline.jobs for name in job.variables} if names else set()
    declared = [name for name, _ in entries(pipeline.keyword("variables"))] if pipeline.is_complete else []
    untested = [name for name in declared if name not in names][:MOST_VARIABLES_COMPARED]
    meanings = {name: _meaning(name, untested, pipeline) for name in names - defined - {*_PREDEFINED, *declared}}
    for node, term in reads:
        if meant := meanings.get(term.text[1:]):
            span = node.text.span_of(term.start, term.end)
            fix = Fix(f"Test `${meant}`", (Edit(span, f"${meant}"),)) if span.text == term.text else None
            yield Problem(f"Nothing sets `{term.text}`, so it is always null. Did you mean `${meant}`?", span, fix=fix)


def _meaning(name: str, untested: list[str], pipeline: GitLabPipeline) -> str | None:
    if name.startswith("CI_"):
        meant = _MEANT.get(name) or near_miss(name, _PREDEFINED)
    else:
        # `CUDA_11` beside `CUDA_12` is another variable, and so is one beside a name that is in use.
        meant = near_miss(name, (each for each in untested if re.findall(r"\d+", each) == re.findall(r"\d+", name)))
        if meant and _occurs(rf"\$\{{?{re.escape(meant)}\b", pipeline):
            return None
    return meant if meant and not _occurs(rf"(?<![\w$]){re.escape(name)}\b", pipeline) else None


def _occurs(pattern: str, pipeline: GitLabPipeline) -> bool:
    return any(re.search(pattern, source.text) for source in pipeline.sources)
