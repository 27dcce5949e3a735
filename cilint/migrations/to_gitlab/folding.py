"""Folds jobs that repeat one another back into matrices and templates."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import field

from cilint.ir import steps as ir
from cilint.ir.conditions import Condition, Equals, HasLabel, all_of, any_of, atoms
from cilint.ir.references import Kind, Reference
from cilint.ir.text import Literal, Text
from cilint.migrations.to_gitlab.jobs import JobWriter, Written
from cilint.migrations.to_gitlab.layout.naming import unique
from cilint.migrations.to_gitlab.layout.rules import at_creation
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import Names, is_name, upper_snake
from cilint.migrations.to_gitlab.placing import Keywords
from cilint.migrations.to_gitlab.script.job import Slot
from cilint.migrations.to_gitlab.script.values import merged
from cilint.migrations.to_gitlab.survey import contents, each, shape
from cilint.records import record

MOST_CELLS = 200
SHORTEST_TEMPLATE = 3  # lines of script
_PLAIN_VALUE = r"[\w@%+=:,./ -]*"  # means the same in a script's text and in a variable


@record
class Entry:
    """A job, a matrix or a template of the output."""

    name: str
    keywords: Keywords
    units: list[Unit] = field(default_factory=list)
    condition: Condition | None = None


def _spliced(unit: Unit) -> dict[str, str]:
    """The arguments and axes that have one plain value in all the unit's texts."""
    found: dict[str, set[str]] = {}
    texts = [item for step in (*each(unit.steps), unit.placement) for item in contents(step)]
    texts += [
        atom.name for item in texts if isinstance(item, Condition) for atom in atoms(item) if isinstance(atom, HasLabel)
    ]
    for text in texts:
        for piece in merged(text) if isinstance(text, Text) else ():
            if isinstance(piece, Literal) and piece.via:
                found.setdefault(piece.via, set()).add(piece.text)
    return {
        via: value
        for via, values in found.items()
        if len(values) == 1 and re.fullmatch(_PLAIN_VALUE, value := next(iter(values)))
    }


def with_slots(written: list[Written], writer: JobWriter) -> list[Written]:
    """Rewrites the jobs that come from the same code, with a variable for each argument in which they differ."""
    groups: dict[Hashable, list[Written]] = {}
    for job in written:
        script = job.keywords.get("script")
        groups.setdefault((shape(job.unit.steps), len(script) if isinstance(script, tuple) else 0), []).append(job)
    better: dict[Unit, Written] = {}
    for group in (group for group in groups.values() if len(group) > 1):
        values = [_spliced(job.unit) | job.unit.axes for job in group]
        varying = [
            via
            for via in values[0]
            if all(via in other for other in values) and len({other[via] for other in values}) > 1
        ]
        if not varying:
            continue
        # An argument that is only ever an axis needs no variable of its own.
        axes = {
            via: axis
            for via in varying
            for axis in group[0].unit.axes
            if via not in group[0].unit.axes and all(known[via] == known.get(axis) for known in values)
        }
        again = [
            writer.write(
                job.unit, {via: Slot(_variable(axes.get(via, via), job, writer.names), known[via]) for via in varying}
            )
            for job, known in zip(group, values, strict=True)
        ]
        scripts = [job.keywords.get("script") for job in again]
        better |= {job.unit: job for job, script in zip(again, scripts, strict=True) if scripts.count(script) > 1}
    return [better.get(job.unit, job) for job in written]


def _variable(via: str, written: Written, names: Names) -> str:
    """Commands see a job's variables, so a new one gets a name that no tool reads."""
    if via in written.unit.axes and via in written.job.variables:
        return via
    wanted = f"JOB_{upper_snake(via)}"
    return names.fresh(
        "slot",
        via,
        f"ARGUMENT_{upper_snake(via)}" if wanted in ("JOB_NAME", "JOB_URL") or wanted in names.source_words else wanted,
    )


def variables_of(keywords: Keywords) -> dict[str, str]:
    variables = keywords.get("variables", {})
    assert isinstance(variables, dict)
    return variables


def matrices(written: list[Written], names: Names) -> list[Entry]:
    groups: dict[Hashable, list[Written]] = {}
    for job in written:
        unit = job.unit
        rest = {key: value for key, value in job.keywords.items() if key != "variables"}
        # A job can name a matrix or none of it, so the cells must stand alike towards all other jobs.
        users = frozenset(other for other in unit.later if unit in other.sources)
        standing = (frozenset(unit.earlier), frozenset(unit.later), frozenset(unit.sources), users)
        is_cell = (
            unit.axes
            and not unit.gate
            and all(
                variables_of(job.keywords).get(axis) == value and is_name(axis) for axis, value in unit.axes.items()
            )
        )
        key = (unit.family, repr(rest), tuple(variables_of(job.keywords)), standing) if is_cell else unit
        groups.setdefault(key, []).append(job)
    entries: list[Entry] = []
    taken = {job.unit.name for job in written}
    for group in groups.values():
        matrix = _matrix(group, names, taken) if 1 < len(group) <= MOST_CELLS else None
        entries += (
            [matrix]
            if matrix
            else (Entry(job.unit.name, job.keywords, [job.unit], job.unit.condition) for job in group)
        )
    return entries


def _matrix(group: list[Written], names: Names, taken: set[str]) -> Entry | None:
    units = [job.unit for job in group]
    cells = [variables_of(job.keywords) for job in group]
    varying = [name for name in dict.fromkeys((*units[0].axes, *cells[0])) if len({cell[name] for cell in cells}) > 1]
    rows = [{name: cell[name] for name in varying} for cell in cells]
    if any(not value or "$" in value for row in rows for value in row.values()) or any(
        len(", ".join(row.values())) > 120 for row in rows
    ):
        return None
    condition = units[0].condition
    if any(unit.condition != condition for unit in units):
        axes = [axis for axis in units[0].axes if axis in varying]
        condition = _by_cell(units, axes)
        if at_creation(condition, names) != condition:
            return None
    keywords = group[0].keywords | {
        "variables": {name: value for name, value in cells[0].items() if name not in varying}
    }
    keywords["parallel"] = {"matrix": _products(rows)}
    name = unique(units[0].family, taken)
    for unit, row in zip(units, rows, strict=True):
        unit.name = f"{name}: [{', '.join(row.values())}]"
    return Entry(name, keywords, units, condition)


def _by_cell(units: list[Unit], axes: list[str]) -> Condition:
    """Rules can read a cell's variables. One axis often decides."""
    for axis in axes:
        if len({(unit.axes[axis], unit.condition) for unit in units}) == len({unit.axes[axis] for unit in units}):
            axes = [axis]
            break
    tests = (
        all_of(*(Equals(Reference(Kind.PARAMETER, axis), unit.axes[axis]) for axis in axes), unit.condition)
        for unit in units
    )
    return any_of(*tests)


def _products(rows: list[dict[str, str]]) -> list[dict[str, object]]:
    """Entries whose products are exactly these cells."""
    entries: list[dict[str, tuple[str, ...]]] = [{name: (value,) for name, value in row.items()} for row in rows]
    for name in reversed(rows[0]):
        joined: dict[Hashable, dict[str, tuple[str, ...]]] = {}
        for entry in entries:
            key = tuple(values for other, values in entry.items() if other != name)
            joined[key] = entry | {name: joined[key][name] + entry[name]} if key in joined else entry
        entries = list(joined.values())
    return [
        {name: values[0] if len(values) == 1 else list(values) for name, values in entry.items()} for entry in entries
    ]


def templates(entries: list[Entry]) -> list[Entry]:
    """The entries, with a template before the first of those that share a script."""
    groups: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        script = entry.keywords.get("script")
        is_long = isinstance(script, tuple) and sum(len(item.lines) for item in script) >= SHORTEST_TEMPLATE
        groups.setdefault(script if is_long else entry, []).append(entry)
    taken: set[str] = set()
    before: dict[Entry, Entry] = {}
    repeated = [group for group in groups.values() if len(group) > 1]
    helpers = Counter(_helper(group[0].units[0]) for group in repeated)
    for group in repeated:
        unit = group[0].units[0]
        name = helper if (helper := _helper(unit)) and helpers[helper] == 1 else unit.family.partition(" (")[0]
        first, *others = (entry.keywords for entry in group)
        shared = {
            key: value
            for key, value in first.items()
            if key != "parallel" and all(other.get(key) == value for other in others)
        }
        variables = {
            name: value
            for name, value in variables_of(first).items()
            if all(variables_of(other).get(name) == value for other in others)
        }
        before[group[0]] = template = Entry(
            unique("." + upper_snake(name).lower().replace("_", "-"), taken, "{}-{}"), shared | {"variables": variables}
        )
        for entry in group:
            own = {name: value for name, value in variables_of(entry.keywords).items() if name not in variables}
            entry.keywords = (
                {"extends": template.name}
                | {key: value for key, value in entry.keywords.items() if key not in shared}
                | {"variables": own}
            )
    return [found for entry in entries for found in (before.get(entry), entry) if found]


def _helper(unit: Unit) -> str:
    """The outermost one that runs the job's commands."""
    steps = (*each(unit.steps), *(frame.step for frame in reversed(unit.part.frames)))
    helpers = (
        step.name
        for step in steps
        if isinstance(step, ir.Call) and any(isinstance(inner, ir.Shell) for inner in each(step.body))
    )
    return next(helpers, "")
