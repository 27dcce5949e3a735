"""The tests of a value that a `Shape` names as its `form`. Each gives what the value must be, or None if it passes."""

import re
from collections.abc import Callable
from functools import partial

from cilint.gitlab.durations import seconds_in
from cilint.gitlab.expressions import is_valid_pattern, to_pattern
from cilint.gitlab.nodes import Mapping, Node, Sequence, entries, flattened, is_known, plain, string

_WEEK = 7 * 86400
_MONTH = 31 * 86400
_RE2 = "must be a valid RE2 pattern between slashes; RE2 has no look-around or back-references"


def _duration(text: str, longest: int | None = None, name: str = "") -> str | None:
    seconds = seconds_in(text)
    if seconds is None:
        return "must be a duration, such as `90 minutes` or `1h 30m`" + (
            "; variables are not expanded here" if "$" in text else ""
        )
    return f"must be at most {name}" if longest and seconds > longest else None


def _expiry(text: str) -> str | None:
    return None if text.lower() == "never" else _duration(text)


def _regex(text: str) -> str | None:
    pattern = to_pattern(text)
    return None if pattern is not None and is_valid_pattern(pattern) else _RE2


def _matching(pattern: str, fault: str, text: str) -> str | None:
    return None if re.fullmatch(pattern, text, re.ASCII | re.DOTALL) else fault


STRING_FORMS: dict[str, Callable[[str], str | None]] = {
    "timeout": partial(_duration, longest=_MONTH, name="a month"),
    "delay": partial(_duration, longest=_WEEK, name="a week"),
    "expiry": _expiry,
    "expiry or variable": lambda text: None if "$" in text else _expiry(text),
    "regex": _regex,
    "ref": lambda text: None if to_pattern(text) is None else _regex(text),
    "digits": partial(_matching, r"[0-2]", "must be 0, 1 or 2"),
    "cache key": partial(
        _matching, r"(?i)(?!(\.|%2e){1,2}$)(?!.*(/|%2f)).*", "cannot hold `/`, or be only `.` or `..`"
    ),
    "cache policy": partial(_matching, r"|.*(pull|push|\$).*", "must be `pull`, `push`, `pull-push` or a variable"),
    "title": partial(_matching, r"\w[-\w ]*", "may hold only letters, digits, `-`, `_` and spaces"),
    "identifier": partial(_matching, r"[A-Za-z_]\w*", "may hold only letters, digits and `_`"),
    "environment name": partial(
        _matching,
        r"(?!/)[-\w/${}. ]*(?<!/)",
        "may hold only letters, digits, spaces and `-_/${}.`, and cannot start or end with `/`",
    ),
    "address": partial(_matching, r"(?i)(https?://|\$).*", "must be an `http` or `https` address"),
    "integrity": partial(
        _matching,
        r"sha256-([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?",
        "must be `sha256-` and then Base64",
    ),
    "yaml name": partial(_matching, r"(?i).*(\.ya?ml|\$.*)", "must end in `.yml` or `.yaml`"),
    "component": partial(_matching, r".*\$.*|.+/.+@.+", "must have the form `server/project/name@version`"),
    "time": partial(_matching, r"-{0,2}\d[-\dWT:.,+Z]*", "must be a time in ISO 8601, such as `2030-01-31T08:00:00Z`"),
}


def _at_most(most: int, what: str, node: Node) -> tuple[Node, str] | None:
    too_many = isinstance(node, Sequence) and len(node.items) > most
    return (node.items[most], f"may have at most {most} {what}") if isinstance(node, Sequence) and too_many else None


def _variable_names(node: Node) -> tuple[Node, str] | None:
    for key in node.keys.values() if isinstance(node, Mapping) else ():
        if key.value is None or isinstance(key.value, bool | float):
            return key, f"has the name `{key.written}`, which YAML does not read as a string; put it in quotes"
    return None


def _axes(node: Node) -> tuple[Node, str] | None:
    empty = next((name for name, _ in entries(node) if not node.get(name)), None)
    return (
        (node.keys[empty], f"gives `{empty}` no value")
        if empty and isinstance(node, Mapping)
        else _variable_names(node)
    )


def _offer(node: Node) -> tuple[Node, str] | None:
    options, value = flattened(node.get("options")), node.get("value")
    if not options or not all(map(is_known, (value, *options))) or plain(value) in map(plain, options):
        return None
    quotes = "; put it in quotes" if string(value) in map(string, options) else ""
    return value or node, f"must have a `value` that is one of its `options`{quotes}"


def _rule(node: Node) -> tuple[Node, str] | None:
    """Also for a job, since its `when` and `start_in` go together in the same way."""
    when, start_in = node.get("when"), node.get("start_in")
    if when and string(when) == "delayed" and not start_in:
        return when, "needs `start_in` with `when: delayed`"
    if start_in and string(when) != "delayed" and is_known(when):
        return start_in, "may have `start_in` only with `when: delayed`"
    return None


NODE_FORMS: dict[str, Callable[[Node], tuple[Node, str] | None]] = {
    "caches": partial(_at_most, 4, "caches"),
    "patterns": partial(_at_most, 50, "patterns"),
    "child files": partial(_at_most, 3, "files"),
    "variable names": _variable_names,
    "axes": _axes,
    "offer": _offer,
    "rule": _rule,
}
