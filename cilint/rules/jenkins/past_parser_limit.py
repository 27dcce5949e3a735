from collections.abc import Iterator

from cilint.ir.problems import Problem, Severity
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("past-parser-limit", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for error in module.errors:
            if error.limit:
                span = module.source.span(error.start, error.end)
                yield Problem(f"{error.message} Nothing in this file was checked.", span)
