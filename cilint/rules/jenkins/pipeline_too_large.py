from collections.abc import Iterator

from cilint.ir.problems import Problem, Severity
from cilint.ir.steps import Stage, walk
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

MANY_STAGES = 80


@rule("pipeline-too-large", Family.GROOVY, Severity.INFO)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        module = definition.module
        written = {stage.node.start for stage, _ in scopes(definition)}
        count = sum(
            isinstance(step, Stage) and step.span.source is module.source and step.span.start in written
            for step, _ in walk(context.pipeline.flow)
        )
        if count >= MANY_STAGES:
            yield Problem(
                f"With {count} stages, counting each matrix cell's, this block may be near the size at which Jenkins "
                'fails with "Method too large". Generate repeated stages in a `script` block, or split the pipeline.',
                first_line(module.span(definition.node)),
            )
