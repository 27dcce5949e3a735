"""Turns the parts of a flow into jobs, each with its machine, its condition and the jobs before it."""

from dataclasses import replace
from itertools import filterfalse

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of
from cilint.ir.pipeline import Pipeline, When
from cilint.ir.placement import Placement
from cilint.ir.solver import Solver
from cilint.ir.steps import Step, Steps
from cilint.jenkins.parts import Frame, Part
from cilint.migrations.ledger import Ledger, Subject
from cilint.migrations.to_gitlab import survey
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.layout.crossing import Crossing, is_gate, marks_arrival
from cilint.migrations.to_gitlab.layout.cutting import cut, pod_container
from cilint.migrations.to_gitlab.layout.preparation import Preparation, is_windows
from cilint.migrations.to_gitlab.layout.rules import at_creation
from cilint.migrations.to_gitlab.layout.tags import alternatives
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import Names
from cilint.migrations.to_gitlab.script.checkouts import is_plain_checkout
from cilint.migrations.to_gitlab.survey import Manual, each, only_tells, rebuild, wipes, works

_OF_WINDOWS = frozenset((ir.Dialect.BATCH, ir.Dialect.POWERSHELL))


class Planner:
    def __init__(self, pipeline: Pipeline, names: Names, solver: Solver, ledger: Ledger) -> None:
        self.names = names
        self.solver = solver
        self.ledger = ledger
        self.whole = pipeline.source.span(0, len(pipeline.source.text))
        preparation = Preparation(pipeline, Account(ledger))
        self.flow = preparation.run()
        self.owners = preparation.owners
        self.checked_out: dict[Step, bool] = {}  # for each machine in use so far, whether it has the sources
        self.is_used: set[Step] = set()

    def units(self) -> list[Unit]:
        parts = cut(self.flow)
        crossing = Crossing(parts)
        set_by_jobs = {name for part in crossing.working for name in survey.sets(part.steps)}
        found: dict[Part, list[Unit]] = {}
        earlier: dict[Part, set[Unit]] = {}
        replayed: dict[Part, Steps] = {}  # the assignments between jobs, which each later job repeats
        for part in parts:
            earlier[part] = {unit for before in part.after for unit in (*earlier[before], *found[before])}
            inherited = tuple(dict.fromkeys(step for before in part.after for step in replayed[before]))
            account = Account(
                self.ledger, tuple(name for step in each(part.steps) for name in self.owners.get(step, ()))
            )
            found[part], replayed[part] = [], inherited
            for when, steps in crossing.variants(part, account):
                steps = self._without_first_checkout(part, steps, account)
                if (
                    when is When.ON_SUCCESS
                    and _can_be_replayed(steps, set_by_jobs)
                    and not _holds_a_machine_alone(part)
                ):
                    replayed[part] += _assignments(steps)
                    _account_for_idle(part, account)
                elif (
                    any(map(works, each(steps)))
                    or survey.sets(steps)
                    or (_holds_a_machine_alone(part) and when is When.ON_SUCCESS)
                ):
                    found[part] += self._placed(Unit(part, steps, account, when, earlier=set(earlier[part])), inherited)
                else:
                    _account_for_idle(part, account)
        units = [unit for part in parts for unit in found[part]]
        used = {unit.part.machine for unit in units}
        for machine in dict.fromkeys(frame.step for part in parts for frame in part.frames):
            if isinstance(machine, ir.OnMachine) and machine not in used:
                note = "An agent that only held the run, while others did the work, has no job."
                Account(self.ledger).exact(Subject.LABEL, machine.placements[0].span, note)
        units = units or [self._only_unit(self.flow)]
        for unit in units:
            for before in unit.earlier:
                before.later.add(unit)
        return units

    def _only_unit(self, flow: Steps) -> Unit:
        """GitLab refuses a file without a job."""
        if not any(isinstance(step, ir.Echo) for step in each(flow)):
            flow = (Manual(self.whole, (), Subject.COMMAND, "the file runs nothing by itself"),)
        return Unit(
            Part(flow, (), ()),
            flow,
            Account(self.ledger, tuple(name for names in self.owners.values() for name in names)),
        )

    def _without_first_checkout(self, part: Part, steps: Steps, account: Account) -> Steps:
        """A runner begins with a clean checkout, so the steps that begin by making one can go."""
        machine = part.machine
        if machine is None:
            return steps
        state = self.checked_out.setdefault(machine, machine.checks_out)
        if machine in self.is_used:
            return steps
        leading: list[Step] = []
        for step, outer in ir.walk(steps):
            is_elsewhere = any(isinstance(block, ir.InDirectory | ir.Loop) for block in outer)
            if not is_elsewhere and (is_plain_checkout(step) or wipes(step)):
                leading.append(step)
            elif works(step) and not isinstance(step, ir.Fail | ir.SetResult):
                self.is_used.add(machine)
                break
        while leading and wipes(leading[-1]):
            leading.pop()
        for step in leading:
            account.exact(Subject.COMMAND, step.span, "The runner makes a clean checkout.")
        self.checked_out[machine] = state or bool(leading)
        return survey.without_steps(steps, leading)

    def _placed(self, unit: Unit, inherited: Steps) -> list[Unit]:
        """One unit for each machine that its work may be sent to."""
        part, machine = unit.part, unit.part.machine
        guard = all_of(*(guard.condition for guard in part.guards))
        active = self._active(unit.steps) if survey.has_effect(unit.steps) else TRUE
        unit.condition = at_creation(self.solver.simplify(at_creation(all_of(guard, active), self.names)), self.names)
        if is_gate(part):
            # It needs a machine only to fail on, if it turns out to be manual work.
            unit.placement = Placement(machine.span, machine.placements[0].label) if machine else None
            return [self._gate(unit)]
        unit.steps = (*inherited, *unit.steps)
        if machine is None:
            return [unit]
        unit.checks_out = self.checked_out[machine]
        dialects = {step.dialect for step in each(unit.steps) if isinstance(step, ir.Shell)}
        unit.is_on_windows = bool(dialects & _OF_WINDOWS) or (is_windows(machine) and dialects <= {ir.Dialect.PWSH})
        entered = [
            name
            for step in (*(frame.step for frame in part.frames), *each(part.steps))
            if (name := pod_container(step))
        ]
        unit.pod_container = entered[-1] if entered else ""
        placements = [each for placement in machine.placements for each in alternatives(placement, self.names)]
        if len(placements) > len(machine.placements):
            note = "A parameter in a label can hold an expression, so each of its known values has a job of its own."
            unit.account.approximate(Subject.LABEL, machine.placements[0].span, note)
        possible = [
            each for each in placements if self.solver.possible(all_of(unit.condition, each.when))
        ] or placements[:1]
        if len(possible) == 1:
            return [replace(unit, placement=possible[0])]
        return self._each_placement(unit, possible, machine)

    def _each_placement(self, unit: Unit, placements: list[Placement], machine: ir.OnMachine) -> list[Unit]:
        same: dict[object, Placement] = {}
        for placement in placements:
            key = (placement.label, placement.container, placement.pod)
            same[key] = replace(placement, when=any_of(same[key].when, placement.when)) if key in same else placement
        if len(same) == 1:
            return [replace(unit, placement=placements[0])]
        units = []
        for placement in same.values():
            condition = self.solver.simplify(
                all_of(unit.condition, self.solver.simplify(placement.when, unit.condition))
            )
            if at_creation(condition, self.names) != condition:
                manual = Manual(
                    machine.placements[0].span,
                    unit.steps,
                    Subject.LABEL,
                    "its machine is chosen at run time, and a job's tags are fixed when the pipeline is created",
                )
                return [replace(unit, steps=(manual,))]
            units.append(
                replace(
                    unit,
                    placement=placement,
                    condition=condition,
                    earlier=set(unit.earlier),
                    later=set(),
                    sources=[],
                    hands_on=[],
                    in_place=set(),
                )
            )
        return units

    def _gate(self, unit: Unit) -> Unit:
        """A job without a script cannot test anything, so its guards must all be rules."""
        steps = unit.steps
        while len(steps) == 1 and isinstance(branch := steps[0], ir.Branch):
            if unit.condition is FALSE or self.solver.implies(unit.condition, branch.condition):
                unit.account.exact(Subject.GUARD, branch.span)
            elif isinstance(unit.part.steps[0], ir.Approval):
                unit.account.approximate(
                    Subject.GUARD, branch.span, "The approval is asked for whatever this test finds at run time."
                )
            else:
                return unit
            steps = branch.body
        return replace(unit, steps=steps)

    def _active(self, steps: Steps) -> Condition:
        """When any of the steps does something."""
        found: list[Condition] = []
        for step in filterfalse(marks_arrival, steps):
            if not step.blocks() or isinstance(step, Manual) or works(step):
                found.append(TRUE if (survey.acts(step) and not wipes(step)) or isinstance(step, ir.Echo) else FALSE)
                continue
            for index, block in enumerate(step.blocks()):
                guards = (at_creation(guard.condition, self.names) for guard in Frame(step, index).guards)
                found.append(all_of(*guards, self._active(block)))
        return any_of(*found)


def _holds_a_machine_alone(part: Part) -> bool:
    """Whether the part is all that a machine was taken for, so that its job keeps the label even if it only talks."""
    machine = part.machine
    return machine is not None and sum(not step.blocks() for step in each(machine.body)) == sum(
        not step.blocks() for step in each(part.steps)
    )


def _can_be_replayed(steps: Steps, set_by_jobs: set[str]) -> bool:
    changed = survey.sets(steps).keys()
    is_constant = survey.reads(steps).keys() <= changed and not changed & set_by_jobs
    return is_constant and not any(map(works, each(steps)))


def _assignments(steps: Steps) -> Steps:
    def keep(step: Step) -> Steps:
        if isinstance(step, ir.Assign) or (isinstance(step, ir.Branch | ir.Stage) and survey.sets((step,))):
            return (step,)
        return tuple(inner for block in step.blocks() for inner in block)

    return rebuild(steps, keep)


def _account_for_idle(part: Part, account: Account) -> None:
    for step in each(part.steps):
        if only_tells(step) or wipes(step):
            account.approximate(
                Subject.COMMAND, step.span, "Steps between jobs that only notify, decorate or tidy up are left out."
            )
        elif isinstance(step, ir.Fail | ir.SetResult):
            account.exact(Subject.FAILURE, step.span, "The job that failed has failed the pipeline.")
