import re
from collections.abc import Iterator

from cilint.analysis.sites import AFTER_FAILURE, Site, Sites, sites_of
from cilint.analysis.work import Work, throws, work_of
from cilint.groovy.nodes import Constant
from cilint.ir import steps as ir
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.jenkins.lookup import Lookup, first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose

_LEAVE_EVIDENCE = (Purpose.TEST, Purpose.BENCHMARK)
_LOGS = r"(?i)\.log\b|\blogs?/|junit|surefire|test[-_]?(?:results?|reports?|output)|\bTesting/"
_RESULTS = rf"{_LOGS}|\.[tc]sv\b|results?\b|reports?\b|perf|bench|tuning"
_STATUS_MAY_BE_IGNORED = (
    r"\||set \+e|exit 0|(?i:failure\.?ignore|ignoreFailures)|--fail-never|\s-fn\b|\s-i\b|--nostatusrc|exit.?code|\bif\b"
)


@rule("results-lost-on-failure", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites = context.analysis(sites_of)
    keepers = [(step, site) for step, site in sites.of(ir.Report) if step.format == "junit"] + sites.of(ir.Archive)
    kept = {
        (type(step), path.shown.rpartition("/")[2])
        for step, site in keepers
        if _survives_failure(site) and not getattr(step, "only_if_successful", False)
        for path in step.paths
    }
    reported: set[tuple[Site, type]] = set()  # of several steps after one test, the first stands for all
    for step, site in keepers:
        paths = " ".join(path.shown for path in step.paths if (type(step), path.shown.rpartition("/")[2]) not in kept)
        if not paths:
            continue
        if isinstance(step, ir.Archive) and step.only_if_successful:
            yield from _only_if_successful(context, step, site, paths)
        elif (isinstance(step, ir.Report) or re.search(_LOGS, paths)) and (test := _test_before(sites, site)):
            if (test.site, type(step)) in reported:
                continue
            reported.add((test.site, type(step)))
            what = "the test results are not recorded" if isinstance(step, ir.Report) else "these logs are not archived"
            place = "`post { always { ... } }`" if context.pipeline.is_declarative else "a `finally` block"
            yield Problem(
                f"When `{test.command}` fails, this step is skipped and {what}. Move it to {place}.",
                first_line(step.span),
                (Related(first_line(test.span), "a failure here skips it"),),
                severity=None if test.purpose in _LEAVE_EVIDENCE else Severity.INFO,
            )


def _survives_failure(site: Site) -> bool:
    return any(clause in AFTER_FAILURE for clause in site.clauses)


def _test_before(sites: Sites, keeper: Site) -> Work | None:
    """The last work before the step on its machine, if that is a test whose failure skips the step."""
    if keeper.clauses not in ([], ["success"]):
        return None
    machine = keeper.around(ir.OnMachine)
    top = list(keeper.outward())[-1]
    for order in range(keeper.order - 1, top.order, -1):
        site = sites.all[order]
        if site.step is machine or isinstance(site.step, ir.Report | ir.Unstash):
            return None
        works = [] if site.runs_beside(keeper) or site.around(ir.OnMachine) is not machine else work_of(site)
        if works and isinstance(step := site.step, ir.Shell):
            test = next((work for work in works if work.purpose in _LEAVE_EVIDENCE), None)
            # Whatever runs just before `junit` wrote the results, but may not fail when a test does.
            if test is None and isinstance(keeper.step, ir.Report) and keeper.around(ir.Stage) is site.around(ir.Stage):
                test = works[-1]
            stops = step.errexit or "\n" not in step.items[0].shown.strip()
            certain = stops and throws(step) and not re.search(_STATUS_MAY_BE_IGNORED, step.items[0].shown)
            follows = isinstance(keeper.step, ir.Report) or keeper.condition == site.condition
            return test if certain and follows and not site.is_caught(before=keeper) else None
    return None


def _only_if_successful(
    context: Context[JenkinsPipeline], step: ir.Archive, site: Site, paths: str
) -> Iterator[Problem]:
    earlier = context.analysis(sites_of).of(ir.Parallel)
    fast = next((each for each, at in earlier if each.fail_fast and at.order < site.order), None)
    related: tuple[Related, ...] = ()
    if "failure" in site.clauses or "unsuccessful" in site.clauses:
        message = "This runs only after a failure, when `onlyIfSuccessful` archives nothing."
    elif fast and re.search(_RESULTS, paths):
        message = "With `onlyIfSuccessful` and fail-fast, one failing branch loses the results of them all."
        related = (Related(first_line(fast.span), "these branches stop at the first failure"),)
    elif _survives_failure(site) and re.search(_LOGS, paths):
        message = "`onlyIfSuccessful` drops these logs when the build fails, which is when they are needed."
    else:
        return
    entry = context.analysis(Lookup).argument(step.span, "onlyIfSuccessful")
    place = within(step.span, entry) if entry else first_line(step.span)
    if _survives_failure(site) and entry and isinstance(entry.value, Constant):
        fix = Fix("Archive after a failure too", (Edit(within(place, entry.value), "false"),), safe=True)
        yield Problem(f"{message} Set it to false.", place, related, fix)
    else:
        yield Problem(
            f"{message} Archive without it, in each branch's `finally` or `post {{ always }}`.", place, related
        )
