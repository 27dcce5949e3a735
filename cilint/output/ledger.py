"""A migration's ledger: as a checklist for the terminal, and in full as Markdown or JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from click import style

from cilint.migrations.ledger import Ledger, Row, Status, Subject
from cilint.output.markdown import code, fenced, prose
from cilint.output.terminal import one_line, place, printable, without_passwords

HEADINGS = {
    Status.MANUAL: "To translate by hand",
    Status.SETUP: "To set up",
    Status.APPROXIMATE: "Runs differently",
}
COLOURS = {Status.MANUAL: "red", Status.SETUP: "yellow", Status.APPROXIMATE: "cyan"}
MOST_LISTED = 12
WIDEST_EXCERPT = 80
# The source of any other row may hold a secret's value.
_QUOTABLE = (Subject.LABEL, Subject.GUARD, Subject.COMMAND, Subject.ARTIFACT, Subject.ORDER, Subject.FAILURE)


def _note(row: Row) -> str:
    return one_line(without_passwords(row.note))


def _excerpt(row: Row) -> str:
    text = re.sub(r"\s+", " ", without_passwords(row.span.text)).strip() if row.subject in _QUOTABLE else ""
    return printable(text if len(text) <= WIDEST_EXCERPT else text[:WIDEST_EXCERPT] + "...")


def counts(ledger: Ledger) -> dict[Status, int]:
    found = Counter(row.status for row in ledger.jobs_by_row)
    return {status: found[status] for status in Status}


def totals(ledger: Ledger) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts(ledger).items())


def _tasks(ledger: Ledger, status: Status) -> list[list[Row]]:
    """Rows that ask for the same thing are one task."""
    tasks: dict[tuple[str, str], list[Row]] = {}
    for row in ledger.rows:
        if row.status is status:
            tasks.setdefault((row.note, row.snippet), []).append(row)
    return list(tasks.values())


def _places(task: list[Row]) -> str:
    return place(task[0].span) + (f" and {len(task) - 1} more" if len(task) > 1 else "")


def render_checklist(ledger: Ledger) -> str:
    lines = []
    for status, heading in HEADINGS.items():
        tasks = _tasks(ledger, status)
        lines += [style(f"{heading}:", fg=COLOURS[status], bold=True)] if tasks else []
        for task in tasks[:MOST_LISTED]:
            mark = "-" if status is Status.APPROXIMATE else "[ ]"
            lines.append(f"  {mark} {_note(task[0])} {style(f'({_places(task)})', dim=True)}")
            lines += [indent(printable(task[0].snippet.rstrip()), " " * 8)] if task[0].snippet else []
        if len(tasks) > MOST_LISTED:
            lines.append(f"  and {len(tasks) - MOST_LISTED} more, which --report lists")
    return "".join(line + "\n" for line in lines)


def _markdown_lines(ledger: Ledger, title: str) -> Iterator[str]:
    yield f"# {prose(title)}\n\n{totals(ledger)}."
    for status, heading in HEADINGS.items():
        tasks = _tasks(ledger, status)
        if tasks:
            yield f"\n## {heading}\n"
        for task in tasks:
            yield f"- {'' if status is Status.APPROXIMATE else '[ ] '}{prose(_note(task[0]))} ({prose(_places(task))})"
            if task[0].snippet:
                yield f"\n{indent(fenced(printable(task[0].snippet)), '  ')}\n"
    yield "\n## Every row\n\n| Place | Subject | Status | Source | Jobs | Note |\n|---|---|---|---|---|---|"
    for row in ledger.rows:
        jobs = one_line(", ".join(sorted(ledger.jobs_by_row[row])))
        cells = (prose(place(row.span)), row.subject, row.status, code(_excerpt(row)), prose(jobs), prose(_note(row)))
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def render_markdown(ledger: Ledger, title: str) -> str:
    return "\n".join(_markdown_lines(ledger, title)) + "\n"


def render_json(ledger: Ledger) -> str:
    import json

    from cilint.output.formats import json_place

    rows = [
        {
            "subject": row.subject,
            "status": row.status,
            **json_place(row.span),
            "source": _excerpt(row),
            "jobs": sorted(ledger.jobs_by_row[row]),
            "note": without_passwords(row.note),
            "snippet": row.snippet,
        }
        for row in ledger.rows
    ]
    return json.dumps({"summary": counts(ledger), "rows": rows}, indent=2) + "\n"
