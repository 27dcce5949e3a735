"""Circumstances that are settled in part, and what conditions come to in them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from cilint.ir.conditions import Atom, Condition, Equals, Exceeds, Matches, Same, atoms, constant, rewrite
from cilint.ir.references import Reference
from cilint.records import record

Test = Equals | Matches | Exceeds

_CONTROL_AND_SPACE = "".join(map(chr, range(33)))
_TRANSFORMS: dict[tuple[Any, ...], Callable[..., str]] = {
    ("trim",): lambda text: text.strip(_CONTROL_AND_SPACE),
    ("toLowerCase",): str.lower,
    ("toUpperCase",): str.upper,
    ("capitalize",): lambda text: text[:1].upper() + text[1:],
    ("toBoolean",): lambda text: str(text.strip().lower() in ("true", "y", "1")).lower(),
    ("replace", str, str): str.replace,
    ("take", int): lambda text, count: text[: max(count, 0)],
    ("drop", int): lambda text, count: text[max(count, 0) :],
}


def base_of(reference: Reference) -> Reference:
    return Reference(reference.kind, reference.name) if reference.transforms else reference


def subjects_in(condition: Condition) -> list[Reference]:
    return [subject for atom in atoms(condition) for subject in subjects_of(atom)]


def subjects_of(atom: Atom) -> tuple[Reference, ...]:
    if isinstance(atom, Same):
        return atom.left, atom.right
    return (atom.subject,) if isinstance(atom, Test) else ()


def value_of(reference: Reference, base: str | None) -> str | Reference | None:
    """The value when the untransformed one is `base`, or the reference itself if a transform is beyond us."""
    for name, arguments in reference.transforms:
        function = _TRANSFORMS.get((name, *map(type, arguments)))
        if function is None:
            return reference
        base = None if base is None else function(base, *arguments)
    return base


def passes(test: Test, value: str | None) -> bool | None:
    """The answer when the test's subject has this value, or None if the pattern is not RE2."""
    if isinstance(test, Equals):
        return value == test.value
    if isinstance(test, Exceeds):
        number = re.fullmatch(r"\s*([-+]?[0-9]{1,99})\s*", value or "")
        return number is not None and int(number[1]) > test.bound
    from cilint.ir.patterns import found_in

    return found_in(test.pattern, value or "")


def with_subject(test: Test, subject: Reference) -> Test:
    if isinstance(test, Equals):
        return Equals(subject, test.value, test.span)
    if isinstance(test, Exceeds):
        return Exceeds(subject, test.bound, test.span)
    return Matches(subject, test.pattern, test.span)


def lookup(reference: Reference, values: Mapping[Reference, str | None]) -> str | Reference | None:
    """The reference's value, or the reference if it is not settled."""
    base = base_of(reference)
    return value_of(reference, values[base]) if base in values else reference


@record
class Scenario:
    values: dict[Reference, str | None] = field(default_factory=dict)  # by untransformed reference; None is unset
    answers: dict[Atom, bool] = field(default_factory=dict)  # for atoms that the values do not settle
    # False if the answers may contradict one another: no real string or path was found, or the solver gave up.
    real: bool = True

    def reduce(self, condition: Condition) -> Condition:
        """What is left of the condition here: TRUE, FALSE, or a formula over what is not settled."""
        return rewrite(condition, self._reduce_atom)

    def _reduce_atom(self, atom: Atom) -> Condition:
        answer = self.answers.get(atom)
        if answer is None and isinstance(atom, Same):
            left, right = lookup(atom.left, self.values), lookup(atom.right, self.values)
            if isinstance(left, Reference):
                return atom if isinstance(right, Reference) else Equals(left, right, atom.span)
            return Equals(right, left, atom.span) if isinstance(right, Reference) else constant(left == right)
        if answer is None and isinstance(atom, Test):
            value = lookup(atom.subject, self.values)
            answer = None if isinstance(value, Reference) else passes(atom, value)
        return atom if answer is None else constant(answer)
