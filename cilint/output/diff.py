"""A comparison as text, Markdown and JSON."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple

from click import style

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Diff, Difference
from cilint.analysis.outline import END, Aspect, Line
from cilint.analysis.view import show
from cilint.ir.conditions import TRUE
from cilint.ir.describe import describe_atom, describe_scenario
from cilint.ir.references import Kind
from cilint.output.markdown import code, fenced, prose
from cilint.output.plan import clean, describe_circumstances, dim, line_json, line_of, listed, place_json, step_rows
from cilint.output.terminal import counted

CONTEXT_ROWS = 1
_SIGNS = {Change.ADDED: "+", Change.REMOVED: "-", Change.CHANGED: "~"}
_COLOURS = {"+": "green", "-": "red", "~": "yellow", "?": "magenta"}


class Report(NamedTuple):
    diff: Diff
    old: str  # what each side is called
    new: str
    circumstances: Circumstances


class _Entry(NamedTuple):
    """One difference as it is shown, for all the jobs that have it."""

    sign: str
    what: str
    rows: tuple[tuple[str, str], ...]  # each with its sign
    place: str


def _name(difference: Difference) -> str:
    name = "the pipeline" if difference.pair == WHOLE_PIPELINE else difference.pair.name
    return " > ".join((*difference.parents, name))


def _line_rows(lines: list[Line]) -> list[str]:
    depth = min((len(line.scopes) for line in lines), default=0)
    return [
        "  " * (len(line.scopes) - depth) + row
        for line in lines
        for row in ([f"{clean(line.verb)}={clean(show(line.text))}"] if _is_variable(line) else step_rows(line))
    ]


def _is_variable(line: Line) -> bool:
    return line.aspect is Aspect.ENVIRONMENT and line.step is None and line.verb != END


def _with_options(line: Line, row: str) -> str:
    names = ("errexit", "pipefail", "login", "checks_each_item", "status_ignored")
    options = ", ".join(name.replace("_", " ") for name in names if getattr(line.step, name, False))
    return f"{row}  ({line.verb}, {options or 'no options'})"


def _rows(difference: Difference) -> Iterator[tuple[str, str]]:
    old, new = _line_rows(difference.removed), _line_rows(difference.added)
    if difference.is_quotation:
        yield from ((" ", row) for row in old)
        return
    if old and old == new and difference.added[0].is_command:  # what differs is how it is run
        old[0], new[0] = _with_options(difference.removed[0], old[0]), _with_options(difference.added[0], new[0])
    yield from _changed_rows(tuple(old), tuple(new))


@lru_cache(maxsize=1024)  # jobs that share a template share its changes
def _changed_rows(old: tuple[str, ...], new: tuple[str, ...]) -> list[tuple[str, str]]:
    rows = []
    for index, group in enumerate(SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(CONTEXT_ROWS)):
        rows += [(" ", "...")] * bool(index)
        for kind, old_start, old_end, new_start, new_end in group:
            rows += [("-", row) for row in old[old_start:old_end] if kind != "equal"]
            rows += [(" " if kind == "equal" else "+", row) for row in new[new_start:new_end]]
    return rows


def _entry(difference: Difference) -> _Entry:
    place = line_of(difference.span) if difference.span else ""
    if difference.aspect is Aspect.RUNS and not difference.is_quotation:
        labels = dict.fromkeys(
            show(line.text) for line in (*difference.removed, *difference.added) if line.label is not TRUE
        )
        where = f" on {' or '.join(labels)}" if labels and difference.change is Change.ADDED else ""
        return _Entry(_SIGNS[difference.change], clean(difference.summary + where), (), place)
    what = difference.summary + (f" {difference.other.name}" if difference.other else "")
    sign = "?" if difference.aspect is Aspect.UNKNOWN else "~"
    return _Entry(sign, clean(what or difference.aspect), tuple(_rows(difference)), place)


def _example(difference: Difference) -> str:
    witness = difference.witness
    return clean(describe_scenario(witness)) if witness.real else "a run that may not exist; none was found"


def _relation(difference: Difference) -> tuple[str, ...]:
    """Equal for a job's differences that only name different other jobs."""
    return _name(difference), difference.summary, difference.briefly, _example(difference)


def _sections(diff: Diff) -> dict[tuple[str, str], dict[_Entry, list[str]]]:
    """The entries and their jobs, by heading and example."""
    sections: dict[tuple[str, str], dict[_Entry, list[str]]] = {}
    places: dict[tuple[object, ...], str] = {}
    others: dict[tuple[str, ...], list[str]] = {}
    for difference in diff.differences:
        if difference.other:
            others.setdefault(_relation(difference), []).append(difference.other.name)
    for difference in sorted(diff.differences, key=lambda each: (each.aspect is Aspect.UNKNOWN, bool(each.when))):
        if difference.aspect is Aspect.UNKNOWN:
            key = ("Could not be compared", "")
        elif difference.when:
            opening, _, rest = clean(difference.briefly).partition(" ")
            key = (f"When {rest}" if opening == "if" else f"In some runs, {opening} {rest}", _example(difference))
        else:
            key = (
                "In every run"
                if difference.aspect is Aspect.RUNS or difference.pair == WHOLE_PIPELINE
                else "Whenever the job runs",
                _example(difference),
            )
        entry = _entry(difference)
        if difference.other:
            entry = entry._replace(what=f"{clean(difference.summary)} {listed(others[_relation(difference)])}")
        entry = entry._replace(place=places.setdefault((key, *entry[:3]), entry.place))
        names = sections.setdefault(key, {}).setdefault(entry, [])
        names += [_name(difference)] * (_name(difference) not in names)
    return sections


def _verdict(report: Report) -> str:
    differences, circumstances = report.diff.differences, report.circumstances
    scope = "every scenario"
    if circumstances.scenario.values or circumstances.changed:
        scope = describe_circumstances(circumstances).replace("any run", "every run", 1)
    if not differences:
        return f"Same behaviour in {scope} ({counted(report.diff.jobs, 'job')} compared)."
    jobs = {_name(each) for each in differences if each.pair != WHOLE_PIPELINE}
    verb = "differs" if any(each.is_certain for each in differences) else "may differ"
    where = f" in {len(jobs)} of {counted(report.diff.jobs, 'job')}" if jobs else ""
    return f"Behaviour {verb}{where}" + ("." if scope == "every scenario" else f", in {scope}.")


def as_text(report: Report) -> str:
    rows = [style(f"{clean(report.old)} → {clean(report.new)}", bold=True)]
    for (heading, example), entries in _sections(report.diff).items():
        rows += [
            "",
            style(heading, bold=True),
            *([dim(f"for example {example}")] if example not in ("", "any run") else []),
        ]
        for entry, names in entries.items():
            sign = style(entry.sign, fg=_COLOURS[entry.sign])
            rows.append(f"  {sign} {listed(names)}: {entry.what}  {dim(entry.place)}".rstrip())
            rows += ["      " + style(f"{sign} {row}", fg=_COLOURS.get(sign)) for sign, row in entry.rows]
    rows += [""] * bool(report.diff.differences or report.diff.notes)
    for note in report.diff.notes:
        rows.append(
            f"{style('note:', fg='yellow')} {clean(note.text)}" + (dim(f"  {line_of(note.span)}") if note.span else "")
        )
    return "\n".join([*rows, _verdict(report)])


def as_markdown(report: Report) -> str:
    rows = [f"### {code(clean(report.old))} → {code(clean(report.new))}", "", prose(_verdict(report))]
    for (heading, example), entries in _sections(report.diff).items():
        rows += [
            "",
            f"#### {prose(heading)}",
            "",
            *([f"For example {prose(example)}.", ""] if example not in ("", "any run") else []),
        ]
        for entry, names in entries.items():
            place = f" ({code(entry.place)})" if entry.place else ""
            what, _, label = entry.what.partition(" on ") if entry.sign == "+" else (entry.what, "", "")
            rows.append(f"- {code(listed(names))}: {prose(what)}{f' on {code(label)}' if label else ''}{place}")
            if entry.rows:
                block = fenced("\n".join(f"{sign} {row}" for sign, row in entry.rows), "diff")
                rows += [f"  {row}" for row in block.split("\n")]
    if report.diff.notes:
        rows += ["", "#### Notes", "", *(f"- {prose(clean(note.text))}" for note in report.diff.notes)]
    return "\n".join(rows)


def _difference_json(difference: Difference) -> dict[str, Any]:
    witness = difference.witness
    values = {
        kind: {key.name: value for key, value in witness.values.items() if (key.kind is Kind.FACT) == (kind == "run")}
        for kind in ("run", "set")
    }
    answers = [describe_atom(atom, answer) for atom, answer in witness.answers.items()]
    return {
        "job": None if difference.pair == WHOLE_PIPELINE and not difference.parents else _name(difference),
        "aspect": difference.aspect,
        "change": difference.change,
        "message": _entry(difference).what,
        "certain": difference.is_certain,
        "when": difference.when or None,
        "scenario": {"description": describe_scenario(witness), **values, "also": answers} if witness.real else None,
        "old": list(map(line_json, difference.removed)),
        "new": list(map(line_json, difference.added)),
        **place_json(difference.span),
    }


def as_json(report: Report) -> str:
    document = {
        "same": not report.diff.differences,
        "differences": list(map(_difference_json, report.diff.differences)),
        "notes": [{"message": note.text, **place_json(note.span)} for note in report.diff.notes],
    }
    return json.dumps(document, indent=2)
