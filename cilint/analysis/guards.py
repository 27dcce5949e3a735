"""Every test that a pipeline makes, with what is already known when it is made."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeVar

from cilint.ir import steps as ir
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Atom,
    Changed,
    Condition,
    Equals,
    Matches,
    Opaque,
    all_of,
    atoms,
    negate,
    parts,
    rewrite,
)
from cilint.ir.pipeline import Clause, Pipeline, Platform
from cilint.ir.references import EVENT, Kind
from cilint.ir.scenario import base_of, subjects_of
from cilint.ir.solver import Solver, World
from cilint.ir.solver.world import by_request
from cilint.ir.source import Span
from cilint.project.project import Project
from cilint.records import record

T = TypeVar("T")
MOST_ENCLOSING_TESTS = 50  # of the tests around one, the nearest that are taken into account
LARGEST_TEST = 200  # parts of one formula; a larger one is made of many variables' rules, and is not checked
_TESTING_STATEMENTS = ("if ", "if(", "switch", "case ", "assert")
_STEADY = (Kind.FACT, Kind.PARAMETER)


def solver_for(pipeline: Pipeline, _project: Project) -> Solver:
    """For `Context.analysis`, so that rules share one solver and its memory."""
    return Solver.for_pipeline(pipeline)


def is_checkable(condition: Condition) -> bool:
    return condition.size <= LARGEST_TEST or next(islice(parts(condition), LARGEST_TEST, None), None) is None


class Test(NamedTuple):
    condition: Condition
    span: Span
    enclosing: tuple[ir.Guard, ...] = ()  # what has been found to hold, within the same helper
    is_incidental: bool = False  # it guards only an `error`, or is no `if` but the choice between a value's cases


@record
class Guards:
    tests: list[Test]  # once for each distinct form that a matrix, loop or helper gives it
    rule_lists: list[tuple[Clause, ...]]
    # Knows the platform but not the choices: a test for "none of the choices" is caution, and no fault.
    solver: Solver
    with_choices: Solver

    def is_outside_choices(self, atom: Atom) -> bool:
        """Whether the atom asks for a value that a reference with a list of values never has."""
        if not isinstance(atom, Equals | Matches) or not self.with_choices.world.domain(base_of(atom.subject)):
            return False
        return not (isinstance(atom, Equals) and not atom.value) and not self.with_choices.possible(atom)

    def is_contradictory(self, condition: Condition) -> bool:
        """Whether its own parts rule one another out. A constant or an unknown event is another kind of fault."""
        if condition is FALSE or self.solver.possible(condition):
            return False
        return not any(EVENT in subjects_of(atom) and self.is_outside_choices(atom) for atom in atoms(condition))

    def conflict(self, among: Iterable[T], condition_of: Callable[[T], Condition], given: Condition = TRUE) -> list[T]:
        """As few of the parts as cannot hold together with `given`."""
        needed = list(among)
        for part in tuple(needed):
            rest = [other for other in needed if other is not part]
            if not self.solver.possible(all_of(given, *map(condition_of, rest))):
                needed = rest
        return needed


def guards_of(pipeline: Pipeline, _project: Project) -> Guards:
    rule_lists = list(dict.fromkeys(filter(None, (pipeline.rules, *(job.rules for job in pipeline.jobs)))))
    if pipeline.platform is Platform.JENKINS:
        tests = list(_in_flow((*pipeline.flow, *pipeline.unreached), ()))
        tests += _settled_arms(pipeline, tests)
    else:
        tests = [Test(rule.test, rule.span) for rules in rule_lists for rule in rules]
        tests += [Test(job.condition, job.guards[-1].span) for job in pipeline.jobs if job.guards and not job.rules]
    world = World.of(pipeline)
    platform_only = World(request_events=world.request_events, may_lack_ref=world.may_lack_ref)
    is_small = cache(is_checkable)
    # One that is too large counts as a use without a fault.
    tests = [test if is_small(test.condition) else Test(TRUE, test.span) for test in tests]
    rule_lists = [
        tuple(
            each if is_small(each.test) else each._replace(test=Opaque("", occurrence=hash(each.test)))
            for each in rules
        )
        for rules in rule_lists
    ]
    distinct = {(test.condition, test.span, *(guard.condition for guard in test.enclosing)): test for test in tests}
    return Guards(list(distinct.values()), rule_lists, Solver(platform_only), Solver(world))


def _in_flow(steps: ir.Steps, enclosing: tuple[ir.Guard, ...]) -> Iterator[Test]:
    pending = [(step, enclosing) for step in reversed(steps)]
    # A helper's tests come up again at each call.
    requested = cache(lambda condition, _span: rewrite(condition, by_request))
    written, knowing = cache(_written), cache(_with)
    while pending:
        step, known = pending.pop()
        if not (blocks := step.blocks()):
            continue
        inside = [() if isinstance(step, ir.Call) else known] * len(blocks)
        if isinstance(step, ir.Branch):
            condition = requested(step.condition, step.span)
            asserts = [type(each) for each in step.body if not isinstance(each, ir.Echo)] == [ir.Fail]
            # Where nobody wrote a test, such a branch is the evaluator's: the case in which a value is null.
            if not asserts or step.span.source.text.startswith(_TESTING_STATEMENTS, step.span.start):
                yield Test(condition, written(condition, step.span), known, asserts or not _is_an_if(step.span))
            inside = [
                knowing(known, condition, step.span),
                knowing(known, negate(condition), step.span) if step.otherwise else (),
            ]
        elif isinstance(step, ir.Stage) and step.guards:
            condition = rewrite(all_of(*(guard.condition for guard in step.guards)), by_request)
            first, last = step.guards[0].span, step.guards[-1].span
            span = first._replace(end=last.end) if first.source is last.source and first.start < last.end else first
            yield Test(condition, span, known)
            inside = [_with(known, condition, span)]
        for block, holding in reversed(list(zip(blocks, inside, strict=True))):
            pending += [(child, holding) for child in reversed(block)]


def _settled_arms(pipeline: Pipeline, in_flow: list[Test]) -> list[Test]:
    """Each `else if` that is not in the flow because the reader saw at once that an earlier arm covers it."""
    from cilint.groovy.nodes import If
    from cilint.jenkins.pipeline import JenkinsPipeline

    assert isinstance(pipeline, JenkinsPipeline)
    outcomes: dict[Span, set[Condition]] = {}
    for test in pipeline.observations.tests:
        outcomes.setdefault(test.operand.span, set()).add(test.outcome)
    in_sight = {atom.span for test in in_flow for atom in atoms(test.condition)}
    found = []
    for module in pipeline.modules:
        earlier: dict[object, tuple[ir.Guard, ...]] = {}
        for arm in module.all(If):
            known, span = earlier.get(arm, ()), module.span(arm.condition)
            if len(outcomes.get(span, ())) == 1:
                (condition,) = outcomes[span]
                if known and not any(atom.span in in_sight for atom in atoms(condition)):
                    found.append(Test(condition, span, known))
                known = _with(known, negate(condition), span)
            if arm.otherwise and len(arm.otherwise.statements) == 1:
                earlier[arm.otherwise.statements[0]] = known
    return found


def _is_an_if(span: Span) -> bool:
    return bool(re.search(r"\bif\s*\([\s(]*$", span.source.text[max(0, span.start - 80) : span.start]))


def _written(condition: Condition, step: Span) -> Span:
    """The first line of an `if`, or else where its first atom is."""
    end = step.source.text.find("\n", step.start, step.end)
    heading = step._replace(end=step.start + len(step.source.text[step.start : end].rstrip(" {"))) if end > 0 else step
    spans = [atom.span for atom in atoms(condition) if atom.span and step.contains(atom.span)]
    return spans[0] if spans and not heading.contains(spans[0]) else heading


def _with(known: tuple[ir.Guard, ...], condition: Condition, span: Span) -> tuple[ir.Guard, ...]:
    def unrelated(atom: Atom) -> Condition:
        """A step may change the answer before the next test is made."""
        subjects = subjects_of(atom)
        is_steady = isinstance(atom, Changed) or (subjects and all(subject.kind in _STEADY for subject in subjects))
        return atom if is_steady else Opaque(repr(atom), occurrence=-1 - span.start)

    if not is_checkable(condition):
        return known
    return (*known, ir.Guard(rewrite(condition, unrelated), _written(condition, span)))[-MOST_ENCLOSING_TESTS:]


def in_every_use(uses: Iterable[tuple[Span, T | None]]) -> Iterator[tuple[Span, T]]:
    """Each place that has a fault wherever it is used, with the first. One that some use needs is not at fault."""
    faults: dict[Span, T | None] = {}
    for span, fault in uses:
        faults[span] = None if fault is None else faults.get(span, fault)
    return ((span, fault) for span, fault in faults.items() if fault is not None)
