"""A step's arguments, by the names that Jenkins gives them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import objects
from cilint.groovy.evaluation.comparisons import integer, known_text
from cilint.groovy.evaluation.lists import possible
from cilint.groovy.evaluation.texts import data_of, span_of, text_of
from cilint.groovy.evaluation.values import (
    Call,
    Collection,
    Either,
    Entry,
    Str,
    Truth,
    UndecidedError,
    Unknown,
    Value,
    is_map,
    leaves,
    string,
)
from cilint.ir import placement
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.step_table import step_info

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

SYMBOL = "$symbol"
_TAKE_ONE_MAP = ("parallel", "step", "wrap", "checkout")


class Arguments:
    """Raises `UndecidedError` for what has to be known and is not, so a handler asks before it acts."""

    def __init__(self, runtime: Runtime, call: Call) -> None:
        self.runtime = runtime
        self.call = call
        self.span = call.span
        self.info = info = step_info(call.name)
        positional = [runtime.facts.narrow(argument) for argument in call.arguments]
        self.block: Value = None
        if positional and (_is_code(positional[-1]) or (info and info.needs_body and len(positional) > 1)):
            self.block = positional.pop()
        self.positional = positional
        self.named: dict[str, Value] = {}
        if call.name == "parallel":
            return
        if positional and isinstance(first := positional[0], Either) and any(map(is_map, leaves(first))):
            raise UndecidedError(first.condition)
        if positional and isinstance(positional[0], Unknown) and info and not info.default:
            raise UndecidedError
        if positional and is_map(positional[0]):
            for entry in possible(runtime, positional[0]):
                if entry.when is not TRUE:
                    raise UndecidedError(entry.when)
                self.named[known_text(runtime, entry.key, call.span)] = entry.value
            is_description = SYMBOL in self.named or ("$class" in self.named and call.name in _TAKE_ONE_MAP)
            positional = positional if is_description else positional[1:]
            self.named = {} if is_description else self.named
        for index, value in enumerate(positional):
            self.named[info.default if info and info.default and not index else str(index)] = value

    def place(self, name: str) -> Span:
        """Where the argument is written."""
        node, is_default = self.call.node, bool(self.info and self.info.default == name)
        written = node and node.argument(name, 0 if is_default else int(name) if name.isdigit() else None)
        return Span(self.span.source, written.start, written.end) if written else self.span

    def take(self, name: str) -> Value:
        value = self.runtime.facts.settle(self.named.pop(name, None))
        self.runtime.use(value)
        return value

    def optional_text(self, name: str) -> Text | None:
        value = self.take(name)
        return None if value is None else text_of(self.runtime, value, self.place(name))

    def text(self, name: str) -> Text:
        text = self.optional_text(name)
        if text is None:
            raise UndecidedError
        return text

    def word(self, name: str, default: str = "") -> str:
        value = self.take(name)
        return default if value is None else known_text(self.runtime, value, self.span)

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.take(name)
        if isinstance(value, Truth | Either):
            raise UndecidedError(value.condition)
        return default if value is None else known_text(self.runtime, value, self.span).lower() == "true"

    def number(self, name: str) -> int | None:
        """None if it is not one known number."""
        value = self.take(name)
        if isinstance(value, Str) and value.known is not None:
            return integer(value.known.strip())
        return value if type(value) is int else None

    def rest(self) -> dict[str, placement.Value]:
        """Those that have not been taken."""
        return {name: data_of(self.runtime, self.take(name), self.place(name)) for name in list(self.named)}

    def run(self, *values: Value) -> Value:
        return None if self.block is None else self.runtime.invoke(self.block, Call("call", list(values), self.span))

    def body(self, *values: Value) -> tuple[ir.Steps, Value]:
        steps, result = self.runtime.nested(lambda: self.run(*values))
        return closed_stages(self.runtime, steps), result


Handler = Callable[["Runtime", Arguments], Value]


def _is_code(value: Value) -> bool:
    return any(isinstance(leaf, objects.Callable) for leaf in leaves(value))


def take_step(runtime: Runtime, call: Call, handler: Handler) -> Value:
    return runtime.by_cases(
        lambda: handler(runtime, Arguments(runtime, call)),
        lambda: runtime.escape(call, f"the arguments of `{call.name}` are not known"),
        call.span,
    )


def closed_stages(runtime: Runtime, steps: ir.Steps) -> ir.Steps:
    """The steps, with what follows a `stage` that has no block moved into it."""
    if not runtime.open_stages:
        return steps
    kept: list[ir.Step] = []
    for step in steps:
        if (
            kept
            and isinstance(last := kept[-1], ir.Stage)
            and last in runtime.open_stages
            and step not in runtime.open_stages
        ):
            last.body += (step,)
        else:
            kept.append(step)
    return tuple(kept)


def described(runtime: Runtime, call: Call) -> Value:
    """An object such as `logRotator(...)`, as a map that names it."""
    span, positional = call.span, call.arguments
    entries, doubt = [Entry(string(SYMBOL, span), string(call.name, span))], None
    if positional and isinstance(first := positional[0], Collection) and is_map(first):
        contents = runtime.contents(first)
        if SYMBOL not in contents.entries:
            entries += runtime.entries(first)
            positional, doubt = positional[1:], contents.doubt
    for index, value in enumerate(positional):
        runtime.use(value)
        entries.append(Entry(string(str(index), span), value))
    return runtime.collection(entries, "map", span, doubt)


def fields_of(runtime: Runtime, value: Value) -> dict[str, Value]:
    """What a map or a description certainly or possibly holds, by its known keys."""
    entries = runtime.entries(value) if isinstance(value, Collection) and is_map(value) else []
    return {entry.key.known: entry.value for entry in entries if isinstance(entry.key, Str) and entry.key.known}


def kind_of(fields: dict[str, Value]) -> str:
    """The symbol or the class of a description."""
    kind = fields.get(SYMBOL) or fields.get("$class")
    return (kind.known or "").rpartition(".")[2] if isinstance(kind, Str) else ""


def optional_text(runtime: Runtime, value: Value, span: Span) -> Text | None:
    return None if value is None else text_of(runtime, value, span_of(value, span))
