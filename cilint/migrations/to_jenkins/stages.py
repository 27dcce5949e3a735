"""Arranges the units as stages: Declarative ones or, if one method cannot hold them, Scripted ones in functions."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cilint.ir.conditions import Condition, all_of, conjuncts, negate
from cilint.migrations.to_jenkins import matrices
from cilint.migrations.to_jenkins.code import (
    Argument,
    Assignment,
    Call,
    Clause,
    Code,
    Comment,
    Statement,
    Statements,
    around,
    call,
    string,
    walk,
)
from cilint.migrations.to_jenkins.environment import axes_of
from cilint.migrations.to_jenkins.guards import LONGEST_INLINE, Guards
from cilint.migrations.to_jenkins.layout import Chain, Phase, Unit
from cilint.migrations.to_jenkins.naming import Names, common_start, owner
from cilint.migrations.to_jenkins.printing import INDENT, quote
from cilint.migrations.to_jenkins.sharing import Functions

# The JVM allows a method 64 KiB, and Jenkins compiles all of `pipeline { }` into one.
MOST_DECLARED_STAGES = 50
MOST_STAGES_IN_A_FUNCTION = 40


def stage(name: str, condition: str, *contents: Statement) -> Clause:
    guard = (Clause("when", (Clause("expression", (Code(condition),)),)),) if condition else ()
    return Clause(f"stage({quote(name)})", (*guard, *contents))


def needs_script(body: Statements) -> bool:
    """Declarative takes only calls as steps, and no closure's parameter, which `withServices` passes."""
    return not all(
        isinstance(each, Comment) or (isinstance(each, Call) and each.name != "withServices") for each in walk(body)
    )


def steps(body: Statements) -> Clause:
    return Clause("steps", (Clause("script", body),) if needs_script(body) else body)


class Stages:
    def __init__(
        self, units: list[Unit], trigger: Condition, guards: Guards, functions: Functions, names: Names
    ) -> None:
        self.guards = guards
        self.functions = functions
        self.names = names
        self.cell_names: dict[Unit, list[str]] = {}  # the jobs that reading the output gives
        self.is_scripted = len(units) > MOST_DECLARED_STAGES
        self.named: dict[Condition, Condition] = {}
        uses = Counter(unit.task.present for unit in units)
        self.exists = self._named(trigger, "workflow", len(units))
        self.terms: dict[Unit, tuple[Condition, ...]] = {}
        titles: dict[Condition, Counter[str]] = {condition: Counter() for condition in uses}
        for unit in units:
            titles[unit.task.present].update(owner(guard.span) for guard in unit.task.job.guards)
        for unit in units:
            task = unit.task
            title = next((title for title, _ in titles[task.present].most_common(1)), unit.name)
            self.terms[unit] = conjuncts(
                all_of(self.exists, self._named(task.present, title, uses[task.present]), unit.guard)
            )

    def _named(self, condition: Condition, title: str, uses: int) -> Condition:
        if condition not in self.named:
            self.named[condition] = self.guards.short(condition, title, LONGEST_INLINE + 20 * (uses == 1))
        return self.named[condition]

    def _test(self, units: Iterable[Unit], given: tuple[Condition, ...]) -> tuple[str, tuple[Condition, ...]]:
        """What all these units test, beyond what is given; and all that is then given."""
        first, *others = (self.terms[unit] for unit in units)
        common = [term for term in first if term not in given and all(term in terms for terms in others)]
        return self.guards.lines(all_of(*common), INDENT * 7) if common else "", (*given, *common)

    def refusal(self, pairs: list[tuple[Unit, Unit]]) -> Statement:
        checks: list[Statement] = [Comment("GitLab would have created no pipeline in these cases.")]
        for unit, need in pairs:
            lacks = all_of(self.exists, self.named[unit.task.present], negate(self.named[need.task.present]))
            failure = call("error", f"{unit.name} needs {need.name}, which does not run")
            checks.append(Clause(f"if ({self.guards.lines(lacks, INDENT * 2)})", (failure,)))
        return stage(
            self.names.take("Check needs"), "", steps((Call(self.functions.define("needs", "check", tuple(checks))),))
        )

    def write(self, phases: list[Phase]) -> Statements:
        if self.is_scripted:
            return tuple(self._scripted(phases))
        found: list[Statement] = []
        for phase in phases:
            if len(phase) == 1:
                found += [each for unit in phase[0] for each in self._job(unit, (), may_be_matrix=True)]
                continue
            test, given = self._test((unit for chain in phase for unit in chain), ())
            chains = tuple(each for chain in phase for each in self._chain(chain, given))
            found.append(stage(self._phase_name(phase), test, Clause("parallel", chains)))
        return tuple(found)

    def _phase_name(self, phase: Phase) -> str:
        name = ", ".join(list(dict.fromkeys(unit.task.group for chain in phase for unit in chain))[:3])
        return self.names.take(f"{name} jobs" if name in self.names.uses else name)

    def _chain_name(self, chain: Chain) -> str:
        ending = common_start([unit.name[::-1] for unit in chain])[::-1]
        shared = ending[1:] if ending[:1] in tuple(":_- /") else ""
        return self.names.take(shared if shared and shared not in self.names.uses else f"{chain[0].name} onwards")

    def _chain(self, chain: Chain, given: tuple[Condition, ...]) -> Statements:
        if len(chain) == 1:
            return self._job(chain[0], given)
        test, given = self._test(chain, given)
        jobs = tuple(each for unit in chain for each in self._job(unit, given))
        variables = tuple(Assignment(name, string(value)) for name, value in chain[0].chain_variables.items())
        environment = [Clause("environment", variables)] if variables else []
        return (stage(self._chain_name(chain), test, *environment, Clause("stages", jobs)),)

    def _job(self, unit: Unit, given: tuple[Condition, ...], may_be_matrix: bool = False) -> Statements:
        test, _ = self._test([unit], given)
        cells = list(map(axes_of, unit.tasks))
        comment = [Comment(unit.task.job.comment)] if unit.task.job.comment else []
        if len(cells) > 1 and may_be_matrix and not unit.gate and (axes := matrices.declared_axes(cells)):
            self.cell_names[unit] = [f"{unit.name} [{', '.join(cell.values())}]" for cell in cells]
            inner = stage(unit.name, "", steps(_recorded(unit, _work(unit))))
            matrix = Clause("matrix", (*axes, Clause("stages", (inner,))))
            return (*comment, stage(self.names.take(f"{unit.name} matrix"), test, matrix))
        return (*comment, stage(unit.name, test, steps(self._body(unit))))

    def _body(self, unit: Unit) -> Statements:
        body, cells = _work(unit), list(map(axes_of, unit.tasks))
        self.cell_names[unit] = [unit.name]
        if len(cells) > 1:
            self.cell_names[unit] = [f"{unit.name}: [{', '.join(cell.values())}]" for cell in cells]
            body = around(call("forEachCell", unit.name, matrices.entries(cells)), body)
        return _recorded(unit, (*unit.gate, *body))

    def _scripted(self, phases: list[Phase]) -> Iterator[Statement]:
        calls: list[tuple[str, Statements]] = []
        for phase in phases:
            name = self._phase_name(phase)
            if len(phase) == 1:
                body = self._scripted_chain(phase[0], name)
            else:
                lists = [self._branches(batch, name) for batch in _batches(phase)]
                body = (Call("parallel", (Argument(Code(" + ".join(lists))),)),)
            calls.append((name, (Call(self.functions.define(name, "stages", body)),) if len(phase) == 1 else body))
        size = -(-len(calls) // MOST_DECLARED_STAGES)
        for start in range(0, len(calls), size):
            yield stage(
                calls[start][0],
                "",
                Clause(
                    "steps",
                    (Clause("script", tuple(step for _, body in calls[start : start + size] for step in body)),),
                ),
            )

    def _branches(self, chains: list[Chain], title: str) -> str:
        body: list[Statement] = [Assignment("def branches", Code("[:]"))]
        for chain in chains:
            name = chain[0].name if len(chain) == 1 else self._chain_name(chain)
            body.append(Clause(f"branches[{quote(name)}] =", self._scripted_chain(chain, name)))
        return self.functions.define(title, "branches", (*body, Assignment("", Code("branches")))) + "()"

    def _scripted_chain(self, chain: Chain, title: str) -> Statements:
        if len(chain) > MOST_STAGES_IN_A_FUNCTION:
            parts = (
                self._scripted_chain([unit for (unit,) in batch], title)
                for batch in _batches([[unit] for unit in chain])
            )
            return tuple(Call(self.functions.define(title, "stages", part)) for part in parts)
        found: list[Statement] = []
        for unit in chain:
            test, _ = self._test([unit], ())
            job = stage(unit.name, "", *self._body(unit))
            found += [Comment(unit.task.job.comment)] if unit.task.job.comment else []
            found.append(Clause(f"if ({test})", (job,)) if test else job)
        return tuple(found)


def _batches(chains: list[Chain]) -> Iterator[list[Chain]]:
    batch: list[Chain] = []
    for chain in chains:
        if batch and sum(map(len, batch)) + len(chain) > MOST_STAGES_IN_A_FUNCTION:
            yield batch
            batch = []
        batch.append(chain)
    yield batch


def _work(unit: Unit) -> Statements:
    body = unit.core
    for wrapper in reversed(unit.wrappers):
        body = around(wrapper, body) if body else ()
    return body


def _recorded(unit: Unit, body: Statements) -> Statements:
    if not unit.catches:
        return body
    if not unit.is_recorded:
        return around(call("carryOnAfterFailure"), body)
    return around(call("recordFailure", unit.task.group, *["SUCCESS"] * unit.task.is_detached), body)
