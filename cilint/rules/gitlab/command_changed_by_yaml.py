import re
from collections.abc import Iterator

from cilint.gitlab.edits import quoted
from cilint.gitlab.nodes import Interpolated, Scalar
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import holders, under
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import plain_name

# Words that begin a command far more often than they are an argument.
_COMMAND = r"(?:cd|export|echo|mkdir|source|make|cmake|ctest|pytest|apt-get|git|rm|cp|mv|chmod|module|pip3?) +[^\s|&;]"
_TAKES_NO_COMMAND = (
    "cd",
    "export",
    "echo",
    "mkdir",
    "source",
    "make",
    "cmake",
    "ctest",
    "pytest",
    "rm",
    "cp",
    "mv",
    "chmod",
    "set",
    "ls",
)


@rule("command-changed-by-yaml", Family.SHELL)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    tags = {scalar.span: whole for file in pipeline.files for whole, scalar in file.tagged}
    for item in under(holders(pipeline), "before_script", "script", "after_script"):
        if not isinstance(item, Scalar):
            continue
        if whole := tags.get(item.span):
            tag = whole.text.split()[0]
            effect = "which turns the test around" if tag == "!" else "so the shell never sees it"
            yield Problem(
                f"YAML takes the `{tag}` for a tag and drops it, {effect}. Put the command in quotes.",
                whole,
                fix=None if item.style else _quoting(whole),
            )
        elif not isinstance(item, Interpolated) and item.style in ("", ">"):
            yield from _cut_at_comment(item)
            yield from _folded(item) if "\n" in item.span.text else ()


def _quoting(span: Span) -> Fix | None:
    return None if "\n" in span.text else Fix("Put the command in quotes", (Edit(span, quoted(span.text)),))


def _cut_at_comment(item: Scalar) -> Iterator[Problem]:
    source, start, end = item.span
    rest = re.compile(r"[ \t]+#.*\S").match(source.text, end)
    unclosed = (
        re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^"']""", "", item.string)[:1] if rest and not item.style else ""
    )
    if rest and unclosed and unclosed in rest[0]:
        message = (
            "To YAML this ` #` starts a comment, so the command is cut off inside its quotes. "
            "Put the whole command in quotes."
        )
        yield Problem(
            message,
            Span(source, rest.end() - len(rest[0].lstrip()), rest.end()),
            fix=_quoting(Span(source, start, rest.end())),
        )


def _folded(item: Scalar) -> Iterator[Problem]:
    """YAML joins the lines with a space."""
    from cilint.shell.script import parse

    offset = 0
    for piece in item.text.pieces:
        text = getattr(piece, "text", "")
        offset += len(text)
        if text != " " or "\n" not in piece.span.text or offset >= len(item.string):
            continue
        word = re.compile(_COMMAND).match(item.string, offset)
        if not word and not item.string.endswith(("\\", "\\\n"), 0, offset - 1):
            continue
        script = parse(item.string)
        if script.quoting_at(offset) != "bare":
            continue
        command = next((each for each in reversed(script.commands) if each.start < offset < each.end), None)
        if re.search(r"(?<!\\)\\$", item.string[: offset - 1]) and not re.match(r"[|&;>]", item.string[offset:]):
            message = (
                "YAML joins these lines, so the backslash escapes a space, which becomes part of the next word. "
                "Remove it, or write the command under `|`."
            )
            yield Problem(message, item.text.span_of(offset - 2, offset - 1), fix=_without_backslashes(item))
            return
        if not word or not command or command.values[1:2] in (["-E"], ["--build"]):
            continue
        if plain_name(command.name) in _TAKES_NO_COMMAND and any(each.start == offset for each in command.words[1:]):
            name = word[0].split()[0]
            message = (
                f"YAML joins these lines, so `{name}` becomes an argument of `{command.name}` and never runs. "
                "Make it an item of its own, or write the lines under `|`."
            )
            severity = Severity.INFO if name == command.name == "echo" else None  # two messages share a line
            yield Problem(message, item.text.span_of(offset, offset + len(name)), severity=severity)
            return


def _without_backslashes(item: Scalar) -> Fix | None:
    source, start, end = item.span
    if item.style or re.search(r"""["']""", item.string):
        return None
    found = re.compile(r"[ \t]*(?<!\\)\\(?=[ \t]*\n)").finditer(source.text, start, end)
    return Fix("Remove the backslashes", tuple(Edit(Span(source, *each.span()), "") for each in found))
