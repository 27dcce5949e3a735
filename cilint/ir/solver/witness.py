"""Finds a scenario for a condition that can hold: with real values, and as ordinary as possible."""

from collections.abc import Iterator
from itertools import islice, permutations

from cilint.ir import globs
from cilint.ir.conditions import TRUE, Atom, Changed, Condition, Equals, Exceeds, Exists, Matches, Same, atoms
from cilint.ir.references import BRANCH, EVENT, REQUEST, TAG, Kind, Reference
from cilint.ir.scenario import Scenario, Test, base_of, subjects_of
from cilint.ir.solver.axioms import Axioms
from cilint.ir.solver.diagram import NEVER
from cilint.ir.solver.encoding import Encoding
from cilint.ir.solver.world import EVENTS_WITH_CHANGES, REF_KIND, SET_FOR

MOST_JOINED_SAMPLES = 60
_CHANGE_COST = 0.3
_EVENT_COSTS = {"merge_request_event": 0.5, "schedule": 0.7, "web": 0.8}


class WitnessSearch:
    def __init__(self, encoding: Encoding, axioms: Axioms) -> None:
        self._encoding = encoding
        self._diagram = encoding.diagram
        self._world = encoding.world
        self._axioms = axioms
        self._usual_answers: dict[int, bool] = {}

    def find(self, condition: Condition, function: int) -> Scenario:
        """`function` is the condition together with its axioms."""
        involved = [self._encoding.atoms[variable] for variable in sorted(self._diagram.support(function))]
        tests = self._axioms.open_tests(involved)
        candidates = {subject: self._candidates(subject, found) for subject, found in tests.items()}
        attainable = [
            self._diagram.any([self._axioms.answers_at(tests[subject], subject, value) for value in values])
            for subject, values in candidates.items()
        ]
        real = self._diagram.all((function, *attainable, *self._glob_inclusions(involved)))
        path = self._diagram.cheapest_path(function if real == NEVER else real, self._cost)
        answers = {self._encoding.atoms[variable]: answer for variable, answer in path.items()}
        scenario = self._settle(condition, answers, self._choose_values(answers, candidates))
        valued = all(base_of(subject) in scenario.values for atom in scenario.answers for subject in subjects_of(atom))
        scenario.real = real != NEVER and valued and scenario.reduce(condition) is TRUE
        return _trimmed(scenario, condition) if scenario.real else scenario

    def _cost(self, variable: int, answer: bool) -> float:
        atom = self._encoding.atoms[variable]
        if variable not in self._usual_answers:
            usual = {base_of(subject): self._world.usual(base_of(subject)) for subject in subjects_of(atom)}
            self._usual_answers[variable] = Scenario(usual).reduce(atom) is TRUE
        if answer == self._usual_answers[variable]:
            return 0
        if isinstance(atom, Changed):
            return _CHANGE_COST
        return _EVENT_COSTS.get(atom.value or "", 3) if isinstance(atom, Equals) and atom.subject == EVENT else 1

    def _candidates(self, subject: Reference, tests: list[Test]) -> list[str | None]:
        from cilint.ir.patterns import samples

        named = [test.value for test in tests if isinstance(test, Equals)]
        numbers = [str(test.bound + step) for test in tests if isinstance(test, Exceeds) for step in (1, 0)]
        matching = [found for test in tests if isinstance(test, Matches) and (found := samples(test.pattern))]
        sampled = [sample for group in matching for sample in group]
        joined = [
            "-".join(group[0] for group in pair) for pair in islice(permutations(matching, 2), MOST_JOINED_SAMPLES)
        ]
        heads = [group[0] for group in matching]
        varied = [text for head in heads for text in (f"{head}-x", f"x-{head}", head.swapcase())]
        varied += [
            test.value.swapcase()
            for test in tests
            if isinstance(test, Equals) and test.subject.transforms and test.value
        ]
        fresh = ["other", "another", "0", "_", "x" * (1 + max((len(value or "") for value in named), default=0))]
        values = [
            self._world.usual(subject),
            None,
            *named,
            *sampled,
            *numbers,
            *fresh,
            "",
            *joined,
            "-".join(heads),
            *varied,
        ]
        return [value for value in dict.fromkeys(values) if value or subject.kind is not Kind.FACT]

    def _glob_inclusions(self, involved: list[Atom]) -> Iterator[int]:
        """A file that one glob matches counts for the others that match it."""
        tests = [atom for atom in involved if isinstance(atom, Changed | Exists)]
        for test in tests if len(tests) > 1 else ():
            others = [other for other in tests if type(other) is type(test) and other != test]
            if paths := globs.sample_paths(test.glob):
                matched = ([other for other in others if globs.matches(other.glob, path)] for path in paths)
                options = [self._diagram.all(map(self._encoding.literal, found)) for found in matched]
                yield self._diagram.implication(self._encoding.literal(test), self._diagram.any(options))

    def _choose_values(
        self, answers: dict[Atom, bool], candidates: dict[Reference, list[str | None]]
    ) -> dict[Reference, str | None]:
        """A value for each reference on the path, such that as many of the answers as possible are right."""
        by_subject: dict[Reference, list[Atom]] = {}
        for atom in answers:
            for subject in subjects_of(atom):
                by_subject.setdefault(base_of(subject), []).append(atom)
        values: dict[Reference, str | None] = {}
        # Those with the most tests go first, so that the references that they are compared with can follow them.
        for subject in sorted(by_subject, key=lambda subject: -len(by_subject[subject])):
            if self._world.domain(subject):
                chosen = (atom for atom in by_subject[subject] if isinstance(atom, Equals) and answers[atom])
                values[subject] = next(
                    (atom.value for atom in chosen if atom.subject == subject), self._world.usual(subject)
                )
                continue
            twins = [
                base_of(twin)
                for atom in by_subject[subject]
                if isinstance(atom, Same) and answers[atom]
                for twin in subjects_of(atom)
            ]
            group = [twin for twin in dict.fromkeys((subject, *twins)) if twin not in values]
            tests = [atom for twin in group for atom in by_subject[twin]]
            options = [value for twin in group for value in candidates.get(twin) or self._candidates(twin, [])]
            for value in (*options, *(values[twin] for twin in twins if twin in values)) if subject in group else ():
                trial = Scenario(values | dict.fromkeys(group, value))
                settled = ((trial.reduce(atom), answers[atom]) for atom in tests)
                if (value or all(twin.kind is not Kind.FACT for twin in group)) and all(
                    isinstance(left, Atom) or (left is TRUE) == answer for left, answer in settled
                ):
                    values = trial.values
                    break
        return values

    def _settle(self, condition: Condition, answers: dict[Atom, bool], chosen: dict[Reference, str | None]) -> Scenario:
        """The scenario in the condition's own terms, with usual values for what the path leaves open."""
        unsettled = {base_of(subject) for atom in answers for subject in subjects_of(atom)} - chosen.keys()
        kind = chosen.get(REF_KIND, "branch")
        scenario = Scenario()
        written = list(atoms(condition))
        for subject in (EVENT, BRANCH, TAG, REQUEST, *(base_of(s) for atom in written for s in subjects_of(atom))):
            kinds, holder = SET_FOR.get(subject, ((kind,), subject))
            if kind not in kinds:
                scenario.values[subject] = None
            elif holder not in unsettled:
                scenario.values[subject] = chosen.get(holder, self._world.usual(holder))
        compares = scenario.values[EVENT] in EVENTS_WITH_CHANGES and kind != "tag"
        for atom in written:
            if isinstance(scenario.reduce(atom), Atom):
                forced = isinstance(atom, Changed) and atom.by_default and not atom.compare_to and not compares
                scenario.answers[atom] = forced or self._diagram.holds(
                    self._encoding.encode(atom), lambda variable: answers.get(self._encoding.atoms[variable], False)
                )
        return scenario


def _trimmed(scenario: Scenario, condition: Condition) -> Scenario:
    """Without what makes no difference. The facts stay or go together, since they imply one another."""
    facts = [subject for subject in scenario.values if subject.kind is Kind.FACT]
    for group in (*([subject] for subject in reversed(scenario.values) if subject not in facts), facts):
        trial = Scenario({key: value for key, value in scenario.values.items() if key not in group}, scenario.answers)
        if trial.reduce(condition) is TRUE:
            scenario = trial
    rest = Scenario(scenario.values).reduce(condition)
    for atom in reversed(list(scenario.answers)):
        trial = Scenario(scenario.values, {key: value for key, value in scenario.answers.items() if key != atom})
        if trial.reduce(rest) is TRUE:
            scenario = trial
    return scenario
