from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix
from cilint.analysis.scripts.flags import refused
from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

_MOST_LISTED = 8


@rule("rejected-script-value", Family.SCRIPT_FLAGS, Severity.ERROR)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for found in refused(context.analysis(inventory_of), "choice", "command"):
        kind, _, given, accepted, _ = found.refusal
        if given.lstrip("+0") in accepted and given.lstrip("+").isdigit():
            continue
        listed = ", ".join(f"`{value}`" for value in accepted[:_MOST_LISTED]) + "..." * (len(accepted) > _MOST_LISTED)
        # A near miss with other digits is another version or another GPU, and no slip of the pen.
        meant = near_miss(given, (value for value in accepted if _digits(value) == _digits(given)))
        yield Problem(
            f"{found.script} does not accept `{given}` {'as a subcommand' if kind == 'command' else 'here'}, "
            f"so it exits with a usage error. It takes {listed}.",
            found.span,
            found.related,
            fix(f"Change it to `{meant}`", found.edit(meant)) if meant else None,
        )


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
