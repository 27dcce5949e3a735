"""Findings as a compiler prints them. The text carries colour, which `click.echo` drops where it is unwanted."""

from collections import Counter
from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from click import style

from cilint.engine.findings import Finding
from cilint.ir.problems import Severity
from cilint.ir.source import Span
from cilint.output.terminal import one_line, place, printable, without_passwords

COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
WIDEST_EXCERPT = 140
MOST_NOTES = 4


def _width(text: str) -> int:
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def _excerpt(span: Span, colour: str, mark: str) -> Iterator[str]:
    number, column = span.source.position(span.start)
    line = printable(without_passwords(span.source.line(number)))
    start, end = column - 1, column - 1 + span.end - span.start
    before, marked, after = line[:start].lstrip(), line[start:end], line[end:]
    if len(before) > WIDEST_EXCERPT // 2 and len(line.strip()) > WIDEST_EXCERPT:
        before = "..." + before[-WIDEST_EXCERPT // 3 :]
    room = max(WIDEST_EXCERPT - len(before), 0)
    rest = marked + after if len(marked + after) <= room else (marked + after)[:room] + "..."
    before, marked, rest = (part.replace("\t", " ") for part in (before, marked[:room], rest))
    yield f"{style(f'{number:>5} |', fg='blue')} {before}{rest}".rstrip()
    underline = style(mark * max(_width(marked), 1), fg=colour, bold=True)
    yield f"{style('      |', fg='blue')} {' ' * _width(before)}{underline}"


def headline(finding: Finding) -> str:
    severity = style(f"{finding.severity}:", fg=COLOURS[finding.severity], bold=True)
    message = one_line(without_passwords(finding.message))
    return f"{style(place(finding.span) + ':', bold=True)} {severity} {message} {style(f'[{finding.rule}]', dim=True)}"


def _in_full(finding: Finding) -> Iterator[str]:
    yield headline(finding)
    yield from _excerpt(finding.span, COLOURS[finding.severity], "^")
    for related in finding.related[:MOST_NOTES]:
        yield f"{place(related.span)}: {style('note:', bold=True)} {one_line(without_passwords(related.message))}"
        yield from _excerpt(related.span, "blue", "-")
    if len(finding.related) > MOST_NOTES:
        yield f"      = and {len(finding.related) - MOST_NOTES} more places"
    if finding.fix:
        yield f"      = {style('fix' if finding.fix.safe else 'unsafe fix', fg='green')}: {one_line(finding.fix.title)}"


def render_text(findings: list[Finding]) -> str:
    return "".join("\n".join(_in_full(finding)) + "\n\n" for finding in findings)


def render_concise(findings: list[Finding]) -> str:
    return "".join(headline(finding) + "\n" for finding in findings)


def render_statistics(findings: list[Finding]) -> str:
    counts = Counter((finding.rule, finding.severity) for finding in findings)
    return "".join(
        f"{count:>5}  {style(f'{severity:<7}', fg=COLOURS[severity])}  {rule}\n"
        for (rule, severity), count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    )
