"""Finds the argparse parser that a script applies to its command line, by following its code without running it.

Both arms of each branch are followed. A parser that reaches code which is not followed is no longer known.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from cilint.ir.source import Source, Span
from cilint.records import record
from cilint.shell.python import building
from cilint.shell.python.building import UNKNOWN, Commands, Keywords, Outside, escape
from cilint.shell.python.flags import Parser
from cilint.shell.python.syntax import Python, dotted, parse_python, parts, string_of, walk

MOST_STEPS = 200_000
MOST_MODULES = 30

_ARGV = Outside("sys.argv[1:]")
_CONSTANTS = {"True": True, "False": False, "None": None}
_PARSING = ("parse_args", "parse_known_args", "parse_intermixed_args")
_BUILDS_PARSERS = re.compile(r"argparse|add_argument|add_parser|parse_args")
_CHANGES_ARGV = re.compile(
    r"argv(?:\[[^\]\n]*\])? *\+?=(?!=| *None| *sys\.argv\[1:\])|argv\.\w|\bdel +sys\.argv|in sys\.argv"
)

Finder = Callable[[str, Path | None], Source | None]  # a dotted name, and the folder that it is relative to, if any


class Declared(NamedTuple):
    source: Source
    python: Python
    node: cst.CSTNode

    @property
    def span(self) -> Span:
        return self.source.span(*self.python.offsets(self.node))


@record
class _Scope:
    source: Source
    python: Python
    outer: "_Scope | None" = None
    names: dict[str, object] = field(default_factory=dict)
    returned: list[object] = field(default_factory=list)

    def get(self, name: str) -> object:
        if name in self.names:
            return self.names[name]
        return self.outer.get(name) if self.outer else _CONSTANTS.get(name, Outside(name))


@record
class _Function:
    node: cst.FunctionDef
    scope: _Scope


class _StopError(Exception):
    """The script has parsed its command line, or can be followed no further."""

    def __init__(self, parser: Parser | None = None, lenient: bool = False) -> None:
        self.parser, self.lenient = parser, lenient


def command_line_parser(source: Source, find: Finder) -> tuple[Parser, bool] | None:
    """The parser, and whether it lets unknown flags through. None unless it is certain which parser that is."""
    interpreter = _Interpreter(find)
    try:
        interpreter.load(source, "__main__")
    except _StopError as stop:
        if stop.parser and not interpreter.missed_something():
            return stop.parser, stop.lenient
    except RecursionError:
        pass
    return None


class _Interpreter:
    def __init__(self, find: Finder) -> None:
        self.find = find
        self.modules: dict[Source, _Scope] = {}
        self.running: list[cst.FunctionDef] = []
        self.followed: set[cst.CSTNode] = set()
        self.doubt = 0  # how many branches and loops of unknown outcome are open
        self.steps = 0

    def load(self, source: Source, name: str) -> _Scope:
        if source not in self.modules:
            python = parse_python(source.text)
            if not python or len(self.modules) >= MOST_MODULES or _CHANGES_ARGV.search(source.text):
                raise _StopError
            self.modules[source] = _Scope(source, python, names={"__name__": name})
            self.block(python.tree.body, self.modules[source])
        return self.modules[source]

    def missed_something(self) -> bool:
        """Whether a function that was not followed, such as a decorator's, adds to a module's own parser."""
        for scope in self.modules.values():
            shared = {name for name, value in scope.names.items() if isinstance(value, Parser | Commands)}
            for node in scope.python.nodes if shared else ():
                adds = isinstance(node, cst.Attribute) and node.attr.value in ("add_argument", "add_parser")
                if adds and node not in self.followed and dotted(parts(node)[0]) in shared:
                    return True
        return False

    def block(self, statements: Sequence[cst.CSTNode], scope: _Scope) -> None:
        for statement in statements:
            self.statement(statement, scope)

    def doubtfully(self, nodes: Sequence[cst.CSTNode | None], scope: _Scope) -> None:
        self.doubt += 1
        self.block([node for node in nodes if node], scope)
        self.doubt -= 1

    def statement(self, node: cst.CSTNode, scope: _Scope) -> None:
        match node:
            case cst.Import() | cst.ImportFrom():
                self._import(node, scope)
            case cst.FunctionDef():
                scope.names[node.name.value] = UNKNOWN if node.decorators else _Function(node, scope)
            case cst.ClassDef():
                scope.names[node.name.value] = Outside(f"class {node.name.value}")
            case cst.Assign() | cst.AnnAssign() if node.value:
                value = self.value(node.value, scope)
                for target in [each.target for each in node.targets] if isinstance(node, cst.Assign) else [node.target]:
                    self._bind(target, value, scope)
            case cst.AugAssign():
                escape(self.value(node.value, scope))
                self._bind(node.target, UNKNOWN, scope)
            case cst.Expr():
                self.value(node.value, scope)
            case cst.Return():
                scope.returned.append(self.value(node.value, scope) if node.value else None)
            case cst.If() | cst.For():
                self._control(node, scope)
            case cst.While() | cst.ExceptHandler() | cst.Match():
                self.doubtfully(parts(node), scope)
            case cst.Global() | cst.Nonlocal():
                for item in node.names:  # what is assigned here is not seen outside, so it is not known there
                    escape(scope.get(item.name.value))
                    self._forget(item.name, scope)
            case cst.BaseExpression():
                escape(self.value(node, scope))
            case _:
                self.block(parts(node), scope)

    def _control(self, node: cst.If | cst.For, scope: _Scope) -> None:
        subject = self.value(node.test if isinstance(node, cst.If) else node.iter, scope)
        if isinstance(node, cst.If):
            if isinstance(subject, bool):
                self.block([arm for arm in (node.body if subject else node.orelse,) if arm], scope)
            else:
                self.doubtfully((node.body, node.orelse), scope)
            return
        for item in subject if type(subject) is tuple else (UNKNOWN,):
            for name in walk(node.target):
                scope.names.pop(dotted(name), None)
            self._bind(node.target, item, scope)
            self.doubtfully((node.body,), scope)
        self.doubtfully((node.orelse,), scope)

    def _bind(self, target: cst.BaseExpression, value: object, scope: _Scope) -> None:
        if isinstance(target, cst.Name):
            old = scope.names.get(target.value, value)
            scope.names[target.value] = _merged([old, value]) if self.doubt else value
        elif isinstance(target, cst.Tuple | cst.List):
            fits = type(value) is tuple and len(value) == len(target.elements)
            escape(() if fits else value)
            for index, element in enumerate(target.elements):
                self._bind(element.value, value[index] if fits else UNKNOWN, scope)  # type: ignore[index]
        else:
            escape(value)
            if isinstance(target, cst.Subscript):
                self._forget(target.value, scope)

    def _forget(self, node: cst.BaseExpression, scope: _Scope) -> None:
        """A list or dictionary is changed in place."""
        owner: _Scope | None = scope
        while owner and isinstance(node, cst.Name):
            if type(owner.names.get(node.value)) in (tuple, dict) or owner.names.get(node.value) is _ARGV:
                escape(owner.names[node.value])
                owner.names[node.value] = UNKNOWN
            owner = owner.outer

    def _module(self, name: str, folder: Path | None) -> object:
        source = self.find(name, folder)
        return self.load(source, name) if source and _BUILDS_PARSERS.search(source.text) else Outside(name)

    def _import(self, node: cst.Import | cst.ImportFrom, scope: _Scope) -> None:
        if isinstance(node, cst.Import):
            for alias in node.names:
                name = dotted(alias.name)
                scope.names[dotted(alias.asname.name) if alias.asname else name] = self._module(name, None)
            return
        parents = scope.source.path.parents
        folder = parents[min(len(node.relative), len(parents)) - 1] if node.relative else None
        name = dotted(node.module)
        module = self._module(name, folder)
        if isinstance(node.names, cst.ImportStar):
            public = module.names if isinstance(module, _Scope) else {}
            scope.names |= {key: value for key, value in public.items() if not key.startswith("_")}
            return
        for alias in node.names:
            member = dotted(alias.name)
            is_defined = isinstance(module, _Scope) and member in module.names
            value = _member(module, member) if is_defined else self._module(f"{name}.{member}".lstrip("."), folder)
            scope.names[dotted(alias.asname.name) if alias.asname else member] = value

    def value(self, node: cst.CSTNode, scope: _Scope) -> object:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise _StopError
        match node:
            case cst.Name():
                return scope.get(node.value)
            case cst.SimpleString():
                text = string_of(node)
                return UNKNOWN if text is None else text
            case cst.Integer() if len(node.value) < 20:
                return node.evaluated_value
            case cst.Attribute():
                is_module = isinstance(scope.get(dotted(node)), _Scope)
                return scope.get(dotted(node)) if is_module else _member(self.value(node.value, scope), node.attr.value)
            case cst.Call():
                return self._call(node, scope)
            case cst.List() | cst.Tuple() | cst.Set() if all(isinstance(item, cst.Element) for item in node.elements):
                return tuple(self.value(element.value, scope) for element in node.elements)
            case cst.Comparison(comparisons=[cst.ComparisonTarget(operator=cst.Equal()) as other]):
                left, right = self.value(node.left, scope), self.value(other.comparator, scope)
                return left == right if "__main__" in (left, right) else UNKNOWN
            case cst.Subscript() if scope.python.tree.code_for_node(node).replace(" ", "") in (
                "sys.argv[1:]",
                "argv[1:]",
            ):
                return _ARGV if self.value(node.value, scope) == Outside("sys.argv") else UNKNOWN
            case cst.IfExp():
                return _merged([self.value(node.body, scope), self.value(node.orelse, scope)])
            case cst.BooleanOperation(operator=cst.Or()):
                return _merged([self.value(node.left, scope), self.value(node.right, scope)])
        self.doubt += 1
        for part in parts(node):
            escape(self.value(part, scope))
        self.doubt -= 1
        return UNKNOWN

    def _call(self, node: cst.Call, scope: _Scope) -> object:
        method = node.func.attr.value if isinstance(node.func, cst.Attribute) else ""
        receiver = self.value(node.func.value, scope) if isinstance(node.func, cst.Attribute) else None
        values, keywords = self._arguments(node, scope)
        self.followed.add(node.func)
        if method in _PARSING:
            given = values[0] if values else keywords.get("args")
            if type(given) is tuple:
                return UNKNOWN
            is_certain = isinstance(receiver, Parser) and given in (None, _ARGV) and not self.doubt
            raise _StopError(receiver if is_certain else None, "known" in method)  # type: ignore[arg-type]
        if isinstance(receiver, Parser | Commands):
            origin = None if self.doubt else Declared(scope.source, scope.python, node)
            return building.call(receiver, method, values, keywords, origin)
        function = _member(receiver, method) if method else self.value(node.func, scope)
        if function == Outside("argparse.ArgumentParser"):
            return building.new_parser(keywords)
        if isinstance(function, _Function) and function.node not in self.running and "**" not in keywords:
            return self._enter(function, values, keywords)
        if method in ("append", "extend", "insert", "add", "update", "remove", "pop"):
            self._forget(parts(node.func)[0], scope)  # type: ignore[arg-type]
        escape((*values, *keywords.values()))
        return UNKNOWN

    def _arguments(self, node: cst.Call, scope: _Scope) -> tuple[list[object], Keywords]:
        values: list[object] = []
        keywords: Keywords = {}
        for argument in node.args:
            value = self.value(argument.value, scope)
            if argument.keyword:
                keywords[argument.keyword.value] = value
            elif not argument.star:
                values.append(value)
            elif argument.star == "*" and type(value) is tuple:
                values += value
            elif argument.star == "**" and isinstance(value, dict):
                keywords |= value
            else:
                keywords["**"] = value
        return values, keywords

    def _enter(self, function: _Function, values: list[object], keywords: Keywords) -> object:
        outer, signature = function.scope, function.node.params
        scope, rest = _Scope(outer.source, outer.python, outer), dict(keywords)
        ordered = (*signature.posonly_params, *signature.params)
        for index, parameter in enumerate((*ordered, *signature.kwonly_params)):
            name = parameter.name.value
            default = self.value(parameter.default, outer) if parameter.default else UNKNOWN
            scope.names[name] = values[index] if index < min(len(values), len(ordered)) else rest.pop(name, default)
        if isinstance(signature.star_arg, cst.Param):
            scope.names[signature.star_arg.name.value] = tuple(values[len(ordered) :])
        if signature.star_kwarg:
            scope.names[signature.star_kwarg.name.value] = rest
        self.running.append(function.node)
        self.statement(function.node.body, scope)
        self.running.pop()
        return _merged(scope.returned) if scope.returned else None


def _member(owner: object, name: str) -> object:
    if isinstance(owner, _Scope):
        return owner.names.get(name, UNKNOWN)
    if isinstance(owner, Outside) and owner.name:
        return Outside(f"{owner.name}.{name}")
    if name not in ("prog", "usage", "description", "epilog"):
        escape(owner)
    return UNKNOWN


def _merged(values: list[object]) -> object:
    """The value, whichever of these it is. To argparse, None is the command line."""
    if all(value == values[0] for value in values):
        return values[0]
    if all(value in (None, _ARGV) for value in values):
        return _ARGV
    escape(tuple(values))
    return UNKNOWN
