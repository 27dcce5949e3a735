"""Edits to a script that stay right inside the Groovy string or YAML scalar that holds it.

What they insert has no quotes, `$` or backslashes, unless the string's own quoting has been looked at.
"""

import re
from bisect import bisect_right

from cilint.analysis.scripts.located import Located, Origin
from cilint.ir.problems import Edit, Fix
from cilint.ir.source import Span
from cilint.ir.steps import Dialect


def replace(where: Located, start: int, end: int, text: str) -> Edit | None:
    """None unless the characters stand in the file just as they do in the script."""
    span = where.span_of(start, end)
    return Edit(span, text) if span.text == where.text[start:end] else None


def insert_before(where: Located, offset: int, text: str) -> Edit | None:
    edit = replace(where, offset, offset + 1, text)
    return edit and Edit(edit.span._replace(end=edit.span.start), text)


def insert_after(where: Located, offset: int, text: str) -> Edit | None:
    span, character = where.span_of(offset - 1, offset), where.text[offset - 1]
    return Edit(span._replace(start=span.end), text) if span.text in (character, "\\" + character) else None


def fix(title: str, *edits: Edit | None) -> Fix | None:
    return Fix(title, tuple(filter(None, edits))) if all(edits) else None


def run_first(where: Located, offset: int, command: str) -> Edit | None:
    """Puts a command before the statement at the offset, on a line of its own where a new line means one."""
    edit = insert_before(where, offset, f"{command}; ")
    if edit is None:
        return None
    source, start, _ = edit.span
    indent = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    own_line = not indent.strip() and where.text.endswith("\n" + indent, 0, offset)
    return Edit(edit.span, f"{command}\n{indent}") if own_line and source.path.suffix not in (".yml", ".yaml") else edit


def turn_on_errexit(where: Located) -> Fix | None:
    body = where.script.body
    return fix("Add `set -e`", run_first(where, body[0].start, "set -e"))


def turn_on_pipefail(where: Located, offset: int) -> Fix | None:
    """Only bash is sure to have the option, so a script for `sh` moves to bash."""
    body = where.script.body
    statement = body[bisect_right(body, offset, key=lambda found: found.start) - 1]
    setting = run_first(where, statement.start, "set -o pipefail")
    if where.dialect is Dialect.BASH:
        return fix("Add `set -o pipefail`", setting)
    title = "Run the script with bash and `set -o pipefail`"
    if where.origin is Origin.INLINE or (where.origin is Origin.FILE and where.starter and " " in where.starter.text):
        return None
    if shell := re.match(r"#![^\n]*?[/ ](sh)\b", where.text):
        return fix(title, replace(where, *shell.span(1), "bash"), setting)
    return (
        None
        if where.text.lstrip().startswith("#!")
        else fix(title, _prefix(where, "#!/bin/bash -xe", "set -o pipefail"))
    )


def _prefix(where: Located, *lines: str) -> Edit | None:
    """Starts a Jenkins step's text with these lines."""
    first = where.span_of(0, 1)
    before = first.source.text[max(first.start - 3, 0) : first.start]
    expression = where.argument and where.argument.span
    opened = expression and re.match(r"""'''|\"\"\"|'|\"""", expression.text)
    if opened and expression:
        source, at, quote = expression.source, expression.start + opened.end(), opened[0]
    elif (closed := re.search(r"""(?:'''|\"\"\"|'|")$""", before)) and first.text == where.text[:1]:
        source, at, quote = first.source, first.start, closed[0]
    else:
        return None
    if len(quote) == 1:
        return Edit(Span(source, at, at), "".join(line + "\\n" for line in lines))
    if "<<" in where.text and "stripIndent" in source.text:
        return None  # a line at the margin would leave the here-document's end indented
    margin = re.match(r"\n[ \t]*", source.text[at : at + 200])
    joint = margin[0] if margin else "\n"
    return Edit(Span(source, at, at), joint.join(lines) + ("" if margin else joint))
