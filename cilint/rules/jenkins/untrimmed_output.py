import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import takewhile

from cilint.groovy.nodes import (
    Assign,
    Binary,
    Call,
    Constant,
    Interpolation,
    Module,
    Node,
    Property,
    String,
    Switch,
)
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.written_scripts import script_of, shown
from cilint.rules.rule import Context, Family, rule

_MAY_NOT_END_ITS_LINE = (
    r"printf|echo -\w*n|\b(?:curl|wget|tr|awk|jq|git|find|perl|base64|head|tail)\b|end=|\.write|\$\{_"
)
_ENDS_ITS_LINE = (
    r"(?:echo(?! -\w*n)|date|hostname|whoami|pwd|wc|nproc|uname|id|e?grep|cut|sort|uniq|ls|jq(?!.* -\w*j)|basename"
    r"|dirname|mktemp|which|realpath|readlink|find(?!.*-print[f0])|awk(?!.*(?:printf|ORS))|xargs|expr|stat|\w+sum"
    r"|docker (?:ps|images|inspect|run -d)|aws|git(?!.*format:)(?!.* -z))(?: .*)?"
)
_KEEPS_LINE_ENDS = r"(?:sed|head(?!.* -c)|tail(?!.* -c)|tee|rev)(?: .*)?"


@rule("untrimmed-output", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for call in module.all(Call):
            if call.named and (severity := _keeps_a_newline(module, call)):
                harms = (Related(module.span(use), harm) for use in _uses(module, call) if (harm := _harm(module, use)))
                if related := next(harms, None):
                    message = "`returnStdout` keeps the newline at the end of the output, which breaks a later use."
                    span, fix = module.name_span(call), _trim(module, call)
                    yield Problem(f"{message} Add `.trim()`.", span, (related,), fix, severity)


def _keeps_a_newline(module: Module, call: Call) -> Severity | None:
    """A note if the output only probably ends with one."""
    flag, script = call.argument("returnStdout"), script_of(call)
    if not script or not isinstance(flag, Constant) or not flag.value or call.argument("returnStatus"):
        return None
    text = shown(script)
    last_line = re.sub(r"""'[^']*'|"[^"]*"|\$\([^()]*\)""", lambda part: re.sub(r"[|;&\n]", " ", part[0]), text)
    stages = re.split(r"\n|;|&&|\|\|", last_line.strip())[-1].split("|")
    writers = [stage.strip() for stage in stages if not re.fullmatch(_KEEPS_LINE_ENDS, stage.strip())]
    writer = writers[-1] if writers else "cat"
    if call.name != "sh" or re.fullmatch(_ENDS_ITS_LINE, writer):
        return Severity.WARNING
    if writer.split()[:1] == ["cat"]:
        return None if re.search(r"writeFile|printf|echo -n", module.source.text) else Severity.WARNING
    return None if re.search(_MAY_NOT_END_ITS_LINE, writer) else Severity.INFO


def _uses(module: Module, call: Call) -> Iterable[Node]:
    """The call itself, or the reads of the variable that keeps its result until that is set again."""
    names, parent = scopes(module), module.parents.get(call)
    uses: Iterable[Node] = [call]
    if holder := names.holder(call):
        uses = names.uses_after(names.key(holder), call.end)
    elif isinstance(parent, Assign) and (target := module.text(parent.target)).startswith("env."):
        same = module.analysis(_environment_members).get(target, [])
        members = (same[at] for at in range(bisect_left(same, call.end, key=lambda node: node.start), len(same)))
        uses = merge(members, names.uses_after(target.removeprefix("env."), call.end), key=lambda node: node.start)
    return takewhile(names.is_read, uses)


def _environment_members(module: Module) -> dict[str, list[Property]]:
    found: dict[str, list[Property]] = {}
    for member in sorted(module.all(Property), key=lambda node: node.start):
        if getattr(member.receiver, "name", None) == "env":
            found.setdefault(module.text(member), []).append(member)
    return found


def _harm(module: Module, use: Node) -> str | None:
    parent = module.parents.get(use)
    if isinstance(parent, Binary) and parent.operator in ("==", "!="):
        other = parent.left if parent.right is use else parent.right
        is_bare = isinstance(other, String) and other.value and not other.value.endswith("\n")
        return "with the newline it never equals the other side" if is_bare else None
    if isinstance(parent, Switch) and parent.subject is use:
        is_bare = all(isinstance(case.value, String | None) for case in parent.cases)
        return "with the newline it matches no `case`" if is_bare and "\\n" not in module.text(parent) else None
    if isinstance(parent, Interpolation) and _cuts_a_command(module, parent):
        return "the newline ends the command here"
    return None


def _cuts_a_command(module: Module, hole: Interpolation) -> bool:
    step = next((outer for outer in module.ancestors(hole) if isinstance(outer, Call)), None)
    script = script_of(step) if step else None
    if not script or script is not module.parents[hole]:
        return False
    before, _, after = shown(script, hole).partition("\0")
    is_quoted = before.count('"') % 2 or before.count("'") % 2 or "<<" in before
    return not is_quoted and after.partition("\n")[0].strip()[:1] not in ("", "#", ")")


def _trim(module: Module, call: Call) -> Fix:
    source = module.source
    end = Span(source, call.end, call.end)
    if call.parenthesized:
        return Fix("Add `.trim()`", (Edit(end, ".trim()"),))
    gap = Span(source, call.name_start + len(call.name), call.named[0].start)
    return Fix("Add `.trim()`", (Edit(gap, "("), Edit(end, ").trim()")))
