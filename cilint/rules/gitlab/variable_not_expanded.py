import re
from collections.abc import Iterator

from cilint.gitlab.expressions import Term, parse
from cilint.gitlab.nodes import Node, Scalar, entries, flattened
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.variables import value_node
from cilint.gitlab.written import expressions, terms, variable_blocks
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule

_VARIABLE = r"\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})"


@rule("variable-not-expanded", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    policies = {
        (word, policy): None
        for job in pipeline.definitions.values()
        for word in ("only", "except")
        if (policy := job.get(word))
    }
    for word, policy in policies:
        yield from _in_policy(word, policy)
    for node, term in expressions(pipeline):
        yield from _in_expression(node, term)
    for block in variable_blocks(pipeline):
        for name, definition in entries(block):
            value = value_node(definition)
            if isinstance(value, Scalar) and "${" in value.string and not definition.get("expand"):
                for use in re.finditer(r"(?<!\$)\$\{\w+(?::?[-+=?]|[#%/^,:])[^}]*\}", value.string):
                    message = (
                        f"No shell expands a variable's value, so the runner turns `{use[0]}` into nothing. "
                        f"Work out `{name}` in the script."
                    )
                    yield Problem(message, value.text.span_of(*use.span()))


def _in_policy(word: str, policy: Node) -> Iterator[Problem]:
    refs = policy.get("refs") or (policy if policy.depth == 1 else None)
    for key, node in (("changes", policy.get("changes")), ("refs", refs)):
        for each in flattened(node):
            if isinstance(each, Scalar) and (use := re.search(_VARIABLE, each.string)):
                effect = "changes to those files are never seen" if key == "changes" else "it matches no branch or tag"
                other = "rules:changes" if key == "changes" else "rules:if"
                message = (
                    f"GitLab does not expand `{use[0]}` under `{word}:{key}`, so {effect}. Use `{other}`, which does."
                )
                yield Problem(message, each.text.span_of(*use.span()))


def _in_expression(node: Scalar, whole: Term) -> Iterator[Problem]:
    for term in terms(whole):
        use = re.search(_VARIABLE if term.kind == "string" else rf"(?<!\\){_VARIABLE}", term.text)
        if not use or term.kind not in ("string", "pattern"):
            continue
        span = node.text.span_of(term.start, term.end)
        if term.kind == "pattern":
            yield Problem(
                f"A rule does not expand `{use[0]}` inside a pattern. Put the whole pattern in a variable.", span
            )
        elif use[0] == term.text[1:-1]:
            bare = "$" + use[0].strip("${}")
            mended = node.string[: term.start] + bare + node.string[term.end :]
            fix = (
                Fix("Remove the quotes", (Edit(span, bare),))
                if span.text == term.text and isinstance(parse(mended), Term)
                else None
            )
            yield Problem(
                f"In quotes, `{use[0]}` is plain text to a rule and not the variable. Write `{bare}` without them.",
                span,
                fix=fix,
            )
        else:
            yield Problem(
                f"A rule does not expand `{use[0]}` inside a string. Compare with a variable or a pattern.", span
            )
