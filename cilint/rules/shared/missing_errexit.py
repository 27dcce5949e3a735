from collections.abc import Iterator

from cilint.analysis.scripts.edits import turn_on_errexit
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.scripts.losses import by_piece, lost, notes
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.shebang import read_shebang


def _cause(where: Located) -> tuple[str, Span | None]:
    if where.origin is Origin.STEP:
        return "A shebang replaces Jenkins' `-xe`", where.shebang
    if where.origin is Origin.INLINE:
        return "A child shell does not inherit `-e`", where.starter
    shebang = read_shebang(where.text)
    if shebang and shebang.errexit:
        return "The `-e` in a shebang is not read when a shell is named before the file", where.shebang
    return "This script does not inherit `-e` from the pipeline", where.shebang


@rule("missing-errexit", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    found = lost(context.analysis(inventory_of), Cause.NO_ERREXIT)
    for losses in by_piece(loss for loss in found if loss.purpose.is_work and not loss.is_inspected_later):
        loss = losses[0]
        cause, span = _cause(loss.where)
        yield Problem(
            f"{cause}, so the script carries on after {loss.label} fails and only its last command counts. "
            "Start it with `set -e`.",
            span or loss.command_span,
            notes(losses),
            turn_on_errexit(loss.where),
        )
