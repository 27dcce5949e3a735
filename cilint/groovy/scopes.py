"""Which declaration each name in a file refers to."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from cilint.groovy.nodes import (
    Assign,
    Block,
    Call,
    Case,
    Class,
    Closure,
    Declaration,
    ListLiteral,
    Method,
    Module,
    Name,
    Node,
    Variable,
    While,
)

Use = Name | Call  # a call without a receiver may name a variable that holds a closure


class Scopes:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.variables: dict[Node, Variable] = {}
        self.uses: dict[Variable, list[Use]] = defaultdict(list)  # in written order
        self.free: dict[str, list[Use]] = defaultdict(list)  # left to methods, the binding and the host
        self.ends: dict[Variable, int] = {}  # where each goes out of scope
        self._values: dict[Variable | str, list[Node]] = {}
        self._resolve()

    def definition_at(self, node: Node) -> Method | Class | None:
        """The script's method or class that holds the node."""
        root = self.module.root_at(node.start)
        return root if isinstance(root, Method | Class) else None

    def is_field(self, variable: Variable) -> bool:
        declaration = self.module.parents[variable]
        return isinstance(declaration, Declaration) and declaration.is_field

    def assignment_to(self, name: Node) -> Assign | None:
        """The assignment of which the name is a target."""
        parent = self.module.parents.get(name)
        if isinstance(parent, ListLiteral):
            name, parent = parent, self.module.parents.get(parent)
        return parent if isinstance(parent, Assign) and parent.target is name else None

    def is_read(self, use: Node) -> bool:
        assignment = self.assignment_to(use)
        return not assignment or assignment.operator != "="

    def key(self, name: Name | Variable) -> Variable | str:
        """The declaration, or the name itself for a variable of the binding."""
        return name if isinstance(name, Variable) else self.variables.get(name, name.name)

    def uses_of(self, key: Variable | str) -> list[Use]:
        return self.free.get(key, []) if isinstance(key, str) else self.uses.get(key, [])

    def uses_after(self, key: Variable | str, offset: int) -> Iterator[Use]:
        uses = self.uses_of(key)
        return (uses[index] for index in range(bisect_left(uses, offset, key=lambda use: use.start), len(uses)))

    def values_of(self, key: Variable | str) -> list[Node]:
        """All that is assigned to the variable in this file. A compound assignment stands for itself."""
        if key not in self._values:
            assignments = filter(None, map(self.assignment_to, self.uses_of(key)))
            values = [each.value if each.operator == "=" else each for each in assignments]
            self._values[key] = [key.value, *values] if isinstance(key, Variable) and key.value else values
        return self._values[key]

    def only_value(self, node: Node) -> Node:
        """The value of a declared variable that is assigned just once, or else the node itself."""
        variable = self.variables.get(node) if isinstance(node, Name) else None
        if not variable or not isinstance(self.module.parents[variable], Declaration):
            return node
        values = self.values_of(variable)
        return values[0] if len(values) == 1 else node

    def holder(self, value: Node) -> Variable | Name | None:
        """The variable that the value is assigned to."""
        parent = self.module.parents.get(value)
        if isinstance(parent, Assign) and parent.operator == "=" and parent.value is value:
            return parent.target if isinstance(parent.target, Name) else None
        return parent if isinstance(parent, Variable) else None

    def _extent(self, variable: Variable) -> tuple[int, int]:
        parents = self.module.parents
        owner = parents[variable]
        if not isinstance(owner, Declaration):
            return (owner.start if isinstance(owner, Class) else variable.end), owner.end
        if owner.is_field:
            return 0, len(self.module.source.text)
        for node in self.module.ancestors(owner):
            if isinstance(node, Class):
                return node.start, node.end
            if isinstance(node, Block | Closure | Case | While):
                return variable.end, (parents[node] if isinstance(node, Case) else node).end
        return variable.end, len(self.module.source.text)

    def _resolve(self) -> None:
        """One sweep through the file, with a stack of the open declarations of each name."""
        module = self.module
        events: list[tuple[int, bool, Variable | Use]] = []
        for variable in module.all(Variable):
            start, self.ends[variable] = self._extent(variable)
            events.append((start, False, variable))
        events += [(name.start, True, name) for name in module.all(Name)]
        events += [(call.start, True, call) for call in module.all(Call) if call.receiver is None and call.name]
        events.sort(key=lambda event: event[:2])
        visible: dict[str, list[Variable]] = defaultdict(list)
        for offset, _, node in events:
            stack = visible[node.name]
            while stack and self.ends[stack[-1]] <= offset:
                stack.pop()
            if isinstance(node, Variable):
                stack.append(node)
            elif stack and (found := next((each for each in reversed(stack) if self._sees(node, each)), None)):
                self.variables[node] = found
                self.uses[found].append(node)
            else:
                self.free[node.name].append(node)

    def _sees(self, use: Use, variable: Variable) -> bool:
        """The script's own variables are local to it, and hidden from its methods."""
        return self.definition_at(use) is self.definition_at(variable) or self.is_field(variable)


def scopes(module: Module) -> Scopes:
    return module.analysis(Scopes)
