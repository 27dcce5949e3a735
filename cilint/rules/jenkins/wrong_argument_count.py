import math
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Class, Method
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related, Severity
from cilint.jenkins.declarative.checker import argument_count
from cilint.jenkins.helpers import accepts, argument_range, file_helpers, find_helpers, is_directive
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.step_table import STEP_NAMES
from cilint.rules.rule import Context, Family, rule


@rule("wrong-argument-count", Family.UNDEFINED, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for helper in context.analysis(find_helpers):
        overloads = file_helpers(helper.module).methods.get(helper.name, [])
        if overloads[:1] != [helper.node] or helper.module.errors:
            continue
        distinct = list({argument_range(method): method for method in overloads}.values())
        for module, call in helper.mentions:
            if not isinstance(call, Call) or any(accepts(method, call) for method in distinct):
                continue
            # What fits no helper falls through to a step of that name, which is how a helper wraps one.
            owner = scopes(module).definition_at(call)
            may_be_step = not call.receiver and (
                call.name in STEP_NAMES or (owner is not None and owner.name == call.name)
            )
            if may_be_step or isinstance(owner, Class) or is_directive(module, call):
                continue
            if module is helper.module and context.project.locate(f"vars/{call.name}.groovy"):
                continue
            takes = " or ".join(map(_described, distinct))
            yield Problem(
                f"`{call.name}` takes {takes} argument{'s' * (takes != '1')}, but gets {argument_count(call)}"
                f"{' (named ones count as one map)' * bool(call.named)}. The call fails when it is reached.",
                module.name_span(call),
                tuple(Related(helper.module.name_span(method), "defined here") for method in distinct),
            )


def _described(method: Method) -> str:
    fewest, most = argument_range(method)
    return f"at least {fewest}" if most == math.inf else str(most) if fewest == most else f"{fewest} to {most}"
