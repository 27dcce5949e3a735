"""What the lowering of `pipeline {}` asks of the evaluator. Everything is evaluated in the scope of that call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation import comparisons, objects
from cilint.groovy.evaluation.expressions import arguments_of
from cilint.groovy.evaluation.merging import replaced
from cilint.groovy.evaluation.state import Mark
from cilint.groovy.evaluation.texts import data_of, text_of
from cilint.groovy.evaluation.uncertainty import whatever_happened
from cilint.groovy.evaluation.values import Call, Str, UndecidedError, Value, string
from cilint.ir import placement
from cilint.ir.conditions import Condition, any_of, atoms
from cilint.ir.source import Span
from cilint.ir.steps import Steps
from cilint.ir.text import Text
from cilint.jenkins.comments import comment_above
from cilint.jenkins.scripted.arguments import Arguments, closed_stages

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator
    from cilint.jenkins.scripted.runtime import Runtime


class _Lowered(objects.Callable):
    """A part of the pipeline, as the block of a step."""

    def __init__(self, body: Callable[[], Steps]) -> None:
        self.body = body

    def run(self, evaluator: Evaluator, arguments: list[Value], span: Span) -> Value:
        evaluator.steps += self.body()
        return None


class Host:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._waiting: Steps = ()
        self.pipeline = runtime.pipeline
        self.project = runtime.project

    def span(self, node: nodes.Node) -> Span:
        return self._runtime.span(node)

    def comment_above(self, node: nodes.Node) -> str:
        return comment_above(self._runtime.frame.module, node.start)

    def _evaluated(self, run: Callable[[], Value]) -> Value:
        steps, value = self._runtime.nested(run)
        self._waiting += steps
        self._runtime.dead = False
        self._runtime.use(value)
        return value

    def take_steps(self) -> Steps:
        """The steps that expressions have taken since the last call. They belong before whatever uses the values."""
        steps, self._waiting = self._waiting, ()
        return steps

    def text(self, node: nodes.Node, in_environment: bool = False) -> Text:
        runtime = self._runtime
        runtime.environment.falls_back_to_parameters = in_environment
        value = self._evaluated(lambda: runtime.evaluate(node))
        runtime.environment.falls_back_to_parameters = False
        return text_of(runtime, value, self.span(node))

    def value(self, node: nodes.Node) -> placement.Value:
        """A call gives a map that names it under `$symbol`, unless the script or Jenkins defines that function."""
        runtime, span = self._runtime, self.span(node)
        runtime.describing += 1
        value = self._evaluated(lambda: runtime.evaluate(node))
        runtime.describing -= 1
        return data_of(runtime, value, span)

    def _call(self, node: nodes.Call) -> Call:
        runtime = self._runtime
        found: list[Value] = []
        runtime.describing += 1
        self._evaluated(lambda: found.extend(arguments_of(runtime, node, self.span(node)) or ()))
        runtime.describing -= 1
        return Call(node.name, found, self.span(node), node)

    def arguments(self, node: nodes.Call) -> dict[str, placement.Value]:
        try:
            return Arguments(self._runtime, self._call(node)).rest()
        except UndecidedError:
            return {"0": Text.unknown(self.span(node))}

    def condition(self, node: nodes.Node) -> Condition:
        """The truth of an expression, or of what a closure returns."""
        runtime, span = self._runtime, self.span(node)
        if not isinstance(node, nodes.Closure):
            return runtime.tested(self._evaluated(lambda: runtime.evaluate(node)), span, node)
        value = self._evaluated(lambda: objects.Closure(node, runtime.frame).run(runtime, [], span))
        last: nodes.Node = node.statements[-1] if node.statements else node
        last = (last.value or last) if isinstance(last, nodes.Jump) else last
        return runtime.tested(value, self.span(last), last)

    def equal(self, left: nodes.Node, right: nodes.Node, span: Span) -> Condition:
        one, other = (self._evaluated(lambda: self._runtime.evaluate(node)) for node in (left, right))  # noqa: B023
        return comparisons.compared(self._runtime, "==", one, other, span, (self.span(left), self.span(right)))

    def variable_equals(self, name: str, wanted: Text, span: Span, ignore_case: bool = False) -> Condition:
        """An unset variable counts as empty."""
        runtime = self._runtime
        value: Value = replaced(
            runtime.environment.read(runtime, name, span), lambda leaf: leaf or string("", span), span
        )
        other: Value = Str(wanted.pieces, wanted.span)
        if ignore_case:
            value, other = (runtime.invoke(each, Call("toLowerCase", [], span)) for each in (value, other))
        same = comparisons.compared(runtime, "==", value, other, span, (span, wanted.span))
        return any_of(same, runtime.is_null(value, span)) if wanted.literal == "" else same

    def steps(self, closure: nodes.Closure) -> Steps:
        runtime = self._runtime
        runtime.machine_since = runtime.mark().clock
        steps, _ = runtime.nested(lambda: objects.Closure(closure, runtime.frame).run(runtime, [], self.span(closure)))
        runtime.dead = False
        return closed_stages(runtime, steps)

    def wrap(self, node: nodes.Call, body: Callable[[], Steps]) -> Steps:
        """A step that takes a block, written as an option."""
        call = self._call(node)
        preparation = self.take_steps()
        steps, _ = self._runtime.nested(
            lambda: self._runtime.step(call._replace(arguments=[*call.arguments, _Lowered(body)]))
        )
        return (*preparation, *steps)

    def environment(self, variables: dict[str, Text]) -> AbstractContextManager[None]:
        return self._runtime.environment.layer({name: Str(text.pieces, text.span) for name, text in variables.items()})

    def assuming(self, condition: Condition) -> AbstractContextManager[None]:
        source = self._runtime.frame.module.source
        return self._runtime.assuming(
            condition, next((atom.span for atom in atoms(condition) if atom.span), source.span(0, 0))
        )

    def mark(self) -> Mark:
        return self._runtime.mark()

    @contextmanager
    def afterwards(self, start: Mark, span: Span, passed: bool) -> Iterator[None]:
        """For `post`, which may find the variables as any failure since the mark left them."""
        runtime = self._runtime
        with whatever_happened(runtime, runtime.mark() if passed else start, span):
            had_result, runtime.build.has_result.value = runtime.build.has_result.value, True
            yield
            runtime.build.has_result.value = had_result

    def load_library(self, name: Text, span: Span) -> None:
        self._runtime.libraries.require(name, span)
