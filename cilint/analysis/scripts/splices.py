"""The values that Groovy splices into a script's text before any shell reads it."""

import re
from functools import lru_cache
from typing import NamedTuple

from cilint.analysis.scripts.inventory import Inventory
from cilint.analysis.scripts.located import Located
from cilint.groovy.nodes import Interpolation, String
from cilint.ir.problems import Edit, Fix, Related
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.steps import Dialect
from cilint.ir.text import Hole
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.shell.children import code_in
from cilint.shell.nodes import Quoting


class Splice(NamedTuple):
    where: Located
    hole: Hole
    offset: int  # in the script

    @property
    def step_note(self) -> tuple[Related, ...]:
        """The step, if the value is spliced in somewhere else first."""
        step = self.where.step.span
        return () if step.contains(self.hole.span) else (Related(step, "It reaches a shell here."),)


@lru_cache(maxsize=1)  # the rules ask in turn
def splices(inventory: Inventory) -> list[Splice]:
    holes = ((where, hole, offset) for where in inventory.steps for offset, hole in where.holes)
    return [
        Splice(where, _at_its_use(where, hole, offset), offset)
        for where, hole, offset in holes
        if hole.reference.kind in (Kind.SECRET, Kind.VARIABLE, Kind.PARAMETER)
    ]


def _at_its_use(where: Located, hole: Hole, offset: int) -> Hole:
    """A value from `environment` has the span of its definition. The text next to it shows where it is used."""
    name = hole.reference.name
    if hole.reference.kind is not Kind.SECRET or (name in hole.span.text and "credentials(" not in hole.span.text):
        return hole
    use = rf"\$(?:\{{ *(?:env\.)?{re.escape(name)} *\}}|(?:env\.)?{re.escape(name)}\b)"
    if offset:
        source, _, start = where.span_of(offset - 1, offset)
    else:
        source, start, _ = where.argument.span if where.argument else hole.span
    found = re.compile(rf"""["']*({use})|["']* *\+ *((?:env\.)?{re.escape(name)})\b""").match(source.text, start)
    return hole._replace(span=source.span(*found.span(found.lastindex or 0)), via="") if found else hole


def interpolation_of(pipeline: JenkinsPipeline, span: Span) -> tuple[Span, str] | None:
    """The innermost `${...}` around the span, and the quote of its string."""
    for module in pipeline.modules:
        if module.source is span.source:
            around = (node for node in module.all(Interpolation) if node.start <= span.start and span.end <= node.end)
            node = max(around, key=lambda node: node.start, default=None)
            if node and isinstance(string := module.parents[node], String):
                return module.span(node), string.quote
    return None


def leave_to_the_shell(pipeline: JenkinsPipeline, splice: Splice) -> Fix | None:
    """Has the shell read the environment variable instead, if the step's own string names it outright."""
    where, hole, offset = splice
    name = hole.reference.name
    found = interpolation_of(pipeline, hole.span)
    if not found or found[1] not in ('"', '"""') or hole.via not in ("", name) or hole.reference.transforms:
        return None
    span = found[0]
    if not re.fullmatch(rf"\$\{{? *(?:env\.|params\.)?{re.escape(name)} *\}}?", span.text) or not name.isidentifier():
        return None
    if where.dialect is Dialect.BATCH:
        return Fix("Let cmd.exe read the variable", (Edit(span, f"%{name}%"),))
    if not where.is_posix or not where.script.readable:
        return None
    if any(command.start <= offset < command.end and offset in code_in(command) for command in where.script.commands):
        return None  # the value would still be pasted into another shell's code
    expansion = f"\\${{{name}}}"
    forms = {
        Quoting.BARE: f'\\"{expansion}\\"',
        Quoting.DOUBLE: expansion,
        Quoting.HERE_DOCUMENT: expansion,
        Quoting.SINGLE: f"'\\\"{expansion}\\\"'",
    }
    quoting = where.script.quoting_at(offset)
    wider = span.source.span(span.start - 1, span.end + 1)
    if quoting is Quoting.SINGLE and wider.text == f"'{span.text}'":
        span, quoting = wider, Quoting.BARE
    form = forms.get(quoting)
    return Fix("Let the shell read the variable", (Edit(span, form),)) if form else None
