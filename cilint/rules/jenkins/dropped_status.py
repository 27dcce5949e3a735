import re
from collections.abc import Iterator

from cilint.analysis.sites import Site, sites_of
from cilint.analysis.work import Work, judged_later, weightiest, work_of
from cilint.groovy.nodes import Assign, Block, Call, Closure, Constant, Method, Variable
from cilint.ir import steps as ir
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.lookup import Lookup, first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("dropped-status", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites, lookup = context.analysis(sites_of), context.analysis(Lookup)
    unthrown = [(step.capture, site) for step, site in sites.of(ir.Shell) if step.capture and step.capture.status]
    builds = [(step.capture, site) for step, site in sites.of(ir.Downstream) if not step.propagates]
    for capture, site in (*unthrown, *builds):
        work = None if site.clauses or (capture and capture.read) else weightiest(work_of(site))
        if work is None or (isinstance(site.step, ir.Shell) and judged_later(sites, work)):
            continue
        helper = site.around(ir.Call)
        if not _seems_used(lookup, site.step.span) or (helper and not _seems_used(lookup, helper.span)):
            yield _problem(lookup, site, work, helper)


def _seems_used(lookup: Lookup, span: Span) -> bool:
    """Whether the code does something with the call's value, even on a path that cannot be taken."""
    module, call = lookup.module(span), lookup.node(span, Call)
    if module is None or call is None:
        return True
    parent = module.parents.get(call)
    if isinstance(parent, Assign | Variable):
        name = parent.name if isinstance(parent, Variable) else module.text(parent.target)
        end = next((outer.end for outer in module.ancestors(call) if isinstance(outer, Method)), None)
        return bool(re.search(rf"(?<![\w.]){re.escape(name)}\b(?!\s*=[^=])", module.source.text[call.end : end]))
    returned = (
        isinstance(parent, Block) and isinstance(module.parents.get(parent), Method) and parent.statements[-1] is call
    )
    return returned or not (parent is None or isinstance(parent, Block | Closure))


def _problem(lookup: Lookup, site: Site, work: Work, helper: ir.Call | None) -> Problem:
    name, turned = ("returnStatus", "false") if isinstance(site.step, ir.Shell) else ("propagate", "true")
    entry = lookup.argument(site.step.span, name)
    place = within(site.step.span, entry) if entry else first_line(site.step.span)
    message = f"`{place.text if entry else name}` keeps a failure of `{work.command}` from failing the build"
    if helper and _seems_used(lookup, site.step.span):
        message += f", and the result of `{helper.name}` is dropped here. Test it."
        return Problem(message, first_line(helper.span), (Related(place, "the status is captured here"),))
    # In a helper, another caller may read the status.
    stands_alone = helper is None and site.step.span.whole_lines() != site.step.span
    fix = None
    if entry and isinstance(entry.value, Constant) and stands_alone:
        fix = Fix(f"Set `{name}` to {turned}", (Edit(within(place, entry.value), turned),))
    related = () if work.span.line == place.line else (Related(first_line(work.span), "this may fail unnoticed"),)
    return Problem(f"{message}, and nothing reads the result. Test it, or remove `{name}`.", place, related, fix)
