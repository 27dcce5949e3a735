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
            yield Problem(
                f"`wait` with no operand succeeds even if {loss.label} failed in the background. "
                "Keep each `$!` and wait for it by number.",
                loss.span,
                notes(losses),
            )
