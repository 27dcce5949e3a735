from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cilint.groovy.nodes import Assign, Call, ForIn, Module, Name, Variable, While, walk
from cilint.groovy.scopes import scopes
from cilint.ir import steps
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Source
from cilint.jenkins.cps import pauses, routine_of
from cilint.jenkins.helpers import is_directive
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


class _Window(NamedTuple):
    """A variable is set, the pipeline pauses, and then the variable is read."""

    write: Assign
    pause: Call
    read: Name


@rule("shared-parallel-variable", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    forks = [step for step, _ in steps.walk(pipeline.flow + pipeline.unreached) if isinstance(step, steps.Parallel)]
    windows = {module: found for module in pipeline.modules if forks and (found := module.analysis(_windows))}
    reported = set()
    for fork in forks if windows else ():
        branches_at: dict[tuple[Source, int], set[steps.Stage]] = defaultdict(set)
        for branch in fork.branches:
            for step, _ in steps.walk(branch.body):
                branches_at[step.span.source, step.span.start].add(branch)
        for module, by_name in windows.items():
            for name, candidates in by_name.items():
                reached = [window for window in candidates if (module.source, window.pause.start) in branches_at]
                branches = {each for window in reached for each in branches_at[module.source, window.pause.start]}
                several = len(branches) > 1 or _stands_for_many(fork, branches)
                if several and (module, name) not in reported and _values_differ(module, reached, fork):
                    reported.add((module, name))
                    yield _problem(module, reached[0])


def _stands_for_many(fork: steps.Parallel, branches: set[steps.Stage]) -> bool:
    """A loop over an unknown list is read once, and gives one branch whose name is not known."""
    return len(fork.branches) == 1 and any(branch.name.literal is None for branch in branches)


def _windows(module: Module) -> dict[str, list[_Window]]:
    names = scopes(module)
    found: dict[str, list[_Window]] = defaultdict(list)
    for name, uses in names.free.items():
        write = None
        for use in uses:
            if not names.is_read(use):
                write = names.assignment_to(use)
            elif write and isinstance(use, Name) and (pause := _pause_between(module, write, use)):
                found[name].append(_Window(write, pause, use))
                write = None
    return found


def _pause_between(module: Module, write: Assign, read: Name) -> Call | None:
    routine = routine_of(module, write, stages=True)
    owner = module.parents.get(module.parents.get(write, write))
    if isinstance(owner, Call) and is_directive(module, owner) and owner.name == "environment":
        return None
    if not routine or routine not in module.ancestors(read):
        return None
    for call in pauses(module).between(write.end, read.start):
        is_over = call.end <= read.start or (call.closure and call.closure.start < read.start)
        if is_over and routine_of(module, call) is routine_of(module, write) and call.name != "parallel":
            return call
    return None


def _values_differ(module: Module, windows: list[_Window], fork: steps.Parallel) -> bool:
    """Branches that may well all store the same value do no harm."""
    values = [window.write.value for window in windows]
    axes = {axis for branch in fork.branches for axis in branch.axes}
    names = scopes(module)
    return len(set(map(module.text, values))) > 1 or any(
        (isinstance(node, Call) and (node.name == "build" or node.argument("returnStatus") is not None))
        or getattr(node, "name", "") in (*axes, "it", "STAGE_NAME", "NODE_NAME", "WORKSPACE", "pwd")
        or (node in names.variables and _is_per_branch(module, names.variables[node]))
        for node in walk(values)
    )


def _is_per_branch(module: Module, variable: Variable) -> bool:
    is_local = routine_of(module, variable) is not None
    return is_local or any(
        isinstance(outer, ForIn | While) or getattr(outer, "name", "") == "each" for outer in module.ancestors(variable)
    )


def _problem(module: Module, window: _Window) -> Problem:
    return Problem(
        f"`{window.read.name}` is set without `def`, so parallel branches share it, and one can overwrite it while "
        "another waits for a step. Declare it with `def`.",
        module.span(window.write.target),
        (
            Related(module.name_span(window.pause), "other branches run during this step"),
            Related(module.span(window.read), "this may read another branch's value"),
        ),
    )
