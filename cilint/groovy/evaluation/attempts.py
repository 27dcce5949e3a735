"""Recognises a `retry` that is written by hand, so that its work is read once and not once for each attempt."""

import re
from collections.abc import Hashable

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, all_of, negate
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Scenario


def only_tries_again(loop: ir.Steps, turns: list[ir.Steps]) -> bool:
    """Whether the first turn takes a machine, and the others only repeat it after it has caught a failure."""
    if len(turns) < 2 or not _machines(turns[0]) or not (flags := ir.handler_flags(turns[0])):
        return False
    all_well = Scenario({Reference(Kind.RUNTIME, flag): "false" for flag in flags})
    later = {machine for turn in turns[1:] for machine in _machines(turn)}
    around = [outer for step, outer in ir.walk(loop) if step in later]
    if len(around) != len(later) or not all(_is_skipped(outer, all_well) for outer in around):
        return False
    work = _work(turns[0])
    return bool(later) and all(_work(turn) <= work and _asks_no_more(turn, turns[0]) for turn in turns[1:])


def _machines(steps: ir.Steps) -> list[ir.OnMachine]:
    return [step for step, _ in ir.walk(steps) if isinstance(step, ir.OnMachine)]


def _is_skipped(outer: ir.Steps, scenario: Scenario) -> bool:
    tests = (
        negate(step.condition) if inner in step.otherwise else step.condition
        for step, inner in zip(outer, (*outer[1:], None), strict=True)
        if isinstance(step, ir.Branch) and (inner or not step.otherwise)
    )
    return scenario.reduce(all_of(*tests)) is FALSE


def _work(steps: ir.Steps) -> set[Hashable]:
    """Each step by its place, and a script by its text too, less the numbers that keep run-time values apart."""
    return {
        (type(step), step.span, *(re.sub(r"_\d+\}", "}", item.shown) for item in step.items))
        if isinstance(step, ir.Shell)
        else (type(step), step.span)
        for step, _ in ir.walk(steps)
        if not isinstance(step, ir.Branch | ir.Assign | ir.Echo | ir.Call)
    }


def _labels(steps: ir.Steps) -> set[str]:
    return {each.written.shown if each.written else "" for step in _machines(steps) for each in step.placements}


def _asks_no_more(turn: ir.Steps, first: ir.Steps) -> bool:
    """Whether the turn asks for the machines of the first, or for some of them."""
    earlier = _labels(first)
    return all(any(re.match(rf"{re.escape(each)}\s*(?:&&|$)", label) for each in earlier) for label in _labels(turn))
