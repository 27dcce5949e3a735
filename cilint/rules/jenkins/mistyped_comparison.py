import re
from collections.abc import Iterator

from cilint.groovy.observations import Comparison, Operand
from cilint.ir.pipeline import Parameter
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.steps import Result
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import listed

_LITERAL = r"""true|false|-?\d+|'[^'\\]*'|"[^"\\$]*\""""
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), "true") | dict.fromkeys(("false", "no", "off", "0"), "false")


@rule("mistyped-comparison", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    found: dict[Span, tuple[Operand, Problem]] = {}
    # A helper may get both types, and `x == true || x == 'true'` allows for both.
    fitting: set[tuple[object, int, str]] = set()
    for comparison in context.pipeline.observations.comparisons:
        subject, written = comparison.left, comparison.right
        if not re.fullmatch(_LITERAL, written.span.text):
            subject, written = written, subject
        if not re.fullmatch(_LITERAL, written.span.text) or written.span in found:
            continue
        if problem := _problem(context.pipeline, comparison, subject, written):
            found[written.span] = subject, problem
        elif subject.type != "null":
            fitting.update(_key(subject, lines) for lines in (-1, 0, 1))
    for subject, problem in found.values():
        if _key(subject, 0) not in fitting or _is_result(subject):
            yield problem


def _key(subject: Operand, lines_on: int) -> tuple[object, int, str]:
    return subject.span.source, subject.span.line + lines_on, subject.span.text


def _is_result(subject: Operand) -> bool:
    return subject.span.text in ("currentBuild.result", "currentBuild.currentResult")


def _problem(pipeline: JenkinsPipeline, comparison: Comparison, subject: Operand, written: Operand) -> Problem | None:
    reference = subject.reference
    is_parameter = reference and reference.kind is Kind.PARAMETER and not reference.transforms
    parameter = pipeline.parameters.get(reference.name) if reference and is_parameter else None
    value = written.span.text.strip("'\"")
    mismatch = _mismatch(subject, written.type, value, parameter) if value else None
    if mismatch is None:
        return None
    nature, proper = mismatch
    name = reference.name if reference and subject.span == comparison.span else subject.span.text
    never = "always differs from" if comparison.operator == "!=" else "never equals"
    message = f"`{name}` is {nature}, so it {never} `{written.span.text}`."
    related = (Related(parameter.span, f"declared as a {parameter.type} parameter"),) if parameter else ()
    if name.startswith("!"):
        return Problem(
            f"{message} `!` applies before `{comparison.operator}`: negate the whole comparison.", comparison.span
        )
    if proper is None:
        return Problem(message, comparison.span, related)
    fix = Fix(f"Compare with `{proper}`", (Edit(written.span, proper),))
    return Problem(f"{message} Compare it with `{proper}`.", comparison.span, related, fix)


def _mismatch(subject: Operand, kind: str, value: str, parameter: Parameter | None) -> tuple[str, str | None] | None:
    """What the subject is, if it can never equal the literal, and the literal that was probably meant."""
    flag = _FLAGS.get(value.lower())
    if subject.type == "boolean" and kind == "string":
        return "a boolean", flag
    if subject.type == "number" and kind == "string":
        return "a number", str(int(value)) if re.fullmatch(r"-?[0-9]{1,18}", value) else None
    if subject.type == "string" and parameter and parameter.type == "boolean":
        return None if kind == "string" and value == flag else ("the string 'true' or 'false'", flag and f"'{flag}'")
    if subject.type == "string" and kind in ("boolean", "number"):
        return "a string", f"'{value}'"
    if _is_result(subject) and kind == "string" and value not in (*Result, "null"):
        meant = next((result for result in Result if result.startswith(value.upper()[:4])), None)
        return f"one of {listed(Result)}", meant and f"'{meant}'"
    return None
