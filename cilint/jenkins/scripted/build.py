"""`currentBuild`, `scm`, and what `build` and `checkout` return."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation.comparisons import known_text
from cilint.groovy.evaluation.merging import boolean, choose
from cilint.groovy.evaluation.texts import text_of
from cilint.groovy.evaluation.values import Call, Cell, Entry, Object, Str, Symbolic, Truth, Unknown, Value
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Equals, any_of, pick
from cilint.ir.references import EVENT, RESULT, Kind, Reference
from cilint.ir.source import Span
from cilint.jenkins.scripted.variables import jenkins, variable

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

_VARIABLES = {
    "id": "BUILD_ID",
    "number": "BUILD_NUMBER",
    "absoluteUrl": "BUILD_URL",
    "projectName": "JOB_BASE_NAME",
    "fullProjectName": "JOB_NAME",
}
_CAPTIONS = {"displayName": ("buildName", "nameTemplate"), "description": ("buildDescription", "descriptionTemplate")}
_CAUSES = {
    "TimerTriggerCause": "schedule",
    "ParameterizedTimerTriggerCause": "schedule",
    "UserIdCause": "web",
    "UpstreamCause": "pipeline",
    "BuildUpstreamCause": "pipeline",
    "RemoteCause": "trigger",
    "SCMTriggerCause": "push",
    "BranchEventCause": "push",
}
_RESULTS = [result.value for result in ir.Result]


class _Bean(Object):
    """Its getters and setters are its properties."""

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        prefix, name = call.name[:3], call.name[3:4].lower() + call.name[4:]
        if prefix == "get" and name and not call.arguments:
            return self.get(evaluator, name, call.span)
        if prefix == "set" and name and len(call.arguments) == 1:
            self.set(evaluator, name, call.argument(0), call.span)
            return None
        return super().call(evaluator, call)


def _compared_result(evaluator: Evaluator, subject: Reference, call: Call) -> Value:
    """`resultIsBetterOrEqualTo` and `resultIsWorseOrEqualTo`."""
    bound = call.argument(0)
    if not isinstance(bound, Str) or bound.known not in _RESULTS:
        return boolean(evaluator.opaque(call.span), call.span)
    index = _RESULTS.index(bound.known)
    results = _RESULTS[: index + 1] if "Better" in call.name else _RESULTS[index:]
    return boolean(any_of(*(Equals(subject, result, call.span) for result in results)), call.span)


class CurrentBuild(_Bean):
    def __init__(self) -> None:
        self.has_result = Cell(False, 0, "result_is_set", "currentBuild.result")  # until then SUCCESS reads as null

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        if name in _VARIABLES:
            return variable(_VARIABLES[name], span)._replace(type="number" if name == "number" else "string")
        if name not in ("result", "currentResult"):
            return Unknown(span, "it is a property of the build that only Jenkins knows", inert=name != "rawBuild")
        evaluator.any_fleeting = True
        result, has_result = Symbolic(RESULT, span), evaluator.facts.settle(evaluator.read(self.has_result))
        if name == "currentResult" or has_result is True:
            return result
        is_whole = not jenkins(evaluator).pipeline.is_fragment
        is_set = FALSE if has_result is False and is_whole else evaluator.opaque(span, "has a result")
        is_set = has_result.condition if isinstance(has_result, Truth) else is_set
        return evaluator.facts.narrow(choose(pick(Equals(RESULT, "SUCCESS", span), is_set, TRUE), result, None, span))

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        def known() -> None:
            word = known_text(evaluator, value, span).upper()
            if word == "SUCCESS":
                evaluator.store(self.has_result, True, span)
            if word != "NULL":
                evaluator.emit(ir.SetResult(span, ir.Result(word if word in _RESULTS else "FAILURE")), may_throw=False)

        def computed() -> None:
            constant = value.span.text.rpartition("Result.")[2] if isinstance(value, Unknown) else ""
            evaluator.store(self.has_result, True, span)
            if not (isinstance(value, Symbolic) and value.reference == RESULT):
                evaluator.emit(
                    ir.SetResult(span, ir.Result(constant) if constant in _RESULTS else None), may_throw=False
                )

        if name == "result":
            evaluator.use(value)
            evaluator.by_cases(known, computed, span)
        elif name in _CAPTIONS:
            step, argument = _CAPTIONS[name]
            evaluator.emit(ir.Action(span, step, {argument: text_of(evaluator, value, span)}), may_throw=False)
        else:
            super().set(evaluator, name, value, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name.startswith("resultIs"):
            evaluator.any_fleeting = True
            return _compared_result(evaluator, RESULT, call)
        if call.name == "getBuildCauses" and call.arguments:
            cause = call.argument(0)
            name = (cause.known or "").replace("$", ".").rpartition(".")[2] if isinstance(cause, Str) else ""
            unknown = Unknown(call.span, "what caused the build is not known")
            if name not in _CAUSES:
                return unknown
            return evaluator.collection(
                [Entry(None, unknown, Equals(EVENT, _CAUSES[name], call.span))], "list", call.span
            )
        return super().call(evaluator, call)


class DownstreamRun(_Bean):
    """What `build` returns."""

    def __init__(self, capture: ir.Capture) -> None:
        self.capture = capture

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        self.capture.read = True
        if name in ("result", "currentResult"):
            return Symbolic(Reference(Kind.RUNTIME, self.capture.name), span)
        return Unknown(span, "it is a property of another build", inert=name != "rawBuild")

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        self.capture.read = True
        if call.name.startswith("resultIs"):
            return _compared_result(evaluator, Reference(Kind.RUNTIME, self.capture.name), call)
        return super().call(evaluator, call)

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        self.capture.read = True
        return super().show(evaluator, span)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        self.capture.read = True


class Scm(_Bean):
    is_own = True

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return Unknown(span, "it is a setting of the job's repository")

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        return Symbolic(Reference(Kind.UNKNOWN, "scm"), span)


class Revision(Object):
    """What `checkout` returns for the job's own repository."""

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        is_variable = name in ("GIT_COMMIT", "GIT_BRANCH", "GIT_URL", "GIT_PREVIOUS_COMMIT")
        return variable(name, span) if is_variable else Unknown(span, "it comes from the checkout")

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name == "get" and isinstance(name := call.argument(0), Str) and name.known:
            return self.get(evaluator, name.known, call.span)
        return evaluator.invoke(Unknown(call.span, "it comes from the checkout"), call)


class Decorator(Object):
    """A global, such as `manager`, whose listed methods only change how the build looks."""

    def __init__(self, *methods: str) -> None:
        self.methods = methods

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name not in self.methods:
            return super().call(evaluator, call)
        text = text_of(evaluator, call.argument(call.name == "addBadge"), call.span)
        evaluator.emit(ir.Action(call.span, "addShortText", {"text": text}), may_throw=False)
        return None
