"""Turns the conditions of `when` into formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cilint.groovy.nodes import Call, Node
from cilint.ir import globs
from cilint.ir.conditions import (
    FALSE,
    Changed,
    Condition,
    Equals,
    Matches,
    Opaque,
    all_of,
    any_of,
    constant,
    is_present,
    negate,
)
from cilint.ir.patterns import found_in
from cilint.ir.references import BRANCH, EVENT, MERGE_REQUEST, REQUEST, SOURCE_BRANCH, TAG, TARGET_BRANCH, Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.declarative.checker import statements
from cilint.jenkins.declarative.directives import CAUSES
from cilint.jenkins.parameters import literal_of

if TYPE_CHECKING:
    from cilint.jenkins.host import Host

COMPARATORS = ("GLOB", "REGEXP", "EQUALS")
_REQUEST_FILTERS = {"id": REQUEST, "target": TARGET_BRANCH, "branch": SOURCE_BRANCH}
_REQUEST_NAMES = ("PR-1", "PR-23456")


def leaf_conditions(conditions: list[Node]) -> Iterator[Call]:
    """The conditions, with those inside `allOf`, `anyOf` and `not` in place of these."""
    for node in conditions:
        if isinstance(node, Call) and node.name in ("allOf", "anyOf", "not"):
            yield from leaf_conditions(statements(node.closure))
        elif isinstance(node, Call):
            yield node


def lower_condition(node: Node, host: Host) -> Condition:
    span = host.span(node)
    condition = _lower(node, host, span) if isinstance(node, Call) and node.receiver is None else None
    return condition or _opaque(span)


def _opaque(span: Span) -> Condition:
    return Opaque(" ".join(span.text.split()), span)


def _lower(call: Call, host: Host, span: Span) -> Condition | None:
    match call.name:
        case "expression":
            return host.condition(call.closure) if call.closure else None
        case "allOf" | "anyOf" | "not":
            parts = [lower_condition(child, host) for child in statements(call.closure)]
            joined = any_of(*parts) if call.name == "anyOf" else all_of(*parts)
            return None if not parts else negate(joined) if call.name == "not" else joined
        case "equals":
            expected, actual = call.argument("expected"), call.argument("actual")
            return host.equal(expected, actual, span) if expected and actual else None
        case "environment":
            return _environment(call, host, span)
        case "buildingTag":
            return is_present(TAG, span)
        case "changeRequest":
            return _change_request(call, host, span)
        case "triggeredBy":
            return _triggered_by(call, host, span)
        case "branch" | "tag" | "changeset" if pattern := call.argument("pattern", 0):
            comparator = _comparator(call, host, "GLOB")
            arms = host.text(pattern).alternatives()
            tests = (all_of(when, _pattern(call.name, text, comparator, span)) for when, text in arms)
            return any_of(*tests) if comparator else None
    return None


def _comparator(call: Call, host: Host, default: str) -> str:
    """Empty if it is computed. Jenkins ignores a name that it does not know."""
    node = call.argument("comparator")
    name = host.text(node).literal if node else default
    return "" if name is None else name.upper() if name.upper() in COMPARATORS else default


def _pattern(kind: str, text: Text, comparator: str, span: Span) -> Condition:
    pattern = text.literal
    if pattern is None or (kind == "changeset" and comparator == "REGEXP"):
        return Opaque(f"{kind} {text.shown!r}" if pattern else " ".join(span.text.split()), span)
    if kind == "changeset":
        glob = globs.escape(pattern) if comparator == "EQUALS" else globs.from_ant(pattern.rstrip("/"))
        return Changed(glob, by_default=False, span=span)
    if kind == "tag":
        return _compare(TAG, pattern, comparator, span) if pattern else is_present(TAG, span)
    if not pattern:
        return _opaque(span)
    return any_of(_compare(BRANCH, pattern, comparator, span), _names_a_request(pattern, comparator, span))


def _regex(pattern: str, comparator: str) -> str:
    """Ant's globs ignore case here, and a regular expression must match all of the name."""
    if comparator == "REGEXP":
        flags, rest = re.fullmatch(r"(?s)(\(\?[a-z]+\))?\^?(.*?)(?:(?<!\\)\$)?", pattern).groups("")  # type: ignore[union-attr]
        return f"{flags}^(?:{rest})$" if "|" in rest else f"{flags}^{rest}$"
    tokens = re.findall(r"(?s)/\*\*$|^\*\*$|(?<![^/])\*\*/|\*+|.", pattern.rstrip("/"))
    wild = {"/**": "(?:/.*)?", "**/": "(?:.*/)?", "?": "[^/]", "-": "-"}
    if tokens == ["**"]:
        return "(?i)^.*$"
    return f"(?i)^{''.join(wild.get(token) or ('[^/]*' if token[0] == '*' else re.escape(token)) for token in tokens)}$"


def _is_plain(pattern: str, comparator: str) -> bool:
    return comparator == "EQUALS" or (comparator == "GLOB" and not re.search(r"[*?]", pattern))


def _compare(subject: Reference, pattern: str, comparator: str, span: Span) -> Condition:
    """The subject is set, and fits the pattern."""
    if comparator == "EQUALS":
        return Equals(subject, pattern, span)
    regex = _regex(pattern, comparator)
    fits_empty = found_in(regex, "") if comparator == "REGEXP" else not pattern.strip("*/")
    if fits_empty is None:
        return _opaque(span)
    return (
        all_of(is_present(subject, span), Matches(subject, regex, span))
        if fits_empty
        else Matches(subject, regex, span)
    )


def _names_a_request(pattern: str, comparator: str, span: Span) -> Condition:
    """In the build of a request, the branch that `when` sees is `PR-` and its number."""
    if _is_plain(pattern, comparator):
        number = re.fullmatch(r"PR-(\d+)", pattern)
        return Equals(REQUEST, number[1], span) if number else FALSE
    if comparator == "GLOB" and pattern[0] not in "*?Pp":
        return FALSE
    fits = {bool(found_in(_regex(pattern, comparator), name)) for name in _REQUEST_NAMES}
    is_request = Equals(EVENT, MERGE_REQUEST, span)
    return all_of(is_request, constant(fits.pop()) if len(fits) == 1 else _opaque(span))


def _change_request(call: Call, host: Host, span: Span) -> Condition:
    tests: list[Condition] = [Equals(EVENT, MERGE_REQUEST, span)]
    comparator = _comparator(call, host, "EQUALS")
    for entry in call.named:
        if entry.name != "comparator":
            pattern, subject = host.text(entry.value).literal, _REQUEST_FILTERS.get(entry.name or "")
            if subject and pattern and comparator:
                tests.append(_compare(subject, pattern, comparator, span))
            elif pattern != "":
                tests.append(Opaque(f"changeRequest {host.span(entry).text}", span))
    return all_of(*tests)


def _environment(call: Call, host: Host, span: Span) -> Condition | None:
    name_node, value, ignore_case = (call.argument(key) for key in ("name", "value", "ignoreCase"))
    name = host.text(name_node).literal if name_node else None
    folds = literal_of(host.value(ignore_case)) if ignore_case else "false"
    if name is None or value is None or folds is None:
        return None
    return host.variable_equals(name, host.text(value), span, ignore_case=folds == "true")


def _triggered_by(call: Call, host: Host, span: Span) -> Condition | None:
    node = call.argument("cause", 0)
    cause = (host.text(node).literal or "").lower() if node else ""
    events = {event for name, event in CAUSES.items() if name.lower().startswith(cause)}
    event = events.pop() if len(events) == 1 else None
    if event is None:
        return None
    started = Equals(EVENT, event, span)
    return all_of(started, _opaque(span)) if call.argument("detail") and cause == "useridcause" else started
