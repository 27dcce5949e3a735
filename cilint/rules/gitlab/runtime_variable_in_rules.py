import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Scripts
from cilint.gitlab.written import names_in, written_expressions
from cilint.ir.conditions import atoms
from cilint.ir.problems import Problem, Related
from cilint.ir.references import Kind
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule

_SET_FOR_JOBS = (
    r"CI_(JOB_(ID|STATUS|TOKEN|URL|STARTED_AT)|PIPELINE_(ID|URL)|RUNNER_\w+|PROJECT_DIR|BUILDS_DIR|CONCURRENT_\w+)"
)


@rule("runtime-variable-in-rules", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    written: dict[str, Span] = {}
    for job in pipeline.jobs if pipeline.is_complete and not pipeline.is_child else ():
        parts = scripts.of(job)
        written |= parts.code.written_variables(parts.dotenv_files) if parts.dotenv_files else {}
        tested = (
            {name for rule in pipeline.clauses.get(job.name, ()) for name in names_in(rule.node.get("if"))}
            if "export " in parts.code.text
            else ()
        )
        written |= parts.code.exports(set(tested)) if tested else {}
    names = {name for node in written_expressions(pipeline) for name in names_in(node)}
    if not any(name in written or re.fullmatch(_SET_FOR_JOBS, name) for name in names):
        return
    guards = {id(guard.condition): guard for job in pipeline.jobs for guard in job.guards}
    for guard in (*guards.values(), *filter(None, [pipeline.trigger])):
        for atom in atoms(guard.condition):
            for name in (subject.name for subject in subjects_of(atom) if subject.kind is Kind.VARIABLE):
                start = f"Rules are evaluated before any job runs, so `${name}` is unset here"
                if atom.span and name in written:
                    message = (
                        f"{start}, whatever a script or a dotenv report sets later. "
                        "Test it in the script, or in a child pipeline."
                    )
                    yield Problem(message, atom.span, (Related(written[name], "set here, too late"),))
                elif atom.span and re.fullmatch(_SET_FOR_JOBS, name):
                    yield Problem(
                        f"{start}: GitLab sets it only for a job that has started. Test it in the script.", atom.span
                    )
