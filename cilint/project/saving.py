"""Writes a file whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from cilint.errors import CilintError


def save(path: Path, text: str) -> None:
    """An existing file keeps its mode, and a link keeps pointing at it."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise CilintError(f"cannot write {os.path.relpath(path)}: not a regular file")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".cilint-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(text.encode("utf-8", "surrogateescape"))
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise CilintError(f"cannot write {os.path.relpath(path)}: {(error.strerror or 'failed').lower()}") from error
