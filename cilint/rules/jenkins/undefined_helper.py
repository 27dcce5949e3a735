from collections.abc import Iterator
from functools import cache

from cilint.groovy.comments import CommentedCode, commented_code
from cilint.groovy.nodes import Call, Class, Method, Module, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.jenkins.helpers import accepts, file_helpers, is_directive, names_a_library
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

_GROOVY = frozenset(("print", "println", "printf", "sprintf", "evaluate", "use", "with", "call", "run", "pipeline"))
_SHORTEST_DISTINCTIVE_NAME = 7  # below that, a name one letter from a step's is as likely another plugin's


@rule("undefined-helper", Family.UNDEFINED, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    if names_a_library(pipeline):
        return
    for module in pipeline.modules:
        for name, calls in _unknown_calls(module).items():
            problem = _commented_out(module, calls) or _misspelt(module, calls)
            if problem and not _is_supplied(context, module, name):
                yield problem


def _unknown_calls(module: Module) -> dict[str, list[Call]]:
    names, methods = scopes(module), file_helpers(module).methods
    if module.errors or "methodMissing" in methods:
        return {}
    found = {}
    for name, uses in names.free.items():
        if name not in STEP_NAMES and name not in methods and name not in _GROOVY:
            calls = [use for use in uses if isinstance(use, Call) and not isinstance(names.definition_at(use), Class)]
            if calls := [call for call in calls if not is_directive(module, call)]:
                found[name] = calls
    return found


def _is_supplied(context: Context[JenkinsPipeline], module: Module, name: str) -> bool:
    """By a library's file, a static import, or a closure in the binding."""
    folders = (context.project.root / "vars", module.source.path.parent)
    if any(context.project.locate(f"{name}.groovy", folder) for folder in folders):
        return True
    if any(each.static and (each.alias or each.name).endswith((name, "*")) for each in module.imports):
        return True
    return any(
        scopes(other).values_of(name) or file_helpers(other).global_name == name for other in context.pipeline.modules
    )


def _commented_out(module: Module, calls: list[Call]) -> Problem | None:
    name = calls[0].name
    for comment in (comment for comment in commented_code(module) if name in comment.span.text):
        definitions: list[Method | Variable] = [*comment.module.all(Method), *file_helpers(comment.module).closures]
        for definition in definitions:
            if definition.name == name and getattr(definition, "body", True) and not comment.is_example(definition):
                related = (Related(comment.module.name_span(definition), "commented out here"), *_others(module, calls))
                message = f"`{name}` is commented out, so this call fails when it is reached."
                advice = "Restore the helper or remove the call."
                fix = _restoration(module, comment, definition)
                return Problem(f"{message} {advice}", module.name_span(calls[0]), related, fix)
    return None


def _restoration(module: Module, comment: CommentedCode, definition: Method | Variable) -> Fix | None:
    if (
        module.root_at(comment.span.start)
        or definition not in comment.module.methods
        or not comment.is_whole(definition)
    ):
        return None
    return Fix(f"Restore `{definition.name}`", comment.restore(definition))


def _misspelt(module: Module, calls: list[Call]) -> Problem | None:
    name, methods = calls[0].name, file_helpers(module).methods
    related = _others(module, calls)
    if (meant := near_miss(name, methods)) and any(accepts(method, calls[0]) for method in methods[meant]):
        related = (Related(module.name_span(methods[meant][0]), f"`{meant}` is defined here"), *related)
    elif not (meant := _step_meant(name)) or not _is_slip(module, calls[0], meant):
        return None
    return Problem(
        f"Nothing here defines `{name}`, so this call fails when it is reached. Did you mean `{meant}`?",
        module.name_span(calls[0]),
        related,
        Fix(f"Call `{meant}`", tuple(Edit(module.name_span(call), meant) for call in calls)),
        Severity.WARNING,
    )


@cache
def _step_meant(name: str) -> str | None:
    ends = name[0].lower(), name[-2:].lower()  # a slip spares one end, and most names share neither with a step
    return near_miss(name, (step for step in STEP_NAMES if ends[0] == step[0].lower() or ends[1] == step[-2:].lower()))


def _is_slip(module: Module, call: Call, step: str) -> bool:
    """Inside the block of a call that cilint does not know, any name may mean something."""
    if len(step) < _SHORTEST_DISTINCTIVE_NAME and sorted(call.name.lower()) != sorted(step.lower()):
        return False
    outer = next((node for node in module.ancestors(call) if isinstance(node, Call)), None)
    return not outer or (outer.name in STEP_NAMES and bool(outer.closure)) or is_directive(module, outer)


def _others(module: Module, calls: list[Call]) -> tuple[Related, ...]:
    return tuple(Related(module.name_span(call), "also called here") for call in calls[1:6])
