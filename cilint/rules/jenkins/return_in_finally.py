from collections.abc import Iterator

from cilint.groovy import nodes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("return-in-finally", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for attempt in module.all(nodes.Try):
            if attempt.final and not any(map(_settles_any_failure, attempt.catches)):
                for jump in _returns(attempt.final):
                    yield Problem(
                        "`return` in `finally` discards any failure of the `try` block, and the build carries on. "
                        "Return after the `try` statement.",
                        first_line(module.span(jump)),
                        (Related(first_line(module.span(attempt)), "failures in here are lost"),),
                    )


def _settles_any_failure(catch: nodes.Catch) -> bool:
    """Whether the failure was caught for good, or marked the build, before `finally` runs."""
    inside = list(nodes.walk(catch))
    marks = any(isinstance(node, nodes.Property) and node.name == "result" for node in inside)
    raises = any(
        (isinstance(node, nodes.Jump) and node.keyword == "throw")
        or (isinstance(node, nodes.Call) and node.name == "error")
        for node in inside
    )
    return catch.types in ([], ["Exception"], ["Throwable"]) and (marks or not raises)


def _returns(block: nodes.Node) -> Iterator[nodes.Jump]:
    """Those that leave the block; one in a closure leaves only that."""
    pending = [block]
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Jump) and node.keyword == "return":
            yield node
        elif not isinstance(node, nodes.Closure | nodes.Class):
            pending += nodes.children(node)
