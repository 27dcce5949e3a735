from collections.abc import Iterator

from cilint.analysis.scripts.flags import Refused, refused
from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule


@rule("missing-script-flag", Family.SCRIPT_FLAGS, Severity.ERROR)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    by_call: dict[Span, dict[str, Refused]] = {}
    for found in refused(context.analysis(inventory_of), "missing"):
        by_call.setdefault(found.span, {})[found.refusal.given] = found
    for span, missing in by_call.items():
        script = next(iter(missing.values())).script
        yield Problem(
            f"{script} requires `{'` and `'.join(missing)}`, so this call exits with a usage error.",
            span,
            tuple(dict.fromkeys(place for found in missing.values() for place in found.related)),
        )
