"""Where Jenkins may pause a pipeline and save its variables, and which code is exempt from that."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Closure, Method, Module, Name, Node
from cilint.groovy.scopes import scopes
from cilint.jenkins.helpers import file_helpers
from cilint.jenkins.step_table import STEP_NAMES

_RETURN_AT_ONCE = frozenset(("echo", "error", "script", "isUnix", "pwd", "getContext", "unstable", "milestone"))
_HOLD_THE_SCRIPT = ("this", "script", "steps")


def is_non_cps(method: Method) -> bool:
    return any(annotation.name.endswith("NonCPS") for annotation in method.annotations)


def in_non_cps(module: Module, node: Node) -> bool:
    return any(isinstance(outer, Method) and is_non_cps(outer) for outer in module.ancestors(node))


def routine_of(module: Module, node: Node, stages: bool = False) -> Node | None:
    """The method or closure that runs the node when it is called. A block after a call runs at once, so is not one."""
    for outer in module.ancestors(node):
        if isinstance(outer, Closure):
            call = module.parents.get(outer)
            if not (isinstance(call, Call) and call.closure is outer) or (stages and call.name == "stage"):
                return outer
        elif isinstance(outer, Method):
            return outer
    return None


class Pauses:
    """The calls in one file at which the pipeline may pause: steps, and helpers that reach one."""

    def __init__(self, module: Module) -> None:
        names, methods = scopes(module), file_helpers(module).methods
        pending = [call for call in module.all(Call) if self._is_step(module, call)]
        self.calls = set(pending)
        reached: set[str] = set()
        callers: dict[str, list[Call]] = defaultdict(list)
        for name in methods:
            callers[name] = [use for use in names.uses_of(name) if isinstance(use, Call)]
        while pending:
            owner = names.definition_at(pending.pop())
            if isinstance(owner, Method) and owner.name not in reached and not is_non_cps(owner):
                reached.add(owner.name)
                self.calls.update(callers[owner.name])
                pending += callers[owner.name]
        self._in_order = sorted(self.calls, key=lambda call: call.start)

    @staticmethod
    def _is_step(module: Module, call: Call) -> bool:
        if call.name not in STEP_NAMES or call.name in _RETURN_AT_ONCE:
            return False
        if call.receiver:
            return isinstance(call.receiver, Name) and call.receiver.name in _HOLD_THE_SCRIPT
        return call not in scopes(module).variables and call.name not in file_helpers(module).methods

    def between(self, start: int, end: int) -> Iterator[Call]:
        """Those that start in the range, in written order."""
        calls = self._in_order
        for index in range(bisect_left(calls, start, key=lambda call: call.start), len(calls)):
            if calls[index].start >= end:
                return
            yield calls[index]


def pauses(module: Module) -> Pauses:
    return module.analysis(Pauses)
