from collections.abc import Iterator

from cilint.groovy.nodes import Call, Method
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.helpers import Helper, find_helpers, find_unused_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_MEANT_TO_BE_IGNORED = ("_", "unused", "ignore", "dummy")


@rule("unused-argument", Family.UNUSED)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    unused = {helper.node for helper in context.analysis(find_unused_helpers)}
    for helper in context.analysis(find_helpers):
        if helper.node in unused or helper.module.errors or _signature_is_imposed(helper):
            continue
        module = helper.module
        ignored = [
            argument
            for argument in helper.parameters
            if not scopes(module).uses_of(argument) and not argument.name.startswith(_MEANT_TO_BE_IGNORED)
        ]
        if ignored:
            names = " or ".join(f"`{argument.name}`" for argument in ignored)
            others = [Related(module.name_span(argument), "not read either") for argument in ignored[1:]]
            calls = [Related(where.name_span(call), "called here") for where, call in helper.mentions[:1]]
            yield Problem(
                f"`{helper.name}` never reads {names}, so what callers pass has no effect. "
                f"Use or remove {'them' if others else 'it'}.",
                module.name_span(ignored[0]),
                (*others, *calls),
            )


def _signature_is_imposed(helper: Helper) -> bool:
    """A callback, a stub or a hook of Groovy's takes what it is given."""
    if not all(isinstance(mention, Call) for _, mention in helper.mentions):
        return True
    node = helper.node
    if not isinstance(node, Method):
        return False
    if node.name == "call" and all(parameter.value for parameter in node.parameters):
        return True  # a library's step that takes options only to look like the others
    is_stub = not node.body or not node.body.statements
    return is_stub or node.name in ("main", "methodMissing", "propertyMissing")
