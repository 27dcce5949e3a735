"""When a job starts and what its failure does: approvals, delays, locks, retries, timeouts and `allow_failure`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

from cilint.ir.conditions import TRUE, Condition
from cilint.ir.pipeline import Start, When
from cilint.ir.steps import Locked, Retry, Timeout
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins.code import Call, Clause, Code, Items, Statement, Statements, around, call, slot
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.layout import Unit
from cilint.migrations.to_jenkins.tasks import Task, is_optional
from cilint.spelling import in_largest_unit

_ABOUT_THE_SCRIPT = ("always", "script_failure")


def _when(task: Task, job: JobEnvironment, chosen: Callable[[Start], object]) -> Condition:
    return job.values.start_test(task.any_of(filter(chosen, task.starts)), task.present)


def gate(task: Task, job: JobEnvironment, name: str) -> Statements:
    """The waits before the job, which hold no agent."""
    steps: list[Statement] = []

    def add(step: Call, chosen: Callable[[Start], object]) -> None:
        condition = _when(task, job, chosen)
        steps.append(step if condition is TRUE else Clause(f"if ({job.values.guards.code(condition)})", (step,)))

    for start in task.starts:
        if start.when is When.ON_FAILURE:
            note = "It runs after a failure in this build. A build that is restarted from a stage forgets those."
            task.notes.approximate(Subject.GUARD, start.span or task.job.span, note)
        if is_optional(start):
            note = f"Nothing waits for this manual job. It runs in a build that is started with {task.switch} ticked."
            task.notes.approximate(Subject.GUARD, start.span or task.job.span, note)
        elif start.manual:
            note = "The build waits here for approval, and a refusal aborts it."
            task.notes.approximate(Subject.GUARD, start.span or task.job.span, note)
    if any(start.manual and not is_optional(start) for start in task.starts):
        add(call("input", f"Run {name}?"), lambda start: start.manual and not is_optional(start))
    for seconds in dict.fromkeys(start.delay_seconds for start in task.starts if start.delay_seconds):
        add(call("sleep", **_duration(seconds)), lambda start, seconds=seconds: start.delay_seconds == seconds)  # type: ignore[misc]
    return tuple(steps)


def _duration(seconds: int) -> dict[str, int | str]:
    count, unit = in_largest_unit(seconds, ("HOURS", "MINUTES", "SECONDS"))
    return {"time": count, "unit": unit}


def with_limits(task: Task, body: Statements) -> Statements:
    """The timeout, which starts once the job has an agent."""
    for step in task.steps(Timeout):
        if not step.seconds:
            task.notes.manual(Subject.FAILURE, step.span, "The timeout is not known.")
            continue
        minutes = -(-step.seconds // 60)
        body = around(call("failAfterMinutes", slot("minutes", minutes)), body)
    return body


def settle_timeouts(units: list[Unit]) -> None:
    """Gives jobs that share a body the plain `timeout`, unless one of them must go on after it as after a failure."""
    is_plain = not any(unit.catches or any(each.name != "lock" for each in unit.wrappers) for unit in units)

    def plain(statement: Statement) -> Statement:
        if isinstance(statement, Call) and statement.name == "failAfterMinutes":
            time = replace(statement.arguments[0], name="time")
            return around(call("timeout", time, unit="MINUTES"), statement.body or ())[0]
        return statement

    for unit in units:
        if is_plain:  # the timeout comes first on the agent
            unit.core = tuple(
                replace(each, body=tuple(map(plain, each.body))) if isinstance(each, Call) and each.body else each
                for each in unit.core
            )
        for task, step in product(unit.tasks, unit.task.steps(Timeout)):
            note = "The limit is in whole minutes, and `after_script` still runs."
            task.notes.approximate(Subject.FAILURE, step.span, note + " The build ends as aborted." * is_plain)


def wrappers(task: Task, job: JobEnvironment) -> list[Call]:
    """The blocks around all of the job, outermost first."""
    found = _tolerance(task, job)
    for lock in task.steps(Locked):
        assert lock.resource
        task.notes.approximate(Subject.ORDER, lock.span, "A lock's name is shared by every project on the controller.")
        found.append(call("lock", job.early_text(lock.resource, Subject.ORDER)))
    return found + [each for retry in task.steps(Retry) for each in _retry(retry, task)]


def _tolerance(task: Task, job: JobEnvironment) -> list[Call]:
    found = []
    for allowed in dict.fromkeys(start.allow_failure for start in task.starts if start.allow_failure):
        starts = [start for start in task.starts if start.allow_failure == allowed]
        condition = _when(task, job, starts.__contains__)
        test = job.values.guards.code(condition)
        task.notes.exact(Subject.FAILURE, starts[0].span or task.job.span)
        if isinstance(allowed, tuple):
            codes = str(list(allowed))
            found.append(call("allowExitCodes", Code(codes if condition is TRUE else f"{test} ? {codes} : []")))
        else:
            found.append(call("allowFailure") if condition is TRUE else call("allowFailureIf", Code(test)))
    return found


def _retry(retry: Retry, task: Task) -> list[Call]:
    if not retry.attempts:
        task.notes.manual(Subject.FAILURE, retry.span, "The number of retries is not known.")
        return []
    when, codes = (
        value if isinstance(value, list) else [value] for value in map(retry.settings.get, ("when", "exit_codes"))
    )
    causes = [cause.shown for cause in when if isinstance(cause, Text)]
    numbers = [code for code in codes if isinstance(code, int)]
    if not (causes or numbers) or any(cause in _ABOUT_THE_SCRIPT for cause in causes):
        task.notes.exact(Subject.FAILURE, retry.span)
        return [call("retry", retry.attempts)]
    found = []
    if causes:
        task.notes.approximate(Subject.FAILURE, retry.span, "Of the runner's failures, it retries only a lost agent.")
        found.append(call("retry", count=retry.attempts, conditions=Items((call("agent"), call("nonresumable")))))
    else:
        task.notes.approximate(Subject.FAILURE, retry.span, "It tells the exit code from the failed step's message.")
    return found + ([call("retryExitCodes", retry.attempts, Code(str(numbers)))] if numbers else [])
