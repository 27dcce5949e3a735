from collections.abc import Iterator

from cilint.gitlab.edits import deletion
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.usage import commented_use, dead_templates
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule


@rule("unused-template", Family.UNUSED)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for template, users in context.analysis(dead_templates).items():
        related = tuple(Related(span, "used here, by a template that is itself unused") for span in users[:3])
        if users:
            yield Problem(f"Only unused templates use `{template.name}`. Remove it with them.", template.span, related)
        elif comment := commented_use(context.pipeline, template):
            message = f"Only commented-out code uses the template `{template.name}`. Remove both, or restore that code."
            yield Problem(message, template.span, (Related(comment, "the commented-out use"),))
        else:
            message = (
                f"Nothing extends or refers to the template `{template.name}`, and its leading dot keeps it from "
                "running. Use it or remove it."
            )
            yield Problem(message, template.span, fix=deletion(template.extent, f"Delete `{template.name}`"))
