import re
from collections.abc import Iterator

from cilint.analysis.sites import Site, Sites, sites_of
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Changed, Condition, Exists, Opaque, all_of, atoms
from cilint.ir.gpus import needs_gpu
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.references import Kind
from cilint.ir.scenario import subjects_in
from cilint.ir.source import Span
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.lookup import first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_FROM_THE_NODE = r"^GIT_|^NODE_|WORKSPACE|EXECUTOR_"
_NEED_NO_NODE = ("triggeredBy", "isRestartedRun", "changeRequest", "branch ", "tag ")


@rule("when-tested-too-late", Family.PLACEMENT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    written = {
        definition.module.span(scope.when.conditions[0]): (scope.when, scope.input)
        for definition in context.pipeline.definitions
        for scope, _ in scopes(definition)
        if scope.when and scope.when.conditions and (scope.agent or scope.input)
    }
    sites = context.analysis(sites_of)
    found: dict[Span, Problem] = {}  # a matrix has a stage for each cell, and the one with a GPU decides
    for stage, site in sites.of(ir.Stage):
        condition = all_of(*(guard.condition for guard in stage.guards))
        if condition is TRUE or stage.guards[0].span not in written or _needs_node(condition):
            continue
        when, asked = written[stage.guards[0].span]
        kinds = {subject.kind for subject in subjects_in(condition)}
        if asked and not {"beforeInput", "beforeOptions"} & set(when.before) and Kind.RUNTIME not in kinds:
            flag, awaited, cause, serious = "beforeInput", "its `input`", within(stage.span, asked.node), True
        elif stage.guards_wait_for_agent and "beforeAgent" not in when.before and (machine := _machine(sites, site)):
            serious = any(map(needs_gpu, machine.placements))
            flag, awaited, cause = "beforeAgent", "a GPU node" if serious else "its agent", machine.span
        else:
            continue
        place = Span(stage.span.source, when.node.name_start, when.node.name_start + len("when"))
        edit = _inserted_before(stage.guards[0].span, f"{flag} true")
        if serious or place not in found:
            found[place] = Problem(
                f"The stage waits for {awaited} before it tests `when`, even if it is then skipped. Add `{flag} true`.",
                place,
                (Related(first_line(cause), "this comes first"),),
                Fix(f"Add `{flag} true`", (edit,), safe=Kind.VARIABLE not in kinds),  # a node may set a variable
                None if serious else Severity.INFO,
            )
    yield from found.values()


def _needs_node(condition: Condition) -> bool:
    """Whether the answer may depend on the checkout or the machine."""
    return any(
        isinstance(atom, Changed | Exists) or (isinstance(atom, Opaque) and not atom.code.startswith(_NEED_NO_NODE))
        for atom in atoms(condition)
    ) or any(each.kind is Kind.UNKNOWN or re.search(_FROM_THE_NODE, each.name) for each in subjects_in(condition))


def _machine(sites: Sites, stage: Site) -> ir.OnMachine | None:
    own = (site.step for site in sites.inside(stage) if site.around(ir.Stage) is stage.step)
    return next((step for step in own if isinstance(step, ir.OnMachine) and step.span.text.startswith("agent")), None)


def _inserted_before(first: Span, statement: str) -> Edit:
    lead = first.source.line(first.line)[: first.source.position(first.start)[1] - 1]
    return Edit(first._replace(end=first.start), f"{statement}; " if lead.strip() else f"{statement}\n{lead}")
