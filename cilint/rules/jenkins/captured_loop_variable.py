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


class _Loop:
    """What a loop changes on every turn, and which collections it hands to `parallel`."""

    def __init__(self, module: Module, loop: Node) -> None:
        names = scopes(module)
        self.changed: dict[Variable | str, Name | Variable] = {}
        self.run_inside: set[Variable | str] = set()
        stored_until = 0  # what a stored closure sets, it sets only later
        for node in walk(loop):
            target = node.target if isinstance(node, Assign) else None
            if isinstance(node, Unary) and node.operator in ("++", "--"):
                target = node.operand
            elif isinstance(node, Closure) and _store(module, node):
                stored_until = max(stored_until, node.end)
            elif isinstance(node, Call) and node.name == "parallel":
                self.run_inside.update(names.key(each) for each in node.arguments if isinstance(each, Name))
            if isinstance(target, Name) and node.start >= stored_until:
                key = names.key(target)
                if isinstance(key, str) or not loop.start < key.start < loop.end:
                    self.changed.setdefault(key, target)
        if isinstance(loop, ForIn):
            self.changed[loop.variable] = loop.variable
        elif isinstance(loop, While) and isinstance(loop.setup, Declaration):
            self.changed[loop.setup.variables[0]] = loop.setup.variables[0]


@rule("captured-loop-variable", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        loops: dict[Node, _Loop] = {}
        for closure in module.all(Closure):
            if store := _store(module, closure):
                for read, changed in _stale_reads(module, closure, store, loops).values():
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


def _stale_reads(
    module: Module, closure: Closure, store: Node, loops: dict[Node, _Loop]
) -> dict[str, tuple[Name, Name | Variable]]:
    names = scopes(module)
    while isinstance(store, Index | Property):
        store = store.receiver
    found: dict[str, tuple[Name, Name | Variable]] = {}
    if not isinstance(store, Name):
        return found
    collection = names.key(store)
    for node in filter(_is_loop, module.ancestors(closure)):
        loop = loops[node] = loops.get(node) or _Loop(module, node)
        if collection in loop.run_inside or (isinstance(collection, Variable) and node.start < collection.start):
            break
        own = {collection}
        for name in walk(closure):
            if isinstance(name, Name) and (key := names.key(name)) in loop.changed and key not in own:
                own.add(key)
                if names.is_read(name):
                    found.setdefault(name.name, (name, loop.changed[key]))
    return found


def _is_loop(node: Node) -> bool:
    return isinstance(node, ForIn | While) or (isinstance(node, Call) and node.name in _ITERATORS)
