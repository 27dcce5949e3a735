import re
from collections.abc import Iterator
from functools import cache

from cilint.groovy.comments import CommentedCode, commented_code
from cilint.groovy.nodes import Call, Class, Method, Module, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.jenkins.helpers import accepts, file_helpers, find_unused_helpers, is_directive, outside_mentions
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

MOST_HELPERS_COMPARED = 300

_GROOVY = frozenset(("print", "println", "printf", "sprintf", "evaluate", "use", "with", "call", "run", "pipeline"))
_SHORTEST_DISTINCTIVE_NAME = 7  # below that, a name one letter from a step's is as likely another plugin's


@rule("undefined-helper", Family.UNDEFINED, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    unused = {helper.node for helper in context.analysis(find_unused_helpers)}
    for home, module, calls in _unresolved(context.pipeline):
        calls = [call for call in calls if scopes(module).definition_at(call) not in unused]
        problem = calls and (_commented_out(home, module, calls) or _misspelt(home, module, calls, unused))
        if problem and not _is_supplied(context, module, calls[0]):
            yield problem


def _unresolved(pipeline: JenkinsPipeline) -> Iterator[tuple[Module, Module, list[Call]]]:
    """The calls of each name that a file lacks: that file, the one that holds the calls, and the calls."""
    for (home, name), mentions in outside_mentions(pipeline).items():
        module = mentions[0][0]
        if _lacks(home, name):
            yield home, module, [call for where, call in mentions if where is module and isinstance(call, Call)]
    if any(unread.kind == "library" for unread in pipeline.unread):
        return
    for module in pipeline.modules:
        names = scopes(module)
        for name, uses in names.free.items():
            if _lacks(module, name):
                calls = (use for use in uses if isinstance(use, Call) and not is_directive(module, use))
                yield module, module, [call for call in calls if not isinstance(names.definition_at(call), Class)]


def _lacks(module: Module, name: str) -> bool:
    methods = file_helpers(module).methods
    is_known = name in STEP_NAMES or name in methods or name in _GROOVY or "methodMissing" in methods
    return bool(name) and not is_known and not module.errors


def _is_supplied(context: Context[JenkinsPipeline], module: Module, call: Call) -> bool:
    """By a library's file, a static import, or a closure in a field or the binding."""
    name, modules = call.name, context.pipeline.modules
    if any(scopes(other).values_of(name) or file_helpers(other).global_name == name for other in modules):
        return True
    if call.receiver:
        return any(variable.name == name for other in modules for variable in file_helpers(other).closures)
    folders = (context.project.root / "vars", module.source.path.parent)
    if any(context.project.locate(f"{name}.groovy", folder) for folder in folders):
        return True
    return any(each.static and (each.alias or each.name).endswith((name, "*")) for each in module.imports)


def _commented_out(home: Module, module: Module, calls: list[Call]) -> Problem | None:
    name = calls[0].name
    if name not in (definitions := home.analysis(_commented_definitions)):
        return None
    comment, definition = definitions[name]
    can_restore = definition in comment.module.methods and comment.is_whole(definition)
    return Problem(
        f"`{name}` is commented out, so this call fails when it is reached. Restore the helper or remove the call.",
        module.name_span(calls[0]),
        (Related(home.name_span(definition), "commented out here"), *_others(module, calls)),
        Fix(f"Restore `{name}`", comment.restore(definition))
        if can_restore and not home.root_at(definition.start)
        else None,
    )


def _commented_definitions(module: Module) -> dict[str, tuple[CommentedCode, Method | Variable]]:
    found: dict[str, tuple[CommentedCode, Method | Variable]] = {}
    for comment in commented_code(module):
        found |= {method.name: (comment, method) for method in comment.module.all(Method) if method.body}
        found |= {variable.name: (comment, variable) for variable in file_helpers(comment.module).closures}
    return found


def _misspelt(home: Module, module: Module, calls: list[Call], unused: set[Method | Variable]) -> Problem | None:
    call, methods = calls[0], file_helpers(home).methods
    related = _others(module, calls)
    meant = None
    if len(home.methods) <= MOST_HELPERS_COMPARED:
        uncalled = [method for method in home.methods if method in unused]
        meant = near_miss(call.name, methods) or _renamed_to(call.name, uncalled)
    if meant and any(accepts(method, call) for method in methods[meant]):
        related = (Related(home.name_span(methods[meant][0]), f"`{meant}` is defined here"), *related)
    elif call.receiver or not (meant := _step_meant(call.name)) or not _is_slip(module, call, meant):
        return None
    place = "Nothing here defines" if home is module else f"`{home.source.path.name}` does not define"
    return Problem(
        f"{place} `{call.name}`, so this call fails when it is reached. Did you mean `{meant}`?",
        module.name_span(call),
        related,
        Fix(f"Call `{meant}`", tuple(Edit(module.name_span(each), meant) for each in calls)),
        Severity.WARNING,
    )


def _renamed_to(name: str, uncalled: list[Method]) -> str | None:
    """A helper that nothing calls, whose name is this one with a word added or removed."""
    words = _words(name)
    others = (method.name for method in uncalled)
    return next((each for each in others if len(words & _words(each)) > 1 >= len(words ^ _words(each))), None)


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))


@cache
def _step_meant(name: str) -> str | None:
    ends = name[0].lower(), name[-2:].lower()  # a slip spares one end, and most names share neither with a step
    return near_miss(name, (step for step in STEP_NAMES if ends[0] == step[0].lower() or ends[1] == step[-2:].lower()))


def _is_slip(module: Module, call: Call, step: str) -> bool:
    """Inside the block of a call that cilint does not know, any name may mean something."""
    if re.fullmatch(rf"{step}[A-Z0-9]\w*", call.name):
        return False  # a word was added, as in a library's variant of the step
    if len(step) < _SHORTEST_DISTINCTIVE_NAME and sorted(call.name.lower()) != sorted(step.lower()):
        return False
    outer = next((node for node in module.ancestors(call) if isinstance(node, Call)), None)
    return not outer or (outer.name in STEP_NAMES and bool(outer.closure)) or is_directive(module, outer)


def _others(module: Module, calls: list[Call]) -> tuple[Related, ...]:
    return tuple(Related(module.name_span(call), "also called here") for call in calls[1:6])
