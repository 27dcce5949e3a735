"""The methods and named closures of a pipeline's files, and what refers to each."""

import math
from collections import defaultdict
from functools import cached_property

from cilint.groovy.nodes import (
    Call,
    Chars,
    Closure,
    Constant,
    Declaration,
    MapLiteral,
    Method,
    Module,
    Name,
    Node,
    Property,
    String,
    Unary,
    Variable,
)
from cilint.groovy.scopes import Scopes, scopes
from cilint.jenkins.declarative.checker import argument_count
from cilint.jenkins.declarative.directives import POST_CONDITIONS
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.project.project import Project
from cilint.records import record

Mention = Call | Property | Name

_THE_SCRIPT = ("this", "owner", "delegate", "thisObject")
_CALLED_BY_GROOVY = ("call", "run", "main", "methodMissing", "propertyMissing", "invokeMethod", "getProperty")
_HOLD_STEPS = frozenset(("steps", "script", "expression", *POST_CONDITIONS))


@record
class Helper:
    module: Module
    node: Method | Variable
    parameters: list[Variable]
    mentions: list[tuple[Module, Mention]]  # overloads share theirs

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def extent(self) -> Node:
        return self.node if isinstance(self.node, Method) else self.module.parents[self.node]


class FileHelpers:
    """What can be told from one file alone."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.global_name = module.source.path.stem if module.source.path.parent.name == "vars" else None
        self.methods: dict[str, list[Method]] = defaultdict(list)
        for method in module.methods:
            self.methods[method.name].append(method)
        self.members: dict[str, list[Call | Property]] = defaultdict(list)  # what follows a dot
        for call in module.all(Call):
            if call.receiver:
                self.members[call.name].append(call)
        for member in module.all(Property):
            if member.operator == ".&":
                self.members[member.name].append(member)

    @cached_property
    def closures(self) -> list[Variable]:
        declarations = (node for node in self.module.statements if isinstance(node, Declaration))
        alone = (declaration.variables[0] for declaration in declarations if len(declaration.variables) == 1)
        return [variable for variable in alone if isinstance(variable.value, Closure)]

    def own_mentions(self, name: str) -> list[Mention]:
        free = scopes(self.module).free
        found: list[Mention] = [*free.get(name, ())]
        found += [member for member in self.members.get(name, ()) if _receiver_name(member) in _THE_SCRIPT]
        for prefix in ("get", "set", "is"):
            if name.startswith(prefix) and (rest := name.removeprefix(prefix))[:1].isupper():
                spellings = {rest, rest[0].lower() + rest[1:]}
                found += [use for each in spellings for use in free.get(each, ()) if isinstance(use, Name)]
        return found

    @cached_property
    def is_open(self) -> bool:
        """Whether code out of sight may call its methods: it is a library, hands out `this`, or computes names."""
        module, free = self.module, scopes(self.module).free
        if self.global_name or any(name in self.methods for name in _CALLED_BY_GROOVY):
            return True
        if all(isinstance(statement, Declaration) for statement in module.statements):
            return True
        if any(name in free for name in ("evaluate", "invokeMethod", "metaClass")) or "invokeMethod" in self.members:
            return True
        if any(getattr(module.parents.get(use), "receiver", None) is not use for use in free.get("this", ())):
            return True
        computed = [*(call for call in module.all(Call) if call.computed), *self.members.get("", ())]
        return any(member.receiver is None or _receiver_name(member) in _THE_SCRIPT for member in computed)


def file_helpers(module: Module) -> FileHelpers:
    return module.analysis(FileHelpers)


def _receiver_name(member: Call | Property) -> str | None:
    return member.receiver.name if isinstance(member.receiver, Name) else None


def find_helpers(pipeline: JenkinsPipeline, _project: Project | None = None) -> list[Helper]:
    from_outside = outside_mentions(pipeline)
    found = []
    for module in pipeline.modules:
        file = file_helpers(module)
        for name, methods in file.methods.items():
            mentions = [(module, mention) for mention in file.own_mentions(name)] + from_outside.get((module, name), [])
            found += [Helper(module, method, method.parameters, mentions) for method in methods]
        for variable in file.closures:
            mentions = [(module, use) for use in scopes(module).uses_of(variable)]
            found.append(Helper(module, variable, getattr(variable.value, "parameters", None) or [], mentions))
    return found


def outside_mentions(pipeline: JenkinsPipeline) -> dict[tuple[Module, str], list[tuple[Module, Mention]]]:
    """Calls into a library's global or a loaded file, by that file and the name of the method."""
    found: dict[tuple[Module, str], list[tuple[Module, Mention]]] = defaultdict(list)
    by_global = {name: module for module in pipeline.modules if (name := file_helpers(module).global_name)}
    for module in pipeline.modules if len(pipeline.modules) > 1 else ():
        names = scopes(module)
        globals_here = {name: by_global[name] for name in by_global.keys() & names.free.keys()}
        homes: dict[Variable | str, Module] = {
            name: home
            for name, home in globals_here.items()
            if not names.values_of(name) and name not in file_helpers(module).methods
        }
        for key, home in (homes | _loaded_into(pipeline, names)).items():
            for use in names.uses_of(key):
                member = module.parents.get(use)
                if isinstance(use, Call):
                    found[home, "call"].append((module, use))
                elif isinstance(member, Call | Property) and member.receiver is use:
                    found[home, member.name].append((module, member))
    return found


def _loaded_into(pipeline: JenkinsPipeline, names: Scopes) -> dict[Variable | str, Module]:
    """The variables that hold the script of one `load`ed file and nothing else."""
    found = {}
    for call in names.uses_of("load"):
        holder = names.holder(call)
        path = call.argument("path", 0) if isinstance(call, Call) else None
        if holder and isinstance(path, String) and path.pieces and isinstance(tail := path.pieces[-1], Chars):
            ending = "/" + tail.value.lstrip("./")
            homes = [each for each in pipeline.modules if each.source.path.as_posix().endswith(ending)]
            values = [value for value in names.values_of(names.key(holder)) if not isinstance(value, Constant)]
            if len(homes) == 1 == len(set(map(names.module.text, values))) and _returns_itself(homes[0]):
                found[names.key(holder)] = homes[0]
    return found


def _returns_itself(module: Module) -> bool:
    return bool(module.statements) and module.text(module.statements[-1]).split()[-1:] == ["this"]


def is_directive(module: Module, call: Call) -> bool:
    """Whether Declarative reads the call itself, so that no method or step of that name is called."""
    if not isinstance(module.parents.get(call), Closure):
        return call.name == "pipeline"
    for outer in module.ancestors(call):
        if isinstance(outer, Call) and (outer.name in _HOLD_STEPS or outer.name == "pipeline"):
            return outer.name == "pipeline"
    return False


def find_unused_helpers(pipeline: JenkinsPipeline, _project: Project) -> list[Helper]:
    """Those that neither a file's own statements nor code out of sight can reach."""
    suspects = [helper for helper in find_helpers(pipeline) if not _is_exposed(pipeline, helper)]
    keys: dict[Node | None, tuple[Module, str]] = {helper.extent: (helper.module, helper.name) for helper in suspects}
    callees: dict[tuple[Module, str] | None, set[tuple[Module, str]]] = defaultdict(set)
    for key, helper in {keys[helper.extent]: helper for helper in suspects}.items():
        for module, mention in helper.mentions:
            callees[keys.get(module.root_at(mention.start))].add(key)
    reached: set[tuple[Module, str]] = set()
    pending = list(callees[None])
    while pending:
        if (key := pending.pop()) not in reached:
            reached.add(key)
            pending += callees[key]
    return [helper for helper in suspects if keys[helper.extent] not in reached]


def _is_exposed(pipeline: JenkinsPipeline, helper: Helper) -> bool:
    module, node = helper.module, helper.node
    if module.errors:
        return True
    if isinstance(node, Variable) and not scopes(module).is_field(node):
        return helper.extent is module.statements[-1]  # which is what `load` returns
    return pipeline.is_fragment or module.source is not pipeline.source or file_helpers(module).is_open


def argument_range(method: Method) -> tuple[int, float]:
    """The fewest and the most arguments that it takes."""
    parameters = method.parameters
    is_variadic = bool(parameters) and (parameters[-1].type or "").endswith(("...", "[]"))
    required = sum(parameter.value is None for parameter in parameters[: -1 if is_variadic else None])
    return required, math.inf if is_variadic else len(parameters)


def accepts(method: Method, call: Call) -> bool:
    """Groovy passes null for a lone argument that is left out, and spreads a lone list over the parameters."""
    fewest, most = argument_range(method)
    count = argument_count(call)
    if any(isinstance(argument, Unary) and argument.operator == "*" for argument in call.arguments):
        return True
    may_be_list = count == len(call.arguments) == 1 and not isinstance(
        call.arguments[0], String | Constant | MapLiteral
    )
    return fewest <= count <= most or may_be_list or (count == 0 and fewest == 1)
