"""How to say what a keyword may hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

TYPE_NAMES = {
    "string": "a string",
    "integer": "a whole number",
    "float": "a number",
    "boolean": "true or false",
    "list": "a list",
    "mapping": "a mapping",
}


class Shape:
    """What one position may hold. Null is allowed wherever a key is not required."""

    types: tuple[str, ...] = tuple(TYPE_NAMES)
    summary = ""  # one sentence, for editors
    choices: tuple[str, ...] = ()  # for a string, all that it may be
    form = ""  # a further test of a scalar; see `formats.py`
    bounds: tuple[int, int] | None = None  # of a number
    filled = False  # it may not be empty
    most = 0  # the most characters, items or keys; 0 for no limit
    item: Shape | None = None  # for a list
    nesting = 1  # how many levels of lists are flattened
    keys: dict[str, Shape] | None = None  # for a mapping with fixed keys
    each: Shape | None = None  # for a mapping with any keys
    required: tuple[str, ...] = ()  # `a|b` asks for one of the two
    exclusive: tuple[tuple[str, ...], ...] = ()  # at most one key of each group
    implies: tuple[tuple[str, str], ...] = ()  # the first key needs the second

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __call__(self, summary: str = "", **fields: Any) -> Shape:
        """A copy, with a summary or other changes."""
        return Shape(**self.__dict__ | fields | ({"summary": summary} if summary else {}))

    def __or__(self, other: Shape) -> Shape:
        return Shape(**self.__dict__ | other.__dict__ | {"types": self.types + other.types})

    def child(self, key: str) -> Shape | None:
        """The shape under a key of this mapping, or of the mappings in this list."""
        found = (self.keys or {}).get(key) or self.each
        return found or (self.item.child(key) if self.item else None)

    def keywords(self) -> dict[str, Shape]:
        """The keys of this mapping, or of the mappings in this list."""
        return self.keys or (self.item.keywords() if self.item else {})

    def values(self) -> tuple[str, ...]:
        """The scalars that may be written here, if there is a fixed set."""
        booleans = ("true", "false") if "boolean" in self.types and "string" not in self.types else ()
        return self.choices or booleans or (self.item.values() if self.item else ())


ANYTHING = Shape()
STRING = Shape(types=("string",))
NAME = STRING(filled=True)
INTEGER = Shape(types=("integer",))
BOOLEAN = Shape(types=("boolean",))
SCALAR = Shape(types=("string", "integer", "float", "boolean"))


def one_of(words: str | Iterable[str]) -> Shape:
    return STRING(choices=tuple(words.split() if isinstance(words, str) else words))


def list_of(item: Shape, **fields: Any) -> Shape:
    return Shape(types=("list",), item=item, **fields)


def one_or_list(item: Shape, **fields: Any) -> Shape:
    return item | list_of(item, **fields)


def mapping(keys: dict[str, Shape], **fields: Any) -> Shape:
    return Shape(types=("mapping",), keys=keys, **fields)


def table_of(each: Shape, **fields: Any) -> Shape:
    return Shape(types=("mapping",), each=each, **fields)


STRINGS = list_of(STRING)
