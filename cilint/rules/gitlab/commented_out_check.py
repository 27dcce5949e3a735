import re
from collections.abc import Iterator

from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, text_of
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code
from cilint.ir.problems import Problem, Severity
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule
from cilint.shell.checks import is_prose, kind_of, looks_like_a_command, verdict_of
from cilint.shell.purposes import Purpose

_COMMENTS_AFTER = r"(?:[^\n]*)(?:\n(?:[ \t]*\n)*(?:[ \t]+#|#+ +- ).*)*"
_COMMENTED_LINE = r"(?m)^[ \t]*#+[ \t]*(- +)?(\S.*)$"
_MANY_PURPOSES = ("make", "git", "cmake", "ninja", "python", "python3", "npm", "cargo", "go")


@rule("commented-out-check", Family.COMMENTED_OUT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    scripts: dict[Scalar, Node] = {
        job.keys["script"]: script for job in pipeline.definitions.values() if (script := job.get("script"))
    }
    for key, script in scripts.items():
        commented = list(_commented_checks(key, script))
        if not commented:
            continue
        code = Code(tuple(map(text_of, flattened(script))))
        kinds = {kind_of(run.command.values, run.item.shown[run.command.start : run.command.end]) for run in code.runs}
        command, kind = commented[0]
        # The same runner with another target may have taken the check's place.
        program = command.text.split()[0]
        if program not in _MANY_PURPOSES and any(run.command.name == program for run in code.runs):
            continue
        shown = command.text if len(command.text) < 60 else command.text[:57] + "..."
        if kinds & {Purpose.TEST, Purpose.LINT, Purpose.SCRIPT, Purpose.BENCHMARK} or not code.is_known:
            if kind not in kinds:
                yield Problem(
                    f"The check `{shown}` is commented out. Restore it or delete it.", command, severity=Severity.INFO
                )
        else:
            message = (
                f"The check `{shown}` is commented out, and the script has no other, so the job passes whatever it "
                "would find. Restore it, with `allow_failure` if it may not pass yet."
            )
            yield Problem(message, command)


def _commented_checks(key: Scalar, script: Node) -> Iterator[tuple[Span, Purpose]]:
    source, start, end = key.entry
    tail = re.compile(_COMMENTS_AFTER).match(source.text, end)
    if isinstance(script, Mapping) or not tail or "#" not in source.text[start : tail.end()]:
        return
    blocks = [item.span for item in flattened(script) if isinstance(item, Scalar) and item.style == "|"]
    for line in re.compile(_COMMENTED_LINE).finditer(source.text, start, tail.end()):
        span = Span(source, line.start(2), line.start(2) + len(line[2].rstrip()))
        in_block = any(block.contains(span) for block in blocks)
        if (line[1] and not is_prose(line[2])) or (in_block and looks_like_a_command(line[2])):
            code = line[2][1:-1] if line[2][0] in "\"'" and line[2][-1] == line[2][0] else line[2]
            if code and not code.startswith("`") and (kind := verdict_of(code)):
                yield span, kind
