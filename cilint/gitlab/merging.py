"""GitLab's deep merge, and the two keywords that reuse configuration: `extends` and `!reference`."""

from collections.abc import Iterable

from cilint.gitlab.comments import commented_definition
from cilint.gitlab.loader import DEEPEST_NESTING, MOST_NODES
from cilint.gitlab.nodes import (
    Mapping,
    Missing,
    Node,
    ReferenceTag,
    Scalar,
    Sequence,
    flattened,
    is_known,
    plain,
    string,
)
from cilint.gitlab.reading import MOST_INHERITED, Reading, name_span
from cilint.ir.pipeline import Origin, Unread
from cilint.ir.source import Span

DEEPEST_EXTENDS = 11
DEEPEST_REFERENCE = 100  # GitLab stops only where the result is nested too deeply


class Merger:
    """Mappings merge key by key, and anything else is replaced. Jobs with the same parents share the result."""

    def __init__(self) -> None:
        self.done: dict[tuple[Mapping, Mapping], Mapping] = {}

    def merge(self, base: Mapping, over: Mapping) -> Mapping:
        if (base, over) not in self.done:
            self.done[base, over] = self.merge_all((base, over), over.span)
        return self.done[base, over]

    def merge_all(self, layers: Iterable[Mapping], span: Span) -> Mapping:
        values: dict[str, Node] = {}
        keys: dict[str, Scalar] = {}
        origins: tuple[Origin, ...] = ()
        unread: tuple[Unread, ...] = ()
        for layer in layers:
            shared = {name: values[name] for name in layer.values if name in values}
            values.update(layer.values)
            keys.update(layer.keys)
            for name, below in shared.items():
                value = values[name]
                if isinstance(value, Mapping) and isinstance(below, Mapping):
                    values[name] = self.merge(below, value)
                elif isinstance(value, Mapping) and isinstance(below, Missing):
                    values[name] = Mapping(
                        value.values, value.keys, value.span, value.origins, (*value.unread, below.unread)
                    )
            origins, unread = layer.origins + origins, layer.unread + unread
        return Mapping(values, keys, span, tuple(dict.fromkeys(origins)), tuple(dict.fromkeys(unread)))


class _Reuse:
    def __init__(self, reading: Reading, tree: Mapping) -> None:
        self.reading = reading
        self.tree = tree

    def undefined(self, name: Scalar, message: str, known: Iterable[str]) -> Missing:
        pipeline = self.reading.pipeline
        if pipeline.is_complete and is_known(name):
            related = commented_definition(pipeline.files, name.string)
            advice = "Its definition is commented out." if related else ""
            self.reading.misspelt(
                "undefined-template", message, name, () if related else known, *related, advice=advice
            )
            return Missing(Unread("syntax", name.string, name.span, "it is not defined"))
        return Missing(Unread("include", name.string, name.span, f"`{name.string}` is defined out of sight"))

    def refuse(self, rule: str, message: str, span: Span) -> Missing:
        self.reading.report(rule, message, span)
        return Missing(Unread("syntax", span.text, span, "it is not valid"))


class Extension(_Reuse):
    def __init__(self, reading: Reading, tree: Mapping) -> None:
        super().__init__(reading, tree)
        self.merger = Merger()
        self.done: dict[str, tuple[Node, int]] = {}
        self.named: dict[str, Mapping] = {}  # each parent, with itself as its first origin
        self.path: list[str] = []
        self.size = 0

    def apply(self) -> Mapping:
        return self.tree.with_values({name: self.extended(name)[0] for name in self.tree.values})

    def extended(self, name: str) -> tuple[Node, int]:
        """The entry with its parents merged in, and how many levels that took."""
        node = self.tree.values[name]
        if not isinstance(node, Mapping) or not node.get("extends"):
            return node, 1
        if name not in self.done:
            if self.size > MOST_INHERITED:
                return self.reading.past_limit(self.tree.keys[name].span), 1
            self.path.append(name)
            parents = [self.parent(each) for each in flattened(node.get("extends"))]
            self.path.pop()
            merged = self.merger.merge_all((*(parent for parent, _ in parents), node), node.span)
            self.size += merged.size
            self.done[name] = merged, 1 + max((levels for _, levels in parents), default=0)
        return self.done[name]

    def parent(self, written: Node) -> tuple[Mapping, int]:
        found, levels = self.find(written)
        if isinstance(found, Mapping):
            return found, levels
        return Mapping({}, {}, written.span, unread=(found.unread,)), 0

    def find(self, written: Node) -> tuple[Mapping | Missing, int]:
        if not isinstance(written, Scalar) or not isinstance(written.value, str):
            if isinstance(written, Missing):
                return written, 0
            return self.refuse("invalid-extends", "`extends` takes a name or a list of names.", written.span), 0
        name = written.value
        if name not in self.tree.values:
            return self.undefined(written, f"There is no `{name}` to extend.", self.tree.values), 0
        if name in self.path:
            circle = " -> ".join([*self.path[self.path.index(name) :], name])
            return self.refuse("invalid-extends", f"`extends` goes in a circle: {circle}.", written.span), 0
        found, levels = self.extended(name) if len(self.path) <= DEEPEST_NESTING else (None, DEEPEST_EXTENDS)
        if levels > DEEPEST_EXTENDS or found is None:
            message = f"`extends` is nested deeper than GitLab's limit of {DEEPEST_EXTENDS} levels."
            return self.refuse("size-limit", message, written.span), 0
        if isinstance(found, Missing):
            return found, 0
        if not isinstance(found, Mapping):
            if not self.reading.pipeline.is_complete and isinstance(found, Scalar):
                return self.undefined(written, "", ()), 0
            return self.refuse(
                "invalid-extends", f"`{name}` is not a mapping, so it cannot be extended.", written.span
            ), 0
        if name not in self.named:
            origin = Origin(name, name_span(self.tree.keys[name]))
            self.named[name] = Mapping(found.values, found.keys, found.span, (origin, *found.origins), found.unread)
        return self.named[name], levels


class References(_Reuse):
    def __init__(self, reading: Reading, tree: Mapping) -> None:
        super().__init__(reading, tree)
        self.done: dict[Node, Node] = {}
        self.open: dict[ReferenceTag, None] = {}

    def apply(self) -> Mapping:
        return self.tree.with_values({name: self.resolved(node) for name, node in self.tree.values.items()})

    def resolved(self, node: Node) -> Node:
        if not node.has_reference:
            return node
        if node not in self.done:
            result = node
            if isinstance(node, Sequence):
                result = Sequence([self.resolved(item) for item in node.items], node.span)
            elif isinstance(node, Mapping):
                result = node.with_values({name: self.resolved(value) for name, value in node.values.items()})
            elif isinstance(node, ReferenceTag):
                result = self.follow(node)
            if result.size > MOST_NODES or result.depth > DEEPEST_NESTING:
                message = f"Written out, this is past the limit of {MOST_NODES:,} values or {DEEPEST_NESTING} levels."
                result = self.refuse("size-limit", message, node.span)
            self.done[node] = result
        return self.done[node]

    def follow(self, tag: ReferenceTag) -> Node:
        path = tag.path.items if isinstance(tag.path, Sequence) else []
        if hidden := next((step for step in path if isinstance(step, Missing)), None):
            return hidden
        steps = [step for step in path if isinstance(step, Scalar) and isinstance(step.value, str)]
        if not steps or len(steps) < len(path):
            message = "`!reference` takes a list of key names, such as `[.setup, script]`."
            return self.refuse("invalid-reference", message, tag.span)
        if tag in self.open:
            return self.refuse("invalid-reference", "This `!reference` leads back to itself.", tag.span)
        if len(self.open) >= DEEPEST_REFERENCE:
            return self.refuse("size-limit", f"References are chained past the limit of {DEEPEST_REFERENCE}.", tag.span)
        self.open[tag] = None
        found = self.target(steps)
        del self.open[tag]
        return found

    def target(self, steps: list[Scalar]) -> Node:
        node: Node = self.tree
        for index, step in enumerate(steps):
            node = self.resolved(node) if isinstance(node, ReferenceTag) else node
            inner = node.get(step.string)
            if isinstance(node, Missing):
                return node
            if not inner or plain(inner) is False:
                if isinstance(node, Mapping) and node.unread and index:
                    return Missing(node.unread[0])
                holder = ":".join(string(each) or "" for each in steps[:index])
                message = (
                    f"`{holder}` has no `{step.string}` to refer to."
                    if index
                    else f"There is no `{step.string}` to refer to."
                )
                return self.undefined(step, message, node.values if isinstance(node, Mapping) else ())
            node = inner
        return self.resolved(node)
