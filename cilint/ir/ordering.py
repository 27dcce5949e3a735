"""Puts names in an order in which each can be used."""

from collections.abc import Callable, Collection, Iterable


def needed_first(names: Collection[str], needs: Callable[[str], Iterable[str]]) -> list[str]:
    """Each name after those that it needs, and otherwise as given. A circle is cut where it closes."""
    order: dict[str, None] = {}
    entered: set[str] = set()
    pending = list(names)[::-1]
    while pending:
        name = pending[-1]
        if name in entered:
            order[pending.pop()] = None
        else:
            entered.add(name)
            pending += [other for other in needs(name) if other in names and other not in entered]
    return list(order)
