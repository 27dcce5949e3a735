import re
from collections.abc import Iterator

from cilint.groovy.nodes import Binary, Call, Constant, If, Jump, Module, Node, Unary, walk
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Severity
from cilint.jenkins.comments import comment_above
from cilint.jenkins.cps import pauses
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_ADVICE = "Restore the real condition, or delete the code."
_REASON = r"(?m)^[\s/*]*[A-Za-z]+:?(?: +[^\s{}()='\"]+){2,}[\s/*]*$"  # a line of three words or more, and no code


@rule("parked-stage", Family.COMMENTED_OUT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for when in scopes(module).uses_of("when"):
            if isinstance(when, Call) and (cause := _fixed_to(False, when)):
                message = f"This condition is always false, so the stage never runs. {_ADVICE}"
                yield Problem(message, first_line(module.span(cause)), severity=_severity(module, when, when))
        for branch in module.all(If):
            if _constant(False, branch.condition) and (what := _work_in(module, branch.then)):
                message = f"This condition is always false, so the {what} under it never run. {_ADVICE}"
                place = first_line(module.span(branch.condition))
                yield Problem(message, place, severity=_severity(module, branch, branch.condition))


def _severity(module: Module, start: Node, last: Node) -> Severity | None:
    """A reason in a comment above or beside the condition shows that it was set aside on purpose."""
    text = module.source.text
    end = text.find("\n", last.end) % (len(text) + 1)
    beside = (text[first:stop] for first, stop in module.comments if start.start <= first < end)
    said = "\n".join((comment_above(module, start.start), *beside))
    return Severity.INFO if re.search(_REASON, said) else None


def _work_in(module: Module, block: Node) -> str | None:
    steps = {node.name for node in walk(block) if isinstance(node, Call) and node in pauses(module).calls}
    return "stages" if "stage" in steps else "steps" if steps else None


def _fixed_to(outcome: bool, condition: Node) -> Node | None:
    """The part that gives a Declarative condition this outcome, whatever else holds."""
    if isinstance(condition, Call) and condition.name == "equals":
        sides = [entry.value.value for entry in condition.named if isinstance(entry.value, Constant)]
        return condition if len(sides) == 2 and (sides[0] == sides[1]) == outcome else None
    if not isinstance(condition, Call) or not condition.closure or not condition.closure.statements:
        return None
    parts = condition.closure.statements
    if condition.name == "expression":
        first = parts[0]
        value = first.value if isinstance(first, Jump) else first if len(parts) == 1 else None
        return condition if value and _constant(outcome, value) else None
    if condition.name == "not":
        return _fixed_to(not outcome, parts[0])
    if condition.name not in ("when", "allOf", "anyOf"):
        return None
    causes = [_fixed_to(outcome, part) for part in parts]
    one_decides = outcome == (condition.name == "anyOf")
    return next(filter(None, causes), None) if one_decides or all(causes) else None


def _constant(outcome: bool, node: Node) -> bool:
    if isinstance(node, Constant):
        return bool(node.value) == outcome
    if isinstance(node, Unary) and node.operator == "!":
        return _constant(not outcome, node.operand)
    if not isinstance(node, Binary):
        return False
    if node.operator in ("&&", "||"):
        one_decides = outcome == (node.operator == "||")
        return (any if one_decides else all)(_constant(outcome, side) for side in (node.left, node.right))
    if node.operator in ("==", "!=") and isinstance(node.left, Constant) and isinstance(node.right, Constant):
        return ((node.left.value == node.right.value) == (node.operator == "==")) == outcome
    return False
