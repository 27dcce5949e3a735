"""Lowers each job's merged YAML into the IR."""

from collections.abc import Hashable, Iterator

from cilint.gitlab import matrix
from cilint.gitlab.clauses import Clauses, admitted, as_clauses, branch_or_tag
from cilint.gitlab.comments import comment_above
from cilint.gitlab.durations import seconds_in
from cilint.gitlab.inheritance import overridden
from cilint.gitlab.needs import Needs, is_outside
from cilint.gitlab.nodes import (
    Interpolated,
    Mapping,
    Missing,
    Node,
    Scalar,
    Sequence,
    descendants,
    flattened,
    plain,
    string,
    to_value,
)
from cilint.gitlab.parameters import job_variables, under_rules
from cilint.gitlab.pipeline import WrittenRule
from cilint.gitlab.placement import Placements
from cilint.gitlab.reading import Reading, name_span
from cilint.gitlab.steps import StepBuilder
from cilint.gitlab.variables import Scope, definitions
from cilint.ir.conditions import FALSE, TRUE, Condition, Opaque
from cilint.ir.pipeline import Clause, Job, Setting, Start, Unread, When
from cilint.ir.steps import Guard, Steps
from cilint.ir.symbols import SymbolKind
from cilint.ir.text import Text

MOST_CELLS_IN_ALL = 10_000
_MODELLED = frozenset(
    """after_script allow_failure artifacts before_script dependencies except extends image inherit needs only parallel
    resource_group retry rules run script services stage start_in tags timeout trigger variables when""".split()  # noqa: SIM905
)
_FIXED = (
    "stage",
    "when",
    "allow_failure",
    "start_in",
    "needs",
    "dependencies",
    "parallel",
    "retry",
    "timeout",
    "extends",
    "inherit",
)


def stage_of(job: Node) -> str:
    return string(job.get("stage")) or "test"


class JobBuilder:
    def __init__(self, reading: Reading, tree: Mapping, scope: Scope, clauses: Clauses) -> None:
        self.reading = reading
        self.tree = tree
        self.scope = scope
        self.clauses = clauses
        workflow = reading.pipeline.keyword("workflow")
        self.has_workflow_rules = bool(workflow and workflow.get("rules"))
        self.has_inputs = any(symbol.kind is SymbolKind.INPUT for symbol in reading.pipeline.symbols)
        self.cells_left = MOST_CELLS_IN_ALL
        self.cells = {name: self.cells_of(name, job) for name, job in reading.pipeline.definitions.items()}
        self.needs = Needs(reading, self.cells)
        self.placements = Placements()
        self.steps = StepBuilder(reading.pipeline.definitions.values())
        self.shared = self.steps.shared
        self._summaries: dict[int, tuple[Condition, tuple[Clause, ...]]] = {}
        self._starts: dict[Hashable, tuple[Start, ...]] = {}

    def cells_of(self, name: str, job: Mapping) -> list[matrix.Cell]:
        parallel = job.get("parallel")
        if not parallel or not 0 < (count := matrix.count(parallel)) <= matrix.MOST_CELLS:
            return []
        if count > self.cells_left:
            self.reading.skip(
                "limit", name, parallel.span, f"it is past the limit of {MOST_CELLS_IN_ALL:,} parallel jobs"
            )
            return []
        self.cells_left -= count
        return matrix.cells(name, parallel)

    def jobs(self, name: str, job: Mapping, included: Guard | None) -> Iterator[Job]:
        key, cells = self.tree.keys[name], self.cells[name]
        inherit = job.get("inherit")
        outer = self.shared(self.scope_for, inherit and inherit.get("variables"), job.get("variables"))
        settings = tuple(
            self.shared(_setting, job.keys[each], job.values[each])
            for each in job.values
            if each not in _MODELLED and job.get(each)
        )
        settings += self.shared(_outside_needs, job.get("needs"))
        partial = [value for value in job.values.values() if value.is_partial] if job.is_partial else ()
        unread = (*job.unread, *(each for value in partial for each in self.shared(_unread_in, value)))
        parallel, comment = job.get("parallel"), comment_above(key.span)
        unread += _read_at_default(job) if self.has_inputs and self.reading.pipeline.parameters else ()
        lost_tags = overridden(self.reading.pipeline, job, "tags")
        if parallel and not cells:
            unread += (Unread("limit", name, parallel.span, "its `parallel` was not expanded"),)
        for index, cell in enumerate(cells or [matrix.Cell(name, {})], 1):
            numbers = {"CI_NODE_INDEX": index, "CI_NODE_TOTAL": len(cells)} if cells and not cell.axes else {}
            scope = outer.within(cell.axes | {each: Text.of(str(number), key.span) for each, number in numbers.items()})
            clauses, guards = self.guards(job, key, cell.name, scope)
            self.reading.pipeline.scopes[cell.name] = scope
            chosen = under_rules(scope, clauses)
            placements = () if job.get("trigger") else self.placements.of(job, key, chosen, lost_tags)
            strategy = scope.value("GIT_STRATEGY")
            yield Job(
                cell.name,
                name_span(key),
                self.steps.of(job, key, chosen, placements),
                placements,
                (included, *guards) if included else guards,
                starts=self.starts(job, clauses, scope, cell),
                rules=self._summaries[id(clauses)][1] if clauses else (),
                variables=scope.all(),
                path=(stage_of(job),),
                needs=self.needs.of(job.get("needs"), cell.axes),
                dependencies=self.needs.of(job.get("dependencies"), cell.axes),
                checks_out=bool(placements) and not (strategy and strategy.shown in ("none", "empty")),
                family=name if cells else "",
                axes={axis: value.shown for axis, value in cell.axes.items()},
                origins=job.origins,
                settings=settings,
                unread=tuple(dict.fromkeys(unread)),
                comment=comment,
            )

    def unreached(self) -> Steps:
        """The scripts of a fragment's templates, which only files out of sight may use."""
        pipeline = self.reading.pipeline
        used = {origin.name for job in pipeline.jobs for origin in job.origins}
        return tuple(
            step
            for name, node in (pipeline.templates.items() if pipeline.is_fragment else ())
            if isinstance(node, Mapping) and node.get("script") and name not in used
            for step in self.steps.of(node, self.tree.keys[name], self.scope_for(None, node.get("variables")), ())
        )

    def scope_for(self, inherited: Node | None, variables: Node | None) -> Scope:
        scope = self.scope
        if isinstance(inherited, Sequence) or plain(inherited) is False:
            names = set(map(string, flattened(inherited)))
            scope = Scope(
                {name: text for name, text in scope.written.items() if name in names}, overridden=scope.overridden
            )
        return scope.within(job_variables(self.reading, variables))

    def guards(
        self, job: Mapping, key: Scalar, name: str, scope: Scope
    ) -> tuple[tuple[WrittenRule, ...], tuple[Guard, ...]]:
        rules, only, excepted = job.get("rules"), job.get("only"), job.get("except")
        read = {each for node in (rules, only, excepted) if node for each in self.clauses.names(node)}
        own = {"CI_JOB_NAME": name, "CI_JOB_STAGE": stage_of(job)}
        scope = scope.within({each: Text.of(value, key.span) for each, value in own.items() if each in read})
        if rules:
            clauses = self.reading.pipeline.clauses[name] = self.clauses.read(rules, scope)
            if id(clauses) not in self._summaries:
                self._summaries[id(clauses)] = admitted(clauses), as_clauses(clauses)
            return clauses, (Guard(self._summaries[id(clauses)][0], job.keys["rules"].entry),)
        guards = [
            Guard(self.clauses.policy(node, scope, word == "only"), job.keys[word].entry)
            for word, node in (("only", only), ("except", excepted))
            if node
        ]
        if job.unread and not only:
            unread = job.unread[0]
            guards.append(Guard(Opaque(f"the rules of {unread.name}", unread.span), unread.span))
        elif not only and not self.has_workflow_rules:
            guards.append(Guard(branch_or_tag(key.span), name_span(key)))
        return (), tuple(guards)

    def starts(
        self, job: Mapping, clauses: tuple[WrittenRule, ...], scope: Scope, cell: matrix.Cell
    ) -> tuple[Start, ...]:
        varies = any(clause.node.get("variables") or clause.node.get("needs") for clause in clauses)
        key = (id(clauses), job.get("when"), job.get("allow_failure"), job.get("start_in"), scope if varies else None)
        if key not in self._starts:
            taken = [clause for clause in clauses if not clause.never and clause.taken is not FALSE]
            self._starts[key] = tuple(self.start(job, clause, scope, cell) for clause in taken) or (
                self.start(job, None, scope, cell),
            )
        return self._starts[key]

    def start(self, job: Mapping, clause: WrittenRule | None, scope: Scope, cell: matrix.Cell) -> Start:
        rule = clause.node if clause else job
        when = string(rule.get("when") or job.get("when"))
        tolerance = rule.get("allow_failure") or job.get("allow_failure")
        codes = tuple(
            code for code in map(plain, flattened(tolerance and tolerance.get("exit_codes"))) if isinstance(code, int)
        )
        variables = {}
        if clause and rule.get("variables"):
            before = scope.all()
            after = scope.within(definitions(rule.get("variables"))).all()
            variables = {name: text for name, text in after.items() if text is not before.get(name)}
        written = rule if clause else job.get("when") or tolerance
        return Start(
            clause.taken if clause else TRUE,
            When(when) if when in ("always", "on_failure") else When.ON_SUCCESS,
            when == "manual",
            seconds_in(string(rule.get("start_in") or job.get("start_in")) or "") or 0 if when == "delayed" else 0,
            codes or (plain(tolerance) is True if tolerance else string(job.get("when")) == "manual"),
            variables,
            self.needs.of(rule.get("needs"), cell.axes) if clause else None,
            written.span if written else None,
            clause.test if clause else TRUE,
        )


def _setting(key: Scalar, value: Node) -> Setting:
    return Setting(key.string, to_value(value), key.entry)


def _outside_needs(needs: Node | None) -> tuple[Setting, ...]:
    return tuple(Setting("needs", to_value(entry), entry.span) for entry in flattened(needs) if is_outside(entry))


def _read_at_default(job: Mapping) -> tuple[Unread, ...]:
    """Inputs that a run can set, where the IR has no place for a value that is not known."""
    nodes = [*map(job.get, _FIXED), *(rule.get(key) for rule in flattened(job.get("rules")) for key in _FIXED)]
    parts = (part for node in filter(None, nodes) for part in descendants(node))
    settable = (part for part in parts if isinstance(part, Interpolated) and part.text.literal is None)
    return tuple(
        Unread("include", part.span.text, part.span, "an input decides it, and only its default is read")
        for part in settable
    )


def _unread_in(node: Node) -> tuple[Unread, ...]:
    found: list[Unread] = []
    for part in descendants(node):
        if isinstance(part, Missing | Mapping):
            found += [part.unread] if isinstance(part, Missing) else part.unread
    return tuple(found)
