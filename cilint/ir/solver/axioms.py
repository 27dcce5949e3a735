"""How the tests of one value bear on one another. Every real scenario satisfies all of these."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise, permutations

from cilint.ir.conditions import Atom, Equals, Exceeds, Matches, Same
from cilint.ir.references import Reference, Transform
from cilint.ir.scenario import Test, base_of, passes, value_of, with_subject
from cilint.ir.solver.diagram import ALWAYS
from cilint.ir.solver.encoding import Encoding

MOST_PAIRED = 40  # tests of one value, or references that are compared, past which pairs of them are not related
_KEEPS_OPENING = ((), (Transform("toLowerCase"),))


class Axioms:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._diagram = encoding.diagram
        self._by_tests: dict[frozenset[Test], int] = {}

    def about(self, variables: Iterable[int]) -> int:
        """All that is known about these variables."""
        atoms = self._atoms(variables)
        links = self._diagram.all(list(self._links(atoms)))
        if links != ALWAYS:
            atoms = list(dict.fromkeys(atoms + self._atoms(self._diagram.support(links))))
        known = [self._about_tests(tests) for tests in self.open_tests(atoms).values() if len(tests) > 1]
        return self._diagram.all((self._encoding.facts, links, *known))

    def _atoms(self, variables: Iterable[int]) -> list[Atom]:
        return [self._encoding.atoms[variable] for variable in sorted(variables)]

    def open_tests(self, atoms: Iterable[Atom]) -> dict[Reference, list[Test]]:
        """The tests of references that have no list of values, by untransformed reference."""
        tests: dict[Reference, list[Test]] = {}
        for atom in atoms:
            if isinstance(atom, Test) and not self._encoding.world.domain(atom.subject):
                tests.setdefault(base_of(atom.subject), []).append(atom)
        return tests

    def answers_at(self, tests: Iterable[Test], subject: Reference, value: str | None) -> int:
        """What the tests come to when the subject has this value."""
        literals = []
        for test in tests:
            self._diagram.spend()
            seen: str | Reference | None = value
            if test.subject != subject:
                seen = test.subject if subject.transforms else value_of(test.subject, value)
            answer = None if isinstance(seen, Reference) else passes(test, seen)
            if answer is not None:
                literals.append(self._encoding.literal(test, answer))
        return self._diagram.all(literals)

    def _about_tests(self, tests: list[Test]) -> int:
        key = frozenset(tests)
        if key not in self._by_tests:
            self._by_tests[key] = self._diagram.all([*self._by_value(tests), *self._by_opening(tests)])
        return self._by_tests[key]

    def _by_value(self, tests: list[Test]) -> Iterator[int]:
        encoding, diagram = self._encoding, self._diagram
        for subject in dict.fromkeys(test.subject for test in tests):
            equalities = [test for test in tests if isinstance(test, Equals) and test.subject == subject]
            others = [test for test in tests if not (isinstance(test, Equals) and test.subject == subject)]
            known = diagram.at_most_one(map(encoding.variable, equalities))
            for test in reversed(equalities if others else ()):
                answers = self.answers_at(others, subject, test.value)
                known = diagram.both(known, diagram.implication(encoding.literal(test), answers))
            yield known
            bounds = [test for test in others if isinstance(test, Exceeds) and test.subject == subject]
            for lower, higher in pairwise(sorted(bounds, key=lambda test: test.bound)):
                yield diagram.implication(encoding.literal(higher), encoding.literal(lower))

    def _by_opening(self, tests: list[Test]) -> Iterator[int]:
        if len(tests) > MOST_PAIRED or not any(isinstance(test, Matches) for test in tests):
            return
        from cilint.ir.patterns import Opening, are_disjoint, openings

        shapes: dict[int, tuple[Opening, ...]] = {}
        for test in tests:
            if test.subject.transforms not in _KEEPS_OPENING:
                continue
            if isinstance(test, Matches) and (ways := openings(test.pattern)):
                shapes[self._encoding.literal(test)] = ways
            elif isinstance(test, Equals) and test.value and test.subject.transforms:
                shapes[self._encoding.literal(test)] = (Opening(test.value, whole=True),)
        for left, right in combinations(shapes, 2):
            if are_disjoint(shapes[left], shapes[right]):
                yield self._diagram.both(left, right) ^ 1

    def _links(self, atoms: list[Atom]) -> Iterator[int]:
        """References that are the same pass the same tests, and those with one value are the same."""
        comparisons = [atom for atom in atoms if isinstance(atom, Same)]
        if not comparisons:
            return
        encoding, diagram = self._encoding, self._diagram
        tests = self.open_tests(atoms)
        for group in _connected(comparisons):
            tested = [tests.get(base_of(subject), []) for subject in group]
            own = {test for found in tested for test in found if test.subject in group}
            values = dict.fromkeys(test.value for found in tested for test in found if isinstance(test, Equals))
            if len(group) == 2 and not all(tested):
                values = {value: None for value in values if not value}  # the untested one can be anything else
            pairs = combinations(group, 2) if len(group) ** 2 < MOST_PAIRED else ()
            for left, right in pairs:
                same = encoding.literal(Same(left, right))
                for value in values:
                    one, other = encoding.equals(left, value), encoding.equals(right, value)
                    yield from self._any_two_give_third(same, one, other)
                for test in own:
                    if test.subject == left and not isinstance(test, Equals) and with_subject(test, right) in own:
                        one, other = encoding.literal(test), encoding.literal(with_subject(test, right))
                        yield diagram.all((same, one, other ^ 1)) ^ 1
                        yield diagram.all((same, one ^ 1, other)) ^ 1
            for trio in combinations(group, 3) if pairs else ():
                yield from self._any_two_give_third(*(encoding.literal(Same(*pair)) for pair in combinations(trio, 2)))

    def _any_two_give_third(self, *functions: int) -> Iterator[int]:
        for first, second, third in permutations(functions):
            if first <= second:
                yield self._diagram.all((first, second, third ^ 1)) ^ 1


def _connected(comparisons: list[Same]) -> list[list[Reference]]:
    groups: list[list[Reference]] = []
    for atom in comparisons:
        joined = [group for group in groups if atom.left in group or atom.right in group]
        groups = [group for group in groups if group not in joined]
        groups.append(list(dict.fromkeys([atom.left, atom.right, *(member for group in joined for member in group)])))
    return groups
