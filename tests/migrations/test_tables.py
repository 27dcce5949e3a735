import subprocess

import pytest

from cilint.ir.labels import parse_label
from cilint.ir.source import Source
from cilint.ir.text import Text
from cilint.migrations.carried import carried_label, derived_tag
from cilint.migrations.tables import docker_options, table, variables_to
from cilint.migrations.to_gitlab.script.code import flat
from cilint.migrations.to_gitlab.script.functions import definitions
from tests.support.engines import program

SHELLS = [("dash",), ("bash", "-o", "pipefail"), ("busybox", "sh")]


def text_in(line, word):
    source = Source(None, line)
    return Text.of(word, source.span(line.index(word), line.index(word) + len(word)))


def test_a_row_holds_only_in_its_direction():
    assert variables_to("gitlab")["BUILD_ID"].name == "CI_PIPELINE_IID"
    assert variables_to("jenkins")["CI_PIPELINE_IID"].name == "BUILD_NUMBER"
    assert "CI_JOB_URL" in variables_to("jenkins")
    assert variables_to("gitlab")["BUILD_URL"].name == "CI_PIPELINE_URL"


def test_a_variable_without_a_counterpart_says_why():
    assert all(row.differs for target in ("gitlab", "jenkins") for row in variables_to(target).values() if not row.name)


def test_no_docker_flag_has_two_meanings():
    assert len(docker_options()) == sum(len(row["flags"]) for row in table("docker-options")["options"])


@pytest.mark.parametrize(
    ("label", "tag"),
    [("a || b", "a-or-b"), ("!vm", "not-vm"), ("a && b || c", "(a-and-b)-or-c"), ("!(a || b)", "not-(a-or-b)")],
)
def test_a_derived_tag_carries_its_label(label, tag):
    assert derived_tag(parse_label(text_in(label, label))) == tag
    carried = carried_label(text_in(f"- {tag} # Jenkins label: {label}", tag))
    assert parse_label(text_in(carried, carried)) == parse_label(text_in(label, label))


def test_a_comment_that_no_longer_fits_its_tag_is_ignored():
    assert carried_label(text_in("- h100 # Jenkins label: a || b", "h100")) is None


@pytest.mark.parametrize("shell", SHELLS, ids=lambda shell: shell[0])
@pytest.mark.parametrize(
    ("calls", "printed"),
    [
        ("trim ' \n a  b\n'", "a  b"),
        ("matches 'Main' -i '^main$' && ! matches 'a\nb' '^b' && echo yes", "yes\n"),
        ('(x="it\'s \\$x"; keep x); restore x y; echo "$x${y-}"', "it's $x\n"),
        ("retry 3 sh -c 'echo try; exit 4' || echo $?", "try\ntry\ntry\n4\n"),
        ("false & a=$!; true & wait_for $a $! || echo failed", "failed\n"),
        ("files '**/*.xml, *.o' 'a/b/**' | sort", "a/x.xml\nc++.o\nx.xml\n"),
        ("files 'a/*' && ! files 'a' && files 'a/b/'", "a/x.xml\na/b/y z.xml\n"),
        ("stash s 'a/**'; mkdir to; cd to; unstash s; files '**' | sort", "a/b/y z.xml\na/x.xml\n"),
        ("echo '<error/>' > 'a/b/y z.xml'; tests_failed 'a/**' && ! tests_failed '*.xml' && echo yes", "yes\n"),
        ("property 'a.b = 1\naxb=2' 'a\\.b'", "1\n"),
        ("pass_on A 'x y'; pass_on B 'x\ny' 2>/dev/null || cat .values.env", "A=x y\n"),
    ],
)
def test_shell_function(tmp_path, shell, calls, printed):
    (tmp_path / "a/b").mkdir(parents=True)
    for name in ("x.xml", "c++.o", "a/x.xml", "a/b/y z.xml"):
        (tmp_path / name).touch()
    script = "\n".join(
        ("CI_PROJECT_DIR=$PWD TMPDIR=$PWD/..; export TMPDIR", *flat(definitions(table("shell-functions"))), calls)
    )
    done = subprocess.run([program(shell[0]), *shell[1:], "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (printed, "")
