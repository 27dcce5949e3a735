from collections.abc import Iterator

from cilint.groovy.nodes import Call, Node
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import Definition, Scope, Stage, scopes
from cilint.jenkins.declarative.when import leaf_conditions
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("variable-not-yet-set", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    unset: dict[str, set[Span]] = {}
    for read in pipeline.observations.reads if pipeline.definitions else ():
        if not read.declared and read.through != "params":
            unset.setdefault(read.name, set()).add(read.span)
    for definition in pipeline.definitions:
        for scope, around in scopes(definition):
            for name, (node, where) in _set_later(scope).items():
                if name in pipeline.parameters or any(name in _set_later(outer) for outer in around):
                    continue
                for section, span in _early_reads(definition, scope, name, unset.get(name, set())):
                    yield Problem(
                        f"`{section.name}` is evaluated before {where}, so `{name}` is not set yet. "
                        + ("Test it in the `when` of the `matrix`." if "axes" in where else "Set it further out."),
                        span,
                        (Related(first_line(definition.module.span(node)), "set here"),),
                    )


def _set_later(scope: Scope) -> dict[str, tuple[Node, str]]:
    axes = scope.matrix.axes if isinstance(scope, Stage) and scope.matrix else []
    of_axes = {axis.name: (axis.name_node, "the axes of its matrix") for axis in axes}
    return of_axes | {name: (value, "the `environment` beside it") for name, value in scope.environment.items()}


def _early_reads(definition: Definition, scope: Scope, name: str, reads: set[Span]) -> Iterator[tuple[Call, Span]]:
    # Docker's arguments and a pod's YAML are not checked, since a machine may well set the same name.
    label = scope.agent and (scope.agent.settings.get("label") or scope.agent.settings.get("image"))
    if scope.agent and label:
        yield from ((scope.agent.node, span) for span in reads if definition.module.span(label).contains(span))
    if scope.when:
        found = {span for span in reads if definition.module.span(scope.when.node).contains(span)}
        for call in leaf_conditions(scope.when.conditions):
            if call.name == "environment" and word(call.argument("name")) == name and not _assigned(definition, name):
                found = {span for span in found if not definition.module.span(call).contains(span)}
                found.add(definition.module.span(call))
        yield from ((scope.when.node, span) for span in found)


def _assigned(definition: Definition, name: str) -> bool:
    return f"env.{name} =" in definition.module.source.text
