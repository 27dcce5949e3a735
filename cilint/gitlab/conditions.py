"""Turns a rule's expression into a condition, by Ruby's rules for `&&`, `||` and empty strings."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from cilint.gitlab.expressions import Fault, Term, is_valid_pattern, parse, to_pattern
from cilint.gitlab.nodes import Interpolated, Node, Scalar
from cilint.gitlab.reading import Reading
from cilint.gitlab.scalars import ruby_text
from cilint.gitlab.variables import USE, Scope, reference_to
from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constant,
    Equals,
    Matches,
    Opaque,
    Same,
    all_of,
    any_of,
    constant,
    is_present,
    negate,
    pick,
)
from cilint.ir.patterns import found_in
from cilint.ir.problems import Edit, Fix
from cilint.ir.references import EVENT, EVENTS, MERGE_REQUEST, Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Text

Operand = Reference | str | bool | None
Test = Callable[[Operand], Condition]

_SHORT_CHAIN = 4
# Variables that only one event sets, and among them those that it may leave empty.
_EVENT_PREFIXES = {"CI_MERGE_REQUEST_": MERGE_REQUEST, "CI_EXTERNAL_PULL_REQUEST_": "external_pull_request_event"}
_ALWAYS_FILLED = (
    r"CI_(MERGE|EXTERNAL_PULL)_REQUEST_(I?ID|TITLE|EVENT_TYPE|REF_PATH|\w*(PROJECT_\w+|BRANCH_NAME|REPOSITORY))"
)


class Truth(NamedTuple):
    truthy: Condition  # to `&&` and `||`, for which an empty string is true
    present: Condition  # as the final answer


def _certain(condition: Condition) -> Truth:
    return Truth(condition, condition)


def condition_of(reading: Reading, node: Node, scope: Scope) -> Condition:
    """When the expression holds. One that is not valid is reported, and is opaque."""
    if not isinstance(node, Scalar) or not isinstance(node.value, str):
        return Opaque(node.span.text, node.span)
    text = node.text
    if isinstance(node, Interpolated) and text.literal is None:
        if node.known and isinstance(fault := parse(node.value), Fault):
            reading.report("invalid-rule-expression", fault.message, node.span)
        # A hole stands in the code as a variable of the same length, so that offsets still agree.
        code = "".join(
            re.sub(r"[{}]", "_", Text((piece,), text.span).shown)
            if isinstance(piece, Hole)
            else getattr(piece, "text", "")
            for piece in text.pieces
        )
        term = parse(code)
        if isinstance(term, Fault):
            return Opaque(node.span.text, node.span)
    else:
        term = parse(node.value)
    if isinstance(term, Fault):
        span = text.span_of(term.start, term.end)
        mendable = term.replacement and span.text == node.value[term.start : term.end]
        fix = Fix(f"Write `{term.replacement}`", (Edit(span, term.replacement or ""),), safe=True) if mendable else None
        reading.report("invalid-rule-expression", term.message, span, fix=fix)
        return Opaque(node.value, node.span)
    return _Evaluation(text, scope, reading.pipeline.is_child).truth(term).present


class _Evaluation:
    def __init__(self, text: Text, scope: Scope, is_child: bool) -> None:
        self.text = text
        self.has_inputs = text.literal is None
        self.scope = scope
        self.is_child = is_child

    def truth(self, term: Term) -> Truth:
        if term.kind == "!":
            return _certain(negate(self.truth(term.operands[0]).present))
        if term.kind in ("&&", "||"):
            left, right = map(self.truth, term.operands)
            if term.kind == "&&":
                return Truth(all_of(left.truthy, right.truthy), all_of(left.truthy, right.present))
            rest = right.present if left.truthy == left.present else all_of(negate(left.truthy), right.present)
            return Truth(any_of(left.truthy, right.truthy), any_of(left.present, rest))
        span = self.text.span_of(term.start, term.end)
        if not term.operands:
            truthy = self.cases(term, span, lambda value: _truth_of(value, span).truthy)
            return Truth(truthy, self.cases(term, span, lambda value: _truth_of(value, span).present))
        left_term, right_term = term.operands
        is_equality = term.kind in ("==", "!=")
        if is_equality and "pattern" in (left_term.kind, right_term.kind):
            return _certain(constant(term.kind == "!="))
        if left_term.operands or right_term.operands or left_term.kind == "pattern":
            return _certain(Opaque(self.text.shown[term.start : term.end], span))
        test = _equals if is_equality else _matches
        holds = self.cases(
            left_term, span, lambda one: self.cases(right_term, span, lambda other: test(one, other, span))
        )
        return _certain(negate(holds) if term.kind[0] == "!" else holds)

    def cases(self, term: Term, span: Span, test: Test) -> Condition:
        """When the operand has a value that passes the test."""
        quoted = term.kind == "string"
        part = self.text.slice(term.start + quoted, term.end - quoted) if self.has_inputs else None
        if part and any(part.holes()):
            return test(_only_hole(part) or Reference(Kind.UNKNOWN, part.shown))
        match term.kind:
            case "variable":
                return self.variable(term.text[1:], span, test)
            case "word":
                return test(None if term.text == "null" else term.text == "true")
            case "input":
                return test(Reference(Kind.UNKNOWN, term.text))
        return test(term.text[1:-1] if quoted else term.text)

    def variable(self, name: str, span: Span, test: Test) -> Condition:
        if name in self.scope.written:
            text = self.scope.written[name]
            return test(_operand(name, text)) if text.literal is not None else _chain_of(name, text).passes(test)
        reference = reference_to(name)
        if reference == EVENT and self.is_child:
            return test("parent_pipeline")
        for prefix, event in _EVENT_PREFIXES.items():
            if reference.kind is Kind.VARIABLE and name.startswith(prefix):
                return pick(Equals(EVENT, event, span), test(reference), test(None))
        return test(reference)


class _Chain:
    """The values that `workflow:rules` gives a variable: that of the first test that holds, or else the last."""

    def __init__(self, name: str, text: Text) -> None:
        self.links: list[tuple[Condition, Operand]] = []
        while len(text.pieces) == 1 and isinstance(choice := text.pieces[0], Choice):
            self.links.append((choice.condition, _operand(name, choice.then)))
            text = choice.otherwise
        self.last = _operand(name, text)
        self.values = dict.fromkeys((*(value for _, value in self.links), self.last))
        self._taken: dict[tuple[Operand, ...], Condition] = {}

    def passes(self, test: Test) -> Condition:
        answers = {value: test(value) for value in self.values}
        if len(self.links) <= _SHORT_CHAIN:
            return self._folded(answers)
        # Many rules ask about one long chain, and so share the parts of their answers.
        certain = self._has_one_of(tuple(value for value, answer in answers.items() if answer is TRUE))
        others = (
            all_of(self._has_one_of((value,)), answer)
            for value, answer in answers.items()
            if not isinstance(answer, Constant)
        )
        return any_of(certain, *others)

    def _has_one_of(self, values: tuple[Operand, ...]) -> Condition:
        if values not in self._taken:
            self._taken[values] = self._folded({value: constant(value in values) for value in self.values})
        return self._taken[values]

    def _folded(self, answers: dict[Operand, Condition]) -> Condition:
        result = answers[self.last]
        for condition, value in reversed(self.links):
            result = pick(condition, answers[value], result)
        return result


_chain_of = lru_cache(maxsize=256)(_Chain)


def _only_hole(text: Text) -> Reference | None:
    pieces = [piece for piece in text.pieces if getattr(piece, "text", True)]
    return pieces[0].reference if len(pieces) == 1 and isinstance(pieces[0], Hole) else None


def _operand(name: str, text: Text) -> Operand:
    # Whether a rule sees a nested variable expanded has changed between releases.
    if text.literal is None or ("$" in text.shown and USE.search(text.shown)):
        return _only_hole(text) or Reference(Kind.UNKNOWN, f"${name} = {text.shown}")
    return text.shown


def _is_filled(reference: Reference) -> bool:
    return reference.kind is Kind.VARIABLE and bool(
        reference.name.startswith("CI_") and re.fullmatch(_ALWAYS_FILLED, reference.name)
    )


def _truth_of(value: Operand, span: Span) -> Truth:
    if not isinstance(value, Reference):
        return Truth(
            constant(value not in (None, False)), constant(bool(value.strip() if isinstance(value, str) else value))
        )
    if _is_filled(value):
        return _certain(TRUE)
    is_set = negate(Equals(value, None, span))
    return _certain(is_set) if value.kind is Kind.FACT else Truth(is_set, is_present(value, span))


def _equals(left: Operand, right: Operand, span: Span) -> Condition:
    if isinstance(right, Reference):
        if isinstance(left, Reference):
            return TRUE if left == right else Same(left, right, span)
        left, right = right, left
    assert not isinstance(right, Reference)
    if not isinstance(left, Reference):
        return constant(left is right if None in (left, right) else ruby_text(left) == ruby_text(right))
    if isinstance(right, bool):
        return Equals(left, str(right).lower(), span)
    return FALSE if not right and _is_filled(left) else Equals(left, right, span)


def _matches(left: Operand, right: Operand, span: Span) -> Condition:
    if right is None:
        return FALSE
    pattern = to_pattern(right) if isinstance(right, str) else None
    if pattern is not None and is_valid_pattern(pattern):
        if isinstance(left, Reference):
            return Matches(left, pattern, span)
        return constant(bool(found_in(pattern, ruby_text(left))))
    if left == EVENT and isinstance(right, str):
        return any_of(*(Equals(EVENT, event, span) for event in EVENTS if event in right))
    if isinstance(left, str) and isinstance(right, str):
        return constant(left in right)
    return Opaque(f"{_code(left)} =~ {_code(right)}", span)


def _code(value: Operand) -> str:
    return f"${value.name}" if isinstance(value, Reference) else f'"{value or ""}"'
