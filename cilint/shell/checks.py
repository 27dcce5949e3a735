"""Tells whether a command, live or in a comment, is a check that could fail a job."""

import re

from cilint.shell.purposes import Purpose, purpose

_PROSE = (
    r"(?i)(?<![-\w/$.])(the|is|are|we|to|this|that|of|it|not|does|will|should|because|since|which|see|needs?|and|for"
    r"|with|on|in)(?![-\w/=.])|^`|^(?-i:[A-Z][a-z]*):? |\.$"
)
_ASSERTION = r"(?:test|\[\[?) +(?:! +)?-[nzfesd] [^;&|]*$|(?:diff|cmp) |grep +-\w*q[^;&|]*$|exit +[1-9]"


def is_prose(comment: str) -> bool:
    return bool(re.search(_PROSE, re.sub(r"""".*?"|'.*?'| #.*""", "", comment)))


def looks_like_a_command(comment: str) -> bool:
    return not is_prose(comment) and bool(re.search(r" -|/|\$|^\w+$", comment))


def verdict_of(code: str) -> Purpose | None:
    """The kind of the first check in the code, unless its failure is ignored."""
    from cilint.shell.script import parse

    if re.search(r"\|\| *(true|:|echo)", code):
        return None
    kinds = [kind_of(command.values, code) for command in parse(code).commands if command.words]
    return next((kind for kind in kinds if kind.is_verdict), None)


def kind_of(words: list[str], code: str) -> Purpose:
    """A command that only reformats files cannot fail over what it finds."""
    if re.match(_ASSERTION, code):
        return Purpose.LINT
    reformats = re.search(r"(?i)format|fmt|\bblack\b|isort", code)
    return Purpose.OTHER if reformats and not re.search(r"check|dry-run|Werror|diff|lint", code) else purpose(words)
