"""What jobs hand to one another: stashes, workspaces, values and the build's result."""

import re
from collections.abc import Iterable

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, any_of, conjuncts
from cilint.ir.gpus import needs_gpu
from cilint.ir.pipeline import When
from cilint.ir.placement import Placement
from cilint.ir.steps import Step
from cilint.ir.text import Text
from cilint.jenkins.parts import Part, needs_machine
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import survey
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.layout.runners import docker_settings
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.script.files import STASHES
from cilint.migrations.to_gitlab.survey import (
    FAILED,
    RESULT_FLAGS,
    UNSTABLE,
    each,
    is_raised,
    wipes,
    without_steps,
    works,
)

WORKSPACE = "."
RESULT_JOB = "Result"
MOST_VERDICT_RULES = 3  # with more, the job always runs
_REMOVES_FILES = r"(?<![\w-])(?<!docker )(?:rm|mv|rmdir|del|\w*clean)\b|-delete\b"
_KEEP_FILES = (ir.Archive, ir.Report, ir.Stash)


def connect(units: list[Unit]) -> None:
    """Also appends the job that fails the pipeline, if a result has to wait for later jobs."""
    _share_workspaces(units)
    for unit in units:
        _drop_last_wipes(unit)
    _defer_results(units)
    _pass_values(units)
    _pass_stashes(units)
    for unit in units:
        _leave_in_place(unit)


def _share_workspaces(units: list[Unit]) -> None:
    on_machine: dict[Step, list[Unit]] = {}
    for unit in units:
        if (machine := unit.part.machine) and not unit.gate and needs_machine(tuple(filter(works, each(unit.steps)))):
            writers = [other for other in on_machine.setdefault(machine, []) if other in unit.earlier]
            on_machine[machine].append(unit)
            for other in writers:
                if any(map(_may_write, each(other.steps))):
                    other.hands_on = [WORKSPACE]
                    unit.sources.append(other)
                    note = (
                        "The workspace goes from job to job as an artifact, within GitLab's size limit. "
                        "What lies outside it, such as built images, does not, and deleted files come back."
                    )
                    unit.account.approximate(Subject.ARTIFACT, machine.span, note)


def _may_write(step: Step) -> bool:
    only_reads = isinstance(step, (*_KEEP_FILES, ir.Fail, ir.SetResult)) or (
        isinstance(step, ir.Action) and step.capture
    )
    return works(step) and not only_reads and not survey.publishes(step)


def _drop_last_wipes(unit: Unit) -> None:
    last: set[Step] = set()
    for step, outer in reversed(list(ir.walk(unit.steps))):
        if works(step) and not isinstance(step, ir.Fail | ir.SetResult):
            break
        if wipes(step) and not unit.hands_on and not any(isinstance(block, ir.Loop) for block in outer):
            last.add(step)
            unit.account.approximate(
                Subject.COMMAND, step.span, "The runner cleans the workspace before the next job, not after this one."
            )
    unit.steps = without_steps(unit.steps, last)


def _defer_results(units: list[Unit]) -> None:
    raising = [
        unit for unit in units if unit.when is not When.ON_FAILURE and survey.sets(unit.steps).keys() & RESULT_FLAGS
    ]
    for unit in raising:
        unit.may_warn = any(other.when is not When.ALWAYS for other in unit.later)
    deferring = [unit for unit in raising if unit.may_warn]
    if not deferring:
        return
    lightest = min(deferring, key=lambda unit: (unit.is_on_windows, bool(unit.placement and needs_gpu(unit.placement))))
    span, account = lightest.part.span, Account(lightest.account.ledger)
    conditions = dict.fromkeys(unit.condition for unit in deferring)
    flags = {flag for unit in deferring for flag in survey.sets(unit.steps)}
    steps = tuple(
        ir.Branch(span, (ir.Fail(span, Text.of(f"An earlier job {outcome}", span)),), is_raised(flag))
        for flag, outcome in ((FAILED, "failed"), (UNSTABLE, "left the build unstable"))
        if flag in flags
    )
    verdict = Unit(
        Part(steps, (), ()),
        steps,
        account,
        condition=any_of(*conditions) if len(conditions) <= MOST_VERDICT_RULES else TRUE,
        family=RESULT_JOB,
        earlier=set(units),
    )
    verdict.is_on_windows = lightest.is_on_windows
    if lightest.placement and not lightest.placement.pod:
        # With the same image it needs the same kind of runner, so that job can keep its `image`.
        span, label, container = lightest.placement.span, lightest.placement.label, lightest.placement.container
        is_plain = container and container.image and container.image.literal and docker_settings(container)
        verdict.placement = Placement(span, label, container=container if is_plain else None)
    for unit in units:
        unit.later.add(verdict)
    for unit in deferring:
        note = f"After a result that Jenkins carries on from, the job only warns, and the job `{RESULT_JOB}` fails."
        unit.account.approximate(Subject.FAILURE, unit.part.span, note)
    units.append(verdict)


def _pass_values(units: list[Unit]) -> None:
    reads = {unit: survey.reads(unit.steps).keys() for unit in units}
    readers: dict[str, list[Unit]] = {}
    for unit in units:
        for name in reads[unit]:
            readers.setdefault(name, []).append(unit)
    for unit in units:
        for name, environment in survey.sets(unit.steps).items() if unit.later and not unit.gate else ():
            if name in RESULT_FLAGS and not unit.may_warn:
                continue
            for reader in units if environment else readers.get(name, ()):
                if (
                    reader in unit.later
                    and not reader.gate
                    and (name in reads[reader] or (environment and _runs_commands(reader)))
                ):
                    unit.passes_on |= {name}
                    reader.sources.append(unit)
                    if environment:
                        note = f"`{name}` reaches later jobs in a dotenv report: one line, in which GitLab expands `$`."
                        reader.account.approximate(Subject.VARIABLE, unit.part.span, note)


def _runs_commands(unit: Unit) -> bool:
    return any(isinstance(step, ir.Shell | ir.BuildImage) for step in each(unit.steps))


def _pass_stashes(units: list[Unit]) -> None:
    stashes = {
        unit: found for unit in units if (found := [step for step in each(unit.steps) if isinstance(step, ir.Stash)])
    }
    users: dict[Unit, dict[Unit, list[ir.Unstash]]] = {unit: {} for unit in stashes}
    for unit in units:
        for step in each(unit.steps):
            for maker in stashes if isinstance(step, ir.Unstash) else ():
                assert isinstance(step, ir.Unstash)
                if (maker is unit or maker in unit.earlier) and any(
                    _may_be_same(step.name, stash.name) for stash in stashes[maker]
                ):
                    users[maker].setdefault(unit, []).append(step)
    makers = [step for by_unit in users.values() for steps in by_unit.values() for step in steps]
    for maker, by_unit in users.items():
        later = [unit for unit in by_unit if unit is not maker]
        for unit in later:
            unit.sources.append(maker)
        is_only_maker = all(makers.count(step) == 1 for steps in by_unit.values() for step in steps)
        if later and maker not in by_unit and is_only_maker and _can_move_as_artifacts(maker, stashes[maker], by_unit):
            maker.in_place.update(stashes[maker])
            for unit, steps in by_unit.items():
                unit.in_place.update(steps)
        elif later and WORKSPACE not in maker.hands_on:
            maker.hands_on.append(STASHES)


def _may_be_same(left: Text, right: Text) -> bool:
    return left.literal is None or right.literal is None or left.shown == right.shown


def _can_move_as_artifacts(maker: Unit, stashes: list[ir.Stash], users: dict[Unit, list[ir.Unstash]]) -> bool:
    """Whether the stashes are what the job ends with, and what each user begins with."""
    plain = all(
        not stash.excludes
        and stash.paths
        and all(re.fullmatch(r"(?!\*\*(/\*)?$)[\w*?/. +-]+", path.literal or "") for path in stash.paths)
        for stash in stashes
    )
    kept = {path.shown for step in each(maker.steps) if isinstance(step, ir.Archive) for path in step.paths}
    if not plain or maker.hands_on or not kept <= {path.shown for stash in stashes for path in stash.paths}:
        return False
    # Artifacts that are absent fail nothing, so each user must be sure that the stash was made.
    if not all({*conjuncts(maker.condition)} <= {*conjuncts(unit.condition)} for unit in users):
        return False
    own_guards = {
        guard.span for guard in maker.part.guards if {*conjuncts(guard.condition)} <= {*conjuncts(maker.condition)}
    }
    for step, outer in ir.walk(maker.steps):
        if isinstance(step, ir.Stash) and any(_may_skip(block) and block.span not in own_guards for block in outer):
            return False
    ends = _at_the_edge(reversed(list(ir.walk(maker.steps))), _KEEP_FILES)
    return ends >= set(stashes) and all(
        _at_the_edge(ir.walk(unit.steps), (ir.Unstash,)) >= set(steps)
        and {step.name.shown for step in steps} == {stash.name.shown for stash in stashes}
        for unit, steps in users.items()
    )


def _may_skip(block: Step) -> bool:
    return isinstance(block, ir.Branch | ir.Try | ir.Tolerate | ir.Loop) or (
        isinstance(block, ir.Stage) and bool(block.guards)
    )


def _at_the_edge(steps: Iterable[tuple[Step, ir.Steps]], kinds: tuple[type[Step], ...]) -> set[Step]:
    """The steps of these kinds that come before any other work, in the workspace's own directory."""
    found = set()
    for step, outer in steps:
        if isinstance(step, kinds) and not any(isinstance(block, ir.InDirectory) for block in outer):
            found.add(step)
        elif works(step) or wipes(step):
            break
    return found


def _leave_in_place(unit: Unit) -> None:
    """Files can wait where they are for the job's end, unless a later step may remove them."""
    steps = list(each(unit.steps))
    is_alone = (
        not unit.hands_on
        and sum(isinstance(step, ir.Archive | ir.Stash) or survey.publishes(step) for step in steps) == 1
    )
    for step in reversed(steps):
        if wipes(step) or (isinstance(step, ir.Shell) and re.search(_REMOVES_FILES, step.items[0].shown)):
            return
        if isinstance(step, ir.Report) or (isinstance(step, ir.Archive) and (is_alone or not step.excludes)):
            unit.in_place.add(step)
