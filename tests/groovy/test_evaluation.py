"""The evaluator against real Groovy, which runs all the programs in one JVM."""

from pathlib import Path

import pytest

from tests.support import programs
from tests.support.program_generator import generated

EXPRESSIONS = Path(__file__).with_name("expressions.txt").read_text().splitlines()

PROGRAMS = Path(__file__).with_name("programs.txt").read_text().split("\n\n")
WRITTEN = [f'def value = {expression}\necho "$value"' for expression in EXPRESSIONS] + PROGRAMS
GENERATED = generated(range(90))


@pytest.fixture(scope="module")
def real():
    texts = WRITTEN + GENERATED
    return dict(zip(texts, programs.run_in_groovy(texts, programs.SCENARIOS), strict=True))


@pytest.mark.parametrize("text", WRITTEN, ids=range(len(WRITTEN)))
def test_a_written_program_is_predicted_exactly(real, text):
    flow = programs.read_text(programs.PARAMETERS + text).flow
    assert [programs.predicted(flow, scenario) for scenario in programs.SCENARIOS] == real[text]


def test_nothing_predicted_of_a_generated_program_is_wrong(real):
    wrong, complete, finished = programs.compare({text: real[text] for text in GENERATED})
    assert wrong == []
    assert complete > 0.6 * finished > 0
