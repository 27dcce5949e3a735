"""A helper that is worked out once must give what following each call would."""

import pytest

from cilint.engine.reading import load
from cilint.ir import steps as ir
from cilint.ir.conditions import atoms
from cilint.ir.solver import Solver

HELPERS = """
def isNightly() { return env.KIND == 'nightly' }
def isWanted() { isNightly() || (params.GPU == 'yes' && !env.SKIP) }
def isLucky() { return env.KIND.hashCode() > env.SEED.hashCode() }
def isFlagged() { return flag }
"""
WARM_UP = "if (isWanted()) { echo 'first' }\nif (isWanted()) { echo 'second' }\n"


@pytest.fixture
def read(make_project):
    return lambda text: load(make_project({"Jenkinsfile": text}).root / "Jenkinsfile")[0]


def conditions(pipeline):
    return [step.condition for step, _ in ir.walk(pipeline.flow) if isinstance(step, ir.Branch)]


def echoed(pipeline):
    return [step.message.shown for step, _ in ir.walk(pipeline.flow) if isinstance(step, ir.Echo)]


def test_later_calls_mean_what_the_first_does(read):
    first, *later = conditions(read(WARM_UP * 2 + HELPERS))
    assert [Solver().equivalent(first, each) for each in later] == [True] * 3


@pytest.mark.parametrize(
    "code",
    [
        "if (env.KIND == 'nightly') { ASK }",
        "withEnv(['KIND=nightly']) { ASK }",
        "env.KIND = 'nightly'\nASK",
        "withEnv(['KIND=daily', 'SKIP=1']) { isWanted() }\nwithEnv(['KIND=nightly']) { ASK }",
    ],
)
def test_a_call_is_decided_by_what_holds_there(read, code):
    code = code.replace("ASK", "if (isWanted()) { echo 'yes' } else { echo 'no' }")
    assert echoed(read(f"{WARM_UP}{code}\n{HELPERS}")) == ["first", "second", "yes"]


def test_what_held_at_one_call_does_not_leak_into_the_next(read):
    inside = "if (env.KIND == 'nightly') { isWanted(); isWanted() }\n"
    pipeline = read(inside + "if (isWanted()) { echo 'yes' } else { echo 'no' }" + HELPERS)
    assert echoed(pipeline) == ["yes", "no"]


def test_a_helper_that_reads_a_variable_is_followed_each_time(read):
    code = "flag = false\nisFlagged(); isFlagged()\nflag = true\nif (isFlagged()) { echo 'yes' }"
    assert echoed(read(code + HELPERS)) == ["yes"]


def test_tests_beyond_the_reader_stay_apart(read):
    found = conditions(read("if (isLucky()) { echo 'a' }\n" * 3 + HELPERS))
    assert len({frozenset(atoms(each)) for each in found}) == 3


def test_each_helper_is_followed_a_few_times_only(read):
    levels = "".join(f"def level{n + 1}() {{ level{n}() && env.A{n} }}\n" for n in range(10))
    calls = "if (level10()) { echo 'a' }\n" * 50
    pipeline = read(f"def level0() {{ env.B == 'b' }}\n{levels}{calls}")
    assert len(conditions(pipeline)) == 50
    assert len(pipeline.observations.reads) <= 2 * 11


def test_a_closure_rewrites_each_text_for_itself_and_sees_what_has_changed(read):
    helper = "def plain(names) { names.collect { it.replace('-', '_') }.collect { it.replace('_', joint) }.join(' ') }"
    code = "for (each in ['+', '/']) { joint = each; echo plain(['a-b', 'c-d']) }\n"
    assert echoed(read(code + helper)) == ["a+b c+d", "a/b c/d"]
