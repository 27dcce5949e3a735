"""Decides which pipelines a request is about, and checks them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from cilint.engine.discovery import Target, Workspace, could_be_part, matches
from cilint.engine.findings import Selection, require_known_rules
from cilint.engine.inspection import Inspection
from cilint.engine.outcome import Outcome, conclude
from cilint.engine.reading import platform_of
from cilint.engine.workers import inspect_all
from cilint.errors import CilintError
from cilint.ir.pipeline import Platform
from cilint.project.config_file import CONFIG_NAMES
from cilint.project.files import Files
from cilint.rules.rule import Family

Progress = Callable[[Iterable[list[Inspection]], int], Iterable[list[Inspection]]]


class Request(NamedTuple):
    paths: tuple[Path, ...]  # absolute
    platform: Platform | None = None
    selection: Selection = Selection()
    changed: bool = False  # the paths are files of any kind, and the pipelines that depend on them are checked


def check(request: Request, buffers: Mapping[Path, str] | None = None, progress: Progress | None = None) -> Outcome:
    return Checker(request, Workspace(Files(buffers)), progress).run()


class Checker:
    def __init__(self, request: Request, workspace: Workspace, progress: Progress | None = None) -> None:
        self.request = request
        self.workspace = workspace
        self.progress = progress
        self.failures: list[str] = []
        self._inspections: dict[Target, list[Inspection]] = {}
        self.targets_by_root: dict[Path, list[Target]] = {}

    def run(self) -> Outcome:
        asked = self._affected() if self.request.changed else self._asked()
        outcome = conclude(asked, self._witnesses(asked), self.workspace, self.request.selection)
        outcome.failures[:0] = dict.fromkeys(self.failures)
        return outcome

    def inspect_targets(self, targets: list[Target]) -> Iterable[list[Inspection]]:
        results = inspect_all(targets, self.workspace.files.buffers, self.request.selection)
        return self.progress(results, len(targets)) if self.progress else results

    def _inspect(self, targets: Iterable[Target]) -> list[Inspection]:
        targets = list(dict.fromkeys(targets))
        new = [target for target in targets if target not in self._inspections]
        self._inspections.update(zip(new, self.inspect_targets(new), strict=True))
        return [inspection for target in targets for inspection in self._inspections[target]]

    def _inspect_outermost(self, targets: list[Target]) -> list[Inspection]:
        """Whole pipelines, and the fragments that no other target reads."""
        whole = self._inspect(target for target in targets if not target.fragment)
        read = {path for inspection in whole for path in inspection.files}
        rest = [target for target in targets if target.fragment and target.path not in read]
        self._inspect(rest)
        outermost = []
        for target in sorted(rest, key=lambda target: -sum(len(each.files) for each in self._inspections[target])):
            if target.path not in read:
                outermost += self._inspections[target]
                read.update(path for each in self._inspections[target] for path in each.files)
        return whole + outermost

    def _open(self, root: Path) -> None:
        known = root in self.workspace.projects
        config = self.workspace.project(root).config
        if not known:
            where = f"the configuration in {os.path.relpath(root)}{os.sep}"
            require_known_rules([*config.select, *config.ignore, *config.severity], where)

    def _search(self, folder: Path) -> list[Target]:
        targets: list[Target] = []
        for root, names in self.workspace.names_by_root(folder).items():
            try:
                self._open(root)
                targets.extend(self.workspace.targets(root, names, folder))
            except CilintError as error:
                self.failures.append(str(error))
        return [target for target in targets if self.request.platform in (None, target.platform)]

    def _all_in(self, root: Path) -> list[Target]:
        if root not in self.targets_by_root:
            self.targets_by_root[root] = self.workspace.all_targets(root)
        return self.targets_by_root[root]

    def _named(self, path: Path) -> Target:
        source = Files(self.workspace.files.buffers).read(path)
        root = self.workspace.root_of(path.parent)
        self._open(root)
        platform = self.request.platform or platform_of(source)
        name = path.relative_to(root).as_posix()
        listed = matches(name, self.workspace.project(root).config.entries)
        return Target(path, root, platform, not listed and could_be_part(platform, name, source.text))

    def _asked(self) -> list[Inspection]:
        targets: list[Target] = []
        for path in self.request.paths:
            try:
                targets.extend(self._search(path) if path.is_dir() else [self._named(path)])
            except CilintError as error:
                self.failures.append(str(error))
        # A fragment is checked through the pipelines that read it, even if they were not asked about.
        given = {target.path for target in targets}
        whole_roots = set(self.request.paths)
        fragments = [target for target in targets if target.fragment and target.root not in whole_roots]
        readers = [
            each for each in self._inspect_outermost(self._possible_readers(fragments, given)) if each.files & given
        ]
        read = {path for inspection in readers for path in inspection.files}
        outermost = self._inspect_outermost([target for target in targets if target.path not in read])
        # A GitLab file that was named, and that nothing includes, is a pipeline of its own.
        promoted = {each.target for each in outermost if each.target.fragment and each.target.path in whole_roots}
        promoted = {target for target in promoted if target.platform is Platform.GITLAB}
        kept = [inspection for inspection in outermost if inspection.target not in promoted]
        return kept + self._inspect(target._replace(fragment=False) for target in sorted(promoted)) + readers

    def _possible_readers(self, fragments: list[Target], besides: set[Path]) -> list[Target]:
        """The other pipelines of their projects that read further files at all."""
        found = []
        for root, platform in sorted({(target.root, target.platform) for target in fragments}):
            stems = "|".join(re.escape(target.path.stem) for target in fragments if target.root == root)
            reads_more = r"(?m)^\W*include\b|\btrigger\b" if platform is Platform.GITLAB else rf"\bload\b|{stems}"
            for target in self._all_in(root):
                if target.platform is platform and target.path not in besides:
                    source = self.workspace.project(root).find(str(target.path))
                    if source and re.search(reads_more, source.text):
                        found.append(target)
        return found

    def _witnesses(self, asked: list[Inspection]) -> list[Inspection]:
        """The pipelines that may use what seems unused in a shared file, or a suppression there."""
        shared = [
            Target(path, each.target.root, each.target.platform, True)
            for each in asked
            for path in (
                *(finding.path for finding in each.findings if finding.family is Family.UNUSED),
                *(source.path for source in each.with_suppressions),
            )
            if path != each.target.path
        ]
        return self._inspect_outermost(self._possible_readers(shared, {path for each in asked for path in each.files}))

    def _affected(self) -> list[Inspection]:
        changed = set(self.request.paths)
        affected = []
        for root in sorted({self.workspace.root_of(path.parent) for path in changed}):
            try:
                self._open(root)
            except CilintError as error:
                self.failures.append(str(error))
                continue
            project = self.workspace.project(root)
            names = [path.relative_to(root).as_posix() for path in sorted(changed) if path.is_relative_to(root)]
            names = [name for name in names if self.workspace.root_of((root / name).parent) == root]
            direct = [
                self.workspace.recognise(project, name) for name in names if not matches(name, project.config.exclude)
            ]
            whole = [target for target in direct if target and not target.fragment]
            # Only a file that is not a whole pipeline calls for a search for those that read it.
            inspections = self._inspect_outermost(whole if len(whole) == len(names) else self._all_in(root))
            reconfigured = set(names) & set(CONFIG_NAMES)
            affected += [inspection for inspection in inspections if reconfigured or inspection.consulted & changed]
        return affected
