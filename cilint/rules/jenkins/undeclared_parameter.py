import re
from collections import Counter
from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Call, String, walk
from cilint.groovy.observations import Read
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.source import Source, Span
from cilint.jenkins.declarative.directives import rows
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

_ASKS_IF_PRESENT = r"""containsKey\(\s*['"](\w+)['"]|\bif\s*\(\s*params\.(\w+)\s*\).{0,200}\n?.{0,200}\bparams\.\2\b"""


@rule("undeclared-parameter", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    reads = {read.span: read for read in pipeline.observations.reads if read.name not in pipeline.parameters}
    defined = {read.name for read in reads.values() if read.declared}
    # A variable may come from anywhere, so one counts only in a guard, and only if it looks like a parameter.
    in_guards = _offsets_in_when(pipeline) if reads else set()
    missing = [
        read
        for span, read in reads.items()
        if read.through == "params" or (read.name not in defined and (span.source, span.start) in in_guards)
    ]
    if not missing:
        return
    optional = {read.name for read in missing if _has_fallback(read)}
    optional |= {
        one or other for source in pipeline.sources for one, other in re.findall(_ASKS_IF_PRESENT, source.text)
    }
    commented, words = _commented_out(pipeline), Counter(re.findall(r"\w+", pipeline.source.text))
    for read in missing:
        if read.name not in optional and (problem := _problem(pipeline, read, commented.get(read.name), words)):
            yield problem


def _offsets_in_when(pipeline: JenkinsPipeline) -> set[tuple[Source, int]]:
    return {
        (definition.module.source, node.start)
        for definition in pipeline.definitions
        for scope, _ in scopes(definition)
        for node in walk(scope.when.conditions if scope.when else [])
    }


def _problem(
    pipeline: JenkinsPipeline, read: Read, comment: tuple[Span, tuple[Edit, ...]] | None, words: Counter[str]
) -> Problem | None:
    direct = read.through == "params"
    message = f"`params.{read.name}` is always null, since" if direct else f"`{read.name}` is not set, since"
    if comment:
        place, edits = comment
        return Problem(
            f"{message} its declaration is commented out. Restore it, or remove this use.",
            read.span,
            (Related(place, "commented out here"),),
            Fix(f"Restore `{read.name}`", edits) if edits else None,
        )
    meant = near_miss(read.name, pipeline.parameters) if pipeline.parameters_known else None
    # Variables ignore case, and one that is written twice is probably meant.
    if meant and (direct or (words[read.name] == 1 and read.name.lower() != meant.lower())):
        related = (Related(pipeline.parameters[meant].span, "declared here"),)
        return Problem(
            f"{message} it is not declared. Did you mean `{meant}`?", read.span, related, _respell(read, meant)
        )
    complete = pipeline.parameters_known and not any(unread.kind == "library" for unread in pipeline.unread)
    if direct and complete and read.span.source is pipeline.source:
        message = f"`params.{read.name}` is not among the declared parameters, so it is null unless the job's own"
        severity = None if _decides(pipeline, read) else Severity.INFO
        return Problem(
            f"{message} configuration adds it. Declare it, or remove this use.", read.span, severity=severity
        )
    return None


def _decides(pipeline: JenkinsPipeline, read: Read) -> bool:
    """A null that is tested fails in silence. One that is only passed on would have been noticed by now."""
    seen = pipeline.observations
    operands = [*(test.operand for test in seen.tests), *(side for each in seen.comparisons for side in each[2:4])]
    is_tested = any(each.span.contains(read.span) or each.origin == read.span for each in operands)
    return is_tested or (read.span.source, read.span.start) in _offsets_in_when(pipeline)


def _has_fallback(read: Read) -> bool:
    source, _, end = read.span
    return bool(re.match(r"\s*(?:\?[:.]|[=!]=\s*null\b)", source.text[end : end + 40]))


def _respell(read: Read, meant: str) -> Fix | None:
    start = read.span.text.rfind(read.name)
    if start < 0 or not meant.isidentifier():
        return None
    place = Span(read.span.source, read.span.start + start, read.span.start + start + len(read.name))
    return Fix(f"Change to `{meant}`", (Edit(place, meant),))


def _commented_out(pipeline: JenkinsPipeline) -> dict[str, tuple[Span, tuple[Edit, ...]]]:
    """Each parameter that a comment declares, with the edits that restore it if it stands among live ones."""
    found: dict[str, tuple[Span, tuple[Edit, ...]]] = {}
    declaration = rf"""\b(?:{"|".join(rows("parameter"))})\(\s*name:\s*['"](\w+)['"](?!,\s*value:)"""
    for module in pipeline.modules:
        for start, end in module.comments:  # an item of a list, with its comma, does not parse by itself
            for match in re.compile(declaration).finditer(module.source.text, start, end):
                found[match[1]] = module.source.span(*match.span()), ()
        sections = [call for call in module.all(Call) if call.name == "parameters" and call.closure]
        for comment in commented_code(module):
            whole = next((call for call in comment.module.all(Call) if call.name == "parameters"), None)
            for call in comment.module.all(Call):
                name = call.argument("name") if call.name in rows("parameter") else None
                if isinstance(name, String) and name.value and not call.argument("value"):
                    in_section = any(section.start < call.start < section.end for section in sections)
                    restored = call if in_section else whole if whole and whole.closure and not sections else None
                    found[name.value] = first_line(module.span(call)), comment.restore(restored) if restored else ()
    return found
