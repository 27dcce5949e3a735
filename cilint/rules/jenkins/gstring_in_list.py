from collections.abc import Iterator

from cilint.groovy.nodes import Binary, Call, ListLiteral, MapLiteral, Module, Node, String
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("gstring-in-list", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        searches = [(node.left, node.right) for node in module.all(Binary) if node.operator == "in"]
        searches += [
            (call.arguments[0], call.receiver)
            for call in module.all(Call)
            if call.name in ("contains", "containsKey") and call.receiver and call.arguments
        ]
        for sought, collection in searches:
            if isinstance(sought, String) and sought.value is None and _holds_plain_strings(module, collection):
                yield Problem(
                    "An interpolated string never equals a plain one inside a list or map, so this is never found. "
                    "Add `.toString()`.",
                    module.span(sought),
                    fix=Fix("Add `.toString()`", (Edit(module.source.span(sought.end, sought.end), ".toString()"),)),
                )


def _holds_plain_strings(module: Module, collection: Node) -> bool:
    value = scopes(module).only_value(collection)
    if isinstance(value, MapLiteral):
        return bool(value.entries) and all(entry.name is not None for entry in value.entries)
    items = value.items if isinstance(value, ListLiteral) else []
    return bool(items) and all(isinstance(item, String) and item.value is not None for item in items)
