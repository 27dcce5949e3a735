"""Jobs in the IR."""

import json

import pytest

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE
from cilint.ir.labels import show_label
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, EVENT, REF_NAME, REQUEST, TAG, Kind, Reference
from cilint.ir.scenario import Scenario

FACTS = {EVENT: "push", BRANCH: None, TAG: None, REQUEST: None, DEFAULT_BRANCH: "main"}
RUNS = {
    "main": FACTS | {BRANCH: "main", REF_NAME: "main"},
    "topic": FACTS | {BRANCH: "topic", REF_NAME: "topic"},
    "tag": FACTS | {TAG: "v1", REF_NAME: "v1"},
    "request": FACTS | {EVENT: "merge_request_event", REQUEST: "1", REF_NAME: "topic"},
    "schedule": FACTS | {EVENT: "schedule", BRANCH: "main", REF_NAME: "main"},
}


def runs_of(condition):
    answers = {name: Scenario(values).reduce(condition) for name, values in RUNS.items()}
    assert set(answers.values()) <= {TRUE, FALSE}
    return " ".join(name for name, answer in answers.items() if answer is TRUE)


@pytest.mark.parametrize(
    ("keys", "runs"),
    [
        ("", "main topic tag schedule"),
        ("only: [branches]", "main topic schedule"),
        ("only: [merge_requests, tags]", "tag request"),
        ("only: [topic]", "topic"),
        ("only: ['/^v\\d/', schedules]", "tag schedule"),
        ("only: {variables: [$CI_COMMIT_REF_NAME == 'topic']}", "topic"),
        ("except: [schedules]", "main topic tag"),
        ("except: {refs: [tags], variables: [$CI_COMMIT_BRANCH == 'main']}", "topic"),
        ("rules: [{if: $CI_COMMIT_BRANCH != 'main'}]", "topic tag request"),
        ("rules: [{if: $CI_COMMIT_TAG, when: never}, {when: manual}]", "main topic request schedule"),
        ("rules: [{if: $CI_MERGE_REQUEST_ID}]", "request"),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]", "main schedule"),
        ("rules: [{if: $CI_PIPELINE_SOURCE =~ 'schedule or web'}]", "schedule"),
    ],
)
def test_when_a_job_is_in_the_pipeline(jobs, keys, runs):
    assert runs_of(jobs(f"job:\n  script: x\n  {keys}")["job"].condition) == runs


@pytest.mark.parametrize(
    ("expression", "holds"),
    [
        ('$UNSET == ""', False),
        ("$UNSET == null", True),
        ("$EMPTY", False),
        ("$FALSE", True),
        ("$EMPTY || $SET", False),
        ("$EMPTY && $SET", True),
        ("$UNSET || $SET", True),
        ("!$EMPTY", True),
        ("$SET || $UNSET && $UNSET", True),
        ("($SET || $UNSET) && $UNSET", False),
        ("$UNSET =~ /^$/", True),
        ("$SET =~ /^AB/i", True),
        ("$SET =~ $PATTERN", True),
        ('$SET =~ "abc"', True),
        ("$FALSE == false", True),
        ("$PATTERN == /^ab/", False),
        ('$SET "ab" ==', True),
    ],
)
def test_expressions_follow_ruby(jobs, expression, holds):
    matrix = '{matrix: [{EMPTY: "", SET: ab, "FALSE": "false", PATTERN: /^ab/}]}'
    (job,) = jobs(f"job:\n  script: x\n  parallel: {matrix}\n  rules: [{{if: {json.dumps(expression)}}}]").values()
    assert Scenario({Reference(Kind.VARIABLE, "UNSET"): None}).reduce(job.condition) is (TRUE if holds else FALSE)


def test_workflow_lifts_the_default_and_chooses_variables(pipeline):
    found = pipeline("""
        variables: {KIND: quick}
        workflow:
          rules:
            - {if: $CI_COMMIT_TAG, when: never}
            - {if: $CI_PIPELINE_SOURCE == "schedule", variables: {KIND: full, QUEUE: big}}
            - when: always
        any: {script: x}
        full: {script: x, rules: [{if: $QUEUE == "big"}]}
    """)
    queue = Scenario({Reference(Kind.VARIABLE, "QUEUE"): None})
    assert runs_of(found.trigger.condition) == "main topic request schedule"
    assert found.jobs[0].condition is TRUE
    assert runs_of(queue.reduce(found.jobs[1].condition)) == "schedule"
    kinds = {text.shown: runs_of(when) for when, text in found.jobs[0].variables["KIND"].alternatives()}
    assert kinds == {"full": "schedule", "quick": "main topic tag request"}


@pytest.mark.parametrize("count", [2, 9])
def test_a_rule_sees_the_value_of_the_first_workflow_rule_that_matches(pipeline, count):
    rules = "".join(f"    - {{if: $W{n}, variables: {{KIND: k{n % 3}}}}}\n" for n in range(count))
    (job,) = pipeline(
        f"workflow:\n  rules:\n{rules}    - when: always\njob: {{script: x, rules: [{{if: '$KIND =~ /k[01]$/'}}]}}"
    ).jobs
    for first in range(count + 1):
        for outside in ("k0", None):
            values = {f"W{n}": "1" if n >= first else None for n in range(count)} | {"KIND": outside}
            answer = Scenario({Reference(Kind.VARIABLE, name): value for name, value in values.items()}).reduce(
                job.condition
            )
            assert (answer is TRUE) == (first % 3 < 2 if first < count else outside == "k0")


def test_which_variables_are_parameters(pipeline):
    found = pipeline("""
        variables:
          OFFERED: {value: a, description: Which, options: [a, b]}
          TESTED: "no"
          PLAIN: x
        .rules: {script: x, rules: [{if: $TESTED == "yes" && $ROLE == "gpu"}]}
        a: {extends: .rules, variables: {ROLE: gpu}}
        b: {extends: .rules, variables: {ROLE: cpu}}
        c: {script: x, variables: {SWITCH: "off"}, rules: [{if: $SWITCH == "on"}]}
    """)
    assert {name: each.offered for name, each in found.parameters.items()} == {
        "OFFERED": True,
        "TESTED": False,
        "SWITCH": False,
    }
    assert [job.condition is FALSE for job in found.jobs] == [False, True, False]


def test_variables_expand_for_each_job(jobs):
    found = jobs("""
        variables:
          IMAGE: cuda:${VERSION}-$CI_COMMIT_REF_NAME
          VERSION: "11"
          COST: $$5
          RAW: {value: $VERSION, expand: false}
        a: {script: x, image: $IMAGE}
        b: {script: x, image: $IMAGE, variables: {VERSION: "12", PATH: "$PATH:/x"}}
        c: {script: x, inherit: {variables: [COST]}}
    """)
    assert [found[name].placements[0].container.image.shown for name in "ab"] == [
        "cuda:11-${ref_name}",
        "cuda:12-${ref_name}",
    ]
    assert [found["b"].variables[name].shown for name in ("COST", "RAW", "PATH")] == ["$5", "$VERSION", "${PATH}:/x"]
    assert list(found["c"].variables) == ["COST"]


def test_matrix_cells_their_tags_and_needs(jobs):
    found = jobs("""
        build:
          script: x
          tags: [gpu, $ARCH]
          parallel:
            matrix:
              - {ARCH: [a, b], N: 1}
              - {ARCH: c, N: 2}
        all: {script: x, needs: [build], parallel: 2}
        each:
          script: x
          parallel: {matrix: [{ARCH: [a, b]}]}
          needs: [{job: build, parallel: {matrix: [{ARCH: "$[[ matrix.ARCH ]]", N: 1}]}}]
    """)
    cells = ["build: [a, 1]", "build: [b, 1]", "build: [c, 2]"]
    assert list(found) == [*cells, "all 1/2", "all 2/2", "each: [a]", "each: [b]"]
    assert show_label(found["build: [c, 2]"].placements[0].label) == "gpu && c"
    assert [need.job for need in found["all 2/2"].needs] == cells
    assert [need.job for need in found["each: [b]"].needs] == ["build: [b, 1]"]
    assert found["all 2/2"].variables["CI_NODE_INDEX"].shown == "2"


def test_a_rule_s_variables_choose_the_machine(jobs):
    job = jobs("""
        job:
          script: x
          tags: [$POOL]
          variables: {POOL: one-gpu, SCHEDULER_PARAMETERS: -p $POOL}
          rules:
            - {if: $CI_PIPELINE_SOURCE == "schedule", variables: {POOL: eight-gpus}}
            - when: on_success
    """)["job"]
    assert {show_label(each.label): runs_of(each.when) for each in job.placements} == {
        "eight-gpus": "schedule",
        "one-gpu": "main topic tag request",
    }
    assert job.starts[0].variables["SCHEDULER_PARAMETERS"].shown == "-p eight-gpus"
    assert list(job.placements[0].scheduler) == ["SCHEDULER_PARAMETERS"]


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ("when: manual", (True, True, 0)),
        ("rules: [{when: manual}]", (True, False, 0)),
        ("when: manual, allow_failure: false", (True, False, 0)),
        ("allow_failure: {exit_codes: [3, 4]}", (False, (3, 4), 0)),
        ("rules: [{when: delayed, start_in: 1h 30m}]", (False, False, 5400)),
    ],
)
def test_starts(jobs, keys, start):
    (found,) = jobs(f"job: {{script: x, {keys}}}")["job"].starts
    assert (found.manual, found.allow_failure, found.delay_seconds) == start


def test_steps(jobs):
    found = jobs("""
        # Tunes the kernels.
        job: &job
          resource_group: board
          retry: 2
          timeout: 2 hours
          before_script: [a]
          script: [b, [c]]
          after_script: d
          artifacts: {paths: [out], when: on_failure, reports: {junit: r.xml}}
          cache: {paths: [x]}
        twin: *job
    """)
    job = found["job"]
    locked, retry, timeout, post, main, after, _, _ = steps = [step for step, _ in ir.walk(job.steps)]
    assert [type(step) for step in steps] == [
        ir.Locked,
        ir.Retry,
        ir.Timeout,
        ir.Post,
        ir.Shell,
        ir.Shell,
        ir.Archive,
        ir.Report,
    ]
    assert (locked.resource.shown, retry.attempts, timeout.seconds) == ("board", 3, 7200)
    assert ([item.shown for item in main.items], main.setup_items, main.pipefail, after.status_ignored) == (
        ["a", "b", "c"],
        1,
        True,
        True,
    )
    assert [hook.outcome for hook in post.hooks] == ["always", "failure", "always"]
    assert ([setting.name for setting in job.settings], job.comment) == (["cache"], "Tunes the kernels.")
    assert found["twin"].steps == job.steps


@pytest.mark.parametrize(
    ("keys", "dialect"),
    [
        ("script: make", ir.Dialect.BASH),
        ("script: msbuild, tags: [windows]", ir.Dialect.PWSH),
        ("script: 'echo $env:PATH'", ir.Dialect.PWSH),
        ("script: export A=1, tags: [windows]", ir.Dialect.BASH),
        ("script: make, tags: [darwin]", ir.Dialect.BASH),
    ],
)
def test_the_shell_is_guessed(jobs, keys, dialect):
    assert jobs(f"job: {{{keys}}}")["job"].steps[0].dialect is dialect


def test_jobs_with_the_same_tags_have_the_same_shell(jobs):
    found = jobs("a: {script: Write-Host a, tags: [lab]}\nb: {script: msbuild, tags: [lab]}\nc: {script: make}")
    assert [job.steps[0].dialect for job in found.values()] == [ir.Dialect.PWSH, ir.Dialect.PWSH, ir.Dialect.BASH]


def test_jobs_are_in_stage_order(jobs):
    found = jobs(
        "stages: [a, empty, b]\nlast: {stage: .post, script: x}\ntwo: {stage: b, script: x}\none: {stage: a, script: x}"
    )
    assert [(job.name, job.after) for job in found.values()] == [("one", ()), ("two", ("one",)), ("last", ("two",))]
