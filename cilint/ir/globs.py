"""Globs as `Changed` and `Exists` hold them: `**/` is any folders, `*` and `?` stop at `/`, and `{a,b}` is either.

`[a-z]` is a set, `\\` escapes, case matters, and a leading dot is nothing special. This is how GitLab reads them.
"""

import re
from collections.abc import Iterable
from functools import cache

MOST_BRACE_ALTERNATIVES = 1024
_TOKEN = r"(?s)\\.|(?<![^/])\*\*/|\*+|\[[!^]?(?:\\.|[^\]\\])+\]|."


@cache
def expand_braces(glob: str) -> tuple[str, ...]:
    """The globs without braces that this one stands for, up to MOST_BRACE_ALTERNATIVES of them."""
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < MOST_BRACE_ALTERNATIVES:
        text = pending.pop()
        cuts = _first_braces(text)
        if cuts:
            head, tail = text[: cuts[0]], text[cuts[-1] + 1 :]
            pending += [head + text[cuts[n - 1] + 1 : cuts[n]] + tail for n in range(len(cuts) - 1, 0, -1)]
        else:
            done.append(text)
    return tuple(done)


def _first_braces(glob: str) -> list[int]:
    """The offsets of the first pair of braces and of the commas directly between them."""
    cuts, depth = [], 0
    for mark in re.finditer(r"\\.|[{},]", glob):
        depth += mark[0] == "{"
        if depth == 1 and len(mark[0]) == 1:
            cuts.append(mark.start())
            if mark[0] == "}":
                return cuts
        depth -= mark[0] == "}" and depth > 0
    return []


def _token_pattern(token: str) -> str:
    if token == "**/":
        return "(?:[^/]*/)*"
    if token[0] in "*?":
        return "[^/]*" if token[0] == "*" else "[^/]"
    if token[0] == "[" and len(token) > 1:
        negated = token[1] in "!^" and len(token) > 3
        members = re.sub(r"\\?([^\w-])|\\(\w)", _set_member, token[1 + negated : -1])
        return f"[^/{members}]" if negated else f"[{members}]"
    return re.escape(token[-1])


def _set_member(match: re.Match[str]) -> str:
    return match[2] or (f"\\{match[1]}" if match[1].isascii() else match[1])


@cache
def to_pattern(glob: str) -> str:
    """An anchored regular expression, for RE2 or Python, that matches the same paths."""
    alternatives = ("".join(map(_token_pattern, re.findall(_TOKEN, plain))) for plain in expand_braces(glob))
    return f"^(?:{'|'.join(alternatives)})$"


def matches(glob: str, path: str) -> bool:
    return matches_any(glob, (path,))


def matches_any(glob: str, paths: Iterable[str]) -> bool:
    from cilint.ir.patterns import found_in

    if is_plain(glob):
        return glob in paths
    # Most paths are ruled out by how they begin and end, which is far cheaper than a call to RE2.
    head = re.split(r"[*?\[{\\]", glob)[0]
    tail = re.split(r"[*?\]}\\/]", glob)[-1]
    pattern = to_pattern(glob)
    return any(found_in(pattern, path) for path in paths if path.startswith(head) and path.endswith(tail))


def is_plain(glob: str) -> bool:
    """Whether the glob matches only the path that it spells."""
    return not re.search(r"[*?\[{\\]", glob)


def escape(path: str) -> str:
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", path)


def sample_paths(glob: str) -> list[str]:
    """Paths that the glob matches and that few other globs would."""
    fillers = {"**/": "some/", "*": "file", "?": "x"}

    def fill(token: str) -> str:
        if token[0] == "[" and len(token) > 1:
            return "_" if token[1] in "!^" else token[1]
        return fillers.get(token) or fillers.get(token[0]) or token[-1]

    paths = ("".join(map(fill, re.findall(_TOKEN, plain))) for plain in expand_braces(glob))
    return [path for path in paths if matches(glob, path)]


def from_ant(pattern: str) -> str:
    """The glob for one Ant pattern, in which `d/` and `d/**` are recursive and brackets and braces are plain."""
    path = pattern.strip().replace("\\", "/")
    parts = (path + "**" if path.endswith("/") else path).split("/")
    if parts[-1] == "**":
        parts.append("*")
    return re.sub(r"[\[\]{}]", r"\\\g<0>", "/".join(parts))
