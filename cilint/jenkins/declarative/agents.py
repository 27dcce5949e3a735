"""Turns an `agent` into placements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.nodes import Call, Closure, Node
from cilint.ir.conditions import Opaque
from cilint.ir.placement import Container, Dockerfile, Placement, Value, labelled
from cilint.ir.source import Span
from cilint.ir.text import Literal, Text
from cilint.jenkins.declarative.checker import statements
from cilint.jenkins.declarative.model import Agent
from cilint.jenkins.parameters import text_of
from cilint.jenkins.pods import read_pod

if TYPE_CHECKING:
    from cilint.jenkins.host import Host

_OF_THE_NODE = ("customWorkspace", "retries", "useCustomWorkspace")


def placements(agent: Agent, host: Host) -> tuple[Placement, ...]:
    """There are none for `agent none`."""
    span = host.span(agent.node)
    settings = {name: _value(node, host) for name, node in agent.settings.items()}
    if agent.kind in ("none", "any"):
        return (Placement(span),) if agent.kind == "any" else ()
    if agent.kind == "kubernetes":
        return (Placement(span, pod=read_pod(settings, span, host.project)),)
    if agent.kind not in ("label", "docker", "dockerfile"):
        unknown = Opaque(f"agent {agent.kind}" if agent.kind else span.text, span)
        return (Placement(span, unknown, settings={agent.kind: settings} if agent.kind else {}),)
    label = text_of(settings.pop("label", None), span)
    of_the_node = {name: settings.pop(name) for name in _OF_THE_NODE if name in settings}
    container = None if agent.kind == "label" else _container(agent.kind, settings, span)
    found = labelled(label, label.span) if label else (Placement(span),)
    if label is None and "label" in agent.settings:  # null is any node, though seldom on purpose
        found[0].written = Text.of("null", host.span(agent.settings["label"]))
    for placement in found:
        placement.span = span
        placement.container = container
        placement.settings = of_the_node
    return found


def _value(node: Node, host: Host) -> Value:
    if not isinstance(node, Closure):
        return host.value(node)
    calls = (call for call in statements(node) if isinstance(call, Call))
    return {call.name: _value(value, host) for call in calls for value in (*call.arguments[:1], call.closure) if value}


def _container(kind: str, settings: dict[str, Value], span: Span) -> Container:
    def take(name: str) -> Text | None:
        return text_of(settings.pop(name, None), span)

    container = Container(span, image=take("image"), arguments=take("args"), settings=settings)
    if kind == "dockerfile":
        file, folder = take("filename"), take("dir")
        if folder and folder.shown.strip("./"):  # `filename` is relative to `dir`
            name = file or Text.of("Dockerfile", folder.span)
            slash = Literal("" if folder.shown.endswith("/") else "/", folder.span)
            file = Text((*folder.pieces, slash, *name.pieces), name.span)
        container.dockerfile = Dockerfile(file, folder, take("additionalBuildArgs"))
    return container
