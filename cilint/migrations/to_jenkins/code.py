"""The Groovy to be written, as a tree whose parts compare by value, so that repeats can be found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    """An expression as it will be written. It is `late` if it has its value only on the job's agent."""

    text: str
    late: bool = False


@dataclass(frozen=True)
class String:
    """Build one with `string`, which joins neighbouring text."""

    parts: tuple[str | Code, ...]

    @property
    def literal(self) -> str | None:
        texts = [part for part in self.parts if isinstance(part, str)]
        return "".join(texts) if len(texts) == len(self.parts) else None


@dataclass(frozen=True)
class Lines:
    """Text that ends in a line break, written over several lines."""

    text: str


@dataclass(frozen=True)
class Items:
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Sum:
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Deferred:
    """A closure that gives the value."""

    value: Expression


@dataclass(frozen=True)
class Argument:
    value: Expression
    name: str = ""
    role: str = ""  # if set, jobs that differ in this argument can share a function, with a parameter of this name


@dataclass(frozen=True)
class Mapping:
    entries: tuple[Argument, ...]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[Argument, ...] = ()
    body: Statements | None = None
    optional: bool = False  # if its first argument is an empty list, only its body is written


@dataclass(frozen=True)
class Clause:
    """A head and a block. One that starts with `catch` or `finally` continues the clause before it."""

    head: str
    body: Statements


@dataclass(frozen=True)
class Comment:
    text: str
    wraps: bool = False


@dataclass(frozen=True)
class Assignment:
    target: str  # empty for a function's last line
    value: Expression


Expression = Code | String | Lines | Items | Sum | Deferred | Mapping | Call
Statement = Code | Call | Clause | Comment | Assignment
Statements = tuple[Statement, ...]
NOTHING = Items(())


def string(*pieces: str | Code | String) -> String:
    parts: list[str | Code] = []
    for piece in pieces:
        for part in piece.parts if isinstance(piece, String) else (piece,):
            if isinstance(part, str) and parts and isinstance(parts[-1], str):
                parts[-1] += part
            elif part:
                parts.append(part)
    return String(tuple(parts))


def joined(separator: str, pieces: Iterable[str | Code | String]) -> String:
    return string(*[part for piece in pieces for part in (separator, piece)][1:])


def strings(texts: Iterable[str | String]) -> Items:
    return Items(tuple(string(text) for text in texts))


def expression(value: Expression | str | int) -> Expression:
    if isinstance(value, int):
        return Code(str(value).lower())
    return string(value) if isinstance(value, str) else value


def slot(role: str, value: Expression | str | int, name: str = "") -> Argument:
    return Argument(expression(value), name, role)


def call(function: str, /, *given: Argument | Expression | str | int, **named: Expression | str | int) -> Call:
    arguments = [value if isinstance(value, Argument) else Argument(expression(value)) for value in given]
    return Call(function, (*arguments, *(Argument(expression(value), name) for name, value in named.items())))


def around(head: Call, body: Iterable[Statement], optional: bool = False) -> Statements:
    return (Call(head.name, head.arguments, tuple(body), optional),)


def added(values: Iterable[Expression]) -> Expression:
    """The lists or texts end to end."""
    terms: list[Expression] = []
    for value in values:
        for term in value.values if isinstance(value, Sum) else (value,):
            if isinstance(term, Items) and terms and isinstance(terms[-1], Items):
                terms[-1] = Items(terms[-1].values + term.values)
            elif term != NOTHING:
                terms.append(term)
    return Sum(tuple(terms)) if len(terms) > 1 else next(iter(terms), NOTHING)


def children(value: Expression) -> tuple[Expression, ...]:
    match value:
        case String():
            return tuple(part for part in value.parts if isinstance(part, Code))
        case Items() | Sum():
            return value.values
        case Deferred():
            return (value.value,)
        case Mapping(arguments) | Call(_, arguments):
            return tuple(argument.value for argument in arguments)
    return ()


def is_late(value: Expression) -> bool:
    return value.late if isinstance(value, Code) else any(map(is_late, children(value)))


def walk(statements: Statements) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        if isinstance(statement, Call | Clause):
            yield from walk(statement.body or ())
