"""The command lines that the project's own Python scripts would refuse."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cilint.analysis.scripts.edits import replace
from cilint.analysis.scripts.inventory import Inventory, PythonCall
from cilint.ir.problems import Edit, Related
from cilint.ir.source import Source, Span
from cilint.project.project import Project

if TYPE_CHECKING:
    from cilint.shell.python.flags import Parser, Refusal

_MAY_REFUSE = re.compile(r"required|choices|add_subparsers")


class Refused(NamedTuple):
    call: PythonCall
    refusal: "Refusal"

    @property
    def script(self) -> str:
        return f"`{self.call.source.path.name}`"

    @property
    def _offsets(self) -> tuple[int, int]:
        child, refusal = self.call.child, self.refusal
        word = child.arguments[refusal.position] if refusal.position >= 0 else child.file or child.module
        assert word
        at = word.text.rfind(refusal.given) if refusal.kind == "choice" else word.text.find(refusal.given)
        if at < 0 or refusal.position < 0:
            return word.start, word.end
        return word.start + at, word.start + at + len(refusal.given)

    @property
    def span(self) -> Span:
        return self.call.caller.span_of(*self._offsets)

    def edit(self, text: str) -> Edit | None:
        is_plain = re.fullmatch(r"[\w./+-]+", text) and self.span.text == self.refusal.given
        return replace(self.call.caller, *self._offsets, text) if is_plain else None

    @property
    def related(self) -> tuple[Related, ...]:
        from cilint.shell.python.interpreter import Declared

        origin = self.refusal.argument and self.refusal.argument.origin
        declared = (Related(origin.span, "It is declared here."),) if isinstance(origin, Declared) else ()
        return (*declared, *self.call.caller.callers)


def refused(inventory: Inventory, *kinds: str) -> Iterator[Refused]:
    for call in inventory.python_calls:
        words = [word.value for word in call.child.arguments]
        if not _is_worth_reading(call.source.text, words):
            continue
        from cilint.shell.python.flags import refusals

        key = call.source, call.directory
        if key not in inventory.parsers:
            inventory.parsers[key] = _parser(inventory.project, call)
        if found := inventory.parsers[key]:
            parser, lenient = found
            yield from (Refused(call, refusal) for refusal in refusals(parser, words, lenient) if refusal.kind in kinds)


def _is_worth_reading(text: str, words: list[str]) -> bool:
    """Loading libcst takes longer than all the rest of a check, so it waits for a call that may be wrong."""
    flags = [word.partition("=")[0] for word in words if word.startswith("-")]
    if "ArgumentParser(" not in text:
        return bool(words or "pars" in text) and "import" in text and bool(re.search(r"(?i)pars|main|cli|arg", text))
    declared = set(re.findall(r"""(?m)^[^#\n]*add_argument\(\s*(?:["']([-\w]+)["'],\s*)?["'](-[-\w]+)["']""", text))
    return bool(_MAY_REFUSE.search(text)) or not set(flags) <= {flag for pair in declared for flag in pair}


def _parser(project: Project, call: PythonCall) -> "tuple[Parser, bool] | None":
    from cilint.shell.python.interpreter import command_line_parser

    # Python looks beside the script, or in the current folder for `-m`. Projects often add their root as well.
    first = project.root / call.directory[1:] if call.child.module else call.source.path.parent

    def find(name: str, folder: Path | None) -> Source | None:
        stem = name.replace(".", "/")
        for base in (folder,) if folder else (first, project.root):
            if source := project.find(f"./{stem}/__init__.py", base) or project.find(f"{stem}.py", base):
                return source
        return None

    return command_line_parser(call.source, find)
