"""The YAML tree. Nodes never change and compare by identity, so aliases and inheriting jobs share them."""

from __future__ import annotations

from collections.abc import Iterator

from cilint.gitlab.scalars import Plain, pieces, ruby_text
from cilint.ir.pipeline import Origin, Unread
from cilint.ir.placement import Value
from cilint.ir.source import Span
from cilint.ir.text import Text

_LARGEST_COMPARED = 1000


class Node:
    __slots__ = ("span",)
    span: Span
    size = 1  # how many nodes it would be if none were shared
    depth = 0
    has_reference = False  # whether a `!reference` is in it

    def get(self, key: str) -> Node | None:
        """The value under a key of a mapping. As on GitLab, null is the same as absent."""
        return None


class Scalar(Node):
    """`written` is the text before Psych gives it a type. `style` is empty, a quote, `|` or `>`."""

    __slots__ = ("_text", "entry_end", "style", "value", "written")

    def __init__(self, value: Plain, written: str, span: Span, style: str = "", text: Text | None = None) -> None:
        self.value = value
        self.written = written
        self.span = span
        self.style = style
        self.entry_end = span.end  # for a key, where its value ends
        self._text = text

    def __repr__(self) -> str:
        return f"Scalar({self.value!r})"

    @property
    def string(self) -> str:
        return self.value if type(self.value) is str else ruby_text(self.value)

    @property
    def text(self) -> Text:
        if self._text is None:
            exact = self.string == self.written
            self._text = (
                Text(pieces(self.written, self.span, self.style), self.span)
                if exact
                else Text.of(self.string, self.span)
            )
        return self._text

    @property
    def entry(self) -> Span:
        """For a key, the key and its value."""
        return Span(self.span.source, self.span.start, self.entry_end)


class Interpolated(Scalar):
    """A scalar with inputs in it. `text` has a hole for each input that a run can set, and `value` its default."""

    __slots__ = ("known",)

    def __init__(self, value: Plain, span: Span, text: Text, known: bool) -> None:
        super().__init__(value, ruby_text(value), span, '"', text)
        self.known = known  # false if `value` only stands in for one that is out of sight


class Sequence(Node):
    __slots__ = ("depth", "has_reference", "items", "size")

    def __init__(self, items: list[Node], span: Span) -> None:
        self.items = items
        self.span = span
        _measure(self, items)

    def __repr__(self) -> str:
        return f"Sequence({self.items!r})"


class Mapping(Node):
    __slots__ = ("depth", "has_reference", "keys", "origins", "size", "unread", "values")

    def __init__(
        self,
        values: dict[str, Node],
        keys: dict[str, Scalar],
        span: Span,
        origins: tuple[Origin, ...] = (),
        unread: tuple[Unread, ...] = (),
    ) -> None:
        self.values = values
        self.keys = keys
        self.span = span
        self.origins = origins  # the anchors and templates that were merged into it, nearest first
        self.unread = unread  # why it may have more keys than these
        _measure(self, list(values.values()))

    def __repr__(self) -> str:
        return f"Mapping({self.values!r})"

    def get(self, key: str) -> Node | None:
        node = self.values.get(key)
        return None if isinstance(node, Scalar) and node.value is None else node

    def with_values(self, values: dict[str, Node]) -> Mapping:
        return Mapping(values, self.keys, self.span, self.origins, self.unread)


class ReferenceTag(Node):
    """A `!reference` that is not resolved yet."""

    __slots__ = ("path",)
    has_reference = True

    def __init__(self, path: Node, span: Span) -> None:
        self.path = path
        self.span = span


class Missing(Node):
    """A value that is out of sight, or that an error has hidden. It may be anything."""

    __slots__ = ("unread",)

    def __init__(self, unread: Unread) -> None:
        self.unread = unread
        self.span = unread.span


def _measure(node: Sequence | Mapping, children: list[Node]) -> None:
    size, depth, has_reference = 1, 0, False
    for child in children:
        size += child.size
        if child.depth > depth:
            depth = child.depth
        if child.has_reference:
            has_reference = True
    node.size, node.depth, node.has_reference = size, depth + 1, has_reference


def string(node: Node | None) -> str | None:
    """The text of a scalar that is not null and is in sight."""
    return node.string if isinstance(node, Scalar) and node.value is not None and is_known(node) else None


def plain(node: Node | None) -> Plain:
    return node.value if isinstance(node, Scalar) else None


def is_known(node: Node | None) -> bool:
    return node.known if isinstance(node, Interpolated) else not isinstance(node, Missing)


def text_of(node: Node) -> Text:
    return node.text if isinstance(node, Scalar) else Text.unknown(node.span)


def flattened(node: Node | None) -> list[Node]:
    """The items of a list and of the lists in it, or else the node alone."""
    if not isinstance(node, Sequence):
        return [] if node is None else [node]
    return node.items if node.depth == 1 else [leaf for item in node.items for leaf in flattened(item)]


def entries(node: Node | None) -> Iterator[tuple[str, Node]]:
    return iter(node.values.items() if isinstance(node, Mapping) else ())


def descendants(node: Node, seen: set[Node] | None = None) -> Iterator[Node]:
    """The node and all the values in it, each once."""
    seen = set() if seen is None else seen
    pending = [node]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            if isinstance(node, Sequence):
                pending.extend(reversed(node.items))
            elif isinstance(node, Mapping):
                pending.extend(reversed(node.values.values()))


def is_same(left: Node, right: Node) -> bool:
    """Whether two values are equal. Very large ones are taken to differ."""
    return left is right or (left.size == right.size < _LARGEST_COMPARED and to_data(left) == to_data(right))


def to_value(node: Node | None) -> Value:
    """The node as the IR carries a setting."""
    if isinstance(node, Sequence):
        return [to_value(item) for item in node.items]
    if isinstance(node, Mapping):
        return {key: to_value(value) for key, value in node.values.items()}
    if isinstance(node, Scalar) and not isinstance(node.value, str):
        return node.value
    return text_of(node) if node else None


def to_data(node: Node | None) -> object:
    """The node as plain lists, dictionaries and scalars."""
    if isinstance(node, Sequence):
        return [to_data(item) for item in node.items]
    if isinstance(node, Mapping):
        return {key: to_data(value) for key, value in node.values.items()}
    if isinstance(node, ReferenceTag):
        return {"!reference": to_data(node.path)}
    return plain(node)
