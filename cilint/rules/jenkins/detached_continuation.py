from collections.abc import Iterator

from cilint.groovy.nodes import Unary
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("detached-continuation", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for plus in module.all(Unary):
            if plus.operator != "+" or module.errors:
                continue
            statement, siblings = module.statement_of(plus)
            if statement.start == plus.start and (index := siblings.index(statement)):
                end = siblings[index - 1].end
                sign = module.source.span(plus.start, plus.operand.start)
                edits = (Edit(module.source.span(end, end), " +"), Edit(sign, ""))
                yield Problem(
                    "A line that starts with `+` is a new statement, so it is not added to the line before. "
                    "Put the `+` at the end of that line.",
                    first_line(module.span(statement)),
                    fix=Fix("Move the `+` up", edits) if sign.text.strip() == "+" else None,
                )
