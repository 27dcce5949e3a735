"""Comments that describe a stage or a file, for a migration to carry over."""

import re
from bisect import bisect_right

from cilint.groovy.nodes import Module

_MARKERS = r"(?m)^[ \t]*(?://+|/\*+|\*+(?!/)|#!.*)[ ]?|[ \t]*\*+/[ \t]*$"


def _prose(module: Module, first: int, last: int) -> str:
    lines = (re.sub(_MARKERS, "", module.source.text[start:end]) for start, end in module.comments[first : last + 1])
    return "\n".join(line.rstrip() for line in "\n".join(lines).splitlines()).strip("\n")


def comment_above(module: Module, offset: int) -> str:
    """The comments on the lines directly above, without their markers."""
    text, comments = module.source.text, module.comments
    last = first = bisect_right(comments, (offset, 0))
    while first:
        start, end = comments[first - 1]
        gap = text[end : min(offset, end + 400)]
        if gap.strip() or gap.count("\n") > 1 or text[text.rfind("\n", 0, start) + 1 : start].strip():
            break
        first, offset = first - 1, start
    return _prose(module, first, last - 1) if first < last else ""


def opening_comment(module: Module) -> str:
    """The comments before any code, up to the first blank line after one that says something."""
    text, done = module.source.text, 0
    for index, (start, end) in enumerate(module.comments):
        gap = text[done:start]
        if gap.strip() or (gap.count("\n") > 1 and _prose(module, 0, index - 1)):
            return _prose(module, 0, index - 1)
        done = end
    return _prose(module, 0, len(module.comments))
