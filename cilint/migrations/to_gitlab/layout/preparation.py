"""Passes over the whole flow that settle what GitLab has no way to ask at run time."""

import re
from dataclasses import replace

from cilint.ir import steps as ir
from cilint.ir.conditions import Atom, Condition, Equals, Not, Opaque, atoms, constant, rewrite
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Pipeline
from cilint.ir.references import RESULT
from cilint.ir.steps import Guard, Result, Step, Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.survey import (
    MOST_CHOICES,
    UNSTABLE,
    Manual,
    contents,
    each,
    has_too_many_choices,
    rebuild,
    sets,
)


def prepare(pipeline: Pipeline, account: Account) -> Steps:
    flow = rebuild(
        pipeline.flow, lambda step: (_knowing_its_system(step, account) if isinstance(step, ir.OnMachine) else step,)
    )
    flow = rebuild(flow, _within_limits)
    for setting in pipeline.settings:
        if setting.name == "skipStagesAfterUnstable":
            flow = _skipping_when_unstable(flow, Guard(Not(Equals(RESULT, Result.UNSTABLE.value)), setting.span))
    return flow


def _within_limits(step: Step) -> Steps:
    if isinstance(step, ir.OnMachine) or not any(
        isinstance(item, Text) and has_too_many_choices(item) for item in contents(step)
    ):
        return (step,)
    if isinstance(step, ir.Echo):
        return (replace(step, message=Text.unknown(step.message.span)),)
    inside = tuple(inner for block in step.blocks() for inner in block)
    return (Manual(step.span, inside, Subject.COMMAND, f"its text has more choices than the limit of {MOST_CHOICES}"),)


def is_windows(machine: ir.OnMachine) -> bool:
    return all(re.search(r"(?i)(?<![a-z!])(win|msvc)", show_label(placement.label)) for placement in machine.placements)


def _knowing_its_system(machine: ir.OnMachine, account: Account) -> Step:
    """Answers `isUnix()` by the machine's label, since a job's script is for one kind of shell."""
    is_unix = not is_windows(machine)

    def answer(atom: Atom) -> Condition:
        return constant(is_unix) if isinstance(atom, Opaque) and atom.code.endswith("isUnix()") else atom

    def choose(step: Step) -> Steps:
        if not isinstance(step, ir.Branch) or all(answer(atom) is atom for atom in atoms(step.condition)):
            return (step,)
        system = "a Unix shell" if is_unix else "Windows"
        account.setup(
            Subject.GUARD,
            step.span,
            f"Only the side of `isUnix()` for {system} is kept, so the runner must have {system}.",
        )
        condition = rewrite(step.condition, answer)
        if condition in (constant(True), constant(False)):
            for dropped in step.otherwise if condition is constant(True) else step.body:
                account.setup(
                    Subject.COMMAND,
                    dropped.span,
                    f"Only the side of `isUnix()` for {system} is kept, so the runner must have {system}.",
                )
            return step.body if condition is constant(True) else step.otherwise
        return (replace(step, condition=condition),)

    return replace(machine, body=rebuild(machine.body, choose))


def _skipping_when_unstable(flow: Steps, guard: Guard) -> Steps:
    steps = list(each(flow))
    first = next(
        (index for index, step in enumerate(steps) if not step.blocks() and sets((step,)).keys() & {UNSTABLE}), None
    )
    tolerant = (
        index
        for index, step in enumerate(steps)
        if isinstance(step, ir.Tolerate) and step.run_result is Result.UNSTABLE
    )
    start = min([*tolerant, len(steps) if first is None else first])
    later = {step.span for step in steps[start:] if isinstance(step, ir.Stage)}
    return rebuild(
        flow,
        lambda step: (
            replace(step, guards=(*step.guards, guard)) if isinstance(step, ir.Stage) and step.span in later else step,
        ),
    )
