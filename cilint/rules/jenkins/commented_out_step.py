import re
from bisect import bisect_right
from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Call, Method, Module, Node, walk
from cilint.ir.problems import Problem
from cilint.jenkins.commented import deletion, is_documentation, stages_in
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.written_scripts import script_of, shown
from cilint.rules.rule import Context, Family, rule
from cilint.shell.checks import kind_of, looks_like_a_command, verdict_of
from cilint.shell.purposes import Purpose, purpose_of_name

_MESSAGE = "This check is commented out, so the build passes without it. Restore it or delete it."


@rule("commented-out-step", Family.COMMENTED_OUT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        live = _LiveChecks(module)
        yield from _in_groovy_comments(module, live)
        yield from _in_shell_comments(module, live)


class _LiveChecks:
    """A check that another has replaced in the same stage or helper is not lost."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._stages: list[Node] = [*module.methods, *(call for call in module.all(Call) if call.name == "stage")]
        self._stages.sort(key=lambda node: node.start)
        self._kinds: dict[Node | None, set[Purpose]] = {}

    def replace(self, kind: Purpose, offset: int) -> bool:
        before = reversed(range(bisect_right(self._stages, offset, key=lambda node: node.start)))
        stage = next((self._stages[index] for index in before if offset < self._stages[index].end), None)
        if stage not in self._kinds:
            calls = (node for node in walk(stage or self._module.roots) if isinstance(node, Call))
            self._kinds[stage] = {found for call in calls for found in _kinds(self._module, call)}
        return bool(self._kinds[stage] & {kind, Purpose.SCRIPT})


def _in_groovy_comments(module: Module, live: _LiveChecks) -> Iterator[Problem]:
    for comment in commented_code(module):
        for call in () if stages_in(module, comment) else comment.module.all(Call):
            kind = verdict_of(shown(script)) if (script := script_of(call)) else next(_kinds(module, call), None)
            if kind not in (Purpose.TEST, Purpose.LINT) or not comment.is_whole(call):
                continue
            in_helper = any(isinstance(outer, Method) for outer in comment.module.ancestors(call))
            if not in_helper and not is_documentation(module, comment, call) and not live.replace(kind, call.start):
                yield Problem(_MESSAGE, first_line(comment.module.span(call)), fix=deletion(comment, call, call))
                break


def _in_shell_comments(module: Module, live: _LiveChecks) -> Iterator[Problem]:
    for call in module.all(Call):
        script = script_of(call)
        if not script or "#" not in module.text(script) or "<<" in module.text(script):
            continue
        lines = re.compile(r"(?m)^[ \t]*#+[ \t]*([^!\s].*?)[ \t]*$")
        for line in lines.finditer(module.source.text, script.start, script.end - len(script.quote)):
            kind = verdict_of(line[1]) if looks_like_a_command(line[1]) else None
            if kind in (Purpose.TEST, Purpose.LINT) and not live.replace(kind, call.start):
                yield Problem(_MESSAGE, module.source.span(*line.span(1)))
                break


def _kinds(module: Module, call: Call) -> Iterator[Purpose]:
    if script := script_of(call):
        from cilint.shell.script import parse

        text = shown(script)
        yield from (kind_of(each.values, text[each.start : each.end]) for each in parse(text).commands if each.words)
    elif call.name == "waitForQualityGate":
        yield Purpose.LINT
    elif call.parenthesized and not call.receiver and call.name in file_helpers(module).methods:
        yield purpose_of_name(call.name) or Purpose.OTHER
