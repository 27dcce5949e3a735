"""Helpers that only combine variables and parameters. Guards call them again and again, so each is worked out once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from cilint.groovy import nodes
from cilint.groovy.evaluation.calls import run_closure, run_method
from cilint.groovy.evaluation.facts import NO_FACTS
from cilint.groovy.evaluation.measures import topics_in, topics_of
from cilint.groovy.evaluation.objects import Closure, Owner
from cilint.groovy.evaluation.values import MISSING, Call, Either, Str, Symbolic, Truth, UndecidedError, Unknown, Value
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.jenkins.scripted.variables import ANY_NAME

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

_PLAIN = (nodes.Block, nodes.If, nodes.Ternary, nodes.Constant, nodes.String, nodes.Chars, nodes.Interpolation)
_GLOBALS = ("env", "params", "currentBuild")
_REWRITES = ("replace", "replaceAll", "replaceFirst", "trim", "toLowerCase", "toUpperCase")
_STEADY = (Kind.VARIABLE, Kind.PARAMETER, Kind.FACT)


class _Answer(NamedTuple):
    value: Value  # whichever branches were taken on the way to the call
    inputs: list[object]  # what gave the names their meaning
    observed: list[tuple[list[Any], int, object]]  # the last entry of each log, which is gone if work is taken back


class Formulas:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._names: dict[nodes.Method, frozenset[str] | None] = {}  # those that it reads; None if it does more
        self._answers: dict[nodes.Method, _Answer] = {}
        # For each text, the result and how many things could throw. None for a closure that does more than rewrite.
        self._rewrites: dict[nodes.Closure, dict[Str, tuple[Value, int]] | None] = {}

    def value_of(self, owner: Owner, call: Call) -> Value:
        """MISSING if the call has to be followed like any other, as the first one always is."""
        runtime, method = self.runtime, owner.methods[call.name][0]
        if call.arguments or runtime.skims or runtime.dead or method not in runtime.entered:
            return MISSING
        names = self._names_in(owner, call.name)
        if names is None or any(map(owner.field, _GLOBALS)):
            return MISSING
        keys = {ANY_NAME, *map(str.upper, names)}
        if not keys.isdisjoint(runtime.environment.assigned):
            return MISSING
        layers = (layer for layer in runtime.environment.layers if not keys.isdisjoint(layer))
        inputs: list[object] = [owner, *layers, *map(runtime.parameters.declared, names)]
        answer = self._answers.get(method)
        if not (answer and _still_holds(answer, inputs)):
            value = self._work_out(owner, method, call)
            if value is MISSING:
                self._names[method] = None
                return MISSING
            seen = runtime.observations
            logs: tuple[list[Any], ...] = (seen.reads, seen.tests, seen.comparisons)
            answer = self._answers[method] = _Answer(value, inputs, [(log, len(log), log[-1]) for log in logs if log])
        if isinstance(answer.value, Truth):
            decided = runtime.facts.decide(answer.value.condition)
            return runtime.facts.settle(answer.value._replace(condition=decided))
        return runtime.facts.narrow(answer.value)

    def run_closure(self, closure: Closure, arguments: list[Value], span: Span) -> Value:
        """One that only rewrites its argument, as in `globs.collect { it.replace('*', '.*') }`, does each text once."""
        runtime, node, text = self.runtime, closure.node, arguments[0] if len(arguments) == 1 else None
        if type(text) is not Str or text.known is None or runtime.dead:
            return run_closure(runtime, closure, arguments, span)
        if node not in self._rewrites:
            self._rewrites[node] = {} if _only_rewrites(node) else None
        done = self._rewrites[node]
        if done and text in done:
            result, hazards = done[text]
            runtime.hazards += hazards
            return result
        hazards, steps = runtime.hazards, len(runtime.steps)
        result = run_closure(runtime, closure, arguments, span)
        if done is not None and type(result) in (Str, Unknown) and len(runtime.steps) == steps:
            done[text] = result, runtime.hazards - hazards
        return result

    def _work_out(self, owner: Owner, method: nodes.Method, call: Call) -> Value:
        runtime = self.runtime
        restore, facts, hazards = runtime.checkpoint(), runtime.facts, runtime.hazards
        runtime.facts = NO_FACTS
        try:
            steps, value = runtime.nested(lambda: run_method(runtime, owner, method, call))
        except UndecidedError:
            steps, value = (), MISSING
        runtime.facts = facts
        if steps or runtime.hazards != hazards or value is None or not _is_steady(value):
            restore()
            return MISSING
        return value

    def _names_in(self, owner: Owner, name: str) -> frozenset[str] | None:
        overloads = owner.methods.get(name, ())
        if len(overloads) != 1 or (method := overloads[0]).parameters or not method.body:
            return None
        if method not in self._names:
            self._names[method] = None  # if it calls itself
            self._names[method] = self._read_by(owner, method.body)
        return self._names[method]

    def _read_by(self, owner: Owner, body: nodes.Node) -> frozenset[str] | None:
        names: set[str] = set()
        pending = [body]
        while pending:
            node = pending.pop()
            if isinstance(node, nodes.Property) and _global_of(node) in ("env", "params") and node.name:
                names.add(node.name)
            elif isinstance(node, nodes.Call) and not node.receiver:
                inner = None if nodes.children(node) else self._names_in(owner, node.name)
                if inner is None:
                    return None
                names |= inner
            elif isinstance(node, nodes.Call) and (_global_of(node), node.name) == ("currentBuild", "getBuildCauses"):
                pending += (child for child in nodes.children(node) if child is not node.receiver)
            elif _only_computes(node):
                pending += nodes.children(node)
            else:
                return None
        return frozenset(names)


def _global_of(node: nodes.Property | nodes.Call) -> str:
    return node.receiver.name if isinstance(node.receiver, nodes.Name) else ""


def _only_computes(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Jump):
        return node.keyword == "return"
    if isinstance(node, nodes.Unary):
        return node.operator == "!"
    return isinstance(node, (*_PLAIN, nodes.Binary, nodes.ListLiteral, nodes.Call))


def _only_rewrites(closure: nodes.Closure) -> bool:
    """Whether it is one chain of string methods on its parameter, with plain strings for their arguments."""
    names = ["it"] if closure.parameters is None else [each.name for each in closure.parameters]
    node = closure.statements[0] if len(closure.statements) == len(names) == 1 else None
    while isinstance(node, nodes.Call) and node.name in _REWRITES:
        given = (child for child in nodes.children(node) if child is not node.receiver)
        if not all(isinstance(each, nodes.String) and each.value is not None for each in given):
            return False
        node = node.receiver
    return isinstance(node, nodes.Name) and node.name in names


def _is_steady(value: Value) -> bool:
    """Whether it can be shared: nothing changes it, and it has no test that may answer differently the next time."""
    if isinstance(value, Either | Truth):
        topics = topics_of(value.condition)
        if isinstance(value, Either) and not (_is_steady(value.then) and _is_steady(value.otherwise)):
            return False
    elif type(value) is Str:
        topics = topics_in(value.pieces)
    elif isinstance(value, Symbolic):
        topics = frozenset([value.reference])
    else:
        return value is None or isinstance(value, int)
    return all(isinstance(topic, Reference) and topic.kind in _STEADY for topic in topics)


def _still_holds(answer: _Answer, inputs: list[object]) -> bool:
    return list(map(id, inputs)) == list(map(id, answer.inputs)) and all(
        len(log) >= length and log[length - 1] is last for log, length, last in answer.observed
    )
