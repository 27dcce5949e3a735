"""Regular expressions for `grep -E` and `sed -E`."""

import re

from cilint.ir.describe import quote_code
from cilint.migrations.to_gitlab.account import UntranslatableError

_CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "s": "[:space:]"}
_PLAIN = {"(?:": "(", "(?s:": "(", r"\A": "^", r"\z": "$", r"\b": r"\b", r"\t": "\t"}
_TOKEN = r"(?s)\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?s?:|\(\?|[*+?}]\?|."


def escape(text: str) -> str:
    return re.sub(r"[\\.\[*+?^$(){|]", r"\\\g<0>", text)


def extended(pattern: str, greed_matters: bool = False) -> tuple[str, bool]:
    """The POSIX form of an RE2 pattern, and whether it ignores case."""
    flags = re.match(r"(?:\(\?[is]+\))*", pattern)
    assert flags
    parts = [_token(token, greed_matters) for token in re.findall(_TOKEN, pattern[flags.end() :])]
    if None in parts:
        raise UntranslatableError(f"the shell has no form of the regular expression {quote_code(pattern)}")
    return "".join(filter(None, parts)), "i" in flags[0]


def _token(token: str, greed_matters: bool) -> str | None:
    if token in _PLAIN:
        return _PLAIN[token]
    if token.startswith(r"\Q"):
        return escape(token[2:-2])
    if token[0] == "\\":
        if members := _CLASSES.get(token[-1].lower()):
            return f"[{'^' * token[-1].isupper()}{members}]"
        return None if token[-1].isalnum() else escape(token[-1])
    if token[0] == "[" and len(token) > 1:
        return _set(token)
    if len(token) == 2:
        return None if greed_matters or token == "(?" else token[0]
    return None if token == "\n" else token


def _set(token: str) -> str | None:
    """In a POSIX set a backslash is plain, so a plain `-` has to go last."""
    if re.search(r"\\[^dws./_+*?$(){}|:@ -]", token):
        return None
    members = re.sub(r"\\(.)", lambda found: _CLASSES.get(found[1], found[1].strip("-")), token[:-1])
    return members + ("-]" if r"\-" in token else "]")
