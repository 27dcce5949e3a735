from collections.abc import Iterator

from cilint.groovy.nodes import Call, Declaration, Jump, Module, Node
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("unreachable-code", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        blocks_seen = set()
        for ending, word in _endings(module) if not module.errors else ():
            statement, siblings = module.statement_of(ending)
            if statement is not ending or siblings[-1] is ending or siblings[0] in blocks_seen:
                continue
            blocks_seen.add(siblings[0])
            if lost := next(filter(_does_something, siblings[siblings.index(ending) + 1 :]), None):
                yield Problem(
                    f"This never runs, because `{word}` leaves the block before it. Move it up or delete it.",
                    first_line(module.span(lost)),
                    (Related(first_line(module.span(ending)), "the block ends here"),),
                )


def _endings(module: Module) -> list[tuple[Node, str]]:
    found: list[tuple[Node, str]] = [(jump, jump.keyword) for jump in module.all(Jump)]
    if "error" not in file_helpers(module).methods:
        found += [(use, "error") for use in scopes(module).uses_of("error") if isinstance(use, Call)]
    return sorted(found, key=lambda ending: ending[0].start)


def _does_something(node: Node) -> bool:
    """A second way out, such as `return` after `error`, is only a habit."""
    if isinstance(node, Declaration):
        return not node.is_field
    return not isinstance(node, Jump) and not (isinstance(node, Call) and node.name == "error")
