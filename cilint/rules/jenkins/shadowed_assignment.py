import re
from collections.abc import Iterator

from cilint.groovy.nodes import Assign, Module, Property
from cilint.ir.problems import Problem, Related
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("shadowed-assignment", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        module = definition.module
        writes: dict[str, list[Assign]] = {}
        for node in module.all(Assign):
            if isinstance(node.target, Property) and word(node.target.receiver) == "env":
                writes.setdefault(node.target.name, []).append(node)
        for scope, _ in scopes(definition) if writes else ():
            for name, declared in scope.environment.items():
                for write in writes.get(name, ()):
                    if scope.node.start < write.start < scope.node.end and _matters(
                        module, write, name, scope.node.end
                    ):
                        yield Problem(
                            f"`environment` sets `{name}` too, and wins, so later steps here do not see this value. "
                            "Remove it from `environment`, or use `withEnv`.",
                            first_line(module.span(write)),
                            (Related(first_line(module.span(declared)), "this value stays"),),
                        )


def _matters(module: Module, write: Assign, name: str, end: int) -> bool:
    """Whether later code or a process may read the value. `env.X = X` only passes it on to an upstream build."""
    if module.text(write.value).strip('"${}').removeprefix("env.") == name:
        return False
    reading = re.compile(rf"\b{re.escape(name)}\b(?!\s*=[^=])|\b(?:sh|bat|pwsh|powershell)\b")
    return bool(reading.search(module.source.text, write.end, end))
