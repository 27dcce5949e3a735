"""The one way to a file's text, so that unsaved buffers and git revisions can stand in for the disk."""

import os
import stat
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from cilint.errors import CilintError
from cilint.ir.source import Source

LARGEST_FILE = 5 * 1024 * 1024


@lru_cache(maxsize=160)
def _last_read(_path: Path) -> list[Source]:
    return []


def _source(path: Path, text: str) -> Source:
    """Readers keep a tree with its `Source`, so a file that has not changed is not parsed again."""
    last = _last_read(path)
    if not last or last[0].saved != text:
        last[:] = [Source(path, text)]
    return last[0]


class UnreadableError(CilintError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{os.path.relpath(path)}: {reason}")
        self.reason = reason


class Files:
    """The disk as one run sees it, under any unsaved buffers. Paths are absolute."""

    def __init__(self, buffers: Mapping[Path, str] | None = None) -> None:
        self.buffers = dict(buffers or {})
        self._sources: dict[Path, Source] = {}

    def read(self, path: Path) -> Source:
        """The same `Source` each time, so that spans from different readings compare equal."""
        if path not in self._sources:
            text = self.buffers.get(path)
            if text is None:
                text = self.read_bytes(path).decode("utf-8", "surrogateescape")
            if len(text) > LARGEST_FILE:
                raise UnreadableError(path, f"larger than the limit of {LARGEST_FILE >> 20} MiB")
            if "\0" in text:
                raise UnreadableError(path, "has NUL bytes, so it is binary or UTF-16; save it as UTF-8 text")
            self._sources[path] = _source(path, text)
        return self._sources[path]

    def read_bytes(self, path: Path) -> bytes:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError(path, "not a regular file")
            if status.st_size > LARGEST_FILE:
                raise UnreadableError(path, f"larger than the limit of {LARGEST_FILE >> 20} MiB")
            return path.read_bytes()
        except OSError as error:
            raise UnreadableError(path, (error.strerror or "cannot be read").lower()) from error

    def is_file(self, path: Path) -> bool:
        return path in self.buffers or os.path.isfile(path)

    def list_files(self, folder: Path) -> list[str]:
        """Every file below the folder, relative to it with `/`, sorted. Links to folders are not followed."""
        found = {path.relative_to(folder).as_posix() for path in self.buffers if path.is_relative_to(folder)}
        for parent, folders, names in os.walk(folder):
            if "pyvenv.cfg" in names:
                folders.clear()
                continue
            folders[:] = [name for name in folders if name not in (".git", "node_modules")]
            prefix = Path(parent).relative_to(folder).as_posix()
            found.update(names if prefix == "." else (f"{prefix}/{name}" for name in names))
        return sorted(found)
