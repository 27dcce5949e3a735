import re
from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.analysis.sites import Site, sites_of
from cilint.analysis.work import may_do_anything
from cilint.ir import steps as ir
from cilint.ir.conditions import Condition, Exists, Opaque, all_of, any_of, atoms, negate
from cilint.ir.describe import describe_scenario
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import Kind
from cilint.ir.scenario import subjects_in
from cilint.ir.text import Literal, Text
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss


@rule("unstash-without-stash", Family.DATAFLOW)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites = context.analysis(sites_of)
    cut_short = any(unread.kind in ("limit", "syntax") for unread in context.pipeline.unread)
    if context.pipeline.is_fragment or cut_short or not sites.of(ir.Unstash):
        return
    made: dict[str | None, list[Site]] = {}
    for stash, site in sites.of(ir.Stash):
        made.setdefault(stash.name.literal, []).append(site)
    computed = {step.name.key: step.name for step, _ in sites.of(ir.Stash) if step.name.literal is None}.values()
    first_unknown = next((site.order for site in sites.all if may_do_anything(site.step)), len(sites.all))
    for step, site in sites.of(ir.Unstash):
        name = step.name.literal
        if (
            name is None
            or site.order >= sites.reached
            or site.is_caught()
            or site.around(ir.Loop)
            or site.around(ir.Retry)
        ):
            continue
        if any(_may_be(text, name) for text in computed) or not context.analysis(solver_for).possible(site.condition):
            continue
        if name in made:
            yield from _uncertain(context, site, name, made[name])
        elif site.order < first_unknown:
            yield _never_made(step, name, [other for other in made if other])


def _may_be(text: Text, name: str) -> bool:
    fixed = [piece.text if isinstance(piece, Literal) else "\0" for piece in text.pieces]
    parts = re.split("\0+", "".join(fixed))
    return name.startswith(parts[0]) and name.endswith(parts[-1])


def _never_made(step: ir.Unstash, name: str, names: list[str]) -> Problem:
    message = f"Nothing stashes `{name}`, so this `unstash` fails."
    meant, written = near_miss(name, names), step.name.span_of(0, len(name))
    if meant is None:
        return Problem(f"{message} Add a `stash` of that name before it.", first_line(step.span))
    plain = written.text == name and step.span.contains(written) and re.fullmatch(r"[\w .-]+", meant)
    fix = Fix(f"Change to `{meant}`", (Edit(written, meant),)) if plain else None
    return Problem(f"{message} Did you mean `{meant}`?", first_line(step.span), fix=fix)


def _uncertain(context: Context[JenkinsPipeline], site: Site, name: str, stashes: list[Site]) -> Iterator[Problem]:
    place = first_line(site.step.span)
    related = (Related(first_line(stashes[0].step.span), "stashed here"),)
    beside = [stash for stash in stashes if stash.runs_beside(site)]
    earlier = [stash for stash in stashes if stash.order < site.order and stash not in beside]
    if not earlier:
        if stashes[-1].order < context.analysis(sites_of).reached and not _waits(site):
            when = "in a parallel branch, which may not have got that far" if beside else "only later"
            yield Problem(f"`{name}` is stashed {when}. Move the `stash` to an earlier stage.", place, related)
        return
    missed = all_of(site.condition, negate(any_of(*(stash.condition for stash in earlier))))
    stops = (
        at for kind in (ir.Fail, ir.Leave) for _, at in context.analysis(sites_of).of(kind) if at.order < site.order
    )
    certain = (at.condition for at in stops if not at.clauses and _is_known_beforehand(at.condition))
    missed = all_of(missed, negate(any_of(*certain)))
    # What is only known at run time may well be how the pipeline tells that the stash was made.
    if not _is_known_beforehand(missed):
        return
    scenario = context.analysis(solver_for).witness(missed)
    if scenario and scenario.real:
        message = (
            f"`{name}` is not stashed when {describe_scenario(scenario)}, but this `unstash` runs then, and fails."
        )
        yield Problem(f"{message} Give both the same guard.", place, related)


def _is_known_beforehand(condition: Condition) -> bool:
    later = any(subject.kind in (Kind.RUNTIME, Kind.UNKNOWN) for subject in subjects_in(condition))
    return not later and not any(isinstance(atom, Opaque | Exists) for atom in atoms(condition))


def _waits(site: Site) -> bool:
    """Whether its parallel branch may wait for another."""
    branch = next((each for each in site.outward() if each.parent and isinstance(each.parent.step, ir.Parallel)), None)
    steps = (step for step, _ in ir.walk((branch.step,))) if branch else ()
    return any(
        isinstance(step, ir.Loop | ir.Locked) or getattr(step, "name", "") in ("waitUntil", "sleep") for step in steps
    )
