"""Files and dotenv variables that a job uses, and that `needs` or `dependencies` keep from it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code, Run, Scripts
from cilint.ir.pipeline import Job
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.project.project import Project
from cilint.shell.purposes import Purpose

# Programs that only read the paths that they are given, apart from the last one of those that copy.
_READERS = (
    "cat",
    "cd",
    "source",
    ".",
    "ctest",
    "chmod",
    "unzip",
    "dpkg",
    "rpm",
    "twine",
    "sha256sum",
    "ldd",
    "bash",
    "sh",
)
_TAKE_INPUT = (Purpose.TEST, Purpose.BENCHMARK, Purpose.DEPLOY, Purpose.INSTALL, Purpose.SCRIPT, Purpose.REPORT)
_OUTPUT_OPTION = r"(?i)-[odBC]$|--?[\w-]*(out|dest|dir|log|report|junit|prefix|target|path)"
_COPIERS = ("cp", "mv", "scp", "rsync")
_MAKES_NO_FILES = ("export", "set", "module", "apt-get", "apt", "apk", "yum", "dnf", "unset", "ulimit")


class Loss(NamedTuple):
    name: str
    use: Span
    maker: Job
    origin: Span


def _stem(path: str) -> str:
    """The path from the project's folder, up to its first glob or variable."""
    path = re.sub(r"^(?:\$\{?CI_PROJECT_DIR\}?/|\./)+", "", path)
    fixed = re.split(r"[*?\[{$]", path, maxsplit=1)
    return (fixed[0] if len(fixed) == 1 else fixed[0].rpartition("/")[0]).rstrip("/")


def _is_within(path: str, folder: str) -> bool:
    return not folder or folder == "." or path == folder or path.startswith(f"{folder}/")


class Delivery:
    def __init__(self, pipeline: GitLabPipeline, project: Project, scripts: Scripts) -> None:
        self.pipeline = pipeline
        self.project = project
        self.scripts = scripts
        self.jobs = {job.name: job for job in pipeline.jobs}
        self.stages = {name: index for index, name in enumerate(pipeline.stages)}

    @cached_property
    def files(self) -> dict[str, tuple[Job, Text]]:
        """The first job that keeps each path."""
        found: dict[str, tuple[Job, Text]] = {}
        for job in self.pipeline.jobs:
            parts = self.scripts.of(job)
            for path in parts.archive.paths if parts.archive and parts.outcome != "failure" else ():
                if _stem(path.shown) not in ("", "."):
                    found.setdefault(_stem(path.shown), (job, path))
        return found

    @cached_property
    def variables(self) -> dict[str, tuple[Job, Span]]:
        makers = [(job, parts) for job in self.pipeline.jobs if (parts := self.scripts.of(job)).dotenv_files]
        return {
            name: (job, span)
            for job, parts in reversed(makers)
            for name, span in parts.code.written_variables(parts.dotenv_files)
        }

    def received(self, job: Job) -> list[Job] | None:
        """None if it gets everything from earlier stages, or anything out of sight."""
        needs = job.dependencies if job.dependencies is not None else job.needs
        replaced = any(start.needs is not None for start in job.starts)
        if needs is None or replaced or job.unread or any(setting.name == "needs" for setting in job.settings):
            return None
        declined = {need.job for need in job.needs or () if not need.artifacts}
        senders = [self.jobs.get(need.job) for need in needs if need.job not in declined]
        return (
            [sender for sender in senders if sender]
            if all(sender and not sender.unread for sender in senders)
            else None
        )

    def losses(self, job: Job) -> Iterator[Loss]:
        senders, code = self.received(job), self.scripts.of(job).code
        if senders is not None and self.pipeline.is_complete and (self.files or self.variables) and code.is_known:
            found = (*self.lost_variables(job, senders, code), *self.lost_files(job, senders, code))
            yield from (loss for loss in found if self.comes_before(loss.maker, job))

    def comes_before(self, maker: Job, job: Job) -> bool:
        if maker.written_name == job.written_name:
            return False
        pending, seen = [job], set[str]()
        while pending and maker.name not in seen:
            names = {need.job for need in pending.pop().needs or ()} - seen
            seen |= names
            pending += [self.jobs[name] for name in names if name in self.jobs]
        return maker.name in seen or self.stages[maker.path[0]] < self.stages[job.path[0]]

    def lost_variables(self, job: Job, senders: list[Job], code: Code) -> Iterator[Loss]:
        reporting = [parts for sender in senders if (parts := self.scripts.of(sender)).dotenv_files]
        for name, (maker, origin) in self.variables.items() if not code.loads_code else ():
            may_arrive = any(
                name in parts.code.text or not any(parts.code.written_variables(parts.dotenv_files))
                for parts in reporting
            )
            if name not in job.variables and not may_arrive and (use := code.reliance_on(name, printing_counts=True)):
                yield Loss(f"${name}", use, maker, origin)

    def lost_files(self, job: Job, senders: list[Job], code: Code) -> Iterator[Loss]:
        archives = [archive for sender in senders if (archive := self.scripts.of(sender).archive)]
        keeps_files = {
            "GIT_STRATEGY",
            "GIT_CLEAN_FLAGS",
            "GIT_CLONE_PATH",
            "CUSTOM_CI_BUILDS_DIR",
        } & job.variables.keys()
        if (
            keeps_files
            or any(each.name == "cache" for each in job.settings)
            or any("untracked" in each.settings for each in archives)
        ):
            return
        own = self.scripts.of(job).archive
        archives += [own] if own else []
        arriving = [_stem(path.shown) for archive in archives for path in archive.paths]
        for run in code.runs:
            for path, use in _paths_read(run):
                parents = [path[: cut.start()] for cut in re.finditer("/|$", path)]
                kept = next((each for each in parents if each in self.files), None)
                if (
                    kept
                    and not any(_is_within(path, each) or _is_within(each, path) for each in arriving)
                    and not self.is_tracked(kept, path)
                    and not (path == kept and self.was_there_before(kept))
                ):
                    yield Loss(path, use, self.files[kept][0], self.files[kept][1].span)
                    return
            # After this the folder may be another, or the job may have made the file itself.
            if run.command.redirects or not _makes_no_files(run) or run.command.name in ("cd", "pushd", "test", "["):
                return

    def was_there_before(self, kept: str) -> bool:
        """Whether the job that keeps a folder goes into it without having made it, or into one beside such a one."""
        runs = self.scripts.of(self.files[kept][0]).code.runs
        named = next((run for run in runs if any(kept in value for value in run.command.values)), None)
        first = next((run for run in runs if not _makes_no_files(run)), None)
        return bool(named and first and named.command.name == first.command.name == "cd")

    def is_tracked(self, kept: str, path: str) -> bool:
        ignored = self.project.find(".gitignore")
        is_ignored = ignored and re.search(rf"(?m)^/?{re.escape(kept)}/?$", ignored.text)
        return not is_ignored and any(_is_within(each, path) for each in self.project.paths)


def _makes_no_files(run: Run) -> bool:
    """None in the project's folder, that is."""
    logs_in = run.command.arguments[:1] == ["login"]
    installs = (
        re.fullmatch(r"pip3?", run.command.name) and run.purpose is Purpose.INSTALL and "." not in run.command.values
    )
    return bool(run.purpose is Purpose.PROBE or run.command.name in _MAKES_NO_FILES or logs_in or installs)


def _paths_read(run: Run) -> Iterator[tuple[str, Span]]:
    words = run.command.words
    name = run.command.name
    read = [words[0]] if "/" in name else []
    if (
        name in _READERS
        or name in _COPIERS
        or (name == "tar" and re.match(r"-?x|--extract", " ".join(run.command.arguments)))
    ):
        read += words[1 : -1 if name in _COPIERS else None]
    elif name == "tar":
        read += words[3:]
    elif run.purpose in _TAKE_INPUT or name in ("mpirun", "mpiexec", "srun"):
        read += [
            word
            for before, word in pairwise(words)
            if re.search("[/.]", word.value) and not re.match(_OUTPUT_OPTION, before.value)
        ]
    for word in read:
        if path := _stem(word.value):
            yield path, run.item.span_of(word.start, word.end)
