"""Writes one unit as a job's keywords."""

from collections import Counter
from collections.abc import Hashable

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE
from cilint.ir.pipeline import Pipeline, When
from cilint.ir.solver import Solver
from cilint.ir.steps import Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import gates, hoisting, survey
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.keywords import (
    artifacts_of,
    hoist_lock,
    hoist_retry,
    hoist_timeout,
    hoist_tolerance,
    hoist_variables,
)
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import Names
from cilint.migrations.to_gitlab.placing import Keywords, Placer
from cilint.migrations.to_gitlab.powershell.writer import PowerShellWriter
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.failures import reads_result
from cilint.migrations.to_gitlab.script.functions import definitions
from cilint.migrations.to_gitlab.script.job import WARNING_STATUS, Job, Scope, Slot
from cilint.migrations.to_gitlab.script.manual import TooManualError, whole_stages
from cilint.migrations.to_gitlab.script.scopes import unset_if_empty
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.script.writer import Writer
from cilint.migrations.to_gitlab.survey import FAILED, RESULT_FLAGS, Manual, each
from cilint.project.project import Project
from cilint.records import record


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
        try:
            written = self._write(unit, slots, may_allow_failure=not self.flags[unit])
        except TooManualError:
            unit.steps = whole_stages(unit.steps)
            return self._write(unit, slots, may_allow_failure=False)
        if written.job.manual_places and written.keywords.get("allow_failure") is True:
            return self._write(unit, slots, may_allow_failure=False)
        return written

    def _write(self, unit: Unit, slots: dict[str, Slot] | None, may_allow_failure: bool) -> Written:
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
        return Written(unit, self._with_script(unit, job, may_allow_failure), job)

    def _with_script(self, unit: Unit, job: Job, may_allow_failure: bool) -> Keywords:
        values = Values(job)
        keywords, steps = self.placer.place(unit, values)
        steps = hoist_variables(steps, values)
        steps = hoist_retry(steps, keywords, job, set() if self.flags[unit] else self.machine_retries)
        steps = hoist_timeout(steps, keywords, job)
        steps = hoist_lock(steps, keywords, values)
        steps = hoist_tolerance(steps, keywords, job) if may_allow_failure and "timeout" not in keywords else steps
        if unit.is_on_windows:
            script = self._windows_script(unit, steps, job)
            keywords["before_script"] = tuple(definitions(job.functions, language="powershell")) or []
            job.functions.clear()
        else:
            script = self._script(unit, steps, job)
        variables = job.predefined_variables() | job.variables | job.used_slots
        if not unit.checks_out:
            variables["GIT_STRATEGY"] = "empty"
        keywords |= {"variables": variables, "script": tuple(script)}
        if job.after_script:
            keywords["after_script"] = tuple(job.after_script)
        if unit.may_warn:
            keywords["allow_failure"] = {"exit_codes": WARNING_STATUS}
        if unit.when is not When.ON_SUCCESS:
            keywords["when"] = unit.when.value
        return keywords | artifacts_of(unit, job)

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
        masks = [item for name in job.names.parameters for item in unset_if_empty(name, None) if code.commands(body)]
        constants = (item for items in job.constants.values() for item in items)
        script = [*copies, *constants, *masks, *opening, *body, *job.ending]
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
