"""Methods of lists, sets, ranges and arrays. Each raises `UndecidedError` before it changes anything."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, matching
from cilint.groovy.evaluation.limits import MOST_ITEMS
from cilint.groovy.evaluation.merging import boolean, choose
from cilint.groovy.evaluation.operators import Range
from cilint.groovy.evaluation.texts import DEEPEST_DATA, concatenated, joined, pieces_of
from cilint.groovy.evaluation.uncertainty import pinned
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Either,
    Entry,
    Symbolic,
    UndecidedError,
    Unknown,
    Value,
    is_map,
    words,
)
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of, negate
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

Method = Callable[["Evaluator", Collection, Call], Value]
CHANGING = words(
    """add addAll leftShift push pop put putAt putAll putIfAbsent set remove removeAt removeElement removeAll
    removeIf retainAll clear sort unique"""
)


def possible(evaluator: Evaluator, items: Value) -> list[Entry]:
    """All the entries that a collection may hold."""
    if isinstance(items, Either):
        raise UndecidedError(items.condition)
    if not isinstance(items, Collection) or evaluator.contents(items).doubt:
        raise UndecidedError
    return evaluator.entries(items)


def certain(evaluator: Evaluator, items: Value) -> list[Entry]:
    entries = possible(evaluator, items)
    for entry in entries:
        if entry.when is not TRUE:
            raise UndecidedError(entry.when)
    return entries


def number(value: Value) -> int:
    if type(value) is not int:
        raise UndecidedError(value.condition if isinstance(value, Either) else None)
    return value


def positions(index: Value, size: int) -> tuple[int, int]:
    """The start and end of the part that a forward range selects."""
    if not isinstance(index, Range):
        raise UndecidedError
    first, last = (end + size if end < 0 else end for end in (index.first, index.last))
    end = last + index.inclusive
    if not (0 <= first < end <= size) or (not index.inclusive and (index.first < 0 or index.last < 0)):
        raise UndecidedError
    return first, end


def like(evaluator: Evaluator, items: Collection, entries: Iterable[Entry], span: Span) -> Collection:
    made = evaluator.collection(entries, items.kind if items.kind in ("set", "map") else "list", span)
    made.is_sorted = items.is_sorted
    return made


def replace(evaluator: Evaluator, items: Collection, entries: Iterable[Entry], span: Span) -> None:
    doubt = items.cell.value.doubt
    if doubt and doubt.inert:
        doubt = Unknown(doubt.span, doubt.reason, inert=False)
    evaluator.write(items.cell, evaluator.packed(entries, items.kind, span, doubt))


def add_samples(evaluator: Evaluator, items: Collection, call: Call) -> None:
    """Keeps what was put into a collection that is no longer known, so that its closures are still checked."""
    if call.arguments:
        sample = Entry(call.argument(0) if is_map(items) else None, call.argument(-1))
        replace(evaluator, items, (*items.cell.value.all(), sample), call.span)


def _as_entries(evaluator: Evaluator, value: Value, span: Span) -> tuple[list[Entry], Unknown | None]:
    """The items of a list, or the value as the only one."""
    if isinstance(value, Either):
        arms = ((value.condition, value.then), (negate(value.condition), value.otherwise))
        found = [(when, *_as_entries(evaluator, arm, span)) for when, arm in arms]
        entries = [entry._replace(when=all_of(when, entry.when)) for when, some, _ in found for entry in some]
        return entries, found[0][2] or found[1][2]
    if isinstance(value, Collection) and not is_map(value):
        return evaluator.entries(value), evaluator.contents(value).doubt
    if isinstance(value, Unknown):
        return [], value
    return [Entry(None, pinned(evaluator, value, "item", span))], None


def distinct(evaluator: Evaluator, entries: list[Entry], span: Span, strictly: bool = False) -> list[Entry]:
    is_equal = comparisons.strictly_equal if strictly else comparisons.equal
    kept: list[Entry] = []
    for entry in entries:
        if evaluator.work <= 0:
            raise UndecidedError
        seen = any_of(*(all_of(old.when, is_equal(evaluator, old.value, entry.value, span)) for old in kept))
        if seen is not TRUE:
            kept.append(entry._replace(when=all_of(entry.when, negate(seen))))
    return kept


def _plus(evaluator: Evaluator, items: Collection, call: Call) -> Collection:
    if len(call.arguments) != 1:
        raise UndecidedError
    added, doubt = _as_entries(evaluator, call.argument(0), call.span)
    entries = evaluator.entries(items) + added
    entries = distinct(evaluator, entries, call.span, strictly=True) if items.kind == "set" else entries
    doubt = evaluator.contents(items).doubt or doubt
    doubt = doubt and Unknown(doubt.span, doubt.reason, inert=False, need=doubt.need)
    return evaluator.collection(entries, "list" if items.kind == "range" else items.kind, call.span, doubt)


def _add(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    if call.name == "addAll":
        evaluator.write(items.cell, _plus(evaluator, items, call).cell.value)
        return Unknown(call.span, "whether anything was added")
    entry = Entry(None, pinned(evaluator, call.argument(-1), "item", call.span))
    if len(call.arguments) == 2:
        entries, index = certain(evaluator, items), number(call.argument(0))
        if not 0 <= index <= len(entries):
            raise UndecidedError
        entries.insert(index, entry)
    else:
        entries = [*items.cell.value.all(), entry]
    is_set = items.kind == "set"
    replace(evaluator, items, distinct(evaluator, entries, call.span, strictly=True) if is_set else entries, call.span)
    if call.name == "leftShift":
        return items
    return None if len(call.arguments) == 2 else Unknown(call.span, "whether it was added") if is_set else True


def _unless_among(evaluator: Evaluator, items: Collection, call: Call) -> list[Entry]:
    others, doubt = _as_entries(evaluator, call.argument(0), call.span)
    if doubt or evaluator.is_callable(call.argument(0)):
        raise UndecidedError
    kept = []
    for entry in possible(evaluator, items):
        fits = (comparisons.strictly_equal(evaluator, entry.value, each.value, call.span) for each in others)
        if any(getattr(each.value, "interpolated", False) for each in (entry, *others)) or evaluator.work <= 0:
            raise UndecidedError
        among = any_of(*(all_of(each.when, fit) for each, fit in zip(others, fits, strict=True)))
        kept.append(entry._replace(when=all_of(entry.when, negate(among))))
    return [entry for entry in kept if entry.when is not FALSE]


def _remove_all(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    replace(evaluator, items, _unless_among(evaluator, items, call), call.span)
    return Unknown(call.span, "whether anything was removed")


def _remove(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    target = -1 if call.name == "pop" else call.argument(0)
    if type(target) is int and items.kind == "list" and call.name != "removeElement":
        entries = certain(evaluator, items)
        if not entries or not (call.name == "pop" or 0 <= target < len(entries)):
            raise UndecidedError
        removed = entries.pop(target).value
        replace(evaluator, items, entries, call.span)
        return removed
    if isinstance(target, Either | Unknown | Symbolic):
        raise UndecidedError(getattr(target, "condition", None))
    found: Condition = FALSE
    kept = []
    for entry in possible(evaluator, items):
        fits = comparisons.strictly_equal(evaluator, entry.value, target, call.span)
        kept.append(entry._replace(when=all_of(entry.when, any_of(negate(fits), found))))
        found = any_of(found, all_of(entry.when, fits))
    replace(evaluator, items, (entry for entry in kept if entry.when is not FALSE), call.span)
    return boolean(found, call.span)


def _get(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    index = {"first": 0, "head": 0, "last": -1}.get(call.name, call.argument(0))
    if evaluator.contents(items).doubt and (source := items.split_from) and type(index) is int:
        return Symbolic(source.reference.transformed("getAt", index), call.span)
    if isinstance(index, Collection):
        entries = certain(evaluator, items)
        return like(evaluator, items, entries[slice(*positions(index, len(entries)))], call.span)
    entries, place = possible(evaluator, items), number(index)
    for entry in entries[: place + 1] if place >= 0 else entries[place:]:
        if entry.when is not TRUE:
            raise UndecidedError(entry.when)
    if -len(entries) <= place < len(entries) and (place >= 0 or call.name != "get"):
        return evaluator.facts.narrow(entries[place].value)
    if call.name == "getAt" and place >= 0 and items.kind == "list":
        return None
    raise UndecidedError


def _put(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    entries, index = certain(evaluator, items), number(call.argument(0))
    if not -len(entries) <= index < (MOST_ITEMS if call.name == "putAt" else len(entries)):
        raise UndecidedError
    entries += [Entry(None, None)] * (index + 1 - len(entries))
    old, entries[index] = entries[index].value, Entry(None, pinned(evaluator, call.argument(1), "item", call.span))
    replace(evaluator, items, entries, call.span)
    return old


def size(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    entries = possible(evaluator, items)
    unsure = [entry.when for entry in entries if entry.when is not TRUE]

    def count(rest: list[Condition], counted: int) -> Value:
        return choose(rest[0], count(rest[1:], counted + 1), count(rest[1:], counted), call.span) if rest else counted

    if len(unsure) <= 3:
        return count(unsure, len(entries) - len(unsure))
    many = Unknown(call.span, "it counts too many items that depend on conditions")
    return many if len(unsure) < len(entries) else choose(any_of(*unsure), many, 0, call.span)


def is_empty(evaluator: Evaluator, items: Value, call: Call) -> Value:
    return boolean(negate(comparisons.truth(evaluator, items, call.span)), call.span)


def clear(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    evaluator.write(items.cell, evaluator.packed((), items.kind, call.span))
    return None


def has(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    return boolean(matching.contains(evaluator, items, call.argument(0), call.span, call.span), call.span)


def copy(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    kind = items.kind if call.name in ("clone", "asImmutable") else "list"
    made = evaluator.collection(evaluator.entries(items), kind, call.span, evaluator.contents(items).doubt)
    made.source, made.is_sorted = items.split_from, items.is_sorted
    return made


def _join(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    separator = () if call.argument(0) is None else pieces_of(evaluator, call.argument(0), call.span)
    return concatenated(evaluator, joined(evaluator, possible(evaluator, items), separator, call.span), call.span)


def _flattened(evaluator: Evaluator, items: Value, span: Span, depth: int = 0) -> list[Entry]:
    found = []
    for entry in possible(evaluator, items):
        inner, doubt = _as_entries(evaluator, entry.value, span)
        if doubt or depth > DEEPEST_DATA or evaluator.work <= 0:
            raise UndecidedError
        if any(isinstance(each.value, Collection) and not is_map(each.value) for each in inner):
            inner = _flattened(evaluator, evaluator.collection(inner, "list", span), span, depth + 1)
        found += [each._replace(when=all_of(entry.when, each.when)) for each in inner]
    return found


def _part(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    entries, count = certain(evaluator, items), 1 if call.name == "tail" else max(number(call.argument(0)), 0)
    if call.name == "tail" and not entries:
        raise UndecidedError
    return like(evaluator, items, entries[:count] if call.name == "take" else entries[count:], call.span)


def _reverse(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    if call.arguments:
        evaluator.forget([items.cell], call.span)
        return items
    return like(evaluator, items, possible(evaluator, items)[::-1], call.span)


def _index_of(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    result: Value = -1
    for index, entry in reversed(list(enumerate(certain(evaluator, items)))):
        fits = comparisons.strictly_equal(evaluator, entry.value, call.argument(0), call.span)
        result = choose(fits, index, result, call.span)
    return result


def _combinations(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    axes = [[each.value for each in certain(evaluator, entry.value)] for entry in certain(evaluator, items)]
    if call.arguments or not axes or not 0 < prod(map(len, axes)) <= MOST_ITEMS:
        raise UndecidedError
    rows = (row[::-1] for row in product(*axes[::-1])) if call.name == "combinations" else zip(*axes, strict=False)
    return evaluator.list_of([evaluator.list_of(row, call.span) for row in rows], call.span)


def _with_index(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    numbered = enumerate(certain(evaluator, items), number(call.argument(0) or 0))
    if call.name == "indexed":
        return evaluator.collection((Entry(index, entry.value) for index, entry in numbered), "map", call.span)
    return evaluator.list_of([evaluator.list_of((each.value, index), call.span) for index, each in numbered], call.span)


def _collate(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    entries, length = certain(evaluator, items), number(call.argument(0))
    if len(call.arguments) > 1 or length < 1 or not entries:
        raise UndecidedError
    rows = (entries[first : first + length] for first in range(0, len(entries), length))
    return evaluator.list_of([evaluator.collection(row, "list", call.span) for row in rows], call.span)


def _contains_all(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    wanted, span = certain(evaluator, call.argument(0)), call.span
    return boolean(all_of(*(matching.contains(evaluator, items, each.value, span, span) for each in wanted)), span)


def _without_closure(method: Method) -> Method:
    def checked(evaluator: Evaluator, items: Collection, call: Call) -> Value:
        if call.arguments or items.kind == "set":
            raise UndecidedError
        return method(evaluator, items, call)

    return checked


METHODS: dict[str, Method] = {
    **dict.fromkeys(("add", "addAll", "leftShift", "push"), _add),
    **dict.fromkeys(("remove", "removeAt", "removeElement", "pop"), _remove),
    **dict.fromkeys(("get", "getAt", "first", "head", "last"), _get),
    **dict.fromkeys(("putAt", "set"), _put),
    **dict.fromkeys(("take", "drop", "tail"), _part),
    **dict.fromkeys(("clone", "toList", "asList", "asImmutable"), copy),
    **dict.fromkeys(("combinations", "transpose"), _combinations),
    **dict.fromkeys(("withIndex", "indexed"), _with_index),
    "plus": _plus,
    "minus": lambda evaluator, items, call: like(evaluator, items, _unless_among(evaluator, items, call), call.span),
    "removeAll": _remove_all,
    "collate": _collate,
    "containsAll": _contains_all,
    "size": size,
    "isEmpty": is_empty,
    "clear": clear,
    "contains": has,
    "join": _join,
    "reverse": _reverse,
    "indexOf": _index_of,
    "flatten": _without_closure(
        lambda evaluator, items, call: like(evaluator, items, _flattened(evaluator, items, call.span), call.span)
    ),
}
