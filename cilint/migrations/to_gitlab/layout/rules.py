"""Conditions as `rules`, as far as GitLab can answer them when it creates the pipeline."""

import re

from cilint.ir.conditions import (
    FALSE,
    TRUE,
    All,
    Atom,
    Changed,
    Condition,
    Equals,
    Junction,
    Matches,
    Not,
    Same,
    all_of,
    any_of,
    atoms,
    conjuncts,
)
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import variables_to
from cilint.migrations.to_gitlab.account import Account, UntranslatableError
from cilint.migrations.to_gitlab.formulas import Blank, disjuncts, for_writing, widen
from cilint.migrations.to_gitlab.names import MACHINE_VARIABLES, Names, is_name
from cilint.migrations.to_gitlab.survey import references

MOST_COMPARISONS = 16  # in one `if`, which GitLab limits to 100 tokens
MOST_CHANGED_PATTERNS = 50
_KNOWN_EARLY = re.compile(r"CI_(COMMIT|MERGE_REQUEST)_|CI_PROJECT_(PATH|NAME)|CI_PIPELINE_IID|GITLAB_USER")
# GitLab takes every path for changed when it has nothing to compare with, and Jenkins none.
_HAS_CHANGES = (
    '($CI_PIPELINE_SOURCE == "merge_request_event" || $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH'
    " && $CI_COMMIT_BEFORE_SHA !~ /^0+$/)"
)
_FOLD_CASE = {"toLowerCase": str.lower, "toUpperCase": str.upper}

Rule = dict[str, object]


def is_fixed(atom: Atom, names: Names) -> bool:
    """Whether the answer is the same all through a run."""
    if isinstance(atom, Changed):
        return True
    found = list(references(atom))
    return bool(found) and all(_is_fixed(reference, names) for reference in found)


def _is_fixed(reference: Reference, names: Names) -> bool:
    kind, name, _ = reference
    if kind is not Kind.VARIABLE:
        return kind is Kind.FACT or (kind is Kind.PARAMETER and is_name(name))
    if name in variables_to("gitlab"):
        return bool(_KNOWN_EARLY.match(variables_to("gitlab")[name].name or ""))
    return is_name(name) and name not in names.environment and name not in MACHINE_VARIABLES


def _as_pattern(atom: Equals) -> str | None:
    """A pattern for the untransformed subject."""
    value, steps = atom.value, {transform.name for transform in atom.subject.transforms}
    if value is None or not steps <= {"trim", *_FOLD_CASE} or re.search(r"[^ -~]", value):
        return None
    if ("trim" in steps and value != value.strip()) or any(
        _FOLD_CASE[step](value) != value for step in steps - {"trim"}
    ):
        return None
    space = r"\s*" * ("trim" in steps)
    return "(?i)" * bool(steps - {"trim"}) + f"^{space}{re.escape(value)}{space}$"


def _is_expressible(atom: Atom, names: Names) -> bool:
    if not is_fixed(atom, names):
        return False
    if isinstance(atom, Equals) and (atom.subject.transforms or re.search(r"""[^ -~]|'.*"|".*'""", atom.value or "")):
        return _as_pattern(atom) is not None
    if isinstance(atom, Matches) and "\n" in atom.pattern:
        return False
    is_plain = not any(reference.transforms for reference in references(atom))
    return is_plain and isinstance(atom, Equals | Matches | Same | Changed)


def at_creation(condition: Condition, names: Names) -> Condition:
    """A condition that follows from this one and that rules can test."""
    condition = widen(condition, lambda atom: _is_expressible(atom, names))
    try:
        terms = disjuncts(for_writing(condition))
    except UntranslatableError:
        return TRUE
    if not all(map(_has_one_list_of_changes, terms)):
        return at_creation(widen(condition, lambda atom: not isinstance(atom, Changed)), names)
    if all(_size(term) <= MOST_COMPARISONS for term in terms):
        return condition
    short = [part for part in conjuncts(condition) if part is not condition and _size(part) <= MOST_COMPARISONS // 4]
    return at_creation(all_of(*short[:4]), names) if short != list(conjuncts(condition)) or len(short) > 4 else TRUE


def _size(condition: Condition) -> int:
    if isinstance(condition, Junction):
        return sum(map(_size, condition.operands))
    return _size(condition.operand) if isinstance(condition, Not) else 2 if isinstance(condition, Blank) else 1


def _changes(condition: Condition) -> list[str]:
    listed = disjuncts(condition)
    globs = [atom.glob for atom in listed if isinstance(atom, Changed) and "$" not in atom.glob]
    return globs if len(globs) == len(listed) <= MOST_CHANGED_PATTERNS else []


def _has_one_list_of_changes(term: Condition) -> bool:
    about_changes = [part for part in conjuncts(term) if any(isinstance(atom, Changed) for atom in atoms(part))]
    return not about_changes or (len(about_changes) == 1 and bool(_changes(about_changes[0])))


def write_rules(condition: Condition, names: Names, account: Account, span: Span) -> list[Rule]:
    """For a condition that `at_creation` gave. There are none if it always holds."""
    if condition in (TRUE, FALSE):
        return [] if condition is TRUE else [{"when": "never"}]
    changes_by_test: dict[tuple[Condition, bool], list[str]] = {}
    for term in disjuncts(for_writing(condition)):
        changes = [glob for part in conjuncts(term) for glob in _changes(part)]
        test = all_of(*(part for part in conjuncts(term) if not _changes(part)))
        changes_by_test.setdefault((test, bool(changes)), []).extend(changes)
    rules: list[Rule] = []
    writer = _Expressions(names, account, span)
    for (test, _), changes in changes_by_test.items():
        if not changes:
            rules.append({"if": writer.write(test)})
            continue
        account.approximate(
            Subject.GUARD, span, "GitLab minds case in changed paths, and compares a merge request with its target."
        )
        expression = _HAS_CHANGES[1:-1] if test is TRUE else f"{writer.write(test, nested=True)} && {_HAS_CHANGES}"
        rules += (
            {"if": expression, "changes": changes[at : at + MOST_CHANGED_PATTERNS]}
            for at in range(0, len(changes), MOST_CHANGED_PATTERNS)
        )
    return rules


class _Expressions:
    def __init__(self, names: Names, account: Account, span: Span) -> None:
        self.names = names
        self.account = account
        self.span = span

    def variable(self, reference: Reference) -> str:
        return "$" + self.names.variable(reference, self.account, self.span)

    def write(self, condition: Condition, nested: bool = False) -> str:
        atom = condition.operand if isinstance(condition, Not) else condition
        holds = atom is condition
        if isinstance(atom, Blank):
            is_never_empty = atom.subject.kind is Kind.FACT
            tests = [Equals(atom.subject, value) for value in (None, "")[: 2 - is_never_empty]]
            return self.write(any_of(*tests) if holds else all_of(*map(Not, tests)), nested)
        if isinstance(condition, Junction):
            operator = " && " if isinstance(condition, All) else " || "
            text = operator.join(self.write(operand, nested=True) for operand in condition.operands)
            return f"({text})" if nested else text
        equals = "==" if holds else "!="
        if isinstance(atom, Same):
            return f"{self.variable(atom.left)} {equals} {self.variable(atom.right)}"
        assert isinstance(atom, Equals | Matches)
        subject = self.variable(atom.subject)
        if isinstance(atom, Equals) and not atom.subject.transforms:
            if atom.value is None:
                return f"{subject} {equals} null"
            if mark := next((mark for mark in "\"'" if mark not in atom.value), None):
                return f"{subject} {equals} {mark}{atom.value}{mark}"
        pattern = atom.pattern if isinstance(atom, Matches) else _as_pattern(atom)
        return f"{subject} {'=~' if holds else '!~'} {_slashed(pattern or '')}"


def _slashed(pattern: str) -> str:
    flags = "i" * pattern.startswith("(?i)")
    body = re.sub(r"\\.|/", lambda found: r"\/" if found[0] == "/" else found[0], pattern.removeprefix("(?i)"))
    return f"/{body if len(body) > 1 else f'(?:{body})'}/{flags}"
