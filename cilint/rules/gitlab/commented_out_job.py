from collections.abc import Iterator

from cilint.gitlab.commented import comment_blocks, commented_jobs
from cilint.gitlab.edits import deletion
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.reading import listed
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule


@rule("commented-out-job", Family.COMMENTED_OUT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    for file in context.pipeline.files:
        for block in comment_blocks(file):
            jobs = commented_jobs(block) if ":\n" in block.text or ": &" in block.text else []
            if not jobs:
                continue
            first, names = jobs[0], listed((job.name for job in jobs), "and", 4)
            kind = "template" if all(job.name.startswith(".") for job in jobs) else "job"
            subject = f"The {kind} {names} is" if len(jobs) == 1 else f"The {kind}s {names} are"
            it = "it" if len(jobs) == 1 else "them"
            yield Problem(
                f"{subject} commented out, so nothing runs or checks {it}. Restore {it}, or delete {it} and let git remember.",
                first.name_span,
                tuple(Related(job.name_span, "also commented out") for job in jobs[1:4]),
                deletion(first.lines._replace(end=jobs[-1].lines.end), "Delete the commented-out code"),
            )
