import json
import subprocess

import pytest

from tests.support.engines import ROOT, program

WEEKLY = [str(ROOT / f"corpus/weekly-tuning/{side}/Jenkinsfile") for side in ("before", "after")]
FLAGS = (
    "booleanParam(name: 'A', defaultValue: false); booleanParam(name: 'B', defaultValue: false); "
    "choice(name: 'M', choices: ['x', 'y'])"
)
OUTSIDE = "include: [{project: site/ci, file: gpu.yml, ref: v1}]\n"


def declarative(steps, before="", stage=""):
    stages = f"stages {{ stage('S') {{ {stage}\nsteps {{ script {{\n{steps}\n}} }} }} }}"
    return f"{before}\npipeline {{ agent {{ label 'gpu' }}\nparameters {{ {FLAGS} }}\n{stages} }}\n"


@pytest.fixture
def diff(cilint, make_project):
    """The differences between two texts, each as its job, aspect, message and condition."""

    def run(old, new, *options):
        names = [
            f"{side}/{'Jenkinsfile' if 'stage(' in text else 'ci.yml'}" for side, text in (("old", old), ("new", new))
        ]
        make_project(dict(zip(names, (old, new), strict=True)))
        result = cilint("diff", *names, *options, "--format", "json")
        assert result.exit_code < 2, result.output
        found = json.loads(result.stdout)["differences"]
        assert result.exit_code == bool(found)
        assert all(each["scenario"] for each in found)
        for layout in ("text", "markdown"):
            assert cilint("diff", *names, *options, "--format", layout).exit_code == result.exit_code
        return [(each["job"], each["aspect"], each["message"], each["when"]) for each in found]

    return run


def test_what_weekly_runs_gain(cilint):
    found = json.loads(cilint("diff", *WEEKLY, "--format", "json").stdout)["differences"]
    gained = [each for each in found if each["change"] == "added"]
    assert [each["job"] for each in gained] == ["Tune [gfx90a]", "Tune [gfx942]", "Tune [gfx1100]"]
    assert all(each["scenario"]["set"]["weekly"] == "true" for each in found)
    assert cilint("diff", *WEEKLY, "--set", "weekly=false").exit_code == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (declarative("build('a')", 'def build(t) { sh "make ${t}" }'), declarative("sh 'make a'")),
        (declarative("sh '''\n  make\n\n  # all\n  ctest\n'''"), declarative("sh 'make\\nctest'")),
        (
            declarative("if (params.A) { sh 'a' } else { sh 'b' }"),
            declarative("if (!params.A) { sh 'b' } else { sh 'a' }"),
        ),
        (declarative('sh "make ${params.M}"'), declarative("sh(params.M == 'x' ? 'make x' : 'make y')")),
        (declarative("if (params.A) { dir('d') { sh 'a' } }"), declarative("dir('d') { if (params.A) { sh 'a' } }")),
        (
            declarative("sh 'a'", stage="agent { label 'a && (b || c)' }"),
            declarative("sh 'a'", stage="agent { label 'c && a || a && b' }"),
        ),
        (
            declarative("sh 'a'", stage="when { expression { !(params.A || params.B) } }"),
            declarative(
                "sh 'a'", stage="when { not { expression { params.B } }; equals expected: false, actual: params.A }"
            ),
        ),
        (
            declarative("def v = sh(script: 'a', returnStdout: true)\nsh \"b ${v}\""),
            declarative("\n\ndef w = sh(script: 'a', returnStdout: true)\nsh \"b ${w}\""),
        ),
        (
            declarative("def n = 'a'\nsh \"b ${site.pick(n)}\""),
            declarative('def unused = 2\ndef n = "a"\nsh "b ${site.pick(n)}"'),
        ),
        ("a: {script: [x], tags: [p, q]}", ".t: {tags: [q, p]}\na: {extends: .t, script: x}"),
        ("a: {script: x, only: [tags]}", "a: {script: x, rules: [if: $CI_COMMIT_TAG]}"),
        ("a: {stage: build, script: x}\nb: {script: y}", "a: {stage: build, script: x}\nb: {script: y, needs: [a]}"),
        ("variables: {V: '1'}\na: {script: x}", "a: {script: x, variables: {V: 1}}"),
        ("a: {script: x}", "renamed: {script: x}"),
        (OUTSIDE + "a: {script: x}", OUTSIDE + ".t: {script: x}\na: {extends: .t}"),
    ],
)
def test_same_behaviour(diff, old, new):
    assert diff(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            declarative("sh 'a'"),
            declarative("sh 'a'", stage="when { expression { params.A } }"),
            ("runs", "no longer runs", "A is false"),
        ),
        (
            declarative("sh 'a'"),
            declarative("sh 'a'", stage="agent { label params.A ? 'big' : 'gpu' }"),
            ("placement", "placement", "A is true"),
        ),
        (
            declarative("sh 'a'"),
            declarative("sh 'a'\nif (params.M == 'y') { sh 'b' }"),
            ("commands", "commands", 'M is "y"'),
        ),
        (declarative("sh 'a'"), declarative("sh '#!/bin/sh\\na'"), ("commands", "commands", None)),
        (declarative("sh 'cat <<E\\n a\\nE'"), declarative("sh 'cat <<E\\na\\nE'"), ("commands", "commands", None)),
        (
            declarative("sh 'a'"),
            declarative("sh 'a'", stage="environment { V = '1' }"),
            ("environment", "environment", None),
        ),
        (declarative("archiveArtifacts 'a'"), declarative("archiveArtifacts 'b'"), ("artifacts", "artifacts", None)),
        (
            declarative("retry(2) { sh 'a' }"),
            declarative("retry(3) { sh 'a' }"),
            ("failure handling", "failure handling", None),
        ),
        ("S: {script: x}", "S: {script: x, allow_failure: true}", ("failure handling", "failure handling", None)),
        (
            "S: {script: x, rules: [when: always]}",
            "S: {script: x, rules: [{if: $V == '1', when: manual}, when: always]}",
            ("start", "start", 'V is "1"'),
        ),
        (
            "a: {stage: build, script: x}\nS: {script: y}",
            "a: {stage: build, script: x}\nS: {script: y, needs: []}",
            ("order", "no longer waits for a", None),
        ),
        (
            "a: {script: x, artifacts: {paths: [o]}}\nS: {script: y, needs: [a]}",
            "a: {script: x, artifacts: {paths: [o]}}\nS: {script: y, needs: [{job: a, artifacts: false}]}",
            ("artifacts", "no longer receives the artifacts of a", None),
        ),
        (
            "S: {script: x, cache: {key: a, paths: [c]}}",
            "S: {script: x, cache: {key: b, paths: [c]}}",
            ("settings", "settings", None),
        ),
    ],
)
def test_one_difference(diff, old, new, expected):
    assert diff(old, new) == [("S", *expected)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (declarative("sh 'a'\nsh 'b'"), declarative("sh 'b'\nsh 'a'")),
        (declarative("retry(2) { sh 'a'\nsh 'b' }"), declarative("retry(2) { sh 'a' }\nsh 'b'")),
        (declarative("sh 'a'"), declarative("sh 'a'").replace("defaultValue: false", "defaultValue: true", 1)),
        (
            "a: {script: x, only: [tags]}\nb: {script: y, needs: [a]}",
            "a: {script: x, only: [tags]}\nb: {script: y, needs: [{job: a, optional: true}]}",
        ),
        ("a: {script: x}", "a: {script: x, stage: undeclared}"),
        ("a: {script: echo $CI_JOB_NAME}", "b: {script: echo $CI_JOB_NAME}"),
        (
            "variables: {V: '0'}\na: {script: x, rules: [if: $V == '1']}",
            "variables: {V: '1'}\na: {script: x, rules: [if: $V == '1']}",
        ),
    ],
)
def test_differs(diff, old, new):
    assert diff(old, new)


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        (declarative("def n = 'VALUE'\nsh \"b ${site.pick(n)}\""), "a", "b"),
        (declarative("def l = site.all()\nl.add('VALUE')\nsh \"b ${l.join(' ')}\""), "a", "b"),
        (declarative("run('VALUE')", "def run(n) { if (site.allows(n)) { sh 'a' } }"), "a", "b"),
        (declarative("def n = 'VALUE'\nsiteBuild(n)"), "a", "b"),
        (declarative("siteBuild { card = 'VALUE' }"), "a", "b"),
        (declarative("def n = site.limit(VALUE)\ntimeout(n) { sh 'a' }"), "1", "2"),
        (declarative("siteBuild()", "@Library('site@VALUE') _"), "1", "2"),
        (OUTSIDE.replace("v1", "VALUE") + "a: {script: x}", "v1", "v2"),
        (OUTSIDE + "a: {extends: VALUE}", ".cuda", ".rocm"),
        (OUTSIDE + "a: {extends: .cuda, artifacts: {when: VALUE}}", "always", "on_failure"),
        (OUTSIDE + ".hook: {tags: [VALUE]}\na: {script: x}", "p", "q"),
        (OUTSIDE + "variables: {CARD: VALUE}", "p", "q"),
    ],
)
def test_an_unknown_that_changed_is_never_the_same(diff, template, old, new):
    assert diff(template.replace("VALUE", old), template.replace("VALUE", old)) == []
    assert diff(template.replace("VALUE", old), template.replace("VALUE", new))


def test_a_new_stage_does_not_renumber_the_values_of_later_ones(diff):
    stage = """stage('NAME') { node { def ok = false
        try { sh 'make'; ok = true } catch (e) { echo 'failed' }
        if (ok && site.ready()) { sh 'ctest' } } }\n"""
    old, first = stage.replace("NAME", "B"), stage.replace("NAME", "A")
    assert diff(old, first + old) == [("A", "runs", "now runs", None)]


def test_options_narrow_the_scenarios(diff):
    old, new = "a: {script: x}", "a: {script: x, except: [schedules, main]}"
    assert diff(old, new, "--event", "push", "--branch", "topic") == []
    assert diff(old, new, "--event", "push", "--branch", "main")
    assert diff(old, new, "--branch", "topic") == [("a", "runs", "no longer runs", "the event is schedule")]


def test_markdown_keeps_a_files_text_as_text(cilint, make_project):
    make_project({"a.yml": "'@all <b>': {script: x}\n", "b.yml": "'@all <b>': {script: \"x\\n```\\n\\e[2J\"}\n"})
    text = cilint("diff", "a.yml", "b.yml", "--format", "markdown").stdout
    assert "- `@all <b>`: commands" in text
    assert "  ````diff\n" in text
    assert "\x1b" not in text


@pytest.fixture
def commit(make_project):
    def run(files):
        root = make_project(files).root
        identity = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        for arguments in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "a")):
            subprocess.run([program("git"), *arguments], cwd=root, check=True)
        return root

    return run


def test_base_reads_includes_and_children_from_the_revision(cilint, commit, make_project):
    entry = "include: ci/*.yml\nstart: {trigger: {include: child.yml}}\n"
    root = commit({".gitlab-ci.yml": entry, "ci/a.yml": "a: {script: x}\n", "child.yml": "c: {script: x}\n"})
    (root / "ci/a.yml").rename(root / "ci/moved.yml")
    assert cilint("diff", "--base", "HEAD").exit_code == 0
    make_project({"ci/moved.yml": "a: {script: y}\n", "child.yml": "c: {script: x, tags: [gpu]}\n"})
    found = json.loads(cilint("diff", "--base", "HEAD", "--format", "json").stdout)["differences"]
    assert [(each["job"], each["aspect"]) for each in found] == [("a", "commands"), ("start > c", "placement")]


def test_base_reads_libraries_and_links_from_the_revision(cilint, commit, make_project, tmp_path):
    (tmp_path / "Jenkinsfile").symlink_to("ci/Jenkinsfile")
    files = {"cilint.toml": '[libraries]\nsite = "lib"\n', "ci/Jenkinsfile": "@Library('site') _\nnode { make() }\n"}
    commit(files | {"lib/vars/make.groovy": "def call() { sh 'make' }\n"})
    assert cilint("diff", "--base", "HEAD").exit_code == 0
    make_project({"lib/vars/make.groovy": "def call() { sh 'make -k' }\n"})
    assert "+ $ make -k" in cilint("diff", "--base", "HEAD", "Jenkinsfile").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--base nowhere", "no such revision"),
        ("--base=--output=x", "no such revision"),
        ("--base HEAD new.yml", "not in HEAD"),
        (".gitlab-ci.yml", "give OLD and NEW"),
        (".gitlab-ci.yml new.yml --set V=1", "no such parameter"),
    ],
)
def test_refusals(cilint, commit, make_project, arguments, words):
    commit({".gitlab-ci.yml": "a: {script: x}\n"})
    make_project({"new.yml": "a: {script: x}\n"})
    result = cilint("diff", *arguments.split())
    assert result.exit_code == 2
    assert words in result.stderr


JENKINS = """pipeline { agent none
    parameters { booleanParam(name: 'FULL', defaultValue: false) }
    stages {
        stage('Build') { agent { docker { image 'cuda:12'; label 'gpu && a100' } }
            environment { JOBS = '4' }
            steps { dir('src') { sh 'make -j$JOBS' }; sh "ctest --tag ${env.GIT_COMMIT}"; archiveArtifacts 'out/**' } }
        stage('Sweep') { agent { label 'gpu' }
            when { branch 'main'; expression { params.FULL } }
            steps { sh './sweep.sh' } }
    } }"""
GITLAB = """
variables: {FULL: {value: "false", options: ["true", "false"], description: All of it}}
build:
  stage: build
  image: cuda:12
  tags: [a100, gpu]
  variables: {JOBS: "4"}
  script: [(cd src && make -j$JOBS), ctest --tag "$CI_COMMIT_SHA"]
  artifacts: {paths: [out/]}
sweep:
  tags: [gpu]
  script: ./sweep.sh
  rules: [if: $CI_COMMIT_BRANCH == "main" && $FULL == "true"]
"""


def test_the_same_pipeline_on_both_platforms(diff):
    assert diff(JENKINS, GITLAB) == diff(GITLAB, JENKINS) == []


@pytest.mark.parametrize(
    ("before", "after", "aspect"),
    [
        ("[a100, gpu]", "[gpu]", "placement"),
        ("cuda:12", "cuda:11", "placement"),
        (' && $FULL == "true"', "", "runs"),
        ("./sweep.sh", "./sweep.sh --quick", "commands"),
        ("cd src && ", "", "commands"),
        ("./sweep.sh", "./sweep.sh || true", "failure handling"),
        ("sweep:", "sweep:\n  allow_failure: true", "failure handling"),
        ("sweep:", "sweep:\n  needs: []", "order"),
        ("sweep:", "sweep:\n  when: manual\n  allow_failure: false", "start"),
        ('"4"', '"8"', "environment"),
        ("out/", "logs/", "artifacts"),
        ('value: "false"', 'value: "true"', "settings"),
    ],
)
def test_a_difference_across_platforms(diff, before, after, aspect):
    changed = GITLAB.replace(before, after)
    assert {each[1] for each in diff(JENKINS, changed)} == {each[1] for each in diff(changed, JENKINS)} == {aspect}
