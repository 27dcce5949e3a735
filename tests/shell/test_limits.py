"""Input that would exhaust or crash a parser is refused first. Each runs in a process with 1 GB and 3 s of CPU."""

import subprocess
import sys

import pytest

from tests.support.engines import ROOT

LIMITED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
"""


def printed(code):
    return subprocess.run(
        [sys.executable, "-c", LIMITED + code], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    "text",
    [
        "'a | ' * 10_000 + 'b'",
        "'(' * 100_000 + 'a' + ')' * 100_000",
        "'$(' * 100_000",
        "'{ ' * 100_000",
        "'echo ' + '${a:-' * 50_000",
        "'echo ' + '\"$(' * 50_000",
        "'if a; then ' * 20_000",
        "'if a; then b\\n' + 'elif a; then b\\n' * 10_000 + 'fi'",
        "'make\\n' * 1_000_000",
    ],
)
def test_shell_past_a_limit(text):
    assert "limit of" in printed(f"from cilint.shell.script import parse\nprint(parse({text}).limit)")


@pytest.mark.parametrize(
    "text",
    [
        "'make && ' * 990 + 'make'",
        "'make | ' * 990 + 'cat'",
        "'( ' * 99 + 'make' + ' )' * 99",
        "'f0() { make; }\\n' + ''.join(f'f{n + 1}() {{ f{n}; f{n}; }}\\n' for n in range(50)) + 'f50'",
        "'f0() { make; }\\n' + ''.join(f'f{n + 1}() {{ f{n}; }}\\n' for n in range(2000)) + 'f2000; make'",
        "'f() { f; make; }; f'",
        "'make && echo built | tee log\\n' * 5_000",
    ],
)
def test_shell_within_the_limits(text):
    code = "from cilint.shell.script import parse\nfrom cilint.shell.status import Start, follow\n"
    code += f"print({{ran.words for ran in follow(parse({text}), Start(True, True, True))}})"
    assert "make" in printed(code)


@pytest.mark.parametrize(
    "text",
    [
        "'if a: b\\n' + 'elif a: b\\n' * 10_000",
        "'x = ' + '-' * 10_000 + '1'",
        "'x = ' + 'not ' * 10_000 + '1'",
        "'x = ' + 'lambda a, b: ' * 10_000 + '1'",
        "'x = ' + '(' * 100_000 + ')' * 100_000",
        "'x = f\"{' + '-' * 10_000 + '1}\"'",
        "'x = (' + '\"a\"\\n' * 10_000 + ')'",
        "'x = ' + '1 + ' * 400 + '1'",
        "'x = 1\\n' * 1_000_000",
    ],
)
def test_python_past_a_limit(text):
    assert printed(f"from cilint.shell.python.syntax import parse_python\nprint(parse_python({text}))") == "None\n"
