"""Gives what several jobs have in common one definition: whole jobs, runs of commands and runs of variables."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Generic, TypeVar

from cilint.ir.source import Span
from cilint.migrations.to_jenkins.code import (
    NOTHING,
    Argument,
    Assignment,
    Call,
    Clause,
    Code,
    Comment,
    Deferred,
    Expression,
    Items,
    Statement,
    Statements,
    String,
    Sum,
    added,
    is_late,
    walk,
)
from cilint.migrations.to_jenkins.helpers import library
from cilint.migrations.to_jenkins.naming import Names, function_name, owner
from cilint.migrations.to_jenkins.printing import flat

T = TypeVar("T", bound=Hashable)
SHORTEST_SHARED = 100  # characters, below which a run is clearer repeated than named


class Functions:
    """The functions that stand for the source's templates."""

    def __init__(self) -> None:
        self.names = Names()
        self.names.uses.update(dict.fromkeys(library(), 1))
        self._by_body: dict[tuple[str, str, Statements], str] = {}
        self.definitions: dict[str, Statements] = {}

    def define(self, title: str, kind: str, body: Statements, parameters: str = "", comment: str = "") -> str:
        if (kind, parameters, body) in self._by_body:
            return self._by_body[kind, parameters, body]
        name = self._by_body[kind, parameters, body] = self.names.take(function_name(title, kind))
        self.definitions[name] = (*([Comment(comment)] if comment else []), Clause(f"def {name}({parameters})", body))
        return name


class Runs(Generic[T]):
    """Finds the runs of items that were written once and that several lists hold."""

    def __init__(self, functions: Functions, kind: str, write: Callable[[list[T]], Expression]) -> None:
        self.functions = functions
        self.kind = kind
        self.write = write
        self.holders: dict[tuple[T, Span], set[Hashable]] = {}
        self.calls: dict[tuple[T, ...], Call] = {}

    def count(self, items: Iterable[tuple[T, Span]], holder: Hashable) -> None:
        for item in items:
            self.holders.setdefault(item, set()).add(holder)

    def expression(self, items: Sequence[tuple[T, Span]]) -> Expression:
        """Only after every list has been counted."""
        terms: list[Expression] = []
        own: list[T] = []
        for holders, group in groupby(items, self.holders.get):
            run = list(group)
            values = [value for value, _ in run]
            written = self.write(values)
            if len(holders or ()) < 2 or len(flat(written)) < SHORTEST_SHARED:
                own += values
                continue
            if tuple(values) not in self.calls:
                name = self.functions.define(owner(run[0][1]), self.kind, (Assignment("", written),))
                self.calls[tuple(values)] = Call(name)
            call = Code(f"{self.calls[tuple(values)].name}()", is_late(written))
            terms += [*([self.write(own)] if own else []), call]
            own = []
        return added([*terms, *([self.write(own)] if own or not terms else [])])


def shape(statements: Statements) -> Statements:
    """The statements without the arguments that may vary between the callers of one function."""
    return _filled(statements, iter(lambda: NOTHING, None))


def _slots(statements: Statements) -> list[Argument]:
    calls = (statement for statement in walk(statements) if isinstance(statement, Call))
    return [argument for call in calls for argument in call.arguments if argument.role]


def _filled(statements: Statements, values: Iterable[Expression]) -> Statements:
    supply = iter(values)

    def fill(statement: Statement) -> Statement:
        if isinstance(statement, Clause):
            return Clause(statement.head, _filled(statement.body, supply))
        if not isinstance(statement, Call):
            return statement
        arguments = tuple(replace(given, value=next(supply)) if given.role else given for given in statement.arguments)
        return replace(statement, arguments=arguments, body=statement.body and _filled(statement.body, supply))

    return tuple(map(fill, statements))


def as_function(functions: Functions, title: str, comment: str, bodies: list[Statements]) -> list[Statements]:
    """Defines one function for bodies of one shape, and gives the call that stands for each."""
    parameters = _Parameters(len(bodies))
    rows = zip(*map(_slots, bodies), strict=True)
    values = [parameters.value(row[0].role, [argument.value for argument in row]) for row in rows]
    signature = "" if not any(parameters.passed) else "Map job" if all(parameters.passed) else "Map job = [:]"
    name = functions.define(title, "job", _filled(bodies[0], values), signature, comment)
    return [(Call(name, tuple(arguments)),) for arguments in parameters.passed]


class _Parameters:
    def __init__(self, callers: int) -> None:
        self.passed: list[list[Argument]] = [[] for _ in range(callers)]
        self.names = Names()
        self.known: dict[tuple[str, tuple[Expression, ...]], str] = {}

    def value(self, role: str, row: list[Expression]) -> Expression:
        """What the function has in a place where its callers have these values."""
        usual, count = Counter(row).most_common(1)[0]
        if count == len(row):
            return usual
        if role == "variables":
            return self._variables(row)
        is_text = all(isinstance(value, String) and value.parts for value in row)
        if is_text and role != "label" and count > max(len(row) / 2, 2):
            return self._parameter(role, row, usual)
        return self._parameter(role, row, NOTHING)

    def _variables(self, row: list[Expression]) -> Expression:
        lists = list(map(_terms, row))
        # What a job is handed comes last, since it overrides the job's own variables.
        handed = [added(term for term in terms if isinstance(term, Call)) for terms in lists]
        common = set.intersection(*map(set, lists))
        own = [[term for term in terms if term not in common and not isinstance(term, Call)] for terms in lists]
        early = [added(term for term in terms if not is_late(term)) for terms in own]
        late = [added(filter(is_late, terms)) for terms in own]
        parts = [
            added(term for term in lists[0] if term in common and not isinstance(term, Call)),
            *(
                self.value(role, values)
                for role, values in (("own", early), ("agentVariables", late), ("handedOn", handed))
            ),
        ]
        is_sum = sum(part != NOTHING for part in parts) > 1
        return added(Code(f"({p.text})") if is_sum and isinstance(p, Code) and " ?" in p.text else p for p in parts)

    def _parameter(self, role: str, row: list[Expression], default: Expression) -> Code:
        late = any(is_late(value) for value in row if value != default)
        key = role, tuple(row)
        if key not in self.known:
            self.known[key] = self.names.take("variables" if role == "own" else role)
            for arguments, value in zip(self.passed, row, strict=True):
                if value != default:
                    arguments.append(Argument(Deferred(value) if late else value, self.known[key]))
        code = f"job.{self.known[key]}"
        if default not in row:
            return Code(f"{code}.call()" if late else code)
        return Code(f"{code}{'?.call()' if late else ''} ?: {flat(default)}")


def _terms(value: Expression) -> list[Expression]:
    if isinstance(value, Sum):
        return [term for part in value.values for term in _terms(part)]
    return [Items((item,)) for item in value.values] if isinstance(value, Items) else [value]


def hoist_variables(bodies: list[Statements], kept: Collection[str]) -> tuple[dict[str, str], list[Statements]]:
    """Takes the plain variables that all the bodies set alike out of them, except those of the `kept` names."""
    slots = list(map(_slots, bodies))
    lists = [[term for given in each if given.role == "variables" for term in _terms(given.value)] for each in slots]
    found: dict[Expression, tuple[str, str]] = {}
    for term in lists[0]:
        entry = term.values[0] if isinstance(term, Items) else None
        name, _, value = (entry.literal or "").partition("=") if isinstance(entry, String) else ("", "", "")
        if value and name not in kept and all(term in terms for terms in lists):
            found[term] = name, value

    def rest(given: Argument) -> Expression:
        return (
            added(term for term in _terms(given.value) if term not in found)
            if given.role == "variables"
            else given.value
        )

    return dict(found.values()), [_filled(body, map(rest, each)) for body, each in zip(bodies, slots, strict=True)]
