from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cilint.analysis.scripts.edits import fix, insert_after
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import counts
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Related
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose, label, purpose

if TYPE_CHECKING:
    from cilint.shell.windows import Line


def _is_best_effort(work: Line, by: Line) -> bool:
    """Installing a tool whose own failure is then ignored on purpose."""
    return purpose(work.words) is Purpose.INSTALL and bool(re.search(r"(?i)\|\| *exit(?: +/b)? +0$", by.text))


@rule("last-command-wins", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if where.is_posix or where.dialect is Dialect.OTHER or not counts(where):
            continue
        from cilint.shell.windows import overwritten_in_batch, overwritten_in_powershell

        if where.dialect is Dialect.BATCH:
            found, mend = [loss for loss in overwritten_in_batch(where.text) if not _is_best_effort(*loss)], None
            shell, advice = "cmd.exe", "End the line with `|| exit /b 1`."
            edits = (insert_after(where, work.end, " || exit /b 1") for work, _ in found)
            if any(where.text.startswith(" & ", work.end) for work, _ in found):
                advice = "Join the commands with `&&`, not `&`."
            elif any("||" in work.text for work, _ in found):
                advice = "Write `|| exit /b 1` instead."
            else:
                mend = fix("Add `|| exit /b 1`", *edits)
        else:
            found, mend = list(overwritten_in_powershell(where.text, not where.step.checks_each_item)), None
            shell, advice = "PowerShell", "Follow it with `if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }`."
        if found:
            work, by = min(found, key=lambda loss: list(Purpose).index(purpose(loss.work.words)))
            others = [other for other, _ in found if other is not work]
            yield Problem(
                f"{shell} carries on after {label(work.words)} fails, and a later command replaces its status. "
                + advice,
                where.span_of(work.start, work.end),
                (
                    Related(where.span_of(by.start, by.end), "This replaces the status."),
                    *(Related(where.span_of(other.start, other.end), "This failure is lost too.") for other in others),
                ),
                mend,
            )
