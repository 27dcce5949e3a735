import re
from collections.abc import Iterator

from cilint.analysis.sites import sites_of
from cilint.groovy.nodes import Call
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Atom, Changed, Exists, Opaque, all_of, atoms
from cilint.ir.gpus import needs_gpu
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.jenkins.declarative.model import When, scopes
from cilint.jenkins.lookup import first_line, within
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_FROM_THE_NODE = r"\bGIT_|\bNODE_|WORKSPACE|EXECUTOR_|isUnix|changelog|changeSets"


@rule("when-tested-too-late", Family.PLACEMENT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    whens = {
        definition.module.span(scope.when.conditions[0]): scope.when
        for definition in context.pipeline.definitions
        for scope, _ in scopes(definition)
        if scope.when and scope.when.conditions and (scope.agent or scope.input)
    }
    sites = context.analysis(sites_of)
    found: dict[Span, Problem] = {}
    for stage, site in sites.of(ir.Stage):
        when = whens.get(stage.guards[0].span) if stage.guards else None
        condition = all_of(*(guard.condition for guard in stage.guards))
        if when is None or condition is TRUE or any(map(_needs_node, atoms(condition))):
            continue
        before = [each.step for each in sites.inside(site) if each.around(ir.Stage) is stage]
        problem = _asks_first(when, stage, before) or _queues_first(when, stage, before)
        if problem and (problem.span not in found or problem.severity is None):
            found[problem.span] = problem
    yield from found.values()


def _needs_node(atom: Atom) -> bool:
    if isinstance(atom, Changed | Exists):
        return True
    subject = getattr(atom, "subject", None)
    if isinstance(atom, Opaque) or (subject and subject.kind is Kind.UNKNOWN):
        return not re.match(r"triggeredBy|isRestartedRun|changeRequest|branch|tag", getattr(atom, "code", ""))
    return subject is not None and bool(re.search(_FROM_THE_NODE, subject.name))


def _asks_first(when: When, stage: ir.Stage, steps: list[ir.Step]) -> Problem | None:
    approval = next((step for step in steps if isinstance(step, ir.Approval)), None)
    asks = (
        approval
        and re.match(r"input\s*\{", approval.span.text)
        and not {"beforeInput", "beforeOptions"} & set(when.before)
    )
    subjects = (getattr(atom, "subject", None) for guard in stage.guards for atom in atoms(guard.condition))
    if not approval or not asks or any(subject and subject.kind is Kind.RUNTIME for subject in subjects):
        return None
    message = "The stage waits for its `input` before it tests `when`, even if it is then skipped."
    return _problem(when, stage, "beforeInput", message, Related(first_line(approval.span), "asked first"), None)


def _queues_first(when: When, stage: ir.Stage, steps: list[ir.Step]) -> Problem | None:
    machine = next((step for step in steps if isinstance(step, ir.OnMachine)), None)
    if machine is None or not stage.guards_wait_for_agent or "beforeAgent" in when.before:
        return None
    scarce = any(map(needs_gpu, machine.placements))
    awaited = "a GPU node" if scarce else "its agent"
    message = f"The stage queues for {awaited} before it tests `when`, even if it is then skipped."
    related = Related(first_line(machine.span), "taken first")
    return _problem(when, stage, "beforeAgent", message, related, None if scarce else Severity.INFO)


def _problem(
    when: When, stage: ir.Stage, flag: str, message: str, related: Related, severity: Severity | None
) -> Problem:
    first = stage.guards[0].span
    place = within(first, when.node)._replace(end=when.node.start + len("when"))
    subjects = (getattr(atom, "subject", None) for guard in stage.guards for atom in atoms(guard.condition))
    safe = all(subject is None or subject.kind is not Kind.VARIABLE for subject in subjects)  # a node may set one
    fix = Fix(f"Add `{flag} true`", (_first_statement(when.node, first, f"{flag} true"),), safe)
    return Problem(
        f"{message} Add `{flag} true`.", place, (related,), fix if flag not in when.before else None, severity
    )


def _first_statement(section: Call, first: Span, statement: str) -> Edit:
    lead = first.source.line(first.line)[: first.source.position(first.start)[1] - 1]
    if lead.strip() or section.closure is None:
        return Edit(first._replace(end=first.start), f"{statement}; ")
    return Edit(first._replace(end=first.start), f"{statement}\n{lead}")
