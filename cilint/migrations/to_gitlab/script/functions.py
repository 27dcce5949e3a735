"""The definitions of the shell functions that a script calls."""

import textwrap
from collections.abc import Iterable

from cilint.migrations.tables import table
from cilint.migrations.to_gitlab.script.code import Code, Item

VARIABLES = "@VARIABLES@"  # where `in_docker` lists what it passes into the container


def definitions(functions: Iterable[str], passed: Iterable[str] = (), language: str = "shell") -> Code:
    known = table(f"{language}-functions")
    wanted = set(functions)
    for name in reversed(known):  # a function needs only those above it
        if name in wanted:
            wanted.update(known[name].get("needs", ()))
    options = [part.replace("=", " ") for part in textwrap.wrap(" ".join(f"-e={name}" for name in passed), 100)]
    found = []
    for name in filter(wanted.__contains__, known):
        lines: list[str] = []
        for line in known[name]["code"].split("\n"):
            lines += [line.replace(VARIABLES, part) for part in options] if VARIABLES in line else [line]
        found.append(Item(tuple(lines), known[name]["about"], can_fail=False))
    return found
