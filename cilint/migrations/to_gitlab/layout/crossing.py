"""Puts each part inside the blocks around it, including a `try` or `post` that spans several jobs.

A failure that such a block survives must not fail its job, or GitLab would skip what follows. The job records it in
a variable, which later jobs test.
"""

from dataclasses import replace

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition, Equals, all_of, negate
from cilint.ir.pipeline import When
from cilint.ir.references import RESULT
from cilint.ir.steps import Result, Step, Steps
from cilint.ir.text import Text
from cilint.jenkins.parts import Frame, Part
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.layout.cutting import pod_container
from cilint.migrations.to_gitlab.script.failures import NEED_HISTORY, catches_failures, reads_result, rethrows
from cilint.migrations.to_gitlab.survey import (
    FAILED,
    UNSTABLE,
    Manual,
    each,
    guarded_body,
    has_effect,
    is_raised,
    rebuild,
    sets,
    works,
)

_AFTER_FAILURE = ("catch", "failure", "unsuccessful")
_IN_ANY_CASE = ("finally", "always", "cleanup")


def is_gate(part: Part) -> bool:
    return len(part.steps) == 1 and isinstance(part.steps[0], ir.Approval | ir.Downstream)


def marks_arrival(step: Step) -> bool:
    """Whether the step only records that its block was entered, which is no reason to start a job."""
    return isinstance(step, ir.Assign) and step.name == _flag("REACHED", step)


def _works(steps: Steps) -> bool:
    return any(map(works, each(steps)))


def _flag(prefix: str, step: Step) -> str:
    return f"{prefix}_AT_LINE_{step.span.line}"


def _raising(flag: str, step: Step) -> Step:
    return ir.Assign(step.span, flag, Text.of("true", step.span), environment=False)


def _only_fails(steps: Steps) -> bool:
    return all(not works(step) or isinstance(step, ir.Fail | ir.SetResult) for step in each(steps))


class Crossing:
    def __init__(self, parts: list[Part]) -> None:
        self.working = [part for part in parts if _works(part.steps)]
        self.members: dict[Frame, list[Part]] = {}
        for part in self.working:
            for frame in part.frames:
                self.members.setdefault(frame, []).append(part)
        self.flags: dict[Part, set[str]] = {}  # the results that the parts before it may have set
        raised: set[str] = set()
        for part in parts:
            self.flags[part] = set(raised)
            if not any(frame.clause in _AFTER_FAILURE for frame in part.frames) or self._catcher(part.frames):
                around = tuple(replace(step, body=()) for step, _ in part.frames if isinstance(step, ir.Tolerate))
                raised |= sets((*part.steps, *around)).keys() & {FAILED, UNSTABLE}
            elif any(self._survives(step, ()) for step, block in part.frames if block):
                raised |= sets(part.steps).keys() & {FAILED, UNSTABLE}

    def _survives(self, step: Step, outer: tuple[Frame, ...]) -> bool:
        """Whether jobs have to go on after a failure in the block's body."""
        if isinstance(step, ir.Tolerate):
            return True
        handler = next(filter(catches_failures, step.handlers), None) if isinstance(step, ir.Try) else None
        if handler is None or self._catcher(outer):
            return handler is not None
        fails = any(isinstance(inner, ir.SetResult) and inner.result is Result.FAILURE for inner in handler.body)
        is_last = bool(self.working) and any(frame.step is step for frame in self.working[-1].frames)
        return not (rethrows(handler.body) or (fails and is_last))

    def _catcher(self, frames: tuple[Frame, ...]) -> Step | None:
        """The innermost block that survives a failure inside these frames."""
        found = None
        for step, block in frames:
            if not block and (
                self._survives(step, ())
                or (found and isinstance(step, ir.Try) and any(map(catches_failures, step.handlers)))
            ):
                found = step
        return found

    def _may_be_unreached(self, step: Step) -> bool:
        """Whether a clause of the block does work, and an earlier failure could keep the run from entering it."""
        body = self.members.get(Frame(step), [])
        clauses = [Frame(step, index) for index in range(1, len(step.blocks()))]
        busy = any(
            not _only_fails(part.steps)
            for frame in clauses
            if frame.clause in (*_AFTER_FAILURE, *_IN_ANY_CASE)
            for part in self.members.get(frame, ())
        )
        return busy and bool(body) and body[0] is not self.working[0] and bool(body[0].after)

    def variants(self, part: Part, account: Account) -> list[tuple[When, Steps]]:
        """The ways in which the part starts, each with its steps."""
        steps, when, on_its_machine = rebuild(part.steps, _leaving_containers), When.ON_SUCCESS, True
        clause = ""
        for index, frame in reversed(list(enumerate(part.frames))):
            step, outer = frame.step, part.frames[:index]
            on_its_machine = on_its_machine and not isinstance(step, ir.OnMachine)
            if frame.clause:
                start, steps = self._in_clause(frame, outer, steps, account)
                when, clause = (
                    start if when is When.ON_SUCCESS and clause != "success" else when,
                    clause or frame.clause,
                )
            elif isinstance(step, ir.Try | ir.Tolerate | ir.Post):
                steps = self._in_body(part, step, outer, steps, bool(clause) and clause != "success", account)
            elif on_its_machine or not isinstance(step, ir.InDirectory | ir.InContainer):
                steps = self._in_scope(part, frame, steps, account)
        return self._by_result(part, when, clause, steps)

    def _by_result(self, part: Part, when: When, clause: str, steps: Steps) -> list[tuple[When, Steps]]:
        """A job learns of an earlier job's failure only through `when`."""
        failed: Steps = (ir.SetResult(part.span, Result.FAILURE),) if reads_result(steps) and _works(steps) else ()
        if when is When.ALWAYS and failed:
            return [(When.ON_SUCCESS, steps), (When.ON_FAILURE, (*failed, *steps))]
        if when is not When.ON_FAILURE:
            return [(when, steps)]
        if _only_fails(part.steps):
            return [(when, ())]
        flags = self.flags[part] & (
            {FAILED} if clause == "failure" else {FAILED, UNSTABLE} if clause == "unsuccessful" else set()
        )
        result = (
            Equals(RESULT, Result.FAILURE.value)
            if clause == "failure"
            else negate(Equals(RESULT, Result.SUCCESS.value))
        )
        return [(when, (*failed, *steps)), *[(When.ON_SUCCESS, (ir.Branch(part.span, steps, result),))] * bool(flags)]

    def _in_scope(self, part: Part, frame: Frame, steps: Steps, account: Account) -> Steps:
        step = frame.step
        if isinstance(step, ir.Stage):
            return guarded_body(replace(step, body=steps, axes={} if is_gate(part) else step.axes))
        for guard in frame.guards:
            steps = (ir.Branch(guard.span, steps, guard.condition),)
        if isinstance(step, ir.Parallel) and step.fail_fast:
            account.approximate(Subject.FAILURE, step.span, "A branch that fails does not stop the others.")
        if (
            not isinstance(step, ir.Block)
            or isinstance(step, ir.Branch | ir.OnMachine | ir.Call)
            or pod_container(step)
        ):
            return steps
        is_shared = len(self.members.get(frame, ())) > 1
        if isinstance(step, ir.Loop) and (is_shared or is_gate(part) or step.variable):
            return (
                Manual(
                    step.span,
                    steps,
                    Subject.ORDER,
                    "the loop starts jobs, and a pipeline's jobs are fixed when it is created",
                ),
            )
        if isinstance(step, ir.Retry | ir.Timeout | ir.Locked) and (is_shared or is_gate(part)):
            kind = "lock" if isinstance(step, ir.Locked) else type(step).__name__.lower()
            note = f"The `{kind}` covered several jobs, and now applies to each that has a script by itself."
            account.approximate(Subject.FAILURE, step.span, note)
        is_unknown = isinstance(step, Manual) or (isinstance(step, ir.Wrapper) and not step.known)
        return steps if is_gate(part) and not is_unknown else (replace(step, body=steps),)

    def _in_body(
        self,
        part: Part,
        step: ir.Try | ir.Tolerate | ir.Post,
        outer: tuple[Frame, ...],
        steps: Steps,
        after_failure: bool,
        account: Account,
    ) -> Steps:
        members = self.members.get(Frame(step), [])
        if part not in members:
            return steps
        if isinstance(step, ir.Tolerate) and len(members) == 1 and not is_gate(part):
            return (replace(step, body=steps),)
        if not isinstance(step, ir.Post) and self._survives(step, outer):
            flag = _flag("FAILED", step)
            is_read = len(members) > 1 or any(
                Frame(step, index) in self.members for index in range(1, len(getattr(step, "handlers", ())) + 1)
            )
            if is_gate(part):
                account.approximate(
                    Subject.FAILURE, step.span, "If this job fails, the pipeline fails, where Jenkins went on."
                )
            else:
                result = (ir.SetResult(step.span, step.run_result),) if isinstance(step, ir.Tolerate) else ()
                saying = ir.Echo(step.span, Text.of("That failed, and the pipeline goes on", step.span))
                handler = ir.Handler(step.span, "", (saying, *[_raising(flag, step)] * is_read, *result))
                steps = (ir.Try(step.span, steps, (handler,)),)
                account.approximate(
                    Subject.FAILURE,
                    step.span,
                    "The job passes after a failure that this block survives, and tells later jobs.",
                )
            if not after_failure and any(not is_gate(other) for other in _before(part, members)):
                steps = (ir.Branch(step.span, steps, negate(is_raised(flag))),)
        if not isinstance(step, ir.Tolerate) and self._may_be_unreached(step) and not is_gate(part):
            steps = (_raising(_flag("REACHED", step), step), *steps)
        return steps

    def _in_clause(self, frame: Frame, outer: tuple[Frame, ...], steps: Steps, account: Account) -> tuple[When, Steps]:
        step, clause = frame.step, frame.clause
        span = step.hooks[frame.block - 1].span if isinstance(step, ir.Post) else step.span
        if clause in (*NEED_HISTORY, "aborted") or (
            isinstance(step, ir.Try) and clause == "catch" and not catches_failures(step.handlers[frame.block - 1])
        ):
            if has_effect(steps) and clause in NEED_HISTORY:
                return When.ON_SUCCESS, (
                    Manual(
                        span,
                        steps,
                        Subject.GUARD,
                        f"GitLab does not know the last build's result, which `{clause}` tests",
                    ),
                )
            account.approximate(
                Subject.GUARD,
                span,
                f"This `{clause}` never runs: GitLab starts no job after a cancellation, and has no history to test.",
            )
            return When.ON_SUCCESS, (ir.Branch(span, steps, negate(TRUE)),)
        if clause in ("success", "unstable"):
            return When.ON_SUCCESS, (ir.Branch(span, steps, Equals(RESULT, clause.upper())),)
        tests: list[Condition] = []
        catcher = step if clause == "catch" and self._survives(step, outer) else self._catcher(outer)
        if catcher and clause in _AFTER_FAILURE:
            tests.append(is_raised(_flag("FAILED", catcher)))
        if catcher is not step and self._may_be_unreached(step):
            tests.append(is_raised(_flag("REACHED", step)))
            account.approximate(
                Subject.GUARD, span, f"This `{clause}` does its work only if a job of its block has started."
            )
        account.exact(Subject.GUARD, span)
        when = When.ON_SUCCESS if catcher else When.ON_FAILURE if clause in _AFTER_FAILURE else When.ALWAYS
        return when, (ir.Branch(span, steps, all_of(*tests)),) if tests else steps


def _before(part: Part, members: list[Part]) -> list[Part]:
    seen: set[Part] = set()
    pending = list(part.after)
    while pending:
        if (other := pending.pop()) not in seen:
            seen.add(other)
            pending += other.after
    return [member for member in members if member in seen]


def _leaving_containers(step: Step) -> Steps:
    """A pod's container is the job's image."""
    return step.body if isinstance(step, ir.Wrapper) and pod_container(step) else (step,)
