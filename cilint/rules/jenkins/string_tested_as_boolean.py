import re
from collections.abc import Iterator

from cilint.groovy.nodes import Cast, Property
from cilint.groovy.observations import Operand
from cilint.ir.pipeline import Parameter
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.text import Hole
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("string-tested-as-boolean", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    found: dict[Span, Problem] = {}
    for operand, _, _ in context.pipeline.observations.tests:
        if operand.type != "string" or operand.span in found:
            continue
        texts = [text for _, text in operand.text.alternatives()] if operand.text else []
        holes = [text.pieces[0] for text in texts if len(text.pieces) == 1]
        references = [operand.reference, *(hole.reference for hole in holes if isinstance(hole, Hole))]
        names = [each.name for each in references if each and each.kind is Kind.PARAMETER and not each.transforms]
        flags = [each for name in names if (each := context.pipeline.parameters.get(name)) and _holds_a_flag(each)]
        says_false = operand.literal == "false" or any(text.literal == "false" for text in texts)
        if (flags or says_false) and not _tests_presence(operand.span):
            found[operand.span] = _problem(operand, flags[0] if flags else None)
    yield from found.values()
    for module in context.pipeline.modules:
        for cast in module.all(Cast):
            parameter = context.pipeline.parameters.get(module.text(cast.value).removeprefix("env."))
            if (
                cast.type.lower() == "boolean"
                and isinstance(cast.value, Property)
                and parameter
                and _holds_a_flag(parameter)
            ):
                message = "A cast takes every string but the empty one as true, even 'false'. Use `toBoolean()`."
                yield Problem(message, module.span(cast))


def _holds_a_flag(parameter: Parameter) -> bool:
    values = parameter.choices or (parameter.default and parameter.default.literal,)
    return "false" in values or (parameter.choices is None and "true" in values)


def _tests_presence(span: Span) -> bool:
    """Whether the value is looked at again right after, as in `env.X && env.X.toBoolean()` or `env.X ?: 'false'`."""
    after = span.source.text[span.end : span.end + 200]
    name = re.escape(span.text.rpartition(".")[2].strip("\"'${}"))
    again = rf"\b{name}\b[}}\"']*\s*(?:\??\.\w|[=!]=|as\b)|(?:parseBoolean|valueOf)\([\w.]*{name}|=\s*[\w.]*\b{name}\b"
    again += rf"|\breturn +[\w.]*\b{name}\b"
    return bool(re.match(r"\s*\?:", after) or re.search(again, "\n".join(after.split("\n")[:2])))


def _problem(operand: Operand, parameter: Parameter | None) -> Problem:
    written = operand.span.text
    message = f"`{written}` is a string here, and Groovy takes the string 'false' as true."
    direct = parameter and re.fullmatch(
        rf"""(?:"\$\{{?)?(?:env\.|params\.)?{re.escape(parameter.name)}(?:\}}?")?""", written
    )
    if parameter and parameter.type == "boolean" and direct:
        proper = f"params.{parameter.name}"
    else:
        proper = f"({written} == 'true')" if re.fullmatch(r"[\w.]+", written) else ""
    related = (Related(parameter.span, f"declared as a {parameter.type} parameter"),) if parameter else ()
    if not proper:
        return Problem(f"{message} Compare it with 'true'.", operand.span, related)
    text, (_, start, end) = operand.span.source.text, operand.span
    stands_alone = text[:start].rstrip()[-1:] in "({" and text[end:].lstrip()[:1] in ")}"
    proper = proper.strip("()") if stands_alone else proper
    fix = Fix(f"Change to `{proper}`", (Edit(operand.span, proper),))
    return Problem(f"{message} Test `{proper.strip('()')}`.", operand.span, related, fix)
