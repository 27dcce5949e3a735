import re
from collections.abc import Iterator

from cilint.groovy.nodes import Assign, Property
from cilint.ir.problems import Problem, Related
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import Definition, scopes
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("shadowed-assignment", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        writes = [
            (node, node.target.name)
            for node in definition.module.all(Assign)
            if isinstance(node.target, Property) and word(node.target.receiver) == "env"
        ]
        for scope, _ in scopes(definition) if writes else ():
            for write, name in writes:
                declared = scope.environment.get(name)
                inside = scope.node.start < write.start < scope.node.end
                exports = (
                    word(write.value) == name or definition.module.text(write.value).strip('"${}') == f"env.{name}"
                )
                if declared and inside and not exports and _is_read(definition, name, write.end, scope.node.end):
                    yield Problem(
                        f"`environment` sets `{name}` too, and wins, so later steps here do not see this value. "
                        "Remove it from `environment`, or use `withEnv`.",
                        first_line(definition.module.span(write)),
                        (Related(first_line(definition.module.span(declared)), "this value stays"),),
                    )


def _is_read(definition: Definition, name: str, start: int, end: int) -> bool:
    """Whether later code mentions it, or the environment of a process may carry it."""
    later = definition.module.source.text[start:end]
    return bool(re.search(rf"\b{re.escape(name)}\b(?!\s*=[^=])|\b(?:sh|bat|pwsh|powershell)\b", later))
