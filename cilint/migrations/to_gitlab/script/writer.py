"""Writes a tree of steps as POSIX shell."""

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, negate
from cilint.ir.source import Span
from cilint.ir.steps import Step, Steps
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import survey
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.formulas import widen
from cilint.migrations.to_gitlab.layout.rules import is_fixed
from cilint.migrations.to_gitlab.names import changes_nothing
from cilint.migrations.to_gitlab.script import blocks, code, failures, files
from cilint.migrations.to_gitlab.script.actions import tool_home, write_action
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.containers import build_step
from cilint.migrations.to_gitlab.script.job import VALUES_FILE, Job, Scope
from cilint.migrations.to_gitlab.script.manual import left_out, stop, with_placeholders
from cilint.migrations.to_gitlab.script.scopes import export
from cilint.migrations.to_gitlab.script.shell import write_shell
from cilint.migrations.to_gitlab.script.values import Values, resolved
from cilint.migrations.to_gitlab.survey import Manual, flag_for, has_effect, only_tells

SHORTEST_FUNCTION = 8  # lines
_SUBJECTS: dict[type[Step], Subject] = {
    ir.Assign: Subject.VARIABLE,
    ir.WithEnvironment: Subject.VARIABLE,
    ir.WithCredentials: Subject.SECRET,
    ir.InContainer: Subject.LABEL,
    ir.Stash: Subject.ARTIFACT,
    ir.Unstash: Subject.ARTIFACT,
    ir.Archive: Subject.ARTIFACT,
    ir.Report: Subject.ARTIFACT,
    ir.Retry: Subject.FAILURE,
    ir.Timeout: Subject.FAILURE,
}


class Writer:
    def __init__(self, job: Job) -> None:
        self.job = job

    def sequence(self, steps: Steps, scope: Scope) -> Code:
        inner = scope._replace(is_last=False)
        last = next((step for step in reversed(steps) if not (isinstance(step, ir.Action) and only_tells(step))), None)
        return [item for step in steps for item in self.step(step, scope if step is last else inner)]

    def step(self, step: Step, scope: Scope) -> Code:
        values = Values(self.job)
        try:
            items = self._block(step, values, scope) if step.blocks() else self._leaf(step, values, scope)
        except UntranslatableError as error:
            inside = tuple(inner for block in step.blocks() for inner in block)
            return self.step(Manual(step.span, inside, _SUBJECTS.get(type(step), Subject.COMMAND), str(error)), scope)
        return [*values.prelude, *items]

    def _block(self, step: Step, values: Values, scope: Scope) -> Code:
        match step:
            case Manual():
                return [*stop(step, self.job, scope), *self.sequence(step.body, scope)]
            case ir.Stage():
                return self._stage(step, scope)
            case ir.Call():
                return self._call(step, scope)
            case ir.Branch():
                return self._branch(step.condition, step.body, step.otherwise, step.span, scope)
            case ir.Try():
                return failures.write_try(self, step, scope)
            case ir.Tolerate():
                return failures.write_tolerate(self, step, scope)
            case ir.Retry():
                return failures.write_retry(self, step, scope)
            case ir.Post():
                return failures.write_post(self, step, scope)
            case ir.Parallel(branches=(_,)):
                return self.sequence(step.branches, scope)
            case ir.Parallel():
                return failures.write_parallel(self, step, scope)
        return blocks.write_block(self, step, values, scope)

    def _leaf(self, step: Step, values: Values, scope: Scope) -> Code:
        match step:
            case ir.Echo() | ir.Fail():
                return self._say(step, values)
            case ir.Shell() | ir.Action():
                return self._run(step, values, scope)
            case ir.BuildImage():
                return self._run(build_step(step.tag, step.dockerfile, step.span, needs_context=False), values, scope)
            case ir.Assign():
                return self._assign(step, values, scope)
            case ir.SetResult(result=None):
                raise UntranslatableError("the result that it sets is computed")
            case ir.SetResult():
                self.job.account.exact(Subject.FAILURE, step.span)
                return self.raise_flag(flag, scope) if (flag := flag_for(step.result)) else []
            case ir.Stash():
                return files.write_stash(step, values, scope)
            case ir.Unstash():
                return files.write_unstash(step, values, scope)
            case ir.Archive():
                return files.write_archive(step, values, scope)
            case ir.Report():
                return files.write_report(
                    step, values, scope, self.raise_flag(survey.UNSTABLE, scope) if step.sets_result else []
                )
            case ir.Leave(keyword="break" | "continue") if scope.in_loop:
                return [code.safe(step.keyword)]
        raise UntranslatableError(_why_not(step))

    def _call(self, step: ir.Call, scope: Scope) -> Code:
        """A long helper that is called in the same way more than once becomes a shell function."""
        job = self.job
        if step not in job.repeated or scope.in_child or scope.in_loop:
            return self.sequence(step.body, scope)
        body = self.sequence(step.body, scope._replace(is_last=False, owns_exit=False))
        lines = tuple(code.body(body))
        if len(lines) < SHORTEST_FUNCTION:
            return body
        name = job.names.function(step.name, lines)
        job.helpers[name] = code.Item((f"{name}() {{", *lines, "}"), can_fail=False)
        return [code.line(name, can_fail=code.can_fail(body))]

    def _stage(self, step: ir.Stage, scope: Scope) -> Code:
        heading = "\n".join(filter(None, (f"Stage: {step.name.shown}", step.comment)))
        return [code.comment(heading), *self.sequence(survey.guarded_body(step), scope)]

    def _branch(self, condition: Condition, body: Steps, otherwise: Steps, span: Span, scope: Scope) -> Code:
        job = self.job
        condition = job.solver.simplify(resolved(condition, job), scope.given)
        if condition is TRUE and not has_effect(otherwise):
            job.account.exact(Subject.GUARD, span)
            return self.sequence(body, scope)
        if condition is FALSE and not has_effect(body):
            job.account.exact(Subject.GUARD, span)
            return self.sequence(otherwise, scope)
        values = Values(job)
        try:
            test, denial = values.test(condition, span), values.test(negate(condition), span)
        except UntranslatableError as error:
            parked = (ir.Branch(span, body, FALSE, otherwise),) if has_effect((*body, *otherwise)) else ()
            return self.unless_idle(parked, span, str(error), scope)
        arms = [
            self.sequence(steps, scope._replace(given=self._assuming(holds, scope), owns_exit=False))
            for steps, holds in ((body, condition), (otherwise, negate(condition)))
        ]
        job.note_test(span)
        if not code.commands(arms[0]):
            arms, test = arms[::-1], denial
        if not code.commands(arms[0]):
            return [*arms[1], *arms[0]]
        return [*values.prelude, code.conditional(test, arms[0], arms[1] if code.commands(arms[1]) else [])]

    def _assuming(self, condition: Condition, scope: Scope) -> Condition:
        given = all_of(scope.given, widen(condition, lambda atom: is_fixed(atom, self.job.names)))
        return given if self.job.solver.possible(given) else TRUE

    def unless_idle(self, steps: Steps, span: Span, reason: str, scope: Scope) -> Code:
        """For steps under a guard that has no translation."""
        if has_effect(steps):
            return self.step(Manual(span, steps, Subject.GUARD, reason), scope)
        self.job.account.approximate(Subject.GUARD, span, f"Messages under a test are left out, since {reason}.")
        return []

    def _say(self, step: ir.Echo | ir.Fail, values: Values) -> Code:
        message = step.message
        if message is None:
            self.job.account.exact(Subject.FAILURE, step.span)
            return [code.line("exit 1")]
        try:
            word = values.word(message)
            self.job.account.exact(Subject.COMMAND, step.span)
        except UntranslatableError:
            values.prelude.clear()
            word = values.word(with_placeholders(message, self.job))
        saying = (
            f"printf '%s\\n' {word}"
            if "\\" in message.shown or message.shown.startswith(("-n", "-e"))
            else f"echo {word}"
        )
        if isinstance(step, ir.Echo):
            return [code.line(saying, chains=True, can_fail=False)]
        return [code.safe(f"{saying} >&2"), code.line("exit 1")]

    def _run(self, step: ir.Shell | ir.Action, values: Values, scope: Scope) -> Code:
        job, capture = self.job, step.capture
        if isinstance(step, ir.Action) and only_tells(step):
            return left_out(step, job)
        if isinstance(step, ir.Action) and step.name == "tool":
            home = tool_home(step.arguments.get("name"), values, step.span)
            value = capture.name if capture else "tool"
            return [code.line(f'{job.names.runtime(value)}="{home}"'), *self._publish(value, scope)]
        if isinstance(step, ir.Action):
            items = write_action(step, values, scope)
            capture = capture if capture and capture.read else None
        else:
            items = write_shell(step, values, scope._replace(is_last=True, has_ending=False) if capture else scope)
            job.account.exact(Subject.COMMAND, step.span)
        if not capture:
            return items
        name = job.names.runtime(capture.name)
        if capture.status:
            return [*code.attempt(items, name), *self._publish(capture.name, scope)]
        is_trimmed = job.names.is_trimmed_at_once(capture.name)
        if not is_trimmed and isinstance(step, ir.Shell) and capture.name not in job.names.compared:
            job.account.approximate(Subject.VARIABLE, step.span, "The captured output loses the line ends at its end.")
        keeps_line_ends = capture.name in job.names.compared
        tidying = []
        if is_trimmed and job.reads[capture.name]:
            tidying = [code.safe(name + "=$(" + job.call("trim", f'"${name}"') + ")")]
        return [*code.captured(name, items, keeps_line_ends), *tidying, *self._publish(capture.name, scope)]

    def _assign(self, step: ir.Assign, values: Values, scope: Scope) -> Code:
        job = self.job
        if step.environment and (
            step.name in scope.overridden
            or (changes_nothing(step.name, step.value) and step.name not in job.names.assigned)
        ):
            items = []
        elif step.environment:
            items = export(step.name, step.value, values)
        else:
            items = values.assignment(job.names.runtime(step.name), step.value) if job.reads[step.name] else []
        job.account.exact(Subject.VARIABLE, step.span)
        return [*items, *self._publish(step.name, scope)] if items else []

    def raise_flag(self, flag: str, scope: Scope) -> Code:
        return [code.safe(f"{flag}=true"), *self._publish(flag, scope)]

    def _publish(self, value: str, scope: Scope) -> Code:
        """Makes a value that was just set known outside this subshell, and to later jobs."""
        name = self.job.names.runtime(value)
        items = [code.safe(self.job.call("keep", name))] if value in scope.kept else []
        if value in self.job.passes_on:
            self.job.outputs.reports["dotenv"] = [VALUES_FILE]
            items.append(code.command(self.job.call("pass_on", name, f'"${name}"')))
        return items

    def escaping(self, steps: Steps, scope: Scope) -> frozenset[str]:
        """The values that the steps set and that something outside them may read."""
        changed = survey.sets(steps)
        inside = survey.reads(steps) if changed else {}
        return frozenset(
            name
            for name, environment in changed.items()
            if (environment and name not in scope.overridden)
            or name in survey.RESULT_FLAGS
            or self.job.reads[name] > (0 if scope.repeats else inside.get(name, 0))
        )

    def restoring(self, values: frozenset[str]) -> Code:
        if not values:
            return []
        self.job.functions.add("keep")
        return [code.safe(f"restore {' '.join(sorted(map(self.job.names.runtime, values)))}")]

    def isolated(
        self, steps: Steps, scope: Scope, catches: bool = False, is_process: bool = False
    ) -> tuple[Code, Code, Code]:
        """What goes before a subshell, the steps as its code, and what brings their values out of it."""
        kept = self.escaping(steps, scope)
        inner = scope._replace(
            is_last=True,
            has_ending=False,
            owns_exit=is_process,
            in_loop=False,
            is_caught=scope.is_caught or catches,
            kept=scope.kept | kept,
        )
        body = self.sequence(steps, inner)
        before: Code = []
        if self.job.stops and not scope.is_caught:  # a failure inside would be survived, so the job stops first
            before = [code.safe(f"echo {code.quote(self.job.stops[0])} >&2"), code.line("exit 1")]
            self.job.stops.clear()
        return before, body, self.restoring(kept)


def _why_not(step: Step) -> str:
    if isinstance(step, ir.Unknown):
        return step.reason
    if isinstance(step, ir.Leave):
        return f"the shell has no form of this `{step.keyword}`"
    return "a job cannot wait for a person or another pipeline in the middle of its script"
