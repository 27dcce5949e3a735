import re
from collections.abc import Iterator

from cilint.groovy.observations import Comparison, Operand
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_WRITTEN = r"""(?P<quote>['"]?)(?P<value>(?i:true|false)|-?\d+)(?P=quote)"""


@rule("mistyped-comparison", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    found: dict[Span, tuple[Comparison, Operand, Operand]] = {}
    # A helper may get both types, and `x == true || x == 'true'` allows for both.
    fitting: set[tuple[object, int, str]] = set()
    for comparison in context.pipeline.observations.comparisons:
        for subject, written in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            if written.type in ("string", "boolean", "number") and re.fullmatch(_WRITTEN, written.span.text):
                if {subject.type, written.type} in ({"string", "boolean"}, {"string", "number"}):
                    found.setdefault(written.span, (comparison, subject, written))
                elif subject.type != "null":
                    fitting.update(_key(subject, lines) for lines in (-1, 0, 1))
                break
    for comparison, subject, written in found.values():
        if _key(subject, 0) not in fitting:
            yield _problem(context.pipeline, comparison, subject, written)


def _key(subject: Operand, lines_on: int) -> tuple[object, int, str]:
    return subject.span.source, subject.span.line + lines_on, subject.span.text


def _problem(pipeline: JenkinsPipeline, comparison: Comparison, subject: Operand, written: Operand) -> Problem:
    value = written.span.text.strip("'\"")
    is_flag = value.lower() in ("true", "false")
    proper = f"'{value}'" if subject.type == "string" else value.lower() if is_flag else str(int(value))
    if subject.type == "boolean" and not is_flag:
        proper = "false" if int(value) == 0 else "true"
    never = "always differs from" if comparison.operator == "!=" else "never equals"
    message = f"`{subject.span.text}` is a {subject.type}, so it {never} the {written.type} `{written.span.text}`."
    reference = subject.reference
    parameter = pipeline.parameters.get(reference.name) if reference and reference.kind is Kind.PARAMETER else None
    related = (Related(parameter.span, f"declared as a {parameter.type} parameter"),) if parameter else ()
    fix = Fix(f"Compare with `{proper}`", (Edit(written.span, proper),))
    return Problem(f"{message} Compare it with `{proper}`.", comparison.span, related, fix)
