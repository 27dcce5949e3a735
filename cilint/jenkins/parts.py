"""Cuts a pipeline's flow into parts, each of which runs on one machine and knows the steps around it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cilint.ir import steps as ir
from cilint.ir.conditions import negate
from cilint.ir.source import Span
from cilint.ir.steps import Guard, Step, Steps
from cilint.records import record

_NEED_NO_MACHINE = (ir.Echo, ir.Assign, ir.Fail, ir.SetResult, ir.Leave)
_BOUND_TO_A_MACHINE = (ir.InDirectory, ir.InContainer)
_SAID_BY_THE_GRAPH = (ir.Stage, ir.OnMachine, ir.Branch, ir.Try, ir.Post)


class Frame(NamedTuple):
    """A step around a part, and which of its `blocks()` holds the part."""

    step: Step
    block: int = 0

    @property
    def guards(self) -> tuple[Guard, ...]:
        step = self.step
        if isinstance(step, ir.Branch):
            return (Guard(negate(step.condition) if self.block else step.condition, step.span),)
        return step.guards if isinstance(step, ir.Stage) else ()

    @property
    def clause(self) -> str:
        """`catch`, `finally` or a `post` outcome if the part is in one of those, and otherwise empty."""
        step = self.step
        if self.block and isinstance(step, ir.Post):
            return step.hooks[self.block - 1].outcome
        if self.block and isinstance(step, ir.Try):
            return "finally" if self.block > len(step.handlers) else "catch"
        return ""


@record
class Part:
    steps: Steps
    frames: tuple[Frame, ...]  # outermost first
    after: tuple["Part", ...]

    @property
    def span(self) -> Span:
        return self.steps[0].span if self.steps else self.frames[-1].step.span

    @property
    def machine(self) -> ir.OnMachine | None:
        return next((step for step, _ in reversed(self.frames) if isinstance(step, ir.OnMachine)), None)

    @property
    def stages(self) -> list[ir.Stage]:
        return [step for step, _ in self.frames if isinstance(step, ir.Stage)]

    @property
    def guards(self) -> tuple[Guard, ...]:
        return tuple(guard for frame in self.frames for guard in frame.guards)

    @property
    def scoped_steps(self) -> Steps:
        """Its steps, inside a copy of each scope that applies to them."""
        steps, on_its_machine = self.steps, True
        for step, _ in reversed(self.frames):
            on_its_machine = on_its_machine and not isinstance(step, ir.OnMachine)
            applies = on_its_machine or not isinstance(step, _BOUND_TO_A_MACHINE)
            if applies and isinstance(step, ir.Block) and not isinstance(step, _SAID_BY_THE_GRAPH):
                steps = (replace(step, body=steps),)
        return steps


def needs_machine(steps: Steps) -> bool:
    return any(
        isinstance(step, _BOUND_TO_A_MACHINE) or not isinstance(step, (ir.Block, ir.Parallel, *_NEED_NO_MACHINE))
        for step, _ in ir.walk(steps)
    )


def split(flow: Steps, cuts: Callable[[Step], bool], is_light: Callable[[Steps], bool] | None = None) -> list[Part]:
    """The parts in order. A step that `cuts` shares no part with its neighbours; a machine always cuts.

    Work beside a lone machine moves onto it if it `is_light`, which by default is to need no machine.
    """
    splitter = _Splitter(cuts, is_light or (lambda steps: not needs_machine(steps)))
    splitter.sequence(flow, (), ())
    return splitter.parts


class _Splitter:
    def __init__(self, cuts: Callable[[Step], bool], is_light: Callable[[Steps], bool]) -> None:
        self.cuts = cuts
        self.is_light = is_light
        self.parts: list[Part] = []
        self.counts: dict[Step, int] = {}

    def is_cut(self, step: Step) -> bool:
        return isinstance(step, ir.OnMachine) or self.cuts(step)

    def count(self, steps: Steps) -> int:
        """How many cuts these steps are or hold."""
        for step in steps:
            if step not in self.counts:
                self.counts[step] = self.is_cut(step) + sum(map(self.count, step.blocks()))
        return sum(self.counts[step] for step in steps)

    def sequence(self, steps: Steps, frames: tuple[Frame, ...], after: tuple[Part, ...]) -> tuple[Part, ...]:
        """Adds the parts of a sequence, and returns those that end it."""
        loose: list[Step] = []
        for step in self.onto_lone_machine(steps):
            if self.count((step,)):
                after = self.step(step, frames, self.part(tuple(loose), frames, after) if loose else after)
                loose = []
            else:
                loose.append(step)
        return self.part(tuple(loose), frames, after) if loose else after

    def part(self, steps: Steps, frames: tuple[Frame, ...], after: tuple[Part, ...]) -> tuple[Part, ...]:
        self.parts.append(Part(steps, frames, after))
        return (self.parts[-1],)

    def step(self, step: Step, frames: tuple[Frame, ...], after: tuple[Part, ...]) -> tuple[Part, ...]:
        step = self.into_lone_stage(step)
        if isinstance(step, ir.Parallel):
            inner = (*frames, Frame(step))
            ends = [end for branch in step.branches for end in self.step(branch, inner, after)]
            return tuple(dict.fromkeys(ends)) or after
        if not isinstance(step, ir.Block):
            return self.part((step,), frames, after)
        if self.is_cut(step) and not step.body:
            return self.part((), (*frames, Frame(step)), after)
        for index, block in enumerate(step.blocks()):
            after = self.sequence(block, (*frames, Frame(step, index)), after)
        return after

    def onto_lone_machine(self, steps: Steps) -> Steps:
        """Turns `echo; node { work }` into `node { echo; work }`, so that a stage stays one part."""
        if self.count(steps) != 1 or not (path := self.path_to_cut(steps)) or not isinstance(path[-1], ir.OnMachine):
            return steps
        if not self.is_light(_spliced(steps, path, ())):
            return steps
        return (replace(path[-1], body=_spliced(steps, path, path[-1].body)),)

    def into_lone_stage(self, step: Step) -> Step:
        """Turns `try { stage { work } }` into `stage { try { work } }`, so that its handlers stay with it."""
        if not isinstance(step, ir.Try | ir.Post) or self.count((step,)) != 1 or len(step.body) != 1:
            return step
        stage = step.body[0]
        if isinstance(stage, ir.Stage) and self.cuts(stage) and not stage.guards:
            return replace(stage, body=(replace(step, body=stage.body),))
        return step

    def path_to_cut(self, steps: Steps) -> list[ir.Block]:
        """The blocks down to the only cut, if it is entered whenever the steps are, and otherwise none."""
        path: list[ir.Block] = []
        while not path or not self.is_cut(path[-1]):
            step = next((step for step in steps if self.count((step,))), None)
            if not isinstance(step, ir.Block) or isinstance(step, ir.Loop) or Frame(step).guards:
                return []
            if isinstance(step, ir.Wrapper) and not step.known:
                return []
            path.append(step)
            steps = step.body
        return path


def _spliced(steps: Steps, path: list[ir.Block], body: Steps) -> Steps:
    """The steps with `body` in place of the block at the end of the path."""
    head, *rest = path
    index = steps.index(head)
    middle = (replace(head, body=_spliced(head.body, rest, body)),) if rest else body
    return (*steps[:index], *middle, *steps[index + 1 :])
