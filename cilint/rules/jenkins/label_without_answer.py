import re
from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.analysis.sites import Site, sites_of
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition, Equals, Matches, all_of, atoms
from cilint.ir.describe import describe
from cilint.ir.pipeline import Pipeline
from cilint.ir.placement import Placement
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.ir.text import Literal, Text
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("label-without-answer", Family.PLACEMENT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline, sites = context.pipeline, context.analysis(sites_of)
    found = [
        (placement, placement.written, site)
        for step, site in sites.of(ir.OnMachine)
        for placement in step.placements
        if placement.written and site.order < sites.reached
    ]
    answered = {placement.span for placement, written, _ in found if not _null_in(written)}
    reported: set[Span] = set()
    for placement, written, site in found:
        null = _null_in(written)
        if null is None or null in reported or not _is_enumerated(placement.when, pipeline):
            continue
        stages = [outer.step for outer in site.outward() if isinstance(outer.step, ir.Stage)]
        axes = {name: value for stage in stages for name, value in stage.axes.items()}
        helper = _silent_helper(pipeline, null, axes)
        # A label that is always null is how a helper lets its caller ask for any node.
        if helper is None and placement.span not in answered:
            continue
        if context.analysis(solver_for).possible(all_of(site.condition, placement.when)):
            reported.add(null)
            yield Problem(_message(placement, written, site, axes), first_line(null), helper or ())


def _null_in(label: Text) -> Span | None:
    nulls = (piece.span for piece in label.pieces if isinstance(piece, Literal) and piece.text == "null")
    return next((span for span in nulls if not re.search(r"\bnull\b", span.text)), None)


def _is_enumerated(condition: Condition, pipeline: Pipeline) -> bool:
    """Whether only parameters with listed choices decide it, so that the value without an answer is on offer."""
    listed = {name for name, parameter in pipeline.parameters.items() if parameter.choices}
    return all(isinstance(atom, Equals | Matches) and atom.subject.name in listed for atom in atoms(condition))


def _silent_helper(pipeline: JenkinsPipeline, null: Span, axes: dict[str, str]) -> tuple[Related] | None:
    for silent in pipeline.observations.empty_returns:
        names_a_label = re.search(r"(?i)label", silent.name) and set(silent.arguments.values()) & set(axes.values())
        if null.contains(silent.call) or names_a_label:
            return (Related(first_line(silent.definition), f"`{silent.name}` ends without returning anything"),)
    return None


def _message(placement: Placement, written: Text, site: Site, axes: dict[str, str]) -> str:
    case = " and ".join(f"{name} is `{value}`" for name, value in axes.items())
    case = " and ".join(filter(None, [case, "" if placement.when is TRUE else describe(placement.when)]))
    caller = site.around(ir.Call)
    when = f" when {case}" if case else f" for the call of `{caller.name}` on line {caller.span.line}" if caller else ""
    if placement.label is TRUE:
        return f"This label is null{when}, so the work runs on any node. Add the missing case, or fail on it."
    return f"This label is `{written.shown.strip()}`{when}, which no node has. Add the missing case, or fail on it."
