"""Evaluates an `environment` section, whose values may refer to one another in any order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from cilint.groovy.nodes import Call, Name, Node, Property, walk
from cilint.ir import steps as ir
from cilint.ir.ordering import needed_first
from cilint.ir.references import Kind, Reference
from cilint.ir.steps import Steps
from cilint.ir.text import Text
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import Definition, Scope
from cilint.jenkins.declarative.sections import is_credentials

if TYPE_CHECKING:
    from cilint.jenkins.host import Host

_PARTS = {"usernameVariable": "_USR", "passwordVariable": "_PSW"}


def with_environment(scope: Scope, host: Host, body: Callable[[], Steps]) -> Steps:
    if not scope.environment:
        return body()
    secrets = {
        name: node for name, node in scope.environment.items() if isinstance(node, Call) and is_credentials(node)
    }
    plain = {name: node for name, node in scope.environment.items() if name not in secrets}
    values: dict[str, Text] = {}
    with ExitStack() as scopes:
        for name, call in secrets.items():
            names = (name, *(name + suffix for suffix in _PARTS.values()))
            holes = {each: Text.hole(Reference(Kind.SECRET, each), host.span(call)) for each in names}
            scopes.enter_context(host.environment(holes))
        for name in needed_first(plain, lambda each: _mentioned(plain[each])):
            values[name] = host.text(plain[name], in_environment=True)
            scopes.enter_context(host.environment({name: values[name]}))
        credentials = tuple(_credential(name, call, host) for name, call in secrets.items())
        preparation = host.take_steps()
        variables = {name: values[name] for name in plain}
        if isinstance(scope, Definition):
            host.pipeline.variables |= variables
        steps = body()
    span = host.span(scope.sections["environment"])
    steps = (*preparation, ir.WithEnvironment(span, steps, variables)) if variables else (*preparation, *steps)
    return (ir.WithCredentials(span, steps, credentials),) if credentials else steps


def _credential(name: str, call: Call, host: Host) -> ir.Credential:
    """Only the server knows whether it has a user and a password, so those are listed if the file reads them."""
    identifier = host.text(call.arguments[0], in_environment=True) if call.arguments else None
    span = host.span(call)
    parts = {role: name + suffix for role, suffix in _PARTS.items() if name + suffix in span.source.text}
    return ir.Credential(span, "", identifier, {"variable": name, **parts})


def _mentioned(value: Node) -> Iterable[str]:
    for node in walk(value):
        if isinstance(node, Name) or (isinstance(node, Property) and word(node.receiver) == "env"):
            yield node.name
