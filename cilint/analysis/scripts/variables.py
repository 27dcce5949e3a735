"""Which environment variables a script may find set, and to what."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.sites import Site
from cilint.ir import steps as ir
from cilint.ir.pipeline import Job, Pipeline, Platform
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.project.project import Project
from cilint.shell.nodes import Word

_EVERYWHERE = """PATH HOME USER PWD SHELL LANG TMPDIR HOSTNAME WORKSPACE BRANCH_NAME TAG_NAME JOB_NAME NODE_NAME
    BUILD_NUMBER BUILD_ID BUILD_TAG BUILD_URL GIT_COMMIT GIT_BRANCH GIT_URL JAVA_HOME LD_LIBRARY_PATH PYTHONPATH"""
# Spelt out somewhere in the files, in a form that may reach the environment through code that was not followed.
_MAY_BE_SET = r"""\benv\.(\w+) *=[^=]|["'](\w+)=|(?i:variable|name) *: *["'](\w+)["']|\benv\[["'](\w+)"""


def environment_names(pipeline: Pipeline, _project: Project) -> set[str]:
    """For `Context.analysis`: all that the pipeline sets anywhere, in upper case since Jenkins ignores case."""
    names = {*_EVERYWHERE.split(), *pipeline.parameters, *pipeline.variables}
    for step, _ in ir.walk((*pipeline.flow, *pipeline.unreached)):
        if isinstance(step, ir.WithEnvironment):
            names.update(step.variables)
        elif isinstance(step, ir.Assign) and step.environment:
            names.add(step.name)
        elif isinstance(step, ir.Stage):
            names.update(step.axes)
        elif isinstance(step, ir.WithCredentials):
            names.update(name for credential in step.credentials for name in credential.variables.values())
    for source in pipeline.sources:
        names.update(found[found.lastindex or 0] for found in re.finditer(_MAY_BE_SET, source.text))
    return {name.upper() for name in names}


class Given(NamedTuple):
    """One word of a command line."""

    value: str
    span: Span
    is_direct: bool  # false if it comes from a variable


class Environments:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @cached_property
    def _jobs(self) -> dict[ir.Step, list[Job]]:
        found: dict[ir.Step, list[Job]] = {}
        for job in self.pipeline.jobs:
            for step, _ in ir.walk(job.steps):
                found.setdefault(step, []).append(job)
        return found

    def _of(self, where: Located) -> Iterator[dict[str, Text]]:
        """The variables of each job that runs the script."""
        if self.pipeline.platform is Platform.GITLAB:
            for job in self._jobs.get(where.step, ()):
                changed = {name for start in job.starts for name in start.variables}
                yield {} if job.unread else {name: job.variables[name] for name in job.variables.keys() - changed}
            return
        yield from ({},) if where.is_inside_unknown_code else map(self._around, where.sites)

    def _around(self, inner: Site) -> dict[str, Text]:
        variables: dict[str, Text] = {}
        for site in inner.outward():
            if isinstance(site.step, ir.WithEnvironment):
                variables = site.step.variables | variables
            elif isinstance(site.step, ir.Stage):
                variables = {
                    axis: Text.of(value, site.step.name.span) for axis, value in site.step.axes.items()
                } | variables
        return variables

    def command_lines(self, where: Located, words: Sequence[Word]) -> list[tuple[Given, ...]]:
        """The words for each job, with the variables that the files give a value put in."""
        written = tuple(Given(word.value, where.span_of(word.start, word.end), True) for word in words)
        may_change = not {"source", ".", "eval", "unset"}.isdisjoint(where.script.calls)
        if where.origin is not Origin.STEP or may_change or not any(word.expands for word in words):
            return [written]
        lines = (
            tuple(
                part
                for word, given in zip(words, written, strict=True)
                for part in _expanded(where, word, given, variables)
            )
            for variables in self._of(where)
        )
        return list(dict.fromkeys(lines))


def _expanded(where: Located, word: Word, given: Given, variables: dict[str, Text]) -> list[Given]:
    found = re.fullmatch(r"""(--?[\w-]+=)?("?)\$(?:(\w+)|\{(\w+)\})\2""", word.text)
    name = found and (found[3] or found[4])
    value = variables.get(name) if name and name not in where.script.sets else None
    if not found or not value or value.literal is None:
        return [given]
    if found[1] or found[2]:
        is_whole = bool(found[2]) or not re.search(r"\s", value.literal)
        return [Given((found[1] or "") + value.literal, given.span, False)] if is_whole else [given]
    if re.fullmatch(r"[^-\s]\S*", value.literal):
        return [Given(value.literal, given.span, False)]
    return [Given(part[0], value.span_of(*part.span()), False) for part in re.finditer(r"\S+", value.literal)]
