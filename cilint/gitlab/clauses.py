"""`rules`, `only` and `except` as conditions."""

import re
from collections.abc import Callable, Hashable, Iterator

from cilint.gitlab.conditions import condition_of
from cilint.gitlab.expressions import is_valid_pattern, to_pattern
from cilint.gitlab.nodes import (
    Mapping,
    Missing,
    Node,
    Scalar,
    Sequence,
    descendants,
    flattened,
    is_known,
    string,
    text_of,
)
from cilint.gitlab.pipeline import WrittenRule
from cilint.gitlab.reading import Reading
from cilint.gitlab.variables import Scope
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Changed,
    Condition,
    Equals,
    Exists,
    Matches,
    Opaque,
    all_of,
    any_of,
    negate,
)
from cilint.ir.pipeline import Clause
from cilint.ir.references import BRANCH, EVENT, MERGE_REQUEST, REF_NAME, TAG, Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Text

_NAME = re.compile(r"(~\s*)?\$\{?(\w+)")
MOST_RULES = 500  # in one list; each one's condition holds those before it
REF_KEYWORDS = {
    "api": "api",
    "chat": "chat",
    "external": "external",
    "external_pull_requests": "external_pull_request_event",
    "merge_requests": MERGE_REQUEST,
    "parent_pipelines": "parent_pipeline",
    "pipelines": "pipeline",
    "pushes": "push",
    "schedules": "schedule",
    "triggers": "trigger",
    "web": "web",
}
REF_KEYWORDS |= {event: event for event in ("pipeline", "push", "schedule", "trigger")} | {
    "merge_request": MERGE_REQUEST
}


def admitted(clauses: tuple[WrittenRule, ...]) -> Condition:
    """When the first rule that matches is not `when: never`."""
    condition: Condition = FALSE
    for clause in reversed(clauses):
        if isinstance(clause.node, Missing):
            condition = Opaque(clause.node.span.text, clause.node.span)
        else:
            condition = all_of(negate(clause.test), condition) if clause.never else any_of(clause.test, condition)
    return condition


def as_clauses(rules: tuple[WrittenRule, ...]) -> tuple[Clause, ...]:
    return tuple(Clause(rule.test, rule.node.span, not rule.never) for rule in rules)


def branch_or_tag(span: Span) -> Condition:
    return negate(Equals(EVENT, MERGE_REQUEST, span))


class Clauses:
    """Reads each list of rules once for each set of values that it sees."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._names: dict[Node, dict[str, bool]] = {}
        self._lists: dict[Hashable, tuple[WrittenRule, ...]] = {}
        self._tests: dict[Hashable, Condition] = {}

    def names(self, node: Node) -> dict[str, bool]:
        """The variables that rules read, and whether each is tested rather than only used as a pattern or path."""
        if node not in self._names:
            found: dict[str, bool] = {}
            for rule in flattened(node):
                for name, is_tested in self.names(rule).items() if rule is not node else _names_in(rule):
                    found[name] = is_tested or found.get(name, False)
            self._names[node] = found
        return self._names[node]

    def _key(self, node: Node, scope: Scope) -> Hashable:
        return (node, *[scope.identity(name) for name in self.names(node)])

    def read(self, rules: Node, scope: Scope) -> tuple[WrittenRule, ...]:
        key = self._key(rules, scope)
        if key not in self._lists:
            clauses = []
            unmatched: Condition = TRUE
            written = flattened(rules)
            if len(written) > MOST_RULES:
                beyond = self.reading.skip(
                    "limit", "rules", written[MOST_RULES].span, f"it is past the limit of {MOST_RULES} rules"
                )
                written = [*written[:MOST_RULES], beyond]
            for rule in written:
                test = self.test(rule, scope)
                clauses.append(WrittenRule(rule, test, all_of(unmatched, test), string(rule.get("when")) == "never"))
                unmatched = all_of(unmatched, negate(test))
            self._lists[key] = tuple(clauses)
        return self._lists[key]

    def test(self, rule: Node, scope: Scope) -> Condition:
        if not isinstance(rule, Mapping) or rule.unread or not is_known(rule.get("when")):
            return Opaque(rule.span.text, rule.span)
        key = self._key(rule, scope)
        if key not in self._tests:
            expression, changes, exists = rule.get("if"), rule.get("changes"), rule.get("exists")
            self._tests[key] = all_of(
                condition_of(self.reading, expression, scope) if expression else TRUE,
                _changes(changes, scope) if changes else TRUE,
                _exists(exists, scope) if exists else TRUE,
            )
        return self._tests[key]

    def policy(self, node: Node, scope: Scope, is_only: bool) -> Condition:
        """When `only` or `except` lets the job in."""
        key = (self._key(node, scope), is_only)
        if key not in self._tests:
            refs = node.get("refs") if isinstance(node, Mapping) else node
            tests = [self._refs(refs)] if refs else [branch_or_tag(node.span)] if is_only else []
            if variables := node.get("variables"):
                tests.append(any_of(*(condition_of(self.reading, each, scope) for each in flattened(variables))))
            if changes := node.get("changes"):
                paths = flattened(changes)
                tests.append(
                    any_of(*(_paths(text_of(path), lambda glob, span: Changed(glob, True, "", span)) for path in paths))
                )
            if kubernetes := node.get("kubernetes"):
                tests.append(Opaque("kubernetes: active", kubernetes.span))
            self._tests[key] = all_of(*tests) if is_only else negate(any_of(*tests))
        return self._tests[key]

    def _refs(self, refs: Node) -> Condition:
        written = flattened(refs)
        if {"branches", "tags"} <= set(map(string, written)):
            others = (ref for ref in written if (string(ref) or "merge_request").startswith("merge_request"))
            return any_of(branch_or_tag(refs.span), *map(self._ref, others))
        return any_of(*map(self._ref, written))

    def _ref(self, node: Node) -> Condition:
        span = node.span
        if not isinstance(node, Scalar) or not is_known(node):
            return Opaque(span.text, span)
        name, _, path = node.string.partition("@")
        project = Equals(Reference(Kind.VARIABLE, "CI_PROJECT_PATH"), path, span) if path else TRUE
        if name in ("branches", "tags"):
            return all_of(project, negate(Equals(BRANCH if name == "branches" else TAG, None, span)))
        if name in REF_KEYWORDS:
            event = REF_KEYWORDS[name]
            if self.reading.pipeline.is_child and event != MERGE_REQUEST:
                return project if event == "parent_pipeline" else FALSE
            return all_of(project, Equals(EVENT, event, span))
        pattern = to_pattern(name)
        if pattern is not None and not is_valid_pattern(pattern):
            return Opaque(name, span)
        test = Equals(REF_NAME, name, span) if pattern is None else Matches(REF_NAME, pattern, span)
        return all_of(project, test, branch_or_tag(span))


def _names_in(rule: Node) -> Iterator[tuple[str, bool]]:
    """For one rule, or the mapping under `only` or `except`."""
    is_policy = isinstance(rule.get("variables"), Sequence)
    for key in ("variables",) if is_policy else ("if", "changes", "exists"):
        for part in descendants(value) if (value := rule.get(key)) else ():
            for pattern, name in _NAME.findall(string(part) or ""):
                yield name, not pattern and key in ("if", "variables")


def _paths(text: Text, atom: Callable[[str, Span], Condition]) -> Condition:
    return any_of(
        *(
            all_of(
                when, Opaque(f"path {each.shown}", text.span) if each.literal is None else atom(each.literal, text.span)
            )
            for when, each in text.alternatives()
        )
    )


def _changes(node: Node, scope: Scope) -> Condition:
    paths, base = node.get("paths") if isinstance(node, Mapping) else node, node.get("compare_to")
    if not paths:
        return Opaque(node.span.text, node.span)
    compare_to = scope.expanded(base).shown if base else ""
    return any_of(
        *(
            _paths(scope.expanded(path), lambda glob, span: Changed(glob, True, compare_to, span))
            for path in flattened(paths)
        )
    )


def _exists(node: Node, scope: Scope) -> Condition:
    paths = node.get("paths") if isinstance(node, Mapping) else node
    if not paths or node.get("project"):
        return Opaque(node.span.text, node.span)

    def atom(glob: str, span: Span) -> Condition:
        return Exists(glob + "**/*" if glob.endswith("/") else glob, False, span)

    return any_of(*(_paths(scope.expanded(path), atom) for path in flattened(paths)))
