"""What a job does: its scripts and artifacts, or the pipeline that it starts."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from cilint.gitlab.durations import seconds_in
from cilint.gitlab.nodes import Mapping, Node, entries, flattened, plain, string, text_of, to_value
from cilint.gitlab.variables import Scope
from cilint.ir.placement import Placement
from cilint.ir.steps import (
    Archive,
    Dialect,
    Downstream,
    Hook,
    Locked,
    Post,
    Report,
    Retry,
    Shell,
    Step,
    Steps,
    Timeout,
    Unknown,
)
from cilint.ir.text import Text

T = TypeVar("T")

_WINDOWS = r"(?i)windows|(?<![a-z])win(?![a-z])|powershell|pwsh|msvc|(?<![a-z])vs20\d\d|servercore|nanoserver"
_POWERSHELL = (
    r"(?m)^[ \t]*(?:\$[\w:]+[ \t]*=[ \t]*\S"
    r"|(?:Write|Get|Set|New|Remove|Invoke|Import|Copy|Start|Expand|Test)-[A-Z]\w+\b"
    r"|(?i:if) *\(+ *(?:\$|!|-not|[A-Z][a-z]+-[A-Z]).*\) *\{|& +[\"'$.]|\.\\\w)"
    r"|^(?!.*\b(?:pwsh|powershell)).*(?<!\\)\$(?i:env):\w"
)
_POSIX = r"(?m)^[ \t]*(?:export \w+=|source |fi$|done$|set -[eux]|\w+=\S|apt(?:-get)? |apk )|; *(?:then|do)\b"


class StepBuilder:
    """Jobs that inherit the same nodes get the same steps."""

    def __init__(self, jobs: Iterable[Mapping]) -> None:
        self._done: dict[Hashable, Any] = {}
        dialects: dict[tuple[str | None, ...], set[Dialect | None]] = defaultdict(set)
        for job in jobs:
            dialects[_tags(job)].add(self.written_in(job))
        self._powershell_tags = {tags for tags, found in dialects.items() if tags and found - {None} == {Dialect.PWSH}}

    def shared(self, build: Callable[..., T], *arguments: Hashable) -> T:
        key = (build, *arguments)
        if key not in self._done:
            self._done[key] = build(*arguments)
        result: T = self._done[key]
        return result

    def of(self, job: Mapping, name: Node, scope: Scope, placements: tuple[Placement, ...]) -> Steps:
        trigger = job.get("trigger")
        steps = (_downstream(trigger, scope),) if trigger else self.work(job, name, scope, placements)
        if (timeout := job.get("timeout")) and not trigger:
            steps = (self.shared(Timeout, timeout.span, steps, seconds_in(string(timeout) or "")),)
        if (retry := job.get("retry")) and not trigger:
            steps = self.shared(_retried, retry, steps)
        if group := job.get("resource_group"):
            steps = (self.shared(Locked, group.span, steps, scope.expanded(group)),)
        return steps

    def work(self, job: Mapping, name: Node, scope: Scope, placements: tuple[Placement, ...]) -> Steps:
        before, script, after = job.get("before_script"), job.get("script"), job.get("after_script")
        container = placements[0].container if placements else None
        machine = [scope.expanded(tag) for tag in flattened(job.get("tags"))]
        machine += [container.image] if container and container.image else []
        dialect = self.dialect(job, machine)
        checked = _is_on(scope, "FF_ENABLE_BASH_EXIT_CODE_CHECK")
        options = (dialect, container is None, checked)
        body: Steps = (self.shared(_shell, before, script, False, *options),) if before or script else ()
        if not script:
            run = job.get("run")
            reason = (
                "`run` steps are not read"
                if run
                else job.unread[0].reason
                if job.unread
                else "its script is out of sight"
            )
            body += (Unknown((run or name).span, reason),)
        hooks: tuple[Hook, ...] = ()
        if after and flattened(after):
            value = scope.value("AFTER_SCRIPT_IGNORE_ERRORS")
            shell = self.shared(_shell, None, after, not value or value.shown != "false", *options)
            hooks += (self.shared(Hook, after.span, "always", (shell,)),)
        if artifacts := job.get("artifacts"):
            hooks += self.artifacts(artifacts, scope)
        return (self.shared(Post, body[0].span, body, hooks),) if hooks else body

    def written_in(self, job: Mapping) -> Dialect | None:
        """The shell that the job's scripts are plainly written for."""
        scripts = [script for key in ("before_script", "script", "after_script") if (script := job.get(key))]
        if any(self.shared(_holds, script, _POSIX) for script in scripts):
            return Dialect.BASH
        return Dialect.PWSH if any(self.shared(_holds, script, _POWERSHELL) for script in scripts) else None

    def dialect(self, job: Mapping, machine: list[Text]) -> Dialect:
        """The runner picks the shell, so this goes by the scripts, the machine's names and its other jobs."""
        written, names = self.written_in(job), " ".join(text.shown for text in machine)
        if written is Dialect.BASH:
            return written
        if written is not None or self.shared(_is_windows, names) or _tags(job) in self._powershell_tags:
            return Dialect.POWERSHELL if "powershell" in names.lower() else Dialect.PWSH
        return Dialect.BASH

    def artifacts(self, node: Node, scope: Scope) -> tuple[Hook, ...]:
        def paths(written: Node | None) -> tuple[Text, ...]:
            return tuple(map(scope.expanded, flattened(written)))

        if not isinstance(node, Mapping):
            return (Hook(node.span, "always", (Unknown(node.span, "its artifacts are out of sight"),)),)
        hooks = []
        if node.get("paths") or plain(node.get("untracked")):
            title = node.get("name")
            hooks.append(
                self.shared(
                    _archive,
                    node,
                    paths(node.get("paths")),
                    paths(node.get("exclude")),
                    title and scope.expanded(title),
                )
            )
        for kind, report in entries(node.get("reports")):
            if plain(report) is not None or report.depth:
                hooks.append(self.shared(_report, kind, report, paths(report.get("path") or report)))
        return tuple(hooks)


def _is_windows(names: str) -> bool:
    return bool(re.search(_WINDOWS, names))


def _tags(job: Mapping) -> tuple[str | None, ...]:
    return tuple(map(string, flattened(job.get("tags"))))


def _is_on(scope: Scope, name: str) -> bool:
    value = scope.value(name)
    return bool(value and value.shown.lower() in ("1", "t", "true"))


def _holds(script: Node | None, pattern: str) -> bool:
    code = "\n".join(string(item) or "" for item in flattened(script))
    if pattern is _POWERSHELL and not re.search(
        r"\$(?i:env):|\$[\w:]+ *=|[a-z]-[A-Z][a-z]|\) *\{|& +[\"'$.]|\.\\", code
    ):
        return False
    return bool(code and re.search(pattern, code))


def _shell(
    before: Node | None, script: Node | None, ignored: bool, dialect: Dialect, login: bool, checked: bool
) -> Step:
    setup, main = flattened(before), flattened(script)
    posix = dialect is Dialect.BASH
    written = script or before
    assert written
    return Shell(
        written.span,
        tuple(map(text_of, (*setup, *main))),
        dialect,
        errexit=dialect is not Dialect.POWERSHELL,
        pipefail=posix,
        login=login and posix,
        checks_each_item=checked or not posix,
        status_ignored=ignored,
        setup_items=len(setup),
    )


def _archive(node: Mapping, paths: tuple[Text, ...], excludes: tuple[Text, ...], name: Text | None) -> Hook:
    settings = {
        key: to_value(value) for key, value in entries(node) if key not in ("paths", "exclude", "reports", "when")
    }
    settings |= {"name": name} if name else {}
    outcome = {"always": "always", "on_failure": "failure"}.get(string(node.get("when")) or "", "success")
    archive = Archive(
        (node.get("paths") or node).span, paths, excludes, may_be_empty=True, passed_on=True, settings=settings
    )
    return Hook(node.span, outcome, (archive,))


def _report(kind: str, node: Node, paths: tuple[Text, ...]) -> Hook:
    return Hook(node.span, "always", (Report(node.span, kind, paths, may_be_empty=True),))


def _retried(retry: Node, steps: Steps) -> Steps:
    most = plain(retry.get("max") if isinstance(retry, Mapping) else retry)
    if most == 0 or (isinstance(retry, Mapping) and not retry.get("max")):
        return steps
    settings = {key: to_value(value) for key, value in entries(retry) if key != "max"}
    return (Retry(retry.span, steps, most + 1 if isinstance(most, int) else None, settings),)


def _downstream(trigger: Node, scope: Scope) -> Step:
    project = trigger.get("project") if isinstance(trigger, Mapping) else trigger
    includes = flattened(trigger.get("include"))
    local = [each.get("local") or each for each in includes if each.get("local") or not isinstance(each, Mapping)]
    waits = trigger.get("strategy") is not None
    settings = {key: to_value(value) for key, value in entries(trigger) if key not in ("project", "strategy")}
    if len(local) == len(includes) and not any(each.get("inputs") or each.get("rules") for each in includes):
        settings.pop("include", None)
    forward = trigger.get("forward")
    forwards = not forward or plain(forward.get("yaml_variables")) is not False
    parameters = dict(scope.all()) if forwards else {}
    target = scope.expanded(project) if project else None
    return Downstream(trigger.span, target, parameters, waits, waits, tuple(map(scope.expanded, local)), settings)
