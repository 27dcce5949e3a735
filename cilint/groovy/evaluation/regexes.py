"""Java's regular expressions, as far as RE2 reads them alike. RE2 takes linear time, whatever the pattern."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cilint.groovy.evaluation.merging import boolean
from cilint.groovy.evaluation.values import Call, Object, Str, UndecidedError, Unknown, Value, string
from cilint.ir import patterns
from cilint.ir.conditions import Condition, Equals, Matches
from cilint.ir.references import Reference
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

LONGEST_PATTERN = 2_000
Test = Callable[[Str], Condition]
# Look-around, back-references, possessive and atomic forms, nested classes, and escapes that the two read differently.
_JAVA_ONLY = (
    r"\(\?(?![:ims-]|<[A-Za-z])|\(\?[ims-]+[^ims:)-]|\\[1-9GZhHRXvVek0cuQpP]|[*+?}]\+|\[[^\]]*(?:\[|&&)|\{,|\[\^?\]"
)
_SPECIAL = r"[\\^$.|?*+()\[\]{}]"


def quoted(text: str) -> str:
    return re.sub(_SPECIAL, r"\\\g<0>", text).replace("\n", r"\n")


def plain_text(pattern: str) -> str | None:
    """The one text that the pattern stands for, if it has no operators."""
    bare = re.sub(r"\\[^A-Za-z0-9]", "", pattern)
    return None if re.search(_SPECIAL, bare) or not pattern else re.sub(r"(?s)\\(.)", r"\1", pattern)


def translated(pattern: str, whole: bool = False) -> str | None:
    """The pattern for RE2 to search for, or None if it has no exact twin."""
    unescaped = re.sub(r"\\[^A-Za-z0-9]", "x", pattern)
    if len(pattern) > LONGEST_PATTERN or re.search(_JAVA_ONLY, unescaped):
        return None
    pattern = re.sub(r"(?<!\\)\(\?<", "(?P<", pattern)
    if not whole:
        return pattern
    flags = re.match(r"(?:\(\?[is]+\))?", pattern)
    assert flags
    body = pattern[flags.end() :]
    if re.search(r"\(\?[a-z-]*m", body):
        return f"{flags[0]}\\A(?:{body})\\z"
    if "|" in unescaped:
        return f"{flags[0]}^(?:{body})$"
    return f"{flags[0]}^{body.removeprefix('^')}{'' if unescaped.endswith('$') else '$'}"


def matching(evaluator: Evaluator, subject: Reference, pattern: str, span: Span) -> Condition:
    if pattern[:1] + pattern[-1:] == "^$" and (only := plain_text(pattern[1:-1])) is not None:
        return evaluator.atom(Equals(subject, only, span))
    return evaluator.atom(Matches(subject, pattern, span))


def engine(evaluator: Evaluator, pattern: str, subject: str, whole: bool = False) -> Any:
    """RE2's form of the pattern, or None if Java might answer differently for this subject."""
    twin = translated(pattern, whole)
    evaluator.work -= 5 + ((len(subject) * (len(pattern) + 64)) >> 12)
    ends_line = "$" in pattern and "\n" in subject and (subject.endswith("\n") or "(?m" in pattern)
    odd = re.search(r"[\r\x0b\x85\u2028\u2029\ud800-\udfff]", subject) or ("\\b" in pattern and not subject.isascii())
    return None if twin is None or ends_line or odd or evaluator.work <= 0 else patterns.to_re2(twin)


def search(evaluator: Evaluator, pattern: str, subject: str, whole: bool) -> bool | None:
    if (text := plain_text(pattern)) is not None:
        return text == subject if whole else text in subject
    compiled = engine(evaluator, pattern, subject, whole)
    return None if compiled is None else compiled.search(subject) is not None


def find_all(evaluator: Evaluator, pattern: str, subject: str, whole: bool = False) -> list[Any] | None:
    """Every match, or None if they cannot be told."""
    text = None if whole else plain_text(pattern)
    compiled = engine(evaluator, pattern, subject, whole) if text is None else re.compile(re.escape(text))
    if compiled is None:
        return None
    found, position = [], 0
    while position <= len(subject) and (match := compiled.search(subject, position)):
        evaluator.work -= 1 + (len(subject) >> 9)
        if evaluator.work <= 0:
            return None
        found.append(match)
        position = match.end() + (match.end() == match.start())
    return found


def groups(evaluator: Evaluator, match: Any, span: Span) -> Value:
    """A match as Groovy gives it: its text, or a list of that and its groups."""
    parts = [None if part is None else string(part, span) for part in (match.group(0), *match.groups())]
    return parts[0] if len(parts) == 1 else evaluator.list_of(parts, span)


class Pattern(Object):
    def __init__(self, source: Str) -> None:
        self.source = source

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        return self.source

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        is_text = call.name in ("toString", "pattern")
        return self.source if is_text else Unknown(call.span, "this use of a pattern is not followed")


class Matcher(Object):
    """What `=~` gives. Searching again moves it on, so only its first answer is known."""

    overrides = ("getAt",)

    def __init__(self, test: Callable[[bool], Condition], texts: Callable[[], tuple[str, str]]) -> None:
        self.test = test  # whether the pattern is found or, given True, matches the whole subject
        self.texts = texts  # the pattern and the subject; raises `UndecidedError`
        self.searches: list[str] = []

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return self.call(evaluator, Call("size" if name == "count" else "", [], span))

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("find", "matches") and not call.arguments:
            self.searches.append(call.name)
            if call.name == "matches" or len(self.searches) == 1:
                return boolean(self.test(call.name == "matches"), call.span)
        unknown = Unknown(call.span, "this use of a regular expression is not followed")
        return evaluator.by_cases(lambda: self._part(evaluator, call), lambda: unknown, call.span)

    def truth(self, evaluator: Evaluator, span: Span) -> Condition:
        return self.test(False)

    def _part(self, evaluator: Evaluator, call: Call) -> Value:
        (pattern, subject), index = self.texts(), call.argument(0)
        is_whole = call.name == "group" and self.searches[-1:] == ["matches"]
        found = find_all(evaluator, pattern, subject, is_whole)
        if found is not None and call.name in ("size", "getCount"):
            return len(found)
        if found and call.name == "getAt" and type(index) is int and -len(found) <= index < len(found):
            return groups(evaluator, found[index], call.span)
        if found and call.name == "group" and (is_whole or len(self.searches) <= 1):
            group = found[0].re.groupindex.get(index.known) if isinstance(index, Str) else index or 0
            if type(group) is int and 0 <= group <= len(found[0].groups()):
                return None if (text := found[0].group(group)) is None else string(text, call.span)
        raise UndecidedError
