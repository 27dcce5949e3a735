"""Picks the functions of `migrations/jenkins-helpers.groovy` that a Jenkinsfile calls."""

import re
from functools import cache

from cilint.project.data import DATA

_DECLARED = r"(?m)^(?:def |@Field \w+ |import [\w.]+\.)(\w+)"
# A comment, a single-quoted text, or a name that is not a member. In double quotes, names may be code.
_TOKEN = r"""//.*|'''(?:\\[\s\S]|[^\\])*?'''|'(?:\\.|[^\\'\n])*'|"((?:\\.|[^\\"\n])*)"|(?<![.\w])(\w+)\b(?!:)"""


@cache
def library() -> dict[str, str]:
    sections = (DATA / "migrations" / "jenkins-helpers.groovy").read_text(encoding="utf-8").strip().split("\n\n")
    return {declared[1]: section for section in sections if (declared := re.search(_DECLARED, section))}


def names_in(code: str) -> set[str]:
    names = set()
    for quoted, name in re.findall(_TOKEN, code):
        names.add(name)
        for inner in re.findall(r"(?<!\\)\$\{[^}]*", quoted):
            names |= names_in(inner)
    return names


def needed_by(names: set[str]) -> tuple[list[str], list[str]]:
    """What goes above the pipeline (imports and fields), and what goes below it."""
    known = library()
    needed: set[str] = set()
    while found := (names & known.keys()) - needed:
        needed |= found
        names = names_in("\n".join(known[name] for name in found))
    sections = [section for name, section in known.items() if name in needed]
    functions = [section for section in sections if re.search("(?m)^def ", section)]
    return [section for section in sections if section not in functions], functions
