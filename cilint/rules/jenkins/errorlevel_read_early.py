from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, replace
from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule


@rule("errorlevel-read-early", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if where.dialect is not Dialect.BATCH:
            continue
        from cilint.shell.windows import early_errorlevels

        for start, end in early_errorlevels(where.text):
            exits = where.text[:start].lower().rstrip().endswith(("|| exit /b", "|| exit"))
            yield Problem(
                "cmd.exe replaces `%ERRORLEVEL%` before it runs the line or bracketed block, so this is the status "
                "from before the command, normally 0. Write `|| exit /b 1`, or test `if errorlevel 1`.",
                where.span_of(start, end),
                fix=fix("Exit with 1", replace(where, start, end, "1")) if exits else None,
            )
