from collections.abc import Iterator

from cilint.groovy.nodes import Assign, Binary, Constant, If, Jump, Module, Node, Property, String, Unary
from cilint.ir.problems import Edit, Fix, Problem
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.declarative.when import leaf_conditions
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_TESTS = ("==", "!=", "<", ">", "<=", ">=", "=~", "==~", "in")
_IGNORED = "Only the last value of `expression` counts, so this test is ignored. Join the tests with `&&` or `||`."


@rule("discarded-condition", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        for scope, _ in scopes(definition):
            for call in leaf_conditions(scope.when.conditions if scope.when else []):
                if call.name == "expression" and call.closure and call.closure.statements:
                    *earlier, last = call.closure.statements
                    for statement in filter(_only_tests, earlier):
                        yield Problem(_IGNORED, first_line(definition.module.span(statement)))
                    yield from _never_tested(definition.module, last.value if isinstance(last, Jump) else last)
    for module in context.pipeline.modules:
        for branch in module.all(If):
            yield from _never_tested(module, branch.condition)


def _only_tests(node: Node) -> bool:
    if isinstance(node, Binary) and node.operator in ("&&", "||"):
        return _only_tests(node.right)
    negation = isinstance(node, Unary) and node.operator == "!"
    reads = isinstance(node, Property) and word(node.receiver) in ("params", "env")
    return negation or reads or (isinstance(node, Binary) and node.operator in _TESTS)


def _never_tested(module: Module, condition: Node | None) -> Iterator[Problem]:
    if isinstance(condition, Assign) and condition.operator == "=" and isinstance(condition.value, String | Constant):
        between = module.source.span(condition.target.end, condition.value.start)
        fix = Fix("Compare with `==`", (Edit(between, " == "),)) if between.text.strip() == "=" else None
        yield Problem("This assigns and does not compare. Write `==`.", module.span(condition), fix=fix)
    elif isinstance(condition, String) and condition.value is None and _reads_like_a_test(condition):
        yield Problem("This test is inside a string, which is always true. Remove the quotes.", module.span(condition))
    elif isinstance(condition, Binary) and condition.operator == "||":
        left, right = condition.left, condition.right
        while isinstance(left, Binary) and left.operator == "||":
            left = left.right
        if isinstance(left, Binary) and left.operator == "==" and isinstance(right, String) and right.value:
            test = f"{module.text(left.left)} == {module.text(right)}"
            fix = (
                Fix("Repeat the comparison", (Edit(module.span(right), test),))
                if isinstance(left.right, String)
                else None
            )
            message = f"A string after `||` is not compared with anything, and is always true. Write `{test}`."
            yield Problem(message, module.span(right), fix=fix)


def _reads_like_a_test(string: String) -> bool:
    return any(operator in getattr(piece, "value", "") for piece in string.pieces for operator in ("==", "!="))
