"""What an expression can come to. Null, booleans and whole numbers that are known are Python's own."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from cilint.groovy.evaluation.measures import size_of
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text

if TYPE_CHECKING:
    from cilint.groovy import nodes
    from cilint.groovy.evaluation.evaluator import Evaluator


class Fractional(float):
    """A decimal number, which prints as it was written. No arithmetic is done with it."""

    spelling = ""

    def __str__(self) -> str:
        return self.spelling


class Str:
    """A string, perhaps with holes. `interpolated` is a GString, which no String equals as a key or an item."""

    __slots__ = ("interpolated", "known", "length", "pieces", "span", "varies", "weight")

    def __init__(self, pieces: tuple[Piece, ...], span: Span, interpolated: bool = False) -> None:
        self.pieces = pieces
        self.span = span
        self.interpolated = interpolated
        texts = []
        self.varies = False
        for piece in pieces:
            if type(piece) is Literal:
                texts.append(piece.text)
            elif type(piece) is Choice:
                self.varies = True
        written = "".join(texts)
        self.known = written if len(texts) == len(pieces) else None
        self.weight, self.length = size_of(pieces) if self.varies else (len(pieces), len(written))

    @property
    def text(self) -> Text:
        return Text(self.pieces, self.span)


class LiveStr(Str):
    """A GString with lists or maps in it, whose text is right only for as long as they hold what they did."""

    __slots__ = ("audiences",)

    def __init__(self, text: Str, audiences: list[list[LiveStr]]) -> None:
        super().__init__(text.pieces, text.span, interpolated=True)
        self.audiences = list({id(each): each for each in audiences}.values())  # one for each of those collections
        for audience in self.audiences:
            audience.append(self)

    def forget(self) -> None:
        """Becomes unknown in place, so that whatever holds it sees that too."""
        Str.__init__(self, (Hole(Reference(Kind.UNKNOWN, self.span.text), self.span),), self.span, interpolated=True)


def made_from(text: Str, one: Value, other: Value = None) -> Str:
    """The text, going stale when the strings that it was made from do."""
    if not text.interpolated or not (type(one) is LiveStr or type(other) is LiveStr):
        return text
    return LiveStr(text, [each for part in (one, other) if type(part) is LiveStr for each in part.audiences])


def string(text: str, span: Span) -> Str:
    return Str((Literal(text, span),) if text else (), span)


class Symbolic(NamedTuple):
    """The value of a reference."""

    reference: Reference
    span: Span
    type: str = "string"  # string, number, or unknown for one that may also be a boolean
    optional: bool = False  # it may be null


class Truth(NamedTuple):
    """A boolean that is not known."""

    condition: Condition
    span: Span
    reference: Reference | None = None  # which spells it as `true` or `false`


class Either:
    __slots__ = ("cases", "condition", "otherwise", "then")

    def __init__(self, condition: Condition, then: Value, otherwise: Value) -> None:
        self.condition = condition
        self.then = then
        self.otherwise = otherwise
        self.cases: int = (then.cases if type(then) is Either else 1) + (
            otherwise.cases if type(otherwise) is Either else 1
        )


class Unknown:
    """A value beyond the evaluator. Calling a method of one that is not `inert` may do anything."""

    __slots__ = ("inert", "need", "reason", "span")

    def __init__(self, span: Span, reason: str, inert: bool = True, need: Hashable = None) -> None:
        self.span = span
        self.reason = reason
        self.inert = inert
        self.need = need  # what another reading should keep at run time, so that this is known


class Missing:
    """The content of a variable that nothing has assigned."""


MISSING = Missing()


class Exit(NamedTuple):
    """How control is leaving: a `return` and its value, or a `break` or `continue` and its label."""

    keyword: str
    value: Value = None
    label: str = ""


class Cell:
    """A place that can change. All state is in cells, so that an arm of a branch can be undone."""

    __slots__ = ("born", "declared_at", "hazards", "kept_as", "key", "name", "read_at", "stored_at", "type", "value")

    def __init__(self, value: Any, born: int, name: str = "", key: Hashable = None, hazards: int = 0) -> None:
        self.hazards = hazards  # how many things could have thrown before it was born
        self.value = value
        self.born = born
        self.name = name
        self.key = key  # the same in each reading of the files
        self.type: str | None = None
        self.declared_at = 0
        self.kept_as = ""  # the run-time value that follows each change
        self.stored_at = -1  # the clock when it was assigned, unless it has been merged or undone since
        self.read_at = -1  # the clock when it was last read


class Entry(NamedTuple):
    key: Value  # None in a list
    value: Value
    when: Condition = TRUE


class Contents(NamedTuple):
    """A list's items, or a map's entries by `key_of`. If there is a `doubt`, they are only some that it may hold."""

    entries: tuple[Entry, ...] | dict[Hashable, Entry]
    doubt: Unknown | None = None

    @property
    def by_key(self) -> dict[Hashable, Entry]:
        assert isinstance(self.entries, dict)
        return self.entries

    def all(self) -> tuple[Entry, ...]:
        return tuple(self.entries.values()) if isinstance(self.entries, dict) else self.entries


class Collection:
    __slots__ = ("cell", "is_sorted", "kind", "source", "span")

    def __init__(self, cell: Cell, kind: str, span: Span) -> None:
        self.cell = cell
        self.kind = kind  # list, set, range, array or map
        self.span = span
        self.is_sorted = False  # a map that keeps its keys in order
        self.source: Symbolic | None = None  # the text whose parts these are, with the transform that splits it

    @property
    def split_from(self) -> Symbolic | None:
        """Its `source`, unless it has been changed since."""
        doubt = self.cell.value.doubt
        return self.source if doubt and doubt.inert else None


class Call(NamedTuple):
    """A call with its arguments evaluated. As in Groovy, named ones are a map that comes first."""

    name: str
    arguments: list[Value]
    span: Span
    node: nodes.Call | None = None

    def argument(self, index: int) -> Value:
        return self.arguments[index] if -len(self.arguments) <= index < len(self.arguments) else None


class Object:
    """A value with behaviour of its own. What a subclass leaves out is unknown."""

    overrides: tuple[str, ...] = ()  # the methods of every object that its `call` answers itself

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return Unknown(span, f"the property `{name}` is not known", inert=False)

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        evaluator.escape(Call(name, [value], span), f"what setting `{name}` does is not known")

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        return evaluator.escape(call, f"the method `{call.name}` is not known")

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        """What it turns into inside a string."""
        return Unknown(span, "the text of an object is not known")

    def truth(self, evaluator: Evaluator, span: Span) -> Condition:
        return TRUE

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        """It was handed to code that is out of sight."""


Value: TypeAlias = (
    bool | int | Fractional | Str | Symbolic | Truth | Either | Unknown | Collection | Object | Missing | Exit | None
)
Thunk: TypeAlias = Callable[[], Value]


class UndecidedError(Exception):
    """An operation needs to know more: the answer to `condition`, or if that is None, something out of reach."""

    def __init__(self, condition: Condition | None = None) -> None:
        self.condition = condition


def leaves(value: Value) -> Sequence[Value]:
    if type(value) is not Either:
        return (value,)
    found: list[Value] = []
    pending: list[Value] = [value]
    while pending:
        case = pending.pop()
        if type(case) is Either:
            pending += case.otherwise, case.then
        else:
            found.append(case)
    return found


def is_map(value: Value) -> bool:
    return isinstance(value, Collection) and value.kind == "map"


_TYPES: dict[type, str] = {
    **dict.fromkeys((Str, LiveStr), "string"),
    **dict.fromkeys((bool, Truth), "boolean"),
    **dict.fromkeys((int, Fractional), "number"),
    type(None): "null",
    Unknown: "unknown",
}


def type_of(value: Value) -> str:
    """One of string, boolean, number, null, list, map or unknown."""
    if found := _TYPES.get(type(value)):
        return found
    if isinstance(value, Symbolic):
        return value.type
    if isinstance(value, Collection):
        return "map" if value.kind == "map" else "list"
    if isinstance(value, Either):
        types = set(map(type_of, leaves(value)))
        return types.pop() if len(types) == 1 else "unknown"
    return "unknown"


def key_of(value: Value) -> Hashable:
    """Equal for values that are certainly one key of a map."""
    if isinstance(value, Str):
        key = value.text.key if value.known is None else value.known
        return ("GString", key) if value.interpolated else key
    if isinstance(value, Symbolic):
        return (value.reference,)
    if isinstance(value, bool | int | Fractional):
        return (type(value).__name__, str(value))
    return value


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
