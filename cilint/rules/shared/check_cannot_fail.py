import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import Inventory, inventory_of
from cilint.analysis.scripts.located import Located
from cilint.ir import steps as ir
from cilint.ir.pipeline import Job, Pipeline, Platform
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import ASKED, Ran
from cilint.shell.formatters import formats, shows_changes
from cilint.shell.purposes import label, purpose

_MEANT_TO_CHECK = re.compile(r"(?i)check|lint|verif|validat|style|format|fmt|test")
_MEANT_TO_CHANGE = re.compile(r"(?i)fix|apply|auto|update|checkout")
_MAY_FORMAT = re.compile(r"format|fmt|black|isort|prettier|yapf|git diff|exit-zero")
_HARMLESS = frozenset(("echo", "printf", "cat", "cd", "ls", "true", "tee", "popd", "find", "rm", "xargs"))


def _only_reports(ran: Ran) -> bool:
    return not ran.captured and bool(formats(ran.words) or shows_changes(ran.words))


def _may_judge(ran: Ran) -> bool:
    if not ran.words or _only_reports(ran) or ran.words[:2] == ("git", "status"):
        return ran.captured
    return ran.captured or ran.words[0] not in _HARMLESS


def _is_used_later(inventory: Inventory, job: Job, where: Located) -> bool:
    """Whether anything after the script could look at the files that it changed."""
    if inventory.platform is Platform.GITLAB:
        return any(isinstance(step, ir.Archive | ir.Report) for step, _ in ir.walk(job.steps))
    own = {step for step, _ in ir.walk(job.steps)}
    for site in inventory.sites.all[where.site.order + 1 :]:
        if site.step in own and not isinstance(site.step, ir.Echo | ir.Block):
            return True
        if isinstance(site.step, ir.Shell) and re.search(r"git (?:diff|status|commit)", site.step.items[0].shown):
            return True
    return False


@rule("check-cannot-fail", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    scripts = {where.step: where for where in inventory.steps if where.is_posix and _MAY_FORMAT.search(where.text)}
    for job in context.pipeline.jobs if scripts else ():
        if not _MEANT_TO_CHECK.search(" ".join((job.name, *job.path[-1:]))) or _MEANT_TO_CHANGE.search(job.name):
            continue
        for where in (scripts[step] for step, _ in ir.walk(job.steps) if step in scripts):
            reports = [ran for ran in where.ran if _only_reports(ran)]
            if not reports or where.step.capture or where.step.status_ignored:
                continue
            first, last = reports[0], reports[-1]
            before = [ran for ran in where.ran if ran.command.start < first.command.start]
            after = [ran for ran in where.ran if ran.command.start > first.command.start]
            is_checked = any(purpose(ran.words).is_verdict for ran in before) or any(map(_may_judge, after))
            if is_checked or first.fate is ASKED or _is_used_later(inventory, job, where):
                continue
            if not formats(first.words) and not re.search(r"(?i)check|verif", job.name):
                continue
            spans = [where.span_of(ran.command.start, ran.command.end) for ran in (first, last)]
            what = (
                "`git diff` only prints the changes"
                if shows_changes(last.words)
                else f"{label(formats(last.words))} succeeds whatever it finds"
            )
            yield Problem(
                f"This check cannot fail: {what}. End it with `git diff --exit-code`, or use the tool's checking mode.",
                spans[1],
                (Related(spans[0], "This succeeds whether or not it changes a file."),) if first is not last else (),
            )
