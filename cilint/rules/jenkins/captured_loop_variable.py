from collections.abc import Iterator

from cilint.groovy.nodes import (
    Assign,
    Binary,
    Call,
    Closure,
    Declaration,
    Entry,
    ForIn,
    Index,
    ListLiteral,
    MapLiteral,
    Module,
    Name,
    Node,
    Property,
    Unary,
    Variable,
    While,
    walk,
)
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_ITERATORS = ("each", "eachWithIndex", "collect", "collectEntries", "times", "upto")
_ADDERS = ("add", "put", "putAt", "putAll", "push")


@rule("captured-loop-variable", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for closure in module.all(Closure):
            if store := _store(module, closure):
                for read, changed in _stale_reads(module, closure, store).values():
                    yield Problem(
                        f"This closure runs after the loop, so every copy of it sees the last `{read.name}`. Copy the "
                        "value with `def` inside the loop, and read the copy.",
                        module.span(read),
                        (Related(module.name_span(changed), "this changes on every turn"),),
                    )


def _store(module: Module, value: Node, follow: bool = True) -> Node | None:
    """The map or list that the value is put in."""
    parent = module.parents.get(value)
    while isinstance(parent, Entry | MapLiteral | ListLiteral):
        value, parent = parent, module.parents.get(parent)
    if isinstance(parent, Assign) and (parent.operator == "+=" or isinstance(parent.target, Index)):
        return parent.target
    if isinstance(parent, Assign) and isinstance(parent.target, Property) and parent.target.computed:
        return parent.target
    if isinstance(parent, Binary) and parent.operator == "<<" and parent.right is value:
        return parent.left
    if isinstance(parent, Call) and parent.name in _ADDERS and parent.receiver is not value:
        return parent.receiver
    if isinstance(parent, Variable) and follow:
        return next(
            filter(
                None, (_store(module, use, False) for use in scopes(module).uses_of(parent) if isinstance(use, Name))
            ),
            None,
        )
    return None


def _stale_reads(module: Module, closure: Closure, store: Node) -> dict[str, tuple[Name, Name | Variable]]:
    names = scopes(module)
    while isinstance(store, Index | Property):
        store = store.receiver
    found: dict[str, tuple[Name, Name | Variable]] = {}
    for loop in module.ancestors(closure):
        if not isinstance(loop, ForIn | While) and not (isinstance(loop, Call) and loop.name in _ITERATORS):
            continue
        if not isinstance(store, Name) or _is_used_up(module, loop, store):
            break
        changing = _changed_by(module, loop, closure)
        for node in walk(closure):
            if isinstance(node, Name) and (changed := changing.get(names.key(node))):
                if not names.is_read(node):
                    del changing[names.key(node)]
                elif node.name != store.name:
                    found.setdefault(node.name, (node, changed))
    return found


def _is_used_up(module: Module, loop: Node, store: Name) -> bool:
    """Whether the closures run within the turn that makes them."""
    names = scopes(module)
    key = names.key(store)
    if isinstance(key, Variable) and loop.start < key.start < loop.end:
        return True
    inside = (use for use in names.uses_of(key) if loop.start < use.start < loop.end)
    return any(getattr(module.parents.get(use), "name", "") == "parallel" for use in inside)


def _changed_by(module: Module, loop: Node, closure: Closure) -> dict[Variable | str, Name | Variable]:
    """The loop's own variables, and those from outside that it sets before the closure."""
    names = scopes(module)
    found: dict[Variable | str, Name | Variable] = {}
    for node in walk(loop):
        target = node.target if isinstance(node, Assign) else None
        if isinstance(node, Unary) and node.operator in ("++", "--"):
            target = node.operand
        if isinstance(target, Name) and not closure.start <= node.start < closure.end:
            key = names.key(target)
            if isinstance(key, str) or not loop.start < key.start < loop.end:
                found.setdefault(key, target)
    if isinstance(loop, ForIn):
        found[loop.variable] = loop.variable
    elif isinstance(loop, While) and isinstance(loop.setup, Declaration):
        found[loop.setup.variables[0]] = loop.setup.variables[0]
    return found
