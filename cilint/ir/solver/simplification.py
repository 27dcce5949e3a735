"""Shortens a condition by dropping each part that the parts around it already settle."""

from cilint.ir.conditions import FALSE, TRUE, All, AnyOf, Condition, Junction, Not, all_of, any_of, negate
from cilint.ir.solver.diagram import NEVER
from cilint.ir.solver.encoding import Encoding


def shorten(condition: Condition, encoding: Encoding, given: int) -> Condition:
    """A condition that agrees with this one wherever `given` holds, with negations only on atoms."""
    previous = None
    while condition != previous:
        previous, condition = condition, _shorten(condition, encoding, given)
    return condition


def _shorten(condition: Condition, encoding: Encoding, given: int) -> Condition:
    diagram = encoding.diagram
    diagram.spend()
    function = encoding.encode(condition)
    if diagram.both(given, function) == NEVER:
        return FALSE
    if diagram.both(given, function ^ 1) == NEVER:
        return TRUE
    if isinstance(condition, Not) and isinstance(condition.operand, Junction):
        join = any_of if isinstance(condition.operand, All) else all_of
        condition = join(*map(negate, condition.operand.operands))
    if not isinstance(condition, Junction):
        return condition
    # An operand matters only where the others hold (in a conjunction) or fail (in a disjunction).
    flip = isinstance(condition, AnyOf)
    before = [given]
    for operand in condition.operands[:-1]:
        before.append(diagram.both(before[-1], encoding.encode(operand) ^ flip))
    after, kept = 1, []
    for operand in reversed(condition.operands):
        kept.append(_shorten(operand, encoding, diagram.both(before.pop(), after)))
        after = diagram.both(after, encoding.encode(kept[-1]) ^ flip)
    return _factored((any_of if flip else all_of)(*reversed(kept)))


def _factored(condition: Condition) -> Condition:
    """`a && b || a && c` as `a && (b || c)`, and likewise with the operators swapped."""
    if not isinstance(condition, Junction):
        return condition
    outer, inner = (any_of, all_of) if isinstance(condition, AnyOf) else (all_of, any_of)
    terms = [operand.operands if isinstance(operand, Junction) else (operand,) for operand in condition.operands]
    common = [part for part in terms[0] if all(part in term for term in terms[1:])]
    if not common:
        return condition
    return inner(*common, outer(*(inner(*(part for part in term if part not in common)) for term in terms)))
