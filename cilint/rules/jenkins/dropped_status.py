from collections.abc import Iterator

from cilint.analysis.sites import Site, sites_of
from cilint.analysis.work import Work, judged_later, weightiest, work_of
from cilint.groovy.nodes import Constant
from cilint.ir import steps as ir
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.jenkins.lookup import Lookup, first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("dropped-status", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites = context.analysis(sites_of)
    shells = [
        site for step, site in sites.of(ir.Shell) if step.capture and step.capture.status and not step.capture.read
    ]
    builds = [
        site
        for step, site in sites.of(ir.Downstream)
        if not step.propagates and not (step.capture and step.capture.read)
    ]
    for site in (*shells, *builds):
        work = None if site.clauses else weightiest(work_of(site))
        if work and not (isinstance(site.step, ir.Shell) and judged_later(sites, work)):
            yield _problem(context.analysis(Lookup), site, work)


def _problem(lookup: Lookup, site: Site, work: Work) -> Problem:
    name, turned = ("returnStatus", "false") if isinstance(site.step, ir.Shell) else ("propagate", "true")
    entry = lookup.argument(site.step.span, name)
    place = within(site.step.span, entry) if entry else first_line(site.step.span)
    message = (
        f"`{place.text if entry else name}` keeps a failure of `{work.command}` from failing the build, and nothing "
        f"reads the result. Test it, or remove `{name}`."
    )
    if (helper := site.around(ir.Call)) and not helper.definition.contains(work.span) and work.span != site.step.span:
        return Problem(message, first_line(helper.span), (Related(place, "the status is returned here"),))
    # Elsewhere a caller of the helper may read the status.
    fixable = (
        entry
        and isinstance(entry.value, Constant)
        and helper is None
        and site.step.span.whole_lines() != site.step.span
    )
    fix = Fix(f"Set `{name}` to {turned}", (Edit(within(place, entry.value), turned),)) if entry and fixable else None
    related = () if work.span.line == place.line else (Related(first_line(work.span), "this may fail unnoticed"),)
    return Problem(message, place, related, fix)
