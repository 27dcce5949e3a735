"""What commented-out code means in a pipeline."""

from cilint.groovy.comments import CommentedCode
from cilint.groovy.nodes import Block, Call, Labeled, Module, Node, walk
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.step_table import STEP_NAMES


def is_documentation(module: Module, comment: CommentedCode, node: Node) -> bool:
    """Whether the code shows how to use something: it is introduced so, or stands above a library's definitions."""
    return comment.is_example(node) or (not module.root_at(comment.span.start) and file_helpers(module).is_open)


def stages_in(module: Module, comment: CommentedCode) -> list[tuple[Node, str]]:
    """The outermost stages and parallel branches, with their titles.

    A `stage(...) {` line alone does not count, since its steps still run.
    """
    tree = comment.module
    candidates: list[tuple[Node, Node, str]] = [
        (call, call.closure, tree.text(call.arguments[0]).strip("'\""))
        for call in tree.all(Call)
        if call.name == "stage" and call.arguments and call.closure
    ]
    branches = [node for node in tree.statements if isinstance(node, Labeled) and isinstance(node.statement, Block)]
    if branches and scopes(module).uses_of("parallel"):
        candidates += [(branch, branch.statement, branch.name) for branch in branches]
    found: list[tuple[Node, str]] = []
    for stage, body, title in sorted(candidates, key=lambda candidate: candidate[0].start):
        calls = (node for node in walk(body) if isinstance(node, Call))
        is_outermost = not found or found[-1][0].end <= stage.start
        if is_outermost and any(comment.is_whole(call if call.name in STEP_NAMES else stage) for call in calls):
            found.append((stage, title))
    return [] if found and is_documentation(module, comment, found[0][0]) else found


def deletion(comment: CommentedCode, first: Node, last: Node) -> Fix | None:
    """Deletes the commented statements that hold the nodes, unless a helper would go with them."""
    first, last = (comment.module.root_at(node.start) or node for node in (first, last))
    extent = comment.extent(first, last)
    if any(extent.start <= method.start < extent.end for method in comment.module.methods):
        return None
    return Fix("Delete the commented-out code", (Edit(extent.whole_lines(), ""),))
