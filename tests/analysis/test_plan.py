import json
import re

import pytest

from tests.support.engines import ROOT

WEEKLY = str(ROOT / "corpus/weekly-tuning/after/Jenkinsfile")
SWEEPS = {
    "Parameter sweep [cdna]": "rocm && (gfx90a || gfx942) && gpu-8x",
    "Parameter sweep [rdna]": "rocm && gfx1100 && gpu-8x",
}
TUNING = {
    "Tune [gfx90a]": "rocm && gfx90a && bare-metal && gpu-8x",
    "Tune [gfx942]": "rocm && gfx942 && bare-metal && gpu-8x",
    "Tune [gfx1100]": "rocm && gfx1100 && gpu-8x",
}
QUICK = {
    "Quick tests [cdna]": "rocm && (gfx90a || gfx942) && gpu-1x",
    "Quick tests [rdna]": "rocm && gfx1100 && gpu-1x",
}
GITLAB = """\
stages: [build, test, deploy]
variables:
  CARD: a100
  DEPTH: {value: quick, options: [quick, full], description: How much to test}
.gpu:
  tags: [$CARD]
  image: cuda:12
  before_script: [nvidia-smi]
build:
  stage: build
  script: make
  artifacts: {paths: [out]}
test:
  extends: .gpu
  script: ctest
full:
  extends: .gpu
  variables: {CARD: h100}
  script: ctest -L full
  rules: [if: $DEPTH == "full"]
kernels:
  script: make kernels
  rules: [changes: ["src/**/*.cu"]]
nightly:
  script: make nightly
  rules:
    - {if: $CI_PIPELINE_SOURCE == "push", when: never}
    - when: on_success
secret:
  script: make secret
  rules: [if: $SITE_KEY]
release:
  stage: deploy
  script: deploy
  rules: [{if: $CI_COMMIT_TAG, when: manual}]
announce:
  stage: .post
  script: notify
  rules: [if: $CI_COMMIT_TAG]
"""


@pytest.fixture
def plan(cilint, make_project):
    def run(files, *options):
        make_project(files)
        result = cilint("plan", *options, "--format", "json")
        assert result.exit_code == 0, result.output
        return {job["name"]: job for job in json.loads(result.stdout)["jobs"]}

    return run


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ("", QUICK),
        ("weeklyTasks=tuning", QUICK),
        ("weekly=true", SWEEPS | TUNING),
        ("weekly=true weeklyTasks=sweep", SWEEPS),
        ("weekly=true weeklyTasks=tuning", TUNING),
    ],
)
def test_the_weekly_selector(plan, settings, labels):
    jobs = plan({}, WEEKLY, *(f"--set={setting}" for setting in settings.split()))
    assert {name: job["label"] for name, job in jobs.items() if job["runs"] != "no"} == labels
    assert {job["runs"] for job in jobs.values()} == {"yes", "no"}


@pytest.mark.parametrize(
    ("options", "yes", "maybe"),
    [
        ("", "build test", "kernels secret"),
        ("--assume-unset --changed README.md", "build test", ""),
        ("--set DEPTH=full --set SITE_KEY=1 --changed ./src/a/b.cu", "build test full kernels secret", ""),
        ("--event schedule --changed README.md --set SITE_KEY=", "build test kernels nightly", ""),
        ("--set CI_PIPELINE_SOURCE=merge_request_event", "nightly", "kernels secret"),
        ("--tag v1 --assume-unset", "build test kernels", "release announce"),
    ],
)
def test_scenarios(plan, options, yes, maybe):
    jobs = plan({".gitlab-ci.yml": GITLAB}, *options.split())
    assert [name for name, job in jobs.items() if job["runs"] == "yes"] == yes.split()
    assert [name for name, job in jobs.items() if job["runs"] == "maybe"] == maybe.split()


def test_a_job_is_resolved_and_each_absence_has_its_reason(plan):
    jobs = plan({".gitlab-ci.yml": GITLAB})
    test = jobs["test"]
    assert (test["label"], test["image"], test["gpus"]) == ("a100", "cuda:12", ["a100"])
    assert (test["commands"], test["waits_for"], test["receives"]) == (["nvidia-smi", "ctest"], ["build"], ["build"])
    assert jobs["full"]["reason"] == {"message": 'only if DEPTH is "full"', "path": ".gitlab-ci.yml", "line": 20}
    assert jobs["nightly"]["reason"]["message"] == "a rule says never if the event is push"
    assert jobs["secret"]["reason"]["message"] == "if SITE_KEY has a value"


def test_a_value_given_at_the_start_beats_a_jobs_own(plan):
    jobs = plan({".gitlab-ci.yml": GITLAB}, "--set", "CARD=l40")
    assert (jobs["test"]["label"], jobs["full"]["label"]) == ("l40", "l40")


def test_an_error_stops_the_stages_after_it(plan):
    text = """pipeline { agent any
        parameters { booleanParam(name: 'STOP', defaultValue: false) }
        stages {
            stage('Gate') { steps { script { if (params.STOP) { error 'stop' } } } }
            stage('Work') { steps { sh 'make' } }
        }
        post { failure { sh 'notify' } } }"""
    assert [job["runs"] for job in plan({"Jenkinsfile": text}).values()] == ["yes", "yes", "maybe"]
    assert [job["runs"] for job in plan({}, "--set", "STOP=true").values()] == ["yes", "no", "yes"]


def test_a_child_pipeline_is_planned_with_its_variables_and_may_start_itself(plan):
    child = "run: {script: make, rules: [if: $SIDE == 'a']}\nagain: {trigger: {include: child.yml}}\n"
    files = {".gitlab-ci.yml": "start: {variables: {SIDE: a}, trigger: {include: child.yml}}\n", "child.yml": child}
    jobs = plan(files)["start"]["child_jobs"]
    assert [(job["name"], job["runs"], job["child_jobs"]) for job in jobs] == [("run", "yes", []), ("again", "yes", [])]


def test_one_job_names_where_each_part_came_from(cilint, make_project):
    make_project({".gitlab-ci.yml": GITLAB})
    rows = [" ".join(row.split()) for row in cilint("plan", "--job", "test").stdout.splitlines()]
    expected = ["from .gpu .gitlab-ci.yml:5", "image cuda:12 .gitlab-ci.yml:7", "$ nvidia-smi .gitlab-ci.yml:8"]
    assert set(expected) <= set(rows)


def test_when(cilint, make_project):
    make_project({".gitlab-ci.yml": GITLAB})
    assert (
        cilint("plan", "--when", "release").stdout == "release runs when it is for a tag; only if someone starts it\n"
    )
    assert cilint("plan", "--when", "full", "--set", "DEPTH=quick").stdout == "full runs never\n"
    first = cilint("plan", WEEKLY, "--when", "Tune").stdout.splitlines()[0]
    assert first == 'Tune [gfx90a] runs when weekly is true and (weeklyTasks is "all" or "tuning")'


def test_it_says_when_gitlab_would_create_no_pipeline(cilint, make_project):
    make_project({".gitlab-ci.yml": "a: {script: x, rules: [if: $CI_COMMIT_TAG]}\nb: {script: y, needs: [a]}\n"})
    assert "GitLab creates no pipeline: b needs a" in cilint("plan").stdout
    assert "creates no pipeline" not in cilint("plan", "--tag", "v1").stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--set DEPHT=full", "Did you mean DEPTH? The names are: DEPTH, CARD, SITE_KEY"),
        ("--set DEPTH=deep", "The choices are: quick, full"),
        ("--set DEPTH", "is not NAME=VALUE"),
        ("--event shedule", "Did you mean schedule?"),
        ("--tag v1 --branch main", "one of a tag, a branch and a merge request"),
        ("--job tset", "Did you mean test?"),
        ("missing.yml", "no such file"),
        ("broken/Jenkinsfile", "broken/Jenkinsfile:1:"),
    ],
)
def test_refusals(cilint, make_project, options, words):
    make_project({".gitlab-ci.yml": GITLAB, "broken/Jenkinsfile": "node { sh 'make' \n"})
    result = cilint("plan", *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize("options", ["--format=text", "--format=mermaid", "--format=json", "--job=test"])
def test_a_files_text_cannot_steer_the_terminal(cilint, make_project, options):
    make_project(
        {".gitlab-ci.yml": '"a\\e[2J": {script: "x\\e]0;t\\a", tags: ["\\e[1m"], variables: {V: "\\u202e"}}\n'}
    )
    result = cilint("plan", options, color=False)
    assert result.exit_code == 0
    assert not re.search("[\x1b\x07\u202e]", result.stdout)
    assert "\ufffd" in result.stdout or "\\u001b" in result.stdout or "#65533;" in result.stdout


def test_mermaid_has_the_graph_and_keeps_names_as_text(cilint, make_project):
    make_project({".gitlab-ci.yml": "'a\"]; click <b>': {stage: build, script: x}\nend: {script: y, tags: [gpu]}\n"})
    rows = [row.strip() for row in cilint("plan", "--format", "mermaid").stdout.splitlines()]
    assert 'job1["a#34;]#59; click #60;b#62;"]:::yes' in rows
    assert 'job2["end<br/>on gpu"]:::gpu' in rows
    assert "job1 --> job2" in rows
