"""What `readMavenPom` and `readProperties` return: a file whose fields are read at run time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation.values import Call, Object, Str, Symbolic, Unknown, Value
from cilint.ir.references import Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.scripted.variables import jenkins

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

DOCUMENT_STEPS = ("readMavenPom", "readProperties")
_POM_TEXTS = ("groupId", "artifactId", "version", "name", "description")


class Document(Object):
    """A field is the captured text under a transform that is named after the step."""

    def __init__(self, step: str, text: Reference) -> None:
        self.step = step
        self.text = text

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        if self.step == "readMavenPom" and name not in _POM_TEXTS:
            return Unknown(span, f"it is part of what `{self.step}` returns")
        field = Text.hole(self.text.transformed(self.step, name), span)
        return Symbolic(jenkins(evaluator).keep(field, name), span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        key = call.argument(0)
        if call.name in ("get", "getAt") and len(call.arguments) == 1 and isinstance(key, Str) and key.known:
            return self.get(evaluator, key.known, call.span)
        if self.step == "readMavenPom" and call.name.startswith("get") and not call.arguments:
            return self.get(evaluator, call.name[3:4].lower() + call.name[4:], call.span)
        return Unknown(call.span, f"it is made from what `{self.step}` returns")
