from collections.abc import Collection, Iterator

from cilint.analysis.guards import solver_for
from cilint.analysis.placements import placements_of
from cilint.ir.conditions import FALSE, Atom, Condition, HasLabel, atoms, constant, rewrite
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss


@rule("label-without-runner", Family.PLACEMENT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    runners = context.project.config.runners
    named = context.pipeline.platform is Platform.JENKINS  # where a node's name is one of its labels
    offers = [{*labels, name} if named else set(labels) for name, labels in runners.items()]
    for placement in context.analysis(placements_of) if offers else ():
        unmet = all(_on_runner(placement.label, labels) is FALSE for labels in offers)
        if unmet and placement.pod is None and context.analysis(solver_for).possible(placement.when):
            problem = Problem(
                f"None of the configured runners has `{show_label(placement.label)}`, so the job waits for ever.",
                placement.written.span if placement.written else placement.span,
            )
            yield _with_suggestion(problem, placement.label, set().union(*offers))


def _on_runner(label: Condition, labels: Collection[str]) -> Condition:
    def answer(atom: Atom) -> Condition:
        name = atom.name.literal if isinstance(atom, HasLabel) else None
        return atom if name is None or "$" in name else constant(name in labels)

    return rewrite(label, answer)


def _with_suggestion(problem: Problem, label: Condition, known: set[str]) -> Problem:
    for atom in atoms(label):
        if isinstance(atom, HasLabel) and (name := atom.name.literal) and name not in known:
            written = atom.name.span_of(0, len(name))
            meant = near_miss(name, known)
            if meant is None:
                return problem._replace(message=f"{problem.message} No runner has `{name}`.")
            # `gfx942` and `gfx940` are different machines, so the fix is never safe.
            fix = Fix(f"Change to `{meant}`", (Edit(written, meant),)) if written.text == name else None
            return problem._replace(message=f"{problem.message} Did you mean `{meant}`?", fix=fix)
    return problem._replace(message=f"{problem.message} Each label exists, but not on one runner.")
