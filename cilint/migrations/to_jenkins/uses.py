"""Finds the variables that a job's scripts read, and those that the project's files which they call read."""

import re
from collections.abc import Iterator
from functools import cache

from cilint.ir.source import Source, Span
from cilint.ir.steps import Report, Shell
from cilint.ir.text import Text
from cilint.migrations.to_jenkins.tasks import Task
from cilint.project.project import Project

MOST_CALLED_FILES = 50  # for one script, through the files that those call
_READ = (
    r"(?<!\\)\$(?:\{!?)?(?:(?i:env):)?([A-Za-z_]\w*)"
    r"|(?:environ|getenv|ENV)\W{1,2}(?:get\()?['\"]?([A-Z_]\w*)|%([A-Z_]\w+)%"
)
_ASSIGNED = r"\b([A-Za-z_]\w*)(?:\+?=| += )(?!\"?\$\{?\1\b)|\b(?:for|read(?: +-\w+)*) +([A-Za-z_]\w*)"
_SCRIPT_PATH = r"(?:(?<=\./)[\w./-]+|[\w.][\w./-]*\.(?:sh|bash|py|ps1|pl|rb|cmake|env))(?![\w/])"


@cache
def _scan(code: str) -> tuple[dict[str, tuple[int, int]], set[str]]:
    """Where each name is first read, and the names that are assigned."""
    live = re.sub(r"(?m)^[ \t]*#.*", lambda comment: " " * len(comment[0]), code)
    reads: dict[str, tuple[int, int]] = {}
    for use in re.finditer(_READ, live, re.ASCII):
        reads.setdefault(use[use.lastindex or 0], use.span())
    return reads, {name or other for name, other in re.findall(_ASSIGNED, live, re.ASCII)}


class Uses:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._called: dict[str, list[Source]] = {}
        self._found: dict[tuple[Text, ...], list[tuple[str, Span, bool]]] = {}

    def of(self, task: Task) -> list[tuple[str, Span, bool]]:
        """Each name from outside the scripts, where it is read, and whether the scripts read it themselves."""
        items = _items(task)
        if items not in self._found:
            assigned = {name for name in self._assigned(items) if not name.startswith("CI_")}
            found: dict[str, tuple[str, Span, bool]] = {}
            for item in items:
                for name, (start, end) in _scan(item.shown)[0].items():
                    if name not in found and (name not in assigned or name in task.job.variables):
                        place = item.slice(start, end)
                        found.update({} if any(place.holes()) else {name: (name, place.span, True)})
            for item in items:
                for name in (name for source in self.called(item.shown) for name in _scan(source.text)[0]):
                    if name not in assigned:
                        found.setdefault(name, (name, item.span, False))
            self._found[items] = list(found.values())
        return self._found[items]

    def handed_on(self, task: Task) -> set[str]:
        """The names that the job's dotenv report may hold."""
        return self._assigned(_items(task)) if any(step.format == "dotenv" for step in task.steps(Report)) else set()

    def _assigned(self, items: tuple[Text, ...]) -> set[str]:
        codes = (code for item in items for code in (item.shown, *(each.text for each in self.called(item.shown))))
        return {name for code in codes for name in _scan(code)[1]}

    def called(self, code: str) -> list[Source]:
        if code not in self._called:
            sources = list(dict.fromkeys(self._named_in(code, None)))
            for source in sources:
                if len(sources) < MOST_CALLED_FILES:
                    sources += [
                        each for each in dict.fromkeys(self._named_in(source.text, source)) if each not in sources
                    ]
            self._called[code] = sources
        return self._called[code]

    def _named_in(self, code: str, caller: Source | None) -> Iterator[Source]:
        for path in dict.fromkeys(re.findall(_SCRIPT_PATH, code)):
            rest = path.partition("/")[2]  # after what may be a variable, such as $CI_PROJECT_DIR
            beside = self.project.find(path.rpartition("/")[2], caller.path.parent) if caller else None
            if source := self.project.find(path) or (rest and self.project.find(rest)) or beside:
                yield source


def _items(task: Task) -> tuple[Text, ...]:
    return tuple(item for shell in task.steps(Shell) for item in shell.items)
