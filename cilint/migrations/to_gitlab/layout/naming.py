"""The names of jobs and stages."""

import re
from collections import Counter

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, HasLabel, conjuncts
from cilint.ir.pipeline import When
from cilint.migrations.carried import derived_tag
from cilint.migrations.to_gitlab.layout.unit import Unit

LONGEST_NAME = 100
LONGEST_LIST = 50
_KEYWORDS = frozenset(
    (
        "image",
        "services",
        "stages",
        "before_script",
        "after_script",
        "variables",
        "cache",
        "include",
        "default",
        "workflow",
        "pages",
        "types",
        "spec",
        "true",
        "false",
        "nil",
    )
)


def _outermost_stages(steps: ir.Steps) -> list[str]:
    found = (step for step, outer in ir.walk(steps) if not any(isinstance(block, ir.Stage) for block in outer))
    return list(dict.fromkeys(step.name.shown for step in found if isinstance(step, ir.Stage)))


def _family(unit: Unit, shares_its_stage: bool) -> str:
    around = [stage.name.shown for stage in unit.part.stages if not stage.axes]
    inside = _outermost_stages(unit.part.steps)
    if unit.axes and len(inside) != 1 and around and unit.part.stages[-1].axes and not shares_its_stage:
        return around[-1]
    clause = next((frame.clause for frame in reversed(unit.part.frames) if frame.clause), "")
    if inside and (shares_its_stage or not around or (unit.axes and len(inside) == 1)):
        listed = ", ".join(inside)
        return listed if len(inside) == 1 or len(listed) <= LONGEST_LIST else f"{inside[0]} to {inside[-1]}"
    if clause:
        return " ".join([*around[-1:], clause if clause in ("catch", "finally") else f"post {clause}"])
    if isinstance(gate := unit.gate, ir.Approval):
        return " ".join(["Approve", *around[-1:]])
    if isinstance(gate, ir.Downstream) and gate.target and (shares_its_stage or not around):
        return f"Start {gate.target.shown}"
    label = unit.placement.label if unit.placement else TRUE
    return (
        around[-1] if around else "pipeline" if label is TRUE else f"On {', '.join(map(derived_tag, conjuncts(label)))}"
    )


def _variant(unit: Unit, twins: list[Unit]) -> str:
    """What tells the unit from others of its part: its machine, or when it starts."""
    labels = [conjuncts(other.placement.label) if other.placement else () for other in twins]
    own = [part for part in labels[twins.index(unit)] if not all(part in others for others in labels)]
    words = [derived_tag(part) if isinstance(part, HasLabel) or len(own) == 1 else "other" for part in own]
    if len({other.when for other in twins}) > 1:
        words.append("after a failure" if unit.when is When.ON_FAILURE else "")
    return ", ".join(filter(None, words))


def allowed(name: str) -> str:
    name = " ".join(re.sub(r"[^ -~\xa1-\ud7ff]|[${}]", " ", name).split()).lstrip(". ")[:LONGEST_NAME].rstrip()
    return f"{name} job".strip() if name in _KEYWORDS or not name else name


def unique(name: str, taken: set[str], form: str = "{} ({})") -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = form.format(name, number)
    taken.add(candidate)
    return candidate


def name_jobs(units: list[Unit]) -> None:
    twins: dict[object, list[Unit]] = {}
    for unit in units:
        twins.setdefault(unit.part, []).append(unit)
    innermost = Counter(group[0].part.stages[-1] for group in twins.values() if group[0].part.stages)
    for unit in units:
        stages = unit.part.stages
        unit.family = unit.family or _family(unit, bool(stages) and innermost[stages[-1]] > 1)
    places = Counter(family for family, _ in {(unit.family, _outer_name(unit)) for unit in units})
    taken: set[str] = set()
    for unit in units:
        if places[unit.family] > 1 and _outer_name(unit):
            unit.family = f"{_outer_name(unit)} / {unit.family}"
        variant = _variant(unit, twins[unit.part]) if len(twins[unit.part]) > 1 else ""
        unit.family = allowed(f"{unit.family} ({variant})" if variant else unit.family)
        unit.name = unique(
            allowed(f"{unit.family} [{', '.join(unit.axes.values())}]") if unit.axes else unit.family, taken
        )


def _outer_name(unit: Unit) -> str:
    return next(
        (
            stage.name.shown
            for stage in reversed(unit.part.stages)
            if not stage.axes and stage.name.shown not in unit.family
        ),
        "",
    )


def name_stage(units: list[Unit], taken: set[str]) -> str:
    """The innermost Jenkins stage that holds all these jobs."""
    shared = [
        stage for stage in units[0].part.stages if not stage.axes and all(stage in unit.part.stages for unit in units)
    ]
    name = (
        shared[-1].name.shown
        if shared and (len(units) > 1 or allowed(shared[-1].name.shown) not in taken)
        else units[0].family
    )
    return unique(allowed(name), taken)
