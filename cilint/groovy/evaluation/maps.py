"""Methods of maps."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, lists
from cilint.groovy.evaluation.loops import MapEntry
from cilint.groovy.evaluation.measures import topics_of
from cilint.groovy.evaluation.merging import boolean, choose, unordered
from cilint.groovy.evaluation.texts import as_string
from cilint.groovy.evaluation.uncertainty import pinned
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Contents,
    Either,
    Entry,
    Str,
    Symbolic,
    Truth,
    UndecidedError,
    Unknown,
    Value,
    is_map,
    key_of,
    leaves,
)
from cilint.ir.conditions import FALSE, TRUE, Condition, Opaque, all_of, any_of, negate
from cilint.ir.references import Kind
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


def _is_known(key: Value) -> bool:
    return not isinstance(key, Symbolic | Truth | Either | Unknown) and getattr(key, "known", "") is not None


def _key(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    """A subscript turns a GString into a String; `get` and `put` do not, unless the map sorts its keys."""
    key = call.argument(0)
    converts = entries.is_sorted or call.name.endswith("At")
    return as_string(evaluator, key, call.span) if isinstance(key, Str) and converts else key


def _matches(evaluator: Evaluator, entries: Collection, key: Value, span: Span) -> list[tuple[Condition, Entry]]:
    """The entries that the key may find, newest first, each with when it does."""
    contents = evaluator.contents(entries)
    if contents.doubt:
        raise UndecidedError
    evaluator.work -= len(contents.entries) >> 4
    exact, is_known = key_of(key), _is_known(key)
    found = []
    for held, entry in reversed(contents.by_key.items()):
        if held == exact:
            found.append((evaluator.facts.decide(entry.when), entry))
        elif not (is_known and (type(held) is str or _is_known(entry.key))):
            fits = comparisons.strictly_equal(evaluator, key, entry.key, span)
            found.append((evaluator.facts.decide(all_of(entry.when, fits)), entry))
    return [(when, entry) for when, entry in found if when is not FALSE]


def _look_up(evaluator: Evaluator, entries: Collection, key: Value, default: Value, span: Span) -> Value:
    if isinstance(key, Unknown):
        raise UndecidedError
    found = _matches(evaluator, entries, key, span)
    exact = next((entry for when, entry in found if when is TRUE and key_of(entry.key) == key_of(key)), None)
    if exact and not _is_known(key):
        return evaluator.facts.narrow(exact.value)
    choices = evaluator.choices_of(key.reference) if isinstance(key, Symbolic) else None
    if choices and {key_of(entry.key) for _, entry in found if entry.when is TRUE} >= set(choices):
        found = [(when, entry) for when, entry in found[::-1] if key_of(entry.key) in choices]
        default = found.pop()[1].value
    for when, entry in reversed(found):
        default = choose(when, entry.value, default, span)
    return evaluator.facts.narrow(default)


def _get(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    key = _key(evaluator, entries, call)
    value = _look_up(evaluator, entries, key, call.argument(1), call.span)
    if call.name == "get" and len(call.arguments) == 2:  # which also stores the default
        _store(evaluator, entries, [Entry(key, value)], call.span)
    return value


def _store(evaluator: Evaluator, entries: Collection, added: list[Entry], span: Span) -> None:
    contents: Contents = entries.cell.value
    held, doubt = contents.by_key.copy(), contents.doubt
    evaluator.work -= len(held) >> 4
    unsettled = [key for key in held if type(key) is not str]
    for entry in added:
        key = key_of(entry.key)
        holes = entry.key.text.holes() if isinstance(entry.key, Str) and entry.key.known is None else ()
        is_unknown = isinstance(entry.key, Unknown | Either | Truth)
        if is_unknown or (key in held and any(hole.reference.kind is Kind.UNKNOWN for hole in holes)):
            doubt = Unknown(span, "one of its keys is not known", inert=False)
        rivals = [] if doubt else unsettled if _is_known(entry.key) else held
        for rival in [each for each in rivals if each != key]:
            entry = _overwrite(evaluator, held, rival, entry, span)
        if key in held and not (doubt or entries.is_sorted) and _may_move(evaluator, held, key, entry):
            doubt = unordered(span)
        if (old := held.get(key)) and entry.when is not TRUE:
            entry = Entry(old.key, choose(entry.when, entry.value, old.value, span), any_of(entry.when, old.when))
        unsettled += [] if type(key) is str or key in held else [key]
        held[key] = entry
    if entries.is_sorted:
        held = {key: held[key] for key in sorted(held, key=str)}
        doubt = doubt or (unordered(span) if unsettled else None)
    evaluator.write(entries.cell, Contents(held, doubt))


def _may_move(evaluator: Evaluator, held: dict[Hashable, Entry], key: Hashable, entry: Entry) -> bool:
    """Whether the key may be absent, so that putting it takes it past one that stands after it now."""
    if held[key].when is TRUE:
        return False
    is_new = all_of(entry.when, negate(held[key].when))
    later = list(held.values())[list(held).index(key) + 1 :]
    return any(evaluator.facts.decide(all_of(is_new, each.when)) is not FALSE for each in later)


def _overwrite(evaluator: Evaluator, held: dict[Hashable, Entry], rival: Hashable, entry: Entry, span: Span) -> Entry:
    """Lets the entry replace one whose key may turn out the same. Keys that cannot be compared are taken to differ."""
    old = held[rival]
    fits = comparisons.strictly_equal(evaluator, entry.key, old.key, span)
    if fits is FALSE or any(isinstance(topic, Opaque) for topic in topics_of(fits)):
        return entry
    collides = all_of(old.when, fits)
    held[rival] = old._replace(value=choose(all_of(entry.when, fits), entry.value, old.value, span))
    return entry._replace(when=all_of(entry.when, negate(collides)))


def _put(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    key, span = _key(evaluator, entries, call), call.span
    if isinstance(key, Either):
        raise UndecidedError(key.condition)
    value = pinned(evaluator, call.argument(1), "item", span)
    old: Value = Unknown(span, "the value that was replaced")
    if call.name == "putIfAbsent":
        old = _look_up(evaluator, entries, key, None, span)
        value = choose(evaluator.is_null(old, span), value, old, span)
    elif call.name == "put" and _is_known(key) and not entries.cell.value.doubt:
        old = _look_up(evaluator, entries, key, None, span)
    _store(evaluator, entries, [Entry(key, value)], span)
    return old


def _put_all(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    other = call.argument(0)
    if isinstance(other, Either):
        raise UndecidedError(other.condition)
    target = lists.copy(evaluator, entries, call._replace(name="clone")) if call.name == "plus" else entries
    assert isinstance(target, Collection)
    _store(evaluator, target, sample_entries(evaluator, other), call.span)
    if not isinstance(other, MapEntry) and not (
        isinstance(other, Collection) and is_map(other) and not evaluator.contents(other).doubt
    ):
        doubt = Unknown(call.span, "it takes entries from a map that is not known", inert=False)
        evaluator.write(target.cell, target.cell.value._replace(doubt=doubt))
    return None if call.name == "putAll" else target


def sample_entries(evaluator: Evaluator, value: Value) -> list[Entry]:
    """The entries that are in sight of a map, an entry or a pair."""
    found = []
    for leaf in leaves(value):
        if isinstance(leaf, MapEntry):
            found.append(Entry(leaf.key, leaf.value))
        elif isinstance(leaf, Collection):
            entries = evaluator.entries(leaf)
            found += (
                entries if is_map(leaf) else [Entry(entries[0].value, entries[1].value)] if len(entries) == 2 else []
            )
    return found


def _remove(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    key = call.argument(0)
    found = _matches(evaluator, entries, key, call.span)
    if len(call.arguments) != 1 or isinstance(key, Unknown):
        raise UndecidedError
    old = _look_up(evaluator, entries, key, None, call.span)
    gone = {id(entry): when for when, entry in found}
    kept = [
        entry._replace(when=all_of(entry.when, negate(gone.get(id(entry), FALSE))))
        for entry in entries.cell.value.all()
        if not (id(entry) in gone and key_of(entry.key) == key_of(key))
    ]
    lists.replace(evaluator, entries, kept, call.span)
    return old


def _view(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    def part(entry: Entry) -> Value:
        return entry.key if call.name == "keySet" else entry.value if call.name == "values" else MapEntry(entry)

    found = (Entry(None, part(entry), entry.when) for entry in evaluator.entries(entries))
    kind = "set" if call.name == "keySet" else "list"
    return evaluator.collection(found, kind, call.span, evaluator.contents(entries).doubt)


def _has_value(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    values = _view(evaluator, entries, call._replace(name="values"))
    assert isinstance(values, Collection)
    return lists.has(evaluator, values, call)


def _has_key(evaluator: Evaluator, entries: Collection, call: Call) -> Value:
    return boolean(
        any_of(*(when for when, _ in _matches(evaluator, entries, _key(evaluator, entries, call), call.span))),
        call.span,
    )


METHODS: dict[str, lists.Method] = {
    **dict.fromkeys(("get", "getAt", "getOrDefault"), _get),
    **dict.fromkeys(("put", "putAt", "putIfAbsent"), _put),
    **dict.fromkeys(("putAll", "plus", "leftShift"), _put_all),
    **dict.fromkeys(("keySet", "values", "entrySet"), _view),
    **dict.fromkeys(("clone", "asImmutable"), lists.copy),
    "remove": _remove,
    "containsKey": _has_key,
    "containsValue": _has_value,
    "size": lists.size,
    "isEmpty": lists.is_empty,
    "clear": lists.clear,
}
