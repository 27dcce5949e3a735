"""A script together with where it was written and how it is started."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property

from cilint.analysis.sites import Site, is_unknown
from cilint.ir.problems import Related
from cilint.ir.source import Source, Span
from cilint.ir.steps import Dialect, Shell
from cilint.ir.text import Hole, Literal, Text
from cilint.records import record
from cilint.shell.fates import Ran
from cilint.shell.script import Script, parse
from cilint.shell.status import Start, follow, moved


class Origin(Enum):
    STEP = auto()
    INLINE = auto()  # handed to a child process as text
    FILE = auto()


@record
class Located:
    text: str
    span_of: Callable[[int, int], Span]  # where the characters between two offsets were written
    step: Shell
    sites: list[Site]  # each place at which the step runs
    find: Callable[[str | None], Source | None]  # a file of the project, by a path like `directory`
    dialect: Dialect  # OTHER is Python, the only other language that is read
    start: Start
    directory: str | None  # from the project's root, with a leading `/`
    origin: Origin = Origin.STEP
    parent: "Located | None" = None
    starter: Span | None = None  # the words in the parent that start it
    argument: Text | None = None  # a step's

    @property
    def site(self) -> Site:
        return self.sites[0]

    @property
    def is_posix(self) -> bool:
        return self.dialect in (Dialect.SH, Dialect.BASH)

    @property
    def script(self) -> Script:
        return parse(self.text)

    @cached_property
    def ran(self) -> list[Ran]:
        script = self.script
        names = [found.arguments[0] for found in script.commands if found.name in ("source", ".") and found.arguments]
        files = ((name, self.find(moved(self.directory, name))) for name in names)
        return follow(script, self.start, tuple((name, parse(source.text)) for name, source in files if source))

    @cached_property
    def holes(self) -> list[tuple[int, Hole]]:
        """Each value that the platform splices into a step's text, with its offset."""
        found, offset = [], 0
        for piece in self.argument.pieces if self.argument and "${" in self.text else ():
            if isinstance(piece, Hole):
                found.append((offset, piece))
            offset += len(
                piece.text if isinstance(piece, Literal) else self.text[offset : self.text.index("}", offset) + 1]
            )
        return found

    @property
    def is_inside_unknown_code(self) -> bool:
        return any(is_unknown(site.step) for site in self.site.outward())

    @property
    def shebang(self) -> Span | None:
        is_read = self.origin is not Origin.INLINE and self.text.startswith("#!")
        return self.span_of(0, len(self.text.partition("\n")[0].rstrip())) if is_read else None

    @property
    def callers(self) -> tuple[Related, ...]:
        """The places that lead from the pipeline to a script in another file, innermost first."""
        outer = self.parent.callers if self.parent else ()
        if self.origin is Origin.FILE and self.starter:
            return (Related(self.starter, "The script is run here."), *outer)
        return outer
