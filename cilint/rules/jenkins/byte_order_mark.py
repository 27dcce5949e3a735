from collections.abc import Iterator

from cilint.ir.problems import Problem, Severity
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("byte-order-mark", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for source in context.pipeline.sources:
        if source.has_byte_order_mark:
            yield Problem(
                "The file starts with a byte order mark, which Groovy takes for part of a name, so its first statement "
                "fails. Save it as UTF-8 without the mark.",
                source.span(0, min(1, len(source.text))),
            )
