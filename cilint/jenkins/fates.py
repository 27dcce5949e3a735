"""What the code, as it is written, does with the value of a call."""

from bisect import bisect_left
from enum import Enum, auto

from cilint.groovy import nodes
from cilint.groovy.nodes import Module, Node
from cilint.ir.source import Span
from cilint.jenkins.lookup import Lookup

_PRINTS = ("echo", "println", "print")
_NAME_A_BUILD = ("number", "id", "absoluteUrl", "displayName", "fullDisplayName", "projectName", "buildVariables")


class Fate(Enum):
    DROPPED = auto()  # for all that this file shows
    PRINTED = auto()  # it only reaches the log, or only names a build
    RETURNED = auto()
    USED = auto()


def fate_of(lookup: Lookup, span: Span) -> Fate:
    module, call = lookup.module(span), lookup.node(span, nodes.Call)
    if module is None or call is None:
        return Fate.USED
    parent = module.parents.get(call)
    if isinstance(parent, nodes.Variable):
        return _of_variable(module, parent.name, module.parents[parent], is_local=True)
    if isinstance(parent, nodes.Assign) and parent.operator == "=" and isinstance(parent.target, nodes.Name):
        return _of_variable(module, parent.target.name, parent, is_local=False)
    if isinstance(parent, nodes.Jump) or _ends_a_method(module, call):
        return Fate.RETURNED
    return Fate.DROPPED if parent is None or isinstance(parent, nodes.Block | nodes.Closure) else Fate.USED


def _ends_a_method(module: Module, call: Node) -> bool:
    body = module.parents.get(call)
    return (
        isinstance(body, nodes.Block)
        and isinstance(module.parents.get(body), nodes.Method)
        and body.statements[-1] is call
    )


def _of_variable(module: Module, name: str, statement: Node, is_local: bool) -> Fate:
    block = module.parents.get(statement)
    siblings = block.statements if isinstance(block, nodes.Block | nodes.Closure) else module.statements
    overwrites = (node for node in siblings if node.start > statement.start and _assigns(node, name))
    overwrite = next(overwrites, None)
    uses = module.analysis(_reads_by_name).get(name, [])
    if scope := overwrite or (block if is_local else None):
        first, last = (bisect_left(uses, offset, key=_start) for offset in (statement.end, scope.end))
        uses = uses[first:last]
    if not uses:
        return Fate.DROPPED
    return Fate.PRINTED if all(_only_informs(module, use) for use in uses) else Fate.USED


def _start(node: Node) -> int:
    return node.start


def _reads_by_name(module: Module) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for node in sorted(module.all(nodes.Name), key=_start):
        if not _is_target(module, node):
            found.setdefault(node.name, []).append(node)
    return found


def _assigns(node: Node | None, name: str) -> bool:
    match node:
        case nodes.Assign(operator="=", target=nodes.Name() as target):
            return target.name == name
    return False


def _is_target(module: Module, name: nodes.Name) -> bool:
    parent = module.parents.get(name)
    return parent is not None and _assigns(parent, name.name) and parent.start == name.start


def _only_informs(module: Module, use: Node) -> bool:
    parent = module.parents.get(use)
    if isinstance(parent, nodes.Property) and parent.name in _NAME_A_BUILD:
        return True
    for outer in module.ancestors(use):
        if isinstance(outer, nodes.Call) and outer.receiver is None:
            return outer.name in _PRINTS and not outer.closure
        if not isinstance(outer, nodes.Interpolation | nodes.String | nodes.Binary | nodes.Property | nodes.Call):
            break
    return False
