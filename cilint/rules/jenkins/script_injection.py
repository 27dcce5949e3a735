import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.splices import Splice, leave_to_the_shell, splices
from cilint.ir.problems import Problem, Related, Severity
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_FROM_A_REQUEST = (
    r"CHANGE_(?:TITLE|BRANCH|AUTHOR_DISPLAY_NAME|AUTHOR_EMAIL)|GERRIT_(?:CHANGE_SUBJECT|TOPIC|CHANGE_COMMIT_MESSAGE)"
    r"|ghprb(?:Pull(?:Title|Description|LongDescription)|SourceBranch|CommentBody|ActualCommitAuthor)"
    r"|gitlab(?:MergeRequest(?:Title|Description)|SourceBranch|TriggerPhrase)|GITHUB_COMMENT"
)
_FROM_A_PUSH = ("BRANCH_NAME", "GIT_BRANCH", "GIT_LOCAL_BRANCH", "TAG_NAME")
_MEANT_AS_CODE = r"(?i)args|opt(?:ion)?s|flags|param|cmd|command|script|extra"
_KEEP_THE_TEXT = ("trim", "toString", "toLowerCase", "toUpperCase")


def _author(pipeline: JenkinsPipeline, splice: Splice) -> tuple[str, Severity] | None:
    kind, name, transforms = splice.hole.reference
    if any(transform.name not in _KEEP_THE_TEXT for transform in transforms):
        return None
    if kind is Kind.VARIABLE and re.fullmatch(_FROM_A_REQUEST, name):
        return "opens a pull request", Severity.WARNING
    if kind is Kind.VARIABLE and name in _FROM_A_PUSH:
        return "names a branch or tag", Severity.INFO
    parameter = pipeline.parameters.get(name) if kind is Kind.PARAMETER else None
    if parameter and parameter.type in ("string", "text") and not re.search(_MEANT_AS_CODE, name):
        return "starts a build", Severity.INFO
    return None


@rule("script-injection", Family.SECURITY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    groups: dict[tuple[str, str, Severity, Span | None], dict[Span, Splice]] = {}
    for splice in splices(context.analysis(inventory_of)):
        if author := _author(pipeline, splice):
            # Those that only insiders control are mentioned once for each name.
            apart = splice.hole.span if author[1] is Severity.WARNING else None
            groups.setdefault((splice.hole.reference.name, *author, apart), {}).setdefault(splice.hole.span, splice)
    for (name, action, severity, _), uses in groups.items():
        first, *others = uses
        yield Problem(
            f"Groovy writes `{name}` into the script's text, so whoever {action} can make it run any command. "
            "Let the shell read the variable, in double quotes.",
            first,
            tuple(Related(span, "It is written into a script here too.") for span in others),
            leave_to_the_shell(pipeline, uses[first]) if severity is Severity.WARNING else None,
            severity,
        )
