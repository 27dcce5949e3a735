"""Turns the model of a `pipeline {}` into the IR's flow, nesting the sections as Jenkins' interpreter does."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cilint.groovy.nodes import Call, Constant
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Opaque, all_of
from cilint.ir.pipeline import Setting, Unread
from cilint.ir.placement import Value
from cilint.ir.references import Kind, Reference
from cilint.ir.steps import Guard, Steps
from cilint.ir.text import Text
from cilint.jenkins.declarative.agents import placements
from cilint.jenkins.declarative.directives import POST_CONDITIONS, directive
from cilint.jenkins.declarative.environment import with_environment
from cilint.jenkins.declarative.matrix import MOST_CELLS, cells
from cilint.jenkins.declarative.model import Definition, Matrix, Scope, Stage, When, scopes
from cilint.jenkins.declarative.sections import is_wrapper
from cilint.jenkins.declarative.when import lower_condition
from cilint.jenkins.parameters import declare_parameter, literal_of, text_of

if TYPE_CHECKING:
    from cilint.jenkins.host import Host

MOST_MATRIX_STAGES = 8192  # cells, and the stages in each

Body = Callable[[], Steps]
Layer = Callable[[Body], Steps]
_MODELLED_OPTIONS = ("skipDefaultCheckout", "parallelsAlwaysFailFast")


class _Inherited(NamedTuple):
    on_machine: bool
    checks_out: bool
    fail_fast: bool


def lower(definition: Definition, host: Host) -> Steps:
    """Also declares the pipeline's parameters, variables and settings."""
    host.pipeline.definitions.append(definition)
    for call in definition.parameters:
        described = host.value(call)
        declare_parameter(host.pipeline, described if isinstance(described, dict) else {}, host.span(call))
    for library in definition.libraries:
        host.load_library(host.text(library), host.span(library))
    properties = [call for call in definition.options if not is_wrapper(call.name)]
    for kind, calls in (("option", properties), ("trigger", definition.triggers)):
        for call in calls:
            if call.name not in _MODELLED_OPTIONS:
                host.pipeline.settings += (Setting(call.name, _arguments(kind, call, host), host.span(call)),)
    lowering = _Lowering(host)
    outside = _Inherited(False, True, any(call.name == "parallelsAlwaysFailFast" for call in properties))
    outside = lowering.with_options(definition, outside)
    layers: list[Layer] = [
        partial(lowering.agent, definition, outside),
        partial(with_environment, definition, host),
        partial(lowering.options, [call for call in definition.options if is_wrapper(call.name)]),
        partial(lowering.tools, definition),
        partial(lowering.post, definition),
    ]
    return (*host.take_steps(), *_nested(layers, partial(lowering.content, definition, _inside(definition, outside))))


def _nested(layers: list[Layer], body: Body) -> Steps:
    for layer in reversed(layers):
        body = partial(layer, body)
    return body()


def _inside(scope: Scope, outside: _Inherited) -> _Inherited:
    return outside._replace(on_machine=outside.on_machine or (scope.agent is not None and scope.agent.kind != "none"))


def _arguments(kind: str, call: Call, host: Host) -> dict[str, Value]:
    info = directive(kind, call.name)
    default = (info and info.default) or "0"
    return {default if name == "0" else name: value for name, value in host.arguments(call).items()}


def _comes_before(when: When, *sections: str) -> bool:
    flags = (when.before[section].arguments for section in sections if section in when.before)
    return any(flag and isinstance(flag[0], Constant) and flag[0].value is True for flag in flags)


class _Lowering:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.stages_left = MOST_MATRIX_STAGES

    def with_options(self, scope: Scope, inherited: _Inherited) -> _Inherited:
        for call in scope.options:
            if call.name == "skipDefaultCheckout":
                skips = _arguments("option", call, self.host).get("skipDefaultCheckout", True)
                inherited = inherited._replace(checks_out=literal_of(skips) == "false")
        return inherited

    def stage(self, scope: Scope, stage: ir.Stage, outside: _Inherited) -> ir.Stage:
        """Fills in a stage or a matrix cell."""
        outside = self.with_options(scope, outside)
        layers: list[Layer] = [
            partial(self.options, [call for call in scope.options if call.name not in _MODELLED_OPTIONS]),
            partial(self.input, scope),
            partial(self.agent, scope, outside),
            partial(with_environment, scope, self.host),
            partial(self.tools, scope),
        ]
        if when := scope.when:
            before = ("beforeOptions", "beforeInput", "beforeAgent")
            place = next((index for index, section in enumerate(before) if _comes_before(when, section)), len(before))
            layers.insert(place, partial(self.guarded, when, stage))
            stage.guards_wait_for_agent = (
                place == len(before) and scope.agent is not None and scope.agent.kind != "none"
            )
        fans_out = isinstance(scope, Stage) and (scope.parallel or scope.matrix)
        if fans_out and not scope.when:
            layers.insert(0, partial(self.post, scope))
        else:
            layers.append(partial(self.post, scope))
        stage.body = _nested(layers, partial(self.content, scope, _inside(scope, outside)))
        return stage

    def guarded(self, when: When, stage: ir.Stage, body: Body) -> Steps:
        guards = tuple(Guard(lower_condition(node, self.host), self.host.span(node)) for node in when.conditions)
        condition = all_of(*(guard.condition for guard in guards))
        preparation = self.host.take_steps()
        with self.host.assuming(condition):
            steps = body()
        if preparation:  # the test runs steps of its own, so it is part of the stage's work
            return (*preparation, ir.Branch(self.host.span(when.node), steps, condition))
        stage.guards = guards
        return steps

    def options(self, calls: list[Call], body: Body) -> Steps:
        return _nested([partial(self.option, call) for call in calls], body)

    def option(self, call: Call, body: Body) -> Steps:
        if is_wrapper(call.name):
            return self.host.wrap(call, body)
        arguments = _arguments("option", call, self.host)
        known = directive("option", call.name) is not None
        return (*self.host.take_steps(), ir.Wrapper(self.host.span(call), body(), call.name, arguments, known))

    def input(self, scope: Scope, body: Body) -> Steps:
        if scope.input is None:
            return body()
        span = self.host.span(scope.input.node)
        settings = {name: self.host.value(node) for name, node in scope.input.fields.items()}
        parameters = [self.host.value(call) for call in scope.input.parameters]
        names = [
            settings.get("submitterParameter"),
            *(each.get("name") for each in parameters if isinstance(each, dict)),
        ]
        if parameters:
            settings["parameters"] = parameters
        approval = ir.Approval(span, text_of(settings.pop("message", None), span), settings)
        answers = {name: Text.hole(Reference(Kind.RUNTIME, name), span) for name in map(literal_of, names) if name}
        preparation = self.host.take_steps()
        with self.host.environment(answers):
            return (*preparation, approval, *body())

    def agent(self, scope: Scope, outside: _Inherited, body: Body) -> Steps:
        found = placements(scope.agent, self.host) if scope.agent else ()
        if not found:
            return body()
        preparation, span, container = self.host.take_steps(), found[0].span, found[0].container
        reuses = container and literal_of(container.settings.pop("reuseNode", None)) == "true"
        if container and reuses and outside.on_machine:
            return (*preparation, ir.InContainer(span, body(), container))
        return (*preparation, ir.OnMachine(span, body(), found, outside.checks_out))

    def tools(self, scope: Scope, body: Body) -> Steps:
        if not scope.tools:
            return body()
        versions = {tool.name: self.host.value(tool.arguments[0]) if tool.arguments else None for tool in scope.tools}
        return (*self.host.take_steps(), ir.Wrapper(self.host.span(scope.sections["tools"]), body(), "tools", versions))

    def post(self, scope: Scope, body: Body) -> Steps:
        start = self.host.mark()
        steps = body()
        hooks = []
        for outcome in POST_CONDITIONS:
            if (call := scope.post.get(outcome)) and call.closure:
                span = self.host.span(call)
                certain = outcome in ("always", "cleanup")
                condition = TRUE if certain else Opaque(f"post {outcome}", span, span.start)
                with self.host.assuming(condition), self.host.afterwards(start, span, outcome == "success"):
                    hooks.append(ir.Hook(span, outcome, self.host.steps(call.closure)))
        return (ir.Post(self.host.span(scope.sections["post"]), steps, tuple(hooks)),) if hooks else steps

    def content(self, scope: Scope, inherited: _Inherited) -> Steps:
        steps: list[ir.Step] = [self.named(stage, inherited) for stage in scope.stages]
        if isinstance(scope, Stage):
            if scope.steps:
                steps += self.host.steps(scope.steps)
            fail_fast = scope.fail_fast or inherited.fail_fast
            if scope.parallel:
                branches = tuple(self.named(stage, inherited) for stage in scope.parallel)
                steps.append(ir.Parallel(self.host.span(scope.sections["parallel"]), branches, fail_fast))
            if scope.matrix:
                steps.append(self.matrix(scope.matrix, inherited, fail_fast))
        steps += (ir.Unknown(self.host.span(node), "it is not valid Declarative") for node in scope.strays)
        return tuple(steps)

    def named(self, stage: Stage, inherited: _Inherited) -> ir.Stage:
        name = Text.of(stage.name, self.host.span(stage.node.arguments[0]))
        empty = ir.Stage(self.host.span(stage.node), (), name, comment=self.host.comment_above(stage.node))
        with self.host.environment({"STAGE_NAME": name}):
            return self.stage(stage, empty, inherited)

    def matrix(self, matrix: Matrix, inherited: _Inherited, fail_fast: bool) -> ir.Step:
        span = self.host.span(matrix.node)
        found = cells(matrix)
        size = len(found or ()) * sum(1 for _ in scopes(matrix))
        if found is None or size > self.stages_left:
            limit = f"{MOST_CELLS} cells" if found is None else f"{MOST_MATRIX_STAGES} stages in all matrices"
            reason = f"the matrix passes the limit of {limit}"
            self.host.pipeline.unread.append(Unread("limit", "matrix", span, reason))
            return ir.Unknown(span, reason)
        self.stages_left -= size
        branches = []
        for cell in found:
            name = "Matrix - " + ", ".join(f"{axis} = '{value}'" for axis, value in cell.items())
            empty = ir.Stage(span, (), Text.of(name, span._replace(end=span.start + len("matrix"))), axes=cell)
            values = {axis.name: self.host.text(axis.values[cell[axis.name]]) for axis in matrix.axes}
            with self.host.environment(values):
                branches.append(self.stage(matrix, empty, inherited))
        return ir.Parallel(span, tuple(branches), fail_fast)
