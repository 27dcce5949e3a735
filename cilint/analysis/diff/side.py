"""One of the two pipelines under comparison."""

from collections.abc import Iterator
from functools import cached_property

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.facets import Facets, facets
from cilint.analysis.order import Order
from cilint.analysis.outline import Line, outline
from cilint.analysis.view import View
from cilint.ir import globs
from cilint.ir.conditions import Atom, Changed, Condition, Equals, HasLabel, all_of, any_of, atoms
from cilint.ir.pipeline import Job, Parameter, Pipeline, Platform
from cilint.ir.placement import Placement
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Scenario, base_of
from cilint.ir.solver.world import by_request
from cilint.ir.text import MOST_ALTERNATIVES, Choice, Hole, Text


class Side(View):
    def __init__(self, pipeline: Pipeline, circumstances: Circumstances, other: Pipeline) -> None:
        # Without the project, so that a test for a file stays open and a change to it shows.
        super().__init__(pipeline, None, circumstances)
        self.other = other
        self.declared = {*pipeline.parameters, *other.parameters}
        self._steps: dict[Job, list[Line]] = {}
        self._facets: dict[Job, Facets] = {}

    def reference(self, reference: Reference) -> Reference:
        if reference.kind is Kind.VARIABLE and reference.name in self.declared:
            reference = reference._replace(kind=Kind.PARAMETER)
        return super().reference(reference)

    def takes_default(self, parameter: Parameter) -> bool:
        """On GitLab any variable can be overridden, so one that is a parameter on one side only has not changed."""
        twin = self.other.parameters.get(parameter.name)
        is_variable = parameter.name in self.other.variables and twin is None
        return self.pipeline.platform is Platform.GITLAB and (
            is_variable or not (parameter.offered and (twin or parameter).offered)
        )

    @cached_property
    def _constants(self) -> Scenario:
        """Variables that look like switches here, while on the other side they tell jobs apart."""
        values: dict[Reference, str | None] = {}
        for name, parameter in self.pipeline.parameters.items():
            if not parameter.offered and name not in self.other.parameters and parameter.default:
                uses = {job.variables[name].key for job in self.other.jobs if name in job.variables}
                if len(uses) > 1 and parameter.default.literal is not None:
                    values[Reference(Kind.PARAMETER, name)] = parameter.default.literal
        return Scenario(values)

    def adapt(self, atom: Atom) -> Condition:
        if isinstance(atom, Changed) and len(plain := globs.expand_braces(atom.glob)) < 64:
            return any_of(*(Changed(glob, atom.by_default, atom.compare_to, atom.span) for glob in plain))
        return by_request(atom) if self.pipeline.platform is Platform.JENKINS else self._constants.reduce(atom)

    def labels(self, placement: Placement) -> list[tuple[Condition, Condition]]:
        """A label that holds a choice parameter is one label for each choice."""
        found = super().labels(placement)
        names = (atom.name for _, label in found for atom in atoms(label) if isinstance(atom, HasLabel))
        for reference in (base_of(hole.reference) for name in names for hole in name.holes()):
            declared = (pipeline.parameters.get(reference.name) for pipeline in (self.pipeline, self.other))
            choices = dict.fromkeys(choice for each in declared if each for choice in each.choices or ())
            if reference.kind is Kind.PARAMETER and 0 < len(choices) <= MOST_ALTERNATIVES:
                pinned = {choice: Circumstances(Scenario({reference: choice})) for choice in choices}
                views = {choice: View(self.pipeline, None, each) for choice, each in pinned.items()}
                return [
                    (all_of(when, Equals(reference, choice)), view.settled_label(label))
                    for when, label in found
                    for choice, view in views.items()
                ]
        return found

    @cached_property
    def order(self) -> Order:
        return Order(self)

    def steps(self, job: Job) -> list[Line]:
        if job not in self._steps:
            self._steps[job] = outline(self, job)
        return self._steps[job]

    def facets(self, job: Job) -> Facets:
        if job not in self._facets:
            self._facets[job] = facets(self, job)
        return self._facets[job]

    def lines(self, job: Job) -> list[Line]:
        return [*(line for lines in self.facets(job).values() for line in lines), *self.steps(job)]


def open_parts(lines: list[Line]) -> Iterator[tuple[Line, Atom | Hole]]:
    """Every test and hole that the lines depend on."""
    for line in lines:
        yield from (
            (line, atom) for condition in (line.condition, line.label) if condition for atom in atoms(condition)
        )
        yield from ((line, part) for part in _in_text(line.text))


def _in_text(text: Text) -> Iterator[Atom | Hole]:
    for piece in text.pieces:
        if isinstance(piece, Hole):
            yield piece
        elif isinstance(piece, Choice):
            yield from (*atoms(piece.condition), *_in_text(piece.then), *_in_text(piece.otherwise))
