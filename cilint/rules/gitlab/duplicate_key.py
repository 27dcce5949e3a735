from collections.abc import Iterator

from cilint.gitlab.edits import deletion
from cilint.gitlab.nodes import is_same
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule


@rule("duplicate-key", Family.DATAFLOW)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for file in context.pipeline.files:
        for first, lost, second, kept in file.repeated_keys:
            name = first.string
            # A hidden key that only holds anchors may be repeated, since the anchors outlive it.
            if name.startswith(".") and "&" in first.entry.text:
                continue
            if is_same(lost, kept):
                message, related = (
                    f"`{name}` is here twice with the same value. Remove one.",
                    Related(first.span, "the first"),
                )
                fix = deletion(second.entry, "Delete the repeated key") if "&" not in second.entry.text else None
                yield Problem(message, second.span, (related,), fix, Severity.INFO)
            else:
                message = f"`{name}` is here twice, and GitLab silently drops the first. Merge the two, or rename one."
                yield Problem(message, second.span, (Related(first.span, "this value is dropped"),))
