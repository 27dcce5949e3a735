import re
from collections.abc import Iterator

from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, text_of
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code
from cilint.ir.problems import Problem, Severity
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose, purpose

_COMMENTS_AFTER = r"(?:[^\n]*)(?:\n(?:[ \t]*\n)*(?:[ \t]+#|#+ +- ).*)*"
_COMMENTED_LINE = r"(?m)^[ \t]*#+[ \t]*(- +)?(\S.*)$"
_PROSE = (
    r"(?i)(?<![-\w/$.])(the|is|are|we|to|this|that|of|it|not|does|will|should|because|since|which|see|needs?|and|for"
    r"|with|on|in)(?![-\w/=.])|^`|^(?-i:[A-Z][a-z]*):? |\.$"
)
_ASSERTION = r"(?:test|\[\[?) +(?:! +)?-[nzfesd] [^;&|]*$|(?:diff|cmp) |grep +-\w*q[^;&|]*$|exit +[1-9]"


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
        kinds = {_kind(run.command.values, run.item.shown[run.command.start : run.command.end]) for run in code.runs}
        command, kind = commented[0]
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
        if (line[1] or in_block) and not re.search(_PROSE, re.sub(r"""".*?"|'.*?'| #.*""", "", line[2])):
            code = line[2][1:-1] if line[2][0] in "\"'" and line[2][-1] == line[2][0] else line[2]
            if (line[1] or re.search(r" -|/|\$|^\w+$", code)) and (kind := _verdict(code)):
                yield span, kind


def _verdict(code: str) -> Purpose | None:
    from cilint.shell.script import parse

    script = parse(code)
    if re.search(r"\|\| *(true|:|echo)", code):
        return None
    kinds = [_kind(command.values, code) for command in script.commands if command.words]
    return next((kind for kind in kinds if kind.is_verdict), None)


def _kind(words: list[str], code: str) -> Purpose:
    """A command that only reformats files cannot fail over what it finds."""
    if re.match(_ASSERTION, code):
        return Purpose.LINT
    kind = purpose(words)
    reformats = re.search(r"(?i)format|fmt|\bblack\b|isort", code) and not re.search(
        r"check|dry-run|Werror|diff|lint", code
    )
    return Purpose.OTHER if reformats else kind
