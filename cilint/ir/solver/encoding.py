"""Conditions as decision diagrams.

A reference with a list of values takes one variable for each but the last, and has the value of the first that is true,
so it needs no axioms. Each test of any other reference is a variable of its own, and `axioms.py` relates those.
"""

from collections.abc import Hashable, Iterable

from cilint.ir.conditions import (
    All,
    Atom,
    Changed,
    Condition,
    Constant,
    Equals,
    Junction,
    Matches,
    Not,
    Same,
)
from cilint.ir.references import EVENT, MERGE_REQUEST, Kind, Reference
from cilint.ir.scenario import Test, base_of, passes, value_of, with_subject
from cilint.ir.solver.diagram import ALWAYS, NEVER, Diagram
from cilint.ir.solver.world import NOTHING_TO_COMPARE, REF_KIND, SET_FOR, World

_GROUP_SIZE = 1 << 24


class Encoding:
    def __init__(self, world: World) -> None:
        self.world = world
        self.diagram = Diagram()
        self.atoms: dict[int, Atom] = {}  # what each variable stands for
        self._variables: dict[Atom, int] = {}
        self._next_in_group: dict[Hashable, int] = {}
        self._functions: dict[Condition, int] = {}
        self._ladders: dict[Reference, dict[str, int]] = {}
        is_request = self.one_of(REF_KIND, ("request",))
        self.facts = self.diagram.both(
            self.diagram.implication(self.one_of(EVENT, (MERGE_REQUEST,)), is_request),
            self.diagram.implication(is_request, self.one_of(EVENT, world.request_events)),
        )

    def variable(self, atom: Atom) -> int:
        """Tests of one reference get neighbouring variables, which keeps their axioms small."""
        if atom not in self._variables:
            group = base_of(atom.subject) if isinstance(atom, Test) else atom
            number = self._next_in_group.setdefault(group, len(self._next_in_group) * _GROUP_SIZE)
            self._next_in_group[group] += 1
            self._variables[atom], self.atoms[number] = number, atom
        return self._variables[atom]

    def literal(self, atom: Atom, value: bool = True) -> int:
        return self.diagram.literal(self.variable(atom), value)

    def encode(self, condition: Condition) -> int:
        function = self._functions.get(condition)
        if function is None:
            function = self._functions[condition] = self._encode(condition)
        return function

    def _encode(self, condition: Condition) -> int:
        diagram = self.diagram
        if isinstance(condition, Junction):
            operands = [self.encode(operand) for operand in condition.operands]
            return diagram.all(operands) if isinstance(condition, All) else diagram.any(operands)
        if isinstance(condition, Not):
            return self.encode(condition.operand) ^ 1
        if isinstance(condition, Constant):
            return int(condition.value)
        if isinstance(condition, Test):
            cases = self._cases(condition.subject)
            return diagram.any([diagram.both(gate, self._test(condition, value)) for gate, value in cases])
        if isinstance(condition, Same):
            return diagram.any(
                diagram.all((left_gate, right_gate, self._same(left, right)))
                for left_gate, left in self._cases(condition.left)
                for right_gate, right in self._cases(condition.right)
            )
        assert isinstance(condition, Atom)
        if isinstance(condition, Changed) and condition.by_default and not condition.compare_to:
            return diagram.any((self.encode(NOTHING_TO_COMPARE), self.literal(condition)))
        return self.literal(condition)

    def _ladder(self, reference: Reference) -> dict[str, int]:
        """When the reference has each value of its list."""
        if reference not in self._ladders:
            usual = self.world.usual(reference)
            values = sorted(self.world.domain(reference) or (), key=lambda value: value == usual)
            ladder, none_yet = {}, ALWAYS
            for value in values[:-1]:
                chosen = self.literal(Equals(reference, value))
                ladder[value] = self.diagram.both(none_yet, chosen)
                none_yet = self.diagram.both(none_yet, chosen ^ 1)
            self._ladders[reference] = ladder | {values[-1]: none_yet}
        return self._ladders[reference]

    def one_of(self, reference: Reference, values: Iterable[str]) -> int:
        ladder = self._ladder(reference)
        return self.diagram.any(ladder.get(value, NEVER) for value in values)

    def _cases(self, reference: Reference) -> list[tuple[int, str | Reference | None]]:
        """Each value or open reference that this one can come to, and when."""
        base = base_of(reference)
        if self.world.domain(base):
            return [(gate, value_of(reference, value)) for value, gate in self._ladder(base).items()]
        if base in SET_FOR:
            kinds, holder = SET_FOR[base]
            gate = self.one_of(REF_KIND, kinds)
            return [(gate, holder._replace(transforms=reference.transforms)), (gate ^ 1, value_of(reference, None))]
        return [(ALWAYS, reference)]

    def _test(self, test: Test, value: str | Reference | None) -> int:
        if not isinstance(value, Reference):
            answer = passes(test, value)
            return self.literal(test) if answer is None else int(answer)
        if isinstance(test, Equals):
            return self.equals(value, test.value)
        if isinstance(test, Matches):
            from cilint.ir.patterns import ignores_case, openings

            ways = openings(test.pattern)
            if ways is not None and all(way.whole and way.text for way in ways):
                if ignores_case(test.pattern):
                    return self.diagram.any([self.equals(_lowered(value), way.text.lower()) for way in ways])
                return self.diagram.any([self.equals(value, way.text) for way in ways])
        return self.literal(with_subject(test, value))

    def equals(self, subject: Reference, value: str | None) -> int:
        """For an open reference. An open fact stands for its value when it is set, which is never empty."""
        if subject.kind is Kind.FACT and not subject.transforms and not value:
            return NEVER
        if value and subject.transforms and subject.transforms[-1].name in ("trim", "toLowerCase", "toUpperCase"):
            again = value_of(subject._replace(transforms=subject.transforms[-1:]), value)
            if isinstance(again, str) and again != value:
                return NEVER
        return self.literal(Equals(subject, value))

    def _same(self, left: str | Reference | None, right: str | Reference | None) -> int:
        if left == right:
            return ALWAYS
        if isinstance(left, Reference):
            return self.literal(Same(left, right)) if isinstance(right, Reference) else self.equals(left, right)
        return self.equals(right, left) if isinstance(right, Reference) else NEVER


def _lowered(reference: Reference) -> Reference:
    is_lower = reference.transforms and reference.transforms[-1].name == "toLowerCase"
    return reference if is_lower else reference.transformed("toLowerCase")
