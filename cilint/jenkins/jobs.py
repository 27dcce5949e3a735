"""Derives the graph of jobs from a Jenkins pipeline's flow."""

from collections import Counter

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Equals, Opaque, all_of
from cilint.ir.pipeline import Job, Origin, Pipeline, Start, When
from cilint.ir.references import RESULT
from cilint.ir.steps import Guard, Result, Steps
from cilint.ir.text import Choice, Text
from cilint.jenkins.parts import Frame, Part, needs_machine, split

OUTSIDE_STAGES = "pipeline"
# When a `catch`, `finally` or `post` clause starts. Those that are not listed test the result in a guard.
CLAUSE_STARTS = {
    "catch": When.ON_FAILURE,
    "failure": When.ON_FAILURE,
    "unsuccessful": When.ON_FAILURE,
    "success": When.ON_SUCCESS,
    "finally": When.ALWAYS,
    "always": When.ALWAYS,
    "cleanup": When.ALWAYS,
}
_CLAUSE_RESULTS = {"unstable": Result.UNSTABLE, "aborted": Result.ABORTED, "notBuilt": Result.NOT_BUILT}


def build_jobs(pipeline: Pipeline) -> list[Job]:
    """Sets and returns `pipeline.jobs`: one for each leaf stage and matrix cell, and for the work between stages."""
    parts = split(pipeline.flow, lambda step: isinstance(step, ir.Stage))
    names = name_parts([part for part in parts if not only_assigns(part)])
    order = _Order(names)
    workspaces: dict[ir.OnMachine, int] = {}
    assigned: dict[str, Text] = {}
    pipeline.jobs = []
    for part in parts:
        after = order.before(part)
        if part in names:
            job = _job(part, names[part], assigned | pipeline.variables)
            job.after = after
            if machine := part.machine:
                job.placements = machine.placements
                job.checks_out = machine.checks_out
                job.workspace = workspaces.setdefault(machine, len(workspaces))
            pipeline.jobs.append(job)
        _note_assignments(part, assigned)
    return pipeline.jobs


def _job(part: Part, name: str, variables: dict[str, Text]) -> Job:
    stages = part.stages
    axes: dict[str, str] = {}
    for step, _ in part.frames:
        if isinstance(step, ir.WithEnvironment):
            variables |= step.variables
        elif isinstance(step, ir.Stage):
            axes |= step.axes
            variables |= {axis: Text.of(value, step.name.span) for axis, value in step.axes.items()}
    steps = part.steps
    while len(steps) == 1 and isinstance(scope := steps[0], ir.Block) and not isinstance(scope, ir.Branch):
        if isinstance(scope, ir.WithEnvironment):
            variables |= scope.variables
        steps = scope.body
    clause = _clause(part)
    is_stage = bool(stages) and not clause
    calls = [step for step, _ in reversed(part.frames) if isinstance(step, ir.Call)]
    return Job(
        name,
        stages[-1].name.span if is_stage else part.span,
        part.scoped_steps,
        guards=(*part.guards, *(guard for frame in part.frames for guard in _result_guards(frame))),
        starts=(Start(when=start_of(part), allow_failure=any(map(swallows, part.frames))),),
        variables=variables,
        path=tuple(stage.name.shown for stage in (stages[:-1] if is_stage else stages)),
        checks_out=False,
        family=_base_name(part) if axes else "",
        axes=axes,
        origins=tuple(Origin(call.name, call.definition) for call in calls),
        comment=stages[-1].comment if is_stage else "",
    )


def only_assigns(part: Part) -> bool:
    """Whether the part does no more than set values between stages, which later jobs carry as their variables."""
    if not part.steps or (part.frames and _is_leaf(part)):
        return False
    return all(isinstance(step, ir.Assign | ir.Branch | ir.Call) for step, _ in ir.walk(part.steps))


def _is_leaf(part: Part) -> bool:
    """Whether the part is all that its stage holds."""
    for step, _ in reversed(part.frames):
        if not isinstance(step, ir.Block) or (len(step.body) != 1 and step.body != part.steps):
            return False
        if isinstance(step, ir.Stage):
            return not _clause(part)
    return False


def start_of(part: Part) -> When:
    """How the work before it must have ended."""
    starts = {CLAUSE_STARTS.get(frame.clause, When.ALWAYS) for frame in part.frames if frame.clause}
    return next((when for when in (When.ON_FAILURE, When.ON_SUCCESS, When.ALWAYS) if when in starts), When.ON_SUCCESS)


def swallows(frame: Frame) -> bool:
    """Whether the frame is the body of a `try` whose failure leaves the run green."""
    step = frame.step
    return not frame.block and isinstance(step, ir.Try) and any(not _fails(handler.body) for handler in step.handlers)


def _fails(steps: Steps) -> bool:
    return any(
        isinstance(step, ir.Fail) or (isinstance(step, ir.SetResult) and step.result is not Result.SUCCESS)
        for step, _ in ir.walk(steps)
    )


def _result_guards(frame: Frame) -> tuple[Guard, ...]:
    if not frame.clause or frame.clause in CLAUSE_STARTS or not isinstance(frame.step, ir.Post):
        return ()
    span = frame.step.hooks[frame.block - 1].span
    result = _CLAUSE_RESULTS.get(frame.clause)
    return (Guard(Equals(RESULT, result.value, span) if result else Opaque(f"post {frame.clause}", span), span),)


def _note_assignments(part: Part, assigned: dict[str, Text]) -> None:
    pending = [(step, all_of(*(guard.condition for guard in part.guards))) for step in reversed(part.steps)]
    while pending:
        step, condition = pending.pop()
        if isinstance(step, ir.Assign) and step.environment:
            before = assigned.get(step.name, Text((), step.span))
            choice = Text((Choice(condition, step.value, before, step.span),), step.span)
            assigned[step.name] = step.value if condition is TRUE else choice
        for index, block in reversed(list(enumerate(step.blocks()))):
            inner = all_of(condition, *(guard.condition for guard in Frame(step, index).guards))
            pending.extend((child, inner) for child in reversed(block))


class _Order:
    """Names the jobs before each part, looking through parts that are not jobs."""

    def __init__(self, names: dict[Part, str]) -> None:
        self.names = names
        self.found: dict[int, tuple[str, ...]] = {}  # parallel branches share one `after`

    def before(self, part: Part) -> tuple[str, ...]:
        if id(part.after) not in self.found:
            groups = ((self.names[other],) if other in self.names else self.before(other) for other in part.after)
            self.found[id(part.after)] = tuple(dict.fromkeys(name for group in groups for name in group))
        return self.found[id(part.after)]


def _clause(part: Part) -> str:
    """The `catch`, `finally` or `post` outcome that holds the part, inside its nearest stage."""
    for frame in reversed(part.frames):
        if frame.clause or isinstance(frame.step, ir.Stage):
            return frame.clause
    return ""


def _base_name(part: Part) -> str:
    named = [stage.name.shown for stage in part.stages if not stage.axes]
    clause = _clause(part)
    if clause and clause not in ("catch", "finally"):
        clause = f"post {clause}"
    return " ".join([*named[-1:], *filter(None, [clause])]) or OUTSIDE_STAGES


def name_parts(parts: list[Part]) -> dict[Part, str]:
    """Each stage's name, with its matrix cell, the stages around it or a number where that tells two apart."""
    names = {}
    for part in parts:
        cell = [value for stage in part.stages for value in stage.axes.values()]
        names[part] = f"{_base_name(part)} [{', '.join(cell)}]" if cell else _base_name(part)
    outer = {part: [stage.name.shown for stage in part.stages if not stage.axes][:-1] for part in parts}
    places = Counter(name for name, _ in {(names[part], tuple(outer[part])) for part in parts})
    names = {part: " / ".join([*outer[part], name]) if places[name] > 1 else name for part, name in names.items()}
    taken = set(names.values())
    uses: Counter[str] = Counter()
    # Of the parts of one stage, the first that does real work keeps the name.
    repeated = Counter(names.values())
    for part in sorted((part for part in parts if repeated[names[part]] > 1), key=lambda p: not needs_machine(p.steps)):
        name = names[part]
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            names[part] = f"{name} ({uses[name]})"
    return names
