"""The solver against brute force, and the cases that brute force is too small for."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cilint.ir.conditions import (
    FALSE,
    TRUE,
    All,
    AnyOf,
    Changed,
    Constant,
    Equals,
    Exceeds,
    Matches,
    Not,
    Opaque,
    Same,
    all_of,
    any_of,
    atoms,
    is_present,
    negate,
)
from cilint.ir.describe import describe, describe_scenario
from cilint.ir.references import (
    BRANCH,
    DEFAULT_BRANCH,
    EVENT,
    MERGE_REQUEST,
    REF_NAME,
    REQUEST,
    SOURCE_BRANCH,
    TAG,
    Kind,
    Reference,
)
from cilint.ir.solver import Solver, World
from cilint.ir.solver.shortcut import sufficient_answers

X, Y = Reference(Kind.VARIABLE, "X"), Reference(Kind.VARIABLE, "Y")
MODE = Reference(Kind.PARAMETER, "mode")
LOWER_X = X.transformed("toLowerCase")
WORLD = World(choices={MODE: ("a", "b", "Main")}, defaults={MODE: "b"})
P, Q = Opaque("p"), Opaque("q")


def holds(condition, values):
    """An evaluator that shares no code with the solver."""

    def value(reference):
        text = values[reference._replace(transforms=())]
        return text.lower() if reference.transforms and text else text

    match condition:
        case Constant():
            return condition.value
        case Not():
            return not holds(condition.operand, values)
        case All():
            return all(holds(operand, values) for operand in condition.operands)
        case AnyOf():
            return any(holds(operand, values) for operand in condition.operands)
        case Equals():
            return value(condition.subject) == condition.value
        case Same():
            return value(condition.left) == value(condition.right)
        case Matches():
            return bool(re.search(condition.pattern, value(condition.subject) or ""))
        case Exceeds():
            return (value(condition.subject) or "").isdigit() and int(value(condition.subject)) > condition.bound
    return values[condition]


def variable_scenarios(strings):
    for x, y, mode, p in product([None, *strings], [None, *strings], WORLD.choices[MODE], [False, True]):
        yield {X: x, Y: y, MODE: mode, P: p}


def fact_scenarios(names):
    kinds = [(event, kind) for event in ("push", "schedule", "api") for kind in (BRANCH, TAG)]
    for (event, kind), name, default in product([*kinds, (MERGE_REQUEST, SOURCE_BRANCH)], names, names):
        unset = dict.fromkeys([BRANCH, TAG, SOURCE_BRANCH])
        request = "1" if event == MERGE_REQUEST else None
        yield unset | {EVENT: event, kind: name, REF_NAME: name, DEFAULT_BRANCH: default, REQUEST: request}


def formulas(leaves):
    def grow(parts):
        lists = st.lists(parts, min_size=2, max_size=4)
        return parts.map(negate) | lists.map(lambda found: all_of(*found)) | lists.map(lambda found: any_of(*found))

    literals = st.integers(0, 2 * len(leaves) - 1).map([*leaves, *map(negate, leaves)].__getitem__)
    return st.lists(st.recursive(literals, grow, max_leaves=5), min_size=1, max_size=5).map(
        lambda found: all_of(*found)
    )


EQUALITIES = [Equals(subject, value) for subject in (X, Y, MODE) for value in (None, "", "a", "b")]
EQUALITIES += [Same(X, Y), Same(X, MODE), Same(Y, MODE), P]
FACTS = [
    Equals(fact, value) for fact in (BRANCH, TAG, REF_NAME, SOURCE_BRANCH, DEFAULT_BRANCH) for value in (None, "a")
]
FACTS += [Equals(EVENT, event) for event in ("push", "schedule", MERGE_REQUEST, "pusj")]
FACTS += [Same(BRANCH, DEFAULT_BRANCH), Same(REF_NAME, DEFAULT_BRANCH), Same(BRANCH, REF_NAME), Equals(REQUEST, None)]
PATTERNS = ["^a$", "(?i)^main$", "^a", "^(a|b)?$", "b$", "^ma?in", "(?i)^A.", "^$", "a|^b", "^(?:a$|b)"]
RICH = [Matches(subject, pattern) for subject in (X, LOWER_X, MODE) for pattern in PATTERNS]
RICH += [Matches(Y, "^a"), Equals(LOWER_X, "main"), Equals(LOWER_X, "A"), Equals(X, "Main"), Equals(X, None)]
RICH += [Exceeds(X, 1), Exceeds(X, 5), Equals(X, "3"), Same(LOWER_X, Y), Same(X, Y), Equals(Y, "main")]

# With these the scenarios are all that the atoms can tell apart, so the solver has to agree exactly.
COMPLETE = [
    (EQUALITIES, list(variable_scenarios(["", "a", "b", "Main", "c", "d"]))),
    (FACTS, list(fact_scenarios("abc"))),
]
PARTIAL = (RICH, list(variable_scenarios(["", "a", "A", "b", "ab", "Ab", "main", "Main", "min", "3", "9"])))
SHARED = Solver(WORLD)


@pytest.mark.parametrize(("leaves", "scenarios"), [*COMPLETE, PARTIAL], ids=["variables", "facts", "patterns"])
@settings(max_examples=200)
@given(data=st.data())
def test_agrees_with_brute_force(leaves, scenarios, data):
    condition = data.draw(formulas(leaves))
    truths = [holds(condition, values) for values in scenarios]
    if leaves is not RICH or any(truths):
        assert SHARED.possible(condition) == any(truths)
    short = SHARED.simplify(condition)
    assert [holds(short, values) for values in scenarios] == truths
    assert set(atoms(short)) <= set(atoms(condition))
    witness = SHARED.witness(condition)
    assert (witness is not None) == SHARED.possible(condition)
    if witness and leaves is not RICH:
        assert witness.real
    if witness and witness.real:
        assert all(holds(condition, values | witness.values | witness.answers) for values in scenarios[::17])


@pytest.mark.parametrize(
    "parts",
    [
        (Matches(BRANCH, "(?i)^main$"), Matches(BRANCH, "(?i)^develop$")),
        (Matches(BRANCH, "^release/"), Matches(BRANCH, "^(hotfix|feature)/.*$")),
        (Matches(BRANCH, "(?i)^main$"), Matches(REF_NAME, "^release/[^/]*$")),
        (Matches(BRANCH, "^v"), is_present(TAG)),
        (Equals(EVENT, MERGE_REQUEST), Same(BRANCH, DEFAULT_BRANCH)),
        (Equals(LOWER_X, "Release"),),
        (Equals(MODE.transformed("toUpperCase"), "C"),),
        (Exceeds(X, 8), negate(Exceeds(X, 4))),
        (Equals(EVENT, "schedule"), negate(Changed("src/**/*", True))),
    ],
)
def test_impossible(parts):
    assert not Solver(WORLD).possible(all_of(*parts))


@pytest.mark.parametrize(
    "parts",
    [
        (Matches(X, "(?m)^a$"), Matches(X, "(?m)^b$")),
        (Matches(X, "^a|b"), Matches(X, "^c")),
        (Matches(X, "^[[:alpha:]]$"), Equals(X, "z")),
        (Matches(X, "^(?i:a)$"), Equals(X, "A")),
        (Matches(X, "(?=not re2)"), Equals(X, "a")),
        (Equals(MODE.transformed("reverse"), "niaM"),),
        (Equals(EVENT, "schedule"), negate(Changed("src/**/*", True, "main"))),
    ],
)
def test_possible(parts):
    assert Solver(WORLD).possible(all_of(*parts))


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ((Matches(TAG, r"^v\d+\.\d+$"),), 'a push of tag "v1.1"'),
        ((is_present(BRANCH), negate(Same(BRANCH, DEFAULT_BRANCH))), 'a push to branch "other"'),
        ((Equals(EVENT, "schedule"), Same(BRANCH, DEFAULT_BRANCH)), 'a scheduled run on the default branch ("main")'),
        ((is_present(REQUEST), negate(Equals(MODE, "a"))), 'a merge request where mode is "b"'),
        ((Matches(X, "gpu"), Matches(X, "^ci"), any_of(P, Q)), 'a run where X is "ci-gpu" and `q` is true'),
        ((TRUE,), "any run"),
    ],
)
def test_witnesses_are_real_and_ordinary(parts, words):
    assert describe_scenario(Solver(WORLD).witness(all_of(*parts))) == words


def test_a_witness_that_needs_an_impossible_string_or_path_is_not_real():
    assert not Solver().witness(all_of(Matches(X, "abc"), negate(Matches(X, "b")))).real
    assert not Solver().witness(all_of(Changed("src/gpu/*.cu", True), negate(Changed("src/**/*", True)))).real
    assert Solver().witness(all_of(negate(Changed("src/gpu/*.cu", True)), Changed("src/**/*", True))).real


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (any_of(P, all_of(negate(P), Q)), "`p` is true or `q` is true"),
        (any_of(all_of(P, Q), all_of(P, negate(Q))), "`p` is true"),
        (all_of(negate(Equals(EVENT, MERGE_REQUEST)), is_present(TAG)), "it is for a tag"),
        (negate(any_of(P, is_present(X))), "`p` is false and X has no value"),
        (any_of(all_of(P, Equals(X, "a")), all_of(P, Equals(X, "b"))), '`p` is true and (X is "a" or "b")'),
        (any_of(*(Equals(MODE, choice) for choice in WORLD.choices[MODE])), "always"),
    ],
)
def test_simplifies(condition, words):
    assert describe(Solver(WORLD).simplify(condition)) == words


def test_simplifies_under_a_premise():
    assert Solver().simplify(all_of(P, Q), given=P) == Q
    assert Solver().simplify(Equals(X, "a"), given=Equals(X, "b")) is FALSE


def test_a_bad_order_from_earlier_questions_does_no_harm():
    lefts, rights = ([Opaque(f"{side}{number}") for number in range(40)] for side in "lr")
    solver = Solver()
    assert solver.possible(all_of(*lefts, *rights))
    pairs = any_of(*map(all_of, lefts, rights))
    assert solver.implies(pairs, any_of(*rights))
    assert not solver.gave_up


def test_past_the_work_limit_it_answers_possible_and_says_so():
    holes = range(18)
    sits = [[Opaque(f"{pigeon} in {hole}") for hole in holes] for pigeon in range(19)]
    alone = [negate(all_of(a[hole], b[hole])) for hole in holes for a in sits for b in sits if a is not b]
    solver = Solver()
    assert solver.possible(all_of(*(any_of(*row) for row in sits), *alone))
    assert solver.gave_up == 1


def test_the_shortcut_takes_back_a_choice_that_blocks_a_later_one():
    condition = all_of(any_of(Equals(X, "a"), P), any_of(Equals(X, "b"), Equals(X, "c")))
    assert set(sufficient_answers(condition)) == {frozenset({(Equals(X, "b"), True)}), frozenset({(P, True)})}


def test_the_shortcut_joins_only_the_references_that_are_compared():
    answers = {(Same(X, Y), True), (Equals(Y, "a"), True)}, {(Equals(TAG, None), True)}
    condition = all_of(Same(X, Y), Equals(Y, "a"), Equals(TAG, None))
    assert set(sufficient_answers(condition)) == set(map(frozenset, answers))
