from collections.abc import Iterator

from cilint.gitlab.nodes import Mapping, string
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.variables import value_node
from cilint.gitlab.written import holders, under
from cilint.ir.problems import Edit, Fix, Problem
from cilint.rules.rule import Context, Family, rule

_EXPOSED = {
    "CI_DEBUG_TRACE": "every variable, secrets included, in the job's log",
    "CI_DEBUG_SERVICES": "the services' output in the job's log, where it can defeat the masking of secrets",
}


@rule("debug-trace-enabled", Family.SECURITY)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    for block in (pipeline.keyword("variables"), *under(holders(pipeline), "variables")):
        for name, exposed in _EXPOSED.items():
            if isinstance(block, Mapping) and (node := block.get(name)):
                value = value_node(node)
                if (string(value) or "").lower() in ("true", "t", "1") and value.span.source is block.keys[
                    name
                ].span.source:
                    fix = (
                        Fix("Turn it off", (Edit(value.span, '"false"'),))
                        if block.keys[name].entry.contains(value.span)
                        else None
                    )
                    yield Problem(
                        f"`{name}` puts {exposed}. Remove it, and set it for one run when you need it.",
                        block.keys[name].span,
                        fix=fix,
                    )
