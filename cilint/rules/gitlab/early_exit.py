import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code, Scripts
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import label


@rule("early-exit", Family.MASKED_EXIT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    scripts = context.analysis(Scripts)
    for code in dict.fromkeys(scripts.of(job).code for job in context.pipeline.jobs):
        at = next((n for n, item in enumerate(code.items) if re.fullmatch(r"exit(?: 0)?", item.shown.strip())), None)
        # Items are pasted into one script, so an `if` may open in one and close in another.
        if at is None or not all(script.readable for script, _ in code.parsed[:at]):
            continue
        later = Code(code.items[at + 1 :], code.is_posix).runs
        if work := next((run for run in later if run.purpose.is_work), None):
            yield Problem(
                f"All of a job's items run in one shell, so this ends the job, and it passes without "
                f"{label(work.command.values)}. Remove it, or leave the job out with `rules`.",
                code.items[at].span,
                (Related(work.span, "this never runs"),),
            )
