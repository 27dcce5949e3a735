from collections.abc import Iterator

from cilint.groovy.nodes import Binary, Block, Call, Closure, Module, Name, New, Node, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related, Severity
from cilint.jenkins.cps import in_non_cps, pauses, routine_of
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_PARSERS = {
    "JsonSlurper": "Use `readJSON`",
    "XmlSlurper": "Take out the strings that you need",
    "XmlParser": "Take out the strings that you need",
}
_RESULT = "a result of"  # common in pipelines that work, since their server does not save at each step
_CONVERTED = ("boolean", "Boolean", "String")


@rule("unserializable-across-step", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    if "PERFORMANCE_OPTIMIZED" in context.pipeline.source.text:  # with which variables are not saved at each step
        return
    for module in context.pipeline.modules:
        for value, what, advice in _unserializable(module):
            holder = scopes(module).holder(value)
            if holder and not in_non_cps(module, value) and (pause := _pause_while_held(module, holder, value)):
                yield Problem(
                    f"`{holder.name}` holds {what} while a step runs. Jenkins cannot save that, and can fail the build "
                    f"with NotSerializableException. {advice}, or move this into a `@NonCPS` method.",
                    module.name_span(holder),
                    (Related(module.name_span(pause), "Jenkins saves every variable here"),),
                    severity=Severity.INFO if what.startswith(_RESULT) else None,
                )


def _unserializable(module: Module) -> Iterator[tuple[Node, str, str]]:
    matcher = "a regex Matcher", "Set it to null before the step"
    yield from ((node, *matcher) for node in module.all(Binary) if node.operator == "=~")
    for created in module.all(New):
        if parser := _parser(created):
            yield created, f"a parser (`{parser}`)", "Do not keep it in a variable"
    for call in module.all(Call):
        if call.name == "matcher" and call.receiver and len(call.arguments) == 1:
            yield call, *matcher
        elif call.name in ("parse", "parseText") and call.receiver:
            parser = _parser(scopes(module).only_value(call.receiver))
            if parser and parser != "XmlParser":  # whose nodes can be saved
                yield call, f"{_RESULT} `{parser}`", _PARSERS[parser]


def _parser(node: Node) -> str | None:
    name = node.type.rpartition(".")[2] if isinstance(node, New) else None
    return name if name in _PARSERS else None


def _pause_while_held(module: Module, holder: Variable | Name, value: Node) -> Call | None:
    names = scopes(module)
    key = names.key(holder)
    if isinstance(key, Variable) and key.type in _CONVERTED:
        return None
    block = next((outer for outer in module.ancestors(value) if isinstance(outer, Block | Closure)), None)
    end = block.end if block else len(module.source.text)
    end = min(end, next((use.start for use in names.uses_after(key, value.end) if not names.is_read(use)), end))
    routine = routine_of(module, value)
    return next((call for call in pauses(module).between(value.end, end) if routine_of(module, call) is routine), None)
