"""The open documents and what checking them gives. Only pipelines that read a changed file are checked again."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from cilint.engine.baseline import hide_accepted
from cilint.engine.checking import Checker, Request
from cilint.engine.discovery import Target, Workspace
from cilint.engine.findings import UNSILENCEABLE
from cilint.engine.inspection import Inspection, inspect, with_children
from cilint.engine.outcome import Outcome
from cilint.errors import CilintError
from cilint.ir.pipeline import Pipeline
from cilint.project.config_file import CONFIG_NAMES
from cilint.project.files import Files
from cilint.project.project import Project

Stamp = str | tuple[int, int] | None  # a buffer's text, or a saved file's time and size


class Session:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder  # the editor's, which stands in for the current folder
        self.buffers: dict[Path, str] = {}
        self._kept: dict[Target, tuple[dict[Path, Stamp], list[Inspection]]] = {}
        self._targets: dict[Path, list[Target]] = {}
        self._outcome: Outcome | None = None
        self._last_whole: dict[Path, Pipeline] = {}

    def edit(self, path: Path, text: str) -> None:
        self.buffers[path] = text
        self._outcome = None

    def close(self, path: Path) -> None:
        self.buffers.pop(path, None)
        self._outcome = None

    def disk_changed(self) -> None:
        """Files may have come or gone, so the projects are searched again."""
        self._targets.clear()
        self._kept = {
            target: kept for target, kept in self._kept.items() if target.root not in kept[0]
        }  # it listed them
        self._outcome = None

    def workspace(self, replaced: Mapping[Path, str] | None = None) -> Workspace:
        # Half-typed settings would switch the checks off, so those count only once they are saved.
        buffers = {path: text for path, text in self.buffers.items() if path.name not in CONFIG_NAMES}
        return Workspace(Files(buffers | dict(replaced or {})), self._folder)

    @property
    def outcome(self) -> Outcome:
        if self._outcome is None:
            self._outcome = self.check({})
            for inspection in self._outcome.inspections:
                if inspection.pipeline and not any(finding.rule == UNSILENCEABLE for finding in inspection.findings):
                    self._last_whole[inspection.target.path] = inspection.pipeline
        return self._outcome

    def last_whole(self, pipeline: Pipeline) -> Pipeline:
        """The pipeline as it was when it last parsed, since a half-typed one may have lost its names."""
        return self._last_whole.get(pipeline.source.path, pipeline)

    def check(self, replaced: Mapping[Path, str]) -> Outcome:
        """What the open documents would give with these texts in place of their own."""
        workspace = self.workspace(replaced)
        request = Request(tuple(workspace.files.buffers), changed=True)
        outcome = _EditorChecker(request, workspace, dict(self._kept) if replaced else self._kept, self._targets).run()
        try:
            hide_accepted(outcome)
        except CilintError as error:
            outcome.failures.append(str(error))
        return outcome

    def pipelines(self, path: Path) -> list[tuple[Pipeline, Project]]:
        """Those that the file is part of."""
        return [
            (pipeline, self.outcome.projects[path])
            for inspection in self.outcome.inspections
            if inspection.pipeline
            for pipeline in with_children(inspection.pipeline)
            if any(source.path == path for source in (pipeline.source, *pipeline.sources))
        ]


class _EditorChecker(Checker):
    def __init__(
        self,
        request: Request,
        workspace: Workspace,
        kept: dict[Target, tuple[dict[Path, Stamp], list[Inspection]]],
        targets: dict[Path, list[Target]],
    ) -> None:
        super().__init__(request, workspace)
        self._kept = kept
        self.targets_by_root = targets

    def _stamp(self, path: Path) -> Stamp:
        if path in self.workspace.files.buffers:
            return self.workspace.files.buffers[path]
        try:
            status = os.stat(path)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def inspect_targets(self, targets: list[Target]) -> Iterable[list[Inspection]]:
        for target in targets:
            stamps, inspections = self._kept.get(target, ({}, []))
            if not stamps or any(self._stamp(path) != stamp for path, stamp in stamps.items()):
                project = self.workspace.project(target.root)
                inspections = inspect(target, project, self.request.selection, keep_pipeline=True)
                paths = {*inspections[0].consulted, *(target.root / name for name in CONFIG_NAMES)}
                self._kept[target] = {path: self._stamp(path) for path in paths}, inspections
            yield inspections
