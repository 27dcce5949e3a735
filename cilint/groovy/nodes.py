"""The syntax tree of Groovy 2.4.

`start` and `end` are offsets into `Source.text`. An expression that stands as a statement is not wrapped, and
parentheses leave no node. Types are kept as written, without their type arguments.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from cilint.ir.source import Source, Span
from cilint.records import record


@record
class Node:
    start: int
    end: int


N = TypeVar("N", bound=Node)
T = TypeVar("T")


# Expressions


@record
class Constant(Node):
    """`null`, `true`, `false` or a number."""

    value: bool | int | float | None


@record
class Chars(Node):
    """Characters of a string: a run that is exactly the source, or one escape (whose value may be empty)."""

    value: str


@record
class Interpolation(Node):
    """`${expression}`, or `$name.property` without braces. Several statements give a `Block`, `${-> x}` a `Closure`."""

    expression: Node
    braces: bool


@record
class String(Node):
    quote: str  # one of ' " ''' """ / $/, or empty for a bare word used as a map key
    pieces: list[Chars | Interpolation]
    value: str | None  # None when anything is interpolated


@record
class Name(Node):
    """A variable or a class, including `this` and `super`."""

    name: str


@record
class Property(Node):
    receiver: Node
    name: str  # empty when it is computed
    name_start: int
    operator: str  # one of . ?. *. .@ .&
    computed: Node | None  # the name in `a."$b"` and `a.(b)`


@record
class Index(Node):
    """`receiver[index]`. Several indices are a `ListLiteral`."""

    receiver: Node
    index: Node


@record
class Entry(Node):
    """`key: value`, in a map or as a named argument. The key of `*: map` is None."""

    key: Node | None
    value: Node

    @property
    def name(self) -> str | None:
        return self.key.value if isinstance(self.key, String) else None


@record
class Call(Node):
    """Any method call, with or without parentheses. `(f)(x)` and `f(x)(y)` call the method `call`, as in Groovy."""

    receiver: Node | None
    name: str  # empty when it is computed
    name_start: int
    arguments: list[Node]  # positional, without `closure`
    named: list[Entry]
    closure: Closure | None  # the last argument when it is a closure literal, inside the parentheses or after them
    operator: str  # one of . ?. *., or empty when no name follows a dot
    computed: Node | None  # the name in `"$name"()`
    parenthesized: bool

    def argument(self, name: str, position: int | None = None) -> Node | None:
        """The named argument, or else the positional one."""
        for entry in self.named:
            if entry.name == name:
                return entry.value
        return self.arguments[position] if position is not None and position < len(self.arguments) else None


@record
class New(Node):
    """`new Type(...)`, or `new Type[size]` whose type ends in `[]`. A trailing closure is among the arguments."""

    type: str
    arguments: list[Node]
    named: list[Entry]
    body: Class | None


@record
class ListLiteral(Node):
    """`[a, b]`, or the target of `(a, b) = ...`."""

    items: list[Node]


@record
class MapLiteral(Node):
    entries: list[Entry]


@record
class Closure(Node):
    parameters: list[Variable] | None  # None without `->`, when it takes `it`
    statements: list[Node]


@record
class Unary(Node):
    operator: str  # one of ! - + ~ ++ --, or * for a spread
    operand: Node
    postfix: bool


@record
class Binary(Node):
    """Includes `?:`, `in`, `..`, `..<`, `=~`, `==~` and `instanceof` (whose right side is a `Name`)."""

    operator: str
    left: Node
    right: Node


@record
class Assign(Node):
    operator: str  # = or a compound such as +=
    target: Node
    value: Node


@record
class Ternary(Node):
    condition: Node
    then: Node
    otherwise: Node


@record
class Cast(Node):
    """`value as Type` or `(Type) value`."""

    type: str
    value: Node


# Statements


@record
class Annotation(Node):
    """`@Name(...)`. A lone argument is the entry `value`."""

    name: str
    named: list[Entry]


@record
class Variable(Node):
    """A declared variable or a parameter. `start` is at the name; `value` is its first or default value."""

    name: str
    type: str | None  # ends in `...` for variable arguments
    value: Node | None


@record
class Declaration(Node):
    """`def a = 1, b`, `String a`, or `def (a, b) = unpacked`."""

    annotations: list[Annotation]
    modifiers: list[str]
    variables: list[Variable]
    unpacked: Node | None

    @property
    def is_field(self) -> bool:
        return any(annotation.name in ("Field", "groovy.transform.Field") for annotation in self.annotations)


@record
class Block(Node):
    """The body of a statement or a method, with or without braces."""

    statements: list[Node]


@record
class If(Node):
    condition: Node
    then: Block
    otherwise: Block | None  # `else if` is a block that holds one `If`


@record
class ForIn(Node):
    variable: Variable
    iterable: Node
    body: Block


@record
class While(Node):
    """`while (condition)`, or `for (setup; condition; update)` with any of the three left out."""

    setup: Node | None
    condition: Node | None
    update: Node | None
    body: Block


@record
class Case(Node):
    value: Node | None  # None for `default`
    statements: list[Node]


@record
class Switch(Node):
    subject: Node
    cases: list[Case]


@record
class Catch(Node):
    types: list[str]  # empty for `catch (e)`
    variable: Variable
    body: Block


@record
class Try(Node):
    body: Block
    catches: list[Catch]
    final: Block | None


@record
class Jump(Node):
    keyword: str  # return, throw, break or continue
    value: Node | None  # the label of a break or a continue is a `Name`


@record
class Assert(Node):
    condition: Node
    message: Node | None


@record
class Labeled(Node):
    """`name: statement`."""

    name: str
    statement: Node


# Definitions


@record
class Method(Node):
    annotations: list[Annotation]
    modifiers: list[str]
    type: str | None
    name: str
    name_start: int
    parameters: list[Variable]
    body: Block | None  # None when abstract


@record
class Class(Node):
    keyword: str  # class, interface, trait or enum
    annotations: list[Annotation]
    name: str
    members: list[Node]  # methods, declarations, classes, initialising blocks, and a `Variable` for each enum constant


@record
class Import(Node):
    annotations: list[Annotation]
    name: str  # dotted, and may end in `*`
    alias: str | None
    static: bool


@record
class ParseError:
    start: int
    end: int
    message: str
    limit: bool = False  # the text may be valid, but is past a limit of the parser


@record
class Module:
    source: Source
    statements: list[Node]  # the script, without the three lists below
    methods: list[Method]
    classes: list[Class]
    imports: list[Import]
    comments: list[tuple[int, int]]  # with their markers
    errors: list[ParseError]
    gaps: list[tuple[int, int]]  # text that was skipped to recover from an error

    def span(self, node: Node) -> Span:
        return Span(self.source, node.start, node.end)

    def name_span(self, node: Call | Property | Method | Name | Variable) -> Span:
        start = node.start if isinstance(node, Name | Variable) else node.name_start
        return Span(self.source, start, start + len(node.name))

    def text(self, node: Node) -> str:
        return self.source.text[node.start : node.end]

    @cached_property
    def roots(self) -> list[Node]:
        return sorted([*self.imports, *self.statements, *self.methods, *self.classes], key=lambda node: node.start)

    @cached_property
    def _root_starts(self) -> list[int]:
        return [root.start for root in self.roots]

    def root_at(self, offset: int) -> Node | None:
        """The outermost statement or definition that covers the offset."""
        index = bisect_right(self._root_starts, offset) - 1
        return self.roots[index] if index >= 0 and offset < self.roots[index].end else None

    @cached_property
    def _index(self) -> tuple[dict[type[Node], list[Any]], dict[Node, Node]]:
        by_type: dict[type[Node], list[Any]] = defaultdict(list)
        parents: dict[Node, Node] = {}
        stack = self.roots[::-1]
        while stack:
            node = stack.pop()
            by_type[kind := type(node)].append(node)
            if kind is not Name and kind is not Chars:
                for child in reversed(children(node)):
                    parents[child] = node
                    stack.append(child)
        return by_type, parents

    def all(self, kind: type[N]) -> list[N]:
        """Every node of one class in the file, outer before inner. The tree is walked once for all callers."""
        return self._index[0][kind]

    @property
    def parents(self) -> dict[Node, Node]:
        return self._index[1]

    @cached_property
    def _analyses(self) -> dict[object, Any]:
        return {}

    def analysis(self, analyse: Callable[[Module], T]) -> T:
        """The result of an analysis of this file, worked out once however many pipelines and rules ask."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        result: T = self._analyses[analyse]
        return result

    def ancestors(self, node: Node) -> Iterator[Node]:
        """The nodes around this one, innermost first."""
        parents = self.parents
        while node in parents:
            node = parents[node]
            yield node

    def statement_of(self, node: Node) -> tuple[Node, list[Node]]:
        """The statement that holds the node, and all the statements of its block."""
        for outer in self.ancestors(node):
            if (
                isinstance(outer, Block | Closure | Case)
                and outer.statements
                and node.start >= outer.statements[0].start
            ):
                return node, outer.statements
            node = outer
        return node, self.roots if isinstance(node, Method | Class | Import) else self.statements


_PLAIN = ("int", "str", "bool", "list[str]")


def _child_fields(kind: type[Node]) -> tuple[tuple[str, bool], ...]:
    """The fields that hold nodes, and whether each is a list."""
    fields = kind.__annotations__.items()
    return tuple(
        (name, written.startswith("list")) for name, written in fields if written.split(" | ")[0] not in _PLAIN
    )


_CHILD_FIELDS = {kind: _child_fields(kind) for kind in Node.__subclasses__()}


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name, many in _CHILD_FIELDS[type(node)]:
        value = getattr(node, name)
        if value is not None:
            if many:
                found += value
            else:
                found.append(value)
    return found


def walk(roots: Node | Iterable[Node]) -> Iterator[Node]:
    """The nodes and all that is inside them, outer before inner."""
    stack = [roots] if isinstance(roots, Node) else list(roots)[::-1]
    while stack:
        node = stack.pop()
        yield node
        stack += children(node)[::-1]
