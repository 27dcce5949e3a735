"""The scripts that a command starts: text for a child shell or for Python, and files."""

import re
from typing import NamedTuple

from cilint.shell.nodes import Excerpt, Simple, Word
from cilint.shell.options import SHELLS, read_options
from cilint.shell.purposes import plain_name
from cilint.shell.wrappers import launched

_SSH_VALUED = frozenset(("-i", "-o", "-p", "-l", "-F", "-J", "-L", "-R", "-D", "-E", "-c", "-b"))


class Child(NamedTuple):
    """One of `text`, `file` and `module` is set."""

    interpreter: str  # sh, bash, python...; empty if the file's first line decides, and `ssh` for a remote shell
    starter: Word  # the word that names the interpreter or the file
    options: dict[str, bool]  # a shell's
    text: Excerpt | None = None
    file: Word | None = None
    module: Word | None = None
    arguments: tuple[Word, ...] = ()
    elsewhere: bool = False  # in a container or on another machine, whose files are not the workspace's


def child_of(command: Simple) -> Child | None:
    position, elsewhere = launched(command.values)
    words = command.words[position:]
    if not words:
        return None
    name = plain_name(words[0].value)
    document = next((redirect.document for redirect in command.redirects if redirect.document), None)
    if name in SHELLS:
        child = _shell(name, words, document)
    elif name in ("python", "py"):
        child = _python(words, document)
    elif name == "ssh":
        child, elsewhere = _remote(words, document), True
    elif "/" in words[0].value:
        child = Child("", words[0], {}, file=words[0], arguments=words[1:])
    else:
        child, elsewhere = _behind_unknown_wrapper(words), True
    return child._replace(elsewhere=elsewhere) if child else None


def code_in(command: Simple) -> range:
    """The part of the command that is parsed again as a program."""
    if command.name == "eval":
        return range(command.start, command.end)
    child = child_of(command)
    return (
        range(child.text.offsets[0], child.text.offsets[-1] + 1)
        if child and child.text and child.text.value
        else range(0)
    )


def _shell(name: str, words: tuple[Word, ...], document: Excerpt | None) -> Child | None:
    options = read_options([word.value for word in words[1:]])
    operands = words[1 + options.operands :]
    child = Child(name, words[0], options.changes)
    if "noexec" in options.changes:
        return None
    if "command" in options.changes:
        return child._replace(text=operands[0].excerpt) if operands else None
    if operands and "stdin" not in options.changes:
        return child._replace(file=operands[0], arguments=operands[1:])
    return child._replace(text=document) if document else None


def _behind_unknown_wrapper(words: tuple[Word, ...]) -> Child | None:
    """`kubectl exec pod -- bash -c '...'`, `su builder -c '...'`, `sbatch --wrap '...'` and their like."""
    if words[0].value in ("echo", "printf"):
        return None
    for index, word in enumerate(words[1:-1], 1):
        if (name := word.value.rpartition("/")[2]) in SHELLS:
            child = _shell(name, words[index:], None)
            return child if child and child.text else None
        if word.value == "-c" and words[0].value in ("su", "runuser"):
            return Child("sh", words[0], {}, text=words[index + 1].excerpt)
    return None


def _remote(words: tuple[Word, ...], document: Excerpt | None) -> Child | None:
    index = 1
    while index < len(words) and words[index].value.startswith("-"):
        index += 2 if words[index].value in _SSH_VALUED else 1
    rest = words[index + 1 :]
    if rest and (name := plain_name(rest[0].value)) in SHELLS:
        return _shell(name, rest, document) if document else None
    text = rest[-1].excerpt if rest and re.search(r"\s", rest[-1].value) else None if rest else document
    if text and document and rest:
        return None
    return Child("ssh", words[0], {}, text=text) if text else None


def _python(words: tuple[Word, ...], document: Excerpt | None) -> Child | None:
    child, index = Child("python", words[0], {}), 1
    while index < len(words) and (option := words[index].value).startswith("-") and option != "-":
        if re.fullmatch(r"-[A-Za-z]*[cm]", option) and index + 1 < len(words):
            operand, child = words[index + 1], child._replace(arguments=words[index + 2 :])
            return child._replace(text=operand.excerpt) if option.endswith("c") else child._replace(module=operand)
        index += 2 if option in ("-W", "-X") else 1
    child = child._replace(arguments=words[index + 1 :])
    if index < len(words) and words[index].value != "-":
        return child._replace(file=words[index])
    return child._replace(text=document) if document else None
