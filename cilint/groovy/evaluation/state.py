"""The evaluator's state: cells that can be rolled back, the steps so far, and the work that is left."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from cilint.groovy.evaluation.facts import NO_FACTS, Facts
from cilint.groovy.evaluation.limits import MOST_ITEMS, MOST_WORK
from cilint.groovy.evaluation.measures import WORKSPACE, Topics, choice, topics_in, topics_of
from cilint.groovy.evaluation.values import (
    Cell,
    Collection,
    Contents,
    Either,
    Entry,
    LiveStr,
    Str,
    Thunk,
    Unknown,
    Value,
    key_of,
    string,
)
from cilint.groovy.observations import Observations
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Condition,
    Equals,
    Opaque,
)
from cilint.ir.pipeline import Unread
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.scenario import base_of
from cilint.ir.source import Span
from cilint.ir.text import Text


class Mark(NamedTuple):
    """A moment to look back to."""

    trail: int
    clock: int
    hazards: int
    facts: Facts


class State:
    def __init__(self, granted: frozenset[Hashable]) -> None:
        self.granted = granted  # the needs that an earlier reading found
        self.needs: set[Hashable] = set()
        self.observations = Observations()
        self.unread: list[Unread] = []
        self.steps: list[ir.Step] = []
        self.facts = NO_FACTS
        self.dead = False  # control has certainly thrown
        self.work = self._allowed = MOST_WORK
        self.clock = 1
        self.hazards = 0  # how many things so far could have thrown
        self.trail: list[tuple[Cell, Any, int]] = []  # each write: the cell, its old value, and `hazards` then
        self.names: dict[str, ir.Capture | None] = {}  # run-time values
        self.fleeting: set[Hashable] = {RESULT, WORKSPACE}  # the topics that later steps change
        self.unasked: set[Condition] = set()  # conditions whose answer no later step can get
        # For each unknown loop around: the clock at its start, and the cells read as an earlier turn left them.
        self.turns: list[tuple[int, set[Cell]]] = []
        self.wishes: dict[Hashable, Hashable] = {}  # opaque atoms, each with the need that would replace it
        self.audiences: dict[Cell, list[LiveStr]] = {}  # the GStrings that show each list or map
        self.any_fleeting = False  # whether one has been read
        self.depth = 0  # of branches that are not decided
        self.made: set[Cell] | None = None  # collects new cells
        self._occurrences: dict[str, dict[Hashable, int]] = {}

    # Limits

    @property
    def spent(self) -> int:
        return self._allowed - self.work

    def allow(self, work: int) -> None:
        self.work += work
        self._allowed += work

    def limit(self, span: Span, reason: str) -> Unknown:
        if not any(entry.kind == "limit" and entry.reason == reason for entry in self.unread):
            self.unread.append(Unread("limit", "evaluation", span, reason))
        return Unknown(span, reason, inert=False)

    def exhausted(self, span: Span) -> Unknown:
        return self.limit(
            span, f"the evaluator stopped at its limit of {MOST_WORK:,} operations beyond the size of the files"
        )

    # Cells

    def cell(self, value: Any, name: str = "", key: Hashable = None) -> Cell:
        cell = Cell(value, self.clock, name, key, self.hazards)
        if self.made is not None:
            self.made.add(cell)
        return cell

    def write(self, cell: Cell, value: Any) -> None:
        if cell.born < self.clock or cell.hazards < self.hazards:
            self.trail.append((cell, cell.value, self.hazards))
        cell.value, cell.stored_at = value, -1
        if self.audiences:
            for text in self.audiences.pop(cell, ()):
                text.forget()

    def audiences_of(self, value: Value) -> list[list[LiveStr]]:
        """For each list or map that the value shows, however deep, the strings that a change to it makes stale."""
        found: list[list[LiveStr]] = []
        seen: set[Cell] = set()
        pending = [value]
        while pending:
            self.work -= 1
            part = pending.pop()
            if isinstance(part, LiveStr):
                found += part.audiences
            elif isinstance(part, Either):
                pending += (part.then, part.otherwise)
            elif isinstance(part, Collection) and part.cell not in seen:
                seen.add(part.cell)
                found.append(self.audiences.setdefault(part.cell, []))
                pending += (entry.value for entry in part.cell.value.all() if type(entry.value) is not Str)
        return found

    def note_read(self, cell: Cell) -> None:
        cell.read_at = self.clock
        for start, inherited in self.turns:
            if cell.stored_at < start:
                inherited.add(cell)

    def mark(self) -> Mark:
        self.clock += 1
        return tuple.__new__(Mark, (len(self.trail), self.clock, self.hazards, self.facts))

    def writes_since(self, mark: Mark) -> list[tuple[Cell, Any, int]]:
        self.work -= (len(self.trail) - mark.trail) >> 3
        return [write for write in self.trail[mark.trail :] if write[0].born < mark.clock]

    def undo(self, mark: Mark) -> dict[Cell, Any]:
        """Gives each older cell the value that it had at the mark, and returns the values that were undone."""
        undone = {}
        if len(self.trail) > mark.trail:
            for cell, old in {cell: old for cell, old, _ in reversed(self.writes_since(mark))}.items():
                cell.stored_at = -1
                if cell.value is not old:
                    undone[cell] = cell.value
                    self.write(cell, old)
        return undone

    def redo(self, changes: dict[Cell, Any]) -> None:
        for cell, value in changes.items():
            self.write(cell, value)

    # Collections

    def collection(self, entries: Iterable[Entry], kind: str, span: Span, doubt: Unknown | None = None) -> Collection:
        return Collection(self.cell(self.packed(entries, kind, span, doubt)), kind, span)

    def packed(self, entries: Iterable[Entry], kind: str, span: Span, doubt: Unknown | None = None) -> Contents:
        found = tuple(entries)
        self.work -= len(found) >> 3
        if len(found) > MOST_ITEMS:
            found, doubt = found[:1], self.limit(span, f"a list or map passed the limit of {MOST_ITEMS:,} items")
        return Contents({key_of(entry.key): entry for entry in found} if kind == "map" else found, doubt)

    def list_of(self, items: Iterable[Value], span: Span, kind: str = "list") -> Collection:
        return self.collection((Entry(None, item) for item in items), kind, span)

    def map_of(self, entries: dict[str, Value], span: Span) -> Collection:
        return self.collection((Entry(string(key, span), value) for key, value in entries.items()), "map", span)

    def contents(self, collection: Collection) -> Contents:
        contents: Contents = collection.cell.value
        self.note_read(collection.cell)
        if contents.doubt and contents.doubt.need:
            self.needs.add(contents.doubt.need)
        return contents

    def entries(self, collection: Collection) -> list[Entry]:
        """Those that it may hold here, each with what is left of its condition."""
        found = self.contents(collection).all()
        self.work -= len(found) >> 2
        for entry in found if self.wishes else ():
            self.depends_on(topics_of(entry.when))
        decide = self.facts.decide
        decided = (entry if entry.when is TRUE else entry._replace(when=decide(entry.when)) for entry in found)
        return [entry for entry in decided if entry.when is not FALSE]

    # Steps

    def emit(self, step: ir.Step, may_throw: bool = True) -> None:
        self.steps.append(step)
        self.hazards += may_throw
        self.work -= 4
        if self.any_fleeting:
            self.facts = self.facts.without(self.fleeting)

    def fail(self, message: Text | None, span: Span) -> None:
        self.emit(ir.Fail(span, message))
        self.dead = True

    def give_up(self, span: Span, reason: str) -> Unknown:
        """Stands for code that may do anything."""
        self.emit(ir.Unknown(span, reason))
        return Unknown(span, reason, inert=False)

    def nested(self, run: Thunk) -> tuple[ir.Steps, Value]:
        """The steps that the code takes, kept out of the current sequence, and its value."""
        outer, self.steps = self.steps, []
        try:
            result = run()
            return tuple(self.steps), result
        finally:
            self.steps = outer

    def fresh_name(self, base: str) -> str:
        name, number = base, 1
        while name in self.names or name == RESULT.name:
            number += 1
            name = f"{base}_{number}"
        self.work -= number >> 4
        self.names[name] = None
        return name

    def opaque(self, span: Span, identity: Hashable = None) -> Condition:
        """A test that is beyond the evaluator. Those with one identity have one answer."""
        seen = self._occurrences.setdefault(span.text, {})
        return Opaque(span.text, span, seen.setdefault(object() if identity is None else identity, len(seen)))

    # Values that later steps change

    def is_fleeting(self, condition: Condition) -> bool:
        return self.any_fleeting and not self.fleeting.isdisjoint(topics_of(condition))

    def wished(self, span: Span, need: Hashable) -> Condition:
        """Stands for a condition that another reading will keep at run time, if a step turns out to depend on it."""
        condition = self.opaque(span)
        self.wishes[condition] = need
        return condition

    def depends_on(self, topics: Topics) -> None:
        """Notes that a step depends on these."""
        self.needs.update(self.wishes[topic] for topic in topics & self.wishes.keys())

    def is_fleeting_reference(self, reference: Reference) -> bool:
        return base_of(reference) in self.fleeting

    def keep(self, text: Text, base: str) -> Reference:
        """A run-time value that holds what the text is now."""
        name = self.fresh_name(base)
        if self.wishes:
            self.depends_on(topics_in(text.pieces))
        self.emit(ir.Assign(text.span, name, text, environment=False), may_throw=False)
        return Reference(Kind.RUNTIME, name)

    def keep_answer(self, condition: Condition, span: Span, base: str = "answer") -> Condition:
        spelt = choice(condition, string("true", span).pieces, string("false", span).pieces, span)
        return Equals(self.keep(Text((spelt,), span), base), "true", span)

    # Speculation

    def checkpoint(self) -> Callable[[], dict[Cell, Any]]:
        """A function that takes back everything done from now on, and returns the values that it undid."""
        mark, steps, dead, depth, names = self.mark(), self.steps, self.dead, self.depth, len(self.names)
        seen = self.observations
        logs: tuple[list[Any], ...] = (steps, seen.comparisons, seen.tests, seen.empty_returns, seen.reads)
        lengths = tuple(map(len, logs))

        def restore() -> dict[Cell, Any]:
            undone = self.undo(mark)
            del self.trail[mark.trail :]
            for log, length in zip(logs, lengths, strict=True):
                del log[length:]
            while len(self.names) > names:
                self.names.popitem()
            self.steps, self.facts, self.dead, self.depth, self.hazards = steps, mark.facts, dead, depth, mark.hazards
            return undone

        return restore
