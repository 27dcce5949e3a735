"""Collects what Jenkins would refuse while the blocks of a pipeline are read."""

from collections.abc import Collection, Iterable, Iterator

from cilint.groovy.nodes import Call, Closure, Constant, Labeled, Module, Name, Node, String, Unary
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.spelling import listed, near_miss

INVALID = "invalid-declarative"
INVALID_ARGUMENT = "invalid-step-argument"
MISSPELT = "misspelt-name"


def statements(closure: Closure | None) -> list[Node]:
    """A block's statements. Groovy sets a label aside, so `agent: any` is the statement `any`."""
    found = []
    for statement in closure.statements if closure else ():
        while isinstance(statement, Labeled):
            statement = statement.statement
        found.append(statement)
    return found


def is_plain(call: Call) -> bool:
    """Whether the call is of a fixed name, and not on an object."""
    return bool(call.name) and (
        call.receiver is None or (isinstance(call.receiver, Name) and call.receiver.name == "this")
    )


def is_constant(node: Node) -> bool:
    if isinstance(node, Unary) and node.operator in "+-":
        node = node.operand
        return isinstance(node, Constant) and type(node.value) in (int, float)
    return isinstance(node, Constant) or (isinstance(node, String) and node.value is not None)


def word(node: Node | None) -> str | None:
    """A string literal, or a bare name, which Declarative takes for one."""
    return node.value if isinstance(node, String) else node.name if isinstance(node, Name) else None


def argument_count(call: Call) -> int:
    """As Groovy counts them: all the named ones are one map."""
    return len(call.arguments) + bool(call.named) + bool(call.closure)


class Checker:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.problems: list[Problem] = []

    def place(self, node: Node) -> Span:
        """The name of a call, and otherwise the first line of the node."""
        source = self.module.source
        if isinstance(node, Call) and node.name:
            return Span(source, node.name_start, node.name_start + len(node.name))
        line_end = source.text.find("\n", node.start, node.end)
        return Span(source, node.start, node.end if line_end < 0 else line_end)

    def refuse(
        self, node: Node, message: str, fix: Fix | None = None, first: Node | None = None, rule: str = INVALID
    ) -> None:
        related = (Related(self.place(first), "the first is here"),) if first else ()
        self.problems.append(Problem(message, self.place(node), related, fix, rule=rule))

    def lacks(self, node: Node, message: str, rule: str = INVALID) -> None:
        """Refuses a block for what is not in it, unless a syntax error may have hidden that."""
        if not any(start <= node.end and node.start <= end for start, end in self.module.gaps):
            self.refuse(node, message, rule=rule)

    def replacing(self, node: Node, text: str, title: str, safe: bool = True) -> Fix:
        return Fix(title, (Edit(self.module.span(node), text),), safe)

    def respelling(self, node: Node, name: str, meant: str, safe: bool) -> Fix | None:
        source, start, end = self.place(node)
        start = source.text.find(name, start, end)
        return (
            Fix(f"Change to `{meant}`", (Edit(Span(source, start, start + len(name)), meant),), safe)
            if start >= 0
            else None
        )

    def unknown(
        self,
        node: Node,
        name: str,
        message: str,
        known: Collection[str],
        taken: Collection[str] = (),
        rule: str = INVALID,
    ) -> str | None:
        """Refuses a name that must be one of `known`. Returns the one that was probably meant."""
        meant = near_miss(name, known)
        if meant:
            fix = None if meant in taken else self.respelling(node, name, meant, safe=True)
            self.refuse(node, f"{message}. Did you mean `{meant}`?", fix, rule=rule)
        else:
            self.refuse(node, f"{message}. Use {listed(known)}." if known else f"{message}.", rule=rule)
        return meant

    def suspect(self, node: Node, name: str, what: str, known: Iterable[str]) -> None:
        """Warns of a name that a plugin could supply, if it is close to a known one."""
        if meant := near_miss(name, known):
            message = f"`{name}` is not a known {what}. Did you mean `{meant}`?"
            self.refuse(node, message, self.respelling(node, name, meant, safe=False), rule=MISSPELT)

    def call(self, node: Node, expected: str) -> Call | None:
        """The statement, if it is a plain call."""
        if not isinstance(node, Call):
            self.refuse(node, expected)
        elif is_plain(node):
            return node
        elif node.receiver is None:
            self.refuse(node, "Declarative cannot call a computed name outside a `script` block.")
        else:
            self.refuse(
                node, f"Declarative allows a call on an object, like `.{node.name}()`, only in a `script` block."
            )
        return None

    def body(self, call: Call, holds: str) -> list[Node]:
        """The statements of a section, which needs a block with at least one."""
        if call.closure is None:
            self.refuse(call, f"`{call.name}` needs a block: `{call.name} {{ ... }}`.")
        elif not call.closure.statements:
            self.lacks(call, f"`{call.name}` is empty. Add {holds}, or remove it.")
        return statements(call.closure)

    def calls(self, section: Call, holds: str) -> Iterator[Call]:
        for statement in self.body(section, holds):
            if call := self.call(statement, f"`{section.name}` expects {holds} here."):
                yield call

    def once(self, seen: dict[str, Node], name: str, node: Node, what: str) -> bool:
        first = seen.setdefault(name, node)
        if first is not node:
            self.refuse(node, f"{what} `{name}` appears twice. Jenkins allows it once.", first=first)
        return first is node

    def sections(
        self, block: Call, known: Collection[str], strays: list[Node], advice: dict[str, str] | None = None
    ) -> dict[str, Call]:
        """The sections of a block by name, a misspelt one under the name that was meant."""
        found: dict[str, Call] = {}
        seen: dict[str, Node] = {}
        inside = statements(block.closure)
        written = {statement.name for statement in inside if isinstance(statement, Call)}
        for statement in inside:
            name = word(statement)
            expected = (
                f"`{name}` needs a value or a block."
                if name in known
                else f"`{block.name}` holds only sections: {listed(known)}."
            )
            call = self.call(statement, expected)
            if call and call.name not in known:
                message = f"`{call.name}` is not a section of `{block.name}`"
                if advice and call.name in advice:
                    self.refuse(call, f"{message}. {advice[call.name]}")
                elif (meant := self.unknown(call, call.name, message, known, written)) and meant not in written:
                    found[meant] = call
                    continue
            elif call and self.once(seen, call.name, call, "The section"):
                found[call.name] = call
                continue
            strays.append(statement)
        return found

    def sole_argument(self, call: Call) -> Node | None:
        count = argument_count(call)
        if count != 1:
            self.refuse(call, f"`{call.name}` takes one value, and has {count or 'none'}.")
        return call.arguments[0] if call.arguments else call.closure

    def flag(self, node: Node, value: Node | None, name: str) -> bool:
        if isinstance(value, Constant) and isinstance(value.value, bool):
            return value.value
        text = word(value) if isinstance(value, String) else None
        fix = self.replacing(value, text, "Remove the quotes") if value and text in ("true", "false") else None
        self.refuse(value or node, f"`{name}` takes a literal `true` or `false`.", fix)
        return text == "true"

    def literal(self, node: Node, what: str) -> str:
        name = word(node)
        if name is None:
            self.refuse(node, f"{what} must be a plain string in Declarative, with nothing computed.")
        return self.module.text(node).strip("\"'") if name is None else name

    def value(self, node: Node) -> None:
        """Checks an argument that stands outside `script`."""
        if self.module.source.text.startswith("${", node.start):
            text = self.module.text(node)
            fix = self.replacing(node, f'"{text}"', "Add quotes") if text.find("}") == len(text) - 1 else None
            self.refuse(node, "`${...}` has a meaning only inside double quotes.", fix)
        elif isinstance(node, Constant) and isinstance(node.value, int) and node.value >= 2**63:
            self.refuse(node, "Declarative takes no integer beyond 64 bits. Write it as a string.")
