"""Finds configuration in comments, by parsing them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from cilint.gitlab.keywords import GLOBALS, JOB
from cilint.gitlab.loader import YamlFile, parse
from cilint.gitlab.nodes import Mapping, Node
from cilint.ir.source import Span

_COMMENT_LINES = r"(?m)^[ \t]*#.*(?:\n{1,3}[ \t]*#.*)*"
_HEADER = r"""(?m)^[ \t]*(#+ {0,2})(["']?[\w.][^\n#]{0,200}?):(?: +&[\w-]+)?[ \t]*$"""
_EXAMPLE = (
    r"(?i)\b(examples?|usage|e\.g\.|for instance|like (so|this)|uncomment|such as|as follows|template for|you (can"
    r"|may|could|should|need)|to use|use this|how to|sample)\b"
)


class CommentedJob(NamedTuple):
    name: str
    name_span: Span
    lines: Span
    prose: str  # the comment that introduces it
    opens_block: bool  # other text lies between it and the job before


def comment_blocks(file: YamlFile) -> Iterator[Span]:
    """Each run of lines that are YAML comments."""
    scalars = file.multiline_scalars
    for block in re.finditer(_COMMENT_LINES, file.source.text):
        start = block.start()
        inside = bisect_right(scalars, start, key=lambda span: span.start) - 1
        if inside >= 0 and start < scalars[inside].end:
            start = scalars[inside].end + 1
        if start < block.end():
            yield Span(file.source, start, block.end())


def commented_runs(block: Span) -> list[list[CommentedJob]]:
    """Each run of jobs and templates in a comment, unless the prose before it offers it as an example."""
    runs: list[list[CommentedJob]] = []
    for job in _commented_jobs(block):
        if job.opens_block or not runs:
            runs.append([])
        runs[-1].append(job)
    return [run for run in runs if not re.search(_EXAMPLE, run[0].prose)]


def _commented_jobs(block: Span) -> list[CommentedJob]:
    source, text = block.source, block.source.text
    found: list[CommentedJob] = []
    for header in re.compile(_HEADER).finditer(text, block.start, block.end):
        if found and header.start() < found[-1].lines.end:
            continue
        # The first line of the body sets its indentation. Comments inside it may stand further left.
        prefix, gap = re.escape(header[1]), r"\n(?:[ \t]*#+[ \t]*\n|\n)*[ \t]*"
        lines_of_body = rf"(?:{gap}{prefix} *#.*)*{gap}({prefix} +)\S.*(?:{gap}(?:\1|{prefix} *#).*)*"
        body = re.compile(lines_of_body).match(text, header.end(), block.end)
        name = header[2].strip("\"'")
        if (
            not body
            or name in GLOBALS
            or (
                name in JOB.keywords()
                and name not in ("pages", "release", "coverage", "publish", "run", "trigger", "cache")
            )
        ):
            continue
        lines = Span(source, header.start(), body.end())
        if _is_job(name, re.sub(rf"(?m)^[ \t]*(?:{re.escape(header[1])}|#+[ \t]*$)", "", lines.text)):
            before = text[found[-1].lines.end if found else block.start : lines.start]
            prose = re.sub(r"[#\s]+", " ", " ".join(before.split("\n\n")[-2:]) + (name if " " in name else ""))
            found.append(
                CommentedJob(name, Span(source, *header.span(2)), lines, prose, bool(re.search(r"\w", before)))
            )
    return found


def _is_job(name: str, code: str) -> bool:
    # Its aliases name anchors that are outside the comment.
    tree = parse(re.sub(r"(?m)(: +|- +|[\[,] *)\*[\w-]+(?= *(?:[,\]#]|$))", r"\1{extends: alias}", code))
    job: Node | None = tree.get(name) if tree else None
    if not isinstance(job, Mapping) or not all(key in JOB.keywords() or key == "type" for key in job.values):
        return False
    return any(map(job.get, ("script", "trigger", "extends", "run")))
