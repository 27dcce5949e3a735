"""Scopes, and the objects that the code itself defines: scripts, classes, instances and closures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.values import MISSING, Call, Cell, Object, Unknown, Value
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.source import Span

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator


class Scope:
    __slots__ = ("cells", "parent")

    def __init__(self, parent: Scope | None) -> None:
        self.cells: dict[str, Cell] = {}
        self.parent = parent

    def find(self, name: str, offset: int) -> Cell | None:
        """The variable that the name means at this offset. A closure does not see those declared after it."""
        scope: Scope | None = self
        while scope:
            cell = scope.cells.get(name)
            if cell and cell.declared_at <= offset:
                return cell
            scope = scope.parent
        return None


class Frame:
    """One run of a method or closure. `exit` holds an `Exit` once control is leaving."""

    __slots__ = ("closure", "exit", "module", "scope", "this", "unknown_loops")

    def __init__(self, this: Owner, scope: Scope, leaving: Cell, closure: Closure | None = None) -> None:
        self.this = this
        self.module = this.module
        self.scope = scope
        self.exit = leaving
        self.closure = closure
        self.unknown_loops: list[bool] = []  # for each loop or switch around the statement


class Owner(Object):
    """Something that has fields and methods."""

    def __init__(self, module: nodes.Module, methods: list[nodes.Method]) -> None:
        self.module = module
        self.fields: dict[str, Cell] = {}
        self.methods: dict[str, list[nodes.Method]] = {}
        for method in methods:
            if method.body:
                self.methods.setdefault(method.name, []).append(method)

    def field(self, name: str) -> Cell | None:
        return self.fields.get(name)

    def _has_accessor(self, name: str, parameters: int) -> bool:
        return any(len(method.parameters) == parameters for method in self.methods.get(name, ()))

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        getter = "get" + name[:1].upper() + name[1:]
        cell = self.field(name)
        if self._has_accessor(getter, 0) and not (cell and evaluator.frame.this is self):
            return self.call(evaluator, Call(getter, [], span))
        return evaluator.read(cell) if cell else self.missing_property(evaluator, name, span)

    def missing_property(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return super().get(evaluator, name, span)

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        setter = "set" + name[:1].upper() + name[1:]
        cell = self.field(name)
        if self._has_accessor(setter, 1) and not (cell and evaluator.frame.this is self):
            self.call(evaluator, Call(setter, [value], span))
        elif cell:
            evaluator.store(cell, value, span)
        else:
            super().set(evaluator, name, value, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in self.methods and (result := evaluator.dispatch(self, call)) is not MISSING:
            return result
        cell = self.field(call.name)
        if cell and cell.value is not MISSING and evaluator.is_callable(cell.value):
            return evaluator.invoke(evaluator.read(cell), call._replace(name="call"))
        return self.missing_method(evaluator, call)

    def missing_method(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name[:3] in ("get", "set") and self.field(name := call.name[3:4].lower() + call.name[4:]):
            if call.name[0] == "g":
                return self.get(evaluator, name, call.span)
            self.set(evaluator, name, call.argument(0), call.span)
            return None
        self.escaped(evaluator, call.span)
        return super().call(evaluator, call)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        evaluator.forget([cell for cell in self.fields.values() if cell.value is not self], span)


class Script(Owner):
    """A file as an object. Its `binding` holds the variables that are assigned without being declared."""

    def __init__(self, module: nodes.Module, binding: dict[str, Cell], name: str = "") -> None:
        super().__init__(module, module.methods)
        self.binding = binding
        self.name = name  # by which other files call it

    def field(self, name: str) -> Cell | None:
        return self.fields.get(name) or self.binding.get(name)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        if cell := self.fields.get(name):
            return evaluator.read(cell)
        if name not in self.binding:
            return super().get(evaluator, name, span)
        return evaluator.filled(evaluator.read(self.binding[name]), lambda: evaluator.global_value(name, span), span)

    def missing_property(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return evaluator.global_value(name, span)

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        cell = self.field(name)
        if not cell:
            cell = self.binding[name] = Cell(MISSING, 0, name, name)
        if evaluator.is_shared(self):
            evaluator.use(value)
        evaluator.store(cell, value, span)

    def missing_method(self, evaluator: Evaluator, call: Call) -> Value:
        return evaluator.call_global(call)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        """Code that is handed the script takes its steps through it; it is trusted to leave its variables alone."""


class Type(Owner):
    """A class that the files define, with its static fields."""

    def __init__(self, module: nodes.Module, node: nodes.Class) -> None:
        members = [member for member in node.members if isinstance(member, nodes.Method)]
        super().__init__(module, [member for member in members if "static" in member.modifiers])
        self.node = node
        self.members = members

    def missing_property(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return evaluator.find_type(name, self.module) or super().missing_property(evaluator, name, span)


class Instance(Owner):
    def __init__(self, kind: Type) -> None:
        super().__init__(kind.module, kind.members)
        self.kind = kind
        self.constant: Value = None  # its name, if it is one of an enum

    def field(self, name: str) -> Cell | None:
        return self.fields.get(name) or self.kind.fields.get(name)

    def missing_property(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return self.kind.missing_property(evaluator, name, span)

    def missing_method(self, evaluator: Evaluator, call: Call) -> Value:
        if self.constant and call.name in ("name", "toString"):
            return self.constant
        return super().missing_method(evaluator, call)

    def truth(self, evaluator: Evaluator, span: Span) -> Condition:
        return evaluator.opaque(span) if "asBoolean" in self.methods else TRUE

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        if self.constant or "toString" in self.methods:
            return self.call(evaluator, Call("toString", [], span))
        return super().show(evaluator, span)


class Callable(Object):
    """A closure, or a pointer to a method."""

    def run(self, evaluator: Evaluator, arguments: list[Value], span: Span) -> Value:
        raise NotImplementedError

    @property
    def arity(self) -> int:
        return 1

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("call", "doCall", "run"):
            return self.run(evaluator, call.arguments, call.span)
        if call.name == "curry":
            return Pointer(self, "call", call.arguments)
        return evaluator.escape(call._replace(arguments=[*call.arguments, self]), f"`{call.name}` of a closure")


class Pointer(Callable):
    def __init__(self, receiver: Value, name: str, arguments: list[Value]) -> None:
        self.receiver = receiver
        self.name = name
        self.arguments = arguments

    def run(self, evaluator: Evaluator, arguments: list[Value], span: Span) -> Value:
        return evaluator.invoke(self.receiver, Call(self.name, [*self.arguments, *arguments], span))


class Closure(Callable):
    def __init__(self, node: nodes.Closure, frame: Frame) -> None:
        self.node = node
        self.scope = frame.scope
        self.this = frame.this
        self.outer = frame.closure
        self.name = ""  # of the variable that it was written for
        self.delegate: Value = None
        self.delegate_first = False

    @property
    def arity(self) -> int:
        return 1 if self.node.parameters is None else len(self.node.parameters)

    def run(self, evaluator: Evaluator, arguments: list[Value], span: Span) -> Value:
        return evaluator.run_closure(self, arguments, span)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        if name in ("DELEGATE_FIRST", "DELEGATE_ONLY", "OWNER_FIRST"):
            return Unknown(span, "a constant of a closure")
        return self.delegate if name == "delegate" and self.delegate else super().get(evaluator, name, span)

    def set(self, evaluator: Evaluator, name: str, value: Value, span: Span) -> None:
        if name == "delegate":
            self.delegate = value
        elif name == "resolveStrategy":
            self.delegate_first = value in (1, 3) or (isinstance(value, Unknown) and "DELEGATE" in value.span.text)
        else:
            super().set(evaluator, name, value, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("setDelegate", "setResolveStrategy"):
            self.set(evaluator, call.name[3].lower() + call.name[4:], call.argument(0), call.span)
            return None
        return super().call(evaluator, call)

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        return self.run(evaluator, [], span) if self.node.parameters == [] else super().show(evaluator, span)
