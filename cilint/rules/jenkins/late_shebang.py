import re
from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, run_first
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.options import read_options
from cilint.shell.shebang import Shebang, read_shebang


def _move_up(where: Located, start: int, shebang: Shebang) -> Fix | None:
    """The shebang then takes Jenkins' `-xe` away, so the script has to ask for it."""
    lead, line = where.span_of(0, start), where.span_of(start, start + 2)
    if shebang.refusal or lead.end != line.start or not re.fullmatch(r"(?:\s|\\n|\\\n)+", lead.text):
        return None
    edits: list[Edit | None] = [Edit(lead, "")]
    first = where.script.commands[:1] if shebang.dialect is not Dialect.OTHER else []
    if (
        first
        and not shebang.errexit
        and not (first[0].name == "set" and "errexit" in read_options(first[0].arguments).changes)
    ):
        edits.append(run_first(where, where.script.body[0].start, "set -xe"))
    return fix("Move the shebang to the start", *edits) if where.script.readable else None


@rule("late-shebang", Family.SHELL)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        found = re.match(r"\s+(#! ?/.*)", where.text) if where.is_posix else None
        if found and (shebang := read_shebang(found[1])):
            same = shebang.dialect is where.dialect and not (shebang.login or shebang.pipefail)
            yield Problem(
                f"This shebang is not at the very start of the text, so it is a comment and Jenkins runs the script "
                f"with `{where.dialect} -xe`. Put it straight after the opening quotes, and add `set -e`.",
                where.span_of(*found.span(1)),
                fix=_move_up(where, found.start(1), shebang),
                severity=Severity.INFO if same else None,
            )
