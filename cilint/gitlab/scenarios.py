"""Finds a pipeline in which something goes wrong, and says how ordinary that pipeline is."""

from typing import NamedTuple

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import (
    TRUE,
    Condition,
    Equals,
    Exists,
    Opaque,
    all_of,
    any_of,
    atoms,
)
from cilint.ir.references import EVENT, MERGE_REQUEST, Kind, Reference
from cilint.ir.scenario import Scenario, subjects_of
from cilint.ir.solver import Solver


class Case(NamedTuple):
    scenario: Scenario
    is_everyday: bool  # a push, or an event that the files name, with no variable set for the occasion


class Scenarios:
    def __init__(self, pipeline: GitLabPipeline, solver: Solver) -> None:
        self.pipeline = pipeline
        self.solver = solver
        self.trigger = pipeline.trigger.condition if pipeline.trigger else TRUE
        self._found: dict[Condition, Case | None] = {}

    def find(self, condition: Condition) -> Case | None:
        if condition not in self._found:
            self._found[condition] = self._find(all_of(self.trigger, condition))
        return self._found[condition]

    def _find(self, condition: Condition) -> Case | None:
        if not self.solver.possible(condition):
            return None
        parts = list(atoms(condition))
        if any(isinstance(atom, Opaque) or Kind.UNKNOWN in (each.kind for each in subjects_of(atom)) for atom in parts):
            return None
        named = {atom.value for atom in parts if isinstance(atom, Equals) and atom.subject == EVENT and atom.value}
        events = any_of(
            *(Equals(EVENT, event) for event in sorted(named & {"schedule", "web", MERGE_REQUEST} | {"push"}))
        )
        usual = Scenario(
            {
                subject: self._usual(subject)
                for atom in parts
                for subject in subjects_of(atom)
                if self._is_set_by_people(subject)
            }
        )
        everyday = all_of(usual.reduce(condition), events)
        # Whatever starts a child pipeline or includes a fragment, and a workflow out of sight, may rule the case out.
        is_certain = (
            not self.pipeline.is_child
            and not self.pipeline.is_fragment
            and (self.pipeline.is_complete or self.pipeline.trigger)
        )
        is_plain = not any(
            isinstance(atom, Exists) or Kind.VARIABLE in (each.kind for each in subjects_of(atom))
            for atom in atoms(everyday)
        )
        for tried in (everyday, condition):
            scenario = self.solver.witness(tried)
            if scenario and scenario.real:
                return Case(scenario, bool(tried is everyday and is_certain and is_plain))
        return None

    def _is_set_by_people(self, subject: Reference) -> bool:
        if subject.kind is Kind.PARAMETER:
            default = self.pipeline.parameters[subject.name].default
            return bool(default and default.literal is not None)
        return subject.kind is Kind.VARIABLE and not subject.name.startswith(("CI_", "GITLAB_"))

    def _usual(self, subject: Reference) -> str | None:
        default = self.pipeline.parameters[subject.name].default if subject.kind is Kind.PARAMETER else None
        return default.literal if default else None
