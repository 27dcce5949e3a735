import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.children import child_of
from cilint.shell.nodes import Simple

_UNTRUSTED = (
    r"CI_(?:COMMIT_(?:MESSAGE|TITLE|DESCRIPTION|AUTHOR|TAG_MESSAGE)|MERGE_REQUEST_(?:TITLE|DESCRIPTION"
    r"|SOURCE_BRANCH_NAME)"
    r"|EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME)\b"
)


def _code_in(command: Simple) -> range:
    """The part of the command that is parsed again as a program."""
    if command.name == "eval":
        return range(command.start, command.end)
    child = child_of(command)
    return (
        range(child.text.offsets[0], child.text.offsets[-1]) if child and child.text and child.text.value else range(0)
    )


@rule("untrusted-text-run", Family.SECURITY)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if not where.is_posix or not re.search(_UNTRUSTED, where.text):
            continue
        reads = [read for read in where.script.reads if re.fullmatch(_UNTRUSTED, read.name)]
        for code in filter(None, map(_code_in, where.script.commands)):
            for read in reads:
                if read.start in code and not where.text[code.start : read.start].count("$("):
                    yield Problem(
                        f"`{read.name}` is expanded into text that is then run as code, so whoever writes it can run "
                        "any command. Quote the code with `'`, and let it read the variable itself.",
                        where.span_of(read.start, read.end),
                    )
