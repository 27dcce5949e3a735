"""`needs` and `dependencies`: the jobs that each entry names."""

import re

from cilint.gitlab import matrix
from cilint.gitlab.edits import indentation
from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, plain, string
from cilint.gitlab.reading import Reading
from cilint.ir.pipeline import Need
from cilint.ir.problems import Edit, Fix
from cilint.ir.source import Span
from cilint.ir.text import Text

MATRIX_EXPRESSION = r"\$\[\[\s*matrix\.([\w-]+)\s*\]\]"


def is_outside(entry: Node) -> bool:
    """Whether an entry of `needs` names a job of another pipeline."""
    return bool(entry.get("project") or entry.get("pipeline"))


class Needs:
    def __init__(self, reading: Reading, cells: dict[str, list[matrix.Cell]]) -> None:
        self.reading = reading
        self.cells = cells
        self._done: dict[Node, tuple[Need, ...]] = {}

    def of(self, written: Node | None, axes: dict[str, Text]) -> tuple[Need, ...] | None:
        if written is None:
            return None
        if written in self._done:
            return self._done[written]
        entries = [entry for entry in flattened(written) if not is_outside(entry)]
        needs = tuple(need for entry in entries for need in self.entry(entry, axes))
        if not any(entry.get("parallel") or "$[[" in (string(entry.get("job") or entry) or "") for entry in entries):
            self._done[written] = needs
        return needs

    def entry(self, entry: Node, axes: dict[str, Text]) -> list[Need]:
        job = entry.get("job") if isinstance(entry, Mapping) else entry
        if job is None:
            return []
        name = job.string if isinstance(job, Scalar) else job.span.text
        parallel = entry.get("parallel")
        if parallel and 0 < matrix.count(parallel) <= matrix.MOST_CELLS and matrix.is_in_sight(parallel):
            names = [cell.name for cell in matrix.cells(name, parallel)]
        else:
            names = [cell.name for cell in self.cells.get(name, ())] or [name]
        artifacts, optional = plain(entry.get("artifacts")) is not False, plain(entry.get("optional")) is True
        return [Need(self.with_axes(each, axes, parallel or job), job.span, artifacts, optional) for each in names]

    def with_axes(self, name: str, axes: dict[str, Text], written: Node) -> str:
        def value(use: re.Match[str]) -> str:
            if use[1] in axes:
                return axes[use[1]].shown
            if self.reading.pipeline.is_complete:
                message = f"`{use[0]}` needs `{use[1]}` in this job's own `parallel:matrix`."
                self.reading.report("invalid-needs", message, written.span)
            return use[0]

        return re.sub(MATRIX_EXPRESSION, value, name) if "$[[" in name else name


def made_optional(job: Mapping, name: Span) -> Fix | None:
    """The fix that adds `optional: true` to the entry whose job is named at this place."""
    lists = (job.get("needs"), *(rule.get("needs") for rule in flattened(job.get("rules"))))
    for written in filter(None, lists):
        for entry in flattened(written):
            if (entry.get("job") or entry).span != name or entry.get("optional") or "\n" in name.text:
                continue
            before = name.source.text[max(0, entry.span.start - 200) : entry.span.start]
            if not written.span.contains(entry.span) or re.search(r"&[\w-]+\s+$", before):
                return None  # an alias: the same text serves elsewhere
            end = name._replace(start=name.end)
            if isinstance(entry, Mapping) and entry.span.text.startswith("{"):
                edit = Edit(end, ", optional: true")
            elif isinstance(entry, Mapping) and not written.span.text.startswith("["):
                line_end = name.source.line_starts[name.line - 1] + len(name.source.line(name.line))
                edit = Edit(name.source.span(line_end, line_end), f"\n{indentation(entry.span)}optional: true")
            elif isinstance(entry, Mapping):
                edit = Edit(entry.span, f"{{{entry.span.text}, optional: true}}")
            elif written.span.text.startswith("["):
                edit = Edit(name, f"{{job: {name.text}, optional: true}}")
            else:
                edit = Edit(name, f"job: {name.text}\n{indentation(name)}optional: true")
            return Fix("Make the need optional", (edit,))
    return None
