"""The evaluator, hosted by Jenkins."""

from collections.abc import Hashable, Sequence
from math import inf

from cilint.groovy import nodes
from cilint.groovy.evaluation.evaluator import Evaluator
from cilint.groovy.evaluation.measures import topics_in
from cilint.groovy.evaluation.objects import Closure, Owner, Script
from cilint.groovy.evaluation.uncertainty import kept_pieces
from cilint.groovy.evaluation.values import MISSING, Call, Cell, Object, Str, Symbolic, Unknown, Value
from cilint.ir import steps as ir
from cilint.ir.conditions import Atom, Condition
from cilint.ir.pipeline import Parameter
from cilint.ir.placement import Pod
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import base_of
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.declarative.lowering import lower
from cilint.jenkins.host import Host
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.scripted import actions, blocks, docker, properties, shells
from cilint.jenkins.scripted.arguments import Handler, described, take_step
from cilint.jenkins.scripted.build import CurrentBuild, Decorator, Scm
from cilint.jenkins.scripted.formulas import Formulas
from cilint.jenkins.scripted.libraries import Libraries, Shelf
from cilint.jenkins.scripted.refs import in_terms_of_facts
from cilint.jenkins.scripted.variables import OF_THE_MACHINE, Environment, Parameters
from cilint.jenkins.step_table import step_info

_HANDLERS: dict[str, Handler] = actions.STEPS | blocks.STEPS | docker.STEPS | properties.STEPS | shells.STEPS
# Their arguments are objects such as `usernamePassword(...)`, whatever the names.
_TAKE_DESCRIPTIONS = frozenset({"properties", "withCredentials", "podTemplate", "checkout", "input", "library"})


class StartAgainError(Exception):
    """The reading has needs that were not granted."""


class _Steps(Object):
    """`steps`, through which a class or a helper of the same name reaches a step."""

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        assert isinstance(evaluator, Runtime)
        return evaluator.step(call)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return evaluator.global_value(name, span)


class Runtime(Evaluator):
    def __init__(
        self, pipeline: JenkinsPipeline, shelf: Shelf, granted: frozenset[Hashable], expected: dict[str, Parameter]
    ) -> None:
        super().__init__(shelf.module(pipeline.source), granted)
        self.pipeline = pipeline
        self.project = shelf.project
        self.observations, self.unread = pipeline.observations, pipeline.unread
        self.libraries: Libraries = Libraries(self, shelf)
        self.environment = Environment()
        self.parameters = Parameters(pipeline, expected)
        self.build = CurrentBuild()
        self.formulas = Formulas(self)
        self.folders: list[str | None] = []  # of each `dir` around the step; None if it is not known
        self.open_stages: set[ir.Step] = set()  # written without a block, so that they last until the next
        self.machine = 0  # numbers the `node` around the step
        self.machines = 0
        self.machine_since = 1  # the clock when it was taken; variables of the script are older than any
        self.patience = inf  # after so much work, a reading that will have to be repeated is given up
        self.pods: list[Pod] = []  # of each `podTemplate` around the step
        self.describing = 0  # how many calls around this one take descriptions
        self.globals: dict[str, Value] = {
            "env": self.environment,
            "params": self.parameters,
            "currentBuild": self.build,
            "docker": docker.Docker(),
            "scm": Scm(),
            "steps": _Steps(),
            "manager": Decorator("addBadge", "addShortText", "addInfoBadge", "addWarningBadge", "addErrorBadge"),
            "Utils": Decorator("markStageSkippedForConditional"),
        }

    def close(self) -> None:
        """Lets go of the pipeline. Its parts refer to the runtime, so only a costly collection would free it."""
        vars(self).clear()

    def global_value(self, name: str, span: Span) -> Value:
        if found := self.libraries.variable(name, span) or self.globals.get(name):
            return found
        if name[:1].isupper() and (found := self.find_type(name, self.frame.module)):
            return found
        is_set = self.environment.defines(self, name)
        is_class = name[:1].isupper() and not name.isupper() and "_" not in name
        if not is_set and (is_class or self.libraries.may_define(name)):
            self.environment.note(self, name, span, "")
            return Unknown(span, f"`{name}` is not defined in the files that were read", inert=False)
        return self.environment.read(self, name, span, bare=True)

    def evaluate_call(self, node: nodes.Call, is_statement: bool) -> Value:
        if node.receiver:
            return super().evaluate_call(node, is_statement)
        if node.name == "pipeline" and (definition := self.libraries.shelf.definition(self.frame.module, node)):
            self.pipeline.is_declarative = True
            for step in lower(definition, Host(self)):
                self.emit(step)
            return None
        info = step_info(node.name)
        describes = node.name in _TAKE_DESCRIPTIONS or node.name in properties.SYMBOLS or (self.describing and not info)
        if info and not describes:
            kinds = (info.parameters.get(entry.name or "") for entry in node.named)
            describes = any(kind is None or kind.type in ("list", "any") for kind in kinds) or (
                bool(node.arguments) and (not info.default or info.parameters[info.default].type in ("list", "any"))
            )
            describes = describes and node.name not in ("withEnv", "parallel", "sshagent")
        outer = self.describing
        self.describing = 0 if is_statement and not describes else outer + bool(describes)
        try:
            return super().evaluate_call(node, is_statement)
        finally:
            self.describing = outer

    def dispatch(self, owner: Owner, call: Call) -> Value:
        value = self.formulas.value_of(owner, call)
        return super().dispatch(owner, call) if value is MISSING else value

    def run_closure(self, closure: Closure, arguments: list[Value], span: Span) -> Value:
        return self.formulas.run_closure(closure, arguments, span)

    def call_global(self, call: Call) -> Value:
        if library := self.libraries.variable(call.name, call.span):
            return self.invoke(library, call._replace(name="call"))
        return self.step(call)

    def step(self, call: Call) -> Value:
        if self.spent > self.patience and not self.needs <= self.granted:
            raise StartAgainError
        handler, info = _HANDLERS.get(call.name), step_info(call.name)
        if self.describing > 1 and not handler and not (info and info.gives_value):
            return described(self, call)
        if handler or info:
            outer, self.describing = self.describing, 0
            try:
                return take_step(self, call, handler or blocks.plain_step)
            finally:
                self.describing = outer
        if call.name in properties.SYMBOLS:
            return described(self, call)
        source = "a library that is not on disk" if self.libraries.missing else "a plugin or a library"
        return self.escape(call, f"`{call.name}` comes from {source}")

    def store(self, cell: Cell, value: Value, span: Span) -> None:
        """A fact about the machine is kept at run time if the variable outlives the machine."""
        if cell.born < self.machine_since:
            if isinstance(value, Symbolic) and base_of(value.reference) in OF_THE_MACHINE:
                value = value._replace(reference=self.keep(Text.hole(value.reference, span), cell.name))
            elif isinstance(value, Str) and value.known is None and topics_in(value.pieces) & OF_THE_MACHINE:
                value = Str(kept_pieces(self, value.pieces, OF_THE_MACHINE, cell.name), value.span, value.interpolated)
        super().store(cell, value, span)

    def find_module(self, qualified_name: str) -> nodes.Module | None:
        return self.libraries.class_module(qualified_name)

    def choices_of(self, reference: Reference) -> Sequence[str] | None:
        is_parameter = reference.kind is Kind.PARAMETER and not reference.transforms
        parameter = self.parameters.declared(reference.name) if is_parameter else None
        return parameter.choices if parameter else None

    def atom(self, atom: Atom) -> Condition:
        return in_terms_of_facts(atom)

    def is_plain(self, value: Object) -> bool:
        return isinstance(value, Scm)

    def is_shared(self, script: Script) -> bool:
        return self.pipeline.is_fragment or self.libraries.loaded_unknown

    def capture(self, base: str, status: bool = False) -> tuple[ir.Capture, Reference]:
        """A run-time value for what a step returns, named after the variable that is being assigned."""
        name = self.fresh_name(self.naming if self.naming.isidentifier() and self.naming.isascii() else base)
        capture = self.names[name] = ir.Capture(name, status)
        return capture, Reference(Kind.RUNTIME, name)
