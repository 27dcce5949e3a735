"""Reads the sections that hold settings: agent, environment, options, triggers, parameters, tools and input."""

import re

from cilint.groovy.nodes import Assign, Binary, Call, Closure, Constant, Declaration, MapLiteral, Node, String, Unary
from cilint.jenkins.declarative.arguments import BLOCKED_STEPS, check_directive
from cilint.jenkins.declarative.checker import Checker, argument_count, is_constant, is_plain, statements, word
from cilint.jenkins.declarative.directives import directive, is_stage_option, rows
from cilint.jenkins.declarative.model import Agent, Input
from cilint.jenkins.step_table import STEP_NAMES, step_info

MOST_PRESERVED_STASHES = 50  # Jenkins' own limit
_INPUT_FIELDS = ("message", "id", "ok", "submitter", "submitterParameter", "parameters")
_OWN_SECTIONS = {"parameters": "parameters", "triggers": "triggers", "pipelineTriggers": "triggers"}


def read_agent(checker: Checker, section: Call) -> Agent:
    if section.closure is None:
        kind = word(section.arguments[0]) if argument_count(section) == 1 and section.arguments else None
        if kind in ("any", "none"):
            return Agent(section, kind)
        checker.refuse(section, "`agent` takes `any`, `none` or a block, such as `agent { label 'gpu' }`.")
        return Agent(section, "")
    inside = checker.body(section, "`label`, `docker`, `dockerfile` or `kubernetes`")
    if len(inside) > 1:
        message = "`agent` holds one type of agent. Settings such as `label` go inside `docker { }` or `node { }`."
        checker.refuse(inside[1], message)
    expected = "`agent { }` expects a type with a value, such as `label 'gpu'`. `any` and `none` take no braces."
    call = checker.call(inside[0], expected) if inside else None
    if call is None:
        return Agent(section, "")
    return Agent(section, "label" if call.name == "node" else call.name, _agent_settings(checker, call))


def _agent_settings(checker: Checker, call: Call) -> dict[str, Node]:
    info = directive("agent", call.name)
    value = checker.sole_argument(call)
    if info is None:
        checker.suspect(call, call.name, "type of agent", rows("agent"))
    if not isinstance(value, Closure):
        if value is None or isinstance(value, MapLiteral):
            return {entry.name or "": entry.value for entry in (value.entries if value else call.named)}
        checker.value(value)
        return {} if call.name == "dockerfile" else {(info and info.default) or "0": value}
    settings = _settings(checker, value)
    if info is None:
        return settings
    for key in statements(value):
        if isinstance(key, Call) and is_plain(key) and key.name not in info.parameters:
            if info.core:
                message = f"A `{call.name}` agent has no setting `{key.name}`"
                checker.unknown(key, key.name, message, info.parameters, settings)
            else:
                checker.suspect(key, key.name, f"setting of a `{call.name}` agent", info.parameters)
    if info.core and info.default and info.default not in settings and settings.keys() <= info.parameters.keys():
        checker.lacks(call, f"A `{call.name}` agent needs `{info.default}`.")
    return settings


def _settings(checker: Checker, block: Closure) -> dict[str, Node]:
    found = {}
    for statement in statements(block):
        if not isinstance(statement, Call):
            checker.refuse(statement, "An agent's setting is a name and a value, with no `=` or `:`: `image 'gcc'`.")
        elif value := checker.sole_argument(statement) or _as_map(statement):
            found[statement.name] = value
            if isinstance(value, Closure):
                _settings(checker, value)
            else:
                checker.value(value)
    return found


def _as_map(call: Call) -> Node | None:
    return MapLiteral(call.named[0].start, call.named[-1].end, call.named) if call.named else None


def check_variable_name(checker: Checker, node: Node, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        checker.refuse(node, f"`{name}` cannot name a variable. Use letters, digits and `_`, with no digit first.")


def read_environment(checker: Checker, section: Call) -> dict[str, Node]:
    found: dict[str, Node] = {}
    seen: dict[str, Node] = {}
    for statement in checker.body(section, "`NAME = 'value'`"):
        key: Node
        if isinstance(statement, Assign) and statement.operator == "=":
            key, name, value = statement.target, word(statement.target), statement.value
        elif isinstance(statement, Declaration) and (declared := statement.variables[0]).value:
            key, name, value = declared, declared.name, declared.value
        else:
            checker.refuse(statement, "`environment` holds only assignments to plain names: `NAME = 'value'`.")
            continue
        if name is None:
            plain = re.fullmatch(r"env\.(\w+)", checker.module.text(key))
            fix = checker.replacing(key, plain[1], "Remove `env.`") if plain else None
            checker.refuse(key, "`environment` assigns to plain names only: `NAME = 'value'`.", fix)
            continue
        check_variable_name(checker, key, name)
        checker.once(seen, name, key, "The variable")
        _check_environment_value(checker, value)
        found[name] = value
    return found


def is_credentials(value: Node) -> bool:
    return isinstance(value, Call) and value.name == "credentials" and is_plain(value)


def _is_quoted(node: Node) -> bool:
    return isinstance(node, String) or is_constant(node)


def _check_environment_value(checker: Checker, value: Node) -> None:
    if isinstance(value, Call) and is_credentials(value):
        for argument in (*value.named[:1], *value.arguments):
            if not _is_quoted(argument):
                _refuse_unquoted(checker, argument, "The identifier in `credentials()` must be a quoted string.")
    elif isinstance(value, Call) or _is_quoted(value):
        checker.value(value)
    else:
        left = value
        while isinstance(left, Binary) and left.operator == "+" and _is_quoted(left.right):
            left = left.left
        if not _is_quoted(left):
            message = "A value in `environment` must be a string, strings joined by `+`, or a call."
            _refuse_unquoted(checker, value, message)


def _refuse_unquoted(checker: Checker, value: Node, message: str) -> None:
    text = checker.module.text(value)
    fixable = (
        "\n" not in text and "${" not in text and text.count("(") == text.count(")") and ":" not in text.split()[0]
    )
    fix = checker.replacing(value, f'"${{{text}}}"', "Put it in a string") if fixable else None
    checker.refuse(value, f'{message} Write an expression as `"${{...}}"`.', fix)


def read_directives(checker: Checker, section: Call, kind: str, in_stage: bool = False) -> list[Call]:
    """The calls in `options`, `triggers` or `parameters`."""
    calls = list(checker.calls(section, f"{'an' if kind == 'option' else 'a'} {kind}"))
    seen: dict[str, Node] = {}
    for call in calls:
        if kind != "parameter":
            checker.once(seen, call.name, call, f"The {kind}")
        info = directive(kind, call.name) or (step_info(call.name) if kind == "option" else None)
        if misplaced := _misplaced(call.name, kind, in_stage):
            checker.refuse(call, misplaced)
            continue
        if info is None:
            wrappers = [name for name in STEP_NAMES if kind == "option" and is_wrapper(name)]
            checker.suspect(call, call.name, kind, [*rows(kind), *wrappers])
        check_directive(checker, call, info)
        if call.name == "preserveStashes":
            _check_build_count(checker, call.argument("buildCount"))
    return calls


def is_wrapper(name: str) -> bool:
    """Whether the step can stand in `options`."""
    info = step_info(name)
    return info is not None and info.takes_body and not (info.core and info.needs_node) and name != "script"


def _misplaced(name: str, kind: str, in_stage: bool) -> str | None:
    if name in BLOCKED_STEPS or name == "node":
        return None  # refused wherever it is an argument, too
    if name in _OWN_SECTIONS and kind == "option":
        return f"`{name}` is not an option. Use the pipeline's `{_OWN_SECTIONS[name]}` section."
    if info := directive(kind, name):
        whole = in_stage and info.core and not is_stage_option(name)
        return f"`{name}` applies to the whole pipeline. Move it to the top-level `options`." if whole else None
    for other in ("option", "trigger", "parameter"):
        if (info := directive(other, name)) and info.core:
            return f"`{name}` belongs in the `{other}s` section."
    step = step_info(name)
    if kind == "option" and step and step.core and not is_wrapper(name):
        return f"The step `{name}` cannot be an option: only steps that take a block and need no workspace can."
    return None


def _check_build_count(checker: Checker, count: Node | None) -> None:
    if count and is_constant(count):
        number = count.value if isinstance(count, Constant) else 0 if isinstance(count, Unary) else None
        if isinstance(number, int) and not 1 <= number <= MOST_PRESERVED_STASHES:
            checker.refuse(count, f"`buildCount` must be from 1 to {MOST_PRESERVED_STASHES}.")


def read_tools(checker: Checker, section: Call) -> list[Call]:
    tools = list(checker.calls(section, "a tool with a version such as `jdk '17'`"))
    for tool in tools:
        if directive("tool", tool.name) is None:
            checker.suspect(tool, tool.name, "tool", rows("tool"))
        if version := checker.sole_argument(tool):
            checker.value(version)
    return tools


def read_libraries(checker: Checker, section: Call) -> list[Node]:
    found = []
    for call in checker.calls(section, "`lib('name')`"):
        if (
            call.name == "lib"
            and argument_count(call) == 1
            and call.arguments
            and not isinstance(call.arguments[0], Call)
        ):
            found.append(call.arguments[0])
        else:
            checker.refuse(call, "`libraries` holds only `lib('name')`, with one string and no block.")
    return found


def read_input(checker: Checker, section: Call) -> Input:
    result = Input(section)
    if section.closure is None:
        checker.refuse(section, "A stage's `input` needs a block: `input { message '...' }`. The step goes in `steps`.")
        return result
    fields = checker.sections(section, _INPUT_FIELDS, [])
    for name, call in fields.items():
        if name == "parameters":
            result.parameters = (
                read_directives(checker, call, "parameter") if statements(call.closure) or not call.closure else []
            )
        elif value := checker.sole_argument(call):
            checker.value(value)
            result.fields[name] = value
    if "message" not in fields:
        checker.lacks(section, "`input` needs a `message`.")
    return result
