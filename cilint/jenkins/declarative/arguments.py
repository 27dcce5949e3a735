"""Checks the arguments of steps and directives against their signatures, as Declarative's validator does."""

from cilint.groovy.nodes import Call, Closure, Constant, Entry, MapLiteral, Node, String
from cilint.ir.problems import Edit, Fix
from cilint.ir.source import Span
from cilint.jenkins.declarative.checker import INVALID_ARGUMENT, Checker, is_plain
from cilint.jenkins.declarative.directives import directive
from cilint.jenkins.step_table import StepInfo, StepParameter

BLOCKED_STEPS = {
    "stage": "Nest stages with a `stages` section, or move this into a `script` block.",
    "properties": "Use the `options`, `triggers` and `parameters` sections.",
    "parallel": "It must be the only step of its stage; or use a `parallel` section, or a `script` block.",
}
_EXACT_INTEGERS = ("timeout", "retry")  # elsewhere Groovy turns a string of one character into its code


def _entries(call: Call) -> list[Entry]:
    """The named arguments, which may also be written as one map."""
    lone = call.arguments[0] if len(call.arguments) == 1 and not call.named else None
    return lone.entries if isinstance(lone, MapLiteral) else call.named


def check_step(checker: Checker, call: Call, info: StepInfo | None) -> None:
    """A step or a `when` condition. `info` is None if its signature is unknown."""
    entries = _entries(call)
    unnamed = call.arguments if entries is call.named else []
    for value in unnamed:
        checker.value(value)
    if entries and unnamed:
        entries = []
        unnamed = [*unnamed, *call.named]
    if any(entry.name == "$class" for entry in entries):
        return
    for entry in entries:
        checker.literal(entry.key or entry, "An argument's name")
        checker.value(entry.value)
    if info is None:
        return
    _check_named(checker, entries, info)
    if not info.core:
        return
    if unnamed:
        _check_unnamed(checker, call, unnamed, info)
    elif all(entry.name in info.parameters for entry in entries):
        given = {entry.name for entry in entries}
        for name, parameter in info.parameters.items():
            if parameter.required and name not in given:
                checker.lacks(call, f"`{call.name}` needs the argument `{name}`.", INVALID_ARGUMENT)


def check_directive(checker: Checker, call: Call, info: StepInfo | None, nested: bool = False) -> None:
    """An option, trigger or parameter, or a call among the arguments of one."""
    entries = _entries(call)
    unnamed = call.arguments if entries is call.named else []
    if call.name in BLOCKED_STEPS or call.name == "node":
        checker.refuse(call, f"The step `{call.name}` is not allowed here.")
    if call.closure and call.name == "$":
        checker.value(call)
    elif call.closure:
        checker.refuse(call, f"`{call.name}` cannot have a block here. Give its settings as arguments.")
        return
    for entry in entries:
        checker.literal(entry.key or entry, "An argument's name")
    for value in (*unnamed, *(entry.value for entry in entries)):
        _check_nested(checker, value)
    if info:
        _check_named(checker, entries, info)
    if entries and unnamed and (not nested or (info and info.core)):
        checker.refuse(call, f"`{call.name}` mixes named and unnamed arguments. Name them all.", rule=INVALID_ARGUMENT)
    elif info and info.core and unnamed:
        _check_unnamed(checker, call, unnamed, info)
    elif info and info.core and not entries:
        for name, parameter in info.parameters.items():
            if parameter.required:
                checker.refuse(call, f"`{call.name}` needs the argument `{name}`.", rule=INVALID_ARGUMENT)


def _check_nested(checker: Checker, value: Node) -> None:
    if isinstance(value, Closure):
        checker.refuse(value, "Declarative allows no closure as an argument here.")
    elif isinstance(value, Call) and is_plain(value):
        check_directive(checker, value, directive("setting", value.name), nested=True)
    elif isinstance(value, Call):
        message = f"Declarative allows no call on an object, like `.{value.name}()`, as an argument here."
        checker.refuse(value, f"{message} Compute it before `pipeline`, or inside a double-quoted string.")
    else:
        checker.value(value)


def _check_named(checker: Checker, entries: list[Entry], info: StepInfo) -> None:
    given = [entry.name or "" for entry in entries]
    for entry in entries:
        if entry.key is None or entry.name is None:
            continue
        if parameter := info.parameters.get(entry.name):
            if info.core:
                _check_type(checker, entry.value, entry.name, parameter, info)
        elif info.core and info.complete:
            message = f"`{info.name}` has no argument `{entry.name}`"
            checker.unknown(entry.key, entry.name, message, info.parameters, given, INVALID_ARGUMENT)
        else:
            suspect_argument(checker, entry, entries, info)


def suspect_argument(checker: Checker, entry: Entry, given: list[Entry], info: StepInfo) -> None:
    if entry.key and entry.name:
        unused = info.parameters.keys() - {other.name for other in given}
        checker.suspect(entry.key, entry.name, f"argument of `{info.name}`", unused)


def _check_unnamed(checker: Checker, call: Call, unnamed: list[Node], info: StepInfo) -> None:
    if len(unnamed) > 1:
        fix = None
        if info.default and len(call.arguments) == 1 and call.argument(info.default) is None:
            start = call.arguments[0].start
            edit = Edit(Span(checker.module.source, start, start), f"{info.default}: ")
            after_parenthesis = checker.module.source.text[call.name_start : start].count("(") > call.parenthesized
            fix = None if after_parenthesis else Fix(f"Name it `{info.default}`", (edit,), safe=True)
        message = f"`{call.name}` has several arguments, so Declarative needs a name on each."
        checker.refuse(call, message, fix, rule=INVALID_ARGUMENT)
    elif info.default:
        _check_type(checker, unnamed[0], info.default, info.parameters[info.default], info)
    elif not info.takes_body:
        takes = "only named arguments" if info.parameters else "no arguments"
        checker.refuse(call, f"`{call.name}` takes {takes}.", rule=INVALID_ARGUMENT)


def _check_type(checker: Checker, value: Node, name: str, parameter: StepParameter, info: StepInfo) -> None:
    """Only literals are checked, and any of them passes for a boolean."""
    literal = value.value if isinstance(value, Constant | String) else None
    if literal is None:
        return
    subject = f"`{name}` of `{info.name}`"
    written = checker.module.text(value)
    fix: Fix | None
    if parameter.choices and literal not in parameter.choices:
        message = f"{subject} cannot be {written}"
        checker.unknown(value, str(literal), message, parameter.choices, rule=INVALID_ARGUMENT)
    elif parameter.type == "string" and isinstance(literal, int):
        fix = checker.replacing(value, f"'{written}'", "Add quotes")
        checker.refuse(value, f"{subject} must be a string: `'{written}'`.", fix, rule=INVALID_ARGUMENT)
    elif parameter.type == "number" and isinstance(literal, str | bool):
        text = str(literal)
        if len(text) != 1 or info.name in _EXACT_INTEGERS:
            fix = checker.replacing(value, text.lstrip("0") or "0", "Remove the quotes") if text.isdecimal() else None
            checker.refuse(value, f"{subject} must be a number.", fix, rule=INVALID_ARGUMENT)
    elif parameter.type == "list":
        fix = checker.replacing(value, f"[{written}]", "Put it in a list") if info.name == "withEnv" else None
        checker.refuse(value, f"{subject} must be a list.", fix, rule=INVALID_ARGUMENT)
