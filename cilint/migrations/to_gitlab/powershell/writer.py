"""Writes a tree of steps as PowerShell, in which a step that fails throws, as on Jenkins."""

import re

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Equals
from cilint.ir.references import Kind, Reference
from cilint.ir.steps import Dialect, Step, Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import survey
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.names import is_name
from cilint.migrations.to_gitlab.powershell.values import expression, pattern, quote, test
from cilint.migrations.to_gitlab.script import code, manual
from cilint.migrations.to_gitlab.script.actions import published_paths, tool_home
from cilint.migrations.to_gitlab.script.checkouts import is_simple_checkout, source_of
from cilint.migrations.to_gitlab.script.code import Code, Item
from cilint.migrations.to_gitlab.script.failures import NEED_HISTORY, catches_failures, hook_condition
from cilint.migrations.to_gitlab.script.files import ARCHIVE, KEPT_LATER, STASHES, gitlab_paths
from cilint.migrations.to_gitlab.script.job import VALUES_FILE, WARNING_STATUS, Job, Scope
from cilint.migrations.to_gitlab.script.scopes import bound_values, wrapper_variables
from cilint.migrations.to_gitlab.script.shell import note_predefined
from cilint.migrations.to_gitlab.script.values import Values, resolved
from cilint.migrations.to_gitlab.survey import Manual, each, flag_for, has_effect, only_tells, plugin_name

_THREW = Equals(Reference(Kind.RUNTIME, "STAGE_THREW"), "true")


def _from_shell(expansions: str) -> str:
    """For a text that holds nothing special but variables."""
    return '"' + re.sub(r"\$\{?(\w+)(?::\?)?\}?", r"${env:\1}", expansions) + '"'


def _captures_output(step: Step) -> bool:
    return isinstance(step, ir.Shell) and step.capture is not None and not step.capture.status


def _clauses(*clauses: tuple[str, Code]) -> Item:
    """Such as `try { ... } catch { ... }`."""
    lines: list[str] = []
    for opening, body in clauses:
        lines += [f"{'} ' * bool(lines)}{opening} {{", *code.indent(code.flat(body))]
    return Item((*lines, "}"))


class PowerShellWriter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.depth = 0

    def script(self, steps: Steps, scope: Scope, flags: list[str]) -> Code:
        """`flags` are the results that the steps may set."""
        body = self.sequence(steps, scope)
        status = WARNING_STATUS if self.job.may_warn else 1
        return [*body, *(code.line(f"if ($env:{flag}) {{ exit {status} }}") for flag in flags)]

    def sequence(self, steps: Steps, scope: Scope) -> Code:
        return [item for step in steps for item in self.step(step, scope)]

    def step(self, step: Step, scope: Scope) -> Code:
        try:
            return self._block(step, scope) if step.blocks() else self._leaf(step, scope)
        except UntranslatableError as error:
            inside = tuple(inner for block in step.blocks() for inner in block)
            if not has_effect((step,)):
                self.job.account.approximate(
                    Subject.COMMAND, step.span, f"It only gives messages, and is left out: {error}."
                )
                return []
            return self.step(Manual(step.span, inside, Subject.COMMAND, str(error)), scope)

    def _leaf(self, step: Step, scope: Scope) -> Code:
        job = self.job
        match step:
            case ir.Shell():
                return self._shell(step)
            case ir.Action():
                return self._action(step, scope)
            case ir.Stash() | ir.Archive() | ir.Report():
                return self._keep_files(step, scope)
            case ir.Echo():
                items = [code.line(f"Write-Host {self._message(step.message)}")]
            case ir.Fail():
                items = [code.line(f"throw {self._message(step.message) if step.message else quote('A step failed')}")]
            case ir.Assign():
                items = [] if step.name in scope.overridden else self._set(step.name, expression(step.value, job))
            case ir.SetResult() if step.result:
                items = self._raise(flag_for(step.result))
            case ir.Unstash():
                folder = f'(Join-Path "$env:CI_PROJECT_DIR/{STASHES}" {expression(step.name, job)})'
                items = (
                    []
                    if step in job.in_place
                    else [code.line(f"Get-ChildItem -Force {folder} | Copy-Item -Recurse -Force -Destination .")]
                )
            case _:
                raise UntranslatableError(
                    step.reason if isinstance(step, ir.Unknown) else "a Windows job has no form of it"
                )
        job.account.exact(Subject.COMMAND, step.span)
        return items

    def _message(self, text: Text) -> str:
        try:
            return expression(text, self.job)
        except UntranslatableError:
            return expression(manual.with_placeholders(text, self.job), self.job)

    def _set(self, value: str, written: str) -> Code:
        name = self.job.names.runtime(value)
        if not is_name(name):
            raise UntranslatableError(f"`{name}` cannot be the name of a variable")
        items = [code.line(f"$env:{name} = {written}")]
        if value in self.job.passes_on:
            self.job.outputs.reports["dotenv"] = [VALUES_FILE]
            items.append(
                code.line(f'[IO.File]::AppendAllText("$env:CI_PROJECT_DIR/{VALUES_FILE}", "{name}=$env:{name}`n")')
            )
        return items

    def _raise(self, flag: str | None) -> Code:
        return self._set(flag, "'true'") if flag else []

    def _shell(self, step: ir.Shell) -> Code:
        job = self.job
        if step.dialect not in (Dialect.BATCH, Dialect.POWERSHELL, Dialect.PWSH):
            raise UntranslatableError("it needs a Unix shell, in a job whose other steps need Windows")
        note_predefined(step.items[0].shown, job, step.span)
        function = ("Invoke-Batch",) if step.dialect is Dialect.BATCH else ("Invoke-Script", step.dialect.value)
        running = job.call(*function, expression(step.items[0], job).replace("\r\n", "\n"))
        job.account.exact(Subject.COMMAND, step.span)
        if step.capture and step.capture.status:
            return [
                code.line(f"try {{ {running} }} catch {{ }}"),
                *self._set(step.capture.name, "$LASTEXITCODE"),
                code.line("$global:LASTEXITCODE = 0"),
            ]
        return self._set(step.capture.name, f"{running} | Out-String") if step.capture else [code.line(running)]

    def _action(self, step: ir.Action, scope: Scope) -> Code:
        job, name = self.job, plugin_name(step)
        if only_tells(step):
            return manual.left_out(step, job)
        if survey.publishes(step):
            return [published_paths(step, Values(job), scope)]
        if name == "tool" and step.capture:
            return self._set(
                step.capture.name,
                _from_shell(tool_home(step.arguments.get("name"), Values(job), step.span)),
            )
        if name in ("git", "checkout") and is_simple_checkout(step):
            source = (expression(text, job) for text in source_of(step, job.account))
            job.account.exact(Subject.COMMAND, step.span)
            return [code.line(job.call("Get-Repository", *source))]
        if not survey.wipes(step):
            raise UntranslatableError(f"cilint has no form of `{name}` for a Windows job")
        job.account.exact(Subject.COMMAND, step.span)
        folder = "." if name == "deleteDir" else "$env:CI_PROJECT_DIR"
        sparing = f"Where-Object Name -notin .stash, .archive, {VALUES_FILE}"
        return [code.line(f"Get-ChildItem -Force {folder} | {sparing} | Remove-Item -Recurse -Force")]

    def _keep_files(self, step: ir.Stash | ir.Archive | ir.Report, scope: Scope) -> Code:
        job = self.job
        excludes = () if isinstance(step, ir.Report) else step.excludes
        finding = job.call(
            "Find-Files",
            *map(pattern, (step.paths, excludes)[: 1 + bool(excludes)]),
            *["-MayBeEmpty"] * step.may_be_empty,
        )
        paths = gitlab_paths(step.paths, Values(job), scope) if step in job.in_place and not excludes else None
        if paths is not None:
            items = [] if step.may_be_empty else [code.line(finding)]
        else:
            folder = f"('{STASHES}' + {expression(step.name, job)})" if isinstance(step, ir.Stash) else ARCHIVE
            items = [code.line(f"{finding} | {job.call('Copy-Files', folder)}")]
            paths = [] if isinstance(step, ir.Stash) else [ARCHIVE + "**/*.xml" * isinstance(step, ir.Report)]
        job.account.approximate(Subject.ARTIFACT, step.span, KEPT_LATER)
        if not isinstance(step, ir.Report):
            job.outputs.paths |= dict.fromkeys(paths)
            return items
        job.outputs.reports.setdefault(step.format, []).extend(paths)
        failed = f"if ({finding} | Where-Object {{ Select-String -Quiet '<(failure|error)\\b' $_ }})"
        return [*items, _clauses((failed, self._raise(survey.UNSTABLE)))] if step.sets_result else items

    def _block(self, step: Step, scope: Scope) -> Code:
        job = self.job
        match step:
            case Manual():
                # `exit` cannot be caught, so the job stops even inside a `try`.
                stopping = code.line(f"Write-Host {quote(manual.message(step))}; exit 1")
                return [manual.note(step, job), stopping, *self.sequence(step.body, scope)]
            case ir.Stage():
                return [code.comment(f"Stage: {step.name.shown}"), *self.sequence(survey.guarded_body(step), scope)]
            case ir.Call():
                return self.sequence(step.body, scope)
            case ir.Wrapper() if only_tells(step):
                return [*manual.left_out(step, job), *self.sequence(step.body, scope)]
            case ir.Wrapper() if (variables := wrapper_variables(step, Values(job))) is not None:
                written = {name: _from_shell(value.replace("/bin:", "\\bin;")) for name, value in variables.items()}
                return self._with_variables(written, step.body, scope)
            case ir.Branch():
                return self._branch(step, scope)
            case ir.InDirectory():
                path = expression(step.path, job)
                entering = [
                    code.line(f"$null = New-Item -ItemType Directory -Force {path}"),
                    code.line("Push-Location"),
                    code.line(f"cd {path}"),
                ]
                body = self.sequence(step.body, scope._replace(directory=(*scope.directory, step.path)))
                return [*entering, _clauses(("try", body), ("finally", [code.line("Pop-Location")]))]
            case ir.WithEnvironment():
                return self._with_variables(
                    {name: expression(value, job) for name, value in step.variables.items()}, step.body, scope
                )
            case ir.WithCredentials():
                bound = {
                    name: value
                    for credential in step.credentials
                    for name, value in bound_values(credential, Values(job)).items()
                }
                written = {name: _from_shell(value) for name, value in bound.items()}
                return self._with_variables(written, step.body, scope)
        return self._survivor(step, scope)

    def _branch(self, step: ir.Branch, scope: Scope) -> Code:
        condition = self.job.solver.simplify(resolved(step.condition, self.job), scope.given)
        if condition is TRUE and not step.otherwise:
            self.job.account.exact(Subject.GUARD, step.span)
            return self.sequence(step.body, scope)
        clauses = [(f"if ({test(condition, self.job, step.span)})", step.body), ("else", step.otherwise)]
        self.job.note_test(step.span)
        return [
            _clauses(
                *((opening, self.sequence(steps, scope)) for opening, steps in clauses[: 1 + bool(step.otherwise)])
            )
        ]

    def _with_variables(self, variables: dict[str, str], steps: Steps, scope: Scope) -> Code:
        if not all(map(is_name, variables)):
            raise UntranslatableError("it sets a variable whose name a script cannot have")
        self.depth += 1
        saved = f"$outer{self.depth}"
        body = self.sequence(steps, scope._replace(overridden=scope.overridden | variables.keys()))
        self.depth -= 1
        names = ", ".join(f"$env:{name}" for name in variables)
        setting = [code.line(f"{saved} = {names}"), code.line(f"{names} = {', '.join(variables.values())}")]
        return (
            [*setting, _clauses(("try", body), ("finally", [code.line(f"{names} = {saved}")]))] if variables else body
        )

    def _survivor(self, step: Step, scope: Scope) -> Code:
        match step:
            case ir.Try() if len(step.handlers) < 2 and all(map(catches_failures, step.handlers)):
                parts = [
                    ("try", step.body),
                    *(("catch", handler.body) for handler in step.handlers),
                    ("finally", step.always),
                ]
                items = [_clauses(*((opening, self.sequence(steps, scope)) for opening, steps in parts))]
            case ir.Tolerate():
                items = [
                    _clauses(
                        ("try", self.sequence(step.body, scope)),
                        ("catch", [code.line("Write-Host $_"), *self._raise(flag_for(step.run_result))]),
                    )
                ]
            case ir.Timeout() if (
                step.seconds and not step.on_inactivity and not any(map(_captures_output, each(step.body)))
            ):
                limit = f"$Deadline = @(@($Deadline; (Get-Date).AddSeconds({step.seconds})) -ne $null | Sort-Object)[0]"
                note = "Running out of time fails the job, and stops a script but not the programs that it started."
                self.job.account.approximate(Subject.FAILURE, step.span, note)
                return [_clauses(("&", [code.line(limit), *self.sequence(step.body, scope)]))]
            case ir.Retry() if step.attempts:
                trying = _clauses(
                    ("try", [*self.sequence(step.body, scope), code.line("break")]),
                    ("catch", [code.line(f"if ($attempt -eq {step.attempts}) {{ throw }}")]),
                )
                items = [_clauses((f"foreach ($attempt in 1..{step.attempts})", [trying]))]
            case ir.Post() if not any(hook.outcome in NEED_HISTORY and has_effect(hook.body) for hook in step.hooks):
                hooks = tuple(
                    ir.Branch(
                        hook.span,
                        hook.body,
                        FALSE if hook.outcome in NEED_HISTORY else hook_condition(hook.outcome, _THREW),
                    )
                    for hook in step.hooks
                )
                body = [*self.sequence(step.body, scope), *self._set(_THREW.subject.name, "''")]
                items = [
                    _clauses(
                        ("try", body),
                        ("catch", [*self._set(_THREW.subject.name, "'true'"), code.line("throw")]),
                        ("finally", self.sequence(hooks, scope)),
                    )
                ]
            case _:
                raise UntranslatableError("cilint has no form of this block for a Windows job")
        self.job.account.exact(Subject.FAILURE, step.span)
        return items
