from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.ir.problems import Problem
from cilint.jenkins.commented import deletion, stages_in
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("commented-out-stage", Family.COMMENTED_OUT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for comment in commented_code(module):
            if stages := stages_in(module, comment):
                first, title = stages[0]
                more = len(stages) - 1
                subject = f"The stage `{title}` and {more} more are" if more else f"The stage `{title}` is"
                them = "them" if more else "it"
                yield Problem(
                    f"{subject} commented out, and no run shows that. Restore {them}, put {them} behind a condition, "
                    f"or delete {them}.",
                    first_line(comment.module.span(first)),
                    fix=deletion(comment, first, stages[-1][0]),
                )
