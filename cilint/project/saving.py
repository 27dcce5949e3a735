"""Writes files whole or not at all."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from cilint.errors import CilintError


def save_all(texts: Mapping[Path, str]) -> None:
    """No file changes until all are on the disk. An existing file keeps its mode, and a link keeps pointing at it."""
    with ExitStack() as folders:
        try:
            drafts = {}
            for path, text in texts.items():
                drafts[path] = _draft(Path(os.path.realpath(path)), text, folders)
            for path, draft in drafts.items():
                draft.replace(os.path.realpath(path))
        except OSError as error:
            raise CilintError(
                f"cannot write {os.path.relpath(path)}: {(error.strerror or 'failed').lower()}"
            ) from error


def _draft(target: Path, text: str, folders: ExitStack) -> Path:
    import shutil
    import tempfile

    if target.exists() and not target.is_file():
        raise OSError(0, "not a regular file")
    draft = Path(folders.enter_context(tempfile.TemporaryDirectory(dir=target.parent, prefix=".cilint-")), target.name)
    with draft.open("wb") as file:
        file.write(text.encode("utf-8", "surrogateescape"))
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    return draft
