"""Reads the sections that hold steps or conditions: steps, post and when."""

import re
import warnings

from cilint.groovy.nodes import Call, Closure, Node, String
from cilint.ir.problems import Edit, Fix
from cilint.jenkins.declarative.arguments import BLOCKED_STEPS, check_step
from cilint.jenkins.declarative.checker import Checker, is_plain, statements
from cilint.jenkins.declarative.directives import CAUSES, POST_CONDITIONS, directive, rows
from cilint.jenkins.declarative.model import When
from cilint.jenkins.step_table import step_info

BEFORE = ("beforeAgent", "beforeInput", "beforeOptions")
# Python's complaints that Java shares. The two differ on much else, such as possessive and named groups.
_BAD_PATTERN = r"missing \)|unbalanced parenthesis|unterminated character set|nothing to repeat|bad escape \(end"
_ESCAPES_AND_SETS = r"\\[pPxNb]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]"


def read_steps(checker: Checker, section: Call, in_parallel: bool) -> None:
    inside = checker.body(section, "a step")
    if len(inside) == 1 and isinstance(step := inside[0], Call) and step.name == "parallel" and is_plain(step):
        _check_parallel_step(checker, step, in_parallel)
    else:
        _check_steps(checker, inside)


def _check_parallel_step(checker: Checker, step: Call, in_parallel: bool) -> None:
    branches = [entry for entry in step.named if entry.name != "failFast"]
    if step.arguments or step.closure or not branches:
        checker.refuse(step, "Outside `script`, `parallel` takes only branches written in place: `name: { ... }`.")
        return
    if in_parallel and len(branches) > 1:
        checker.refuse(step, "`parallel` cannot be nested in `parallel` or `matrix`, except in a `script` block.")
    if fail_fast := step.argument("failFast"):
        checker.flag(step, fail_fast, "failFast")
    for entry in branches:
        checker.literal(entry.key or entry, "A branch's name")
        if not isinstance(entry.value, Closure):
            checker.refuse(entry, "Each argument of `parallel` is a branch in braces, or `failFast`.")
        elif not entry.value.statements:
            checker.lacks(entry, "The branch is empty. Add a step, or remove it.")
        else:
            _check_steps(checker, statements(entry.value))


def _check_steps(checker: Checker, steps: list[Node]) -> None:
    for statement in steps:
        call = checker.call(statement, "Only steps can stand here. Put Groovy code in a `script { }` block.")
        if call is None:
            continue
        if call.name in BLOCKED_STEPS:
            checker.refuse(call, f"`{call.name}` is not allowed among steps. {BLOCKED_STEPS[call.name]}")
        elif call.name not in ("script", "expression"):
            info = step_info(call.name)
            shadowed = info and not info.core and any(method.name == call.name for method in checker.module.methods)
            check_step(checker, call, None if shadowed else info)
            _check_steps(checker, statements(call.closure))
        elif call.closure is None:
            checker.refuse(call, f"`{call.name}` needs a block: `{call.name} {{ ... }}`.")


def read_post(checker: Checker, section: Call) -> dict[str, Call]:
    found: dict[str, Call] = {}
    seen: dict[str, Node] = {}
    calls = list(checker.calls(section, "a condition such as `always { ... }`"))
    for call in calls:
        name: str | None = call.name
        if call.name not in POST_CONDITIONS:
            if call.closure is None or step_info(call.name):
                checker.refuse(
                    call, f"In `post`, `{call.name}` must be inside a condition, such as `always {{ ... }}`."
                )
                continue
            message = f"`{call.name}` is not a condition of `post`"
            name = checker.unknown(call, call.name, message, POST_CONDITIONS, [other.name for other in calls])
        elif not checker.once(seen, call.name, call, "The condition"):
            name = None
        _check_steps(checker, checker.body(call, "a step"))
        if name:
            found.setdefault(name, call)
    return found


def read_when(checker: Checker, section: Call) -> When:
    when = When(section)
    inside = checker.body(section, "a condition")
    for statement in inside:
        if isinstance(statement, Call) and statement.name in BEFORE:
            checker.flag(statement, next(iter(statement.arguments), None), statement.name)
            when.before[statement.name] = statement
        else:
            _check_condition(checker, statement)
            when.conditions.append(statement)
    if inside and not when.conditions:
        checker.lacks(section, "`when` has no condition. Add one, or remove it.")
    return when


def _check_condition(checker: Checker, node: Node) -> None:
    if not isinstance(node, Call) or not is_plain(node):
        text = checker.module.text(node)
        fix = None
        if re.fullmatch(r"[\w.]+( *[=!]= *('[^'\n]*'|\w+))?", text) and not directive("condition", text):
            fix = Fix("Wrap it in `expression`", (Edit(checker.module.span(node), f"expression {{ {text} }}"),), True)
        checker.refuse(node, "`when` holds only conditions. Write a Groovy test as `expression { ... }`.", fix)
        return
    info, step = directive("condition", node.name), step_info(node.name)
    if node.name in BEFORE:
        checker.refuse(node, f"`{node.name}` belongs directly in `when`, not in a nested condition.")
    elif info is None and step and step.core:
        checker.refuse(node, f"`{node.name}` is a step, not a condition. Call it inside `expression {{ ... }}`.")
    elif info is None:
        checker.suspect(node, node.name, "condition", [*rows("condition"), *BEFORE])
    elif info.takes_body:
        _check_nested(checker, node)
    elif statements(node.closure):
        checker.refuse(node, f"`{node.name}` takes no block. Combine conditions with `allOf` or `anyOf`.")
    else:
        check_step(checker, node, info)
        if node.name == "changelog":
            _check_pattern(checker, node.argument("pattern", 0))
        elif node.name == "triggeredBy" and isinstance(cause := node.argument("cause", 0), String):
            _check_cause(checker, cause, cause.value or "")


def _check_nested(checker: Checker, call: Call) -> None:
    if call.name == "expression" and call.closure:
        return
    if call.closure and (call.arguments or call.named):
        checker.refuse(call, f"`{call.name}` takes a block of conditions and no arguments.")
    children = checker.body(call, "a condition")
    if call.name == "not" and len(children) > 1:
        checker.refuse(call, "`not` takes one condition. Group several with `allOf` or `anyOf`.")
    for child in children:
        _check_condition(checker, child)


def _check_cause(checker: Checker, node: Node, cause: str) -> None:
    """Jenkins takes any beginning of a cause's name, in any case."""
    if not any(name.lower().startswith(cause.lower()) for name in CAUSES):
        checker.suspect(node, cause, "cause", [*CAUSES, *(name.removesuffix("Cause") for name in CAUSES)])


def _check_pattern(checker: Checker, pattern: Node | None) -> None:
    if not isinstance(pattern, String) or pattern.value is None or "\\Q" in pattern.value:
        return
    if re.search(r"\{(?!\d)", re.sub(_ESCAPES_AND_SETS, "", pattern.value)):
        checker.refuse(pattern, "`changelog` takes a regular expression, in which a literal `{` needs a backslash.")
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern.value)
    except re.error as error:
        if re.match(_BAD_PATTERN, error.msg):
            checker.refuse(pattern, f"`changelog` takes a regular expression, and this is not one: {error.msg}.")
    except (OverflowError, RecursionError):
        return  # too large for Python to judge
