from collections.abc import Iterator

from cilint.groovy.comments import CommentedCode, commented_code
from cilint.groovy.nodes import Call, Chars, Method, Module, String
from cilint.ir.problems import Problem
from cilint.jenkins.commented import deletion, is_documentation, stages_in
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose, purpose_of_name

_SHELLS = ("sh", "bat", "powershell", "pwsh")


@rule("commented-out-check", Family.COMMENTED_OUT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for comment in commented_code(module):
            if not stages_in(module, comment) and (call := _lost_check(module, comment)):
                yield Problem(
                    "This check is commented out, so the build passes without it. Restore it or delete it.",
                    first_line(comment.module.span(call)),
                    fix=deletion(comment, call, call),
                )


def _lost_check(module: Module, comment: CommentedCode) -> Call | None:
    """The first check in the comment that no live one beside it has replaced."""
    for call in comment.module.all(Call):
        kinds = _verdicts(module, call)
        in_helper = any(isinstance(outer, Method) for outer in comment.module.ancestors(call))
        if kinds and comment.is_whole(call) and not in_helper and not is_documentation(module, comment, call):
            start, end = _neighbourhood(module, comment.span.start)
            live = (other for other in module.all(Call) if start <= other.start < end)
            if not any(kinds & _verdicts(module, other) for other in live):
                return call
    return None


def _neighbourhood(module: Module, offset: int) -> tuple[int, int]:
    """The stage or helper around the offset, or else the file."""
    around = [*module.methods, *(call for call in module.all(Call) if call.name == "stage")]
    ranges = [(node.start, node.end) for node in around if node.start <= offset < node.end]
    return max(ranges, default=(0, len(module.source.text)))


def _verdicts(module: Module, call: Call) -> set[Purpose]:
    """The kinds of check that the call makes."""
    found: set[Purpose | None] = set()
    script = call.argument("script", 0)
    if call.name in _SHELLS and isinstance(script, String):
        from cilint.shell.script import parse

        text = "".join(piece.value if isinstance(piece, Chars) else "${value}" for piece in script.pieces)
        found.update(parse(text).purposes)
    elif call.name == "waitForQualityGate":
        found.add(Purpose.LINT)
    elif call.parenthesized and not call.receiver and call.name in file_helpers(module).methods:
        found.add(purpose_of_name(call.name))
    return {kind for kind in found if kind in (Purpose.TEST, Purpose.LINT)}
