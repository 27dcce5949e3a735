"""Explains a YAML syntax error, and blanks out its cause so that the rest of the file can still be read."""

import re
from typing import Any

from cilint.ir.pipeline import Unread
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Source, Span

_TOP_LINE = r"(?m)^(?!---|\.\.\.|-\s)[^\s#].*"
_KEY = r"""("[^"\n]*"|'[^'\n]*'|[^\s"'\[\]{}&*!|>%@`,][^\n]*?)[ \t]*:(?=\s|$)"""
_ADVICE = {
    "mapping values are not allowed": "Check the indentation, and quote a value that holds `: `.",
    "did not find expected key": "Check the indentation, and that nothing follows a closing quote or bracket.",
    "did not find expected '-'": "Check the indentation, and quote a whole item that starts with a quote or bracket.",
    "could not find expected ':'": "Add the colon if this is a key, or else indent the line.",
    "found unknown escape": "Double the backslash, or use single quotes.",
    "found unexpected end of stream": "Close the quote.",
    "found character that cannot start": "Quote a value that starts with `@`, `%` or a backtick.",
    "did not find expected alphabetic": "Quote a value that starts with `*` or `&`.",
    "did not find expected ','": "Close the bracket, or quote a value that only starts with one.",
}
_CAUSE_IS_CONTEXT = ("could not find expected ':'", "found unexpected end of stream", "found unexpected document")


def recover(source: Source, text: str, error: Any) -> tuple[Problem, str, Unread | None]:
    """The problem, the text with the same offsets and without the cause, and the entry that was lost with it."""
    if not hasattr(error, "problem_mark"):
        at = len(text.encode()[: error.position].decode(errors="ignore"))
        message = f"YAML does not allow the character U+{ord(text[at]):04X}. Remove it, or write it as an escape."
        return _problem(message, Span(source, at, at + 1)), text.replace(text[at], "?"), None
    mark = error.context_mark if error.problem.startswith(_CAUSE_IS_CONTEXT) else error.problem_mark
    at = min(mark.index, max(len(text.rstrip()) - 1, 0))
    tops = list(re.finditer(_TOP_LINE, text))
    before = [top for top in tops if top.start() <= at]
    stray = _stray_line(before, at)
    if stray:
        span = Span(source, *stray.span())
        message = f"Line {span.line} is neither a `key: value` nor a comment, so the file is not valid YAML."
        return (
            _problem(f"{message} Remove it or put `#` before it.", span),
            _blanked(text, *stray.span()),
            None,
        )
    problem = _explain(source, error, at)
    if not before or not (key := re.match(_KEY, before[-1][0])):
        return problem, text, None
    start, end = before[-1].start(), tops[len(before)].start() if len(tops) > len(before) else len(text)
    divider = re.search(r"(?m)^---", text[start:end])
    end = start + divider.start() if divider else end
    lost = Unread("syntax", key[1], Span(source, start, end), "it is not valid YAML")
    return problem, _blanked(text, start + key.end(), end), lost


def _stray_line(before: list[re.Match[str]], at: int) -> re.Match[str] | None:
    """A line of prose, such as a title: libyaml stumbles only at the key after it."""
    for top in (*before[:1], *before[-1:]):
        indented_next = re.compile(r"\n(\s*(#.*)?\n){0,50}[ \t-]").match(top.string, top.end())
        is_cause = top is before[0] or at <= top.end()
        if is_cause and not indented_next and not re.match(_KEY + r"|[\[\]{}%&*!?]", top[0]):
            return top
    return None


def _explain(source: Source, error: Any, at: int) -> Problem:
    text = source.text
    line_end = text.find("\n", at)
    span = Span(source, at, len(text) if line_end < 0 else max(line_end, at + 1))
    if text[at : at + 1] == "\t" or "tab character" in error.problem:
        return _problem("YAML does not allow a tab in indentation. Use spaces.", span)
    above = text.rfind("\n", 0, max(text.rfind("\n", 0, at), 0)) + 1
    if space := re.compile("(?m)(?:^[ -]*|:)([\xa0\u2000-\u200b\u202f\u3000])").search(text, above, span.end):
        message = f"This is U+{ord(space[1]):04X}, which looks like a space but is none to YAML. Type a plain space."
        return _problem(message, Span(source, *space.span(1)))
    advice = next((advice for start, advice in _ADVICE.items() if error.problem.startswith(start)), "")
    related: tuple[Related, ...] = ()
    if error.context_mark and error.context_mark.index < at:
        opening = error.context_mark.index
        related = (Related(Span(source, opening, opening + 1), f"{error.context} that starts here"),)
    return _problem(f"This is not valid YAML: {error.problem}. {advice}".rstrip(), span, related)


def _problem(message: str, span: Span, related: tuple[Related, ...] = ()) -> Problem:
    return Problem(message, span, related, rule="syntax-error")


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "\n".join(" " * len(line) for line in text[start:end].split("\n")) + text[end:]
