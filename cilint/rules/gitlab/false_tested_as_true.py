from collections.abc import Iterator

from cilint.gitlab.expressions import Term
from cilint.gitlab.nodes import Scalar, entries
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import expressions, variable_blocks
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.rules.rule import Context, Family, rule

_MEANT_AS_FALSE = ("false", "no", "off", "0")


@rule("false-tested-as-true", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    switched_off = {
        name: value
        for name, node in entries(pipeline.keyword("variables"))
        if isinstance(value := node.get("value") or node, Scalar) and value.string.lower() in _MEANT_AS_FALSE
    }
    for block in variable_blocks(pipeline) if switched_off else ():
        for name, node in entries(block):
            if isinstance(node, Scalar) and not node.string:
                switched_off.pop(name, None)  # emptied, so the test can go both ways
    for node, whole in expressions(pipeline) if switched_off else ():
        for term in _tested_for_truth(whole):
            default = switched_off.get(term.text[1:])
            if default is None or node.string.count(term.text) > 1:
                continue
            span, better = node.text.span_of(term.start, term.end), f'{term.text} != "{default.string}"'
            can_edit = span.text == term.text and node.style != '"' and "!$" not in node.string.replace(" ", "")
            yield Problem(
                f'Any text counts as true, so `{term.text}` holds although it is "{default.string}". Write `{better}`.',
                span,
                (Related(default.span, "its value"),),
                Fix(f"Write `{better}`", (Edit(span, better),)) if can_edit else None,
            )


def _tested_for_truth(term: Term) -> Iterator[Term]:
    if term.kind == "variable":
        yield term
    elif term.kind in ("&&", "||", "!"):
        for operand in term.operands:
            yield from _tested_for_truth(operand)
