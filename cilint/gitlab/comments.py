"""Comments in YAML files."""

import re

from cilint.gitlab.loader import YamlFile
from cilint.ir.problems import Related
from cilint.ir.source import Source, Span


def _prose(lines: list[str]) -> str:
    kept = (re.sub(r"^\s*#+ ?", "", line).rstrip("# ") for line in lines if "cilint:" not in line)
    return "\n".join(kept).strip("\n")


def comment_above(span: Span) -> str:
    """The comment that ends on the line before."""
    text, lines = span.source.text, []
    end = text.rfind("\n", 0, span.start)
    while end > 0 and text.startswith("#", start := text.rfind("\n", 0, end) + 1):
        lines.append(text[start:end])
        end = start - 1
    return _prose(lines[::-1])


def opening_comment(source: Source) -> str:
    match = re.match(
        r"\s*(?:---\s*)?((?:#.*\n)+)(?=\s*\n|---|(?:stages|variables|include|default|workflow|image):)", source.text
    )
    return _prose(match[1].splitlines()) if match else ""


def commented_definition(files: list[YamlFile], name: str) -> tuple[Related, ...]:
    """Where a top-level key of this name stands in a comment."""
    for file in files:
        text = file.source.text
        if name in text and (
            match := re.search(rf"""(?m)^#+ ?["']?({re.escape(name)})["']?:(?:\s*&\S+)?[ \t]*$""", text)
        ):
            return (Related(Span(file.source, *match.span(1)), "commented out here"),)
    return ()
