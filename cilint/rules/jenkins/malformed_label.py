import re
from collections.abc import Iterator

from cilint.analysis.placements import placements_of
from cilint.ir.conditions import HasLabel, atoms
from cilint.ir.labels import label_fault
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.rules.rule import Context, Family, rule

_ONE_LABEL = "so Jenkins waits for a node with the single label"


@rule("malformed-label", Family.PLACEMENT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    runners = context.project.config.runners
    listed = {*runners, *(label for labels in runners.values() for label in labels)}
    for placement in context.analysis(placements_of):
        if placement.written is None or placement.written.shown.strip() in listed:
            continue
        whole = placement.written.shown.strip()
        if fault := label_fault(placement.written):
            exact = fault.repair and fault.span.text.lower() in ("&", "|", "and", "or")
            fix = Fix(f"Change to `{fault.repair}`", (Edit(fault.span, fault.repair or ""),)) if exact else None
            advice = f"Write `{fault.repair}`." if fault.repair else "Join labels with `&&` or `||`."
            message = f"In this label {fault.reason}, {_ONE_LABEL} `{whole}`. {advice}"
            # A node's own name is a label too, and may hold spaces, as in `Mac mini (arm64)`.
            may_be_a_name = not fault.repair and not re.search(r"[&|!,]|^[a-z][\w.-]*( +[a-z][\w.-]*)+$", whole)
            yield Problem(message, fault.span, fix=fix, severity=Severity.INFO if may_be_a_name else None)
            continue
        for atom in atoms(placement.label):
            if isinstance(atom, HasLabel) and (name := atom.name.literal) and name not in listed:
                if "," in name:
                    yield Problem(f"A comma is no operator, {_ONE_LABEL} `{name}`. Write `&&` or `||`.", atom.name.span)
                elif re.search(r"\$\{?\w", name):
                    message = f"Nothing expands a variable in a label, {_ONE_LABEL} `{name}`. Use double quotes."
                    yield Problem(message, atom.name.span)
