import re
from collections.abc import Iterator

from cilint.groovy.nodes import Assign, Call, Class, Module, Name, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.jenkins.helpers import file_helpers, is_directive
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

MOST_VARIABLES_COMPARED = 300

# A site, a plugin or a library may well supply a name that is short or in capitals.
_LOOKS_LOCAL = re.compile(r"[a-z][a-z\d]*(?:[A-Z_]\w*)+")
_PLAIN_BLOCKS = ("each", "collect", "inside", "withRegistry")
_GLOBALS = ("env", "params", "scm", "docker", "currentBuild", "manager", "steps", "pullRequest", "it", "out", "this")


@rule("undefined-variable", Family.UNDEFINED)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    for module in pipeline.modules if not pipeline.is_fragment else ():
        names = scopes(module)
        declared: dict[str, list[Variable]] = {}
        for variable in module.all(Variable):
            declared.setdefault(variable.name, []).append(variable)
        if module.errors or len(declared) > MOST_VARIABLES_COMPARED:
            continue
        for name, uses in names.free.items():
            use = uses[0]
            if isinstance(use, Name) and not names.values_of(name) and name not in _GLOBALS:
                problem = _out_of_scope(module, use, declared.get(name, [])) or _misspelt(module, use, declared)
                if problem and not _may_be_supplied(pipeline, module, use):
                    yield problem


def _out_of_scope(module: Module, use: Name, namesakes: list[Variable]) -> Problem | None:
    names = scopes(module)
    ended = (each for each in reversed(namesakes) if names.ends[each] <= use.start)
    variable = next((each for each in ended if names.definition_at(each) is names.definition_at(use)), None)
    if variable is None or not use.name[0].islower():
        return None
    return Problem(
        f"`{use.name}` is local to a block that has ended, so this fails when it is reached. "
        "Declare it before that block.",
        module.span(use),
        (Related(module.name_span(variable), "declared here"),),
    )


def _misspelt(module: Module, use: Name, declared: dict[str, list[Variable]]) -> Problem | None:
    if use.name in declared or not _LOOKS_LOCAL.fullmatch(use.name):
        return None
    names = scopes(module)
    visible = {
        name: variable
        for name, variables in declared.items()
        for variable in variables
        if variable.end <= use.start < names.ends[variable]
        and names.definition_at(variable) is names.definition_at(use)
    }
    if not (meant := near_miss(use.name, visible)) or _is_own_value(module, use, visible[meant]):
        return None
    return Problem(
        f"Nothing defines `{use.name}`, so this fails when it is reached. Did you mean `{meant}`?",
        module.span(use),
        (Related(module.name_span(visible[meant]), f"`{meant}` is declared here"),),
        Fix(f"Read `{meant}`", (Edit(module.span(use), meant),)),
    )


def _is_own_value(module: Module, use: Name, variable: Variable) -> bool:
    """As in `buildType = build_type`, which copies a parameter that the server declares."""
    targets = (outer.target for outer in module.ancestors(use) if isinstance(outer, Assign))
    return any(scopes(module).variables.get(target) is variable for target in targets)


def _may_be_supplied(pipeline: JenkinsPipeline, module: Module, use: Name) -> bool:
    """By the binding, the environment, a library, or the delegate of a block that cilint does not know."""
    name = use.name
    if isinstance(scopes(module).definition_at(use), Class) or name.lower() in map(str.lower, pipeline.parameters):
        return True
    as_environment = re.compile(rf"""(?i)\b(?:env|params)\.{re.escape(name)}\b|['"]{re.escape(name)}['"=]""")
    for other in pipeline.modules:
        if scopes(other).values_of(name) or file_helpers(other).global_name == name:
            return True
        if f"get{name[0].upper()}{name[1:]}" in file_helpers(other).methods:
            return True
        if as_environment.search(other.source.text):
            return True
    if (
        any(each.kind == "library" for each in pipeline.unread)
        and getattr(module.parents[use], "receiver", None) is use
    ):
        return True
    calls = (outer for outer in module.ancestors(use) if isinstance(outer, Call))
    blocks = (call for call in calls if call.closure and call.closure.start < use.start)
    return any(
        call.name not in STEP_NAMES and not is_directive(module, call) and not call.name.startswith(_PLAIN_BLOCKS)
        for call in blocks
    )
