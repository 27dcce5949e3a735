"""What each job's scripts run, read and write, for rules that relate them to the YAML around them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cilint.ir import steps as ir
from cilint.ir.pipeline import Job, Pipeline
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.project.project import Project
from cilint.shell.purposes import Purpose, purpose

if TYPE_CHECKING:
    from cilint.shell.nodes import Simple
    from cilint.shell.script import Script

_TESTED = r"""(?:-[nzv] +|\[ +|\btest +)["']?\$?\{{?{0}\b|\$\{{{0}:?[-+=?]|\$\{{?{0}\}}?["']? +(?:[!=]?=|=~|in\b)"""


class Run(NamedTuple):
    command: Simple
    item: Text

    @property
    def span(self) -> Span:
        return self.item.span_of(self.command.start, self.command.end)

    @property
    def purpose(self) -> Purpose:
        return purpose(self.command.values)


class Code:
    """The items of one shell. Each is parsed on first use."""

    def __init__(self, items: tuple[Text, ...], is_posix: bool = True) -> None:
        self.items = items
        self.is_posix = is_posix

    @cached_property
    def text(self) -> str:
        return "\n".join(item.shown for item in self.items)

    @cached_property
    def parsed(self) -> list[tuple[Script, Text]]:
        from cilint.shell.script import parse

        return [(parse(item.shown), item) for item in self.items] if self.is_posix else []

    @cached_property
    def is_known(self) -> bool:
        return self.is_posix and all(item.literal is not None and script.readable for script, item in self.parsed)

    @cached_property
    def runs(self) -> list[Run]:
        return [Run(command, item) for script, item in self.parsed for command in script.commands if command.words]

    @cached_property
    def purposes(self) -> frozenset[Purpose]:
        return frozenset(found for script, _ in self.parsed for found in script.purposes)

    @property
    def loads_code(self) -> bool:
        """Whether it may get functions and variables from elsewhere."""
        return any(run.command.name in (".", "source", "eval") for run in self.runs)

    def sets(self, name: str) -> bool:
        return name in self.text and any(name in script.sets for script, _ in self.parsed)

    def reliance_on(self, name: str, printing_counts: bool = False) -> Span | None:
        """The first place that uses a variable as if it were set, if nothing here sets or tests it."""
        if name not in self.text or self.sets(name) or re.search(_TESTED.format(name), self.text):
            return None
        for script, item in self.parsed:
            printing = [
                each
                for each in script.commands
                if each.name in ("echo", "printf") and not each.redirects and not printing_counts
            ]
            for read in script.reads:
                if read.name == name and not any(each.start <= read.start < each.end for each in printing):
                    fallback = re.search(r"\$\{\w+:?[-+=][^}]*$", script.text[max(0, read.start - 100) : read.start])
                    if not fallback:
                        return item.span_of(read.start, read.end)
        return None

    def exports(self, names: set[str]) -> Iterator[tuple[str, Span]]:
        """Each of these variables that it exports without ever having read it."""
        for item in self.items:
            for line in re.finditer(r"(?m)^export +(\w+)=.*", item.shown):
                if line[1] in names and not re.search(rf"\$\{{?{line[1]}\b", self.text.partition(line[0])[0] + line[0]):
                    yield line[1], item.span_of(*line.span(1))

    def written_variables(self, files: list[str]) -> Iterator[tuple[str, Span]]:
        """Each `NAME=` that it prints into one of these files."""
        names = [file.rpartition("/")[2] for file in files]
        for item in self.items:
            for line in re.finditer(r"""(?m)^[ \t]*(?:echo|printf) +["']?(\w+)=.*(?:>|\btee\b)(.*)""", item.shown):
                if any(name in line[2] for name in names):
                    yield line[1], item.span_of(*line.span(1))


class Parts(NamedTuple):
    code: Code  # `before_script` and `script`
    archive: ir.Archive | None
    outcome: str  # after which the archive is made
    reports: list[ir.Report]

    @property
    def dotenv_files(self) -> list[str]:
        return [path.shown for report in self.reports if report.format == "dotenv" for path in report.paths]


class Scripts:
    """For `Context.analysis`."""

    def __init__(self, _pipeline: Pipeline, _project: Project) -> None:
        self._parts: dict[ir.Steps, Parts] = {}
        self._code: dict[ir.Shell | None, Code] = {None: Code((), False)}

    def of(self, job: Job) -> Parts:
        if job.steps not in self._parts:
            steps = [step for step, _ in ir.walk(job.steps)]
            hooks = [hook for step in steps if isinstance(step, ir.Post) for hook in step.hooks]
            late = [step for hook in hooks for step in hook.body]
            shell = next((step for step in steps if isinstance(step, ir.Shell) and step not in late), None)
            if shell and shell not in self._code:
                self._code[shell] = Code(shell.items, shell.dialect is ir.Dialect.BASH)
            archives = ((step, hook.outcome) for hook in hooks for step in hook.body if isinstance(step, ir.Archive))
            reports = [step for step in late if isinstance(step, ir.Report)]
            archive, outcome = next(archives, (None, ""))
            self._parts[job.steps] = Parts(self._code[shell], archive, outcome, reports)
        return self._parts[job.steps]
