from collections.abc import Iterator

from cilint.gitlab.expressions import Term
from cilint.gitlab.nodes import Node
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import expressions, terms
from cilint.ir.pipeline import Job
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

MOST_LISTED = 12


@rule("value-outside-matrix", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    if pipeline.is_fragment or not any(job.axes for job in pipeline.jobs):
        return
    users: dict[Node | None, list[Job]] = {}
    for job in pipeline.jobs:
        for clause in pipeline.clauses.get(job.name, ()):
            users.setdefault(clause.node.get("if"), []).append(job)
    for node, whole in expressions(pipeline):
        jobs = users.get(node, [])
        for term in terms(whole) if jobs else ():
            name, value = _compared(term)
            if not all(name in job.axes and not job.unread for job in jobs):
                continue
            values = list(dict.fromkeys(job.axes[name] for job in jobs))
            if value in values or any("$" in each for each in values):
                continue
            meant = near_miss(value, values)
            listed = ", ".join(f'"{each}"' for each in values[:MOST_LISTED]) + ", ..." * (len(values) > MOST_LISTED)
            advice = f'Did you mean "{meant}"?' if meant else "Correct the rule, or add the value."
            matrix = pipeline.definitions[jobs[0].family].get("parallel")
            yield Problem(
                f'`${name}` is never "{value}": the matrix gives it {listed}. {advice}',
                node.text.span_of(term.start, term.end),
                (Related(matrix.span, "the matrix"),) if matrix else (),
            )


def _compared(term: Term) -> tuple[str, str]:
    """The variable and the string that the term compares, or two empty strings."""
    sides = {operand.kind: operand.text for operand in term.operands} if term.kind in ("==", "!=") else {}
    return (sides["variable"][1:], sides["string"][1:-1]) if sides.keys() == {"variable", "string"} else ("", "")
