import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import expressions, terms
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule

_MATCHING = {"==": "=~", "!=": "!~"}


@rule("wrong-comparison-operator", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for node, whole in expressions(context.pipeline):
        for term in (each for each in terms(whole) if len(each.operands) == 2):
            left, right = term.operands
            is_pattern = right.kind == "pattern" or (
                right.kind == "string" and re.fullmatch(r"./\^.*/[ismU]*.", right.text)
            )
            if (
                term.kind in _MATCHING
                and is_pattern
                and (at := node.string.find(term.kind, left.end, right.start)) >= 0
            ):
                span, better = node.text.span_of(at, at + 2), _MATCHING[term.kind]
                message = (
                    f"`{term.kind}` does not match a pattern, so this is always "
                    f"{'false' if term.kind == '==' else 'true'}. Write `{better}`."
                )
                yield Problem(message, span, fix=Fix(f"Write `{better}`", (Edit(span, better),)))
            elif (
                term.kind in _MATCHING.values()
                and right.kind == "string"
                and re.search(r"^.(?!/)(\^|.*\.\*|.*\$.$)", right.text)
            ):
                message = (
                    "Without slashes this is no pattern: GitLab tests whether the left side is a part of this text. "
                    "Write it as `/.../`."
                )
                yield Problem(message, node.text.span_of(right.start, right.end))
