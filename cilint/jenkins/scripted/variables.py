"""`env` and `params`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.comparisons import known_text
from cilint.groovy.evaluation.measures import topics_in
from cilint.groovy.evaluation.merging import boolean, choose
from cilint.groovy.evaluation.texts import as_string, text_of
from cilint.groovy.evaluation.values import MISSING, Call, Cell, Object, Str, Symbolic, Truth, Unknown, Value, words
from cilint.groovy.observations import Read
from cilint.ir import steps as ir
from cilint.ir.conditions import Equals, negate
from cilint.ir.pipeline import Parameter, Pipeline
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator
    from cilint.jenkins.scripted.runtime import Runtime

_LOOKUPS = ("get", "getAt", "getProperty", "containsKey", "getOrDefault")
_ALWAYS_SET = words(
    """BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME JOB_NAME JOB_BASE_NAME JOB_URL JENKINS_URL
    JENKINS_HOME RUN_DISPLAY_URL"""
)
_PLATFORM = _ALWAYS_SET | words(
    """WORKSPACE WORKSPACE_TMP NODE_NAME NODE_LABELS EXECUTOR_NUMBER STAGE_NAME BRANCH_NAME TAG_NAME CHANGE_ID
    CHANGE_URL CHANGE_TITLE CHANGE_AUTHOR CHANGE_TARGET CHANGE_BRANCH CHANGE_FORK GIT_COMMIT GIT_BRANCH GIT_URL
    HOME PATH USER"""
)
OF_THE_MACHINE = frozenset(Reference(Kind.VARIABLE, name) for name in ("NODE_NAME", "NODE_LABELS", "EXECUTOR_NUMBER"))
ANY_NAME = "*"  # in a layer whose names are not all known


def jenkins(evaluator: Evaluator) -> Runtime:
    """The evaluator that hands itself to Jenkins' objects is always Jenkins' own."""
    return evaluator  # type: ignore[return-value]


def variable(name: str, span: Span) -> Symbolic:
    """One that Jenkins has set."""
    return Symbolic(Reference(Kind.VARIABLE, name), span)


def assigned_in(module: nodes.Module) -> set[Reference]:
    """The variables that the file sets with `env.X = ...`. A hole for one means what it holds at that moment."""
    targets = (assignment.target for assignment in module.all(nodes.Assign))
    properties = (target for target in targets if isinstance(target, nodes.Property))
    return {Reference(Kind.VARIABLE, each.name) for each in properties if module.text(each.receiver) == "env"}


def _named(evaluator: Evaluator, holder: Object, call: Call) -> Value:
    """`get`, `containsKey` and the like, for an object whose properties are its entries."""

    def look_up() -> Value:
        found = holder.get(evaluator, known_text(evaluator, call.argument(0), call.span), call.span)
        is_absent = evaluator.is_null(found, call.span)
        if call.name == "containsKey":
            return boolean(negate(is_absent), call.span)
        return choose(is_absent, call.argument(1), found, call.span) if len(call.arguments) > 1 else found

    def unknown() -> Value:
        holder.escaped(evaluator, call.span)
        return Unknown(call.span, "the name that is looked up is not known")

    return evaluator.by_cases(look_up, unknown, call.span)


class Environment(Object):
    """Names ignore case. `withEnv` and `environment {}` hide what `env.X = ...` sets, which hides the rest."""

    overrides = ("getAt", "getProperty")

    def __init__(self) -> None:
        self.assigned: dict[str, Cell] = {}
        self.layers: list[dict[str, Value]] = []
        self.falls_back_to_parameters = False

    @contextmanager
    def layer(self, values: dict[str, Value]) -> Iterator[None]:
        self.layers.append({name.upper(): _as_read(name, value) for name, value in values.items()})
        try:
            yield
        finally:
            self.layers.pop()

    def defines(self, runtime: Runtime, name: str) -> bool:
        key = name.upper()
        is_set = key in self.assigned or any(key in layer for layer in self.layers)
        return is_set or name in _PLATFORM or runtime.parameters.declared(name) is not None

    def note(self, runtime: Runtime, name: str, span: Span, through: str) -> None:
        runtime.observations.reads.append(Read(name, span, through, self.defines(runtime, name)))

    def read(self, runtime: Runtime, name: str, span: Span, bare: bool = False) -> Value:
        """A bare name that is unset throws, so what it gives is never null."""
        self.note(runtime, name, span, "" if bare else "env")
        return self.look_up(runtime, name, span, bare)

    def look_up(self, runtime: Runtime, name: str, span: Span, bare: bool = False) -> Value:
        key = name.upper()
        may_be_hidden = False
        for layer in reversed(self.layers):
            if key in layer:
                found = runtime.facts.narrow(layer[key])
                break
            may_be_hidden |= ANY_NAME in layer
        else:
            cell = self.assigned.get(key)
            found = runtime.read(cell) if cell else MISSING
        if may_be_hidden and found is not MISSING:
            return Unknown(span, "a `withEnv` that is not known may have set it")
        return runtime.filled(found, lambda: self._inherited(runtime, name, span, bare), span)

    def _inherited(self, runtime: Runtime, name: str, span: Span, bare: bool) -> Value:
        if parameter := runtime.parameters.declared(name):
            return Symbolic(Reference(Kind.PARAMETER, parameter.name), span)
        runtime.parameters.undeclared.add(name)
        optional = name not in _ALWAYS_SET and (not bare or self.falls_back_to_parameters)
        return Symbolic(Reference(Kind.VARIABLE, name), span, optional=optional)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return self.read(jenkins(evaluator), name, span)

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        cell = self.assigned.get(name.upper())
        if cell is None:
            cell = self.assigned[name.upper()] = Cell(MISSING, 0, name)
            cell.kept_as = name
        stored: Value = as_string(evaluator, evaluator.facts.narrow(value), span)
        evaluator.emit(ir.Assign(span, name, text_of(evaluator, stored, span), environment=True), may_throw=False)
        changing = evaluator.fleeting | OF_THE_MACHINE | {Reference(Kind.VARIABLE, name)}
        if isinstance(stored, Str) and topics_in(stored.pieces) & changing:
            stored = Symbolic(Reference(Kind.RUNTIME, name), span)
            evaluator.fleeting.add(stored.reference)
            evaluator.any_fleeting = True
        evaluator.write(cell, stored)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in _LOOKUPS and call.arguments:
            return _named(evaluator, self, call)
        self.escaped(evaluator, call.span)
        if call.name in ("getEnvironment", "getOverriddenEnvironment"):
            return Unknown(call.span, "the whole environment is not known")
        return super().call(evaluator, call)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        evaluator.observations.escaped.setdefault("env", span)


def _as_read(name: str, value: Value) -> Value:
    """A value that extends the variable's old one is read as the variable, whose hole means what it holds by then."""
    if isinstance(value, Str):
        own = (Kind.VARIABLE, name)
        if value.known is None and any(hole.reference[:2] == own for hole in value.text.holes()):
            return variable(name, value.span)
        return None if value.known == "" else value
    return value


def _defaults(module: nodes.Module) -> dict[str, list[Span]]:
    """Where each parameter's default is written."""
    found: dict[str, list[Span]] = {}
    for call in module.all(nodes.Call) if "defaultValue" in module.source.text else ():
        name, default = call.argument("name"), call.argument("defaultValue")
        if default and isinstance(name, nodes.String) and name.value:
            found.setdefault(name.value, []).append(module.span(default))
    return found


class Parameters(Object):
    """A run gets the parameters that the last one declared, so a later declaration counts too: `expected`."""

    overrides = ("getAt", "getProperty")

    def __init__(self, pipeline: Pipeline, expected: dict[str, Parameter]) -> None:
        self.pipeline = pipeline
        self.expected = expected
        self.undeclared: set[str] = set()  # when they were read

    def declared(self, name: str) -> Parameter | None:
        return self.expected.get(name) or self.pipeline.parameters.get(name)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        evaluator.observations.reads.append(Read(name, span, "params", self.declared(name) is not None))
        value, module = self._value(name, span), evaluator.frame.module
        if any(default.contains(span) for default in module.analysis(_defaults).get(name, ())):
            return choose(Equals(Reference(Kind.PARAMETER, name), None, span), None, value, span)  # in the first run
        return value

    def _value(self, name: str, span: Span) -> Value:
        parameter, reference = self.declared(name), Reference(Kind.PARAMETER, name)
        if parameter is None:
            self.undeclared.add(name)
            return Symbolic(reference, span, "unknown", optional=True)
        if parameter.type == "boolean":
            return Truth(Equals(reference, "true", span), span, reference)
        return Symbolic(reference, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in _LOOKUPS and call.arguments:
            return _named(evaluator, self, call)
        self.escaped(evaluator, call.span)
        names, span = [*self.expected, *self.pipeline.parameters], call.span
        if not names or not self.pipeline.parameters_known:
            return evaluator.invoke(Unknown(span, "not all parameters are known"), call)
        return evaluator.invoke(evaluator.map_of({name: self._value(name, span) for name in names}, span), call)

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        self.escaped(evaluator, span)
        return super().show(evaluator, span)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        evaluator.observations.escaped.setdefault("params", span)
