"""The Groovy code that a value beyond the evaluator may depend on."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import fields

from cilint.groovy import nodes as n
from cilint.ir.source import Span

_POSITIONS = frozenset({"start", "end", "name_start", "quote", "parenthesized", "braces"})
_PLATFORM_OBJECTS = frozenset({"env", "params", "docker", "currentBuild", "script", "steps", "this", "scm"})

Name = tuple[n.Node | None, str]  # the node that declares it, or None for the script's own, and the name


class Slices:
    def __init__(self, modules: list[n.Module]) -> None:
        self.modules = modules
        self.parents = {child: parent for module in modules for child, parent in module.parents.items()}
        self.spans: dict[n.Node, Span] = {}
        self.locals: dict[Name, n.Variable] = {}
        self.definitions: dict[Name, list[n.Node]] = {}
        self.calls: dict[str, list[tuple[n.Call, Span]]] = {}
        self._shapes: dict[n.Node, int] = {}
        for module in modules:
            self.spans |= {node: module.span(node) for node in n.walk(module.roots)}
            self.locals |= {(self._scope_of(each), each.name): each for each in module.all(n.Variable)}
        for module in modules:
            self._index(module)

    def behind(self, span: Span, calls: frozenset[Span]) -> dict[int, Span]:
        """The shape and place of each piece of code that can bear on the code at the span.

        Of the calls to a helper, those among `calls` count, or all of them if none is.
        """
        pending = [
            node for module in self.modules if module.source is span.source for node in _inside(module.roots, span)
        ]
        seen: set[Name] = set()
        found: dict[int, Span] = {}
        for node in pending:
            found.setdefault(self._shape(node), self.spans[node])
            for name in self._names_in(node):
                # What a piece of code declares for itself is in its shape already.
                is_own = name[0] is not None and self.spans[node].contains(self.spans[name[0]])
                if name not in seen and not is_own:
                    seen.add(name)
                    pending += [*self.definitions.get(name, ()), *self._supplied(name, calls)]
        return found

    def _index(self, module: n.Module) -> None:
        def define(name: Name | None, *nodes: n.Node) -> None:
            if name:
                self.definitions.setdefault(name, []).extend(nodes)

        named: list[n.Method | n.Class] = [*module.all(n.Method), *module.all(n.Class)]
        for definition in named:
            define((None, definition.name), definition)
        if module.source.path.parent.name == "vars":
            define((None, module.source.path.stem), *module.roots)
        for variable in module.all(n.Variable):
            parent = self.parents.get(variable)
            value = variable.value or (parent.unpacked if isinstance(parent, n.Declaration) else None)
            value = parent.iterable if isinstance(parent, n.ForIn) else value
            define((self._scope_of(variable), variable.name), *filter(None, [value]))
        changes: list[tuple[n.Node, n.Node | None]] = [(node, node.target) for node in module.all(n.Assign)]
        changes += [(node, node.left) for node in module.all(n.Binary) if node.operator == "<<"]
        changes += [(node, node.operand) for node in module.all(n.Unary) if node.operator in ("++", "--")]
        for call in module.all(n.Call):
            self.calls.setdefault(call.name, []).append((call, module.span(call)))
            if not call.closure and isinstance(self.parents.get(call), n.Block | n.Closure | None):
                changes.append((call, call.receiver))
        for node, target in changes:
            for each in target.items if isinstance(target, n.ListLiteral) else [target]:
                name = self._root_name(each)
                define(name, node, *self._controls(node, name[0] if name else None))

    def _scope_of(self, variable: n.Variable) -> n.Node | None:
        parent = self.parents.get(variable)
        return self.parents.get(parent) if isinstance(parent, n.Declaration) else parent

    def _ancestors(self, node: n.Node) -> Iterator[n.Node]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def _resolve(self, node: n.Node, name: str) -> Name:
        for scope in self._ancestors(node):
            if (scope, name) in self.locals or (name == "it" and isinstance(scope, n.Closure) and self._feeds(scope)):
                return scope, name
        return None, name

    def _feeds(self, closure: n.Closure) -> list[n.Node]:
        """What the call that takes a closure may hand to it."""
        call = self.parents.get(closure)
        return [call.receiver, *call.arguments] if isinstance(call, n.Call) and call.receiver else []

    def _root_name(self, node: n.Node | None) -> Name | None:
        while isinstance(node, n.Property | n.Index | n.Call):
            if isinstance(node, n.Property) and isinstance(node.receiver, n.Name) and node.receiver.name == "env":
                return None, node.name
            node = node.receiver
        return (
            self._resolve(node, node.name) if isinstance(node, n.Name) and node.name not in _PLATFORM_OBJECTS else None
        )

    def _controls(self, node: n.Node, scope: n.Node | None) -> Iterator[n.Node]:
        """What decides whether, and how often, a statement runs."""
        for outer in self._ancestors(node):
            if outer is scope:
                return
            if isinstance(outer, n.If | n.While | n.ForIn | n.Switch | n.Case):
                yield from (child for child in n.children(outer)[:1] if child is not node)
            elif isinstance(outer, n.Closure):
                yield from self._feeds(outer)

    def _names_in(self, root: n.Node) -> Iterator[Name]:
        for node in n.walk(root):
            if isinstance(node, n.Name) or (isinstance(node, n.Call) and node.receiver is None):
                yield self._resolve(node, node.name)
            elif isinstance(node, n.Call | n.Property):
                yield None, node.name
            elif isinstance(node, n.New):
                yield None, node.type.rpartition(".")[2]

    def _supplied(self, name: Name, calls: frozenset[Span]) -> list[n.Node]:
        """The arguments that a parameter may receive."""
        scope = name[0]
        if isinstance(scope, n.Closure) and (name not in self.locals or self.locals[name] in (scope.parameters or ())):
            holder = self.parents.get(scope)
            holder = holder.target if isinstance(holder, n.Assign) else holder
            if not isinstance(holder, n.Variable | n.Name):
                return self._feeds(scope)
            callee = holder.name
        elif isinstance(scope, n.Method):
            callee = self.spans[scope].source.path.stem if scope.name == "call" else scope.name
        else:
            return []
        sites = self.calls.get(callee, [])
        sites = [site for site in sites if site[1] in calls] or sites
        return [argument for call, _ in sites for argument in (*call.arguments, *call.named)]

    def _shape(self, node: n.Node) -> int:
        if node not in self._shapes:
            values = (getattr(node, item.name) for item in fields(node) if item.name not in _POSITIONS)
            self._shapes[node] = hash((type(node), *map(self._shape_of, values)))
        return self._shapes[node]

    def _shape_of(self, value: object) -> Hashable:
        if isinstance(value, list):
            return tuple(map(self._shape_of, value))
        return self._shape(value) if isinstance(value, n.Node) else repr(value)


def _inside(nodes: Iterable[n.Node], span: Span) -> Iterator[n.Node]:
    for node in nodes:
        if span.start <= node.start and node.end <= span.end:
            yield node
        elif node.start < span.end and span.start < node.end:
            yield from _inside(n.children(node), span)
