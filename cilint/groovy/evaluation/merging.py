"""One value for what two arms of a branch came to."""

from collections.abc import Callable, Hashable

from cilint.groovy.evaluation.limits import LARGEST_CONDITION, LONGEST_STRING, MOST_CASES, MOST_PIECES
from cilint.groovy.evaluation.measures import ArmText
from cilint.groovy.evaluation.values import (
    Contents,
    Either,
    Entry,
    Exit,
    Fractional,
    LiveStr,
    Str,
    Symbolic,
    Truth,
    Unknown,
    Value,
    leaves,
    made_from,
)
from cilint.ir.conditions import FALSE, TRUE, Condition, Constant, all_of, any_of, constant, negate, pick
from cilint.ir.source import Span
from cilint.ir.text import Choice, Piece


def holds(value: Value, test: Callable[[Value], Condition]) -> Condition:
    """When the value passes a test that is written for its single cases."""
    if isinstance(value, Either):
        return pick(value.condition, holds(value.then, test), holds(value.otherwise, test))
    return test(value)


def boolean(condition: Condition, span: Span) -> Value:
    if isinstance(condition, Constant):
        return condition.value
    return Truth(condition, span) if condition.size < LARGEST_CONDITION else Unknown(span, "the condition is too large")


def same(left: object, right: object) -> bool:
    """Whether two values are certainly interchangeable."""
    if left is right:
        return True
    if isinstance(left, Str) and isinstance(right, Str):
        if left.interpolated != right.interpolated or left.known != right.known or LiveStr in (type(left), type(right)):
            return False
        return left.known is not None or (left.length == right.length and left.text.key == right.text.key)
    if isinstance(left, Symbolic) and isinstance(right, Symbolic):
        return left.reference == right.reference and left[2:] == right[2:]
    if isinstance(left, Exit) and isinstance(right, Exit):
        return left.keyword == right.keyword and left.label == right.label and same(left.value, right.value)
    if isinstance(left, Fractional):
        return isinstance(right, Fractional) and str(left) == str(right)
    return type(left) is type(right) and left == right


def choose(condition: Condition, then: Value, otherwise: Value, span: Span) -> Value:
    if condition is TRUE or same(then, otherwise):
        return then
    if condition is FALSE:
        return otherwise
    if isinstance(then, Str) and isinstance(otherwise, Str) and then.interpolated == otherwise.interpolated:
        text = _choose_string(condition, then, otherwise, span)
        return made_from(text, then, otherwise) if isinstance(text, Str) else text
    if isinstance(then, bool | Truth) and isinstance(otherwise, bool | Truth):
        return boolean(pick(condition, _condition(then), _condition(otherwise)), span)
    if isinstance(then, Exit) and isinstance(otherwise, Exit) and then.keyword == otherwise.keyword == "return":
        return Exit("return", choose(condition, then.value, otherwise.value, span))
    for when, one, other in ((condition, then, otherwise), (negate(condition), otherwise, then)):
        if isinstance(other, Either) and same(one, other.then):
            return Either(any_of(when, other.condition), one, other.otherwise)
        if isinstance(other, Either) and same(one, other.otherwise):
            return Either(all_of(negate(when), other.condition), other.then, one)
    either = Either(condition, then, otherwise)
    if either.cases <= MOST_CASES or any(isinstance(leaf, Exit) for leaf in leaves(either)):
        return either
    return Unknown(span, f"it has more than {MOST_CASES} possible values", inert=False)


def _condition(value: bool | Truth) -> Condition:
    return constant(value) if isinstance(value, bool) else value.condition


def _shared(left: tuple[Piece, ...], right: tuple[Piece, ...]) -> int:
    """How many pieces the two begin with alike, whichever variable they came through."""
    count = 0
    for one, other in zip(left, right, strict=False):
        if one[:-1] != other[:-1]:
            break
        count += 1
    return count


def _choose_string(condition: Condition, then: Str, otherwise: Str, span: Span) -> Value:
    head = _shared(then.pieces, otherwise.pieces)
    left, right = then.pieces[head:], otherwise.pieces[head:]
    tail = _shared(left[::-1], right[::-1])
    if (inner := _only_choice(right[: len(right) - tail])) and _alike(inner.then.pieces, left[: len(left) - tail]):
        merged_choice = inner._replace(condition=any_of(condition, inner.condition))
        return Str((*then.pieces[:head], merged_choice, *left[len(left) - tail :]), otherwise.span, then.interpolated)
    arms = ArmText(left[: len(left) - tail], then.span), ArmText(right[: len(right) - tail], otherwise.span)
    pieces = (*then.pieces[:head], Choice(condition, *arms, span), *left[len(left) - tail :])
    merged = Str(pieces, then.span if head or tail else span, then.interpolated)
    if merged.weight > MOST_PIECES or merged.length > LONGEST_STRING:
        return Unknown(span, "it has too many possible texts")
    return merged


def _only_choice(pieces: tuple[Piece, ...]) -> Choice | None:
    return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Choice) else None


def _alike(left: tuple[Piece, ...], right: tuple[Piece, ...]) -> bool:
    return len(left) == len(right) == _shared(left, right)


def without(value: Value, dropped: Callable[[Value], bool]) -> Value:
    """The value, given that it is none of the dropped cases."""
    if not isinstance(value, Either):
        return value
    then, otherwise = without(value.then, dropped), without(value.otherwise, dropped)
    if not isinstance(then, Either) and dropped(then):
        return otherwise
    if not isinstance(otherwise, Either) and dropped(otherwise):
        return then
    return Either(value.condition, then, otherwise)


def replaced(value: Value, replace: Callable[[Value], Value], span: Span) -> Value:
    """The value with each case replaced."""
    if isinstance(value, Either):
        arms = replaced(value.then, replace, span), replaced(value.otherwise, replace, span)
        return choose(value.condition, *arms, span)
    return replace(value)


def _guarded(entry: Entry, condition: Condition) -> Entry:
    return entry._replace(when=all_of(condition, entry.when))


def unordered(span: Span) -> Unknown:
    return Unknown(span, "the order of its keys is not known", inert=False)


def _interleaved(left: dict[Hashable, Entry], right: dict[Hashable, Entry]) -> list[Hashable]:
    """The keys of both in the left one's order, with each of the others before the key that follows it."""
    before: dict[Hashable, list[Hashable]] = {}
    waiting: list[Hashable] = []
    for key in right:
        if key not in left:
            waiting.append(key)
        elif waiting:
            before[key], waiting = waiting, []
    return [*(each for key in left for each in (*before.get(key, ()), key)), *waiting]


def choose_contents(condition: Condition, then: Contents, otherwise: Contents, span: Span) -> Contents:
    doubt = then.doubt or otherwise.doubt
    left, right = then.entries, otherwise.entries
    if isinstance(left, dict) and isinstance(right, dict):
        entries: dict[Hashable, Entry] = {}
        keys = _interleaved(left, right)
        if [key for key in keys if key in left] != list(left) or [key for key in keys if key in right] != list(right):
            doubt = doubt or unordered(span)
        for key in keys:
            if key not in right or key not in left:
                entries[key] = (
                    _guarded(left[key], condition) if key in left else _guarded(right[key], negate(condition))
                )
            elif left[key] is right[key]:
                entries[key] = left[key]
            else:
                value = choose(condition, left[key].value, right[key].value, span)
                entries[key] = Entry(left[key].key, value, pick(condition, left[key].when, right[key].when))
        return Contents(entries, doubt)
    one, other = then.all(), otherwise.all()
    head = 0
    while head < min(len(one), len(other)) and one[head] is other[head]:
        head += 1
    added = [_guarded(entry, condition) for entry in one[head:]]
    return Contents((*one[:head], *added, *(_guarded(entry, negate(condition)) for entry in other[head:])), doubt)


def doubted(versions: list[Contents], doubt: Unknown) -> Contents:
    """Contents that may be anything, with the entries seen so far as samples."""
    if isinstance(versions[0].entries, dict):
        found: dict[Hashable, Entry] = {}
        for version in versions:
            found |= version.by_key
        return Contents(found, doubt)
    return Contents(tuple({id(entry.value): entry for each in versions for entry in each.all()}.values()), doubt)
