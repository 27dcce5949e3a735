"""Suppressions and baselines."""

import json

import pytest

from tests.support.pipelines import MASKED

STEP = "sh 'make test | tee log'"
IGNORE = "cilint: ignore[masked-exit] only for information"


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("Jenkinsfile", f"node {{\n  {STEP} // {IGNORE}\n  {STEP}\n}}\n", [3]),
        ("Jenkinsfile", f"node {{\n  // {IGNORE}\n  {STEP}\n  {STEP}\n}}\n", [4]),
        ("Jenkinsfile", f"// {IGNORE}\nnode {{\n  {STEP}\n  {STEP}\n}}\nnode {{ {STEP} }}\n", [6]),
        ("Jenkinsfile", f"node {{\n  sh '''\n  # {IGNORE}\n  make test | tee a\n  make test | tee b\n'''\n}}\n", [5]),
        ("Jenkinsfile", f"{MASKED * 2}// {IGNORE.replace('ignore', 'ignore-file')}\n", []),
        (".gitlab-ci.yml", f"a:\n  # {IGNORE}\n  script:\n  - make test || true\nb:\n  script: ctest || true\n", [6]),
    ],
)
def test_what_a_suppression_covers(check, name, text, lines):
    assert [finding.span.line for finding in check({name: text})] == lines


@pytest.mark.parametrize(
    ("comment", "fault"),
    [
        ("cilint: ignore[guard] wrong family", "unused-suppression"),
        ("cilint: ignore[masked-exit]", "malformed-suppression"),
        ("cilint: ignore[maksed-exit] misspelt", "malformed-suppression"),
        ("cilint: disable", "malformed-suppression"),
    ],
)
def test_a_faulty_suppression_silences_nothing(check, comment, fault):
    masked, suppression = check({"Jenkinsfile": f"node {{\n  {STEP} // {comment}\n}}\n"})
    assert (masked.family, suppression.rule) == ("masked-exit", fault)


def test_a_suppression_of_a_rule_that_is_off_is_not_stale(check):
    assert not check({"Jenkinsfile": f"// {IGNORE}\n{MASKED}", "cilint.toml": 'ignore = ["masked-exit"]'})


def test_a_baseline_survives_moved_lines_and_shows_new_findings(make_project, cilint):
    make_project({"Jenkinsfile": MASKED, "cilint.toml": 'baseline = "baseline.json"'})
    assert cilint("check", "--write-baseline", "baseline.json").exit_code == 0
    make_project({"Jenkinsfile": "// New\n\n" + MASKED.replace("    ", "\t")})
    assert cilint("check").stderr == "Checked 1 file: no findings (1 in the baseline).\n"
    make_project({"Jenkinsfile": MASKED * 2})
    assert [finding["line"] for finding in json.loads(cilint("check", "--format", "json").stdout)] == [5]


def test_a_version_1_baseline_opens(make_project, cilint):
    row = {"path": "Jenkinsfile", "rule": "pipe-hides-failure", "line": "0f4cfa311f2f7ef8", "count": 1}
    make_project({"Jenkinsfile": MASKED, "old.json": json.dumps({"version": 1, "findings": [row]})})
    assert cilint("check", "--baseline", "old.json").exit_code == 0


def test_a_syntax_error_cannot_be_silenced(make_project, cilint):
    make_project({"Jenkinsfile": "// cilint: ignore-file[syntax-error] broken\nnode {"})
    assert cilint("check", "--write-baseline", "baseline.json").exit_code == 1
    assert cilint("check", "--baseline", "baseline.json").exit_code == 1


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_another_file_is_not_taken_for_a_baseline(make_project, cilint, option):
    root = make_project({"Jenkinsfile": MASKED}).root
    assert "not a baseline" in cilint("check", option, "Jenkinsfile").stderr
    assert (root / "Jenkinsfile").read_text() == MASKED
