"""Finds every script that a pipeline runs: its steps, their child shells, and the project's files that they call."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.sites import Site, sites_of
from cilint.analysis.work import gives_verdict, may_do_anything
from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline, Platform, Unread
from cilint.ir.source import Source, Span
from cilint.ir.steps import Dialect
from cilint.ir.text import Literal, Piece, Text
from cilint.project.project import Project
from cilint.shell.children import Child, child_of
from cilint.shell.fates import Cause, Ran
from cilint.shell.nodes import Excerpt
from cilint.shell.options import SHELLS
from cilint.shell.script import Script, may_pass_a_limit, parse
from cilint.shell.shebang import read_shebang
from cilint.shell.status import Start, moved

DEEPEST_CHILD = 4
MOST_VARIANTS = 6  # of a step whose text depends on conditions

_MAY_START_A_CHILD = re.compile(
    r"\b(?:[bd]?a|[zks])?sh\b|\bsu\b|runuser|python|PYTHON|\.py\b|\./|^\s*[\w$.{}]+/", re.MULTILINE
)
_SOURCES = re.compile(r"(?:^|[\s;&(])(?:source|\.) ")


class PythonCall(NamedTuple):
    caller: Located
    child: Child
    source: Source
    directory: str  # as `Located.directory`
    starter: Span  # the script's name in the call


class Inventory:
    def __init__(self, pipeline: Pipeline, project: Project) -> None:
        self.project = project
        self.platform = pipeline.platform
        self.pipeline = pipeline
        self.sites = sites_of(pipeline, project)
        self.steps: list[Located] = []
        self._python_calls: list[PythonCall] = []
        self._files: dict[str | None, Source | None] = {}
        self._seen: set[Hashable] = set()
        for step, site in self.sites.of(ir.Shell):
            self.steps += self._of_step(step, site)

    @cached_property
    def all(self) -> list[Located]:
        """The steps, and after them whatever they start."""
        found = list(self.steps)
        level = self.steps
        for _ in range(DEEPEST_CHILD):
            level = [child for parent in level for child in self._children(parent)]
            found += level
        return found

    @cached_property
    def last_judge(self) -> int:
        """The order of the last step that may fail or mark the run by what earlier steps left, or -1."""
        for site in reversed(self.sites.all):
            step = site.step
            decides = isinstance(step, ir.Fail | ir.SetResult) and not site.clauses
            if decides or gives_verdict(step) or (may_do_anything(step) and not site.clauses):
                return site.order
        return -1

    @property
    def python_calls(self) -> list[PythonCall]:
        return self._python_calls if self.all else []

    def note_limit(self, span: Span, limit: str) -> None:
        """Has the summary say that a script was not checked."""
        if limit and self._is_new(span, limit):
            self.pipeline.unread.append(Unread("limit", "a script", span, f"it is {limit}"))

    def _is_new(self, *key: Hashable) -> bool:
        size = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > size

    def _of_step(self, step: ir.Shell, site: Site) -> Iterator[Located]:
        if not step.items or not self._is_new(step, site.parent and site.parent.step):
            return
        variants = _joined(step).alternatives()
        if len(variants) > MOST_VARIANTS:
            variants = variants[: MOST_VARIANTS // 2] + variants[-MOST_VARIANTS // 2 :]
        directory = _directory(site)
        for _, text in variants:
            dialect, start = step.dialect, Start(step.errexit, step.pipefail, step.dialect is Dialect.BASH)
            if self.platform is Platform.JENKINS and dialect in (Dialect.SH, Dialect.BASH, Dialect.OTHER):
                if (started := _from_shebang(text.shown)) is not None:
                    dialect, start = started
                elif text.shown.startswith("#!"):
                    continue
                elif text.shown.startswith("${_unknown_}\n"):
                    start = Start(None, None, False)
                else:
                    dialect = SHELLS[self.project.config.jenkins_shell]
                    start = Start(True, False, dialect is Dialect.BASH)
            located = Located(text.shown, text.span_of, step, site, dialect, start, directory, argument=text)
            yield self._prepared(located)

    def _prepared(self, located: Located) -> Located:
        if located.is_posix and may_pass_a_limit(located.text):
            self.note_limit(located.span_of(0, 1), located.script.limit)
        if located.is_posix and _SOURCES.search(located.text):
            names = [found.arguments[:1] for found in located.script.commands if found.name in ("source", ".")]
            sourced: list[tuple[str, Script]] = []
            for (name,) in filter(None, names):
                if source := self._find(moved(located.directory, name)):
                    sourced.append((name, parse(source.text)))
            located.sourced = tuple(sourced)
        return located

    def _find(self, path: str | None) -> Source | None:
        if path not in self._files:
            self._files[path] = self.project.find(path[1:]) if path else None
        return self._files[path]

    def _children(self, parent: Located) -> Iterator[Located]:
        if not parent.is_posix or not _MAY_START_A_CHILD.search(parent.text):
            return
        for ran in parent.ran:
            child = child_of(ran.command) if ran.words else None
            found = child and self._started(parent, ran, child)
            # A failure inside it matters only if the failure of the whole would.
            if found and ran.fate.cause not in (Cause.HANDLER, Cause.ASKED, Cause.BACKGROUND, Cause.ARGUMENT):
                place = found.span_of(0, len(found.text))
                if self._is_new(found.text, place, found.start, found.directory, found.step.status_ignored):
                    yield self._prepared(found)

    def _started(self, parent: Located, ran: Ran, child: Child) -> Located | None:
        directory = None if child.elsewhere else _within(parent.directory, ran.directory)
        named = child.file or child.module or child.starter
        starter = parent.span_of(child.starter.start, named.end)
        dialect = Dialect.OTHER if child.interpreter == "python" else SHELLS.get(child.interpreter, Dialect.SH)
        options = child.options
        start = Start(options.get("errexit", False), options.get("pipefail", False), dialect is Dialect.BASH)
        if "SHELLOPTS" in parent.text:
            start = Start(None, None, start.bash)
        base = replace(parent, dialect=dialect, start=start, directory=directory, parent=parent, starter=starter)
        base.sourced, base.argument = (), None
        if excerpt := child.text:
            base.text, base.origin = excerpt.value, Origin.INLINE
            base.span_of = lambda first, last: _span_in(parent, excerpt, first, last)
            return base if excerpt.value.strip() else None
        source = self._called_file(child, directory)
        if not source or directory is None:
            return None
        base.text, base.span_of, base.origin = source.text, source.span, Origin.FILE
        if not child.interpreter:
            if (started := _from_shebang(source.text)) is None:
                return None
            base.dialect, base.start = started
        if base.dialect is Dialect.OTHER and not ran.pipe.negated:
            self._python_calls.append(
                PythonCall(parent, child, source, directory, parent.span_of(named.start, named.end))
            )
        return base

    def _called_file(self, child: Child, directory: str | None) -> Source | None:
        if child.module:
            stem = moved(directory, child.module.value.replace(".", "/"))
            return self._find(stem and f"{stem}/__main__.py") or self._find(stem and f"{stem}.py")
        return self._find(moved(directory, child.file.value)) if child.file else None


def inventory_of(pipeline: Pipeline, project: Project) -> Inventory:
    """For `Context.analysis`."""
    return Inventory(pipeline, project)


def _from_shebang(text: str) -> tuple[Dialect, Start] | None:
    shebang = read_shebang(text)
    if not shebang or (shebang.dialect is Dialect.OTHER and not shebang.interpreter.startswith("python")):
        return None
    computed = "${" in shebang.line
    bash = shebang.dialect is Dialect.BASH
    return shebang.dialect, Start(None, None, bash) if computed else Start(shebang.errexit, shebang.pipefail, bash)


def _joined(step: ir.Shell) -> Text:
    """The items as the one script that they make, with as much of the runner's own code as bears on statuses."""
    if len(step.items) == 1:
        return step.items[0]
    pieces: list[Piece] = []
    for before, item in zip((None, *step.items), step.items, strict=False):
        if before:
            joint = "\n"
            if step.checks_each_item:
                joint += "(exit $?) || exit\n" if step.dialect is Dialect.BASH else "if (!$?) { exit 1 }\n"
            elif "$?" in item.shown or "PIPESTATUS" in item.shown:
                joint += ":\n"  # the runner echoes each item, which resets both
            source, _, end = before.span
            pieces.append(Literal(joint, Span(source, end, end)))
        pieces += item.pieces
    return Text(pieces, step.span)


def _directory(site: Site) -> str | None:
    paths = []
    for outer in site.outward():
        if isinstance(outer.step, ir.OnMachine):
            break
        if isinstance(outer.step, ir.InDirectory):
            paths.append(outer.step.path.shown)
    directory: str | None = "/"
    for path in reversed(paths):
        directory = moved(directory, path)
    return directory


def _within(start: str | None, directory: str | None) -> str | None:
    if directory is None or directory.startswith("/"):
        return directory
    return moved(start, directory)


def _span_in(parent: Located, excerpt: Excerpt, start: int, end: int) -> Span:
    offsets = excerpt.offsets
    return parent.span_of(
        offsets[min(start, len(offsets) - 1)], offsets[min(max(end, start + 1), len(offsets)) - 1] + 1
    )
