"""What steps read, set and do, and ways to rebuild a tree of them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

from cilint.ir import steps as ir
from cilint.ir.conditions import Condition, Equals, HasLabel, atoms
from cilint.ir.placement import Container, Dockerfile, Placement, Value
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
from cilint.ir.steps import Result, Step, Steps
from cilint.ir.text import Choice, Hole, Text
from cilint.jenkins.step_table import step_info
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.records import record

# GitLab has no result that a job can worsen and carry on, so two variables stand for it.
UNSTABLE, FAILED = "BUILD_UNSTABLE", "BUILD_FAILED"
RESULT_FLAGS = frozenset((UNSTABLE, FAILED))
MOST_CHOICES = 200  # in one text, as they would be written out
_REFERENCES: WeakKeyDictionary[Step | Text | Condition, tuple[Reference, ...]] = WeakKeyDictionary()
_TEST_THE_RESULT = ("success", "failure", "unstable", "unsuccessful")
_RECORDS = (Container, Dockerfile, Placement, ir.Credential)


@record
class Manual(ir.Block):
    """Stops the job, because the source at its span is not translated. Its body is written after that."""

    subject: Subject
    reason: str


def flag_for(result: Result | None) -> str | None:
    return None if result is Result.SUCCESS else UNSTABLE if result is Result.UNSTABLE else FAILED


def is_raised(flag: str) -> Condition:
    return Equals(Reference(Kind.RUNTIME, flag), "true")


def contents(value: object) -> Iterator[Text | Condition]:
    """The texts and conditions in a value, or in a step apart from the steps inside it."""
    if isinstance(value, Text | Condition):
        yield value
    elif isinstance(value, ir.Guard):
        yield value.condition
    elif isinstance(value, (Step, *_RECORDS)):
        yield from contents(vars(value))
    elif isinstance(value, dict):
        yield from contents(list(value.values()))
    elif type(value) in (list, tuple):
        assert isinstance(value, list | tuple)
        for item in value:
            if not isinstance(item, Step):
                yield from contents(item)


def references(value: object) -> tuple[Reference, ...]:
    """Each that a value or step reads, once. Texts share their parts, so the answers are remembered."""
    if not isinstance(value, Step | Text | Condition):
        return tuple(dict.fromkeys(reference for item in contents(value) for reference in references(item)))
    if value not in _REFERENCES:
        _REFERENCES[value] = tuple(dict.fromkeys(_direct_references(value)))
    return _REFERENCES[value]


def _direct_references(value: Step | Text | Condition) -> Iterator[Reference]:
    if isinstance(value, Step):
        yield from references(vars(value))
        if isinstance(value, ir.Loop) and value.parts:
            yield value.parts
    elif isinstance(value, Condition):
        for atom in atoms(value):
            yield from references(atom.name) if isinstance(atom, HasLabel) else subjects_of(atom)
    else:
        for piece in value.pieces:
            if isinstance(piece, Hole):
                yield piece.reference
            elif isinstance(piece, Choice):
                yield from references((piece.condition, piece.then, piece.otherwise))


def has_too_many_choices(text: Text) -> bool:
    pending, left = [text], MOST_CHOICES
    while pending and left >= 0:
        for piece in pending.pop().pieces:
            if isinstance(piece, Choice):
                pending += (piece.then, piece.otherwise)
                left -= 1
    return left < 0


def each(steps: Steps) -> Iterator[Step]:
    """Every step in written order."""
    pending = list(reversed(steps))
    while pending:
        yield (step := pending.pop())
        for block in reversed(step.blocks()):
            pending += reversed(block)


def shape(steps: Steps) -> tuple[Span, ...]:
    """Equal for steps that come from the same code."""
    return tuple(step.span for step in each(steps) if not step.blocks())


def reads(steps: Steps) -> Counter[str]:
    """How often each run-time value is read."""
    found: Counter[str] = Counter()
    for step in each(steps):
        for reference in references(step):
            if reference.kind is Kind.RUNTIME:
                found.update(RESULT_FLAGS if reference.name == RESULT.name else (reference.name,))
        if isinstance(step, ir.Post) and any(
            hook.outcome in _TEST_THE_RESULT and has_effect(hook.body) for hook in step.hooks
        ):
            found.update(RESULT_FLAGS)
    return found


def sets(steps: Steps) -> dict[str, bool]:
    """Each value that the steps may set, and whether it is an environment variable."""
    found: dict[str | None, bool] = {}
    for step in each(steps):
        if isinstance(step, ir.Assign):
            found[step.name] = step.environment
        elif isinstance(step, ir.Loop) and step.variable:
            found[step.variable] = False
        elif isinstance(step, ir.SetResult):
            found[flag_for(step.result)] = False
        elif isinstance(step, ir.Tolerate):
            found[flag_for(step.run_result)] = False
        elif isinstance(step, ir.Report) and step.sets_result:
            found[UNSTABLE] = False
        elif capture := getattr(step, "capture", None):
            found[capture.name] = False
    return {name: environment for name, environment in found.items() if name}


def only_tells(step: Step) -> bool:
    """Whether the step itself only notifies or decorates."""
    if not isinstance(step, ir.Action | ir.Wrapper):
        return isinstance(step, ir.Echo)
    if isinstance(step, ir.Action) and step.capture and step.capture.read:
        return False
    name = plugin_name(step)
    info = step_info(name)
    return bool(info and (info.notifies or info.decorates)) or name in table("steps")["only-tell"]


def plugin_name(step: ir.Action | ir.Wrapper) -> str:
    """The step's name or, for `step` and `wrap`, that of the class that it runs."""
    kind = plugin_arguments(step).get("$class")
    return kind.shown.rpartition(".")[2] if step.name in ("step", "wrap") and isinstance(kind, Text) else step.name


def plugin_arguments(step: ir.Action | ir.Wrapper) -> dict[str, Value]:
    inner = step.arguments.get("delegate") or step.arguments.get("target") or step.arguments.get("0")
    return inner if isinstance(inner, dict) else step.arguments


def publishes(step: Step) -> bool:
    """Whether the step is a plugin's that shows files as a report."""
    if not isinstance(step, ir.Action):
        return False
    info = step_info(plugin_name(step))
    return bool(info and info.publishes) or plugin_name(step) in table("steps")["publishers"]


def wipes(step: Step) -> bool:
    """Whether the step empties a directory."""
    if not isinstance(step, ir.Action) or plugin_arguments(step).get("patterns"):
        return False
    return plugin_name(step) in ("deleteDir", "cleanWs", "WsCleanup")


def acts(step: Step) -> bool:
    """Whether the step itself, apart from those inside it, could matter to anything but the log."""
    if isinstance(step, ir.Wrapper):
        return not step.known and not only_tells(step)
    if isinstance(step, ir.SetResult):
        return step.result is not Result.SUCCESS
    return isinstance(step, Manual) or not (isinstance(step, ir.Block | ir.Parallel) or only_tells(step))


def has_effect(steps: Steps) -> bool:
    return any(map(acts, each(steps)))


def works(step: Step) -> bool:
    """Whether the step does more than tell, set a value or tidy the workspace."""
    return acts(step) and not isinstance(step, ir.Assign) and not wipes(step)


def guarded_body(stage: ir.Stage) -> Steps:
    """What the stage does, as steps: its body, with its axes and inside its guards."""
    body = stage.body
    if stage.axes:
        body = (
            ir.WithEnvironment(
                stage.span, body, {axis: Text.of(value, stage.span) for axis, value in stage.axes.items()}
            ),
        )
    for guard in reversed(stage.guards):
        body = (ir.Branch(guard.span, body, guard.condition),)
    return body


def rebuild(steps: Steps, change: Callable[[Step], Steps]) -> Steps:
    """The steps with `change` applied to each, inner ones first."""
    return tuple(new for step in steps for new in change(_with_blocks(step, change)))


def without_steps(steps: Steps, dropped: Collection[Step]) -> Steps:
    """For steps that hold no others."""
    return rebuild(steps, lambda step: () if step in dropped else (step,)) if dropped else steps


def _with_blocks(step: Step, change: Callable[[Step], Steps]) -> Step:
    blocks = [rebuild(block, change) for block in step.blocks()]
    if tuple(blocks) == step.blocks():
        return step
    match step:
        case ir.Parallel():
            return replace(step, branches=tuple(branch for branch in blocks[0] if isinstance(branch, ir.Stage)))
        case ir.Branch():
            return replace(step, body=blocks[0], otherwise=blocks[1])
        case ir.Try():
            handlers = (replace(handler, body=body) for handler, body in zip(step.handlers, blocks[1:], strict=False))
            return replace(step, body=blocks[0], handlers=tuple(handlers), always=blocks[-1])
        case ir.Post():
            hooks = (replace(hook, body=body) for hook, body in zip(step.hooks, blocks[1:], strict=True))
            return replace(step, body=blocks[0], hooks=tuple(hooks))
    assert isinstance(step, ir.Block)
    return replace(step, body=blocks[0])
