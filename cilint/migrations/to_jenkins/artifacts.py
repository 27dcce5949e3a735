"""Artifacts, reports and caches."""

import re
from collections.abc import Iterable

from cilint.gitlab.variables import reference_to
from cilint.ir import globs
from cilint.ir.conditions import TRUE
from cilint.ir.pipeline import Setting, When
from cilint.ir.placement import Value
from cilint.ir.source import Span
from cilint.ir.steps import Archive, Post, Report, Shell, Step
from cilint.ir.text import Piece, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins.code import (
    Argument,
    Call,
    Code,
    Expression,
    Items,
    Mapping,
    Statement,
    Statements,
    String,
    around,
    call,
    joined,
    slot,
    string,
    strings,
)
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.failures import Simplify
from cilint.migrations.to_jenkins.naming import Names
from cilint.migrations.to_jenkins.tasks import Task

_WORKSPACE = Code("env.WORKSPACE", late=True)
_NOT_A_FOLDER = r"(\*\*(/\*)?|\.(log|xml|json|txt|html|csv|pdf|png|whl|t?gz|xz|bz2|zst|zip|tar|deb|rpm|jar|exe|ya?ml))$"
_COVERAGE_PARSERS = {"cobertura": "COBERTURA", "jacoco": "JACOCO"}


class Handovers:
    """What each job hands to later ones."""

    def __init__(self, tasks: list[Task], simplify: Simplify) -> None:
        self.simplify = simplify
        self.files = {task: outcome for task in tasks for outcome, step in hooks_of(task) if isinstance(step, Archive)}
        self.variables = {task for task in tasks if any(step.format == "dotenv" for step in task.steps(Report))}
        lists = {id(task.receives): task.receives for task in tasks}
        self.wanted = {giver for givers in lists.values() for giver in givers}
        # Jobs with one script fetch in one way, so that they can share a function.
        self.unsure = {
            _script_of(task) for task in tasks if not all(self._is_sure(g, task) for g in self._givers(task))
        }
        stashes = Names("{}-{}")
        self.keys: dict[Task, str] = {}
        for task in tasks:
            plain = re.sub(r"[^A-Za-z0-9._-]+", "-", task.name)
            self.keys[task] = task.name + stashes.take(plain).removeprefix(plain)

    def key(self, task: Task) -> Expression:
        is_stage = not task.family and self.keys[task] == task.name
        return Code("env.STAGE_NAME") if is_stage else string(self.keys[task])

    def _givers(self, task: Task) -> list[Task]:
        givers = [giver for giver in task.receives if giver in self.files]
        # What a job keeps only on failure is there only for jobs that run after a failure.
        return [giver for giver in givers if self.files[giver] != "failure" or not _needs_success(task, giver)]

    def fetch(self, task: Task) -> Statements:
        name = "fetchAnyArtifacts" if _script_of(task) in self.unsure else "fetchArtifacts"
        return (Call(name, (slot("fetch", self.names(self._givers(task))),), optional=True),)

    def names(self, tasks: Iterable[Task]) -> Items:
        return strings(self.keys[task] for task in tasks)

    def _is_sure(self, giver: Task, task: Task) -> bool:
        if not _needs_success(task, giver):
            return False
        if task.needs.get(giver) is False:
            return True
        is_plain = not giver.needs and all(start.when is not When.ON_FAILURE for start in giver.starts)
        return is_plain and self.simplify(giver.present, task.present) is TRUE

    def variables_for(self, task: Task) -> Expression:
        givers = [giver for giver in task.receives if giver in self.variables]
        return call("variablesFrom", self.names(givers)) if givers else Items(())

    def keep(self, task: Task, step: Step, job: JobEnvironment) -> list[Statement]:
        if isinstance(step, Report):
            return self._report(task, step, job)
        assert isinstance(step, Archive)
        includes, excludes = patterns(step.paths, job, folders=True), patterns(step.excludes, job, folders=False)
        job.notes.exact(Subject.ARTIFACT, step.span)
        if step.settings.get("untracked") is True:
            includes = joined(",", [*([includes] if includes.parts else []), Code("untrackedFiles()", late=True)])
        if "expire_in" in step.settings:
            note = "Jenkins keeps artifacts as long as their build. Use `buildDiscarder` in place of `expire_in`."
            job.notes.approximate(Subject.ARTIFACT, step.span, note)
        if not includes.parts:
            return []
        if task in self.wanted:
            rest = [slot("excludes", excludes)] if excludes.parts else []
            return [call("shareArtifacts", slot("name", self.key(task)), slot("artifacts", includes), *rest)]
        rest = [slot("excludes", excludes, "excludes")] if excludes.parts else []
        return [call("archiveArtifacts", slot("artifacts", includes, "artifacts"), *rest, allowEmptyArchive=True)]

    def _report(self, task: Task, report: Report, job: JobEnvironment) -> list[Statement]:
        if report.format == "dotenv":
            job.notes.exact(Subject.ARTIFACT, report.span)
            files = strings(_relative(job.text(path, Subject.ARTIFACT)) for path in report.paths)
            return [call("shareVariables", slot("name", self.key(task)), slot("dotenv", files))] * (task in self.wanted)
        files_ = patterns(report.paths, job, folders=False)
        if report.format == "junit":
            job.notes.exact(Subject.ARTIFACT, report.span)
            results = slot("reports", files_, "testResults")
            return [call("junit", results, allowEmptyResults=True, skipMarkingBuildUnstable=True)]
        if report.format == "coverage_report":
            job.notes.approximate(Subject.ARTIFACT, report.span, "Coverage shows on the build's page, not in the diff.")
            parser = next(
                (_COVERAGE_PARSERS[name] for name in _COVERAGE_PARSERS if name in report.span.text), "COBERTURA"
            )
            tool = Mapping((Argument(string(parser), "parser"), Argument(files_, "pattern")))
            return [call("recordCoverage", slot("coverage", Items((tool,)), "tools"))]
        job.notes.approximate(Subject.ARTIFACT, report.span, f"The {report.format} report is archived, and not shown.")
        return [call("archiveArtifacts", slot("reports", files_, "artifacts"), allowEmptyArchive=True)]


def hooks_of(task: Task) -> list[tuple[str, Step]]:
    return [(hook.outcome, step) for post in task.steps(Post) for hook in post.hooks for step in hook.body]


def _script_of(task: Task) -> Span:
    return next((shell.span for shell in task.steps(Shell)), task.job.span)


def _needs_success(task: Task, giver: Task) -> bool:
    """Whether the task runs only if the giver did not fail."""
    may_fail = any(start.allow_failure for start in giver.starts)
    return not may_fail and all(start.when is When.ON_SUCCESS for start in task.starts)


def _relative(path: String) -> String:
    parts = list(path.parts)
    if parts[:1] in ([_WORKSPACE], [Code("env.CI_PROJECT_DIR", late=True)]):
        parts[0] = "."
    first, *rest = string(*parts).parts or ("",)
    return string(re.sub(r"^(\./+)+", "", first) if isinstance(first, str) else first, *rest)


def _without_env_prefix(text: Text, job: JobEnvironment) -> Text:
    """A Windows runner passes paths through PowerShell, which reads `$env:NAME`."""
    if "${env}:" not in text.shown:
        return text
    pieces: list[Piece] = []
    done = 0
    for use in re.finditer(r"\$\{env\}:(\w+)", text.shown):
        value = job.variables.get(use[1]) or Text.hole(reference_to(use[1]), text.span)
        pieces += [*(text.slice(done, use.start()).pieces if use.start() > done else ()), *value.pieces]
        done = use.end()
    return Text([*pieces, *text.slice(done, len(text.shown)).pieces], text.span)


def patterns(paths: Iterable[Text], job: JobEnvironment, folders: bool) -> String:
    """GitLab's paths as Ant's patterns. With `folders`, one that names a folder takes all that is in it."""
    found: list[String] = []
    for text in paths:
        path = _relative(job.text(_without_env_prefix(text, job), Subject.ARTIFACT, is_path=True))
        if path.literal is not None:
            plain = path.literal.replace("\\", "/")
            choices = globs.expand_braces(re.sub(r"\[[^\]/]+\]", "?", plain))
            if "[" in plain or any("," in choice for choice in choices):
                job.notes.approximate(
                    Subject.ARTIFACT, text.span, "Ant's patterns have no sets or commas, so `?` stands in."
                )
            written = [string(choice.replace(",", "?")) for choice in choices]
        else:
            written = [path]
        for each in written:
            *head, last = each.parts or ("",)
            if last in ("", ".", "./") and not head:
                found.append(string("**"))
            elif isinstance(last, str) and last.endswith("/"):
                found.append(string(each, "**"))
            elif folders and not (isinstance(last, str) and re.search(_NOT_A_FOLDER, last)):
                found += [each, string(each, "/**")]
            else:
                found.append(each)
    return joined(",", dict.fromkeys(found))


def with_caches(task: Task, setting: Setting, job: JobEnvironment, body: Statements) -> Statements:
    for cache in reversed(setting.value if isinstance(setting.value, list) else [setting.value]):
        if not isinstance(cache, dict) or not (paths := _texts(task, cache.get("paths"))):
            continue
        key = cache.get("key")
        name = _texts(task, key.get("prefix") if isinstance(key, dict) else key)
        files = _texts(task, key.get("files") if isinstance(key, dict) else None)
        given = [
            slot("cache", job.text(name[0], Subject.ARTIFACT) if name else "default", "name"),
            slot("cached", patterns(paths, job, folders=True), "paths"),
            *([slot("cacheKey", patterns(files, job, folders=False), "keyFiles")] if files else []),
            *(slot("policy", job.text(text, Subject.ARTIFACT), "policy") for text in _texts(task, cache.get("policy"))),
        ]
        body = around(call("withCache", *given), body)
        note = "The Job Cacher plugin keeps caches, for each branch apart, and saves one only when its job passes."
        job.notes.approximate(Subject.ARTIFACT, setting.span, note)
    return body


def _texts(task: Task, value: Value) -> list[Text]:
    return [task.expanded(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, Text)]
