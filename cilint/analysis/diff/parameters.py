"""Changes to the parameters themselves."""

import re
from collections.abc import Iterator

from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Difference, Pair
from cilint.analysis.diff.side import Side, open_parts
from cilint.analysis.outline import Aspect, Line, value_text
from cilint.analysis.reasons import Reason
from cilint.ir.conditions import Atom, atoms
from cilint.ir.pipeline import Job, Parameter
from cilint.ir.scenario import subjects_of


def compare_parameters(old: Side, new: Side, pairs: list[Pair], notes: list[Reason]) -> Iterator[Difference]:
    """A parameter that comes or goes changes a run only if the side that lacks it reads the name."""
    given = old.circumstances.given
    for name in old.pipeline.parameters | new.pipeline.parameters:
        before, after = old.pipeline.parameters.get(name), new.pipeline.parameters.get(name)
        parameter = after or before
        if (
            parameter is None
            or name in old.circumstances.settings
            or not all(each.offered for each in (before, after) if each)
        ):
            continue
        if not (before and after) and name in (old if after else new).pipeline.variables:
            continue
        removed, added = ([_line(side, each)] if each else [] for side, each in ((old, before), (new, after)))
        if before and after:
            if removed[0].text.key != added[0].text.key:
                yield Difference(
                    WHOLE_PIPELINE, Aspect.SETTINGS, Change.CHANGED, given, "", removed, added, parameter.span
                )
        elif _reads(old if after else new, [job for pair in pairs for job in pair[not after]], name):
            change = Change.ADDED if after else Change.REMOVED
            yield Difference(WHOLE_PIPELINE, Aspect.SETTINGS, change, given, "", removed, added, parameter.span)
        else:
            notes.append(Reason(f"parameter {name} is {'new' if after else 'gone'}", parameter.span))


def _line(side: Side, parameter: Parameter) -> Line:
    parts: dict[str, object] = {"default": parameter.default}
    if parameter.choices and parameter.type != "boolean":
        parts["one of"] = sorted(parameter.choices)
    if parameter.type == "password":
        parts["type"] = parameter.type
    return Line(Aspect.SETTINGS, f"parameter {parameter.name}", value_text(side, parts, parameter.span), parameter.span)


def _reads(side: Side, jobs: list[Job], name: str) -> bool:
    lines = [line for job in jobs for line in side.lines(job)]
    tests = [*(atom for job in jobs for atom in atoms(side.presence(job))), *(part for _, part in open_parts(lines))]
    if any(subject.name == name for atom in tests if isinstance(atom, Atom) for subject in subjects_of(atom)):
        return True
    return any(re.search(rf"(?:\$\{{?|%|\$env:){re.escape(name)}\b", line.text.shown) for line in lines)
