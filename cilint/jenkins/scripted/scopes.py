"""Steps that give their block variables: `withEnv` and `withCredentials`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cilint.groovy.evaluation.comparisons import known_text
from cilint.groovy.evaluation.lists import certain
from cilint.groovy.evaluation.merging import choose, replaced
from cilint.groovy.evaluation.texts import as_string, piece_of, span_of, text_of
from cilint.groovy.evaluation.values import (
    Collection,
    Either,
    Str,
    Symbolic,
    UndecidedError,
    Value,
    is_map,
    string,
)
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal
from cilint.jenkins.scripted.arguments import Arguments, fields_of, kind_of, optional_text
from cilint.jenkins.scripted.variables import ANY_NAME, variable

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

_CREDENTIAL_KINDS = {
    "StringBinding": "string",
    "FileBinding": "file",
    "UsernamePasswordMultiBinding": "usernamePassword",
    "UsernamePasswordBinding": "usernameColonPassword",
    "SSHUserPrivateKeyBinding": "sshUserPrivateKey",
    "AmazonWebServicesCredentialsBinding": "aws",
}


_DEFAULT_VARIABLES = {"aws": {"accessKeyVariable": "AWS_ACCESS_KEY_ID", "secretKeyVariable": "AWS_SECRET_ACCESS_KEY"}}


def scoped(arguments: Arguments, make: Callable[[ir.Steps], ir.Step], layer: dict[str, Value] | None = None) -> Value:
    """Runs the block with more variables, and adds the step that is made of it."""
    runtime = arguments.runtime
    runtime.hazards += 1
    with runtime.environment.layer(layer or {}):
        body, result = arguments.body()
    runtime.emit(make(body))
    return result


def with_env(runtime: Runtime, arguments: Arguments) -> Value:
    span, given = arguments.span, arguments.take("overrides")
    if isinstance(given, Either):
        raise UndecidedError(given.condition)
    entries = runtime.entries(given) if isinstance(given, Collection) else []
    is_known = isinstance(given, Collection) and not is_map(given) and not runtime.contents(given).doubt
    values: dict[str, Value] = {}
    for entry in entries if is_known else ():
        item = as_string(runtime, runtime.facts.narrow(entry.value), span)
        shown = item.text.shown
        key = piece_of(item, 0, max(shown.find("="), 0))
        for piece in (key if key.pieces else item).pieces:
            if isinstance(piece, Choice):
                raise UndecidedError(piece.condition)
        if not key.known:
            is_known = False
            continue
        name, prepends, _ = key.known.partition("+")
        value = piece_of(item, len(key.known) + 1, len(shown))
        if prepends or entry.when is not TRUE:
            old = (
                values[name] if name in values else variable(name, span) if prepends else _current(runtime, name, span)
            )
            old = as_string(runtime, old, span)
            if prepends:
                value = Str((*value.pieces, Literal(":", key.span), *old.pieces), value.span)
            values[name] = choose(entry.when, value, old, span)
        else:
            values[name] = value
    if not is_known:
        runtime.give_up(arguments.place("overrides"), "the variables of `withEnv` are not all known")
    variables = {name: text_of(runtime, value, span_of(value, span)) for name, value in values.items()}
    layer = values if is_known else {ANY_NAME: None, **values}
    return scoped(arguments, lambda body: ir.WithEnvironment(span, body, variables), layer)


def _current(runtime: Runtime, name: str, span: Span) -> Value:
    value = runtime.environment.look_up(runtime, name, span)
    return replaced(value, lambda leaf: string("", span) if leaf is None else leaf, span)


def with_credentials(runtime: Runtime, arguments: Arguments) -> Value:
    span, credentials = arguments.span, []
    for entry in certain(runtime, arguments.take("bindings")):
        fields, place = fields_of(runtime, entry.value), span_of(entry.value, span)
        if not (kind := kind_of(fields)):
            raise UndecidedError(entry.value.condition if isinstance(entry.value, Either) else None)
        kind = _CREDENTIAL_KINDS.get(kind, kind)
        names = _DEFAULT_VARIABLES.get(kind, {}) | {
            role: known_text(runtime, value, place)
            for role, value in fields.items()
            if role.lower().endswith("variable") and value is not None
        }
        identifier = optional_text(runtime, fields.get("credentialsId", fields.get("0")), place)
        credentials.append(ir.Credential(place, kind, identifier, {role: name for role, name in names.items() if name}))
    layer: dict[str, Value] = {
        name: Symbolic(Reference(Kind.SECRET, name), credential.span)
        for credential in credentials
        for name in credential.variables.values()
    }
    return scoped(arguments, lambda body: ir.WithCredentials(span, body, tuple(credentials)), layer)
