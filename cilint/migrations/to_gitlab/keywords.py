"""What a job's keywords can say in place of its script: variables, retries, limits, locks and artifacts."""

import re
from dataclasses import replace

from cilint.ir import steps as ir
from cilint.ir.pipeline import When
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.steps import Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import variables_to
from cilint.migrations.to_gitlab import hoisting, survey
from cilint.migrations.to_gitlab.layout.tags import early_text
from cilint.migrations.to_gitlab.layout.transfers import WORKSPACE
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import MACHINE_VARIABLES, Names, changes_nothing, is_name
from cilint.migrations.to_gitlab.placing import Keywords
from cilint.migrations.to_gitlab.script.blocks import duration
from cilint.migrations.to_gitlab.script.job import Job
from cilint.migrations.to_gitlab.script.scopes import unset_if_empty
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import RESULT_FLAGS, each

DEFAULT_TIMEOUT = 3600
MOST_RETRIES = 2
# As job variables, these would change what the runner itself does.
_READ_BY_THE_RUNNER = re.compile(
    r"(CI|FF|GITLAB|KUBERNETES|RUNNER)_|GIT_(STRATEGY|DEPTH|CHECKOUT|CLONE|CLEAN|FETCH|SUBMODULE|SSL|DIR)|LD_"
)


def hoist_variables(steps: Steps, values: Values) -> Steps:
    """Those of the blocks around all the work, as far as GitLab would give them the same values."""
    job, blocks = values.job, hoisting.covering(steps)
    bindings = (
        credential for block in blocks if isinstance(block, ir.WithCredentials) for credential in block.credentials
    )
    exported = {name for credential in bindings for name in credential.variables.values()}
    hoisted: dict[Span, set[str]] = {}
    for block in blocks:
        for name, value in block.variables.items() if isinstance(block, ir.WithEnvironment) else ():
            if changes_nothing(name, value) and name not in job.names.environment:
                job.names.variable(next(value.holes()).reference, job.account, value.span)
                job.inherited.add(name)
            elif (
                name not in exported
                and _can_be_job_variable(name, value, job.names)
                and (text := early_text(value, values))
            ):
                job.variables[name] = text
            else:
                exported.add(name)
                continue
            hoisted.setdefault(block.span, set()).add(name)
            job.account.exact(Subject.VARIABLE, value.span)

    def strip(step: ir.Step) -> Steps:
        if not isinstance(step, ir.WithEnvironment) or step.span not in hoisted:
            return (step,)
        variables = {name: value for name, value in step.variables.items() if name not in hoisted[step.span]}
        return (replace(step, variables=variables),) if variables else step.body

    return survey.rebuild(steps, strip)


def _can_be_job_variable(name: str, value: Text, names: Names) -> bool:
    """A parameter or a dotenv report would override it, and only a shell sees the machine's own variables."""
    if (
        name in names.parameters
        or name in names.assigned
        or name in MACHINE_VARIABLES
        or _READ_BY_THE_RUNNER.match(name)
        or unset_if_empty(name, value)
    ):
        return False
    return is_name(name) and all(
        kind is not Kind.VARIABLE or read in variables_to("gitlab") for kind, read, _ in survey.references(value)
    )


def hoist_tolerance(steps: Steps, keywords: Keywords, job: Job) -> Steps:
    """For a `catchError` that leaves the build green, around all that could fail."""

    def fits(block: ir.Tolerate, outer: list[ir.Block]) -> bool:
        is_bare = all(isinstance(around, ir.Stage | ir.Call | ir.Branch) for around in outer)
        return (
            is_bare
            and block.run_result is ir.Result.SUCCESS
            and not survey.has_effect(hoisting.substitute(steps, block, ()))
        )

    tolerated, rest = hoisting.take(steps, ir.Tolerate, fits)
    if tolerated:
        keywords["allow_failure"] = True
        job.account.approximate(
            Subject.FAILURE,
            tolerated.span,
            "`catchError` became `allow_failure`, which also covers a failure of the runner.",
        )
    return rest


def _survives(outer: list[ir.Block]) -> bool:
    return any(isinstance(block, ir.Try | ir.Tolerate | ir.Retry) for block in outer)


def hoist_retry(steps: Steps, keywords: Keywords, job: Job, around_machines: set[Span]) -> Steps:
    """A job that is retried takes a new machine. Any other retry keeps its workspace, as a loop does."""

    def fits(block: ir.Retry, outer: list[ir.Block]) -> bool:
        attempts = block.attempts or 0
        is_whole = block.span in around_machines and attempts <= MOST_RETRIES + 1 and not _survives(outer)
        return attempts > 1 and (is_whole or bool(block.settings.get("conditions")))

    retry, steps = hoisting.take(steps, ir.Retry, fits)
    if retry and retry.attempts and retry.settings.get("conditions"):
        keywords["retry"] = {
            "max": min(retry.attempts - 1, MOST_RETRIES),
            "when": ["runner_system_failure", "stuck_or_timeout_failure"],
        }
        job.account.approximate(
            Subject.FAILURE, retry.span, "The whole job is retried when its runner fails, twice at most."
        )
    elif retry and retry.attempts:
        keywords["retry"] = retry.attempts - 1
        job.account.exact(Subject.FAILURE, retry.span)
    return steps


def hoist_timeout(steps: Steps, keywords: Keywords, job: Job) -> Steps:
    limits: list[int] = []
    while True:
        timeout, steps = hoisting.take(
            steps,
            ir.Timeout,
            lambda block, outer: bool(block.seconds) and not block.on_inactivity and not _survives(outer),
        )
        if timeout is None or timeout.seconds is None:
            break
        limits.append(timeout.seconds)
        job.account.approximate(
            Subject.FAILURE,
            timeout.span,
            "A `timeout` became the job's own, after which the job fails and nothing more of it runs.",
        )
    inner = sum(step.seconds or 0 for step in each(steps) if isinstance(step, ir.Timeout) and not step.on_inactivity)
    if limits or inner > DEFAULT_TIMEOUT / 2:
        keywords["timeout"] = duration(min(limits) if limits else -(-inner // 3600) * 3600 + DEFAULT_TIMEOUT)
    return steps


def hoist_lock(steps: Steps, keywords: Keywords, values: Values) -> Steps:
    """A job can hold one lock, and holds it throughout."""
    groups: dict[Span, str] = {}
    for step in each(steps):
        if isinstance(step, ir.Locked) and not step.settings.keys() & {"variable", "extra", "skipIfLocked"}:
            resource = step.resource or step.settings.get("label")
            if isinstance(resource, Text) and (group := early_text(resource, values)):
                groups[step.span] = re.sub(r"[^\w/${}. -]", "-", group).strip("/")
    if len(set(groups.values())) != 1:
        return steps
    for span, group in groups.items():
        keywords["resource_group"] = group
        values.job.account.approximate(
            Subject.ORDER,
            span,
            "A `lock` became a `resource_group`: one job at a time, for the whole job, and within this project only.",
        )
    return hoisting.without(steps, lambda step: isinstance(step, ir.Locked) and step.span in groups)


def artifacts_of(unit: Unit, job: Job) -> Keywords:
    outputs = job.outputs
    artifacts: Keywords = {}
    if WORKSPACE in unit.hands_on:
        artifacts = {"paths": [WORKSPACE], "exclude": [".git", ".git/**/*"]}
    elif paths := [*outputs.paths, *unit.hands_on]:
        artifacts = {"paths": paths, **({"exclude": list(outputs.excludes)} if outputs.excludes else {})}
    if outputs.reports:
        artifacts["reports"] = {kind: paths[0] if len(paths) == 1 else paths for kind, paths in outputs.reports.items()}
    if artifacts and _keeps_after_failure(unit):
        artifacts = {"when": "always", **artifacts}
    return {"artifacts": artifacts} if artifacts else {}


def _keeps_after_failure(unit: Unit) -> bool:
    """Whether the job can fail after it has kept files, or keeps them when it has failed."""
    if survey.sets(unit.steps).keys() & RESULT_FLAGS or any(
        other.when is not When.ON_SUCCESS and unit in other.sources for other in unit.later
    ):
        return True
    has_kept = False
    for step, outer in ir.walk(unit.steps):
        if isinstance(step, ir.Archive | ir.Report) or survey.publishes(step):
            has_kept = True
            hooks = (
                hook for block in outer if isinstance(block, ir.Post) for hook in block.hooks if step in each(hook.body)
            )
            if any(hook.outcome != "success" for hook in hooks) or any(
                isinstance(block, ir.Try | ir.Parallel) for block in outer
            ):
                return True
        elif has_kept and isinstance(step, ir.Shell | ir.Fail):
            return True
    return False
