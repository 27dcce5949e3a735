from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.usage import dead_templates
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.rules.rule import Context, Family, rule


@rule("unused-anchor", Family.UNUSED, Severity.INFO)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    reported = {(template.span.source, template.span.line) for template in context.analysis(dead_templates)}
    for file in context.pipeline.files:
        for anchor in file.anchors if not file.unread else ():
            source, start, end = anchor.span
            if not anchor.uses and (source, anchor.span.line) not in reported:
                before = source.text[start - 2 : start - 1] == " " and source.text[end : end + 1] in ("\n", "")
                written = source.span(start - 1 - before, end + (source.text[end : end + 1] == " "))
                message = f"No alias uses the anchor `&{anchor.name}`, and other files cannot. Remove it."
                yield Problem(message, anchor.span, fix=Fix("Remove the anchor", (Edit(written, ""),)))
