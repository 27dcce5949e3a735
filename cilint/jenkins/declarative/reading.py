"""Finds each `pipeline {}` in a file and reads it, reporting what Jenkins would refuse."""

from collections.abc import Iterator
from typing import NamedTuple

from cilint.groovy.nodes import Call, Module, Node, Try, walk
from cilint.ir.problems import Problem
from cilint.jenkins.declarative import blocks, sections
from cilint.jenkins.declarative.checker import Checker, argument_count, is_plain, statements, word
from cilint.jenkins.declarative.matrix import read_axes, read_excludes
from cilint.jenkins.declarative.model import Definition, Matrix, Scope, Stage
from cilint.jenkins.step_table import STEP_NAMES

_COMMON = ("agent", "environment", "options", "tools", "post", "stages")
PIPELINE_SECTIONS = (*_COMMON, "parameters", "triggers", "libraries")
MATRIX_SECTIONS = (*_COMMON, "when", "input", "axes", "excludes")
STAGE_SECTIONS = (*_COMMON, "when", "input", "steps", "parallel", "matrix", "failFast")
_BODIES = ("steps", "stages", "parallel", "matrix")
_IN_STAGES = {"stage": "Put it in `stages { }`."}
_PIPELINE_ADVICE = {
    **dict.fromkeys(("properties", "jobProperties", "wrappers"), "Use `options`."),
    **dict.fromkeys(("notifications", "postBuild"), "Use `post`."),
    **dict.fromkeys(("when", "input", "steps", "parallel", "matrix", "failFast"), "It belongs in a stage."),
    **_IN_STAGES,
}
_STAGE_ADVICE = {
    **dict.fromkeys(blocks.BEFORE, "It belongs in `when`."),
    **dict.fromkeys(STEP_NAMES, "Steps go in `steps { }`."),
    **dict.fromkeys(("parameters", "triggers", "libraries"), "It belongs directly in `pipeline`."),
    **_IN_STAGES,
}
_MATRIX_ADVICE = {"failFast": "It belongs in the stage around the matrix.", **_IN_STAGES}


class Reading(NamedTuple):
    pipelines: dict[Call, Definition]
    problems: list[Problem]


def read_declarative(module: Module) -> Reading:
    checker = Checker(module)
    calls = [call for call in module.all(Call) if _is_pipeline(call)] if "pipeline" in module.source.text else []
    if not calls:
        return Reading({}, [])
    placed = list(_well_placed(module))
    if not placed:
        for call in _inside_blocks(module.statements):
            checker.refuse(call, "`pipeline` must stand at the top of the file, not inside another block.")
    pipelines = {call: _read_pipeline(checker, call) for call in calls if call in placed or _has_stages(call)}
    # A brace that is never closed makes every later section look misplaced.
    balanced = all(error.end < len(module.source.text.rstrip()) for error in module.errors)
    return Reading(pipelines, checker.problems if balanced else [])


def _is_pipeline(node: Node) -> bool:
    named = isinstance(node, Call) and node.name == "pipeline" and is_plain(node)
    return named and isinstance(node, Call) and node.closure is not None and argument_count(node) == 1


def _has_stages(call: Call) -> bool:
    return any(isinstance(section, Call) and section.name == "stages" for section in statements(call.closure))


def _well_placed(module: Module) -> Iterator[Node]:
    """Where Jenkins looks: among the script's statements, in a `try` around them, and in a library's `call`."""
    for statement in module.statements:
        yield from filter(_is_pipeline, statement.body.statements if isinstance(statement, Try) else [statement])
    for method in module.methods:
        if method.name == "call":
            yield from (
                node for node in walk(method) if isinstance(node, Call) and _is_pipeline(node) and _has_stages(node)
            )


def _inside_blocks(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if _is_pipeline(node):
            yield node
        elif isinstance(node, Call):
            yield from _inside_blocks(statements(node.closure))


def _read_pipeline(checker: Checker, call: Call) -> Definition:
    definition = Definition(call, module=checker.module)
    found = checker.sections(call, PIPELINE_SECTIONS, definition.strays, _PIPELINE_ADVICE)
    _read_scope(checker, definition, found, in_parallel=False)
    if "parameters" in found:
        definition.parameters = sections.read_directives(checker, found["parameters"], "parameter")
    if "triggers" in found:
        definition.triggers = sections.read_directives(checker, found["triggers"], "trigger")
    if "libraries" in found:
        definition.libraries = sections.read_libraries(checker, found["libraries"])
    _require(checker, definition, found, "agent", "stages")
    return definition


def _require(checker: Checker, scope: Scope, found: dict[str, Call], *names: str) -> None:
    for name in names:
        if name not in found and name not in map(word, scope.strays):
            checker.lacks(scope.node, f"`{scope.node.name}` needs the section `{name}`.")


def _read_scope(checker: Checker, scope: Scope, found: dict[str, Call], in_parallel: bool) -> None:
    scope.sections = found
    for name, section in found.items():
        match name:
            case "agent":
                scope.agent = sections.read_agent(checker, section)
            case "environment":
                scope.environment = sections.read_environment(checker, section)
            case "options":
                scope.options = sections.read_directives(checker, section, "option", not isinstance(scope, Definition))
            case "tools":
                scope.tools = sections.read_tools(checker, section)
            case "input":
                scope.input = sections.read_input(checker, section)
            case "when":
                scope.when = blocks.read_when(checker, section)
            case "post":
                scope.post = blocks.read_post(checker, section)
            case "stages":
                scope.stages = _read_stages(checker, section, scope, in_parallel)


def _read_stages(checker: Checker, section: Call, owner: Scope, in_parallel: bool) -> list[Stage]:
    stages = []
    seen: dict[str, Node] = {}
    for node in checker.body(section, "a stage"):
        if not isinstance(node, Call) or not is_plain(node) or node.name != "stage":
            message = f"`{section.name}` holds only `stage('name') {{ ... }}`"
            if isinstance(node, Call) and node.name in STAGE_SECTIONS and node.name != "stages":
                checker.refuse(node, f"{message}. Move `{node.name}` into a stage, or out of `{section.name}`.")
            elif isinstance(node, Call) and node.name == "stage":
                checker.refuse(node, "Groovy chains this `stage` to what comes before it. Start it on a new line.")
            elif isinstance(node, Call) and is_plain(node):
                checker.unknown(node, node.name, message, ["stage"])
            else:
                checker.refuse(node, f"{message}. Build stages in code inside a `script` block.")
        elif len(node.arguments) != 1 or argument_count(node) != 2 or node.closure is None:
            checker.refuse(node, "A stage needs one name and a block: `stage('name') { ... }`.")
        else:
            stages.append(_read_stage(checker, node, in_parallel))
            checker.once(seen, stages[-1].name, node.arguments[0], "The stage")
            continue
        owner.strays.append(node)
    return stages


def _read_stage(checker: Checker, call: Call, in_parallel: bool) -> Stage:
    stage = Stage(call, name=checker.literal(call.arguments[0], "A stage's name"))
    found = checker.sections(call, STAGE_SECTIONS, stage.strays, _STAGE_ADVICE)
    bodies = [section for name, section in found.items() if name in _BODIES]
    if not bodies and not stage.strays:
        checker.lacks(call, "The stage needs one of `steps`, `stages`, `parallel` or `matrix`.")
    for extra in bodies[1:]:
        checker.refuse(extra, "A stage has only one of `steps`, `stages`, `parallel` or `matrix`.", first=bodies[0])
    _read_scope(checker, stage, found, in_parallel)
    if section := found.get("steps"):
        blocks.read_steps(checker, section, in_parallel)
        stage.steps = section.closure
    if section := found.get("failFast"):
        stage.fail_fast = checker.flag(section, next(iter(section.arguments), None), "failFast")
    if section := found.get("parallel"):
        stage.parallel = _read_stages(checker, section, stage, in_parallel=True)
    if section := found.get("matrix"):
        stage.matrix = _read_matrix(checker, section)
    if fan := found.get("parallel") or found.get("matrix"):
        if in_parallel:
            checker.refuse(fan, f"`{fan.name}` cannot be nested in `parallel` or `matrix`.")
        for name in ("agent", "tools"):
            if name in found:
                checker.refuse(found[name], f"A stage that holds `{fan.name}` cannot have `{name}`. Move it inside.")
    return stage


def _read_matrix(checker: Checker, call: Call) -> Matrix:
    matrix = Matrix(call)
    if not checker.body(call, "`axes` and `stages`"):
        return matrix
    found = checker.sections(call, MATRIX_SECTIONS, matrix.strays, _MATRIX_ADVICE)
    _read_scope(checker, matrix, found, in_parallel=True)
    if "axes" in found:
        matrix.axes = read_axes(checker, found["axes"])
    if "excludes" in found:
        matrix.excludes = read_excludes(checker, found["excludes"])
    _require(checker, matrix, found, "axes", "stages")
    return matrix
