import re
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Declaration, Method, Module, Name, Property, Variable, walk
from cilint.groovy.scopes import Use, scopes
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.source import Span
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule

_FROM_JENKINS = (
    r"env|params|scm|docker|currentBuild|manager|steps|pullRequest|HOME|PATH|USER|WORKSPACE\w*"
    r"|(?:BRANCH|BUILD|CHANGE|GIT|JOB|NODE|STAGE|TAG|JENKINS)_(?:NAME|NUMBER|ID|URL|TAG|COMMIT|BRANCH|TARGET|HOME)"
)


@rule("script-variable-in-method", Family.UNDEFINED, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        names = scopes(module)
        for declaration in module.statements if module.methods and not module.errors else ():
            for variable in declaration.variables if isinstance(declaration, Declaration) else ():
                uses = [use for use in names.uses_of(variable.name) if isinstance(names.definition_at(use), Method)]
                uses = [use for use in uses if isinstance(use, Name) or _is_closure_call(module, use)]
                if uses and (problem := _problem(context.pipeline, module, variable, uses)):
                    yield problem


def _is_closure_call(module: Module, call: Call) -> bool:
    file = file_helpers(module)
    is_closure = any(variable.name == call.name for variable in file.closures)
    return is_closure and call.name not in file.methods and call.name not in STEP_NAMES


def _problem(pipeline: JenkinsPipeline, module: Module, variable: Variable, uses: list[Use]) -> Problem | None:
    names, name = scopes(module), variable.name
    if not any(scopes(other).values_of(name) for other in pipeline.modules):
        if _may_come_from_environment(pipeline, module, variable):
            return None
        effect, severity = "so this fails when it is reached", None
    elif not any(map(names.is_read, uses)) and names.uses_of(variable) and len(names.values_of(variable)) <= 1:
        effect, severity = "so this sets another variable of that name", Severity.WARNING
    else:
        return None
    return Problem(
        f"A method cannot see `{name}`, which is local to the script, {effect}. "
        "Pass it in, or declare it with `@Field`.",
        module.name_span(uses[0]),
        (Related(module.name_span(variable), "declared here"),),
        _make_field(module, variable),
        severity,
    )


def _may_come_from_environment(pipeline: JenkinsPipeline, module: Module, variable: Variable) -> bool:
    """A name that nothing binds is looked up among the environment variables."""
    if variable.name in pipeline.parameters or re.fullmatch(_FROM_JENKINS, variable.name):
        return True
    if any(variable.name.lower() in other.analysis(_environment_names) for other in pipeline.modules):
        return True
    names = scopes(module)
    writes = (use for use in names.uses_of(variable) if not names.is_read(use))
    return any(getattr(outer, "name", "") == "environment" for use in writes for outer in module.ancestors(use))


def _environment_names(module: Module) -> set[str]:
    """Names that are written as a step would set them, or as `env.X` would read them. Case does not count there."""
    spellings = re.findall(r"""\b(?:env|params)\.(\w+)|['"](\w+)=|:\s*['"](\w+)['"]""", module.source.text)
    return {"".join(groups).lower() for groups in spellings}


def _make_field(module: Module, variable: Variable) -> Fix | None:
    """A field is set before the script starts, when no step can run and no other variable exists."""
    if variable.value and any(isinstance(node, Name | Call | Property) for node in walk(variable.value)):
        return None
    declaration = module.parents[variable]
    if not isinstance(declaration, Declaration) or len(declaration.variables) > 1 or declaration.annotations:
        return None
    is_imported = any(each.name in ("groovy.transform.Field", "groovy.transform.*") for each in module.imports)
    start = Span(module.source, declaration.start, declaration.start)
    return Fix("Declare it with `@Field`", (Edit(start, "@Field " if is_imported else "@groovy.transform.Field "),))
