"""A project: a root that reading cannot leave, and its configuration."""

import os
from functools import cached_property
from pathlib import Path

from cilint.ir.source import Source
from cilint.project.config import Config
from cilint.project.files import Files, UnreadableError


class Project:
    def __init__(self, root: Path, files: Files | None = None, config: Config | None = None) -> None:
        self.root = root
        self.files = files or Files()
        self.config = config or Config()
        self.overridden: frozenset[str] = frozenset()  # GitLab variables that the run sets, whatever the files say
        self.consulted: set[Path] = set()  # every path looked for, so that a change to one can be traced back

    def locate(self, name: str, base: Path | None = None) -> Path | None:
        """The file that a pipeline names relative to `base` or the root, if it exists and may be read."""
        if "\0" in name:
            return None
        path = Path(os.path.normpath((base or self.root) / name))
        self.consulted.add(path)
        if not self.files.is_file(path):
            return None
        return path if (os.path.realpath(path) + os.sep).startswith(self._readable_folders) else None

    def find(self, name: str, base: Path | None = None) -> Source | None:
        """As `locate`, and None too if the file is not readable text."""
        path = self.locate(name, base)
        try:
            return self.files.read(path) if path else None
        except UnreadableError:
            return None

    @cached_property
    def _readable_folders(self) -> tuple[str, ...]:
        folders = (self.root, *self.config.includes.values(), *self.config.libraries.values())
        return tuple(os.path.realpath(folder).rstrip(os.sep) + os.sep for folder in folders)

    @cached_property
    def _paths(self) -> list[str]:
        return self.files.list_files(self.root)

    @property
    def paths(self) -> list[str]:
        """Every file in the project, relative to the root."""
        self.consulted.add(self.root)
        return self._paths

    @cached_property
    def is_whole_checkout(self) -> bool:
        """Whether a file that is absent here is absent from the repository."""
        return (self.root / ".git").exists() and not (self.root / ".git/info/sparse-checkout").exists()
