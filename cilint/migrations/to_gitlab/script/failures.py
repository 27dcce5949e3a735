"""Blocks that outlive a failure: `try`, `catchError`, `retry`, `post` and `parallel`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, Equals, all_of, any_of, negate
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.steps import Result, Steps
from cilint.ir.text import Hole, Literal
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.job import Job, Scope
from cilint.migrations.to_gitlab.script.values import Values, resolved
from cilint.migrations.to_gitlab.survey import FAILED, each, flag_for, has_effect, publishes, references

if TYPE_CHECKING:
    from cilint.migrations.to_gitlab.script.writer import Writer

MOST_LISTED_ATTEMPTS = 10
JOB_STATUS = "CI_JOB_STATUS"
TIMED_OUT = 124  # the status of `timeout`
_ANY_FAILURE = ("", "def", "Object", "Throwable", "Exception", "IOException", "AbortException", "any", "all")
_NO_INTERRUPTION = r"(?:[\s|]*[\w.]*\b(?:Abort|IO)Exception)+"  # a timeout goes past a handler of these
NEED_HISTORY = ("changed", "fixed", "regression", "notBuilt")


def catches_failures(handler: ir.Handler) -> bool:
    return any(name.strip().rpartition(".")[2] in _ANY_FAILURE for name in handler.exception.split("|"))


def status_name(scope: Scope) -> str:
    return f"status{scope.depth + 1}" if scope.depth else "status"


def reads_result(steps: Steps) -> bool:
    return any(
        reference.name == RESULT.name and reference.kind is Kind.RUNTIME
        for step in each(steps)
        for reference in references(step)
    )


def write_try(writer: Writer, step: ir.Try, scope: Scope) -> Code:
    writer.job.account.exact(Subject.FAILURE, step.span)
    if step.always:
        guarded = (replace(step, always=()),) if step.handlers else step.body
        return _with_hooks(writer, guarded, (ir.Hook(step.span, "finally", step.always),), scope)
    status = status_name(scope)
    after = scope._replace(is_last=False, depth=scope.depth + 1)
    arms: list[tuple[str, Code]] = []
    may_time_out = any(isinstance(inner, ir.Timeout) for inner in each(step.body))

    def catches_all(handler: ir.Handler) -> bool:
        return catches_failures(handler) and not (may_time_out and re.fullmatch(_NO_INTERRUPTION, handler.exception))

    for handler in step.handlers:
        if catches_failures(handler) or "Interrupted" in handler.exception:
            test = f'[ "${status}" -ne 0 ]' if catches_failures(handler) else f'[ "${status}" -eq {TIMED_OUT} ]'
            test += f' && [ "${status}" -ne {TIMED_OUT} ]' * (catches_failures(handler) and not catches_all(handler))
            arms.append((test, writer.sequence(handler.body, after)))
        else:
            note = f"No command throws `{handler.exception}`, so this handler never runs."
            writer.job.account.approximate(Subject.FAILURE, handler.span, note)
            arms.append(("false", writer.sequence(handler.body, after)))
    if all(
        not has_effect(handler.body[:-1]) and rethrows(handler.body) and not code.commands(arm[:-1])
        for handler, (_, arm) in zip(step.handlers, arms, strict=True)
    ):
        return writer.sequence(step.body, scope)
    before, body, restore = writer.isolated(step.body, scope, catches=True)
    if len(arms) == 1 and catches_all(step.handlers[0]):
        return [*before, *_recovering(body, restore, arms[0][1], status)]
    handling = [] if any(map(catches_all, step.handlers)) else [code.rethrow(status)]
    for test, arm in reversed(arms):
        handling = [code.conditional(test, arm, handling)]
    return [*before, *code.attempt(body, status), *restore, *handling]


def rethrows(steps: Steps) -> bool:
    """Whether the steps always end by throwing."""
    last = steps[-1] if steps else None
    return isinstance(last, ir.Fail) or (isinstance(last, ir.Call) and rethrows(last.body))


def _recovering(body: Code, restore: Code, handler: Code, status: str) -> Code:
    if not code.can_fail(body) and not restore:
        handler = [code.conditional("false", handler)] if code.commands(handler) else []
        return [code.subshell(body), *handler] if code.commands(body) else [*body, *handler]
    if not restore and (tested := code.on_failure(body, handler)):
        return [tested]
    handling = [code.conditional(f'[ "${status}" -ne 0 ]', handler)] if code.commands(handler) else handler
    return [*code.attempt(body, status), *restore, *handling]


def write_tolerate(writer: Writer, step: ir.Tolerate, scope: Scope) -> Code:
    flag = flag_for(step.run_result)
    handler = writer.raise_flag(flag, scope) if flag else [code.safe("echo 'That failed, and the build goes on' >&2")]
    before, body, restore = writer.isolated(step.body, scope, catches=True)
    writer.job.account.exact(Subject.FAILURE, step.span)
    return [*before, *_recovering(body, restore, handler, status_name(scope))]


def write_retry(writer: Writer, step: ir.Retry, scope: Scope) -> Code:
    job = writer.job
    if step.settings.get("conditions"):
        job.account.approximate(Subject.FAILURE, step.span, "A `retry` for the loss of an agent is left out.")
        return writer.sequence(step.body, scope)
    if step.attempts is None:
        raise UntranslatableError("the number of attempts is computed")
    job.account.exact(Subject.FAILURE, step.span)
    status = status_name(scope)
    before, body, restore = writer.isolated(step.body, scope._replace(repeats=True), catches=True)
    if len(body) == 1 and body[0].is_program and not restore:
        return [*before, code.command(job.call("retry", str(step.attempts), body[0].lines[0]))]
    turns = (
        " ".join(map(str, range(1, step.attempts + 1)))
        if step.attempts <= MOST_LISTED_ATTEMPTS
        else f"$(seq {step.attempts})"
    )
    loop = [*code.attempt(body, status), *restore, code.safe(f'[ "${status}" -ne 0 ] || break')]
    return [*before, code.block(f"for attempt in {turns or 1}; do", loop, "done"), code.rethrow(status)]


def write_parallel(writer: Writer, step: ir.Parallel, scope: Scope) -> Code:
    """Branches that share a workspace run side by side in one job."""
    if step.fail_fast:
        writer.job.account.approximate(Subject.FAILURE, step.span, "A branch that fails does not stop the others.")
    writer.job.account.exact(Subject.ORDER, step.span)
    items: Code = []
    restores: Code = []
    processes: list[str] = []
    for branch in step.branches:
        before, body, restore = writer.isolated((branch,), scope)
        if code.commands(body):
            processes.append(f"branch{len(processes) + 1}")
            heading = [body.pop(0)] if not body[0].lines else []
            lines = (*code.followed_by(code.subshell(body), "&").lines, f"{processes[-1]}=$!")
            body = [*heading, code.Item(lines, can_fail=False)]
        items += [*before, *body]
        restores += restore
    waiting = [code.line(writer.job.call("wait_for", *(f'"${name}"' for name in processes)))] if processes else []
    return [*items, *waiting, *dict.fromkeys(restores)]


def hook_condition(outcome: str, threw: Condition) -> Condition:
    """When a `post` clause runs, given when its stage has thrown."""
    failure = any_of(threw, Equals(RESULT, Result.FAILURE.value))
    success = all_of(negate(threw), Equals(RESULT, Result.SUCCESS.value))
    unstable = all_of(negate(threw), Equals(RESULT, Result.UNSTABLE.value))
    known = {"success": success, "unsuccessful": negate(success), "failure": failure, "unstable": unstable}
    return known.get(outcome, FALSE if outcome == "aborted" else TRUE)


def write_post(writer: Writer, step: ir.Post, scope: Scope) -> Code:
    return _with_hooks(writer, step.body, step.hooks, scope)


def _with_hooks(writer: Writer, steps: Steps, hooks: tuple[ir.Hook, ...], scope: Scope) -> Code:
    job, status = writer.job, status_name(scope)
    if not any(_runs_after_failure(hook) for hook in hooks):
        items = writer.sequence(steps, scope._replace(is_last=False))
        return [*items, *_hooks(writer, hooks, scope._replace(is_last=False), None)]
    after = scope._replace(is_last=False, depth=scope.depth + 1)
    if scope.owns_exit and scope.is_last and not scope.directory:
        if (
            not scope.in_child
            and not job.keeps_files
            and not job.flags
            and all(_only_says(hook.body, job) for hook in hooks)
        ):
            job.after_script = _hooks(writer, hooks, scope, JOB_STATUS)
            return writer.sequence(steps, scope._replace(owns_exit=False))
        return _on_exit(writer, steps, hooks, after, status)
    before, body, restore = writer.isolated(steps, scope)
    handling = _hooks(writer, hooks, after, status)
    job.account.exact(Subject.FAILURE, hooks[0].span)
    return [*before, *code.attempt(body, status), *restore, *handling, code.rethrow(status)]


def _only_says(steps: Steps, job: Job) -> bool:
    """Whether the steps only print what another shell could print too."""

    def early_only(step: ir.Echo) -> bool:
        return all(
            isinstance(piece, Literal) or (isinstance(piece, Hole) and job.names.is_known_early(piece.reference))
            for piece in step.message.pieces
        )

    return not has_effect(steps) and all(
        isinstance(step, ir.Action) or (isinstance(step, ir.Echo) and early_only(step)) for step in each(steps)
    )


def _runs_after_failure(hook: ir.Hook) -> bool:
    """Whether it has commands for a failed stage. GitLab collects files and reports by itself."""
    passive = (ir.Archive, ir.Report, ir.Block, ir.SetResult)
    busy = any(
        isinstance(step, ir.Echo) or (has_effect((step,)) and not isinstance(step, passive) and not publishes(step))
        for step in each(hook.body)
    )
    return busy and hook.outcome not in ("success", "unstable", "aborted", *NEED_HISTORY)


def _on_exit(writer: Writer, steps: Steps, hooks: tuple[ir.Hook, ...], scope: Scope, status: str) -> Code:
    """The hooks of the whole job. `after_script` would not see its variables, and has only five minutes."""
    inner = scope._replace(owns_exit=False)
    body = writer.sequence(steps, inner._replace(depth=0))
    job = writer.job
    restore = writer.restoring(writer.escaping(steps, scope)) if "keep" in job.functions else []
    moves = any(isinstance(step, ir.InDirectory) for step in each(steps))
    handling = [
        code.safe(f"{status}=$?"),
        *[code.safe('cd "$CI_PROJECT_DIR"')] * moves,
        *restore,
        *_hooks(writer, hooks, inner, status),
        code.line(f'[ "${status}" -eq 0 ] || exit 1') if job.may_warn else code.rethrow(status),
    ]
    if not scope.in_child:
        handling, job.ending = [*handling, *job.ending], []
    job.account.exact(Subject.FAILURE, hooks[0].span)
    function = code.block("finish() {", handling, "}")._replace(comment="Runs last, however the commands below end.")
    return [function, code.safe("trap finish EXIT"), *body]


def _hooks(writer: Writer, hooks: tuple[ir.Hook, ...], scope: Scope, status: str | None) -> Code:
    """Each clause runs even if one before it failed. Without `status`, the stage is known not to have thrown."""
    job = writer.job
    items: Code = []
    threw = (
        negate(Equals(Reference(Kind.RUNTIME, f"${status}"), "success" if status == JOB_STATUS else "0"))
        if status
        else FALSE
    )
    for index, hook in enumerate(hooks):
        condition = resolved(hook_condition(hook.outcome, threw), job)
        if hook.outcome in NEED_HISTORY:
            items += writer.unless_idle(
                hook.body,
                hook.span,
                f"GitLab does not know the last build's result, which `{hook.outcome}` tests",
                scope,
            )
            continue
        if hook.outcome == "aborted":
            job.account.approximate(
                Subject.GUARD, hook.span, "`aborted` does not run: GitLab stops a job that is cancelled or times out."
            )
        elif hook.outcome != "finally":
            job.account.exact(Subject.GUARD, hook.span)
        if status not in (None, JOB_STATUS) and hook.outcome != "finally" and reads_result(hook.body):
            items.append(code.conditional(f'[ "${status}" -ne 0 ]', writer.raise_flag(FAILED, scope)))
        if status and (index < len(hooks) - 1 or job.may_warn) and has_effect(hook.body):
            before, body, restore = writer.isolated(hook.body, scope._replace(depth=scope.depth + 1))
            body = (
                [
                    *before,
                    *code.attempt(body, "failed"),
                    *restore,
                    code.safe(f'[ "$failed" -eq 0 ] || {status}=$failed'),
                ]
                if code.can_fail(body)
                else writer.sequence(hook.body, scope)
            )
        else:
            body = writer.sequence(hook.body, scope)
        if condition is TRUE or not code.commands(body):
            items += body
        elif condition is not FALSE or has_effect(hook.body):
            items.append(code.conditional(Values(job).test(condition, hook.span), body))
    return items
