"""Formulas over a pipeline's circumstances, and over a machine's labels.

Two conditions are equal when they have the same shape. Spans say where an atom was written and take no part in that.
Build compound ones with `all_of`, `any_of` and `negate`, which fold constants.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from operator import attrgetter, is_not
from typing import TYPE_CHECKING

from cilint.ir.references import Reference
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.ir.text import Text

_hash_of, _size_of = attrgetter("_hash"), attrgetter("size")


class Condition:
    _inside_backwards: tuple[Condition, ...] = ()
    size = 1  # how many parts it has, where one that is shared counts each time
    topics: frozenset[Hashable] | None = None  # what it is about, once the evaluator has asked

    def __init__(self, *shape: Hashable) -> None:
        self._shape = (type(self).__name__, *shape)
        self._hash = hash(self._shape)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Condition) or self._hash != other._hash:
            return False
        if self._shape is other._shape or self._shape == other._shape:
            other._shape = self._shape  # so that these two are never compared part by part again
            return True
        return False

    def __repr__(self) -> str:
        return f"{self._shape[0]}({', '.join(map(repr, self._shape[1:]))})"


class Constant(Condition):
    def __init__(self, value: bool) -> None:
        super().__init__(value)
        self.value = value


TRUE = Constant(True)
FALSE = Constant(False)


class Not(Condition):
    def __init__(self, operand: Condition) -> None:
        self._shape = ("Not", operand)
        self._hash = hash(("Not", operand._hash))
        self.operand = operand
        self.size = operand.size + 1
        self._inside_backwards = (operand,)


class Junction(Condition):
    def __init__(self, operands: tuple[Condition, ...]) -> None:
        self._shape = (type(self).__name__, *operands)
        self._hash = hash((self._shape[0], *map(_hash_of, operands)))
        self.operands = operands
        self.size = sum(map(_size_of, operands), 1)
        self._inside_backwards = operands[::-1]

    def with_operands(self, operands: Iterable[Condition]) -> Condition:
        """Others, joined in the same way."""
        return (all_of if isinstance(self, All) else any_of)(*operands)


class All(Junction):
    """Every operand holds."""


class AnyOf(Junction):
    """At least one operand holds."""


class Atom(Condition):
    def __init__(self, span: Span | None, *shape: Hashable) -> None:
        super().__init__(*shape)
        self.span = span


class Equals(Atom):
    """The subject is exactly this string or, for None, is unset."""

    def __init__(self, subject: Reference, value: str | None, span: Span | None = None) -> None:
        super().__init__(span, subject, value)
        self.subject = subject
        self.value = value


class Same(Atom):
    """Two references have one value, or both are unset."""

    def __init__(self, left: Reference, right: Reference, span: Span | None = None) -> None:
        self.left, self.right = sorted((left, right), key=repr)
        super().__init__(span, self.left, self.right)


class Matches(Atom):
    """An RE2 pattern, with any flags inline, is found in the subject. An unset subject is matched as empty."""

    def __init__(self, subject: Reference, pattern: str, span: Span | None = None) -> None:
        super().__init__(span, subject, pattern)
        self.subject = subject
        self.pattern = pattern


class Exceeds(Atom):
    """The subject is an integer above the bound."""

    def __init__(self, subject: Reference, bound: int, span: Span | None = None) -> None:
        super().__init__(span, subject, bound)
        self.subject = subject
        self.bound = bound


class Changed(Atom):
    """A changed path matches the glob: `**/` is any folders, `*` and `?` stop at `/`, and `{a,b}` is either.

    `by_default` is the answer when the platform has nothing to compare with: true on GitLab, false on Jenkins.
    """

    def __init__(self, glob: str, by_default: bool, compare_to: str = "", span: Span | None = None) -> None:
        super().__init__(span, glob, by_default, compare_to)
        self.glob = glob
        self.by_default = by_default
        self.compare_to = compare_to


class Exists(Atom):
    """A file matches the glob: in the workspace at that step, or else in the repository."""

    def __init__(self, glob: str, in_workspace: bool, span: Span | None = None) -> None:
        super().__init__(span, glob, in_workspace)
        self.glob = glob
        self.in_workspace = in_workspace


class Opaque(Atom):
    """A test beyond the reader. `occurrence` tells apart tests with the same code that may answer differently."""

    def __init__(self, code: str, span: Span | None = None, occurrence: int = 0) -> None:
        super().__init__(span, code, occurrence)
        self.code = code
        self.occurrence = occurrence


class HasLabel(Atom):
    """The machine has this label or tag."""

    def __init__(self, name: Text) -> None:
        super().__init__(name.span, name.key)
        self.name = name


def _join(kind: type[Junction], neutral: Constant, absorbing: Constant, conditions: Iterable[Condition]) -> Condition:
    operands: dict[Condition, None] = {}
    for condition in conditions:
        if condition is absorbing:
            return absorbing
        if isinstance(condition, kind):
            operands.update(dict.fromkeys(condition.operands))
        elif condition is not neutral:
            operands[condition] = None
    return kind(tuple(operands)) if len(operands) > 1 else next(iter(operands), neutral)


def all_of(*conditions: Condition) -> Condition:
    return _join(All, TRUE, FALSE, conditions)


def any_of(*conditions: Condition) -> Condition:
    return _join(AnyOf, FALSE, TRUE, conditions)


def negate(condition: Condition) -> Condition:
    if isinstance(condition, Constant):
        return constant(not condition.value)
    return condition.operand if isinstance(condition, Not) else Not(condition)


def pick(condition: Condition, then: Condition, otherwise: Condition) -> Condition:
    """`then` where the condition holds, and `otherwise` elsewhere."""
    if then == otherwise:
        return then
    if then is TRUE or otherwise is FALSE:
        return any_of(all_of(condition, then), otherwise)
    if then is FALSE or otherwise is TRUE:
        return any_of(all_of(negate(condition), otherwise), then)
    return any_of(all_of(condition, then), all_of(negate(condition), otherwise))


def unnegated(condition: Condition) -> Condition:
    return condition.operand if isinstance(condition, Not) else condition


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.operands if isinstance(condition, All) else () if condition is TRUE else (condition,)


def constant(value: bool) -> Condition:
    return TRUE if value else FALSE


def is_present(subject: Reference, span: Span | None = None) -> Condition:
    """The subject is set and not empty."""
    return all_of(Not(Equals(subject, None, span)), Not(Equals(subject, "", span)))


def atoms(condition: Condition) -> Iterator[Atom]:
    """Each atom as written, left to right."""
    return (part for part in parts(condition) if isinstance(part, Atom))


def parts(condition: Condition) -> Iterator[Condition]:
    """The condition and all that is in it, outermost first. A part that the formula shares is visited once."""
    seen: set[int] = set()
    pending = [condition]
    while pending:
        part = pending.pop()
        if (identity := id(part)) not in seen:
            seen.add(identity)
            yield part
            pending += part._inside_backwards


def rewrite(condition: Condition, replace: Callable[[Atom], Condition]) -> Condition:
    """The condition with each atom replaced."""
    return rewriter(replace)(condition)


def rewriter(replace: Callable[[Atom], Condition]) -> Callable[[Condition], Condition]:
    """A `rewrite` for many conditions, which does each part that they share once."""
    return partial(_rewritten, replace, {})


def _rewritten(
    replace: Callable[[Atom], Condition], done: dict[int, tuple[Condition, Condition]], part: Condition
) -> Condition:
    """`done` is by identity, and holds each part so that its identity stays its own."""
    if id(part) not in done:
        result = part
        if isinstance(part, Atom):
            result = replace(part)
        elif isinstance(part, Not):
            result = negate(_rewritten(replace, done, part.operand))
        elif isinstance(part, Junction):
            result = part.with_operands([_rewritten(replace, done, operand) for operand in part.operands])
        done[id(part)] = part, result
    return done[id(part)][1]


def bound(condition: Condition, is_loose: Callable[[Atom], bool], is_upper: bool) -> Condition:
    """The condition at its widest or its narrowest, whatever the loose atoms come to."""
    return bounder(is_loose, is_upper)(condition)


def bounder(is_loose: Callable[[Atom], bool], is_upper: bool) -> Callable[[Condition], Condition]:
    """A `bound` for many conditions, which does each part that they share once."""
    done: dict[tuple[int, bool], tuple[Condition, Condition]] = {}  # keeps each part, and so its id

    def visit(part: Condition, upper: bool = is_upper) -> Condition:
        if (id(part), upper) not in done:
            result = part
            if isinstance(part, Atom) and is_loose(part):
                result = constant(upper)
            elif isinstance(part, Not) and (inner := visit(part.operand, not upper)) is not part.operand:
                result = negate(inner)
            elif isinstance(part, Junction):
                operands = [visit(operand, upper) for operand in part.operands]
                if any(map(is_not, operands, part.operands)):
                    result = part.with_operands(operands)
            done[id(part), upper] = part, result
        return done[id(part), upper][1]

    return visit
