"""A repository's files as they were at a git revision."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from cilint.errors import CilintError
from cilint.project.files import LARGEST_FILE, Files, UnreadableError

MOST_LINKS = 8
_LINK, _SUBMODULE = "120000", "160000"


def _git(folder: Path, *arguments: str) -> bytes:
    # A partial clone would otherwise fetch what it lacks.
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, env=environment, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        raise CilintError(f"git: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return done.stdout


class RevisionFiles(Files):
    """Files outside the repository, such as a mapped library's, are read from the disk."""

    def __init__(self, folder: Path, revision: str) -> None:
        super().__init__()
        self.revision = revision
        self.top = Path(os.path.normpath(folder / os.fsdecode(_git(folder, "rev-parse", "--show-cdup").strip())))
        try:
            tree = _git(self.top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").decode().strip()
        except CilintError as error:
            raise CilintError(
                f"--base {revision}: the repository has no such revision; a shallow clone may need to fetch it"
            ) from error
        self._entries: dict[Path, tuple[str, str]] = {}
        self._add_tree(self.top, tree)

    def _add_tree(self, folder: Path, tree: str) -> None:
        for row in filter(None, _git(folder, "ls-tree", "-r", "-z", tree).split(b"\0")):
            details, _, name = row.partition(b"\t")
            mode, _, identity = details.decode().split()
            path = folder / os.fsdecode(name)
            if mode != _SUBMODULE:
                self._entries[path] = mode, identity
            elif (path / ".git").exists():
                # Without that commit, its files are absent here, and whatever includes them is reported as not read.
                with suppress(CilintError):
                    self._add_tree(path, identity)

    def _blob(self, path: Path, identity: str) -> bytes:
        folder = next(parent for parent in path.parents if parent == self.top or (parent / ".git").exists())
        if int(_git(folder, "cat-file", "-s", identity)) > LARGEST_FILE:
            raise UnreadableError(path, f"larger than the limit of {LARGEST_FILE >> 20} MiB")
        return _git(folder, "cat-file", "blob", identity)

    def _followed(self, path: Path) -> Path | None:
        """The file that a path leads to, through links that stay in the revision."""
        for _ in range(MOST_LINKS):
            link = next((part for part in (path, *path.parents) if self._entries.get(part, ("",))[0] == _LINK), None)
            if link is None:
                return path if path in self._entries else None
            target = link.parent / os.fsdecode(self._blob(link, self._entries[link][1]))
            path = Path(os.path.normpath(target / path.relative_to(link)))
        return None

    def read_bytes(self, path: Path) -> bytes:
        if not path.is_relative_to(self.top):
            return super().read_bytes(path)
        if not (found := self._followed(path)):
            raise UnreadableError(path, f"not in {self.revision}")
        return self._blob(found, self._entries[found][1])

    def is_file(self, path: Path) -> bool:
        return self._followed(path) is not None if path.is_relative_to(self.top) else super().is_file(path)

    def list_files(self, folder: Path) -> list[str]:
        if not folder.is_relative_to(self.top):
            return super().list_files(folder)
        return sorted(path.relative_to(folder).as_posix() for path in self._entries if path.is_relative_to(folder))
