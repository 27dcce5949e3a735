from collections.abc import Iterator

from cilint.gitlab.commented import comment_blocks, commented_runs
from cilint.gitlab.edits import deletion
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import listed

_SHORTEST_REASON = 4  # words. A reason above the code shows that it was set aside on purpose.


@rule("commented-out-job", Family.COMMENTED_OUT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    blocks = (block for file in context.pipeline.files for block in comment_blocks(file) if ":" in block.text)
    for jobs in (run for block in blocks for run in commented_runs(block)):
        first, names = jobs[0], listed((job.name for job in jobs), "and", 4)
        kind = "template" if all(job.name.startswith(".") for job in jobs) else "job"
        subject, it = (f"The {kind} {names} is", "it") if len(jobs) == 1 else (f"The {kind}s {names} are", "them")
        yield Problem(
            f"{subject} commented out, so nothing runs or checks {it}. "
            f"Restore {it}, or delete {it} and let git remember.",
            first.name_span,
            tuple(Related(job.name_span, "also commented out") for job in jobs[1:4]),
            deletion(first.lines._replace(end=jobs[-1].lines.end), "Delete the commented-out code"),
            Severity.INFO if len(first.prose.split()) >= _SHORTEST_REASON else None,
        )
