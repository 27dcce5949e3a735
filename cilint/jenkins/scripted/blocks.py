"""Steps with a block."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation import objects
from cilint.groovy.evaluation.comparisons import truth
from cilint.groovy.evaluation.merging import replaced
from cilint.groovy.evaluation.texts import span_of, text_of
from cilint.groovy.evaluation.uncertainty import interrupt, repeatedly, versions_at_hazards
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Either,
    Entry,
    Str,
    UndecidedError,
    Unknown,
    Value,
    is_map,
    string,
)
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition, atoms
from cilint.ir.placement import Placement, labelled
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.comments import comment_above
from cilint.jenkins.scripted.actions import action
from cilint.jenkins.scripted.arguments import Arguments, Handler, closed_stages
from cilint.jenkins.scripted.scopes import scoped, with_credentials, with_env
from cilint.jenkins.scripted.variables import variable

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

_SECONDS = {"SECONDS": 1.0, "MINUTES": 60.0, "HOURS": 3600.0, "DAYS": 86400.0, "MILLISECONDS": 1e-3}
_WRAPPER_CLASSES = {"TimestamperBuildWrapper": "timestamps", "AnsiColorBuildWrapper": "ansiColor"}


def plain_step(runtime: Runtime, arguments: Arguments) -> Value:
    """A step of the table that has no model of its own."""
    if arguments.block is None:
        return action(runtime, arguments)
    if not (arguments.info and arguments.info.takes_body):
        raise UndecidedError
    name, settings = arguments.call.name, arguments.rest()
    if name == "wrap" and isinstance(wrapper := settings.get("delegate"), dict):
        kind = wrapper.get("$class")
        if isinstance(kind, Text) and kind.shown in _WRAPPER_CLASSES:
            name, settings = _WRAPPER_CLASSES[kind.shown], {key: wrapper[key] for key in wrapper if key != "$class"}
    return scoped(arguments, lambda body: ir.Wrapper(arguments.span, body, name, settings))


def _node(runtime: Runtime, arguments: Arguments) -> Value:
    span, place = arguments.span, arguments.place("label")
    is_given = "label" in arguments.named
    label = arguments.take("label")
    if label is None:
        placements = (Placement(span, written=Text.of("null", place) if is_given else None),)
    else:
        blank = replaced(label, lambda leaf: string("", place) if leaf is None else leaf, place)
        placements = labelled(text_of(runtime, blank, place), span)  # type: ignore[assignment]
    for placement in placements:
        placement.pod = runtime.pods[-1] if runtime.pods and _is_for_pod(runtime, label) else None
        if placement.pod:  # the label only names the pod
            placement.label, placement.written = TRUE, None
    runtime.machines += 1
    outer = runtime.machine, runtime.machine_since, runtime.folders
    runtime.machine, runtime.machine_since, runtime.folders = runtime.machines, runtime.mark().clock, []
    try:
        return scoped(arguments, lambda body: ir.OnMachine(span, body, placements))
    finally:
        runtime.machine, runtime.machine_since, runtime.folders = outer


def _is_for_pod(runtime: Runtime, label: Value) -> bool:
    pod = runtime.pods[-1]
    wanted = text_of(runtime, label, pod.span).key
    own = pod.settings.get("label")
    return wanted == (Reference(Kind.VARIABLE, "POD_LABEL"),) or (isinstance(own, Text) and own.key == wanted)


def _stage(runtime: Runtime, arguments: Arguments) -> Value:
    name, span = arguments.text("name"), arguments.span
    comment = comment_above(runtime.libraries.shelf.module(span.source), span.start)
    if arguments.block is None:
        stage = ir.Stage(span, (), name, comment=comment)
        runtime.open_stages.add(stage)
        runtime.emit(stage, may_throw=False)
        return None
    with runtime.environment.layer({"STAGE_NAME": Str(name.pieces, name.span)}):
        body, result = arguments.body()
    runtime.emit(ir.Stage(span, body, name, comment=comment), may_throw=False)
    return result


def _parallel(runtime: Runtime, arguments: Arguments) -> Value:
    span, given = arguments.span, arguments.positional[-1] if arguments.positional else None
    if isinstance(given, Either):
        raise UndecidedError(given.condition)
    if len(arguments.positional) != 1 or not isinstance(given, Collection) or not is_map(given):
        raise UndecidedError
    entries, doubt = runtime.entries(given), runtime.contents(given).doubt
    flags = [entry for entry in entries if isinstance(entry.key, Str) and entry.key.known == "failFast"]
    fail_fast = any(truth(runtime, runtime.facts.settle(flag.value), span) is TRUE for flag in flags)
    branches = [entry for entry in entries if entry not in flags]
    if doubt:
        reason = "the branches of `parallel` are not all known"
        steps, _ = repeatedly(runtime, lambda: _run_branches(runtime, branches, fail_fast, span), span)
        runtime.give_up(span, reason)
        if steps:
            runtime.emit(ir.Wrapper(span, steps, "parallel", known=False))
    else:
        _run_branches(runtime, branches, fail_fast, span)
    return Unknown(span, "it is what the branches return")


def _run_branches(runtime: Runtime, entries: list[Entry], fail_fast: bool, span: Span) -> None:
    stages, failed = [], False
    for entry in entries:
        place = span
        if isinstance(closure := entry.value, objects.Closure):
            place = closure.this.module.span(closure.node)
        with runtime.assuming(entry.when, span):
            name = text_of(runtime, entry.key, span_of(entry.key, span))
            body, result = runtime.nested(lambda: runtime.invoke(entry.value, Call("call", [], place)))  # noqa: B023
            runtime.use(result)
            failed |= runtime.dead and entry.when is TRUE
        guards = () if entry.when is TRUE else (ir.Guard(entry.when, _written_at(entry.when, span)),)
        stages.append(ir.Stage(place, closed_stages(runtime, body), name, guards))
    if stages:
        runtime.emit(ir.Parallel(span, tuple(stages), fail_fast))
    runtime.dead = failed


def _written_at(condition: Condition, otherwise: Span) -> Span:
    return next((atom.span for atom in atoms(condition) if atom.span), otherwise)


def _dir(runtime: Runtime, arguments: Arguments) -> Value:
    path = arguments.text("path")
    runtime.folders.append(path.literal)
    try:
        return scoped(arguments, lambda body: ir.InDirectory(arguments.span, body, path))
    finally:
        runtime.folders.pop()


def _timeout(runtime: Runtime, arguments: Arguments) -> Value:
    time, unit = arguments.number("time"), arguments.take("unit")
    word = "MINUTES" if unit is None else unit.span.text if isinstance(unit, Unknown) else getattr(unit, "known", "")
    scale = _SECONDS.get((word or "").rpartition(".")[2].upper())
    seconds = None if time is None or scale is None else max(round(time * scale), 1)
    on_inactivity = arguments.flag("activity")
    return scoped(arguments, lambda body: ir.Timeout(arguments.span, body, seconds, on_inactivity))


def _retry(runtime: Runtime, arguments: Arguments) -> Value:
    attempts, settings = arguments.number("count"), arguments.rest()
    body, result = repeatedly(runtime, arguments.run, arguments.span, completes=True)
    runtime.emit(ir.Retry(arguments.span, body, attempts, settings))
    return result


def _wait_until(runtime: Runtime, arguments: Arguments) -> Value:
    span = arguments.span

    def turn() -> None:
        result = arguments.run()
        runtime.use(result)
        runtime.when(truth(runtime, result, span), lambda: runtime.emit(ir.Leave(span, "break"), may_throw=False), span)

    runtime.emit(ir.Loop(span, repeatedly(runtime, turn, span, completes=True)[0]))
    return None


def _tolerate(runtime: Runtime, arguments: Arguments) -> Value:
    def result(name: str, default: str) -> ir.Result:
        word = arguments.word(name, "SUCCESS").upper() if name in arguments.named else default
        if word not in ir.Result.__members__:
            raise UndecidedError
        return ir.Result(word)

    results = result("buildResult", "FAILURE"), result("stageResult", "SUCCESS")
    if arguments.call.name == "warnError":
        results = ir.Result.UNSTABLE, ir.Result.UNSTABLE
    start = runtime.mark()
    body, _ = arguments.body()
    versions = versions_at_hazards(runtime, start)
    interrupt(runtime, {cell: [*found, cell.value] for cell, found in versions.items()}, arguments.span)
    runtime.dead = False
    runtime.emit(ir.Tolerate(arguments.span, body, *results), may_throw=False)
    return None


def _lock(runtime: Runtime, arguments: Arguments) -> Value:
    resource, settings = arguments.optional_text("resource"), arguments.rest()
    name = settings.get("variable")
    layer: dict[str, Value] = {name.shown: variable(name.shown, name.span)} if isinstance(name, Text) else {}
    return scoped(arguments, lambda body: ir.Locked(arguments.span, body, resource, settings), layer)


STEPS: dict[str, Handler] = {
    **dict.fromkeys(("catchError", "warnError"), _tolerate),
    "script": lambda runtime, arguments: arguments.run(),
    "node": _node,
    "stage": _stage,
    "parallel": _parallel,
    "dir": _dir,
    "withEnv": with_env,
    "withCredentials": with_credentials,
    "timeout": _timeout,
    "retry": _retry,
    "waitUntil": _wait_until,
    "lock": _lock,
}
