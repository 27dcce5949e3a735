"""Methods of lists and maps that run a closure for each entry."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cmp_to_key
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, lists, matching
from cilint.groovy.evaluation.loops import item_of
from cilint.groovy.evaluation.maps import sample_entries
from cilint.groovy.evaluation.merging import boolean, choose
from cilint.groovy.evaluation.objects import Callable
from cilint.groovy.evaluation.operators import binary
from cilint.groovy.evaluation.values import Call, Collection, Entry, Str, UndecidedError, Value, is_map, key_of, words
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of, negate

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

FOR_EFFECT = frozenset({"each", "forEach", "eachWithIndex", "reverseEach", "times", "upto", "downto", "eachLine"})


def _apply(evaluator: Evaluator, items: Collection, entry: Entry, call: Call, *more: Value) -> Value:
    """What the closure gives for an entry. Without a closure, the entry itself."""
    closure, item = call.argument(-1), item_of(items, entry)
    if not call.arguments:
        return item
    if len(call.arguments) > 1 or not isinstance(closure, Callable):
        raise UndecidedError
    arguments = [entry.key, entry.value] if is_map(items) and closure.arity == 2 + len(more) else [item]
    result = closure.run(evaluator, [*map(evaluator.facts.narrow, arguments), *more], call.span)
    if call.name not in FOR_EFFECT:
        evaluator.use(result)
    return result


def _guarded(evaluator: Evaluator, items: Collection, entry: Entry, call: Call, when: Condition = TRUE) -> Value:
    """What the closure gives where the entry is there."""
    results: list[Value] = [None]
    when = all_of(when, entry.when)
    evaluator.when(when, lambda: results.append(_apply(evaluator, items, entry, call)), call.span)
    return results[-1]


def _each(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    if call.name == "eachWithIndex":
        for index, entry in enumerate(lists.certain(evaluator, items)):
            _apply(evaluator, items, entry, call, index)
    else:
        for entry in lists.possible(evaluator, items)[:: -1 if call.name == "reverseEach" else 1]:
            _guarded(evaluator, items, entry, call)
    return items


def _collect(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    results = [
        Entry(None, _guarded(evaluator, items, each, call), each.when) for each in lists.possible(evaluator, items)
    ]
    if call.name == "findResults":
        results = [
            each._replace(when=all_of(each.when, negate(evaluator.is_null(each.value, call.span)))) for each in results
        ]
    if call.name == "collectMany":
        results = [
            inner._replace(when=all_of(each.when, inner.when))
            for each in results
            for inner in lists.possible(evaluator, each.value)
        ]
    return evaluator.collection((each for each in results if each.when is not FALSE), "list", call.span)


def _collect_entries(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    result = call.argument(0) if is_map(call.argument(0)) else evaluator.collection((), "map", call.span)
    call = call._replace(arguments=call.arguments[is_map(call.argument(0)) :])

    def add(value: Value) -> None:
        if isinstance(value, Collection) and not is_map(value):
            if len(lists.certain(evaluator, value)) != 2:
                raise UndecidedError
            value = evaluator.collection(sample_entries(evaluator, value), "map", call.span)
        evaluator.invoke(result, Call("putAll", [value], call.span))

    for entry in lists.possible(evaluator, items):
        value = _guarded(evaluator, items, entry, call)
        evaluator.when(entry.when, lambda: evaluator.each_case(value, add, call.span), call.span)  # noqa: B023
    return result


def _passes(evaluator: Evaluator, items: Collection, entry: Entry, call: Call, when: Condition = TRUE) -> Condition:
    return comparisons.truth(evaluator, _guarded(evaluator, items, entry, call, when), call.span)


def _find_all(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    kept = [
        entry._replace(when=all_of(entry.when, _passes(evaluator, items, entry, call)))
        for entry in lists.possible(evaluator, items)
    ]
    found = lists.like(evaluator, items, (entry for entry in kept if entry.when is not FALSE), call.span)
    return lists.size(evaluator, found, call) if call.name == "count" else found


def _search(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    """`find`, `any` and `every`, which stop at the first entry that decides."""
    found: Condition = FALSE
    hits: list[tuple[Condition, Value]] = []
    for entry in lists.possible(evaluator, items):
        passes = _passes(evaluator, items, entry, call, negate(found))
        hit = all_of(entry.when, negate(passes) if call.name == "every" else passes)
        hits.append((hit, item_of(items, entry)))
        if (found := any_of(found, hit)) is TRUE:
            break
    if call.name != "find":
        return boolean(negate(found) if call.name == "every" else found, call.span)
    result: Value = None
    for hit, item in reversed(hits):
        result = choose(hit, item, result, call.span)
    return result


def _inject(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    closure, values = call.argument(-1), [item_of(items, entry) for entry in lists.certain(evaluator, items)]
    values = [*call.arguments[:-1], *values]
    if not isinstance(closure, Callable) or closure.arity != 2 or not values:
        raise UndecidedError
    result = values[0]
    for value in values[1:]:
        result = closure.run(evaluator, [result, value], call.span)
    return result


def _sum(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    values = [_apply(evaluator, items, entry, call) for entry in lists.certain(evaluator, items)]
    result = values[0] if values else None
    for value in values[1:]:
        result = binary(evaluator, "+", result, value, call.span)
    return result


def _sort(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    def compare(one: tuple[Value, Entry], other: tuple[Value, Entry]) -> int:
        evaluator.work -= 1
        sign = matching.order(one[0], other[0])
        if sign is None:
            raise UndecidedError
        return sign

    if getattr(call.argument(-1), "arity", 1) != 1:
        raise UndecidedError
    entries = (lists.certain if call.arguments or call.name in ("min", "max") else lists.possible)(evaluator, items)
    by_key = is_map(items) and not call.arguments
    keyed = [(entry.key if by_key else _apply(evaluator, items, entry, call), entry) for entry in entries]
    if call.name in ("min", "max"):
        best = (min if call.name == "min" else max)(keyed, key=cmp_to_key(compare)) if keyed else None
        return best and item_of(items, best[1])
    entries = [entry for _, entry in sorted(keyed, key=cmp_to_key(compare))]
    if call.name == "sort" and items.kind in ("list", "array"):
        lists.replace(evaluator, items, entries, call.span)
        return items
    result = evaluator.collection(entries, "map" if is_map(items) else "list", call.span)
    result.is_sorted = by_key
    return result


def _unique(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    entries = lists.possible(evaluator, items)
    if call.arguments not in ([], [False]) or any(getattr(each.value, "interpolated", False) for each in entries):
        raise UndecidedError
    entries = lists.distinct(evaluator, entries, call.span)
    if call.arguments or call.name == "toUnique":
        return lists.like(evaluator, items, entries, call.span)
    lists.replace(evaluator, items, entries, call.span)
    return items


def _group_by(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    groups: dict[Hashable, tuple[Value, list[Entry]]] = {}
    for entry in lists.certain(evaluator, items):
        key = _apply(evaluator, items, entry, call)
        if not isinstance(key, Str | int) or getattr(key, "known", "") is None:
            raise UndecidedError
        groups.setdefault(key_of(key), (key, []))[1].append(entry)
    kind = "map" if is_map(items) else "list"
    grouped = [Entry(key, evaluator.collection(entries, kind, call.span)) for key, entries in groups.values()]
    return evaluator.collection(grouped, "map", call.span)


def _not_followed(evaluator: Evaluator, items: Collection, call: Call) -> Value:
    raise UndecidedError


METHODS: dict[str, lists.Method] = {
    **dict.fromkeys(("each", "forEach", "eachWithIndex", "reverseEach"), _each),
    **dict.fromkeys(("collect", "collectMany", "findResults"), _collect),
    **dict.fromkeys(("findAll", "grep", "count"), _find_all),
    **dict.fromkeys(("find", "any", "every"), _search),
    **dict.fromkeys(("sort", "toSorted", "min", "max"), _sort),
    **dict.fromkeys(("unique", "toUnique"), _unique),
    **dict.fromkeys(
        words(
            """countBy findResult findIndexOf takeWhile dropWhile split intersect disjoint
    subMap subList toSet toArray multiply removeIf retainAll inspect toMapString getClass"""
        ),
        _not_followed,
    ),
    "collectEntries": _collect_entries,
    "inject": _inject,
    "groupBy": _group_by,
    "sum": _sum,
}
