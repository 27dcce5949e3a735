"""Binary decision diagrams. A function is an integer, and its negation is that integer with the lowest bit flipped."""

from collections.abc import Callable, Iterable

NEVER = 0
ALWAYS = 1
MOST_STEPS = 100_000  # for one question
_BELOW_ALL = 1 << 62


class TooHardError(Exception):
    """The question took more than MOST_STEPS."""


class Diagram:
    """Variables are integers, and smaller ones are tested first."""

    def __init__(self) -> None:
        self._nodes: list[tuple[int, int, int]] = [(_BELOW_ALL, NEVER, NEVER)]
        self._unique: dict[tuple[int, int, int], int] = {}
        self._conjunctions: dict[tuple[int, int], int] = {}
        self.steps_left = MOST_STEPS

    def spend(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise TooHardError

    def node(self, variable: int, low: int, high: int) -> int:
        if low == high:
            return low
        flip = low & 1
        key = (variable, low ^ flip, high ^ flip)
        found = self._unique.get(key)
        if found is None:
            found = self._unique[key] = len(self._nodes) << 1
            self._nodes.append(key)
        return found | flip

    def literal(self, variable: int, value: bool = True) -> int:
        return self.node(variable, int(not value), int(value))

    def both(self, left: int, right: int) -> int:
        if left > right:
            left, right = right, left
        if left in (ALWAYS, right):
            return right
        if left in (NEVER, right ^ 1):
            return NEVER
        found = self._conjunctions.get((left, right))
        if found is None:
            top, left_low, right_low, left_high, right_high = self._step(left, right)
            low, high = self.both(left_low, right_low), self.both(left_high, right_high)
            found = self._conjunctions[left, right] = self.node(top, low, high)
        return found

    def meet(self, left: int, right: int) -> bool:
        """Whether both can be true. It stops at the first way, and builds nothing."""
        if left > right:
            left, right = right, left
        if left <= ALWAYS or left >> 1 == right >> 1:
            return self.both(left, right) != NEVER
        if (found := self._conjunctions.get((left, right))) is not None:
            return found != NEVER
        _, left_low, right_low, left_high, right_high = self._step(left, right)
        if self.meet(left_low, right_low) or self.meet(left_high, right_high):
            return True
        self._conjunctions[left, right] = NEVER
        return False

    def _step(self, left: int, right: int) -> tuple[int, int, int, int, int]:
        """The first variable of the two, what they come to if it is false, and what if it is true."""
        self.spend()
        left_top, left_low, left_high = self._nodes[left >> 1]
        right_top, right_low, right_high = self._nodes[right >> 1]
        left_flip, right_flip = left & 1, right & 1
        if left_top < right_top:
            return left_top, left_low ^ left_flip, right, left_high ^ left_flip, right
        if right_top < left_top:
            return right_top, left, right_low ^ right_flip, left, right_high ^ right_flip
        return left_top, left_low ^ left_flip, right_low ^ right_flip, left_high ^ left_flip, right_high ^ right_flip

    def all(self, functions: Iterable[int]) -> int:
        result = ALWAYS
        # From the bottom up, each operand is put on top of the result and not threaded through it.
        for function in sorted(functions, key=lambda function: -self._nodes[function >> 1][0]):
            result = self.both(function, result)
        return result

    def any(self, functions: Iterable[int]) -> int:
        return self.all(function ^ 1 for function in functions) ^ 1

    def implication(self, premise: int, conclusion: int) -> int:
        return self.both(premise, conclusion ^ 1) ^ 1

    def at_most_one(self, variables: Iterable[int]) -> int:
        none = result = ALWAYS
        for variable in sorted(variables, reverse=True):
            result, none = self.node(variable, result, none), self.node(variable, none, NEVER)
        return result

    def _split(self, function: int) -> tuple[int, int, int]:
        variable, low, high = self._nodes[function >> 1]
        return variable, low ^ (function & 1), high ^ (function & 1)

    def holds(self, function: int, value_of: Callable[[int], bool]) -> bool:
        while function > ALWAYS:
            variable, low, high = self._split(function)
            function = high if value_of(variable) else low
        return function == ALWAYS

    def support(self, function: int) -> set[int]:
        """The variables that the function depends on."""
        variables, seen, pending = set(), {0}, [function >> 1]
        while pending:
            index = pending.pop()
            if index not in seen:
                seen.add(index)
                variable, low, high = self._nodes[index]
                variables.add(variable)
                pending += (low >> 1, high >> 1)
        return variables

    def cheapest_path(self, function: int, cost: Callable[[int, bool], float]) -> dict[int, bool]:
        """Values that make a satisfiable function true, whatever the other variables are."""
        totals: dict[int, float] = {NEVER: float("inf"), ALWAYS: 0}

        def arms(part: int) -> tuple[float, float]:
            variable, low, high = self._split(part)
            return total(low) + cost(variable, False), total(high) + cost(variable, True)

        def total(part: int) -> float:
            if part not in totals:
                totals[part] = min(arms(part))
            return totals[part]

        path = {}
        while function != ALWAYS:
            variable, low, high = self._split(function)
            if_false, if_true = arms(function)
            path[variable] = if_true < if_false
            function = high if path[variable] else low
        return path
