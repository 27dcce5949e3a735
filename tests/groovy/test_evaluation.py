"""The evaluator against real Groovy, which runs all the programs in one JVM."""

from pathlib import Path

import pytest

from tests.support import programs
from tests.support.program_generator import generated

EXPRESSIONS = Path(__file__).with_name("expressions.txt").read_text().splitlines()

PROGRAMS = Path(__file__).with_name("programs.txt").read_text().split("\n\n")
WRITTEN = [f'def value = {expression}\necho "$value"' for expression in EXPRESSIONS] + PROGRAMS
SHOW_KEYS = "\necho m.keySet().join(',')"
CHANGED = "def l = [1]\n{}\nl << 2\necho {}"
UNCERTAIN = [
    *(
        f"def v = {first}\nfor (x in params.S.tokenize()) {{ if (x == 'x') v = null }}\nif (v == null) echo 'null'"
        for first in ("false", "''")
    ),
    "def m = [a: 1, b: 2]\nif (params.A) { m.remove('a') }\nm.a = 3" + SHOW_KEYS,
    "def m = [a: 1, b: 2]\nif (params.A) { m.remove('a') }" + SHOW_KEYS,
    "def m = [a: 1, b: 2]\nif (params.A) { m.remove('a'); m.a = 3 }" + SHOW_KEYS,
    "def m = [:]\nif (params.A) { m.a = 1 }\nm.b = 2\nif (params.B) { m.a = 3 }" + SHOW_KEYS,
    "def m = [:]\nif (params.A) { m.a = 1; m.b = 1 } else { m.b = 2; m.a = 2 }" + SHOW_KEYS,
    CHANGED.format('def held = ["$l"]', "held[0]"),
    CHANGED.format('def held = [k: "$l"]', "held.k"),
    CHANGED.format('def inner = "$l"; def outer = "<$inner>"', "outer"),
    CHANGED.format('def deep = "${[k: [l]]}"', "deep"),
    CHANGED.format('def longer = "$l" + "!"', "longer"),
    CHANGED.format('def one = params.A ? "a$l" : "b$l"', "one"),
    CHANGED.format('def one = "${params.A ? l : 0}"', "one"),
    CHANGED.format('def same(x) { x }\ndef passed = same("$l")', "passed"),
]
GENERATED = generated(range(90))


@pytest.fixture(scope="module")
def real():
    texts = WRITTEN + UNCERTAIN + GENERATED
    return dict(zip(texts, programs.run_in_groovy(texts, programs.SCENARIOS), strict=True))


@pytest.mark.parametrize("text", WRITTEN, ids=range(len(WRITTEN)))
def test_a_written_program_is_predicted_exactly(real, text):
    flow = programs.read_text(programs.PARAMETERS + text).flow
    assert [programs.predicted(flow, scenario) for scenario in programs.SCENARIOS] == real[text]


def test_nothing_predicted_of_a_generated_program_is_wrong(real):
    wrong, complete, finished = programs.compare({text: real[text] for text in GENERATED})
    assert wrong == []
    assert complete > 0.6 * finished > 0


@pytest.mark.parametrize("text", UNCERTAIN, ids=range(len(UNCERTAIN)))
def test_what_a_later_change_may_upset_is_not_guessed(real, text):
    wrong, _, finished = programs.compare({text: real[text]})
    assert wrong == []
    assert finished
