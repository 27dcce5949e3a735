from collections.abc import Iterator

from cilint.analysis.guards import solver_for
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import Equals, all_of, atoms, negate
from cilint.ir.problems import Problem, Related
from cilint.ir.references import BRANCH, EVENT, MERGE_REQUEST, REQUEST
from cilint.ir.scenario import subjects_of
from cilint.rules.rule import Context, Family, rule

_IS_REQUEST = Equals(EVENT, MERGE_REQUEST)
_IS_BRANCH_PUSH = all_of(Equals(EVENT, "push"), negate(Equals(BRANCH, None)))


@rule("duplicate-pipelines", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, solver = context.pipeline, context.analysis(solver_for)
    if pipeline.rules or pipeline.is_child or not pipeline.is_complete:
        return
    # A mirror has no merge requests, so something must show that this project does.
    tests = {
        id(guard.condition): guard.condition for job in pipeline.jobs for guard in job.guards if guard.span != job.span
    }
    asking = (
        atom for test in tests.values() for atom in atoms(test) if atom == _IS_REQUEST or REQUEST in subjects_of(atom)
    )
    evidence = next((atom.span for atom in asking if atom.span and "merge_request" in atom.span.text.lower()), None)
    for job in pipeline.jobs if evidence else ():
        rules = pipeline.clauses.get(job.name, ())
        last = rules[-1] if rules else None
        if not last or last.never or any(map(last.node.get, ("if", "changes", "exists"))) or job.starts[-1].manual:
            continue
        if all(solver.possible(all_of(last.taken, event)) for event in (_IS_REQUEST, _IS_BRANCH_PUSH)):
            assert evidence
            message = (
                "This rule matches both a branch's pipeline and its merge request's, so each push runs the job "
                "twice. Add `workflow: rules` that keep one of the two."
            )
            yield Problem(message, last.node.span, (Related(evidence, "the project has merge requests"),))
            return
