"""Code that would run for ever or fill the memory is cut short, and the pipeline says so."""

import resource
import subprocess
import sys

import pytest

from cilint.ir import steps as ir
from tests.support.programs import read_text

DOUBLINGS = "\n".join(f"def f{n}() {{ f{n + 1}(); f{n + 1}() }}" for n in range(50))
CASES = {
    "endless helper": ("def f() { sh 'a'; f() }\nf()", "calls nest"),
    "endless closure": ("def c\nc = { c() }\nc()", "calls nest"),
    "endless constructor": ("class A { def a = new A() }\nnew A()", "calls nest"),
    "helpers that double": (DOUBLINGS + "\ndef f50() { sh 'a' }\nf0()", "operations"),
    "a billion turns": ('for (int i = 0; i < 1000000000; i++) { sh "a $i" }', "turns"),
    "a range of a billion": ("(1..1000000000).each { sh 'a' }", "turns"),
    "a billion times": ("1000000000.times { sh 'a' }", "turns"),
    "a billion turns in three loops": ("for (a in 1..1000) for (b in 1..1000) for (c in 1..1000) sh 'a'", "operations"),
    "no end": ("while (true) { sh 'a' }", "turns"),
    "a string that doubles": ("def s = 'x'\n100.times { s += s }\nsh s", "a string"),
    "a long string that doubles": ("def s = 'x' * 9000\n100.times { s = \"$s$s\" }\nsh s", "a string"),
    "a string of choices that doubles": ("def s = params.A ? 'a' : 'b'\n100.times { s += s }\nsh s", "a string"),
    "a repeated string": ("sh 'ab' * 2000000000", "a string"),
    "a replacement that squares": ("def s = 'aaaa'\n40.times { s = s.replace('a', s) }\nsh s", "a string"),
    "a list that doubles": ("def l = [1]\n100.times { l += l }\nsh l.join()", "items"),
    "a list that nests": ("def l = ['a']\n11.times { l = [l, l, l, l, l, l, l, l] }\nsh \"$l\"", "operations"),
    "a value of many cases, used often": (
        'def x\n100.times { if (params."P$it") x = it }\nfor (a in 1..50) for (b in 1..50) { [x] }',
        "operations",
    ),
    "helpers that double over unknown data": (
        "\n".join(f"def f{n}(x) {{ f{n + 1}(x); f{n + 1}(x) }}" for n in range(50))
        + "\ndef f50(x) { sh 'a' }\nfor (x in listed()) f0(x)",
        "loops over unknown data",
    ),
    "branches that nest": ("".join(f"if (params.P{n}) return\n" for n in range(2000)) + "sh 'a'", "branches nest"),
}
QUIET = {
    "backtracking": "if (('a' * 5000 + '!') ==~ /(a+)+$/) sh 'wrong' else sh 'right'",
    "backtracking in a replacement": "if (('a' * 500).replaceAll(/(a|aa)*b/, '').size() == 500) sh 'right'",
    "a list inside itself": "def l = []\nl << l\nif (l == l) echo \"$l\"\nl.flatten()\nsh 'right'",
    "many independent choices": "def s = ''\n200.times { if (params.\"P$it\") s += \"$it\" }\necho s\nsh 'right'",
    "conditions that double": 'def b = params.A\n200.times { b = params."P$it" ? b : !b }\necho "$b"\nsh \'right\'',
    "powers": "def n = 9\n1000.times { n = n ** 9 * n }\nsh 'right'",
}
LIMITED_RUN = """
import sys
from tests.support.programs import read_text
for text in sys.stdin.read().split('\\0'):
    read_text(text)
"""


@pytest.mark.parametrize("name", CASES)
def test_the_limit_is_named_and_the_gap_stays_visible(name):
    text, limit = CASES[name]
    pipeline = read_text(text)
    assert any(entry.kind == "limit" and limit in entry.reason for entry in pipeline.unread)
    assert any(
        isinstance(step, ir.Unknown | ir.Loop) or (isinstance(step, ir.Shell) and step.items[0].literal is None)
        for step, _ in ir.walk(pipeline.flow)
    )


@pytest.mark.parametrize("name", QUIET)
def test_what_is_only_costly_for_a_naive_evaluator_is_answered(name):
    last = read_text(QUIET[name]).flow[-1]
    assert last.items[0].literal == "right"


def test_unknown_loops_do_not_double_the_work_at_each_level():
    text = "sh 'innermost'"
    for n in range(16):
        text = f"def seen{n} = false\nfor (x{n} in listed()) {{\nif (seen{n}) echo 'again'\nseen{n} = true\n{text}\n}}"
    pipeline = read_text(text)
    assert pipeline.unread == []
    assert sum(isinstance(step, ir.Echo) for step, _ in ir.walk(pipeline.flow)) == 16


def test_a_loop_that_changed_a_variable_in_other_calls_may_leave_it_known():
    helper = "def f(change) { def v = 'right'\nfor (x in listed()) { echo v\nif (change) v += 'a' }\nreturn v }\n"
    assert read_text(helper + "100.times { f(true) }\nsh f(false)").flow[-1].items[0].literal == "right"


@pytest.mark.parametrize(("work", "loops"), [(1, 0), (100, 1)])
def test_a_long_range_that_may_stop_is_unrolled_only_if_that_is_cheap(work, loops):
    text = f"for (page in 1..30) {{ {work}.times {{ sh 'a' }}\nif (fileExists('last')) break }}"
    assert sum(isinstance(step, ir.Loop) for step, _ in ir.walk(read_text(text).flow)) == loops


def test_code_after_a_long_loop_is_still_read():
    assert read_text(CASES["a billion turns"][0] + "\nsh 'after'").flow[-1].items[0].literal == "after"


def test_a_file_that_loads_itself(make_project):
    project = make_project({"Jenkinsfile": "load 'Jenkinsfile'"})
    assert "calls nest" in read_text("load 'Jenkinsfile'", project.root).unread[0].reason


def test_the_budget_grows_with_the_file():
    pipeline = read_text("node {\n" + "sh 'a command'\n" * 30_000 + "}")
    assert (len(pipeline.flow[0].body), pipeline.unread) == (30_000, [])


def test_growing_values_fit_in_a_gigabyte():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    texts = "\0".join(text for name, (text, _) in CASES.items() if "string" in name or "list" in name)
    subprocess.run([sys.executable, "-c", LIMITED_RUN], input=texts, text=True, preexec_fn=limit, check=True)
