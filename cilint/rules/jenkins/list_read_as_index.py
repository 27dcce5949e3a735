from collections.abc import Iterator

from cilint.groovy.nodes import Index, Name
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Severity
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule


@rule("list-read-as-index", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        names, source = scopes(module), module.source
        for index in module.all(Index):
            callee = index.receiver
            if not isinstance(callee, Name) or callee in names.variables or module.statement_of(index)[0] is not index:
                continue
            is_callable = callee.name in STEP_NAMES or callee.name in file_helpers(module).methods
            if is_callable and not any(scopes(other).values_of(callee.name) for other in context.pipeline.modules):
                gap = source.span(callee.end, source.text.index("[", callee.end))
                yield Problem(
                    f"Groovy reads this as an index into a variable `{callee.name}`, not as a call, and fails. "
                    "Put the brackets in parentheses.",
                    source.span(callee.start, gap.end + 1),
                    fix=Fix("Add parentheses", (Edit(gap, "("), Edit(source.span(index.end, index.end), ")"))),
                )
