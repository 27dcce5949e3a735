from collections.abc import Iterator

from cilint.groovy.nodes import Node, String
from cilint.ir.problems import Problem, Related
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("duplicate-parameter", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        seen: dict[str, Node] = {}
        for call in definition.parameters:
            name = call.argument("name", 0)
            if isinstance(name, String) and name.value and call.name != "separator":
                first = seen.setdefault(name.value, name)
                if first is not name:
                    yield Problem(
                        f"The parameter `{name.value}` is declared twice, and a build gets only one of the two values. "
                        "Rename or remove one.",
                        definition.module.span(name),
                        (Related(definition.module.span(first), "the first is here"),),
                    )
