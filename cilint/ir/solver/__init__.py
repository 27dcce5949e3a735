"""Answers "can it hold?" about conditions and label formulas. It never calls a possible thing impossible."""

from collections.abc import Callable, Hashable
from functools import cache, cached_property
from typing import TypeVar

from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Atom,
    Condition,
    Constant,
    Equals,
    Junction,
    Not,
    all_of,
    atoms,
    negate,
    unnegated,
)
from cilint.ir.pipeline import Pipeline
from cilint.ir.references import EVENT, Kind
from cilint.ir.scenario import Scenario, base_of, subjects_of
from cilint.ir.solver.axioms import Axioms
from cilint.ir.solver.diagram import MOST_STEPS, NEVER, TooHardError
from cilint.ir.solver.encoding import Encoding
from cilint.ir.solver.shortcut import Answers, sufficient_answers
from cilint.ir.solver.world import World

__all__ = ["MOST_STEPS", "Scenario", "Solver", "World"]

T = TypeVar("T")
MOST_FAILURES = 8  # after which each question gets a small share of MOST_STEPS, so that many hard ones stay quick
_MOST_REMEMBERED = 20_000
_answerable: dict[tuple[Hashable, Answers], bool] = {}


class Solver:
    """Keep one for many questions: it remembers its work."""

    def __init__(self, world: World | None = None) -> None:
        self.world = world or World()
        self.gave_up = 0  # how many questions were past MOST_STEPS, and so were answered "possible"
        self._left_long = 0  # how many conditions were too much work to simplify
        self._possible: dict[Condition, bool] = {}
        self._answerable: dict[Answers, bool] = {}
        self._simplified: dict[tuple[Condition, Condition], Condition] = {}

    @classmethod
    def for_pipeline(cls, *pipelines: Pipeline) -> "Solver":
        """One that also knows the parameters' choices and defaults. It does not assume the trigger."""
        return cls(World.of(*pipelines))

    def possible(self, condition: Condition) -> bool:
        if isinstance(condition, Constant):
            return condition.value
        if condition not in self._possible:
            groups = sufficient_answers(condition)
            is_plain = groups is not None and all(map(self._is_answerable, groups))
            self._possible[condition] = is_plain or self._solve(condition)
        return self._possible[condition]

    def _solve(self, condition: Condition) -> bool:
        def is_possible() -> bool:
            diagram, function = self._encoding.diagram, self._encoding.encode(condition)
            return function != NEVER and diagram.meet(function, self._axioms.about(diagram.support(function)))

        return self._attempt(is_possible, True)

    def _is_answerable(self, answers: Answers) -> bool:
        if answers not in self._answerable:
            self._answerable[answers] = self._can_answer(answers)
        return self._answerable[answers]

    def _can_answer(self, answers: Answers) -> bool:
        subjects = {subject for atom, _ in answers for subject in subjects_of(atom)}
        if not subjects and len(answers) == 1:
            return True
        if len(subjects) == 1 and all(isinstance(atom, Equals) for atom, _ in answers):
            (subject,) = subjects
            if subject.kind is not Kind.FACT and not subject.transforms:
                named = {atom.value: answer for atom, answer in answers if isinstance(atom, Equals)}
                chosen = [value for value in named if named[value]]
                choices = self.world.choices.get(subject)
                return not choices or (chosen[0] in choices if chosen else any(value not in named for value in choices))
        # The same few questions about facts come up in every pipeline.
        known = (
            self.world.request_events,
            self.world.may_lack_ref,
            frozenset((each, self.world.domain(base_of(each))) for each in (EVENT, *subjects)),
        )
        if (known, answers) not in _answerable:
            if len(_answerable) > _MOST_REMEMBERED:
                _answerable.clear()
            literals = sorted((atom if answer else Not(atom) for atom, answer in answers), key=repr)
            _answerable[known, answers] = self._solve(all_of(*literals))
        return _answerable[known, answers]

    def implies(self, premise: Condition, conclusion: Condition) -> bool:
        """True only if that is proved."""
        return premise == conclusion or not self.possible(all_of(premise, negate(conclusion)))

    def equivalent(self, left: Condition, right: Condition) -> bool:
        return self.implies(left, right) and self.implies(right, left)

    def witness(self, condition: Condition) -> Scenario | None:
        """A scenario in which the condition holds. Unless it is `real`, the condition may yet be impossible."""
        if not self.possible(condition):
            return None
        from cilint.ir.solver.witness import WitnessSearch

        def search() -> Scenario | None:
            function = self._with_axioms(condition)
            return None if function == NEVER else WitnessSearch(self._encoding, self._axioms).find(condition, function)

        unreal: Scenario | None = Scenario(real=False)
        return self._attempt(search, unreal)

    def simplify(self, condition: Condition, given: Condition = TRUE) -> Condition:
        """A short condition, made of this one's atoms, that agrees with it wherever `given` holds."""
        if isinstance(condition, Constant):
            return condition
        if (condition, given) not in self._simplified:
            self._simplified[condition, given] = self._simplify(condition, given)
        return self._simplified[condition, given]

    def for_reading(self, condition: Condition, given: Condition = TRUE) -> Condition:
        """As `simplify`, and a value that has two choices is the one rather than not the other."""

        @cache
        def plain(part: Condition) -> Condition:
            if isinstance(part, Junction):
                return type(part)(tuple(map(plain, part.operands)))
            if isinstance(part, Not) and isinstance(test := part.operand, Equals):
                choices = self.world.choices.get(test.subject, ())
                if len(choices) == 2 and test.value in choices:
                    return Equals(test.subject, choices[choices[0] == test.value], test.span)
            return part

        short = self.simplify(condition, given)
        return plain(short)

    def _simplify(self, condition: Condition, given: Condition) -> Condition:
        if not self.possible(all_of(given, condition)):
            return FALSE
        if self.implies(given, condition):
            return TRUE
        if isinstance(unnegated(condition), Atom):
            return condition
        from cilint.ir.solver.simplification import shorten

        encoding, diagram = self._encoding, self._encoding.diagram
        diagram.steps_left = MOST_STEPS // (10 if self._left_long < MOST_FAILURES else 100)
        try:
            parts = {encoding.encode(atom) for part in (condition, given) for atom in atoms(part)}
            known = self._axioms.about({variable for part in parts for variable in diagram.support(part)})
            return shorten(condition, encoding, diagram.both(known, encoding.encode(given)))
        except (TooHardError, RecursionError):
            self._left_long += 1
            return condition

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.world)

    @cached_property
    def _axioms(self) -> Axioms:
        return Axioms(self._encoding)

    def _with_axioms(self, condition: Condition) -> int:
        diagram = self._encoding.diagram
        function = self._encoding.encode(condition)
        return diagram.both(function, self._axioms.about(diagram.support(function))) if function else NEVER

    def _attempt(self, work: Callable[[], T], otherwise: T) -> T:
        # The second try starts afresh, with the variables in the order that this question gives them.
        for _ in range(2):
            self._encoding.diagram.steps_left = MOST_STEPS if self.gave_up < MOST_FAILURES else MOST_STEPS // 50
            try:
                return work()
            except (TooHardError, RecursionError):
                self._encoding = Encoding(self.world)
                self._axioms = Axioms(self._encoding)
        self.gave_up += 1
        return otherwise
