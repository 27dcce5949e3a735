"""A plan as a Mermaid flowchart, in the syntax that both GitLab and GitHub render."""

import re
from collections.abc import Iterator
from itertools import groupby

from cilint.analysis.outline import Aspect
from cilint.analysis.plan import Plan, PlannedJob, Runs
from cilint.analysis.view import show
from cilint.output.plan import clean

LONGEST_ROW = 48
_STYLES = {
    "yes": "fill:#dcfce7,stroke:#15803d,color:#14532d",
    "gpu": "fill:#ede9fe,stroke:#6d28d9,stroke-width:2px,color:#3b0764",
    "maybe": "fill:#fef9c3,stroke:#a16207,stroke-dasharray:5 3,color:#713f12",
    "no": "fill:#f3f4f6,stroke:#d1d5db,color:#6b7280",
}


def _escaped(text: str) -> str:
    """Only letters, digits and a few marks stand for themselves, so that no name can be read as markup."""
    text = clean(text)
    text = text if len(text) <= LONGEST_ROW else text[: LONGEST_ROW - 3] + "..."
    return re.sub(r"[^\w ,./=@()\[\]-]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", text) or " "


def _node(planned: PlannedJob, identifier: str) -> str:
    rows = [planned.job.name]
    if planned.runs is Runs.NO:
        rows.append("skipped")
    else:
        rows += [f"on {planned.label}"] * bool(planned.label)
        rows += [f"in {show(line.text)}" for line in planned.lines(Aspect.PLACEMENT) if line.verb == "image"][:1]
        rows += [planned.reason.text] if planned.reason else []
    kind = "gpu" if planned.gpus and planned.runs is Runs.YES else planned.runs.value
    return f'{identifier}["{"<br/>".join(map(_escaped, rows))}"]:::{kind}'


def _boxes(jobs: list[PlannedJob]) -> Iterator[tuple[str, list[PlannedJob]]]:
    for stage, members in groupby(jobs, lambda planned: planned.stages[:1]):
        yield "".join(stage), list(members)


def flowchart(plan: Plan) -> str:
    identifiers = {planned.job.name: f"job{number}" for number, planned in enumerate(plan.jobs, 1)}
    rows = ["flowchart LR"]
    for number, (stage, members) in enumerate(_boxes(plan.jobs), 1):
        nodes = [_node(planned, identifiers[planned.job.name]) for planned in members]
        rows += (
            [f'subgraph stage{number}["{_escaped(stage)}"]', "  direction LR", *(f"  {node}" for node in nodes), "end"]
            if stage
            else nodes
        )
        rows += [f"style stage{number} fill:none,stroke:#9ca3af"] * bool(stage)
    waiting: dict[tuple[str, ...], list[PlannedJob]] = {}
    for planned in (planned for planned in plan.jobs if planned.runs is not Runs.NO):
        waiting.setdefault(tuple(name for name in planned.waits_for if name in identifiers), []).append(planned)
    for number, (before, members) in enumerate(waiting.items(), 1):
        sources = [identifiers[name] for name in before]
        # Many jobs that wait for many meet in one point, and not in every pair.
        if len(sources) > 1 and len(members) > 1:
            rows += [f'join{number}((" "))', *(f"{source} --- join{number}" for source in sources)]
            sources = [f"join{number}"]
        for planned in members:
            arrow = "-->" if planned.runs is Runs.YES else "-.->"
            rows += [f"{source} {arrow} {identifiers[planned.job.name]}" for source in sources]
    rows += [f"classDef {name} {look}" for name, look in _STYLES.items()]
    return "\n  ".join(rows)
