"""Any text reaches the shell as it was written, through real Groovy."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cilint.gitlab.reader import read
from cilint.ir.source import Source
from cilint.migrations.to_jenkins import migrate
from cilint.migrations.to_jenkins.code import Code, Comment, Lines, call, string
from cilint.migrations.to_jenkins.guards import java_pattern
from cilint.migrations.to_jenkins.printing import printed, quote
from cilint.project.project import Project
from tests.support.traces import run_jenkins

AWKWARD = ["'", "''", "'''", '"', '"""', "\\", "\\\\", "$", "${", "}", "\n", "\n  ", " ", "\t", "\r", "\\u", "u0041"]
AWKWARD += ["\\1", "*/", "//", "/$", "\x01", "\x0c", "\x85", "\u2028", "\u3000", "\ufeff", "é", "😀", "make"]
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
TEXTS = st.lists(st.sampled_from(AWKWARD) | CHARACTERS, max_size=12).map("".join)
BATCHES = st.lists(TEXTS, min_size=20, max_size=20)
LONG = ["é😀'\\" * 9000, "make all\n" * 9000]


def echoed(jenkinsfile):
    return [step["arguments"]["message"] for step in run_jenkins(jenkinsfile).steps if step["step"] == "echo"]


@settings(max_examples=25)
@given(BATCHES)
@example(LONG)
def test_every_kind_of_literal(texts):
    forms = [(string(text), Lines(f"{text}\n"), string(text, Code("1"), text)) for text in texts]
    statements = [
        each
        for text, values in zip(texts, forms, strict=True)
        for each in (Comment(text[:99]), *(call("echo", v) for v in values))
    ]
    assert echoed(printed(tuple(statements))) == [
        each for text in texts for each in (text, f"{text}\n", f"{text}1{text}")
    ]


@settings(max_examples=15)
@given(BATCHES)
@example(LONG)
def test_scripts_through_a_migration(tmp_path_factory, texts):
    scripts = [f"x{text}x".replace("$[[", "") for text in texts]
    escaped = ("".join(c if c.isascii() and c.isalnum() else f"\\U{ord(c):08x}" for c in script) for script in scripts)
    source = "".join(f'job{number}: {{script: ["{script}"]}}\n' for number, script in enumerate(escaped))
    project = Project(tmp_path_factory.getbasetemp())
    migration = migrate(read(Source(project.root / ".gitlab-ci.yml", source), project), project)
    # The script's own `sh` hides the step, so that nothing is run.
    received = echoed(migration.text + "def sh(text) { echo text }")
    assert [text.removeprefix("#!/bin/bash -l\nset -eo pipefail\n").removesuffix("\n") for text in received] == scripts


@pytest.mark.parametrize(
    ("pattern", "found", "absent"),
    [
        (r"^[[:alpha:]]+-\d{2}$", "rel-12", "r1-12"),
        (r"^(?P<kind>a|b){$", "a{", "a"),
        (r"(?iU)^ä.*z", "äbz", "az"),
        (r"^[a[&&]+$", "a[&", "b"),
    ],
)
def test_patterns_mean_the_same_to_java(pattern, found, absent):
    tests = (f"echo({quote(text)} =~ {quote(java_pattern(pattern))} ? 'yes' : 'no')\n" for text in (found, absent))
    assert echoed("".join(tests)) == ["yes", "no"]
