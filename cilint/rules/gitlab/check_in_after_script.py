from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import purpose_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause, Ran
from cilint.shell.handling import writes_file
from cilint.shell.purposes import label


def _is_check(ran: Ran) -> bool:
    if ran.fate.cause is not Cause.FAILS or ran.captured or not ran.words:
        return False
    if ran.words[0] == "exit":
        return ran.words[1:] not in ((), ("0",))
    asserts = ran.words[0] in ("test", "[", "[[", "cmp") or ran.words[:2] == ("grep", "-q")
    if asserts and not ran.statement.operators:
        return True
    return purpose_of(ran.command, ran.words).is_verdict and not writes_file(ran.command)


@rule("check-in-after-script", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if where.step.status_ignored and where.is_posix and (ran := next(filter(_is_check, where.ran), None)):
            name = "`exit`" if ran.words[0] == "exit" else label(ran.words)
            yield Problem(
                f"GitLab ignores the status of `after_script`, so {name} cannot fail the job. Move it to `script`.",
                where.span_of(ran.command.start, ran.command.end),
            )
