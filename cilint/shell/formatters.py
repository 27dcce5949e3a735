"""Formatters and linters, run in a way that succeeds whatever they find."""

import re
from collections.abc import Sequence

from cilint.shell.purposes import plain_name
from cilint.shell.wrappers import launched

# Each tool, and the options that make it fail on a file that is not formatted.
_CHECKING = {
    "clang-format": ("--Werror", "-Werror"),
    "black": ("--check",),
    "isort": ("--check", "-c"),
    "prettier": ("--check", "-c", "-l", "--list-different"),
    "yapf": ("--diff", "-d", "-q"),
    "autopep8": ("--exit-code",),
    "cmake-format": ("--check",),
    "rustfmt": ("--check",),
    "shfmt": ("-d", "-l"),
    "gofmt": ("-d",),
    "goimports": (),
    "go fmt": (),
    "cargo fmt": ("--check",),
    "ruff format": ("--check", "--diff", "--exit-non-zero"),
    "terraform fmt": ("-check", "--check"),
    "dotnet format": ("--verify-no-changes", "--check"),
}
_RUNNERS = ("make", "ninja", "just")


def formats(words: Sequence[str]) -> Sequence[str]:
    """The tool's own command if these words run one in that way, and otherwise nothing."""
    words = words[launched(words).position :]
    if not words or any(word in ("--version", "--help") for word in words):
        return ()
    name = plain_name(words[0])
    if name == "find" or (name == "python" and "-m" in words[1:2]):
        tool = next((index for index, word in enumerate(words) if plain_name(word) in _CHECKING), None)
        return formats(words[tool:]) if tool else ()
    if name in _RUNNERS:
        return words if len(words) == 2 and re.fullmatch(r"(?:re|clang-)format|format-fix|fix-format", words[1]) else ()
    if "--exit-zero" in words:
        return words
    options = _CHECKING.get(" ".join((name, *words[1:2])), _CHECKING.get(name))
    checks = options is None or any(
        word.startswith(options) or re.match(r"\$\{?\w*(?:FLAGS|OPT|ARGS)", word) for word in words[1:]
    )
    return () if checks else words


def shows_changes(words: Sequence[str]) -> bool:
    """Whether it is a `git diff` of the working tree that succeeds whatever it shows."""
    rest = [word for word in words if word != "--no-pager"]
    return rest[:2] == ["git", "diff"] and all(
        re.fullmatch(r"--(?:color.*|stat|name-\w+)?|\.|HEAD", w) for w in rest[2:]
    )
