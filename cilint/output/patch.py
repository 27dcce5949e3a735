"""Fixes as a patch that `git apply` takes."""

import re
from difflib import unified_diff
from pathlib import Path

from cilint.output.terminal import one_line, printable, shown_path


def render_patch(path: Path, before: str, after: str, for_terminal: bool) -> bytes:
    name = one_line(shown_path(path))
    name += "\t" if " " in name else ""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = unified_diff(old, new, f"a/{name}", f"b/{name}")
    patch = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return (printable(patch.replace("\r\n", "\n")) if for_terminal else patch).encode("utf-8", "surrogateescape")
