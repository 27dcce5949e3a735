"""Inlines the methods and closures that the files define."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.limits import DEEPEST_CALLS, DEEPEST_UNCERTAIN_RECURSION, MOST_BLIND_WORK, MOST_SKIMMED
from cilint.groovy.evaluation.objects import Callable, Closure, Frame, Owner, Script
from cilint.groovy.evaluation.operators import coerced, is_instance
from cilint.groovy.evaluation.statements import initial_value, run_body
from cilint.groovy.evaluation.texts import data_of, spliced_via
from cilint.groovy.evaluation.uncertainty import repeatedly
from cilint.groovy.evaluation.values import (
    MISSING,
    Call,
    Collection,
    Object,
    Str,
    Unknown,
    Value,
    is_map,
    leaves,
    made_from,
)
from cilint.groovy.observations import EmptyReturn
from cilint.ir import placement
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


def _is_variadic(parameters: list[nodes.Variable]) -> bool:
    return bool(parameters) and (parameters[-1].type or "").endswith(("...", "[]"))


def _given(parameters: list[nodes.Variable], count: int) -> list[nodes.Variable] | None:
    """The parameters that so many arguments set. Those with defaults are filled from the left."""
    if _is_variadic(parameters) and count >= len(parameters) - 1:
        return parameters
    spare = count - sum(parameter.value is None for parameter in parameters)
    if spare < 0 or count > len(parameters):
        return [] if count == 0 and len(parameters) == 1 else None
    optional = [parameter for parameter in parameters if parameter.value][spare:]
    return [parameter for parameter in parameters if parameter not in optional]


def _fit(method: nodes.Method, arguments: list[Value]) -> tuple[int, int, int] | None:
    """How well an overload fits: best is highest. The second number is how many arguments it may yet refuse."""
    given = _given(method.parameters, len(arguments))
    if given is None:
        return None
    verdicts = [
        argument is None or is_instance(argument, parameter.type, converting=True)
        for parameter, argument in zip(given, arguments, strict=False)
        if parameter.type and parameter.type not in ("def", "Object") and not parameter.type.endswith(("...", "[]"))
    ]
    if False in verdicts:
        return None
    return len(given) == len(arguments) and not _is_variadic(given), -verdicts.count(None), verdicts.count(True)


def dispatch(evaluator: Evaluator, owner: Owner, call: Call) -> Value:
    overloads = owner.methods[call.name]
    fitting = [(fit, method) for method in overloads if (fit := _fit(method, call.arguments))]
    if not fitting and len(call.arguments) == 1 and isinstance(only := call.arguments[0], Collection):
        spread = [entry.value for entry in evaluator.entries(only)]
        if only.kind == "list" and len(spread) > 1 and is_certain(evaluator, only):
            return dispatch(evaluator, owner, call._replace(arguments=spread))
    if not fitting:
        return MISSING
    best = max(fit[0] for fit, _ in fitting)
    fitting = [each for each in fitting if each[0][0] == best]
    if len(fitting) > 1 and any(fit[1] for fit, _ in fitting):
        return escape(evaluator, call, f"which `{call.name}` is called depends on a type that is not known")
    return run_method(evaluator, owner, max(fitting, key=lambda each: each[0])[1], call)


def is_certain(evaluator: Evaluator, collection: Collection) -> bool:
    return not evaluator.contents(collection).doubt and all(e.when is TRUE for e in evaluator.entries(collection))


def run_method(evaluator: Evaluator, owner: Owner, method: nodes.Method, call: Call) -> Value:
    assert method.body
    name = method.name
    is_blind = evaluator.unknown_loops > 0 and _is_blind(call.arguments)
    if evaluator.entered.get(method, 0) > MOST_SKIMMED:
        if evaluator.skims:
            return _skip(evaluator, owner, call, f"`{name}` has been checked already")
        if is_blind and evaluator.blind_work > MOST_BLIND_WORK:
            reason = f"calls of helpers in loops over unknown data passed the limit of {MOST_BLIND_WORK:,} operations"
            return _skip(evaluator, owner, call, evaluator.limit(call.span, reason).reason)
    if isinstance(owner, Script) and owner.name:
        name = owner.name if name == "call" else f"{owner.name}.{name}"
    definition = Span(owner.module.source, method.start, method.end)
    frame = evaluator.new_frame(owner)
    other_work = evaluator.spent - evaluator.blind_work
    result = _run(evaluator, frame, method, method.parameters, method.body.statements, call._replace(name=name))
    if is_blind:
        evaluator.blind_work = evaluator.spent - other_work
    if result is None and frame.exit.value is None and not evaluator.dead and method.type != "void":
        known = {
            key: cell.value.known
            for key, cell in frame.scope.cells.items()
            if any(key == each.name for each in method.parameters)
            and isinstance(cell.value, Str)
            and cell.value.known is not None
        }
        evaluator.observations.empty_returns.append(EmptyReturn(name, definition, call.span, known))
    # Unlike plain Groovy, Jenkins' interpreter does not cast a result to the method's declared type.
    is_plain = any(each.name.endswith("NonCPS") for each in method.annotations)
    declared = method.type if is_plain else None
    return None if method.type == "void" else coerced(evaluator, result, declared or "def", call.span)


def _is_blind(arguments: list[Value]) -> bool:
    """Whether a call passes data that is not known, and no code."""
    cases = [leaf for argument in arguments for leaf in leaves(argument)]
    return any(isinstance(case, Unknown) for case in cases) and not any(isinstance(case, Callable) for case in cases)


def run_closure(evaluator: Evaluator, closure: Closure, arguments: list[Value], span: Span) -> Value:
    node = closure.node
    parameters = node.parameters
    if parameters is None:
        parameters = [nodes.Variable(node.start, node.start, "it", None, None)]
    elif len(parameters) > 1 and len(arguments) == 1 and not any(each.value for each in parameters):
        only = arguments[0]
        if isinstance(only, Collection) and not is_map(only) and is_certain(evaluator, only):
            arguments = [entry.value for entry in evaluator.entries(only)]
        elif isinstance(only, Unknown):
            arguments = [Unknown(only.span, only.reason, only.inert) for _ in parameters]
    if _given(parameters, len(arguments)) is None:
        return evaluator.give_up(span, "the closure does not take these arguments")
    frame = evaluator.new_frame(closure.this, closure)
    return _run(evaluator, frame, node, parameters, node.statements, Call(closure.name, arguments, span))


def _run(
    evaluator: Evaluator,
    frame: Frame,
    node: nodes.Node,
    parameters: list[nodes.Variable],
    body: list[nodes.Node],
    call: Call,
) -> Value:
    if evaluator.dead:
        return None
    if reason := refusal(evaluator, node, call.span):
        evaluator.forget(frame.scope.parent.cells.values() if frame.scope.parent else (), call.span)
        return _skip(evaluator, frame.this, call._replace(arguments=_plain(call.arguments)), reason)
    evaluator.work -= 2
    spent = evaluator.spent
    evaluator.entered.setdefault(node, 0)
    evaluator.active.append((node, evaluator.depth))
    outer, evaluator.frame = evaluator.frame, frame
    try:
        _bind(evaluator, parameters, call)
        if not call.name:
            return run_body(evaluator, body)
        bound = {name: cell.value for name, cell in frame.scope.cells.items()}
        held = [(cell, cell.value) for value in bound.values() if (cell := getattr(value, "cell", None))]
        steps, result = evaluator.nested(lambda: run_body(evaluator, body))
    finally:
        evaluator.frame = outer
        evaluator.active.pop()
        evaluator.entered[node] += evaluator.spent - spent
    if steps:
        changed = {cell for cell, old in held if cell.value is not old}
        arguments = {
            name: _peek(evaluator, Unknown(call.span, "") if getattr(value, "cell", None) in changed else value, call)
            for name, value in bound.items()
            if name != "it" or value is not None
        }
        definition = Span(frame.module.source, node.start, node.end)
        evaluator.emit(ir.Call(call.span, steps, call.name, definition, arguments), may_throw=False)
    return result


def _skip(evaluator: Evaluator, owner: Owner, call: Call, reason: str) -> Value:
    """Leaves out a call of code that is in sight, which may have changed any variable that it assigns."""
    assigned = owner.module.analysis(_assigned_in_code)
    variables = owner.fields | (owner.binding if isinstance(owner, Script) else {})
    changing = (cell for name, cell in variables.items() if name in assigned or isinstance(cell.value, Collection))
    evaluator.forget([cell for cell in changing if not isinstance(cell.value, Unknown)], call.span)
    return escape(evaluator, call, reason)


def _assigned_in_code(module: nodes.Module) -> set[str]:
    """The names that are changed anywhere but in a plain statement of the script."""
    plain = set(module.statements)
    targets = [each.target for each in module.all(nodes.Assign) if each not in plain]
    targets += [each.operand for each in module.all(nodes.Unary) if each.operator in ("++", "--")]
    return {
        each.name for target in targets for each in nodes.walk(target) if isinstance(each, nodes.Name | nodes.Property)
    }


def _plain(arguments: list[Value]) -> list[Value]:
    return [argument for argument in arguments if not isinstance(argument, Callable)]


def _peek(evaluator: Evaluator, value: Value, call: Call) -> placement.Value:
    """An argument as data, which is no use of it."""
    before = evaluator.names, evaluator.wishes, evaluator.needs
    evaluator.names, evaluator.wishes, evaluator.needs = {}, {}, set()
    data = data_of(evaluator, value, call.span)
    evaluator.names, evaluator.wishes, evaluator.needs = before
    return data


def refusal(evaluator: Evaluator, node: nodes.Node, span: Span) -> str:
    if len(evaluator.active) >= DEEPEST_CALLS:
        return evaluator.limit(span, f"calls nest past the limit of {DEEPEST_CALLS}").reason
    if len({depth for active, depth in evaluator.active if active is node}) > DEEPEST_UNCERTAIN_RECURSION:
        return "it calls itself an unknown number of times"
    return ""


def _bind(evaluator: Evaluator, parameters: list[nodes.Variable], call: Call) -> None:
    arguments = call.arguments
    given = _given(parameters, len(arguments)) or []
    if _is_variadic(given):
        rest = arguments[len(given) - 1 :]
        if not (len(rest) == 1 and (isinstance(rest[0], Unknown) or getattr(rest[0], "kind", "") == "array")):
            arguments = [*arguments[: len(given) - 1], evaluator.list_of(rest, call.span, "array")]
    values = dict(zip(given, arguments, strict=False))
    source = evaluator.frame.module.source
    for parameter in parameters:
        value = values[parameter] if parameter in values else initial_value(evaluator, parameter)
        span = Span(source, parameter.start, parameter.start + len(parameter.name))
        if isinstance(value, Str) and call.name:
            value = made_from(Str(spliced_via(value.pieces, parameter.name), value.span, value.interpolated), value)
        evaluator.declare(parameter.name, value, span, parameter.type)


def escape(evaluator: Evaluator, call: Call, reason: str) -> Value:
    """Code out of sight may change the lists and maps that it is given, and run the closures at will."""
    if evaluator.dead:
        return None
    closures = list(dict.fromkeys(handed_over(evaluator, call.arguments, call.span)))
    arguments = {
        str(index): data_of(evaluator, argument, call.span)
        for index, argument in enumerate(_plain(call.arguments) if closures else ())
    }
    if isinstance(named := arguments.get("0"), dict):
        arguments = named | {str(int(key) - 1): value for key, value in arguments.items() if key != "0"}
    written_here = [leaf for each in call.arguments for leaf in leaves(each) if isinstance(leaf, Collection)]
    evaluator.forget([collection.cell for collection in written_here], call.span)
    wrapped = False
    for closure in closures:
        unknowns: list[Value] = [Unknown(call.span, reason, inert=False) for _ in range(closure.arity)]
        evaluator.hazards += 1
        steps, _ = repeatedly(evaluator, partial(_use_result, evaluator, closure, unknowns, call.span), call.span)
        if steps:
            evaluator.emit(ir.Wrapper(call.span, steps, call.name, arguments, known=False))
            wrapped = True
    return Unknown(call.span, reason, inert=False) if wrapped else evaluator.give_up(call.span, reason)


def _use_result(evaluator: Evaluator, closure: Callable, arguments: list[Value], span: Span) -> None:
    evaluator.use(closure.run(evaluator, arguments, span))


def handed_over(evaluator: Evaluator, values: list[Value], span: Span) -> Iterator[Callable]:
    """Tells the objects among the values, at any depth, that they have escaped, and gives the closures."""
    pending, seen = values[::-1], set()
    while pending:
        for value in leaves(pending.pop()):
            evaluator.use(value)
            if isinstance(value, Callable):
                yield value
            elif isinstance(value, Object):
                value.escaped(evaluator, span)
            elif isinstance(value, Collection) and value not in seen:
                seen.add(value)
                pending += [entry.value for entry in reversed(evaluator.entries(value))]
