"""Small changes to YAML text, for fixes."""

import re

from cilint.gitlab.nodes import Mapping, Node, Scalar
from cilint.ir.problems import Edit, Fix
from cilint.ir.source import Span


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'" if re.search(r'["\\]', text) else f'"{text}"'


def quoting(node: Node, safe: bool) -> Fix | None:
    """Makes a string of a plain scalar, or of a line that YAML took for a mapping."""
    text = node.span.text
    is_plain = isinstance(node, Scalar) and not node.style
    is_line = isinstance(node, Mapping) and not re.match(r"""[{"']""", text)
    if not text or "\n" in text or not (is_plain or is_line):
        return None
    return Fix("Put it in quotes", (Edit(node.span, quoted(text)),), safe)


def is_in_flow(span: Span) -> bool:
    """Whether a scalar is an item or value between brackets."""
    text = span.source.text
    return text[max(0, span.start - 200) : span.start].rstrip().endswith(("[", ",", "{")) or bool(
        re.match(r"\s*[,\]}]", text[span.end : span.end + 200])
    )


def indentation(span: Span) -> str:
    """The spaces that put text under the start of the span."""
    return " " * (span.source.position(span.start)[1] - 1)


def deletion(entry: Span, title: str) -> Fix | None:
    """Removes an entry that has its lines to itself, with one blank line if it stood between two."""
    source, start, end = entry
    text = source.text
    trailing = re.compile(r"[ \t]+#.*").match(text, end)
    lines = Span(source, start, trailing.end() if trailing else end).whole_lines()
    if (lines.start and text[lines.start - 1] != "\n") or not (lines.end == len(text) or lines.text.endswith("\n")):
        return None
    if text.startswith("\n", lines.end) and (not lines.start or text.endswith("\n\n", 0, lines.start)):
        lines = lines._replace(end=lines.end + 1)
    return Fix(title, (Edit(lines, ""),))
