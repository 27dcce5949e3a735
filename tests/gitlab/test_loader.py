"""The loader against real Psych."""

import random
from pathlib import Path

import pytest

from cilint.gitlab.loader import load
from cilint.ir.source import Source
from tests.fuzz.gitlab_reader import fault, mutated, seeds
from tests.support.engines import shared
from tests.support.psych import Psych, ours

SCALARS = """yes No on OFF y n tRuE ~ null NULL nil 3.10 11. .5 . -. 012 08 0o7 0x1F 0b11 0b2 0x_ 1_000 1__0 1_
    70,80 0,1 0,1,2,3
    0,8 1,,2 1:30 1:30:00 -1:30 1:30.5 1:60 2024-01-01 2024-13-01 2023-02-31 2024-01-01T10:00:00Z :foo :'a' :
    1e3 1.e+3 .e+3
    1.0e-5 0.00001 100000000000000000.0 .inf -.INF +.inf .nan .NaN +1 -0 1.2.3 v1.10 ٣ 12345678901234567890""".split()  # noqa: SIM905
DOCUMENTS = [
    "a: 1\na: 2",
    "x: &x {a: 1, b: 1}\ny:\n  a: 2\n  <<: *x\n  b: 2",
    "x: &x {a: 1}\ny: &y {a: 2, b: 2}\nz: {<<: [*x, *y]}",
    "x: &x {a: 1}\ny: &y {a: 2}\nz:\n  <<: *x\n  <<: *y",
    "x: &x [{a: 1}]\ny: {<<: *x}",
    "y: {<<: 1}",
    "y: {'<<': {a: 1}}",
    "y: {!!str <<: {a: 1}}",
    "y:\n  <<: !reference [a]",
    "a: &x 1\nb: &x 2\nc: *x",
    "a: *x\nb: &x 1",
    "a: &x [*x]",
    "a: &x {b: 1}\nc: &x\n  d: 2\n  <<: *x\n  e: {<<: *x}",
    "a: &x [&x 1]\nb: *x",
    "&k a: 1\nb: {*k : 2}",
    "- ! grep x f\n- ! '1'\n- !other 2\n- !!str 3\n- !!float 4\n- !!int '5'\n- !!binary aGk=",
    "a: !!float x",
    "a: !ruby/object:Object {}",
    "a: !reference [.b, c]",
    "- echo a: b\n- echo 'a #b'",
    "- [ -f x ] && y",
    "a: b\n\tc: d",
    "a: \x07",
    "a: 1\n---\nb: 2",
    "",
]
STYLES = [
    "a: one\n  two\n\n  three",
    "a: &anchor !!str one   # note",
    "a: 'it''s\n  here'",
    'a: "t\\tab \\u00e9 \\"q\\" \\\n   joined\n\n  last\\n"',
    "a: |\n  é one\n    two\n\n  # three\nb: 1",
    "a: >-  # note\n  one\n  two\n\n    kept\n  three\n",
    "a: |+2\n    deep\n  last\n\n",
    "😀: 😀 one\n  two",
]


@pytest.fixture(scope="module")
def psych():
    with Psych() as process:
        yield process


def loaded(text):
    return load(Source(Path("/.gitlab-ci.yml"), text))


@pytest.mark.parametrize("text", [*(f"a: {scalar}" for scalar in SCALARS), *DOCUMENTS, *STYLES])
def test_agrees_with_psych(psych, text):
    assert ours(text) == psych.load(text)


def test_agrees_with_psych_on_the_conformance_suite(psych):
    paths = [path for path in shared("conformance/gitlab-ci-local/cases").rglob("*.yml") if path.is_file()]
    assert len(paths) > 200
    assert [path for path in paths if ours(path.read_text()) != psych.load(path.read_text())] == []


def test_mutated_files_agree_with_psych_and_crash_nothing(psych, tmp_path):
    rng, texts = random.Random(1), sorted(seeds([shared("conformance/gitlab-ci-local")]))
    cases = (mutated(rng.choice(texts), texts, rng) for _ in range(400))
    assert [(text, kind) for text in cases if (kind := fault(text, psych, tmp_path)) not in (None, "slow")] == []


@pytest.mark.parametrize("text", STYLES)
def test_each_word_is_where_it_was_written(text):
    scalar = next(iter(loaded(text).documents[0].values.values()))
    assert scalar.text.shown == scalar.value
    words = [word for word in ("one", "two", "three", "here", "joined", "last", "deep") if word in scalar.value]
    assert words
    for word in words:
        start = scalar.value.index(word)
        assert scalar.text.span_of(start, start + len(word))[1:] == (text.index(word), text.index(word) + len(word))


@pytest.mark.parametrize(
    ("text", "lines", "advice"),
    [
        ("My pipeline\n\nstages: [a]\nok: {script: x}\n", [1], "Line 1 is neither"),
        ("ok: {script: x}\nstray words\nb: {script: x}\n", [2], "Line 2 is neither"),
        ("a:\n  script: echo a: b\nok: {script: x}\nc:\n  script:\n    - [ -f x ] && y\n", [2, 6], "quote a value"),
        ("a:\n\tscript: x\nok: {script: x}\n", [2], "tab"),
        ("ok: {script: x}\na:\n  script: 'open\n", [3], "Close the quote"),
        ("a:\n  script: \x1b[0m\nok: {script: x}\n", [2], "U+001B"),
        ("a: &base\n  script: a: b\nok: {script: x}\nc: *base\n", [2], "not valid YAML"),
        ("a: &base {script: x}\nb: *bsae\nok: {script: x}\n", [2], "Did you mean `*base`"),
    ],
)
def test_reads_on_past_a_syntax_error(text, lines, advice):
    file = loaded(text)
    assert [problem.span.line for problem in file.problems] == lines
    assert advice in file.problems[0].message
    assert file.documents[0].get("ok").get("script").value == "x"
