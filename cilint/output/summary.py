"""The lines that close a check: what was found, and what was not read."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cilint.engine.findings import Finding
from cilint.ir.pipeline import Unread
from cilint.ir.problems import Severity
from cilint.output.terminal import counted, one_line, place, shown_path, without_passwords
from cilint.project.config_file import TRUST_VARIABLE
from cilint.project.project import Project

MOST_UNREAD = 10


def unread_lines(unread: Iterable[Unread], projects: Iterable[Project]) -> Iterator[str]:
    for path in dict.fromkeys(path for project in projects for path in project.config.withheld):
        yield f"not read: {one_line(shown_path(path))} is outside the project; add it to {TRUST_VARIABLE} to allow it"
    # A syntax error has its own finding. Limits come first, since they are the least expected.
    parts = sorted((part for part in unread if part.kind != "syntax"), key=lambda part: part.kind != "limit")
    for part in parts[:MOST_UNREAD]:
        what = part.reason if part.name in part.reason else f"{part.name}: {part.reason}"
        yield f"{place(part.span)}: not read: {one_line(without_passwords(what))}"
    if len(parts) > MOST_UNREAD:
        yield f"and {counted(len(parts) - MOST_UNREAD, 'more part')} not read"


def closing_line(findings: list[Finding], files: int, hidden: dict[str, int]) -> str:
    severities = Counter(finding.severity for finding in findings)
    found = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    extras = [f"{count} {reason}" for reason, count in hidden.items() if count]
    line = f"Checked {counted(files, 'file')}: {', '.join(found) or 'no findings'}"
    line += f" ({', '.join(extras)})." if extras else "."
    safe = Counter(finding.fix.safe for finding in findings if finding.fix)
    if safe[True]:
        line += f" --fix mends {safe[True]}."
    if safe[False]:
        line += f" --fix --unsafe-fixes mends {safe[False]}{' more' if safe[True] else ''}."
    return line
