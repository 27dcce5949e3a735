from collections.abc import Iterator

from cilint.gitlab.inheritance import overridden
from cilint.gitlab.nodes import Node, flattened, string
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import names_in
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule


@rule("exclusion-lost-to-override", Family.GUARD, Severity.INFO)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    done: set[tuple[Node, Node]] = set()
    for job in pipeline.definitions.values():
        rules = job.get("rules")
        if not rules or job.unread or not job.origins:
            continue
        for lost in overridden(pipeline, job, "rules")[:1]:
            if (rules, lost) not in done and (exclusion := _lost_exclusion(rules, lost)):
                message = (
                    "These rules replace the inherited ones, among them a `when: never` whose case they do not test. "
                    "Repeat it, or bring it in with `!reference`."
                )
                yield Problem(
                    message, job.keys["rules"].span, (Related(exclusion.span, "this rule no longer applies"),)
                )
            done.add((rules, lost))


def _lost_exclusion(rules: Node, lost: Node) -> Node | None:
    """A switch such as `$SKIP_GPU` that the job's own rules do not mention, and so cannot honour."""
    own = flattened(rules)
    if all(string(each.get("when")) in ("never", "manual") for each in own):
        return None
    mentioned = {name for each in own for name in names_in(each.get("if"))}
    for each in flattened(lost):
        names = names_in(each.get("if"))
        is_switch = names and not any(name.startswith("CI_") and name != "CI_COMMIT_MESSAGE" for name in names)
        if string(each.get("when")) == "never" and is_switch and mentioned.isdisjoint(names):
            return each
    return None
