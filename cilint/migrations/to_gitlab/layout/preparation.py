"""Passes over the whole flow that settle what GitLab has no way to ask at run time."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cilint.ir import steps as ir
from cilint.ir.conditions import Atom, Condition, Equals, Not, Opaque, atoms, constant, rewrite
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Pipeline, Setting
from cilint.ir.references import RESULT, Kind, Reference
from cilint.ir.steps import Guard, Result, Step, Steps
from cilint.ir.text import Text
from cilint.jenkins.parameters import literal_of
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_gitlab import hoisting
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.survey import (
    MOST_CHOICES,
    UNSTABLE,
    Manual,
    contents,
    each,
    has_too_many_choices,
    only_tells,
    plugin_arguments,
    rebuild,
    references,
    sets,
    without_steps,
)


class Preparation:
    def __init__(self, pipeline: Pipeline, account: Account) -> None:
        self.pipeline = pipeline
        self.account = account
        self.owners: dict[Step, list[str]] = {}  # the source jobs that each step belongs to
        for job in pipeline.jobs:
            for step in each(job.steps):
                self.owners.setdefault(step, []).append(job.name)

    def run(self) -> Steps:
        flow = self._changed(self.pipeline.flow, _within_limits)
        flow = self._changed(
            flow, lambda step: (_knowing_its_system(step, self.account) if isinstance(step, ir.OnMachine) else step,)
        )
        flow = self._changed(flow, self._simpler)
        flow = _without_idle_values(flow)
        flow = self._changed(flow, _copying_artifacts(flow, self.account))
        for setting in self.pipeline.settings:
            if setting.name == "checkoutToSubdirectory":
                flow = self._changed(flow, partial(_checking_out_into, setting))
            if setting.name == "skipStagesAfterUnstable":
                flow = _skipping_when_unstable(flow, Guard(Not(Equals(RESULT, Result.UNSTABLE.value)), setting.span))
        return flow

    def _changed(self, steps: Steps, change: Callable[[Step], Steps]) -> Steps:
        """As `rebuild`, with each new step belonging where the old one did."""

        def tracked(step: Step) -> Steps:
            found = change(step)
            for new in found if step in self.owners else ():
                self.owners.setdefault(new, self.owners[step])
            return found

        return rebuild(steps, tracked)

    def _simpler(self, step: Step) -> Steps:
        decorates = table("steps")["only-decorates"]
        if isinstance(step, ir.Unknown) and (re.search(decorates, step.span.text) or re.search(decorates, step.reason)):
            return (ir.Action(step.span, "buildDescription"),)
        if isinstance(step, ir.Wrapper) and step.name == "withDockerRegistry":
            return (replace(step, body=self._changed(step.body, lambda inner: (_in_registry(inner, step),))),)
        if not isinstance(step, ir.OnMachine):
            return (step,)
        workspace, body = hoisting.take(step.body, ir.Wrapper, lambda block, _: block.name == "ws")
        if workspace is None:
            return (step,)
        note = "The job runs in the runner's own directory, and not in the one that `ws` names."
        self.account.approximate(Subject.SETTING, workspace.span, note)
        return (replace(step, body=body),)


def _within_limits(step: Step) -> Steps:
    if isinstance(step, ir.OnMachine) or not any(
        isinstance(item, Text) and has_too_many_choices(item) for item in contents(step)
    ):
        return (step,)
    if isinstance(step, ir.Echo):
        return (replace(step, message=Text.unknown(step.message.span)),)
    inside = tuple(inner for block in step.blocks() for inner in block)
    return (Manual(step.span, inside, Subject.COMMAND, f"its text has more choices than the limit of {MOST_CHOICES}"),)


def _checking_out_into(setting: Setting, step: Step) -> Steps:
    if not isinstance(step, ir.OnMachine) or not step.checks_out:
        return (step,)
    span = setting.span
    folder = next((item for item in contents(setting.value) if isinstance(item, Text)), Text.unknown(span))
    checkout = ir.Action(span, "checkout", {"scm": Text.hole(Reference(Kind.UNKNOWN, "scm"), span)})
    return (replace(step, checks_out=False, body=(ir.InDirectory(span, (checkout,), folder), *step.body)),)


def _in_registry(step: Step, wrapper: ir.Wrapper) -> Step:
    """Inside `docker.withRegistry`, Jenkins pushes and pulls an image under the registry's name."""
    url = plugin_arguments(wrapper).get("url")
    if isinstance(step, ir.Action) and step.name.startswith("docker."):
        return replace(step, arguments={"registryUrl": url} | step.arguments)
    if isinstance(step, ir.InContainer):
        return replace(step, container=replace(step.container, settings={"registryUrl": url} | step.container.settings))
    return step


def _without_idle_values(flow: Steps) -> Steps:
    """Drops the values that only feed notifications, so that an unknown one among them is no manual work."""
    setters: dict[str, list[tuple[Step, Steps]]] = {}
    pending: list[tuple[Step, Steps]] = []
    for step, outer in ir.walk(flow):
        if isinstance(step, ir.Assign) and not step.environment:
            setters.setdefault(step.name, []).append((step, outer))
        elif isinstance(step, ir.Echo) or not (only_tells(step) or isinstance(step, ir.Branch | ir.Call)):
            pending.append((step, outer))
    used: set[Step] = set()
    while pending:
        step, outer = pending.pop()
        for user in (step, *reversed(outer)):
            if user in used:
                break
            used.add(user)
            pending += (setter for reference in references(user) for setter in setters.pop(reference.name, ()))
    return without_steps(flow, {step for idle in setters.values() for step, _ in idle})


def _copying_artifacts(flow: Steps, account: Account) -> Callable[[Step], Steps]:
    """`copyArtifacts` from the run's own archive is a stash in all but name."""

    def own_pattern(step: Step) -> str | None:
        if (
            not isinstance(step, ir.Action)
            or step.name != "copyArtifacts"
            or step.arguments.keys() & {"target", "flatten", "excludes"}
        ):
            return None
        shown = " ".join(item.shown for item in contents(step) if isinstance(item, Text))
        return literal_of(step.arguments.get("filter")) if "JOB_NAME" in shown and "BUILD_NUMBER" in shown else None

    def archived(step: Step) -> str | None:
        return (
            ",".join(path.shown for path in step.paths) if isinstance(step, ir.Archive) and not step.excludes else None
        )

    copied = {own_pattern(step) for step in each(flow)} & {archived(step) for step in each(flow)} - {None}

    def change(step: Step) -> Steps:
        pattern = own_pattern(step) or archived(step)
        if pattern not in copied:
            return (step,)
        name = Text.of(re.sub(r"[^\w.]+", "-", pattern or ""), step.span)
        if isinstance(step, ir.Archive):
            return (step, ir.Stash(step.span, name, step.paths, may_be_empty=True))
        account.approximate(
            Subject.COMMAND, step.span, "`copyArtifacts` from this run became the artifacts of an earlier job."
        )
        return (ir.Unstash(step.span, name),)

    return change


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
