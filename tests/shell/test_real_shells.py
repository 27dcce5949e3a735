"""The exit-status analysis, against the shells themselves."""

from random import Random

import pytest

from cilint.shell.script import parse
from cilint.shell.status import follow
from cilint.shell.windows import overwritten_in_powershell
from tests.support.shells import WRAPPERS, Generator, compare, run, run_wrapped

CONSTRUCTS = [
    "make F; make T",
    "make T && make F\nmake T",
    "x=$(make F)\nmake T",
    "make F | tee log",
    "cd . && make F 2>&1 | tee log",
    "make F | cat | cat || true",
    "ls | sort | uniq\nmake F && make T",
    "X=1 Y=2\nmake F\ntrue",
    "make F <<E | cat\ntext\nE",
    "make F <<E; make T\ntext\nE",
    "make F && make T",
    "make F && make T\nmake T",
    "{ make F && make T; }\nmake T",
    "( make F && make T )\nmake T",
    "make F || echo no",
    "make F || { echo no; exit $?; }",
    "export x=$(make F)",
    "f() { local x=$(make F); }; f",
    "echo $(make F)",
    "for i in $(make F); do :; done",
    "x=$(make F; make T)",
    "make F & wait",
    "exec make F\nmake T",
    "trap 'exit 0' EXIT; make F",
    "f() { make F; make T; }; f || exit 1",
    'f() { "$@" | cat; }; f make F',
    "set +e\nmake F\nmake T",
    "set +e\nmake F",
    "set +e\nmake F\necho $?",
    "set +e\nmake F\nrc=$?\necho $rc",
    "if ! make F; then echo no; fi",
    "if make F; then echo yes; else echo no; fi",
]


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=lambda wrapper: wrapper.name)
def test_constructs(wrapper, tmp_path):
    for text in CONSTRUCTS:
        (ran,) = [ran for ran in follow(parse(text), wrapper.start) if ran.words[-2:] == ("make", "F")]
        assert ran.fate.is_lost == (run_wrapped(tmp_path, wrapper, text, "F")[0] == 0), text


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=lambda wrapper: wrapper.name)
def test_generated_scripts(wrapper, tmp_path):
    compared = 0
    for seed in range(12):
        text = Generator(Random(f"{wrapper.name} {seed}"), wrapper.shell == "bash").script()
        for name, agrees, fate in compare(tmp_path, wrapper, text):
            assert agrees, (text, name, fate)
            compared += 1
    assert compared > 10


def test_a_failure_in_an_early_pass_of_a_loop_is_lost(tmp_path):
    text, wrapper = "for i in F T; do make $i && echo passed; done", WRAPPERS[0]
    assert follow(parse(text), wrapper.start)[0].fate.is_lost
    assert run_wrapped(tmp_path, wrapper, text, "F") == (0, ["F", "T"])


POWERSHELL = [
    "make F\nmake T",
    "make T; make F",
    "make F\nWrite-Host done",
    "$ErrorActionPreference = 'Stop'\n& make `\n  F\nmake T # a } comment",
    "make F\nif ($LASTEXITCODE -ne 0) { exit 1 }\nmake T",
    "if ($true) {\n  make F\n}\nmake T",
    "if ($true) { make F } else { make T }",
    "make F\nexit 0",
]


@pytest.mark.parametrize("text", POWERSHELL)
@pytest.mark.parametrize("platform", ["jenkins", "gitlab"])
def test_powershell(text, platform, tmp_path):
    ending = "\nexit $LASTEXITCODE\n" if platform == "jenkins" else "\nif (!$?) { exit 1 }\nexit 0\n"
    status, _ = run(tmp_path, ["pwsh", "-NoProfile", "-File"], text + ending, "F")
    lost = [work.words for work, _ in overwritten_in_powershell(text, platform == "jenkins")]
    assert (["make", "F"] in lost) == (status == 0)
