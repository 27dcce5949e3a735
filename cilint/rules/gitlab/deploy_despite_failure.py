import re
from collections.abc import Iterator

from cilint.gitlab.nodes import string
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.written import under
from cilint.ir.pipeline import When
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.rules.rule import Context, Family, rule

_MEANT_TO_RUN_ALWAYS = r"(?i)clean|stop|tear|destroy|delete|remove|report|notif|status|coverage|allure|rollback|log"


@rule("deploy-despite-failure", Family.GUARD)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    others = [job for job in pipeline.definitions.values() if not job.get("environment")]
    shared = set(under(under(others, "rules"), "when"))
    for job in pipeline.jobs:
        node = pipeline.definitions[job.written_name]
        environment = node.get("environment")
        waits = job.after if job.needs is None else job.needs
        if not environment or not waits or string(environment.get("action")) not in (None, "start"):
            continue
        if re.search(
            _MEANT_TO_RUN_ALWAYS, f"{job.name} {job.path[0]} {string(environment.get('name') or environment)}"
        ):
            continue
        rules = {rule.node.span: rule.node for rule in pipeline.clauses.get(job.name, ())}
        for start in job.starts:
            when = (start.span in rules and rules[start.span].get("when")) or node.get("when")
            # A list of rules that other jobs share may say `always` for their sake.
            if start.when is When.ALWAYS and when and when not in shared:
                yield Problem(
                    "With `when: always` this deployment goes ahead even if the build or the tests have failed. "
                    "Use `on_success`.",
                    when.span,
                    (Related(node.keys["environment"].span, "it deploys to this environment"),),
                    Fix("Deploy only after success", (Edit(when.span, "on_success"),))
                    if when.span.text == "always"
                    else None,
                )
