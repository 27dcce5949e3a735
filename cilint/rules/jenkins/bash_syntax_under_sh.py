import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located
from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule

_MAY_NEED_BASH = re.compile(
    r"pipefail|\[\[|source |PIPESTATUS|pushd|&>|\|&|<<<|[<=]\(|declare |shopt |function | == |\$\{\w+[/:^,\[]"
)
_HARMLESS = ("echo -e", "RANDOM", "{a,b}", "$'...'")
_DASH_IMAGE = r"(?i)(?!.*(?:alpine|centos|rocky|ubi|rhel|alma|fedora|suse|sles|amazon|oracle))" + (
    r"(?:.*(?:ubuntu|debian|bookworm|bullseye|buster|trixie|jammy|focal|noble|slim)|(?:python|node|golang|ruby|gcc|rust)(?::|$))"
)
_EFFECTS = {
    "[[": "the test is always false",
    "[ a == b ]": "the test is always false",
    "&>": "the command runs in the background and its status is lost",
    "&>>": "the command runs in the background and its status is lost",
}


def _dash_image(where: Located) -> str:
    for site in where.site.outward():
        step = site.step
        if isinstance(step, ir.InContainer | ir.OnMachine):
            containers = (
                [step.container] if isinstance(step, ir.InContainer) else [p.container for p in step.placements]
            )
            images = [container.image.shown if container and container.image else "" for container in containers]
            return images[0] if images and all(re.match(_DASH_IMAGE, image) for image in images) else ""
    return ""


@rule("bash-syntax-under-sh", Family.SHELL)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    unsure: list[Problem] = []
    for where in context.analysis(inventory_of).steps:
        if where.dialect is not ir.Dialect.SH or where.start.errexit is None or not _MAY_NEED_BASH.search(where.text):
            continue
        mark = next((mark for mark in where.script.bashisms if mark.name not in _HARMLESS), None)
        if not mark or re.match(r"\s+#!", where.text):
            continue
        span, effect = where.span_of(mark.start, mark.end), _EFFECTS.get(mark.name, "the step fails")
        advice = "Start the script with `#!/bin/bash -xe`"
        if image := _dash_image(where):
            yield Problem(f"`{mark.name}` needs bash, but `sh` is dash in `{image}`, so {effect}. {advice}.", span)
        else:
            message = (
                f"`{mark.name}` needs bash. On an agent whose `sh` is dash, as on Debian and Ubuntu, {effect}. "
                f'{advice}, or set `jenkins-shell = "bash"` if Jenkins is configured so.'
            )
            unsure.append(Problem(message, span, severity=Severity.INFO))
    if unsure:
        others = dict.fromkeys(problem.span for problem in unsure if problem.span != unsure[0].span)
        yield unsure[0]._replace(related=tuple(Related(span, "This needs bash too.") for span in others))
