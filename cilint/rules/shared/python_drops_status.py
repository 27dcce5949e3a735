import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import counts
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import label, purpose
from cilint.shell.script import parse

_MAY_DROP = re.compile(r"(?m)(?:^|[;:]|\w *=)[ \t]*(?:(?:os|subprocess|sp)\.)?(?:system|call|run|Popen)\(")
_ADVICE = {
    "subprocess.run": "Pass `check=True`.",
    "subprocess.call": "Use `subprocess.check_call`.",
    "os.system": "Use `subprocess.run` with `check=True`.",
    "Popen.wait": "Use `subprocess.run` with `check=True`.",
}


@rule("python-drops-status", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for where in inventory.all:
        if where.dialect is not Dialect.OTHER or not counts(where) or not _MAY_DROP.search(where.text):
            continue
        if "subprocess" not in where.text and "system(" not in where.text:
            continue
        from cilint.shell.python.statuses import dropped_statuses
        from cilint.shell.python.syntax import PAST_THE_LIMITS, is_within_limits, parse_python

        python = parse_python(where.text)
        if not python and not is_within_limits(where.text):
            inventory.note_limit(where.span_of(0, 0), PAST_THE_LIMITS)
        for function, call, command in dropped_statuses(python) if python else ():
            work = next((found.values for found in parse(command).commands if purpose(found.values).is_work), None)
            if python and work and "||" not in command:
                yield Problem(
                    f"`{function}` only returns the status of {label(work)}, and nothing reads it, so Python "
                    f"carries on and exits with 0. {_ADVICE[function]}",
                    where.span_of(*python.offsets(call.func)),
                    where.callers,
                )
