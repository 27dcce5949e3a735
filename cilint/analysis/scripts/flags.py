"""The command lines that the project's own Python scripts would refuse."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cilint.analysis.scripts.inventory import Inventory, PythonCall
from cilint.analysis.scripts.variables import Environments
from cilint.ir.problems import Edit, Related
from cilint.ir.source import Source, Span
from cilint.project.project import Project

if TYPE_CHECKING:
    from cilint.shell.python.flags import Parser, Refusal

_MAY_REFUSE = re.compile(r"required|choices|add_subparsers")


class Refused(NamedTuple):
    call: PythonCall
    refusal: "Refusal"
    word: Span  # where the refused word, or else the script's name, is written
    is_direct: bool = True  # false if the word comes from a variable

    @property
    def script(self) -> str:
        return f"`{self.call.source.path.name}`"

    @property
    def span(self) -> Span:
        kind, position, given, *_ = self.refusal
        text, (source, start, _) = self.word.text, self.word
        at = text.rfind(given) if kind == "choice" else text.find(given)
        return self.word if at < 0 or position < 0 else source.span(start + at, start + at + len(given))

    def edit(self, text: str) -> Edit | None:
        """None for a word in a variable, which other commands may read too."""
        is_plain = re.fullmatch(r"[\w./+-]+", text) and self.span.text == self.refusal.given
        return Edit(self.span, text) if is_plain and self.is_direct else None

    @property
    def related(self) -> tuple[Related, ...]:
        from cilint.shell.python.interpreter import Declared

        origin = self.refusal.argument and self.refusal.argument.origin
        declared = (Related(origin.span, "It is declared here."),) if isinstance(origin, Declared) else ()
        starter, caller = self.call.child.starter, self.call.caller
        passed = () if self.is_direct else (Related(caller.span_of(starter.start, starter.end), "It is passed here."),)
        return (*passed, *declared, *caller.callers)


@lru_cache(maxsize=1)  # three rules ask in turn
def _refusals(inventory: Inventory) -> list[Refused]:
    found = []
    parsers: dict[tuple[Source, str], tuple[Parser, bool] | None] = {}
    environments = Environments(inventory.pipeline)
    for call in inventory.python_calls:
        for given in environments.command_lines(call.caller, call.child.arguments):
            words = [word.value for word in given]
            if not _is_worth_reading(inventory.project, call, words):
                continue
            from cilint.shell.python.flags import refusals

            key = call.source, call.directory
            if key not in parsers:
                parsers[key] = _parser(inventory, call)
            if known := parsers[key]:
                for refusal in refusals(known[0], words, known[1]):
                    place = given[refusal.position][1:] if refusal.position >= 0 else (call.starter, True)
                    found.append(Refused(call, refusal, *place))
    return found


def refused(inventory: Inventory, *kinds: str) -> list[Refused]:
    return [found for found in _refusals(inventory) if found.refusal.kind in kinds]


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


def _parser(inventory: Inventory, call: PythonCall) -> "tuple[Parser, bool] | None":
    from cilint.shell.python.interpreter import command_line_parser
    from cilint.shell.python.syntax import PAST_THE_LIMITS, is_within_limits

    found = command_line_parser(call.source, partial(_module, inventory.project, call))
    if not found and not is_within_limits(call.source.text):
        inventory.note_limit(call.source.span(0, 0), PAST_THE_LIMITS)
    return found
