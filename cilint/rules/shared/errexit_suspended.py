from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import by_piece, lost, notes
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.purposes import Purpose


@rule("errexit-suspended", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    found = lost(context.analysis(inventory_of), Cause.TESTED, Cause.SUBSTITUTION)
    work = (loss for loss in found if loss.purpose.is_work and loss.purpose is not Purpose.SCRIPT)
    for losses in by_piece(loss for loss in work if loss.ran.errexit or loss.ran.fate.cause is Cause.SUBSTITUTION):
        loss = losses[0]
        place = "`$(...)` under bash"
        if loss.ran.fate.cause is Cause.TESTED:
            mark = loss.where.text[loss.ran.fate.start : loss.ran.fate.end]
            part = f"everything on the left of `{mark}`" if mark in ("&&", "||") else "the condition of an `if`"
            place = f"{part}, functions included"
        yield Problem(
            f"`set -e` has no effect in {place}, so a failure of {loss.label} is lost there. "
            "Join the commands inside with `&&`.",
            loss.span,
            notes(losses),
        )
