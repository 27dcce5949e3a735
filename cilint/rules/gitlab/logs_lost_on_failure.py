import re
from collections.abc import Iterator

from cilint.gitlab.edits import indentation
from cilint.gitlab.nodes import Mapping
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code, Scripts
from cilint.ir.problems import Edit, Fix, Problem
from cilint.ir.steps import Archive
from cilint.ir.text import Text
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose

_LOGS = (
    r"(?i)\.log$|(^|/|[-_])logs?(/|/\*+|/\*\*/\*)?$|junit|(^|/)reports?(/|\.xml|$)|^results(/|\.xml|$)|surefire"
    r"|test[-_]?(results?|reports?|output)|(^"
    r"|/)Testing/Temporary|(^|/)screenshots?\b"
)


def _explain_a_failure(logs: list[Text], archive: Archive, purposes: frozenset[Purpose]) -> bool:
    """A benchmark's reports and a build's products are of no use after a failure, but their logs are."""
    if Purpose.TEST in purposes or (Purpose.BUILD in purposes and len(logs) == len(archive.paths)):
        return True
    runs_a_program = Purpose.BENCHMARK in purposes or (Purpose.SCRIPT in purposes and len(logs) == len(archive.paths))
    return runs_a_program and any("log" in path.shown.lower() for path in logs)


def _tests_cannot_fail(code: Code) -> bool:
    lines = [run.item.shown[run.command.start :].partition("\n")[0] for run in code.runs if run.purpose is Purpose.TEST]
    return bool(lines) and all(re.search(r"\|\| *true\s*$", line) for line in lines)


@rule("logs-lost-on-failure", Family.DATAFLOW)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    for job in pipeline.written_jobs().values():
        artifacts, parts = pipeline.definitions[job.written_name].get("artifacts"), scripts.of(job)
        if not parts.archive or not isinstance(artifacts, Mapping) or "when" in artifacts.values or job.unread:
            continue
        reported = {path.shown for report in parts.reports for path in report.paths}
        logs = [path for path in parts.archive.paths if re.search(_LOGS, path.shown) and path.shown not in reported]
        if logs and _explain_a_failure(logs, parts.archive, parts.code.purposes) and not _tests_cannot_fail(parts.code):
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
