import re
from collections.abc import Iterator

from cilint.gitlab.inheritance import overridden
from cilint.gitlab.nodes import Node, entries, flattened, string
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import names_in
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule


@rule("exclusion-lost-to-override", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    for job in pipeline.definitions.values():
        rules = job.get("rules")
        if not rules or job.unread or not job.origins:
            continue
        parents = [pipeline.templates.get(string(name) or "") for name in flattened(job.get("extends"))]
        # Extending a template that holds only rules has no other purpose than to get them.
        wanted = [
            parent.get("rules") for parent in parents if parent and dict(entries(parent)).keys() <= {"rules", "extends"}
        ]
        for lost in overridden(pipeline, job, "rules")[:1]:
            if exclusion := _lost_exclusion(rules, lost, lost in wanted):
                message = (
                    "These rules replace the inherited ones, among them a `when: never` whose case they do not test. "
                    "Repeat it, or bring it in with `!reference`."
                )
                related = (Related(exclusion.span, "this rule no longer applies"),)
                is_certain = lost in wanted or (_only_excludes(lost) and not _is_switch(exclusion))
                yield Problem(message, job.keys["rules"].span, related, severity=None if is_certain else Severity.INFO)


def _tests(entry: Node) -> bool:
    return any(map(entry.get, ("if", "changes", "exists")))


def _is_switch(exclusion: Node) -> bool:
    return not any(name.startswith("CI_") and name != "CI_COMMIT_MESSAGE" for name in names_in(exclusion.get("if")))


def _only_excludes(rules: Node) -> bool:
    """Whether the list is a set of exceptions, which says nothing else about when a job runs."""
    *exceptions, last = flattened(rules)
    return all(string(each.get("when")) == "never" for each in exceptions) and not _tests(last)


def _lost_exclusion(rules: Node, lost: Node, is_wanted: bool) -> Node | None:
    """A `when: never` on variables that the job's own rules do not mention, and so cannot honour."""
    own = flattened(rules)
    # Rules that test nothing can only have been written to replace the others.
    if all(string(each.get("when")) in ("never", "manual") or not _tests(each) for each in own):
        return None
    mentioned = {name for each in own for name in names_in(each.get("if"))}
    for each in flattened(lost):
        names = names_in(each.get("if"))
        if string(each.get("when")) != "never" or not names or not mentioned.isdisjoint(names):
            continue
        # The job's own tests of the branch or the event may rule the case out in other words.
        if _is_switch(each) or ((is_wanted or _only_excludes(lost)) and _may_overlap(names, each, mentioned)):
            return each
    return None


def _may_overlap(names: set[str], exclusion: Node, mentioned: set[str]) -> bool:
    """A schedule runs on any branch or tag, so a test of those does not keep a job out of it."""
    excludes_schedules = names == {"CI_PIPELINE_SOURCE"} and bool(
        re.search(r"==\s*.schedule", string(exclusion.get("if")) or "")
    )
    return not any(name.startswith("CI_MERGE" if excludes_schedules else "CI_") for name in mentioned)
