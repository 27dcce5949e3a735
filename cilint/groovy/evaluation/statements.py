"""Statements. Those in `tail` position give the method its value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from cilint.groovy import nodes
from cilint.groovy.evaluation import loops, matching, members
from cilint.groovy.evaluation.library import Thrown
from cilint.groovy.evaluation.machine import Arm
from cilint.groovy.evaluation.merging import replaced
from cilint.groovy.evaluation.objects import Closure, Scope
from cilint.groovy.evaluation.state import Mark
from cilint.groovy.evaluation.texts import text_of
from cilint.groovy.evaluation.uncertainty import interrupt, recovered, versions_at_hazards, whatever_happened
from cilint.groovy.evaluation.values import Cell, Contents, Either, Exit, Value, leaves
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, any_of, negate
from cilint.ir.source import Span
from cilint.ir.text import Text

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

_PRIMITIVE_DEFAULTS: dict[str | None, Value] = {"int": 0, "long": 0, "boolean": False}
_CATCH_ALL = frozenset({"Exception", "Throwable", "Object", "def"})


def run_script(evaluator: Evaluator, module: nodes.Module) -> Value:
    for start, end in module.gaps:
        evaluator.give_up(module.source.span(start, end), "it could not be parsed")
    return run_body(evaluator, module.statements)


def run_body(evaluator: Evaluator, body: Sequence[nodes.Node]) -> Value:
    """Runs the statements of the current frame, and gives what it returns."""
    run(evaluator, body, tail=True)
    leaving = evaluator.frame.exit.value
    if isinstance(leaving, Either):
        return replaced(leaving, lambda leaf: leaf.value if isinstance(leaf, Exit) else None, evaluator.span(body[-1]))
    return leaving.value if isinstance(leaving, Exit) else None


def run(evaluator: Evaluator, body: Sequence[nodes.Node], tail: bool = False, start: int = 0) -> None:
    frame = evaluator.frame
    for index in range(start, len(body)):
        node = body[index]
        if evaluator.dead:
            return
        if frame.exit.value is not None:
            loops.if_running(evaluator, partial(run, evaluator, body, tail, index), evaluator.span(body[index - 1]))
            return
        if evaluator.work <= 0:
            span = Span(frame.module.source, node.start, body[-1].end)
            evaluator.give_up(span, evaluator.exhausted(span).reason)
            return
        evaluator.work -= 1
        is_last = index + 1 == len(body)
        if not is_last and type(node) is nodes.If and not node.otherwise and _ends_in_jump(node.then):
            condition = evaluator.facts.decide(evaluator.test(node.condition))
            if condition is not FALSE:
                _branch(evaluator, node, condition, partial(run, evaluator, body, tail, index + 1), False)
                return
        else:
            BY_TYPE.get(type(node), _expression)(evaluator, node, tail and is_last)


def _ends_in_jump(block: nodes.Block) -> bool:
    return bool(block.statements) and isinstance(last := block.statements[-1], nodes.Jump) and last.keyword != "throw"


def block(evaluator: Evaluator, node: nodes.Block, tail: bool = False) -> None:
    frame = evaluator.frame
    outer, frame.scope = frame.scope, Scope(frame.scope)
    try:
        run(evaluator, node.statements, tail)
    finally:
        frame.scope = outer


def as_expression(evaluator: Evaluator, node: nodes.Node) -> Value:
    """The statements inside `${...}`, or a declaration that sets up a loop."""
    if isinstance(node, nodes.Block):
        return evaluator.run_closure(
            Closure(nodes.Closure(node.start, node.end, [], node.statements), evaluator.frame), [], evaluator.span(node)
        )
    if isinstance(node, nodes.Declaration):
        _declaration(evaluator, node, False)
        return None
    return evaluator.give_up(evaluator.span(node), "this kind of expression is not followed")


def _finish(evaluator: Evaluator, value: Value, tail: bool) -> None:
    if tail and not evaluator.dead:
        evaluator.write(evaluator.frame.exit, Exit("return", value))


def _expression(evaluator: Evaluator, node: nodes.Node, tail: bool) -> None:
    if type(node) is nodes.Call:
        _finish(evaluator, evaluator.evaluate_call(node, True), tail)
    else:
        _finish(evaluator, evaluator.produce(node), tail)


def _declaration(evaluator: Evaluator, node: nodes.Declaration, tail: bool) -> None:
    if node.is_field:
        return
    unpacked = evaluator.evaluate(node.unpacked) if node.unpacked else None
    value = None
    for index, variable in enumerate(node.variables):
        span = Span(evaluator.frame.module.source, variable.start, variable.start + len(variable.name))
        if node.unpacked:
            value = members.item(evaluator, unpacked, index, evaluator.span(node))
        else:
            value = initial_value(evaluator, variable)
        evaluator.declare(variable.name, value, span, variable.type).declared_at = variable.end
    _finish(evaluator, value, tail)


def initial_value(evaluator: Evaluator, variable: nodes.Variable) -> Value:
    return named(evaluator, variable.value, variable.name) if variable.value else _PRIMITIVE_DEFAULTS.get(variable.type)


def named(evaluator: Evaluator, node: nodes.Node, name: str) -> Value:
    """The value of an expression that is assigned to a name, which run-time values and closures take after."""
    outer, evaluator.naming = evaluator.naming, name
    value = evaluator.produce(node)
    evaluator.naming = outer
    if isinstance(value, Closure) and value.node is node:
        value.name = name
        evaluator.closures.setdefault(value.node, value)
    return value


def _if(evaluator: Evaluator, node: nodes.If, tail: bool) -> None:
    def otherwise() -> None:
        if node.otherwise:
            block(evaluator, node.otherwise, tail)

    _branch(evaluator, node, evaluator.test(node.condition), otherwise, tail)


def _branch(evaluator: Evaluator, node: nodes.If, test: Condition, otherwise: Callable[[], None], tail: bool) -> None:
    evaluator.fork(test, lambda: block(evaluator, node.then, tail), otherwise, evaluator.span(node.condition))


def _jump(evaluator: Evaluator, node: nodes.Jump, tail: bool) -> None:
    span = evaluator.span(node)
    if node.keyword == "throw":
        assert node.value
        thrown = evaluator.evaluate(node.value)
        if any(isinstance(leaf, Thrown) and leaf.was_caught for leaf in leaves(thrown)):
            evaluator.fail(None, span)
        else:
            message = thrown.message if isinstance(thrown, Thrown) else thrown
            evaluator.fail(text_of(evaluator, message, span), span)
        return
    around = evaluator.frame.unknown_loops
    if node.keyword == "return":
        leaving = Exit("return", evaluator.produce(node.value) if node.value else None)
        leaves_unknown_loop = any(around)
    else:
        leaving = Exit(node.keyword, None, node.value.name if isinstance(node.value, nodes.Name) else "")
        leaves_unknown_loop = any(around) if leaving.label else node.keyword == "break" and any(around[-1:])
    if not evaluator.dead:
        if leaves_unknown_loop:
            evaluator.emit(ir.Leave(span, node.keyword), may_throw=False)
        evaluator.write(evaluator.frame.exit, leaving)


def _assert(evaluator: Evaluator, node: nodes.Assert, tail: bool) -> None:
    span = evaluator.span(node)

    def fail() -> None:
        message = text_of(evaluator, evaluator.evaluate(node.message), span) if node.message else None
        evaluator.fail(message or Text.of(span.text, span), span)

    evaluator.when(negate(evaluator.test(node.condition)), fail, span)


def _labeled(evaluator: Evaluator, node: nodes.Labeled, tail: bool) -> None:
    if isinstance(node.statement, nodes.ForIn | nodes.While):
        loops.loop(evaluator, node.statement, block, node.name)
    else:
        run(evaluator, [node.statement], tail)


def _switch(evaluator: Evaluator, node: nodes.Switch, tail: bool) -> None:
    subject, place = evaluator.evaluate(node.subject), evaluator.span(node.subject)
    default = next((index for index, case in enumerate(node.cases) if case.value is None), len(node.cases))

    def enter(first: int) -> None:
        body: list[nodes.Node] = []
        for case in node.cases[first:]:
            body += case.statements
            if case.statements and isinstance(case.statements[-1], nodes.Jump):
                break
        if body and isinstance(last := body[-1], nodes.Jump) and last.keyword == "break" and not last.value:
            body.pop()
        evaluator.frame.unknown_loops.append(False)
        block(evaluator, nodes.Block(node.start, node.end, body), tail)
        evaluator.frame.unknown_loops.pop()
        loops.absorb(evaluator, "break", "", place)

    def choose_from(first: int) -> None:
        matched: Condition = FALSE
        for index in range(first, len(node.cases)):
            case = node.cases[index]
            if case.value:
                span = evaluator.span(case.value)
                fits = matching.is_case(evaluator, evaluator.evaluate(case.value), subject, span, place)
                matched = evaluator.facts.decide(any_of(matched, fits))
            if matched is not FALSE and (case.statements or matched is TRUE):
                span = evaluator.span(case.value or node.subject)
                evaluator.fork(matched, partial(enter, index), partial(choose_from, index + 1), span)
                return
        evaluator.when(negate(matched), lambda: enter(default), place)

    choose_from(0)


def _try(evaluator: Evaluator, node: nodes.Try, tail: bool) -> None:
    span, frame = evaluator.span(node), evaluator.frame
    start = evaluator.mark()
    body, _ = evaluator.nested(lambda: block(evaluator, node.body, tail))
    can_throw = evaluator.hazards > start.hazards
    uncaught_since = evaluator.mark() if any(map(_takes_any, node.catches)) else start
    handlers, if_caught = _catch(evaluator, node, start, tail) if node.catches else ((), {})
    always: ir.Steps = ()
    if node.final:
        leaving = frame.exit.value
        evaluator.write(frame.exit, None)
        with whatever_happened(evaluator, uncaught_since, span, if_caught if uncaught_since is not start else None):
            always, _ = evaluator.nested(partial(block, evaluator, node.final))
        evaluator.write(frame.exit, replaced(frame.exit.value, lambda leaf: leaf or leaving, span))
    if body or always or (can_throw and any(handler.body for handler in handlers)):
        evaluator.emit(ir.Try(span, body, handlers, always), may_throw=False)


def _takes_any(catch: nodes.Catch) -> bool:
    return not catch.types or any(name.rpartition(".")[2] in _CATCH_ALL for name in catch.types)


def _catch(
    evaluator: Evaluator, node: nodes.Try, start: Mark, tail: bool
) -> tuple[tuple[ir.Handler, ...], dict[Cell, Any]]:
    """The handlers of a body that has just run, and the values that later code will see if one of them ran."""
    span, can_throw = evaluator.span(node), evaluator.hazards > start.hazards
    versions = versions_at_hazards(evaluator, start)
    evaluator.depth += 1
    passed = evaluator.leave(start)
    handled = [_handle(evaluator, catch, versions, tail) for catch in node.catches]
    caught, *others = [arm for _, arm in handled if not arm.dead] or [handled[0][1]]
    for other in others:
        caught = _either(evaluator, caught, other, span)
    caught = caught if can_throw else caught._replace(dead=True)
    cells = () if caught.dead or others else passed.changes | caught.changes
    if_caught = {cell: caught.changes.get(cell, cell.value) for cell in cells}
    marker = recovered(evaluator, passed, caught, span)
    for handler, _ in handled:
        handler.body = (*marker, *handler.body)
        handler.flag = next((step.name for step in marker if isinstance(step, ir.Assign)), "")
    return tuple(handler for handler, _ in handled), if_caught


def _handle(
    evaluator: Evaluator, catch: nodes.Catch, versions: dict[Cell, list[Any]], tail: bool
) -> tuple[ir.Handler, Arm]:
    span, frame = evaluator.span(catch), evaluator.frame
    start = evaluator.enter(TRUE)
    interrupt(evaluator, versions, span)
    entered = evaluator.mark()
    outer, frame.scope = frame.scope, Scope(frame.scope)
    evaluator.declare(catch.variable.name, Thrown(None, was_caught=True), evaluator.span(catch.variable))
    steps, _ = evaluator.nested(lambda: block(evaluator, catch.body, tail))
    frame.scope = outer
    handler = ir.Handler(span, "" if _takes_any(catch) else " | ".join(catch.types), steps)
    for cell, _, _ in evaluator.writes_since(entered):
        if cell is not frame.exit:
            handler.leaves_trace |= isinstance(cell.value, Contents)
            evaluator.traces.append((handler, cell, evaluator.clock + 1))
    evaluator.mark()
    returns = (leaf.value for leaf in leaves(frame.exit.value) if isinstance(leaf, Exit))
    incidental = any(isinstance(last, nodes.Assign | nodes.Call) for last in catch.body.statements[-1:])
    gives_value = not incidental and any(value is not None for value in returns)
    handler.leaves_trace |= gives_value
    return handler, evaluator.leave(start, steps)


def _either(evaluator: Evaluator, first: Arm, second: Arm, span: Span) -> Arm:
    """What one of two handlers did."""
    return evaluator.arm(TRUE, lambda: evaluator.join(evaluator.opaque(span), first, second, span))


def _nothing(evaluator: Evaluator, node: nodes.Node, tail: bool) -> None:
    pass


def _loop(evaluator: Evaluator, node: nodes.ForIn | nodes.While, tail: bool) -> None:
    loops.loop(evaluator, node, block)


BY_TYPE: dict[type[nodes.Node], Callable[[Evaluator, Any, bool], None]] = {
    nodes.Declaration: _declaration,
    nodes.Block: block,
    nodes.If: _if,
    nodes.ForIn: _loop,
    nodes.While: _loop,
    nodes.Switch: _switch,
    nodes.Try: _try,
    nodes.Jump: _jump,
    nodes.Assert: _assert,
    nodes.Labeled: _labeled,
    nodes.Method: _nothing,
    nodes.Class: _nothing,
    nodes.Import: _nothing,
}
