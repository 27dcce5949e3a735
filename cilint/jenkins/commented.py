"""What commented-out code means in a pipeline."""

from cilint.groovy.comments import CommentedCode
from cilint.groovy.nodes import Call, Module, Node, String, walk
from cilint.ir.problems import Edit, Fix
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.step_table import STEP_NAMES


def is_documentation(module: Module, comment: CommentedCode, node: Node) -> bool:
    """Whether the code shows how to use something: it is introduced so, or stands above a library's definitions."""
    return comment.is_example(node) or (not module.root_at(comment.span.start) and file_helpers(module).is_open)


def stages_in(module: Module, comment: CommentedCode) -> list[Call]:
    """The outermost stages. A `stage(...) {` line alone does not count, since its steps still run."""
    found: list[Call] = []
    for call in comment.module.all(Call):
        is_stage = call.name == "stage" and call.arguments and isinstance(call.arguments[0], String)
        if is_stage and call.closure and not (found and call.start < found[-1].end):
            inside = (node for node in walk(call.closure) if isinstance(node, Call))
            if any(comment.is_whole(call) or (node.name in STEP_NAMES and comment.is_whole(node)) for node in inside):
                found.append(call)
    return [] if found and is_documentation(module, comment, found[0]) else found


def deletion(comment: CommentedCode, first: Node, last: Node) -> Fix | None:
    """Deletes the commented statements that hold the nodes, unless a helper would go with them."""
    first, last = (comment.module.root_at(node.start) or node for node in (first, last))
    extent = comment.extent(first, last)
    if any(extent.start <= method.start < extent.end for method in comment.module.methods):
        return None
    return Fix("Delete the commented-out code", (Edit(extent.whole_lines(), ""),))
