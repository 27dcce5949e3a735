"""What the model of a script tells rules and migrations."""

from random import Random

import pytest

from cilint.shell.fates import Cause
from cilint.shell.hints import is_plain, possible_losses
from cilint.shell.nodes import Quoting
from cilint.shell.purposes import Purpose, purpose
from cilint.shell.script import parse
from cilint.shell.status import Start, follow
from tests.fuzz.shell_scripts import analyse, bash_accepts, mangled
from tests.support.shells import Generator


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("cd b && make 2>&1 | tee log", [[1, 2]]),
        ("a | b | c || true", [[3, 1]]),
        ("ls | sort | uniq\nmake && x", [[3], [1, 1]]),
        ("X=1 Y=2\nb", [[1], [1]]),
        ("a\n\\cp x y", [[1], [1]]),
        ("cat <<E >f | b\ntext\nE\nc", [[2], [1]]),
        ("for a in b; do for c in d; do e; done done", [[1]]),
        ("mv !(a) a; ! (b)", [[1], [1]]),
        ("echo é | cat", [[2]]),
    ],
)
def test_shapes_that_the_grammar_misreads(text, shape):
    assert [[len(pipe.commands) for pipe in statement.pipes] for statement in parse(text).body] == shape


def test_variables_and_functions():
    script = parse("f() { echo '$NOT' \"$A\"; }\nB=1 f ${C:-x} # $NO\nexport D=2\nfor e in 1; do :; done")
    assert {read.name for read in script.reads} == {"A", "C"}
    assert set(script.sets) == {"D", "e"}
    assert set(script.functions) == {"f"} <= set(script.calls)
    assert script.quoting_at(script.text.index("$NOT")) is Quoting.SINGLE


@pytest.mark.parametrize(
    ("text", "changes", "unchecked", "bash"),
    [
        ("make | tee log", [], False, []),
        ("cd b && make", ["cd"], True, []),
        ("(cd b && make)", [], False, []),
        ("source env.sh; [[ -d x ]]", ["source"], False, ["source", "[["]),
        ("module load cuda", ["module"], False, []),
    ],
)
def test_what_a_script_needs_of_its_shell(text, changes, unchecked, bash):
    script = parse(text)
    assert [mark.name for mark in script.state_changes] == changes
    assert [mark.name for mark in script.bashisms] == bash
    assert script.ends_unchecked == unchecked


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sudo -E timeout -k 5 60 python3.11 -m pytest", Purpose.TEST),
        ("mpirun -np 4 ./solver", Purpose.SCRIPT),
        ("docker run --rm -v a:b image make check", Purpose.TEST),
        ("cmake --build b --target clean", Purpose.CLEANUP),
        ("make clean all", Purpose.BUILD),
        ("./clean_tests.sh", Purpose.CLEANUP),
        ("python tools/tuningRunner.py", Purpose.BENCHMARK),
        ("nvcc --version", Purpose.PROBE),
        ("rsync -a a b", Purpose.OTHER),
        ("deno test", Purpose.TEST),
        ("mkdir build", Purpose.UTILITY),
        ("rsync -a a host:b", Purpose.DEPLOY),
    ],
)
def test_purposes(command, expected):
    assert purpose(command.split()) is expected


def test_mangled_scripts_crash_nothing_and_are_refused_only_if_bash_refuses_them():
    refused = [text for text in map(mangled, range(400)) if analyse(text)[0].syntax_error]
    assert len(refused) > 50
    assert not list(filter(bash_accepts, refused))


@pytest.mark.parametrize("errexit", [True, False])
@pytest.mark.parametrize("pipefail", [True, False])
def test_hints_hide_nothing(errexit, pipefail):
    for seed in range(100):
        text = Generator(Random(seed), True).script()
        runs = follow(parse(text), Start(errexit, pipefail, True))
        lost = {ran.fate.cause for ran in runs if ran.fate.is_lost and "make" in ran.words}
        assert lost <= possible_losses(text, errexit, pipefail) | {Cause.BACKGROUND}, text
        assert not (is_plain(mangled(seed)) and parse(mangled(seed)).syntax_error)
