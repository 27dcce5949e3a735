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
_MESSAGE = (
    "Groovy writes `{}` into the script's text, so whoever {} can make it run any command. "
    "Let the shell read the variable, in double quotes."
)
_KEEP_THE_TEXT = ("trim", "toString", "toLowerCase", "toUpperCase")


def _severity(pipeline: JenkinsPipeline, splice: Splice) -> Severity | None:
    kind, name, transforms = splice.hole.reference
    if any(transform.name not in _KEEP_THE_TEXT for transform in transforms):
        return None
    if kind is Kind.VARIABLE:
        return (
            Severity.WARNING if re.fullmatch(_FROM_A_REQUEST, name) else Severity.INFO if name in _FROM_A_PUSH else None
        )
    parameter = pipeline.parameters.get(name) if kind is Kind.PARAMETER else None
    is_free_text = parameter and parameter.type in ("string", "text") and not re.search(_MEANT_AS_CODE, name)
    return Severity.INFO if is_free_text else None


@rule("script-injection", Family.SECURITY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    by_insiders: dict[Span, str] = {}
    for splice in splices(context.analysis(inventory_of)):
        severity, name = _severity(pipeline, splice), splice.hole.reference.name
        if severity is Severity.WARNING:
            message = _MESSAGE.format(name, "opens a pull request")
            yield Problem(message, splice.hole.span, splice.step_note, leave_to_the_shell(pipeline, splice))
        elif severity:
            by_insiders.setdefault(splice.hole.span, name)
    if by_insiders:
        (span, name), *others = by_insiders.items()
        yield Problem(
            _MESSAGE.format(name, "names a branch or tag" if name in _FROM_A_PUSH else "starts a build"),
            span,
            tuple(Related(place, f"`{other}` is written into a script too.") for place, other in others),
            severity=Severity.INFO,
        )
