"""Writes one unit as a job's keywords."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE
from cilint.ir.pipeline import Pipeline, When
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.ir.steps import Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import gates, hoisting, survey
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.layout.tags import early_text
from cilint.migrations.to_gitlab.layout.transfers import WORKSPACE
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import MACHINE_VARIABLES, Names, changes_nothing, is_name
from cilint.migrations.to_gitlab.placing import Keywords, Placer
from cilint.migrations.to_gitlab.powershell.writer import PowerShellWriter
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.blocks import duration
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.failures import reads_result
from cilint.migrations.to_gitlab.script.functions import definitions
from cilint.migrations.to_gitlab.script.job import WARNING_STATUS, Job, Scope, Slot
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.script.writer import Writer
from cilint.migrations.to_gitlab.survey import FAILED, RESULT_FLAGS, Manual, each
from cilint.project.project import Project
from cilint.records import record

DEFAULT_TIMEOUT = 3600
MOST_RETRIES = 2
# As job variables, these would change what the runner itself does.
_READ_BY_THE_RUNNER = re.compile(
    r"(CI|FF|GITLAB|KUBERNETES|RUNNER)_|GIT_(STRATEGY|DEPTH|CHECKOUT|CLONE|CLEAN|FETCH|SUBMODULE|SSL|DIR)|LD_"
)


@record
class Written:
    unit: Unit
    keywords: Keywords
    job: Job


class JobWriter:
    def __init__(self, pipeline: Pipeline, project: Project, units: list[Unit], names: Names, solver: Solver) -> None:
        self.project = project
        self.names = names
        self.solver = solver
        self.placer = Placer(units, project.config.labels)
        self.reads: Counter[str] = Counter()
        self.flags: dict[Unit, set[str]] = {}
        for unit in units:
            self.reads += survey.reads(unit.steps)
            self.flags[unit] = survey.sets(unit.steps).keys() & RESULT_FLAGS
        names.share(value for unit in units for value in unit.passes_on)
        around = (outer for step, outer in ir.walk(pipeline.flow) if isinstance(step, ir.OnMachine))
        self.machine_retries = {block.span for outer in around for block in outer if isinstance(block, ir.Retry)}
        self.repeated = _repeated_calls(units)
        self.stage_guards = frozenset(guard.span for job in pipeline.jobs for guard in job.guards)

    def write(self, unit: Unit, slots: dict[str, Slot] | None = None) -> Written:
        self.names.begin_job()
        flags = self.flags[unit].union(*(self.flags[other] for other in unit.sources if other.may_warn))
        if any(
            isinstance(step, ir.Post) and reads_result(tuple(inner for hook in step.hooks for inner in hook.body))
            for step in each(unit.steps)
        ):
            flags.add(FAILED)
        job = Job(
            self.names,
            unit.account,
            self.solver,
            self.project,
            self.reads,
            unit.passes_on,
            frozenset(flags),
            frozenset(unit.in_place),
            slots or {},
        )
        job.stage_guards, job.may_warn, job.condition = self.stage_guards, unit.may_warn, unit.condition
        if gate := unit.gate:
            try:
                values = Values(job)
                return Written(
                    unit,
                    gates.approval(gate, values) if isinstance(gate, ir.Approval) else gates.trigger(gate, values),
                    job,
                )
            except UntranslatableError as error:
                unit.steps = (Manual(gate.span, (), Subject.COMMAND, str(error)),)
        return Written(unit, self._with_script(unit, job), job)

    def _with_script(self, unit: Unit, job: Job) -> Keywords:
        values = Values(job)
        keywords, steps = self.placer.place(unit, values)
        steps = _hoist_variables(steps, values)
        steps = _hoist_retry(steps, keywords, job, set() if self.flags[unit] else self.machine_retries)
        steps = _hoist_timeout(steps, keywords, job)
        steps = _hoist_lock(steps, keywords, values)
        if unit.is_on_windows:
            script = self._windows_script(unit, steps, job)
            keywords["before_script"] = tuple(definitions(job.functions, language="powershell")) or []
            job.functions.clear()
        else:
            script = self._script(unit, steps, job)
        variables = job.predefined_variables() | job.variables | job.used_slots
        if not unit.checks_out:
            variables["GIT_STRATEGY"] = "none"
        keywords |= {"variables": variables, "script": tuple(script)}
        if job.after_script:
            keywords["after_script"] = tuple(job.after_script)
        if unit.may_warn:
            keywords["allow_failure"] = {"exit_codes": WARNING_STATUS}
        if unit.when is not When.ON_SUCCESS:
            keywords["when"] = unit.when.value
        return keywords | _artifacts(unit, job)

    def _windows_script(self, unit: Unit, steps: Steps, job: Job) -> Code:
        scope = Scope(overridden=frozenset(job.variables), given=TRUE if unit.condition is FALSE else unit.condition)
        return PowerShellWriter(job).script(_without_own_heading(steps), scope, sorted(self.flags[unit]))

    def _script(self, unit: Unit, steps: Steps, job: Job) -> Code:
        opening: Code = []
        if own := sorted(self.flags[unit]):
            raised = "".join(f"${flag}" for flag in own)
            failing = f"{{ trap - EXIT; exit {WARNING_STATUS}; }}" if unit.may_warn else "exit 1"
            job.ending = [
                code.line(f'[ -z "{raised}" ] || {failing}')._replace(
                    comment="Jenkins carries on from such a result, but does not pass."
                )
            ]
            if survey.UNSTABLE in own and not unit.may_warn:
                job.account.approximate(
                    Subject.FAILURE,
                    unit.part.span,
                    "GitLab has no unstable result, so the job fails instead, at its end.",
                )
            if unit.may_warn:
                opening.append(code.safe(f"trap '[ $? -ne {WARNING_STATUS} ] || exit 1' EXIT"))
        steps = _without_own_heading(steps)
        given = TRUE if unit.condition is FALSE else unit.condition
        if unit.condition is FALSE:  # the job never runs, so its script need not say so again
            steps = hoisting.without(
                steps,
                lambda step: (
                    isinstance(step, ir.Branch)
                    and not step.otherwise
                    and step.span in self.stage_guards
                    and not self.solver.possible(step.condition)
                ),
            )
        scope = Scope(
            has_ending=bool(job.ending), overridden=frozenset(job.variables.keys() | job.inherited), given=given
        )
        job.keeps_files = bool(unit.hands_on) or any(
            isinstance(step, ir.Archive | ir.Stash | ir.Report) for step in each(steps)
        )
        job.repeated = frozenset(
            step for step in each(steps) if isinstance(step, ir.Call) and _call_key(step) in self.repeated
        ) - set(hoisting.covering(steps))
        body = Writer(job).sequence(steps, scope)
        copies = [code.safe(f'{copy}="${name}"') for copy, name in job.copies.items()]
        script = [*copies, *(item for items in job.constants.values() for item in items), *opening, *body, *job.ending]
        return script if code.commands(script) else [*script, code.safe("echo 'Nothing to do'")]


def _call_key(call: ir.Call) -> Hashable:
    return call.definition, tuple(text.shown for text in survey.contents(call.arguments) if isinstance(text, Text))


def _repeated_calls(units: list[Unit]) -> set[Hashable]:
    """Those that recur within a job, or in jobs that no template will gather."""
    shapes = {survey.shape(unit.steps): unit for unit in units}
    counts = Counter(
        _call_key(step) for unit in shapes.values() for step in each(unit.steps) if isinstance(step, ir.Call)
    )
    return {key for key, count in counts.items() if count > 1}


def _without_own_heading(steps: Steps) -> Steps:
    """A job with one stage has that stage's name."""
    stages = [step for step in each(steps) if isinstance(step, ir.Stage)]
    if len(stages) != 1 or stages[0].axes:
        return steps
    return survey.rebuild(steps, lambda step: survey.guarded_body(step) if isinstance(step, ir.Stage) else (step,))


def _hoist_variables(steps: Steps, values: Values) -> Steps:
    job, names = values.job, values.job.names
    left: set[str] = set()
    for block in hoisting.covering(steps):
        if isinstance(block, ir.WithCredentials):
            left |= {name for credential in block.credentials for name in credential.variables.values()}
    hoisted: dict[Span, set[str]] = {}
    for block in hoisting.covering(steps):
        for name, value in block.variables.items() if isinstance(block, ir.WithEnvironment) else ():
            if changes_nothing(name, value) and name not in names.environment:
                text: str | None = ""
                names.variable(next(value.holes()).reference, job.account, value.span)
                job.inherited.add(name)
            elif (
                name in left
                or name in names.parameters
                or name in names.assigned
                or name in MACHINE_VARIABLES
                or not is_name(name)
                or _READ_BY_THE_RUNNER.match(name)
            ):
                text = None
            elif text := early_text(value, values):
                job.variables[name] = text
            else:
                text = None
            if text is None:
                left.add(name)
            else:
                hoisted.setdefault(block.span, set()).add(name)
                job.account.exact(Subject.VARIABLE, value.span)

    def strip(step: ir.Step) -> Steps:
        if not isinstance(step, ir.WithEnvironment) or step.span not in hoisted:
            return (step,)
        variables = {name: value for name, value in step.variables.items() if name not in hoisted[step.span]}
        return (replace(step, variables=variables),) if variables else step.body

    return survey.rebuild(steps, strip)


def _survives(outer: list[ir.Block]) -> bool:
    return any(isinstance(block, ir.Try | ir.Tolerate | ir.Retry) for block in outer)


def _hoist_retry(steps: Steps, keywords: Keywords, job: Job, around_machines: set[Span]) -> Steps:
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


def _hoist_timeout(steps: Steps, keywords: Keywords, job: Job) -> Steps:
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
            "A `timeout` around all of a job became its keyword, after which the job fails and nothing more of it runs.",
        )
    inner = sum(step.seconds or 0 for step in each(steps) if isinstance(step, ir.Timeout) and not step.on_inactivity)
    if limits or inner > DEFAULT_TIMEOUT / 2:
        keywords["timeout"] = duration(min(limits) if limits else -(-inner // 3600) * 3600 + DEFAULT_TIMEOUT)
    return steps


def _hoist_lock(steps: Steps, keywords: Keywords, values: Values) -> Steps:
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


def _artifacts(unit: Unit, job: Job) -> Keywords:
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
