"""Takes out of a job's steps the blocks that cover all of its work, which keywords can then say."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from cilint.ir import steps as ir
from cilint.ir.steps import Step, Steps
from cilint.migrations.to_gitlab.survey import Manual, each, only_tells, publishes, rebuild, works

B = TypeVar("B", bound=ir.Block)


def _is_busy(steps: Steps) -> bool:
    """Whether the steps run anything. Collecting files works the same outside a container or a time limit."""
    passive = (ir.Archive, ir.Report, ir.Stash, ir.Unstash, ir.SetResult, ir.Fail)
    return any(works(step) and not isinstance(step, passive) and not publishes(step) for step in each(steps))


def covering(steps: Steps) -> list[ir.Block]:
    """The blocks that hold all the commands, outermost first."""
    found: list[ir.Block] = []
    while True:
        busy = [step for step in steps if _is_busy((step,))] or [
            step for step in steps if not only_tells(step) or step.blocks()
        ]
        if len(busy) != 1 or not isinstance(block := busy[0], ir.Block) or isinstance(block, ir.Loop | Manual):
            return found
        if any(map(_is_busy, block.blocks()[1:])):
            return found
        found.append(block)
        steps = block.body


def take(steps: Steps, kind: type[B], fits: Callable[[B, list[ir.Block]], bool]) -> tuple[B | None, Steps]:
    """The outermost such block that `fits`, given those around it, and the steps with its body in its place."""
    path = covering(steps)
    for index, block in enumerate(path):
        if isinstance(block, kind) and fits(block, path[:index]):
            return block, substitute(steps, block, block.body)
    return None, steps


def substitute(steps: Steps, old: Step, new: Steps) -> Steps:
    """For a block that is covering."""
    return tuple(
        inner
        for step in steps
        for inner in (
            new
            if step is old
            else (replace(step, body=substitute(step.body, old, new)),)
            if isinstance(step, ir.Block) and old in each(step.body)
            else (step,)
        )
    )


def without(steps: Steps, dropped: Callable[[Step], bool]) -> Steps:
    """The steps with the body of each such block in its place."""
    return rebuild(steps, lambda step: step.body if isinstance(step, ir.Block) and dropped(step) else (step,))
