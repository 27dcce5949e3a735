from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.problems import Problem, Related, Severity
from cilint.ir.symbols import SymbolKind
from cilint.rules.rule import Context, Family, rule

_NEVER = ("false", "null")


@rule("parked-job", Family.COMMENTED_OUT, Severity.INFO)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    definitions = [symbol for symbol in pipeline.symbols if symbol.kind is SymbolKind.JOB]
    # Switching off a job of an included file, or one that others extend, is what `when: never` is for.
    names = [symbol.name for symbol in definitions]
    spared = {origin.name for job in pipeline.jobs for origin in job.origins}
    for job in pipeline.written_jobs().values():
        name, rules = job.written_name, pipeline.clauses.get(job.name, ())
        if not rules or job.unread or name in spared:
            continue
        first = rules[0].node
        test = first.get("if")
        always_never = rules[0].never and first.size == 2
        never_matches = len(rules) == 1 and test and test.span.text.strip("\"'") in _NEVER
        if (always_never or never_matches) and names.count(name) == 1:
            message = f"`{name}` is switched off in every pipeline by its rules. Bring it back, or delete it."
            yield Problem(message, job.span, (Related(first.span, "this rule decides"),))
