"""The command lines that the project's own Python scripts would refuse."""

import re
from collections.abc import Iterator
from functools import partial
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
        if not _is_worth_reading(inventory.project, call, words):
            continue
        from cilint.shell.python.flags import refusals
        from cilint.shell.python.syntax import PAST_THE_LIMITS, is_within_limits

        key = call.source, call.directory
        if key not in inventory.parsers:
            inventory.parsers[key] = _parser(inventory.project, call)
            if not inventory.parsers[key] and not is_within_limits(call.source.text):
                inventory.note_limit(call.source.span(0, 0), PAST_THE_LIMITS)
        if found := inventory.parsers[key]:
            parser, lenient = found
            yield from (Refused(call, refusal) for refusal in refusals(parser, words, lenient) if refusal.kind in kinds)


def _is_worth_reading(project: Project, call: PythonCall, words: list[str]) -> bool:
    """Loading libcst takes longer than all the rest of a check, so it waits for a call that may be wrong."""
    text = call.source.text
    flags = [word.partition("=")[0] for word in words if word.startswith("-")]
    if "ArgumentParser(" not in text:
        modules = (_module(project, call, name, folder) for name, folder in _imports(call.source))
        return any(module and "argparse" in module.text for module in modules)
    declared = set(re.findall(r"""(?m)^[^#\n]*add_argument\(\s*(?:["']([-\w]+)["'],\s*)?["'](-[-\w]+)["']""", text))
    return bool(_MAY_REFUSE.search(text)) or not set(flags) <= {flag for pair in declared for flag in pair}


def _imports(source: Source) -> Iterator[tuple[str, Path | None]]:
    """Every name that an import may refer to, with the folder that it is relative to."""
    for dots, package, names in re.findall(r"(?m)^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*|.*)", source.text):
        folder = source.path.parent.joinpath(*[".."] * (len(dots) - 1)) if dots else None
        yield package, folder
        yield from ((f"{package}.{name}".lstrip("."), folder) for name in re.findall(r"\w[\w.]*", names))


def _module(project: Project, call: PythonCall, name: str, folder: Path | None) -> Source | None:
    """Python looks beside the script, or in the current folder for `-m`. Projects often add their root as well."""
    first = project.root / call.directory[1:] if call.child.module else call.source.path.parent
    stem = name.replace(".", "/")
    for base in (folder,) if folder else dict.fromkeys((first, project.root)):
        if source := project.find(f"./{stem}/__init__.py", base) or project.find(f"{stem}.py", base):
            return source
    return None


def _parser(project: Project, call: PythonCall) -> "tuple[Parser, bool] | None":
    from cilint.shell.python.interpreter import command_line_parser

    return command_line_parser(call.source, partial(_module, project, call))
