"""What a Jenkinsfile has around its jobs: parameters, the stages that prepare a run, and how a job takes an agent."""

from collections import Counter
from collections.abc import Iterator

from cilint.ir.conditions import TRUE, All, Condition, HasLabel, Not, any_of
from cilint.ir.gpus import needs_gpu
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Parameter
from cilint.migrations.to_jenkins.code import (
    Assignment,
    Call,
    Clause,
    Code,
    Comment,
    Statement,
    Statements,
    String,
    around,
    call,
    string,
    strings,
)
from cilint.migrations.to_jenkins.guards import Written, member
from cilint.migrations.to_jenkins.naming import Names
from cilint.migrations.to_jenkins.printing import INDENT, flat
from cilint.migrations.to_jenkins.stages import stage, steps
from cilint.migrations.to_jenkins.tasks import Task
from cilint.migrations.to_jenkins.values import Values


def parameter(given: Parameter) -> Call:
    default = (given.default and given.default.literal) or ""
    description = given.description
    if given.default and given.default.literal is None:
        description = f"{description} If empty: {given.default.span.text}".strip()
    words = {"description": description} if description else {}
    if given.type == "boolean":
        return call("booleanParam", name=given.name, defaultValue=default == "true", **words)
    if given.choices:
        return call("choice", name=given.name, choices=strings(dict.fromkeys((default, *given.choices))), **words)
    return call("text" if "\n" in default else "string", name=given.name, defaultValue=default, **words)


def first_stages(tasks: list[Task], values: Values, names: Names) -> Iterator[Statement]:
    if values.meanings.required:
        unset = (Not(Written(member("env", name))) for name in values.meanings.required)
        missing = values.guards.lines(any_of(*unset), INDENT * 5)
        message = f"Set these among the properties of the folder: {', '.join(values.meanings.required)}"
        yield stage(names.take("Check settings"), missing, steps((call("error", message),)))
    if not (values.compares_with or values.lists_files or values.needs_commit_early):
        return
    body: list[Statement] = []
    checkout = _checkout(values)
    body.append(
        call("readChanges", Code(f"{flat(checkout)}.GIT_PREVIOUS_COMMIT")) if "" in values.compares_with else checkout
    )
    body += [call("compareWithRef", base, ref) for base, ref in values.compares_with.items() if base]
    body += [call("readTrackedPaths")] * values.lists_files
    yield Comment("Jenkins knows nothing of the commit until it has checked it out.")
    yield stage(names.take("Read the commit"), "", steps(around(call("node", _plain_label(tasks)), body)))


def _checkout(values: Values) -> Call:
    return call("checkOut") if values.meanings.commit_variables else call("checkout", Code("scm"))


def _plain_label(tasks: list[Task]) -> str:
    """The commonest label of jobs that need no GPU, or else none."""
    placements = (placement for task in tasks if not task.is_powershell for placement in task.job.placements)
    labels = Counter(each.label for each in placements if not needs_gpu(each) and _is_literal(each.label))
    return show_label(labels.most_common(1)[0][0]) if labels else ""


def _is_literal(label: Condition) -> bool:
    if isinstance(label, All):
        return all(map(_is_literal, label.operands))
    return label is TRUE or (isinstance(label, HasLabel) and label.name.literal is not None)


def agent_functions(variables: dict[str, String], values: Values, used: set[str]) -> Iterator[Statements]:
    entries = strings(string(f"{name}=", value) for name, value in variables.items())
    work = around(call("withEnv", entries), (call("body"),), optional=True)
    for name, first in (("onAgent", (_checkout(values),)), ("onAgentWithoutCheckout", ())):
        if name in used:
            body = around(call("node", Code("label")), (call("deleteDir"), *first, *work))
            comment = [Comment("Each job starts in a clean workspace.")] if first else []
            yield (*comment, Clause(f"def {name}(String label, Closure body)", body))
    if values.meanings.commit_variables:
        found = [Assignment(member("env", name), Code(code)) for name, code in values.meanings.commit_variables.items()]
        lines = (Assignment("def commit", Code("checkout(scm)")), *found, Assignment("", Code("commit")))
        yield (Clause("def checkOut()", lines),)
