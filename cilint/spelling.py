"""How names, lists and durations are put into words."""

from collections.abc import Iterable


def _distance(left: str, right: str) -> int:
    """Edits between two words, where swapping neighbours counts as one."""
    before: list[int] = []
    previous = list(range(len(right) + 1))
    for row, letter in enumerate(left, 1):
        current = [row]
        for column, other in enumerate(right, 1):
            cost = min(previous[column] + 1, current[-1] + 1, previous[column - 1] + (letter != other))
            if row > 1 and column > 1 and letter == right[column - 2] and other == left[row - 2]:
                cost = min(cost, before[column - 2] + 1)
            current.append(cost)
        before, previous = previous, current
    return previous[-1]


def _fold(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one most likely misspells: by case, `-` and `_`, or one slip (two in a long name)."""
    folded = _fold(name)
    allowed = 0 if len(folded) < 4 else 1 if len(folded) < 10 or len(folded) > 100 else 2
    letters = set(folded)
    # A slip brings in at most one letter and takes out at most one, which rules out most names at little cost.
    candidates = (
        other
        for other in known
        if other != name
        and abs(len(_fold(other)) - len(folded)) <= allowed
        and len(letters.symmetric_difference(_fold(other))) <= 2 * allowed
    )
    letters = set(folded)  # a slip takes away at most one, and brings in at most one
    candidates = (other for other in candidates if len(letters.symmetric_difference(_fold(other))) <= 2 * allowed)
    slips, best = min(((_distance(folded, _fold(other)), other) for other in candidates), default=(0, None))
    return best if slips <= allowed else None


def listed(names: Iterable[object], word: str = "or", most: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def in_largest_unit(seconds: int, units: tuple[str, str, str]) -> tuple[int, str]:
    """A whole number of hours, minutes or seconds, with that unit's name."""
    return next((seconds // size, unit) for size, unit in zip((3600, 60, 1), units, strict=True) if not seconds % size)
