from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, insert_after
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import lost
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.purposes import Purpose


@rule("unchecked-negation", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for loss in lost(context.analysis(inventory_of), Cause.NEGATION):
        # Before other commands, `!` is also a short way to say that the status does not matter.
        if loss.purpose is Purpose.PROBE and not loss.ran.statement.operators:
            yield Problem(
                "This check cannot fail the script: errexit ignores a command after `!`, and later commands "
                "replace the status. End it with `|| exit 1`.",
                loss.span,
                loss.where.callers,
                fix("Add `|| exit 1`", insert_after(loss.where, loss.ran.pipe.end, " || exit 1")),
            )
