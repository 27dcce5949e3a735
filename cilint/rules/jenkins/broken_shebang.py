from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.shebang import read_shebang


@rule("broken-shebang", Family.SHELL)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        shebang = read_shebang(where.text) if where.is_posix or where.dialect is Dialect.OTHER else None
        if shebang and shebang.refusal and where.shebang:
            yield Problem(
                f"This script never runs: {shebang.refusal}. Name the interpreter by its full path, and set options "
                "with `set` on the next line.",
                where.shebang,
            )
