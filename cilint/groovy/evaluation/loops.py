"""Loops: unrolled where their turns are known, and otherwise one turn that stands for all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.attempts import only_tries_again
from cilint.groovy.evaluation.habits import Habit
from cilint.groovy.evaluation.limits import MOST_TURNS, MOST_UNCERTAIN_TURNS, MOST_UNCERTAIN_WORK, MOST_WASTED
from cilint.groovy.evaluation.merging import choose, replaced, without
from cilint.groovy.evaluation.objects import Scope
from cilint.groovy.evaluation.state import Mark
from cilint.groovy.evaluation.uncertainty import repeatedly
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Entry,
    Exit,
    Object,
    Symbolic,
    Thunk,
    Unknown,
    Value,
    leaves,
)
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, negate
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

RunBlock = Callable[["Evaluator", nodes.Block], None]
_BY_WHITE_SPACE = {("split",), ("tokenize",), ("tokenize", " "), ("split", " "), ("split", r"\s+")}


class _EndlessError(Exception):
    """A loop cannot be unrolled."""


class MapEntry(Object):
    def __init__(self, entry: Entry) -> None:
        self.key, self.value = entry.key, entry.value

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return self.key if name == "key" else self.value if name == "value" else super().get(evaluator, name, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("getKey", "getValue"):
            return self.get(evaluator, call.name[3:].lower(), call.span)
        return super().call(evaluator, call)


def item_of(collection: Collection, entry: Entry) -> Value:
    return MapEntry(entry) if collection.kind == "map" else entry.value


def if_running(evaluator: Evaluator, run: Thunk, span: Span) -> None:
    """Runs the code on the ways that have not returned, broken or continued."""
    leaving = evaluator.frame.exit

    def carry_on() -> Value:
        evaluator.write(leaving, None)
        return run()

    def stay_out() -> None:
        evaluator.write(leaving, without(leaving.value, lambda leaf: leaf is None))

    evaluator.fork(evaluator.is_running(), carry_on, stay_out, span)


def absorb(evaluator: Evaluator, keyword: str, label: str, span: Span) -> None:
    """Ends the `break` or `continue` that is meant for this loop or switch."""

    def after(leaf: Value) -> Value:
        return None if isinstance(leaf, Exit) and leaf.keyword == keyword and leaf.label in ("", label) else leaf

    leaving = evaluator.frame.exit
    if leaving.value is not None:
        evaluator.write(leaving, replaced(leaving.value, after, span))


def loop(evaluator: Evaluator, node: nodes.ForIn | nodes.While, run_block: RunBlock, label: str = "") -> None:
    frame, span = evaluator.frame, evaluator.span(node)

    def body(is_unknown: bool) -> None:
        frame.unknown_loops.append(is_unknown)
        first = len(evaluator.steps)
        try:
            run_block(evaluator, node.body)
        finally:
            frame.unknown_loops.pop()
        turns.append(tuple(evaluator.steps[first:]))
        absorb(evaluator, "continue", label, span)

    def first_turn_only(is_unknown: bool) -> None:
        if turns:
            evaluator.write(frame.exit, Exit("break", None, ""))
        else:
            body(is_unknown)

    def run(turn: Callable[[bool], None]) -> None:
        outer, frame.scope = frame.scope, Scope(frame.scope)
        try:
            if isinstance(node, nodes.ForIn):
                _for(evaluator, node, turn, span)
            else:
                _While(evaluator, node, turn).run()
        finally:
            frame.scope = outer
        absorb(evaluator, "break", label, span)

    turns: list[ir.Steps] = []
    restore, start = evaluator.checkpoint(), len(evaluator.steps)
    run(body)
    if only_tries_again(tuple(evaluator.steps[start:]), turns):
        changed, attempts = restore(), len(turns)
        turns.clear()
        steps, _ = evaluator.nested(partial(run, first_turn_only))
        evaluator.emit(ir.Retry(span, steps, attempts, {"conditions": Text.of("what it catches", span)}), False)
        for cell, value in changed.items():
            if any(type(leaf) is int for leaf in leaves(value)):
                evaluator.write(cell, Unknown(span, "it counts the attempts of a loop"))


def _for(evaluator: Evaluator, node: nodes.ForIn, body: Callable[[bool], None], span: Span) -> None:
    iterable = evaluator.evaluate(node.iterable)
    name = node.variable.name
    cell = evaluator.declare(name, None, evaluator.span(node.variable))
    cell.type, cell.declared_at = node.variable.type, node.body.start

    def turn(item: Value, is_unknown: bool) -> None:
        evaluator.store(cell, item, span)
        body(is_unknown)

    def turns(collection: Collection, entries: Sequence[Entry], first: int, began: int) -> None:
        left = len(entries) - first
        is_costly = (evaluator.spent - began) * left > MOST_UNCERTAIN_WORK * first
        if first and collection.kind == "range" and left > MOST_UNCERTAIN_TURNS and is_costly:
            raise _EndlessError
        for index in range(first, len(entries)):
            if evaluator.frame.exit.value is not None:
                if_running(evaluator, partial(turns, collection, entries, index, began), span)
                return
            if evaluator.dead:
                return
            evaluator.when(entries[index].when, partial(turn, item_of(collection, entries[index]), False), span)

    def over(value: Value) -> None:
        if isinstance(value, Collection) and not evaluator.contents(value).doubt:
            restore, scope = evaluator.checkpoint(), evaluator.frame.scope
            try:
                turns(value, evaluator.entries(value), 0, evaluator.spent)
                return
            except _EndlessError:
                restore()
                evaluator.frame.scope = scope
        if value is not None:
            for_each_unknown(evaluator, value, name, lambda item: turn(item, True), span)

    evaluator.each_case(iterable, over, span)


def for_each_unknown(evaluator: Evaluator, items: Value, name: str, turn: Callable[[Value], Value], span: Span) -> None:
    """A loop over items that are not known. The parts of a text are a run-time value."""
    doubt = evaluator.contents(items).doubt if isinstance(items, Collection) else items
    item: Value = Unknown(span, "it is an item of a list that is not known", isinstance(doubt, Unknown) and doubt.inert)
    step = ir.Loop(span, ())
    if isinstance(items, Collection) and (source := items.split_from):
        *before, (method, arguments) = source.reference.transforms
        step.variable = evaluator.fresh_name(name)
        item = Symbolic(Reference(Kind.RUNTIME, step.variable), span)
        if (method, *arguments) in _BY_WHITE_SPACE:
            step.items = Text.hole(source.reference._replace(transforms=tuple(before)), source.span)
        else:
            step.parts = source.reference
    _unknown_loop(evaluator, lambda: turn(item), step)


def _unknown_loop(evaluator: Evaluator, turn: Thunk, loop: ir.Loop) -> None:
    leaving, span = evaluator.frame.exit, loop.span
    evaluator.unknown_loops += 1
    try:
        steps, _ = repeatedly(evaluator, turn, span)
    finally:
        evaluator.unknown_loops -= 1
    ways_out = [leaf for leaf in leaves(leaving.value) if isinstance(leaf, Exit)]
    after: Value = None
    for keyword, label in dict.fromkeys((way.keyword, way.label) for way in ways_out):
        if keyword == "return" or label:
            for way in ways_out:
                evaluator.use(way.value)
            value = Unknown(span, "it is returned from a loop whose turns are not known", inert=False)
            after = choose(evaluator.opaque(span), Exit(keyword, value, label), after, span)
    evaluator.write(leaving, after)
    if not all(isinstance(step, ir.Leave | ir.Branch) for step, _ in ir.walk(steps)):
        loop.body = steps
        evaluator.emit(loop, may_throw=False)


class _While:
    """Is unrolled for as long as something counts its turns."""

    def __init__(self, evaluator: Evaluator, node: nodes.While, body: Callable[[bool], None]) -> None:
        self.evaluator = evaluator
        self.node = node
        self.body = body
        self.span = evaluator.span(node)
        self.depth = evaluator.depth
        self.most_uncertain = MOST_UNCERTAIN_TURNS

    def run(self) -> None:
        evaluator = self.evaluator
        _each_of(evaluator, self.node.setup)
        restore, scope = evaluator.checkpoint(), evaluator.frame.scope
        habit, numbers, spent = evaluator.habits.setdefault(self.span, Habit()), self.numbers(), evaluator.spent
        if evaluator.skims or numbers in habit.endless:
            self.most_uncertain = 1
        try:
            self.turns(0, evaluator.mark())
        except _EndlessError:
            restore()
            if evaluator.spent - spent > MOST_WASTED:
                habit.endless.add(numbers)
            evaluator.frame.scope = scope
            _unknown_loop(evaluator, self.any_turn, ir.Loop(self.span, ()))

    def numbers(self) -> tuple[int | None, ...]:
        """What is known of the local variables that the loop's test names."""
        parts = nodes.walk(self.node.condition) if self.node.condition else ()
        find = self.evaluator.frame.scope.find
        cells = (find(part.name, part.start) for part in parts if isinstance(part, nodes.Name))
        return tuple(cell.value if cell and type(cell.value) is int else None for cell in cells)

    def test(self) -> Condition:
        return self.evaluator.facts.decide(self.evaluator.test(self.node.condition)) if self.node.condition else TRUE

    def turn(self, is_unknown: bool) -> None:
        self.body(is_unknown)
        if self.node.update and not self.evaluator.dead:
            if_running(self.evaluator, partial(_each_of, self.evaluator, self.node.update), self.span)

    def turns(self, done: int, last_turn: Mark) -> None:
        evaluator = self.evaluator
        while not evaluator.dead:
            if evaluator.frame.exit.value is not None:
                if_running(evaluator, partial(self.turns, done, last_turn), self.span)
                return
            condition = self.test()
            if condition is FALSE:
                return
            if self.is_endless(done, last_turn) or (not done and condition is not TRUE):
                raise _EndlessError
            done, last_turn = done + 1, evaluator.mark()
            if condition is not TRUE:
                evaluator.when(condition, partial(self.go_on, done, last_turn), self.span)
                return
            self.turn(False)

    def go_on(self, done: int, last_turn: Mark) -> None:
        self.turn(False)
        self.turns(done, last_turn)

    def is_endless(self, done: int, last_turn: Mark) -> bool:
        evaluator = self.evaluator
        if done >= MOST_TURNS:
            evaluator.limit(self.span, f"a loop passed the limit of {MOST_TURNS:,} turns")
        uncertain = evaluator.depth - self.depth
        if done >= MOST_TURNS or evaluator.work <= 0 or uncertain > self.most_uncertain:
            return True
        changed = (leaf for cell, _, _ in evaluator.writes_since(last_turn) for leaf in leaves(cell.value))
        return uncertain > 0 and not any(type(leaf) is int for leaf in changed)

    def any_turn(self) -> None:
        stop = partial(self.evaluator.emit, ir.Leave(self.span, "break"), may_throw=False)
        self.evaluator.when(negate(self.test()), stop, self.span)
        self.turn(True)


def _each_of(evaluator: Evaluator, node: nodes.Node | None) -> None:
    for part in node.statements if isinstance(node, nodes.Block) else filter(None, [node]):
        evaluator.produce(part)
