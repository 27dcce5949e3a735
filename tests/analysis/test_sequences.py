"""The comparison of conditional sequences against trying every scenario."""

from itertools import product
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from cilint.analysis.diff.sequences import Lines
from cilint.analysis.outline import Aspect, Line
from cilint.ir.conditions import TRUE, Opaque, all_of, any_of, negate
from cilint.ir.scenario import Scenario
from cilint.ir.solver import Solver
from cilint.ir.source import Source
from cilint.ir.text import Text

SPAN = Source(Path("x"), "").span(0, 0)
P, Q = Opaque("p"), Opaque("q")
CONDITIONS = [TRUE, P, negate(P), Q, negate(Q), all_of(P, Q), any_of(negate(P), negate(Q))]
sequences = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, len(CONDITIONS) - 1)), max_size=5)


@settings(max_examples=400)
@given(sequences, sequences)
def test_edits_show_in_exactly_the_scenarios_that_differ(before, after):
    old, new = (
        [Line(Aspect.COMMANDS, word, Text((), SPAN), SPAN, CONDITIONS[n]) for word, n in side]
        for side in (before, after)
    )
    edits = Lines(Solver()).edits(old, new, TRUE)
    for p, q in product((False, True), repeat=2):
        scenario = Scenario(answers={P: p, Q: q})
        ran, runs = ([line.verb for line in side if scenario.reduce(line.condition) is TRUE] for side in (old, new))
        assert any(scenario.reduce(when) is TRUE for when, _, _ in edits) == (ran != runs)
