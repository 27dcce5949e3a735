"""Python that runs a command and drops its exit status."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from cilint.shell.python.syntax import Python, dotted, string_of

_RETURN_THE_STATUS = ("os.system", "subprocess.call", "subprocess.run")
_DEEPEST_NAME = 3


class Dropped(NamedTuple):
    function: str
    call: cst.Call
    command: str  # as a shell would read it, with `${_unknown_}` for what is computed


def dropped_statuses(python: Python) -> Iterator[Dropped]:
    reader = _Reader(python)
    for node in python.nodes:
        if not isinstance(node, cst.Expr) and not reader.is_never_read(node):
            continue
        assert isinstance(node, cst.Expr | cst.Assign)
        call = node.value
        if not isinstance(call, cst.Call):
            continue
        name = reader.qualified(call.func)
        if isinstance(call.func, cst.Attribute) and call.func.attr.value == "wait":
            inner = call.func.value
            if isinstance(inner, cst.Call) and reader.qualified(inner.func) == "subprocess.Popen":
                name, call = "Popen.wait", inner
        if (name in _RETURN_THE_STATUS or name == "Popen.wait") and call.args and not _may_check(call):
            yield Dropped(name, call, reader.command(call.args[0].value, 0))


def _may_check(call: cst.Call) -> bool:
    """`check=False` counts too: it says that the status is dropped on purpose."""
    return any(argument.star or dotted(argument.keyword) == "check" for argument in call.args)


class _Reader:
    def __init__(self, python: Python) -> None:
        self.imports: dict[str, str] = {}
        self.values: dict[str, list[cst.BaseExpression]] = {}
        self.mentions = Counter(node.value for node in python.nodes if isinstance(node, cst.Name))
        for node in python.nodes:
            if isinstance(node, cst.Import | cst.ImportFrom) and not isinstance(node.names, cst.ImportStar):
                prefix = f"{dotted(node.module)}." if isinstance(node, cst.ImportFrom) else ""
                for alias in node.names:
                    self.imports[dotted(alias.asname.name if alias.asname else alias.name)] = prefix + dotted(
                        alias.name
                    )
            elif isinstance(node, cst.Assign):
                self.values.setdefault(dotted(node.targets[0].target), []).append(node.value)

    def qualified(self, function: cst.BaseExpression) -> str:
        head, dot, rest = dotted(function).partition(".")
        return self.imports.get(head, head if head == "os" else "") + dot + rest

    def is_never_read(self, node: cst.CSTNode) -> bool:
        if not isinstance(node, cst.Assign) or len(node.targets) > 1:
            return False
        name = dotted(node.targets[0].target)
        return not name.startswith("_") and self.mentions[name] == len(self.values[name])

    def command(self, node: cst.CSTNode, depth: int) -> str:
        if (text := string_of(node)) is not None:
            return text
        match node:
            case cst.List() | cst.Tuple():
                return " ".join(self.command(element.value, depth) for element in node.elements)
            case cst.FormattedString():
                texts = (part.value if isinstance(part, cst.FormattedStringText) else None for part in node.parts)
                return "".join("${_unknown_}" if text is None else text for text in texts)
            case cst.BinaryOperation(operator=cst.Add()) | cst.ConcatenatedString():
                joint = " " if isinstance(node.left, cst.List) else ""
                return self.command(node.left, depth) + joint + self.command(node.right, depth)
            case cst.BinaryOperation(operator=cst.Modulo()):
                return self.command(node.left, depth)
            case cst.Call(func=cst.Attribute(attr=cst.Name(value="format" | "split"), value=subject)):
                return self.command(node.args[0].value if dotted(subject) == "shlex" and node.args else subject, depth)
            case cst.Name() if depth < _DEEPEST_NAME and len(self.values.get(node.value, ())) == 1:
                return self.command(self.values[node.value][0], depth + 1)
        return "python" if dotted(node) == "sys.executable" else "${_unknown_}"
