from collections.abc import Iterator

from cilint.groovy.nodes import Call, Closure
from cilint.ir.problems import Problem
from cilint.jenkins.declarative.arguments import suspect_argument
from cilint.jenkins.declarative.checker import MISSPELT, Checker, is_plain
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import step_info
from cilint.rules.rule import Context, Family, rule


@rule(MISSPELT, Family.UNDEFINED)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    """Steps in Scripted code. The reader reports what is in Declarative's own sections."""
    reported = {problem.span for problem in context.pipeline.problems}
    helpers = {method.name for module in context.pipeline.modules for method in module.methods}
    for module in context.pipeline.modules:
        checker = Checker(module)
        for call in module.all(Call):
            if call.named and is_plain(call) and call.name not in helpers and (info := step_info(call.name)):
                for entry in call.named:
                    if entry.name not in info.parameters and not isinstance(entry.value, Closure):
                        suspect_argument(checker, entry, call.named, info)
        yield from (problem for problem in checker.problems if problem.span not in reported)
