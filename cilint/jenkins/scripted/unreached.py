"""Helpers that nothing called, evaluated with unknown arguments so that they are checked too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.calls import run_method
from cilint.groovy.evaluation.facts import NO_FACTS
from cilint.groovy.evaluation.objects import Closure, Instance, Owner, Script, Type
from cilint.groovy.evaluation.values import MISSING, Call, Cell, Collection, Thunk, Unknown, Value
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

MOST_WORK_UNREACHED = 70_000  # for one helper
_DATA_TYPES = ("String", "int", "Integer", "boolean", "Boolean", "long")


def unreached_steps(runtime: Runtime) -> ir.Steps:
    pipeline = runtime.pipeline
    if runtime.work <= 0:
        return ()
    declared = {name: copy(parameter) for name, parameter in pipeline.parameters.items()}
    before = declared, pipeline.settings, pipeline.variables.copy(), pipeline.is_declarative
    runtime.dead, runtime.facts, runtime.skims = False, NO_FACTS, True
    for cell in runtime.environment.assigned.values():
        cell.value = MISSING
    steps: list[ir.Step] = []
    try:
        for run in _unreached(runtime):
            held_back = max(runtime.work - MOST_WORK_UNREACHED, 0)
            runtime.allow(-held_back)
            steps += runtime.arm(TRUE, run).steps
            runtime.allow(held_back - min(runtime.work, 0))
    except RecursionError:
        runtime.limit(pipeline.source.span(0, 0), "the code nests too deeply to be evaluated")
    if not pipeline.is_fragment:
        pipeline.parameters, pipeline.settings, pipeline.variables, pipeline.is_declarative = before
    return tuple(steps)


def _unreached(runtime: Runtime) -> Iterator[Thunk]:
    """Those that nothing names come first, since they may call the rest."""
    for module in runtime.pipeline.modules:  # which grows as more files are read
        owners: list[Owner] = [script for script in runtime.libraries.scripts if script.module is module]
        owners = owners or [Script(module, {})]
        for node in module.classes:
            if isinstance(kind := runtime.find_type(node.name, module), Type):
                owners.append(_any_instance(runtime, kind))
        pending = [
            (owner, method)
            for owner in owners
            for overloads in owner.methods.values()
            for method in overloads
            if method not in runtime.entered
        ]
        if not pending:
            continue
        for owner in owners:
            _forget_what_changes(runtime, owner)
        called = {call.name for call in module.all(nodes.Call)}
        for owner, method in sorted(pending, key=lambda each: each[1].name in called):
            if method not in runtime.entered and runtime.work > 0:
                yield partial(_run, runtime, owner, method)
    for closure in list(runtime.closures.values()):
        if closure.node not in runtime.entered and runtime.work > 0:
            yield partial(_run_closure, runtime, closure)


def _any_instance(runtime: Runtime, kind: Type) -> Instance:
    instance = Instance(kind)
    for member in kind.node.members:
        for variable in member.variables if isinstance(member, nodes.Declaration) else ():
            if variable.name not in kind.fields:
                instance.fields[variable.name] = Cell(_any_value(runtime, kind.module, variable), 0, variable.name)
    return instance


def _any_value(runtime: Runtime, module: nodes.Module, variable: nodes.Variable) -> Value:
    """By custom, a class reaches the steps through a variable with one of these names."""
    if variable.name in ("steps", "script", "context") and variable.type in (None, "def", "Script", "Object"):
        return runtime.globals["steps"]
    span = module.source.span(variable.start, variable.start + len(variable.name))
    return Unknown(
        span, f"`{variable.name}` is an argument of a helper that nothing calls", variable.type in _DATA_TYPES
    )


def _forget_what_changes(runtime: Runtime, owner: Owner) -> None:
    """A helper may be called at any time, so only variables that are set once are known."""
    targets = (assignment.target for assignment in owner.module.all(nodes.Assign))
    assignments = Counter(target.name for target in targets if isinstance(target, nodes.Name | nodes.Property))
    binding = owner.binding if isinstance(owner, Script) else {}
    span = owner.module.source.span(0, 0)
    if isinstance(owner, Script):
        for name in assignments.keys() - owner.fields.keys() - binding.keys():
            if not runtime.environment.defines(runtime, name) and name not in runtime.globals and not name.isupper():
                binding[name] = Cell(None, 0, name)
    changing = [
        cell
        for cells, allowed in ((owner.fields, 0), (binding, 1))
        for name, cell in cells.items()
        if assignments[name] > allowed
        or cell.value is None
        or (isinstance(cell.value, Collection) and not name.isupper())
    ]
    runtime.forget([cell for cell in changing if not isinstance(cell.value, Closure)], span)


def _run(runtime: Runtime, owner: Owner, method: nodes.Method) -> None:
    module = owner.module
    arguments = [_any_value(runtime, module, parameter) for parameter in method.parameters]
    span = module.source.span(method.name_start, method.name_start + len(method.name))
    seen = len(runtime.observations.empty_returns)
    runtime.use(run_method(runtime, owner, method, Call(method.name, arguments, span)))
    del runtime.observations.empty_returns[seen:]


def _run_closure(runtime: Runtime, closure: Closure) -> None:
    module = closure.this.module
    parameters = closure.node.parameters
    parameters = [nodes.Variable(closure.node.start, 0, "it", None, None)] if parameters is None else parameters
    runtime.use(
        closure.run(runtime, [_any_value(runtime, module, each) for each in parameters], module.span(closure.node))
    )
