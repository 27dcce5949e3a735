"""The tree of a sh or bash script. Offsets count characters of the script's text."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from cilint.records import record


class Quoting(StrEnum):
    BARE = "bare"  # also inside `$(...)`, wherever that stands
    DOUBLE = "double"
    SINGLE = "single"
    ANSI = "ansi"  # $'...'
    HERE_DOCUMENT = "here-document"  # expands `$`
    QUOTED_HERE_DOCUMENT = "quoted-here-document"  # expands nothing
    COMMENT = "comment"


class Mark(NamedTuple):
    """Something of note in a script, and where it is."""

    name: str
    start: int
    end: int


class Expansion(NamedTuple):
    """`$name` or `${name...}`, special parameters included."""

    name: str
    start: int
    end: int
    modifier: str = ""  # what follows the name inside the braces: `:-default`, `[0]`...


class Excerpt(NamedTuple):
    """A word or here-document without its quotes and escapes. Expansions stay as they are written."""

    value: str
    offsets: tuple[int, ...] | range  # where each character stands in the script


class Word(NamedTuple):
    start: int
    end: int
    text: str  # as written
    excerpt: Excerpt
    expands: bool = False  # it holds a variable or a substitution
    substitutions: tuple[Body, ...] = ()  # the commands of each `$(...)` and `<(...)`

    @property
    def value(self) -> str:
        return self.excerpt.value

    @property
    def literal(self) -> str | None:
        return None if self.expands else self.excerpt.value


class Assignment(NamedTuple):
    name: str
    value: str  # as `Word.value`
    word: Word  # all of `name=value`


class Redirect(NamedTuple):
    operator: str  # with its descriptor: `>`, `2>&`, `<<`...
    target: Word | None
    start: int
    document: Excerpt | None = None  # the text of a here-document or here-string


class Command:
    start: int
    end: int  # after its redirections
    redirects: tuple[Redirect, ...] = ()

    def bodies(self) -> tuple[Body, ...]:
        """The command lists directly inside, apart from substitutions."""
        return ()

    def own_words(self) -> tuple[Word, ...]:
        return ()


@record
class Simple(Command):
    """Also `[ ... ]`, `[[ ... ]]` and, as one word, `(( ... ))`."""

    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...]  # those before the first word

    @property
    def name(self) -> str:
        return self.words[0].value if self.words else ""

    @property
    def values(self) -> list[str]:
        return [word.value for word in self.words]

    @property
    def arguments(self) -> list[str]:
        return [word.value for word in self.words[1:]]

    def own_words(self) -> tuple[Word, ...]:
        return (*(assignment.word for assignment in self.assignments), *self.words)


@record
class Group(Command):
    body: Body
    subshell: bool

    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@record
class If(Command):
    """An `elif` is an `If` alone in `otherwise`."""

    condition: Body
    then: Body
    otherwise: Body

    def bodies(self) -> tuple[Body, ...]:
        return (self.condition, self.then, self.otherwise)


@record
class Loop(Command):
    keyword: str  # for, select, while or until
    condition: Body
    body: Body
    variable: Word | None = None
    items: tuple[Word, ...] = ()

    def bodies(self) -> tuple[Body, ...]:
        return (self.condition, self.body)

    def own_words(self) -> tuple[Word, ...]:
        return self.items


@record
class Case(Command):
    subject: tuple[Word, ...]
    arms: tuple[Body, ...]

    def bodies(self) -> tuple[Body, ...]:
        return self.arms

    def own_words(self) -> tuple[Word, ...]:
        return self.subject


@record
class Function(Command):
    name: str
    body: Body

    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@record
class Pipe:
    """One command, or several joined by `|`."""

    commands: tuple[Command, ...]
    bars: tuple[int, ...]  # where each `|` stands
    negated: bool
    start: int
    end: int


@record
class Statement:
    """One pipe, or several joined by `&&` and `||`, which bind alike and from the left."""

    pipes: tuple[Pipe, ...]
    operators: tuple[Mark, ...]
    background: bool = False

    @property
    def start(self) -> int:
        return self.pipes[0].start

    @property
    def end(self) -> int:
        return self.pipes[-1].end

    @property
    def only_command(self) -> Command | None:
        first = self.pipes[0]
        return first.commands[0] if len(self.pipes) == len(first.commands) == 1 and not first.negated else None


Body = tuple[Statement, ...]


def substitutions(command: Command) -> list[Body]:
    words = (*command.own_words(), *(redirect.target for redirect in command.redirects if redirect.target))
    return [body for word in words for body in word.substitutions]


def statements(body: Body) -> Iterator[Statement]:
    """Every statement at any depth, outer ones first."""
    for statement in body:
        yield statement
        for pipe in statement.pipes:
            for command in pipe.commands:
                for inner in (*substitutions(command), *command.bodies()):
                    yield from statements(inner)


def commands(body: Body) -> list[Command]:
    """Every command at any depth, in written order."""
    found = (command for statement in statements(body) for pipe in statement.pipes for command in pipe.commands)
    return sorted(found, key=lambda command: command.start)
