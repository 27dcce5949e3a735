import re
from collections.abc import Iterator

from cilint.analysis.sites import Site, sites_of
from cilint.analysis.work import Work, judged_later, weightiest, work_of
from cilint.groovy.nodes import Constant
from cilint.ir import steps as ir
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.jenkins.fates import Fate, fate_of
from cilint.jenkins.lookup import Lookup, first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("dropped-status", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites, lookup = context.analysis(sites_of), context.analysis(Lookup)
    shells = [
        site
        for step, site in sites.of(ir.Shell)
        if step.capture and step.capture.status and not _cannot_fail(step) and _is_dropped(lookup, site, step.capture)
    ]
    builds = [
        site
        for step, site in sites.of(ir.Downstream)
        if not step.propagates and _is_dropped(lookup, site, step.capture)
    ]
    # Each build of a dispatcher reports for itself, and which of them count is its author's choice.
    dispatches = len(builds) > 1 or len(sites.of(ir.Downstream)) > 2
    for site in (*shells, *builds):
        work = None if site.clauses else weightiest(work_of(site))
        is_build = isinstance(site.step, ir.Downstream)
        if work and not _is_left_to_the_caller(lookup, site) and (is_build or not judged_later(sites, work)):
            problem = _problem(lookup, site, work)
            yield problem._replace(severity=Severity.INFO) if is_build and dispatches else problem


def _cannot_fail(step: ir.Shell) -> bool:
    return bool(re.search(r"(?:\btrue|\bexit 0)$", step.items[-1].shown.rstrip()[-10:]))


def _is_left_to_the_caller(lookup: Lookup, site: Site) -> bool:
    """`returnStatus: !strict` is a switch, and whoever turns it asks for failures to be ignored."""
    entry = lookup.argument(site.step.span, "returnStatus" if isinstance(site.step, ir.Shell) else "propagate")
    return entry is not None and not isinstance(entry.value, Constant)


def _is_dropped(lookup: Lookup, site: Site, capture: ir.Capture | None) -> bool:
    """The evaluator misses a use on a path that cannot be taken, so the code as written must agree."""
    fate, helper = fate_of(lookup, site.step.span), site.around(ir.Call)
    if fate is Fate.RETURNED and helper:
        fate = fate_of(lookup, helper.span)
    return fate is Fate.PRINTED or (fate is Fate.DROPPED and not (capture and capture.read))


def _problem(lookup: Lookup, site: Site, work: Work) -> Problem:
    name, turned = ("returnStatus", "false") if isinstance(site.step, ir.Shell) else ("propagate", "true")
    entry, helper = lookup.argument(site.step.span, name), site.around(ir.Call)
    place = within(site.step.span, entry) if entry else first_line(site.step.span)
    message = f"`{place.text if entry else name}` keeps a failure of `{work.command}` from failing the build"
    if helper and fate_of(lookup, site.step.span) is Fate.RETURNED:
        message += f", and nothing tests the result of `{helper.name}` here. Test it."
        return Problem(message, first_line(helper.span), (Related(place, "the status is captured here"),))
    fix = None
    if entry and isinstance(entry.value, Constant) and site.step.span.whole_lines() != site.step.span:
        fix = Fix(f"Set `{name}` to {turned}", (Edit(within(place, entry.value), turned),))
    related = () if work.span.line == place.line else (Related(first_line(work.span), "this may fail unnoticed"),)
    return Problem(f"{message}, and nothing tests the result. Test it, or remove `{name}`.", place, related, fix)
