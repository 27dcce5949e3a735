import re
from collections.abc import Iterator

from cilint.gitlab.edits import indentation
from cilint.gitlab.nodes import Mapping
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose

_LOGS = (
    r"(?i)\.log$|(^|/|[-_])logs?(/|/\*+|/\*\*/\*)?$|junit|(^|/)reports?(/|\.xml|$)|^results(/|\.xml|$)|surefire"
    r"|test[-_]?(results?|reports?|output)|(^"
    r"|/)Testing/Temporary|(^|/)screenshots?\b"
)


@rule("logs-lost-on-failure", Family.DATAFLOW)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    for job in {job.family or job.name: job for job in pipeline.jobs}.values():
        artifacts, parts = pipeline.definitions[job.family or job.name].get("artifacts"), scripts.of(job)
        if not parts.archive or not isinstance(artifacts, Mapping) or "when" in artifacts.values or job.unread:
            continue
        reported = {path.shown for report in parts.reports for path in report.paths}
        logs = [path for path in parts.archive.paths if re.search(_LOGS, path.shown) and path.shown not in reported]
        if logs and (
            Purpose.TEST in parts.code.purposes
            or (Purpose.BUILD in parts.code.purposes and len(logs) == len(parts.archive.paths))
        ):
            key = artifacts.keys["paths"].span
            starts_line = not key.source.line(key.line)[: len(indentation(key))].strip()
            is_block = starts_line and not re.search(r"[{,]\s*$", key.source.text[max(0, key.start - 200) : key.start])
            fix = Fix(
                "Keep them after a failure too",
                (Edit(key._replace(end=key.start), f"when: always\n{indentation(key)}"),),
                True,
            )
            message = (
                "Artifacts are kept only when the job passes, so these logs are gone when they are needed. "
                "Add `when: always`."
            )
            yield Problem(message, logs[0].span, fix=fix if is_block else None)
