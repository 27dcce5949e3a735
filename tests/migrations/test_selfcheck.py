"""The self-check is quiet on real migrations, and speaks when one is doctored."""

import re

import pytest

from cilint.engine.reading import load
from cilint.migrations import to_gitlab, to_jenkins
from cilint.migrations.ledger import Row, Status, Subject
from cilint.migrations.selfcheck import unexplained
from cilint.project.files import Files

JENKINS = """pipeline {
    agent none
    parameters { booleanParam(name: 'FULL', defaultValue: false) }
    stages {
        stage('Build') {
            agent { docker { image 'rocm:6'; label 'rocm && gfx90a'; args '--device=/dev/kfd' } }
            options { timeout(time: 1, unit: 'HOURS') }
            environment { JOBS = '4' }
            steps { sh 'cmake -B out'; sh 'make -C out'; sh 'ctest --test-dir out'; archiveArtifacts 'out/lib.so' }
        }
        stage('Sweep') {
            agent { label 'rocm && (gfx942 || gfx950)' }
            when { branch 'main'; expression { params.FULL } }
            steps { sh './sweep.sh' }
        }
    }
}
"""
GITLAB = """
variables:
  FULL: {value: "no", options: ["no", "yes"], description: All of it}
build:
  stage: build
  image: rocm:6
  tags: [rocm, gfx90a]
  timeout: 1h
  script: [cmake -B out, make -C out, ctest --test-dir out]
sweep:
  tags: [gfx942]
  script: ./sweep.sh
  rules: [if: $CI_COMMIT_BRANCH == "main" && $FULL == "yes"]
"""


@pytest.fixture
def doctored(make_project):
    def run(text, pattern, replacement, *rows):
        is_jenkins = text is JENKINS
        name, other = ("Jenkinsfile", ".gitlab-ci.yml")[:: 1 if is_jenkins else -1]
        root = make_project({name: text}).root
        source, project = load(root / name)
        migration = (to_gitlab if is_jenkins else to_jenkins).migrate(source, project)
        changed, count = re.subn(pattern, replacement, migration.text)
        assert count, migration.text
        for subject, status, quoted, job in rows:
            start = text.index(quoted)
            migration.ledger.add(Row(subject, status, source.source.span(start, start + len(quoted)), "Said."), job)
        output, _ = load(root / other, files=Files({root / other: changed}))
        assert not output.problems
        return unexplained(source, output, migration)

    return run


@pytest.mark.parametrize("text", [JENKINS, GITLAB], ids=["to-gitlab", "to-jenkins"])
def test_a_true_migration_has_no_difference(doctored, text):
    assert doctored(text, "$", "") == []


@pytest.mark.parametrize(
    ("text", "pattern", "replacement", "words"),
    [
        (JENKINS, r"(?m), gfx90a|^ +- gfx90a\n", "", "Build: `label rocm && gfx90a` became `label rocm"),
        (JENKINS, r"gfx942-or-gfx950.*?(\]|\n)", r"gfx942-or-vm\1", "Sweep: `label"),
        (JENKINS, r""" && \$FULL == "true"|\$FULL == "true" && """, "", "Sweep: now runs, for example in"),
        (JENKINS, r" +- make -C out\n", "", "Build: `sh make -C out` is lost"),
        (JENKINS, r"make -C out", "make -k -C out", "`sh make -C out` is lost"),
        (JENKINS, r"( +- cmake -B out\n)( +- make -C out\n)", r"\2\1", "runs a command earlier"),
        (JENKINS, r"ctest --test-dir out", r"\g<0> || true", "Build: now passes when a command fails (`sh ctest"),
        (JENKINS, r"(?m)^Build:\n", r"\g<0>  allow_failure: true\n", "Build: now passes when a command fails"),
        (JENKINS, r"(?m)^Sweep:\n", r"\g<0>  needs: []\n", "Sweep: no longer waits for Build"),
        (JENKINS, r"(?m)^Sweep:", "Other:", "Sweep: the output lacks its job Sweep"),
        (JENKINS, r"""JOBS: .*""", "JOBS: '8'", "`JOBS 4` became `JOBS 8`"),
        (JENKINS, r"out/lib.so", "out/other.so", "`archive out/lib.so` is lost"),
        (JENKINS, r"image: rocm:6|image: .rocm:6.", "image: rocm:5", "`image rocm:6` is lost"),
        (GITLAB, r"rocm && gfx90a", "rocm", "build: `label rocm && gfx90a` became `label rocm`"),
        (GITLAB, r"params.FULL == 'yes'", "true", "sweep: now runs"),
        (GITLAB, r" +make -C out\n", "", "build: `bash make -C out` is lost"),
        (GITLAB, r"(\w+) '\./sweep.sh'", r"catchError(buildResult: 'SUCCESS') { \g<0> }", "sweep: now passes when"),
        (GITLAB, r"set -eo pipefail", "", "build: now passes when a command fails (`bash cmake -B out`)"),
        (GITLAB, r"rocm:6", "rocm:5", "`image rocm:6` is lost"),
    ],
    ids=lambda value: "" if "\n" in value else value[:30],
)
def test_a_doctored_output_is_caught(doctored, text, pattern, replacement, words):
    found = doctored(text, pattern, replacement)
    assert any(words in difference for difference in found), found


@pytest.mark.parametrize(
    ("row", "is_explained"),
    [
        ((Subject.COMMAND, Status.APPROXIMATE, "sh 'make -C out'", "Build"), True),
        ((Subject.COMMAND, Status.EXACT, "sh 'make -C out'", "Build"), False),
        ((Subject.COMMAND, Status.APPROXIMATE, "sh 'cmake -B out'", "Build"), False),
        ((Subject.COMMAND, Status.MANUAL, "sh './sweep.sh'", "Sweep"), False),
    ],
)
def test_only_a_row_about_that_command_explains_its_loss(doctored, row, is_explained):
    assert bool(doctored(JENKINS, r" +- make -C out\n", "", row)) != is_explained
