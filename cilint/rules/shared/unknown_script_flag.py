from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix
from cilint.analysis.scripts.flags import refused
from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss


@rule("unknown-script-flag", Family.SCRIPT_FLAGS, Severity.ERROR)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for found in refused(context.analysis(inventory_of), "flag", "ambiguous"):
        kind, _, given, accepted, _ = found.refusal
        meant = near_miss(given, accepted) if kind == "flag" else None
        message = f"{found.script} has no flag `{given}` here, so it exits with a usage error."
        if kind == "ambiguous":
            message = f"{found.script} refuses `{given}`, which could be `{'` or `'.join(accepted)}`. Write it in full."
        yield Problem(
            f"{message} Did you mean `{meant}`?" if meant else message,
            found.span,
            found.related,
            fix(f"Change it to `{meant}`", found.edit(meant)) if meant else None,
        )
