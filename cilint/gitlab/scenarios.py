"""Finds a pipeline in which something goes wrong, and says how ordinary that pipeline is."""

import re
from functools import cached_property
from typing import NamedTuple

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import (
    Atom,
    Condition,
    Equals,
    Exists,
    Opaque,
    Same,
    all_of,
    any_of,
    atoms,
    negate,
)
from cilint.ir.references import EVENT, MERGE_REQUEST, REF_NAME, TAG, Kind, Reference
from cilint.ir.scenario import Scenario, subjects_of
from cilint.ir.solver import Solver

MOST_SPECIAL_VALUES = 1  # a case that takes more variables than this to bring about is not worth a finding
_USUAL_BRANCH, _USUAL_TAG = "main", "v1.0"
_COMMON_EVENTS = {"merge_request": MERGE_REQUEST, "schedule": "schedule", r"\bweb\b": "web"}


class Case(NamedTuple):
    scenario: Scenario
    is_everyday: bool  # a push, or an event that the files name, with no variable set for the occasion
    switch: Reference | None = None  # the one variable that it takes, if the pipeline is otherwise an everyday one


class Scenarios:
    def __init__(self, pipeline: GitLabPipeline, solver: Solver) -> None:
        self.pipeline = pipeline
        self.solver = solver
        self.trigger = pipeline.condition
        self._is_trigger_clear = _is_clear(self.trigger)
        self._found: dict[Condition, Case | None] = {}

    def find(self, condition: Condition) -> Case | None:
        if condition not in self._found:
            is_clear = self._is_trigger_clear and _is_clear(condition)
            self._found[condition] = self._find(all_of(self.trigger, condition)) if is_clear else None
        return self._found[condition]

    def _find(self, condition: Condition) -> Case | None:
        if not self.solver.possible(condition):
            return None
        parts = list(atoms(condition))
        subjects = dict.fromkeys(subject for atom in parts for subject in subjects_of(atom))
        usual = {subject: self._usual(subject) for subject in subjects if self._is_set_by_people(subject)}
        condition = all_of(condition, *_tags_are_not_named_like_branches(parts))
        everyday = all_of(Scenario(usual).reduce(condition), self._common_events)
        # What other jobs set for themselves, to steer the rules that they share, is not set for a run.
        own = Scenario({each: None for each in usual if each.kind is Kind.VARIABLE and each.name in self._set_by_jobs})
        for tried in (everyday, own.reduce(condition)):
            found = self.solver.witness(tried)
            if found and found.values.get(TAG) == _USUAL_BRANCH:
                found = self.solver.witness(all_of(tried, Equals(TAG, _USUAL_TAG))) or found
            if found and found.real:
                values = {each: value for each, value in found.values.items() if usual.get(each, False) != value}
                special = [each for each in values if each.kind is not Kind.FACT]
                if len(special) > MOST_SPECIAL_VALUES or any(_is_impossible(each, values[each]) for each in special):
                    continue
                # The form offers some variables for anyone to set.
                is_offered = all(
                    each.kind is Kind.PARAMETER and self.pipeline.parameters[each.name].offered for each in special
                )
                is_plain = not special if tried is everyday else bool(special) and is_offered
                is_plain = is_plain and not any(isinstance(atom, Exists) for atom in found.answers)
                switch = special[0] if special and self._sees_all_starts and self._is_common(found, parts) else None
                return Case(Scenario(values, found.answers), is_plain and self._sees_all_starts, switch)
        return None

    def _is_common(self, found: Scenario, parts: list[Atom]) -> bool:
        plain = not any(isinstance(atom, Exists) for atom in parts)
        return plain and self.solver.possible(found.reduce(self._common_events))

    @cached_property
    def _common_events(self) -> Condition:
        """A mirror has no merge requests, and many projects no schedules, so the files must mention them."""
        text = "\n".join(source.text for source in self.pipeline.sources).lower()
        named = [event for word, event in _COMMON_EVENTS.items() if re.search(rf"(?m)^[^#\n]*{word}", text)]
        return any_of(
            Equals(EVENT, "push"), all_of(Equals(TAG, None), any_of(*(Equals(EVENT, each) for each in named)))
        )

    @cached_property
    def _sees_all_starts(self) -> bool:
        """Whatever starts a child or includes a fragment, and a workflow out of sight, may rule a case out."""
        pipeline = self.pipeline
        return not pipeline.is_child and not pipeline.is_fragment and (pipeline.is_complete or bool(pipeline.rules))

    @cached_property
    def _set_by_jobs(self) -> set[str]:
        return {name for scope in set(self.pipeline.scopes.values()) for name in scope.written}

    def _is_set_by_people(self, subject: Reference) -> bool:
        if subject.kind is Kind.PARAMETER:
            default = self.pipeline.parameters[subject.name].default
            return bool(default and default.literal is not None)
        return subject.kind is Kind.VARIABLE and not subject.name.startswith(("CI_", "GITLAB_"))

    def _usual(self, subject: Reference) -> str | None:
        default = self.pipeline.parameters[subject.name].default if subject.kind is Kind.PARAMETER else None
        return default.literal if default else None


def _is_clear(condition: Condition) -> bool:
    """Whether the reader understood all of it."""
    return not any(
        isinstance(atom, Opaque) or any(each.kind is Kind.UNKNOWN for each in subjects_of(atom))
        for atom in atoms(condition)
    )


def _is_impossible(subject: Reference, value: str | None) -> bool:
    return not value and subject.name.startswith(
        ("CI_PROJECT_", "CI_SERVER_", "CI_COMMIT_REF_", "CI_COMMIT_TITLE", "CI_COMMIT_MESSAGE")
    )


def _tags_are_not_named_like_branches(parts: list[Atom]) -> list[Condition]:
    tags = {atom.value for atom in parts if isinstance(atom, Equals) and atom.subject == TAG}
    names = [
        atom
        for atom in parts
        if REF_NAME in subjects_of(atom)
        and (isinstance(atom, Same) or (isinstance(atom, Equals) and atom.value not in tags))
    ]
    return [any_of(Equals(TAG, None), negate(atom)) for atom in dict.fromkeys(names)]
