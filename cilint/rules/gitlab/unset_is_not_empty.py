from collections.abc import Iterator

from cilint.gitlab.expressions import Term
from cilint.gitlab.nodes import entries
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import expressions, holders, terms, under, variable_blocks
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.rules.rule import Context, Family, rule

_OFTEN_UNSET = (
    "CI_COMMIT_TAG",
    "CI_COMMIT_BRANCH",
    "CI_OPEN_MERGE_REQUESTS",
    "CI_MERGE_REQUEST_IID",
    "CI_MERGE_REQUEST_ID",
)


@rule("unset-is-not-empty", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    written = [
        (node, list(terms(whole)))
        for node, whole in expressions(pipeline)
        if '""' in node.string or "''" in node.string
    ]
    if not written:
        return
    defined = {
        name
        for block in (*variable_blocks(pipeline), *under(under(holders(pipeline), "parallel"), "matrix"))
        for name, _ in entries(block)
    }
    # Another test in the same file may deal with the unset case.
    with_null = {_compared(term, ("null",)) for _, whole in expressions(pipeline) for term in terms(whole)}
    for node, parts in written:
        names = [term.text for term in parts if term.kind == "variable"]
        for term in parts:
            name = _compared(term, ('""', "''"))
            if not name or name[1:] in defined or name in with_null or names.count(name) > 1:
                continue
            is_certain = name[1:] in _OFTEN_UNSET
            if not is_certain and (
                name.startswith(("$CI_", "$GITLAB_")) or not pipeline.is_complete or pipeline.is_child
            ):
                continue
            better = (
                name if term.kind == "!=" else f"{name} == null" if is_certain else f'({name} == null || {name} == "")'
            )
            span = node.text.span_of(term.start, term.end)
            fix = (
                Fix(f"Write `{better}`", (Edit(span, better),))
                if span.text == node.string[term.start : term.end] and (node.style != '"' or '"' not in better)
                else None
            )
            message = (
                "A variable that is not set is `null`, not an empty string, so this is "
                f"{'true' if term.kind == '!=' else 'false'} when `{name}` is unset. Write `{better}`."
            )
            yield Problem(message, span, fix=fix, severity=None if is_certain or term.kind == "!=" else Severity.INFO)


def _compared(term: Term, values: tuple[str, ...]) -> str | None:
    """The variable that the term compares with one of the values."""
    if term.kind not in ("==", "!=") or not any(operand.text in values for operand in term.operands):
        return None
    return next((operand.text for operand in term.operands if operand.kind == "variable"), None)
