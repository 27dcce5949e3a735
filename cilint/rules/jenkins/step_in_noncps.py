from collections.abc import Iterator

from cilint.groovy.nodes import Call, Method, Module, walk
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.cps import is_non_cps, pauses
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("step-in-noncps", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for method in filter(is_non_cps, module.all(Method)):
            calls = [node for node in walk(method.body or ()) if isinstance(node, Call) and _is_cps(module, node)]
            if calls:
                yield Problem(
                    f"A `@NonCPS` method cannot call `{calls[0].name}`: `{method.name}` ends at that call, with the "
                    "wrong result. Call it from ordinary pipeline code.",
                    module.name_span(calls[0]),
                    (Related(module.name_span(method), "marked `@NonCPS`"),),
                )


def _is_cps(module: Module, call: Call) -> bool:
    helpers = file_helpers(module).methods.get(call.name)
    if helpers and not call.receiver and call not in scopes(module).variables:
        return not any(map(is_non_cps, helpers))
    return call in pauses(module).calls
