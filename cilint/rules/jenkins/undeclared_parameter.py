import re
from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Call, String
from cilint.groovy.observations import Read
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.declarative.directives import rows
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss


@rule("undeclared-parameter", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    reads = {read.span: read for read in pipeline.observations.reads if read.through == "params"}
    missing = [read for read in reads.values() if read.name not in pipeline.parameters]
    optional = {read.name for read in missing if _has_fallback(read)}
    commented = _commented_out(pipeline) if missing else {}
    for read in missing:
        if read.name in optional:
            continue
        message = f"`params.{read.name}` is always null, since"
        meant = near_miss(read.name, pipeline.parameters)
        if read.name in commented:
            place, edits = commented[read.name]
            yield Problem(
                f"{message} its declaration is commented out. Restore it, or remove this use.",
                read.span,
                (Related(place, "commented out here"),),
                Fix(f"Restore `{read.name}`", edits) if edits else None,
            )
        elif meant and pipeline.parameters_known:
            related = (Related(pipeline.parameters[meant].span, "declared here"),)
            yield Problem(
                f"{message} it is not declared. Did you mean `{meant}`?", read.span, related, _respell(read, meant)
            )
        elif pipeline.parameters and pipeline.parameters_known and read.span.source is pipeline.source:
            yield Problem(
                f"{message} it is not among the declared parameters. Declare it, or remove this use.", read.span
            )


def _has_fallback(read: Read) -> bool:
    """Whether the code allows for the parameter's absence."""
    source, _, end = read.span
    name = re.escape(read.name)
    guarded_use = rf"\bif\s*\(\s*params\.{name}\s*\).*\n?.*\bparams\.{name}\b"
    tested = re.search(rf"""containsKey\(\s*['"]{name}['"]|{guarded_use}""", source.text)
    return bool(tested or re.match(r"\s*(?:\?[:.]|[=!]=\s*null\b)", source.text[end : end + 40]))


def _respell(read: Read, meant: str) -> Fix | None:
    start = read.span.text.rfind(read.name)
    if start < 0 or not meant.isidentifier():
        return None
    place = Span(read.span.source, read.span.start + start, read.span.start + start + len(read.name))
    return Fix(f"Change to `{meant}`", (Edit(place, meant),))


def _commented_out(pipeline: JenkinsPipeline) -> dict[str, tuple[Span, tuple[Edit, ...]]]:
    """Each parameter that a comment declares, with the edits that restore it if it stands among live ones."""
    found = {}
    for module in pipeline.modules:
        sections = [call for call in module.all(Call) if call.name == "parameters" and call.closure]
        for comment in commented_code(module):
            whole = next((call for call in comment.module.all(Call) if call.name == "parameters"), None)
            for call in comment.module.all(Call):
                name = call.argument("name") if call.name in rows("parameter") else None
                if isinstance(name, String) and name.value:
                    in_section = any(section.start < call.start < section.end for section in sections)
                    restored = call if in_section else whole if whole and whole.closure and not sections else None
                    found[name.value] = first_line(module.span(call)), comment.restore(restored) if restored else ()
    return found
