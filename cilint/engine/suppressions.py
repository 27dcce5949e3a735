"""Comments that silence a rule: `cilint: ignore[rule] reason`, and `ignore-file`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cilint.engine.findings import UNSILENCEABLE, Finding, unknown_rule
from cilint.ir.problems import Edit, Fix, Problem
from cilint.ir.source import Source, Span

_DIRECTIVE = r"(?i)(?:#|//|\brem\b)[ \t]*cilint:[ \t]*(?P<kind>[\w-]*)[ \t]*(?:\[(?P<names>[^]\n]*)\])?(?P<reason>.*)"


class Suppression(NamedTuple):
    span: Span
    names: tuple[str, ...]  # rules and families
    lines: range

    def silences(self, finding: Finding) -> str | None:
        """The name by which it silences the finding, at any of the finding's places."""
        name = next((name for name in self.names if name in (finding.rule, finding.family)), None)
        if name and finding.rule != UNSILENCEABLE:
            path = self.span.source.path
            if any(span.source.path == path and span.line in self.lines for span in finding.spans):
                return name
        return None

    def stale(self, name: str) -> Problem:
        source, start, end = self.span
        removal = self.span.whole_lines()
        if removal == self.span:
            removal = source.span(len(source.text[:start].rstrip(" \t")), end)
        fix = Fix("Delete the suppression", (Edit(removal, ""),)) if len(self.names) == 1 else None
        return Problem(f"this suppression of `{name}` silences nothing", self.span, fix=fix, rule="unused-suppression")


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def block_below(source: Source, line: int) -> range:
    """The first line after this one that is neither blank nor a suppression, with the lines that belong to it."""
    count = len(source.line_starts)
    following = (number for number in range(line + 1, count + 1) if source.line(number).strip())
    first = last = next((n for n in following if not re.match(r"\s*" + _DIRECTIVE[4:], source.line(n))), line)
    head = source.line(first)
    open_quote = next((quote for quote in ("'''", '"""') if head.count(quote) % 2), None)
    for number in following:
        text = source.line(number)
        is_item = head.rstrip().endswith(":") and text.lstrip().startswith("- ") and _indent(text) == _indent(head)
        if not (open_quote or is_item or _indent(text) > _indent(head)):
            break
        if open_quote and open_quote in text:
            open_quote = None
        last = number
    return range(first, last + 1)


def _complaint(kind: str, names: tuple[str, ...], reason: str) -> str | None:
    if kind not in ("ignore", "ignore-file") or not names:
        return "write it as `cilint: ignore[rule] reason`"
    if not re.search(r"\w", reason):
        return "give a reason after the `]`"
    return next(filter(None, map(unknown_rule, names)), None)


def read_suppressions(source: Source) -> Iterator[Suppression | Problem]:
    if "cilint:" not in source.text:
        return
    for match in re.finditer(_DIRECTIVE, source.text):
        if not match["names"] and not re.match("ignore|disable|skip", match["kind"]):
            continue  # prose about cilint
        span = source.span(*match.span())
        names = tuple(re.findall(r"[^\s,]+", match["names"] or ""))
        if complaint := _complaint(match["kind"], names, match["reason"]):
            yield Problem(f"this suppression has no effect: {complaint}", span, rule="malformed-suppression")
        elif match["kind"] == "ignore-file":
            yield Suppression(span, names, range(len(source.line_starts) + 1))
        elif span.whole_lines() != span or span.start == 0:
            yield Suppression(span, names, range(span.line, block_below(source, span.line).stop))
        else:
            yield Suppression(span, names, range(span.line, span.line + 1))
