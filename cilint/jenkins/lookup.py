"""Finds the syntax behind a span of the IR, for rules that must see or edit what was written."""

from typing import TypeVar

from cilint.groovy.nodes import Call, Entry, Module, Node
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.project.project import Project

N = TypeVar("N", bound=Node)


class Lookup:
    """For `Context.analysis`."""

    def __init__(self, pipeline: JenkinsPipeline, _project: Project) -> None:
        self._modules = {module.source: module for module in pipeline.modules}
        self._indexes: dict[tuple[Module, type[Node]], dict[tuple[int, int], Node]] = {}

    def module(self, span: Span) -> Module | None:
        return self._modules.get(span.source)

    def node(self, span: Span, kind: type[N]) -> N | None:
        """The node of this class that has exactly this span."""
        module = self.module(span)
        if module is None:
            return None
        if (module, kind) not in self._indexes:
            self._indexes[module, kind] = {(node.start, node.end): node for node in module.all(kind)}
        return self._indexes[module, kind].get((span.start, span.end))  # type: ignore[return-value]

    def argument(self, call: Span, name: str) -> Entry | None:
        node = self.node(call, Call)
        return next((entry for entry in node.named if entry.name == name), None) if node else None


def first_line(span: Span) -> Span:
    end = span.source.text.find("\n", span.start, span.end)
    return span if end < 0 else span._replace(end=end)


def within(span: Span, node: Node) -> Span:
    """The place of a node that is in the same file as the span."""
    return Span(span.source, node.start, node.end)
