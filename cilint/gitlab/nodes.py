"""The YAML tree. Nodes never change and compare by identity, so aliases and inheriting jobs share them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cilint.gitlab.scalars import Plain, pieces, ruby_text
from cilint.ir.pipeline import Origin, Unread
from cilint.ir.placement import Value
from cilint.ir.source import Span
from cilint.ir.text import Literal, Text

_LARGEST_COMPARED = 1000


class Node:
    __slots__ = ("span",)
    span: Span
    size = 1  # how many nodes it would be if none were shared
    depth = 0
    has_reference = False  # whether a `!reference` is in it
    is_partial = False  # whether any of it is out of sight
    is_null = False

    def get(self, key: str) -> Node | None:
        """The value under a key of a mapping. As on GitLab, null is the same as absent."""
        return None


class Scalar(Node):
    """`written` is the text before Psych gives it a type. `style` is empty, a quote, `|` or `>`."""

    __slots__ = ("_text", "entry_end", "is_null", "style", "value", "written")

    def __init__(self, value: Plain, written: str, span: Span, style: str = "", text: Text | None = None) -> None:
        self.value = value
        self.is_null = value is None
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
            string, span = self.string, self.span
            is_one_piece = string != self.written or (
                not self.style and span.end - span.start == len(string) and "\n" not in span.text
            )
            self._text = Text((Literal(string, span),) if is_one_piece else pieces(string, span, self.style), span)
            self._text.shown = string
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
    __slots__ = ("depth", "has_reference", "is_partial", "items", "size")

    def __init__(self, items: list[Node], span: Span) -> None:
        self.items = items
        self.span = span
        _measure(self, items)

    def __repr__(self) -> str:
        return f"Sequence({self.items!r})"


class Mapping(Node):
    __slots__ = ("depth", "get", "has_reference", "is_partial", "keys", "origins", "size", "unread", "values")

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
        present = (
            {key: value for key, value in values.items() if not value.is_null}
            if _measure(self, values.values())
            else values
        )
        self.get = present.get  # type: ignore[method-assign, assignment]  # the commonest call of all
        self.is_partial = self.is_partial or bool(unread)

    def __repr__(self) -> str:
        return f"Mapping({self.values!r})"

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
    is_partial = True

    def __init__(self, unread: Unread) -> None:
        self.unread = unread
        self.span = unread.span


def _measure(node: Sequence | Mapping, children: Iterable[Node]) -> bool:
    """Sums up the children in the node, and says whether one is null."""
    size, depth, has_reference, is_partial, has_null = 1, 0, False, False, False
    for child in children:
        if type(child) is Scalar:
            size += 1
        else:
            size += child.size
            depth = max(depth, child.depth)
            has_reference |= child.has_reference
            is_partial |= child.is_partial
        if child.is_null:
            has_null = True
    node.size, node.depth, node.has_reference, node.is_partial = size, depth + 1, has_reference, is_partial
    return has_null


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
