import re
from collections.abc import Iterator

from cilint.ir.pipeline import Parameter
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.declarative.model import Axis, Definition, Matrix, scopes
from cilint.jenkins.lookup import within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import listed, near_miss

_NAMES_NO_CELL = r"(?i)\W*(?:all|any|both|default|auto|none|no|off|skip|disabled?)?\W*"


@rule("value-outside-axis", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        for matrix, _ in scopes(definition):
            if isinstance(matrix, Matrix):
                yield from _in_excludes(definition, matrix)
                yield from _in_comparisons(context.pipeline, definition, matrix)


def _in_excludes(definition: Definition, matrix: Matrix) -> Iterator[Problem]:
    axes = {axis.name: axis for axis in matrix.axes}
    for excluded in (axis for exclude in matrix.excludes for axis in exclude):
        if excluded.name not in axes:
            problem = Problem(f"The matrix has no axis `{excluded.name}`.", definition.module.span(excluded.name_node))
            yield _suggesting(problem, excluded.name, list(axes), problem.span)
            continue
        for value, node in excluded.values.items():
            if value not in axes[excluded.name].values:
                effect = "it spares no cell" if excluded.inverse else "it excludes nothing"
                yield _absent(axes[excluded.name], value, definition.module.span(node), effect)


def _in_comparisons(pipeline: JenkinsPipeline, definition: Definition, matrix: Matrix) -> Iterator[Problem]:
    """Only those written in the matrix, since a helper may serve other values too."""
    extent = definition.module.span(matrix.node)
    by_origin = {node.start: axis for axis in matrix.axes for node in axis.values.values()}
    reported: set[Span] = set()
    for comparison in pipeline.observations.comparisons:
        if not extent.contains(comparison.span) or "ignoreCase" in comparison.span.text:
            continue
        for subject, other in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            origin = subject.origin if subject.origin and extent.contains(subject.origin) else None
            axis = origin and (by_origin.get(origin.start) or by_origin.get(origin.start - 1))
            value = other.literal
            if axis and (selector := re.fullmatch(r"(?:params|env)\.(\w+)", other.span.text)):
                if other.span not in reported and selector[1] in pipeline.parameters:
                    reported.add(other.span)
                    yield from _idle_choices(pipeline.parameters[selector[1]], axis, other.span)
                continue
            if not axis or subject.literal not in axis.values or value is None or value in axis.values:
                continue
            if other.type == "string" and other.span.text.strip("'\"") == value and other.span not in reported:
                reported.add(other.span)
                yield _absent(axis, value, other.span, "this comparison comes out the same in every cell")


def _idle_choices(selector: Parameter, axis: Axis, comparison: Span) -> Iterator[Problem]:
    """The choices that pick no cell, unless code elsewhere names them or they are there to pick none."""
    text = selector.span.source.text
    for choice in selector.choices or ():
        if choice in axis.values or re.fullmatch(_NAMES_NO_CELL, choice):
            continue
        places = list(re.finditer(rf"""(['"]){re.escape(choice)}\1""", text))
        if len(places) == 1:
            span = Span(selector.span.source, *places[0].span())
            problem = _absent(axis, choice, span, f"this choice of `{selector.name}` matches no cell")
            yield problem._replace(related=(*problem.related, Related(comparison, "compared here")), fix=None)


def _absent(axis: Axis, value: str, span: Span, effect: str) -> Problem:
    related = (Related(within(span, axis.name_node), "the axis"),)
    problem = Problem(f"The axis `{axis.name}` has no value `{value}`, so {effect}.", span, related)
    return _suggesting(problem, value, list(axis.values), span)


def _suggesting(problem: Problem, name: str, known: list[str], span: Span) -> Problem:
    meant = near_miss(name, known)
    if meant is None or not re.fullmatch(r"[\w .+/-]+", meant):
        return problem._replace(message=f"{problem.message} Use {listed(known)}." if known else problem.message)
    fix = Fix(f"Change to `{meant}`", (Edit(span, f"'{meant}'"),))
    return problem._replace(message=f"{problem.message} Did you mean `{meant}`?", fix=fix)
