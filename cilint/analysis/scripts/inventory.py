"""Finds every script that a pipeline runs: its steps, their child shells, and the project's files that they call."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.scripts.variants import variants
from cilint.analysis.sites import Site, Sites, sites_of
from cilint.analysis.work import gives_verdict, may_do_anything
from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline, Platform, Unread
from cilint.ir.source import Source, Span
from cilint.ir.steps import Dialect
from cilint.project.project import Project
from cilint.shell.children import Child, child_of
from cilint.shell.fates import Cause, Ran
from cilint.shell.hints import possible_children
from cilint.shell.nodes import Excerpt
from cilint.shell.options import SHELLS
from cilint.shell.script import may_pass_a_limit
from cilint.shell.shebang import read_shebang
from cilint.shell.status import Start, moved

DEEPEST_CHILD = 4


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
        # No method, or each script would refer back to the inventory and only a costly collection would free them.
        self._find: Callable[[str | None], Source | None] = cache(lambda path: project.find(path[1:]) if path else None)
        self._places: dict[Hashable, list[Site]] = {}
        self._directories = _directories(self.sites)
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
        """Nothing for a step that repeats another word for word, as a helper's does at each call."""
        directory = self._directories.get(site, "/")
        key: Hashable = step
        if self.platform is Platform.JENKINS and step.items:
            capture = step.capture and (step.capture.status, step.capture.read)
            key = step.span, step.items[0].pieces, capture, directory
        sites = self._places.setdefault(key, [])
        sites.append(site)
        for text in variants(step) if step.items and len(sites) == 1 else ():
            if started := self._start(step, text.shown):
                located = Located(text.shown, text.span_of, step, sites, self._find, *started, directory, argument=text)
                yield self._within_limits(located)

    def _start(self, step: ir.Shell, text: str) -> tuple[Dialect, Start] | None:
        if self.platform is Platform.GITLAB or step.dialect not in (Dialect.SH, Dialect.BASH, Dialect.OTHER):
            return step.dialect, Start(step.errexit, step.pipefail, step.dialect is Dialect.BASH)
        if text.startswith("#!"):
            return _from_shebang(text)
        dialect = SHELLS[self.project.config.jenkins_shell]
        if text.startswith("${_unknown_}\n"):  # which may be a shebang
            return dialect, Start(None, None, False)
        return dialect, Start(True, False, dialect is Dialect.BASH)

    def _within_limits(self, located: Located) -> Located:
        if may_pass_a_limit(located.text) and located.is_posix:
            self.note_limit(located.span_of(0, 1), located.script.limit)
        return located

    def _children(self, parent: Located) -> Iterator[Located]:
        paths = possible_children(parent.text) if parent.is_posix else ()
        if paths is not None and not any(self._find(moved(parent.directory, path)) for path in paths):
            return
        for ran in parent.ran:
            child = child_of(ran.command) if ran.words else None
            found = child and self._started(parent, ran, child)
            # A failure inside it matters only if the failure of the whole would.
            if found and ran.fate.cause not in (Cause.HANDLER, Cause.ASKED, Cause.BACKGROUND, Cause.ARGUMENT):
                place = found.span_of(0, len(found.text))
                if self._is_new(found.text, place, found.start, found.directory, found.step.status_ignored):
                    yield self._within_limits(found)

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
        base.argument = None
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


def _directories(sites: Sites) -> dict[Site, str | None]:
    """Where each site's steps start, if that is not the workspace's root."""
    found: dict[Site, str | None] = {}
    for site in sites.all if sites.of(ir.InDirectory) else ():
        if isinstance(site.step, ir.InDirectory):
            found[site] = moved(found.get(site.parent, "/") if site.parent else "/", site.step.path.shown)
        elif site.parent in found and site.parent and not isinstance(site.step, ir.OnMachine):
            found[site] = found[site.parent]
    return found


def _within(start: str | None, directory: str | None) -> str | None:
    if directory is None or directory.startswith("/"):
        return directory
    return moved(start, directory)


def _span_in(parent: Located, excerpt: Excerpt, start: int, end: int) -> Span:
    offsets = excerpt.offsets
    return parent.span_of(
        offsets[min(start, len(offsets) - 1)], offsets[min(max(end, start + 1), len(offsets)) - 1] + 1
    )
