"""Syntax and builtins that bash has and dash lacks."""

import re
from collections.abc import Iterator

from cilint.shell.nodes import Command, Expansion, Function, Mark, Simple
from cilint.shell.options import read_options

_BUILTINS = frozenset(("source", "[[", "pushd", "popd", "shopt", "declare", "typeset", "let", "mapfile", "readarray"))
_VARIABLES = frozenset(("PIPESTATUS", "BASH_SOURCE", "BASH_REMATCH", "RANDOM"))
_OPERATORS = {
    **{operator: operator for operator in ("&>", "&>>", "|&", "<<<")},
    "<(": "<(...)",
    ">(": ">(...)",
    "=(": "name=(...)",
    "((": "((...))",
}
_MODIFIERS = {
    r"/": "${name/old/new}",
    r"\[": "${name[index]}",
    r"[,^]": "${name^^}",
    r":(?: -|[0-9$(:])": "${name:offset}",
}
_BRACES = re.compile(r"(?<![$\\])\{(?:[^{}\s,]*(?:,[^{}\s,]*)+|\w+\.\.\w+)\}")


def find_bashisms(text: str, commands: list[Command], reads: list[Expansion], operators: list[Mark]) -> list[Mark]:
    found = [mark._replace(name=_OPERATORS[mark.name]) for mark in operators if mark.name in _OPERATORS]
    for read in reads:
        if read.name in _VARIABLES:
            found.append(Mark(read.name, read.start, read.end))
        elif text.startswith("${!", read.start) and read.name != "!":
            found.append(Mark("${!name}", read.start, read.end))
        elif read.modifier:
            forms = (form for pattern, form in _MODIFIERS.items() if re.match(pattern, read.modifier))
            found.extend(Mark(form, read.start, read.end) for form in forms)
    for command in commands:
        if isinstance(command, Simple) and command.words:
            found.extend(_in_command(command))
        elif isinstance(command, Function) and re.match(r"function\s", text[command.start : command.start + 9]):
            found.append(Mark("function", command.start, command.start + len("function")))
    return sorted(found, key=lambda mark: mark.start)


def _in_command(command: Simple) -> Iterator[Mark]:
    name, first = command.name, command.words[0]
    if name in _BUILTINS:
        yield Mark(name, first.start, first.end)
    elif name == "set":
        changes = read_options(command.arguments).changes
        if "pipefail" in changes or "E" in changes:
            yield Mark("set -o pipefail" if "pipefail" in changes else "set -E", command.start, command.end)
    elif name == "trap" and "ERR" in command.arguments[1:]:
        yield Mark("trap ... ERR", command.start, command.end)
    elif name == "echo" and command.arguments[:1] in (["-e"], ["-ne"], ["-en"]):
        yield Mark("echo -e", command.start, command.words[1].end)
    for word in command.words[1:]:
        if name in ("[", "test") and word.text == "==":
            yield Mark("[ a == b ]", word.start, word.end)
        elif word.text.startswith("$'"):
            yield Mark("$'...'", word.start, word.end)
        elif "{" in word.text and not word.substitutions and _BRACES.search(re.sub(r"""'.*'|".*\"""", "", word.text)):
            yield Mark("{a,b}", word.start, word.end)
