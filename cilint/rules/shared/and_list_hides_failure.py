from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, insert_after, replace
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import Loss, lost
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Fix, Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.nodes import Simple, Statement
from cilint.shell.purposes import Purpose, purpose


def _split(loss: Loss) -> Fix | None:
    statement, text = loss.ran.statement, loss.where.text
    if loss.ran.fate.start not in [operator.start for operator in statement.operators] or statement.background:
        return None
    edits = []
    for pipe, operator in zip(statement.pipes, statement.operators, strict=False):
        last = pipe.commands[-1]
        asks = isinstance(last, Simple) and last.name not in ("echo", "tee") and purpose(last.values) is Purpose.PROBE
        if operator.name != "&&" or pipe.negated or asks:
            return None
        blank = text[operator.start - 1] == " " and text[operator.start - 2] not in " \n"
        edits.append(replace(loss.where, operator.start - blank, operator.end, ";"))
    written = loss.where.span_of(statement.start, statement.end)
    if "\n" in written.text:
        return fix("End the list with `|| exit`", insert_after(loss.where, statement.end, " || exit"))
    return fix("Split the list into separate commands", *edits)


@rule("and-list-hides-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    seen: set[tuple[object, Statement]] = set()
    for loss in lost(context.analysis(inventory_of), Cause.AND_LIST):
        if loss.purpose.is_work and (loss.where, loss.ran.statement) not in seen:
            seen.add((loss.where, loss.ran.statement))
            yield Problem(
                f"A failure of {loss.label} is hidden: errexit ignores the left side of `&&`, and later commands "
                "replace the status. Write the commands separately, or end the list with `|| exit`.",
                loss.span,
                loss.where.callers,
                _split(loss),
            )
