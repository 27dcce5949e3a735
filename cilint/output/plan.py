"""A plan as a tree, as one job in full, and as JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

from click import style

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.outline import Aspect, Line
from cilint.analysis.plan import Plan, PlannedJob, Runs
from cilint.analysis.reasons import Reason
from cilint.analysis.view import show
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.describe import describe, describe_briefly, describe_scenario
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, EVENT, TAG, Kind
from cilint.ir.scenario import Scenario
from cilint.ir.source import Span
from cilint.output.terminal import counted, one_line, printable, shown_path, without_passwords

MOST_NAMES = 6  # in one list of jobs in the tree
_MARKS = {Runs.YES: ("✓", "green"), Runs.NO: ("✗", "red"), Runs.MAYBE: ("?", "yellow")}
_KEY_WIDTH = 9


def clean(text: str) -> str:
    return without_passwords(one_line(text))


def dim(text: str) -> str:
    return style(text, dim=True) if text else ""


def line_of(span: Span) -> str:
    return f"{one_line(shown_path(span.source.path))}:{span.line}"


def listed(names: list[str]) -> str:
    rest = len(names) - MOST_NAMES
    return clean(", ".join(names) if rest <= 1 else f"{', '.join(names[:MOST_NAMES])} and {rest} more")


def describe_circumstances(circumstances: Circumstances, uses_default_branch: bool = False) -> str:
    values = circumstances.scenario.values
    facts = {fact: value for fact, value in values.items() if fact.kind is Kind.FACT}
    default = facts.get(DEFAULT_BRANCH) if uses_default_branch else facts.pop(DEFAULT_BRANCH, None) and None
    words = describe_scenario(Scenario(facts))
    if BRANCH not in values and values.get(TAG, "open") is None:
        words += " to some branch" if values.get(EVENT) == "push" else " on some branch"
    if default and default != values.get(BRANCH):
        words += f' (the default branch is "{default}")'
    details = [f"{name}={value}" for name, value in circumstances.settings.items()]
    details += [f"{path} changed" for path in circumstances.changed]
    return clean(words + (f" with {', '.join(details)}" if details else ""))


def step_rows(line: Line) -> list[str]:
    """A step as it is shown, which for a script is several rows."""
    text = without_passwords(printable(show(line.text)))
    rows = textwrap.dedent(text).strip("\n").rstrip().split("\n")
    if not line.is_command:
        return [f"{line.verb} {rows[0]}".strip(), *(f"  {row}" for row in rows[1:])]
    prompt = "$ " if line.verb in ("sh", "bash", "other") else f"{line.verb} $ "
    return [prompt + rows[0].lstrip(), *(f"  {row}".rstrip() for row in rows[1:])]


def _if(condition: Condition) -> str:
    return "" if condition is TRUE else style(f"  {clean(describe_briefly(condition))}", fg="yellow")


def _steps(planned: PlannedJob, with_places: bool) -> Iterator[str]:
    for line in planned.steps:
        first, *rest = step_rows(line)
        is_new = not line.scopes or line.condition != line.scopes[-1].condition
        indent = "  " * len(line.scopes)
        via = f" via {clean(' > '.join(call.name for call in line.calls))}" if line.calls else ""
        place = dim(f"  {line_of(line.span)}{via}") if with_places else ""
        paint = str if line.is_command else lambda text: style(text, fg="cyan")
        yield indent + paint(first) + (_if(line.condition) if is_new else "") + place
        yield from (indent + paint(row) if row else "" for row in rest)


def _row(key: str, value: str) -> str:
    return f"{dim(clean(key).ljust(_KEY_WIDTH))} {value}"


def _facts(planned: PlannedJob, aspects: tuple[Aspect, ...], with_places: bool) -> Iterator[str]:
    for line in (line for aspect in aspects for line in planned.lines(aspect)):
        if line.verb == "pod manifest" and not with_places:
            continue
        value = clean(show(line.text)) + _if(line.condition) + (dim(f"  {line_of(line.span)}") if with_places else "")
        yield (
            _row("variable", f"{clean(line.verb)}={value}")
            if line.aspect is Aspect.ENVIRONMENT
            else _row(line.verb, value)
        )


def _reason(reason: Reason) -> str:
    return clean(reason.text) + (dim(f"  {line_of(reason.span)}") if reason.span else "")


def _heading(planned: PlannedJob) -> str:
    mark, colour = _MARKS[planned.runs]
    name = style(clean(planned.job.name), bold=planned.runs is not Runs.NO)
    word = style("skipped:" if planned.runs is Runs.NO else "maybe:", fg=colour)
    return f"{style(mark, fg=colour)} {name}" + (f"  {word} {_reason(planned.reason)}" if planned.reason else "")


def _summary(planned: PlannedJob) -> Iterator[str]:
    yield from _facts(planned, (Aspect.PLACEMENT,), with_places=False)
    if planned.gpus:
        yield _row("GPU", style(clean(", ".join(planned.gpus)), fg="magenta"))
    if planned.waits_for:
        yield _row("after", listed(planned.waits_for))
    yield from _facts(
        planned, (Aspect.FAILURE,) if planned.runs is Runs.MAYBE else (Aspect.START, Aspect.FAILURE), False
    )


def _branches(jobs: list[PlannedJob], depth: int, brief: bool) -> Iterator[str]:
    groups: list[tuple[str | None, list[PlannedJob]]] = []
    for planned in jobs:
        stage = planned.stages[depth] if depth < len(planned.stages) else None
        if stage is None or not groups or groups[-1][0] != stage:
            groups.append((stage, []))
        groups[-1][1].append(planned)
    for index, (stage, members) in enumerate(groups, 1):
        if stage is not None:
            head, *body = clean(stage), *_branches(members, depth + 1, brief)
        elif members[0].runs is Runs.NO:
            head, body = _heading(members[0]), []
        else:
            rows = [*_summary(members[0]), *(() if brief else _steps(members[0], with_places=False))]
            rows += _branches(members[0].child, 0, brief)
            head, body = _heading(members[0]), [f"  {row}" if row else "" for row in rows]
        fork, trunk = ("└─ ", "   ") if index == len(groups) else ("├─ ", "│  ")
        yield dim(fork) + head
        yield from (dim(trunk) + row if row else dim(trunk.rstrip()) for row in body)


def _title(plan: Plan) -> str:
    name = style(clean(shown_path(plan.pipeline.source.path)), bold=True)
    return f"{name}: {describe_circumstances(plan.circumstances, plan.uses_default_branch)}"


def _notes(plan: Plan) -> list[str]:
    return [f"{style('note:', fg='yellow')} {_reason(note)}" for note in plan.notes]


def tree(plan: Plan, brief: bool) -> str:
    counts = Counter(planned.runs for planned in plan.jobs)
    on_gpus = sum(bool(planned.gpus) for planned in plan.jobs if planned.runs is Runs.YES)
    total = f"{counted(len(plan.jobs), 'job')}: {counts[Runs.YES]} will run" + (
        f" ({on_gpus} on GPUs)" if on_gpus else ""
    )
    total += f", {counts[Runs.MAYBE]} may run" * bool(counts[Runs.MAYBE]) + f", {counts[Runs.NO]} skipped" * bool(
        counts[Runs.NO]
    )
    return "\n".join([_title(plan), *_branches(plan.jobs, 0, brief), "", *_notes(plan), total])


def _in_full(planned: PlannedJob) -> Iterator[str]:
    job = planned.job
    yield _row("defined", line_of(job.span))
    yield from (_row("from", clean(origin.name) + dim(f"  {line_of(origin.definition)}")) for origin in job.origins)
    if planned.stages:
        yield _row("stage", clean(" > ".join(planned.stages)))
    for guard in job.guards:
        yield _row("guard", clean(describe(guard.condition)) + dim(f"  {line_of(guard.span)}"))
    yield from _facts(planned, (Aspect.START, Aspect.FAILURE, Aspect.PLACEMENT), with_places=True)
    for key, names in (("GPU", planned.gpus), ("after", planned.waits_for), ("receives", planned.receives)):
        if names:
            yield _row(key, clean(", ".join(names)))
    yield from _facts(planned, (Aspect.ENVIRONMENT, Aspect.SETTINGS), with_places=True)
    yield from _steps(planned, with_places=True)


def in_full(plan: Plan) -> str:
    rows = [_title(plan)]
    for planned in plan.jobs:
        rows += ["", _heading(planned), *(f"  {row}" if row else "" for row in _in_full(planned))]
    return "\n".join([*rows, *([""] if plan.notes else []), *_notes(plan)])


def place_json(span: Span | None) -> dict[str, Any]:
    return {"path": shown_path(span.source.path), "line": span.line} if span else {"path": None, "line": None}


def line_json(line: Line) -> dict[str, Any]:
    condition = None if line.condition is TRUE else describe(line.condition)
    return {"kind": line.verb, "text": show(line.text), "if": condition, **place_json(line.span)}


def _job_json(planned: PlannedJob) -> dict[str, Any]:
    job = planned.job
    return {
        "name": job.name,
        "runs": planned.runs,
        "label": planned.label,
        "commands": planned.commands,
        "reason": planned.reason and {"message": planned.reason.text, **place_json(planned.reason.span)},
        "image": next((show(line.text) for line in planned.lines(Aspect.PLACEMENT) if line.verb == "image"), None),
        "gpus": planned.gpus,
        "waits_for": planned.waits_for,
        "receives": planned.receives,
        "child_jobs": list(map(_job_json, planned.child)),
        "stages": planned.stages,
        "axes": job.axes,
        **place_json(job.span),
        "placement": list(map(line_json, planned.lines(Aspect.PLACEMENT))),
        "variables": list(map(line_json, planned.lines(Aspect.ENVIRONMENT))),
        "settings": [
            line_json(line)
            for aspect in (Aspect.START, Aspect.FAILURE, Aspect.SETTINGS)
            for line in planned.lines(aspect)
        ],
        "steps": [line_json(line) | {"within": [scope.shown for scope in line.scopes]} for line in planned.steps],
    }


def as_json(plan: Plan) -> str:
    document = {
        "jobs": list(map(_job_json, plan.jobs)),
        "scenario": describe_circumstances(plan.circumstances, plan.uses_default_branch),
        "notes": [{"message": note.text, **place_json(note.span)} for note in plan.notes],
    }
    return json.dumps(document, indent=2)
