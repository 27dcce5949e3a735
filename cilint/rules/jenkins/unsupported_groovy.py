from collections.abc import Iterator

from cilint.groovy.nodes import Call, Class, ListLiteral, MapLiteral, Module, Node, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Severity
from cilint.jenkins.cps import in_non_cps
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

MOST_LIST_ITEMS = 250  # Jenkins' own limits
MOST_MAP_ENTRIES = 125


@rule("unsupported-groovy", Family.INVALID, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for node, what, advice in _refused(module):
            if _is_transformed(module, node):
                message = (
                    f"Jenkins cannot compile {what} in pipeline code. {advice}, or move it into a `@NonCPS` method."
                )
                yield Problem(message, first_line(module.span(node)))


def _refused(module: Module) -> Iterator[tuple[Node, str, str]]:
    for call in module.all(Call):
        if call.operator == "*.":
            yield call, f"`*.{call.name}()`", "Use `collect`"
        elif call.name == "synchronized" and not call.receiver:
            yield call, "`synchronized`", "Use the `lock` step"
    for items in module.all(ListLiteral):
        if len(items.items) > MOST_LIST_ITEMS:
            yield items, f"a list of more than {MOST_LIST_ITEMS} items", "Split it"
    for entries in module.all(MapLiteral):
        if len(entries.entries) > MOST_MAP_ENTRIES:
            yield entries, f"a map of more than {MOST_MAP_ENTRIES} entries", "Split it"


def _is_transformed(module: Module, node: Node) -> bool:
    """Constructors and the values of fields are compiled as plain Groovy."""
    names = scopes(module)
    in_field = any(isinstance(outer, Variable) and names.is_field(outer) for outer in module.ancestors(node))
    return not (in_field or in_non_cps(module, node) or isinstance(names.definition_at(node), Class))
