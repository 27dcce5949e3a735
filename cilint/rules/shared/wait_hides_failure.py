from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import by_piece, is_judged_by_results, lost, notes
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause


@rule("wait-hides-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for losses in by_piece(loss for loss in lost(inventory, Cause.WAIT) if loss.purpose.is_work):
        loss = losses[0]
        stops_a_server = not {"kill", "pkill", "killall"}.isdisjoint(loss.where.script.calls)
        if not stops_a_server and not is_judged_by_results(inventory, loss):
            fault = f"with no operand succeeds even if {loss.label} failed in the background"
            if loss.where.script.command_at[loss.ran.fate.start].arguments:
                fault = "for several jobs has only the status of the last, so a failure of another is lost"
            yield Problem(
                f"`wait` {fault}. Keep each `$!` and give it a `wait` of its own.",
                loss.span,
                notes(losses),
            )
