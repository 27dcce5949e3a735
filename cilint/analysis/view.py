"""A pipeline's conditions and texts, with what the circumstances settle filled in."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from weakref import WeakKeyDictionary

from cilint.analysis.circumstances import Circumstances
from cilint.ir import steps as ir
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    AnyOf,
    Atom,
    Condition,
    HasLabel,
    Opaque,
    Same,
    all_of,
    atoms,
    rewrite,
    rewriter,
)
from cilint.ir.describe import describe_briefly
from cilint.ir.labels import parse_label
from cilint.ir.pipeline import Job, Parameter, Pipeline, Platform
from cilint.ir.placement import Placement
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.scenario import Test, base_of, lookup, subjects_of, with_subject
from cilint.ir.text import Choice, Hole, Literal, Piece, Text
from cilint.project.project import Project

LONGEST_ARM = 2000  # choices can share their arms, and then there are far more ways through than pieces
_arms: WeakKeyDictionary[Text, str] = WeakKeyDictionary()
_STRING_OR_SPACE = r"""(?s)('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|\s+"""


def tidy_code(code: str) -> str:
    """The code on one line, with single spaces outside its strings."""
    return re.sub(_STRING_OR_SPACE, lambda match: match[1] or " ", code).strip()


def show(text: Text) -> str:
    """For people: `${name}` is a value that is not settled, and `${if ...}` a choice that is not."""
    return "".join(map(_show_piece, text.pieces))


def _show_piece(piece: Piece) -> str:
    if isinstance(piece, Literal):
        return piece.text
    if isinstance(piece, Choice):
        return f"${{{describe_briefly(piece.condition)} then '{_arm(piece.then)}' else '{_arm(piece.otherwise)}'}}"
    kind, name, transforms = piece.reference
    if kind is Kind.UNKNOWN and name.startswith("${") and name.endswith("}"):
        name = name[2:-1]
    calls = "".join(f".{step}({', '.join(map(repr, arguments))})" for step, arguments in transforms)
    return "${" + name + calls + "}"


def _arm(text: Text) -> str:
    if text not in _arms:
        shown = show(text)
        _arms[text] = shown if len(shown) <= LONGEST_ARM else shown[:LONGEST_ARM] + "..."
    return _arms[text]


def child_of(pipeline: Pipeline, job: Job) -> Pipeline | None:
    """The child pipeline that the job starts, if it is made of local files."""
    children: dict[str, Pipeline] = getattr(pipeline, "child_of", {})
    return children.get(job.name)


class View:
    def __init__(self, pipeline: Pipeline, project: Project | None, circumstances: Circumstances) -> None:
        self.pipeline = pipeline
        self.project = project
        self.circumstances = circumstances
        self.references: set[Reference] = set()  # every one met so far, settled or not
        self.condition = rewriter(self._atom)
        self._texts: dict[Text, Text] = {}
        self._presence: dict[Job, Condition] = {}
        self._open: set[Text] = set()

    def text(self, text: Text) -> Text:
        if text not in self._texts:
            self._texts[text] = text if text.literal is not None else Text(self._pieces(text), text.span)
        return self._texts[text]

    def presence(self, job: Job) -> Condition:
        """When there is a pipeline and the job is in it."""
        if job not in self._presence:
            trigger = self.pipeline.trigger
            guards = (trigger, *job.guards) if trigger else job.guards
            self._presence[job] = all_of(*(self.condition(guard.condition) for guard in guards))
        return self._presence[job]

    def labels(self, placement: Placement) -> list[tuple[Condition, Condition]]:
        """Each label formula that the placement can come to, after the condition under which it does."""
        if placement.written is not None and placement.written.literal is None:
            return [(when, parse_label(text)) for when, text in self.text(placement.written).alternatives()]
        return [(TRUE, self.settled_label(placement.label))]

    def settled_label(self, label: Condition) -> Condition:
        def settled(atom: Atom) -> Condition:
            if not isinstance(atom, HasLabel) or atom.name.literal is not None:
                return atom
            name = self.text(atom.name)
            return parse_label(name) if self.pipeline.platform is Platform.JENKINS and name.literal else HasLabel(name)

        return rewrite(label, settled)

    def reference(self, reference: Reference) -> Reference:
        """The same value under a name that does not depend on where it was written."""
        self.references.add(base_of(reference))
        if reference.kind is Kind.RUNTIME and reference.name in self.run_time_names:
            return reference._replace(name=self.run_time_names[reference.name])
        return reference._replace(name=tidy_code(reference.name)) if reference.kind is Kind.UNKNOWN else reference

    def default_for(self, reference: Reference) -> Text | None:
        """The text that stands for a parameter which is not settled."""
        parameter = self.pipeline.parameters.get(reference.name)
        is_plain = reference.kind is Kind.PARAMETER and not reference.transforms
        return parameter.first_default if parameter and is_plain and self.takes_default(parameter) else None

    def takes_default(self, parameter: Parameter) -> bool:
        return self.circumstances.is_one_run and parameter.type != "password"

    def adapt(self, atom: Atom) -> Condition:
        """The atom in the terms in which it is to be compared."""
        return atom

    @cached_property
    def run_time_names(self) -> dict[str, str]:
        """A name for each value that a step keeps. A reader numbers them through the file, and these through a job."""
        names: dict[str, str] = {}
        for job in self.pipeline.jobs:
            kept = [each for step, _ in ir.walk(job.steps) if (each := _kept_by(step))]
            taken = {names[name] for name, _ in kept if name in names}
            for name, words in kept:
                if name not in names:
                    numbered = (f"{words} #{number}" if number > 1 else words for number in count(1))
                    names[name] = next(each for each in numbered if each not in taken)
                    taken.add(names[name])
        return names

    @cached_property
    def _occurrences(self) -> dict[Atom, int]:
        """Likewise for tests with the same code."""
        numbers: dict[Atom, int] = {}
        for job in self.pipeline.jobs:
            tests = [atom for atom in atoms(AnyOf(tuple(_conditions_in(job)))) if isinstance(atom, Opaque)]
            taken = {(atom.code, numbers[atom]) for atom in tests if atom in numbers}
            for atom in tests:
                if atom not in numbers:
                    numbers[atom] = next(-number for number in count(1) if (atom.code, -number) not in taken)
                    taken.add((atom.code, numbers[atom]))
        return numbers

    def _may_be_unset(self, reference: Reference) -> bool:
        parameter = self.pipeline.parameters.get(reference.name)
        return reference.kind in (Kind.VARIABLE, Kind.PARAMETER) and not (parameter and parameter.default)

    def _atom(self, atom: Atom) -> Condition:
        if isinstance(atom, Opaque):
            return self.adapt(Opaque(tidy_code(atom.code), atom.span, self._occurrences.get(atom, atom.occurrence)))
        subjects = [self.reference(subject) for subject in subjects_of(atom)]
        if isinstance(atom, Same):
            atom = Same(subjects[0], subjects[1], atom.span)
        elif isinstance(atom, Test):
            atom = with_subject(atom, subjects[0])
        scenario = self.circumstances.scenario
        for subject in subjects:
            if self.circumstances.assume_unset and self._may_be_unset(subject):
                scenario.values.setdefault(base_of(subject), None)
        project = self.project
        settled = self.circumstances.settle_paths(atom, (lambda: project.paths) if project else None)
        return rewrite(scenario.reduce(settled), self.adapt)

    def _pieces(self, text: Text) -> Iterator[Piece]:
        for piece in text.pieces:
            if isinstance(piece, Choice):
                condition = self.condition(piece.condition)
                if condition is TRUE or condition is FALSE:
                    yield from self.text(piece.then if condition is TRUE else piece.otherwise).pieces
                else:
                    yield Choice(condition, self.text(piece.then), self.text(piece.otherwise), piece.span)
            elif isinstance(piece, Hole):
                reference = self.reference(piece.reference)
                value = lookup(reference, self.circumstances.scenario.values)
                if isinstance(value, str):
                    yield Literal(value, piece.span)
                elif (default := self.default_for(reference)) and default not in self._open:
                    self._open.add(default)  # a default that refers to itself stays a hole
                    yield from self._pieces(default)
                    self._open.remove(default)
                else:
                    yield Hole(reference, piece.span)
            else:
                yield piece


def _conditions_in(job: Job) -> Iterator[Condition]:
    yield from (job.condition, *(placement.when for placement in job.placements))
    texts: list[Text] = []
    for step, _ in ir.walk(job.steps):
        if isinstance(step, ir.Branch):
            yield step.condition
        texts += step.items if isinstance(step, ir.Shell) else [step.value] if isinstance(step, ir.Assign) else []
    seen = set(texts)
    for text in texts:
        for choice in (piece for piece in text.pieces if isinstance(piece, Choice)):
            yield choice.condition
            texts += [arm for arm in (choice.then, choice.otherwise) if arm not in seen]
            seen |= {choice.then, choice.otherwise}


def _kept_by(step: ir.Step) -> tuple[str, str] | None:
    """The reader's name for the value that the step keeps, and what it is in words."""
    if isinstance(step, ir.Shell | ir.Action | ir.Approval | ir.Downstream) and step.capture:
        return step.capture.name, f"{'status' if step.capture.status else 'output'} of `{_summary(step)}`"
    name = (
        step.variable
        if isinstance(step, ir.Loop)
        else step.name
        if isinstance(step, ir.Assign) and not step.environment
        else ""
    )
    return (name, re.sub(r"_\d+$", "", name)) if name and name != RESULT.name else None


def _summary(step: ir.Step) -> str:
    if not isinstance(step, ir.Shell):
        return step.name if isinstance(step, ir.Action) else type(step).__name__.lower()
    pieces = (piece for item in step.items for piece in item.pieces)
    lines = "".join(piece.text if isinstance(piece, Literal) else "..." for piece in pieces).splitlines()
    words = " ".join(line for line in lines if not line.lstrip().startswith(("#", "set "))).split()
    return " ".join(words[:4]) + (" ..." if len(words) > 4 else "")
