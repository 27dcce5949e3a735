from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.analysis.sites import Site, is_unknown, sites_of
from cilint.ir import steps as ir
from cilint.ir.problems import Problem
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import step_info
from cilint.rules.rule import Context, Family, rule

_IN_A_WORKSPACE = (ir.Shell, ir.Stash, ir.Unstash, ir.Archive, ir.Report, ir.InDirectory, ir.InContainer, ir.BuildImage)


@rule("step-without-node", Family.PLACEMENT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline, sites = context.pipeline, context.analysis(sites_of)
    # A script that never takes a node is one that another loads from inside its own.
    if not pipeline.is_declarative and (pipeline.is_fragment or not sites.of(ir.OnMachine)):
        return
    reported: set[object] = set()
    order = 0
    while order < sites.reached:
        site = sites.all[order]
        order = site.end if isinstance(site.step, ir.OnMachine) or is_unknown(site.step) else order + 1
        if _needs_node(site.step) and not site.is_caught() and context.analysis(solver_for).possible(site.condition):
            outer = _outermost_call(site)
            scope = (site.around(ir.Stage), tuple(site.clauses))
            if scope not in reported:
                reported.add(scope)
                advice = "Give the stage an `agent`, or put" if pipeline.is_declarative and scope[0] else "Put"
                message = (
                    f"This needs a workspace, but no node is held here, so it fails. {advice} it in `node(...) {{ }}`."
                )
                yield Problem(message, first_line(outer.step.span))


def _needs_node(step: ir.Step) -> bool:
    if isinstance(step, ir.Action) and (info := step_info(step.name)):
        return info.needs_node and (info.cleans or info.publishes or (info.core and info.name not in ("step", "tool")))
    return isinstance(step, _IN_A_WORKSPACE)


def _outermost_call(site: Site) -> Site:
    """The call in the stage that leads to the step, since the helper may be right elsewhere."""
    found = site
    for outer in site.outward():
        if isinstance(outer.step, ir.Stage):
            break
        found = outer if isinstance(outer.step, ir.Call) else found
    return found
