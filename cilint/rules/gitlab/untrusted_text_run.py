import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.children import code_in

_UNTRUSTED = (
    r"CI_(?:COMMIT_(?:MESSAGE|TITLE|DESCRIPTION|AUTHOR|TAG_MESSAGE)|MERGE_REQUEST_(?:TITLE|DESCRIPTION"
    r"|SOURCE_BRANCH_NAME)"
    r"|EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME)\b"
)


@rule("untrusted-text-run", Family.SECURITY)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if not where.is_posix or not re.search(_UNTRUSTED, where.text):
            continue
        reads = [read for read in where.script.reads if re.fullmatch(_UNTRUSTED, read.name)]
        for code in filter(None, map(code_in, where.script.commands)):
            for read in reads:
                if read.start in code and not where.text[code.start : read.start].count("$("):
                    yield Problem(
                        f"`{read.name}` is expanded into text that is then run as code, so whoever writes it can run "
                        "any command. Quote the code with `'`, and let it read the variable itself.",
                        where.span_of(read.start, read.end),
                    )
