from collections.abc import Iterator

from cilint.groovy.nodes import Interpolation, Labeled, Module, Name, Node, Property, String
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_OF_STRINGS = ("bytes", "chars", "class", "empty", "blank", "length", "size")


@rule("misread-interpolation", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for hole in module.all(Interpolation):
            before = Span(module.source, hole.start, hole.start)
            inside = hole.expression
            if isinstance(inside, Labeled):
                is_quoted = getattr(module.parents[hole], "quote", "").startswith('"')
                yield Problem(
                    f"Groovy evaluates this itself and takes `{inside.name}:` for a label, so the shell's "
                    "operator is not applied. Write `\\$` to leave it to the shell.",
                    module.span(hole),
                    fix=Fix("Leave it to the shell", (Edit(before, "\\"),)) if is_quoted else None,
                )
            elif not hole.braces and (member := _member_of_text(context.pipeline, module, inside)):
                meant = module.text(member.receiver)
                yield Problem(
                    f"Groovy reads `.{member.name}` as a property of the string `{meant}`, and fails. "
                    f"Write `${{{meant}}}.{member.name}`.",
                    module.span(hole),
                    fix=Fix("Add braces", (Edit(module.span(member.receiver), f"{{{meant}}}"),)),
                )


def _member_of_text(pipeline: JenkinsPipeline, module: Module, node: Node) -> Property | None:
    while isinstance(node, Property):
        if node.name not in _OF_STRINGS and _is_text(pipeline, module, node.receiver):
            return node
        node = node.receiver
    return None


def _is_text(pipeline: JenkinsPipeline, module: Module, node: Node) -> bool:
    names = scopes(module)
    if isinstance(node, Property):
        return module.text(node.receiver) in ("env", "params") and node.receiver not in names.variables
    if not isinstance(node, Name):
        return False
    if variable := names.variables.get(node):
        return variable.type == "String" or isinstance(names.only_value(node), String)
    if values := names.values_of(node.name):
        return all(isinstance(value, String) for value in values)
    return node.name in pipeline.parameters or node.name in ("BUILD_NUMBER", "BUILD_ID", "BRANCH_NAME", "JOB_NAME")
