"""A pipeline in terms that both platforms share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import field

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.commands import Command, Reader, by_form
from cilint.analysis.diff.side import Side
from cilint.analysis.outline import Aspect, Line
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    TRUE,
    Atom,
    Changed,
    Condition,
    Equals,
    Exists,
    HasLabel,
    Matches,
    Opaque,
    any_of,
    rewrite,
)
from cilint.ir.labels import parse_label
from cilint.ir.pipeline import Job, Pipeline
from cilint.ir.placement import Placement
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import subjects_of
from cilint.ir.solver.world import NOTHING_TO_COMPARE
from cilint.ir.text import Text
from cilint.records import record


@record
class Glossary:
    """What the names of one platform mean on the other."""

    names: Mapping[str, str] = field(default_factory=dict)  # one name for the variables and facts that mean the same
    labels: Mapping[str, str] = field(
        default_factory=dict
    )  # labels of the new side, and the expression each stands for
    old_labels: Mapping[str, str] = field(default_factory=dict)
    docker_arguments: Callable[[Placement], str | None] = lambda _placement: None  # those left to a runner


class SharedTerms(Side):
    """Takes unset for empty, and names of branches to be in the case in which guards spell them."""

    def __init__(
        self,
        pipeline: Pipeline,
        circumstances: Circumstances,
        other: Pipeline,
        glossary: Glossary,
        labels: Mapping[str, str],
    ) -> None:
        super().__init__(pipeline, circumstances, other)
        self.glossary = glossary
        self.meanings = labels
        self._variables: dict[Job, dict[str, list[Line]]] = {}
        self._by_form: dict[Job, dict[str, list[Command]]] = {}
        self._readers: dict[Job, tuple[Reader, list[Command]]] = {}

    def reference(self, reference: Reference) -> Reference:
        if reference.kind in (Kind.VARIABLE, Kind.SECRET, Kind.PARAMETER):
            reference = Reference(
                Kind.VARIABLE, self.glossary.names.get(reference.name, reference.name), reference.transforms
            )
        return super().reference(reference)

    def adapt(self, atom: Atom) -> Condition:
        return rewrite(super().adapt(atom), self._shared)

    def _shared(self, atom: Atom) -> Condition:
        if isinstance(atom, Equals) and atom.value is None and atom.subject.kind is not Kind.FACT:
            return Equals(atom.subject, "", atom.span)
        if isinstance(atom, Matches):
            pattern = re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] in "/-_" else escape[0], atom.pattern)
            return Matches(
                atom.subject, pattern.removeprefix("(?i)") if atom.subject.kind is Kind.FACT else pattern, atom.span
            )
        if isinstance(atom, Changed):
            changed = Changed(atom.glob, False, "", atom.span)
            without_base = self.circumstances.scenario.reduce(NOTHING_TO_COMPARE)
            return any_of(changed, without_base) if atom.by_default and not atom.compare_to else changed
        return Exists(atom.glob, False, atom.span) if isinstance(atom, Exists) else atom

    def labels(self, placement: Placement) -> list[tuple[Condition, Condition]]:
        def meaning(atom: Atom) -> Condition:
            if placement.pod and isinstance(atom, HasLabel) and atom.name.shown == "${POD_LABEL}":
                return TRUE  # it names the pod, and no kind of machine
            if isinstance(atom, HasLabel) and atom.name.shown in self.meanings:
                return parse_label(Text.of(self.meanings[atom.name.shown], atom.name.span))
            return atom

        return [(when, rewrite(label, meaning)) for when, label in super().labels(placement)]

    def variables(self, job: Job) -> dict[str, list[Line]]:
        if job not in self._variables:
            facets = self.facets(job).items()
            self._variables[job] = {name: lines for (aspect, name), lines in facets if aspect is Aspect.ENVIRONMENT}
        return self._variables[job]

    def reading(self, job: Job) -> tuple[Reader, list[Command]]:
        """The job's commands, and the reader, which by then knows the variables that they set."""
        if job not in self._readers:
            values = {
                name: lines[0].text if lines[0].condition is TRUE else None
                for name, lines in self.variables(job).items()
            }
            for line in self.steps(job):
                inner = line.step.variables if isinstance(line.step, ir.WithEnvironment) else {}
                inner = {line.step.name: line.step.value} if isinstance(line.step, ir.Assign) else inner
                for name, text in inner.items():
                    values[name] = self.text(text) if name not in values or job.variables.get(name) is text else None
            reader = Reader(values, self.glossary.names)
            self._readers[job] = reader, list(reader.commands(self.steps(job)))
        return self._readers[job]

    def twins(self, job: Job, command: Command) -> list[Command]:
        """The job's commands that are exactly this one."""
        if job not in self._by_form:
            self._by_form[job] = by_form(self.commands(job))
        return list(dict.fromkeys(each for form in command.forms for each in self._by_form[job].get(form, ())))

    def commands(self, job: Job) -> list[Command]:
        return self.reading(job)[1]


def is_beyond(atom: Atom) -> bool:
    """Whether the test has no meaning on the other platform."""
    return isinstance(atom, Opaque) or any(
        subject.kind in (Kind.RUNTIME, Kind.UNKNOWN) for subject in subjects_of(atom)
    )
