"""Puts inputs in place of `$[[ inputs.name ]]`."""

import re

from cilint.gitlab.inputs import Input
from cilint.gitlab.loader import DEEPEST_NESTING, MOST_NODES
from cilint.gitlab.nodes import (
    Interpolated,
    Mapping,
    Missing,
    Node,
    ReferenceTag,
    Scalar,
    Sequence,
    is_known,
    text_of,
    to_data,
)
from cilint.gitlab.reading import Reading
from cilint.ir.pipeline import Unread
from cilint.ir.source import Span
from cilint.ir.text import Hole, Piece, Text
from cilint.spelling import listed

MOST_FUNCTIONS = 3
LONGEST_VALUE = 1 << 20
BLOCK = r"\$\[\[\s*(\S.{0,1024}?)\s*\]\](?!\])"
_FUNCTIONS = {
    "expand_vars": r"expand_vars",
    "posix_escape": r"posix_escape",
    "truncate": r"truncate\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)",
    "split": r"""split\(\s*(?:'([^']+)'|"([^"]+)")\s*\)""",
}


class Interpolation:
    def __init__(self, reading: Reading, inputs: dict[str, Input], spec: Node) -> None:
        self.reading = reading
        self.inputs = inputs
        self.spec = spec
        self.done: dict[Node, Node] = {}

    def apply(self, node: Node) -> Node:
        if isinstance(node, Scalar) and "$[[" not in node.written:
            return node
        if node not in self.done:
            result = self._apply(node)
            if result.size > MOST_NODES or result.depth > DEEPEST_NESTING:
                message = (
                    f"With its inputs, this is past the limit of {MOST_NODES:,} values or {DEEPEST_NESTING} levels."
                )
                self.reading.report("size-limit", message, node.span)
                result = _unknown(node.span)
            self.done[node] = result
        return self.done[node]

    def _apply(self, node: Node) -> Node:
        if isinstance(node, Scalar):
            return self.scalar(node)
        if isinstance(node, ReferenceTag):
            return ReferenceTag(self.apply(node.path), node.span)
        if isinstance(node, Sequence):
            items: list[Node] = []
            for item in node.items:
                value = self.apply(item)
                items += value.items if isinstance(item, Scalar) and isinstance(value, Sequence) else [value]
                if len(items) > MOST_NODES:
                    break
            return node if items == node.items else Sequence(items, node.span)
        if isinstance(node, Mapping):
            keys = [self.key(node.keys[name]) for name in node.values]
            values = {key.string: self.apply(value) for key, value in zip(keys, node.values.values(), strict=True)}
            return Mapping(values, {key.string: key for key in keys}, node.span, node.origins, node.unread)
        return node

    def key(self, key: Scalar) -> Scalar:
        value = self.apply(key)
        if value is key:
            return key
        name = value.string if isinstance(value, Scalar) else key.string
        result = Interpolated(name, key.span, text_of(value), is_known(value))
        result.entry_end = key.entry_end
        return result

    def scalar(self, node: Scalar) -> Node:
        written, text = node.string, node.text
        pieces: list[Piece] = []
        value, known, done = "", True, 0
        for block in re.finditer(BLOCK, written):
            if block[1].startswith("matrix."):
                continue
            span = text.span_of(*block.span())
            found = self.block(block[1], span)
            if block[0] == written and not isinstance(found, Scalar):
                return found
            if not isinstance(found, Scalar):
                found = _as_text(found, span)
            pieces += text.slice(done, block.start()).pieces if block.start() > done else ()
            pieces += (piece._replace(span=span) if isinstance(piece, Hole) else piece for piece in found.text.pieces)
            if block[0] == written:
                return Interpolated(found.value, node.span, Text(pieces, node.span), is_known(found))
            value += written[done : block.start()] + found.string
            known, done = known and is_known(found), block.end()
            if max(len(value), len(pieces) * 100) > LONGEST_VALUE:
                self.reading.report("size-limit", "With its inputs, this value is past the limit of 1 MiB.", node.span)
                return _unknown(node.span)
        if not done:
            return node
        pieces += text.slice(done, len(written)).pieces if done < len(written) else ()
        return Interpolated(value + written[done:], node.span, Text(pieces, node.span), known)

    def block(self, code: str, span: Span) -> Node:
        access, *functions = (part.strip() for part in re.findall(r"""(?:'[^']*'|"[^"]*"|[^|])+""", code) or [""])
        value = self.access(access, span)
        if len(functions) > MOST_FUNCTIONS:
            return self.refuse(f"At most {MOST_FUNCTIONS} functions may follow an input.", span)
        for function in functions:
            value = self.call(function, value, span)
        return value

    def access(self, access: str, span: Span) -> Node:
        if access.startswith("component.") and self.spec.get("component"):
            return _unknown(span)
        path = re.fullmatch(r"inputs\.([^.\[]+)((?:\[\d{1,9}\]|\.[^.\[]+)*)", access)
        if not path:
            return self.refuse(f"`{access}` is not an input. Write `$[[ inputs.NAME ]]`.", span)
        start = span.start + span.text.find(access) + len("inputs.")
        at = Span(span.source, start, start + len(path[1])) if access in span.text else span
        if path[1] not in self.inputs:
            if not self.spec.get("include") and is_known(self.spec) and is_known(self.spec.get("inputs")):
                message = f"This file's `spec:inputs` has no `{path[1]}`."
                self.reading.misspelt("invalid-input", message, Scalar(path[1], path[1], at), self.inputs)
            return _unknown(span)
        value, symbol = self.inputs[path[1]]
        self.reading.use(symbol, at)
        for index, key in re.findall(r"\[(\d+)\]|\.([^.\[]+)", path[2]):
            items = value.items[int(index) :] if index and isinstance(value, Sequence) else []
            inner = items[0] if items else value.get(key)
            if not inner:
                return self.refuse(f"The input has no `{access}`.", span) if is_known(value) else _unknown(span)
            value = inner
        return value

    def call(self, code: str, value: Node, span: Span) -> Node:
        name = code.partition("(")[0]
        call = re.fullmatch(_FUNCTIONS[name], code) if name in _FUNCTIONS else None
        if not call:
            return self.refuse(f"`{code}` is not a call of {listed(_FUNCTIONS)}.", span)
        if not is_known(value):
            return _unknown(span)
        if not isinstance(value, Scalar) or not isinstance(value.value, str):
            return self.refuse(f"`{name}` works only on a string input.", span)
        text = value.value
        if name == "expand_vars":
            return Interpolated(text, span, value.text, "$" not in text)
        if value.text.literal is None:
            return _unknown(span)
        if name == "split":
            parts = (part.strip() for part in text.split(call[1] or call[2]))
            return Sequence([_computed(part, span) for part in parts if part], span)
        if name == "truncate":
            return _computed(text[int(call[1]) :][: int(call[2])], span)
        return _computed(re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", text).replace("\n", "'\n'") or "''", span)

    def refuse(self, message: str, span: Span) -> Missing:
        self.reading.report("invalid-input", message, span)
        return _unknown(span)


def _unknown(span: Span) -> Missing:
    return Missing(Unread("include", span.text, span, "its value is not in sight"))


def _computed(text: str, span: Span) -> Interpolated:
    return Interpolated(text, span, Text.of(text, span), True)


def _as_text(node: Node, span: Span) -> Interpolated:
    if isinstance(node, Missing):
        return Interpolated(span.text, span, Text.unknown(span), False)
    import json

    return _computed(json.dumps(to_data(node), ensure_ascii=False), span)
