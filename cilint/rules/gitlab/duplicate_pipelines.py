import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import TRUE, Changed, Condition, rewrite
from cilint.ir.pipeline import Job, Start
from cilint.ir.problems import Problem, Related
from cilint.ir.references import (
    BRANCH,
    DEFAULT_BRANCH,
    EVENT,
    MERGE_REQUEST,
    REF_NAME,
    REQUEST,
    SOURCE_BRANCH,
    TAG,
    TARGET_BRANCH,
)
from cilint.ir.scenario import Scenario
from cilint.rules.rule import Context, Family, rule

_BOTH = {TAG: None, REF_NAME: "some-topic", DEFAULT_BRANCH: "main"}
_PUSH = Scenario(_BOTH | {EVENT: "push", BRANCH: "some-topic", REQUEST: None, SOURCE_BRANCH: None, TARGET_BRANCH: None})
_REQUEST = Scenario(
    _BOTH | {EVENT: MERGE_REQUEST, BRANCH: None, REQUEST: "1", SOURCE_BRANCH: "some-topic", TARGET_BRANCH: "main"}
)


@rule("duplicate-pipelines", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    if pipeline.rules or pipeline.is_child or not pipeline.is_complete:
        return
    # A mirror has no merge requests, so something must show that this project does.
    sources = (source for source in pipeline.sources if "merge_request" in source.text.lower())
    mentions = ((source, re.search(r"(?im)^[^#\n]*?(\w*merge_request\w*)", source.text)) for source in sources)
    evidence = next((source.span(*mention.span(1)) for source, mention in mentions if mention), None)
    for job in {id(job.starts): job for job in pipeline.jobs if job.rules}.values() if evidence else ():
        start = _start_in(job, _PUSH)
        if evidence and start and start.span and _start_in(job, _REQUEST):
            message = (
                "This job is in a branch's pipeline and in its merge request's, so each push runs it twice. "
                "Add `workflow: rules` that keep one of the two."
            )
            yield Problem(message, start.span, (Related(evidence, "the project has merge requests"),))
            return


def _start_in(job: Job, scenario: Scenario) -> Start | None:
    """How the job starts by itself there, whatever the variables, when the paths that it asks about have changed."""

    def holds(condition: Condition) -> bool:
        return rewrite(scenario.reduce(condition), lambda atom: TRUE if isinstance(atom, Changed) else atom) is TRUE

    return (
        next((start for start in job.starts if not start.manual and holds(start.condition)), None)
        if holds(job.condition)
        else None
    )
