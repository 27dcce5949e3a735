import pytest

from cilint.engine.reading import load
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Changed, Opaque, atoms
from cilint.ir.gpus import needs_gpu
from cilint.ir.labels import show_label
from cilint.ir.references import BRANCH, EVENT, MERGE_REQUEST, REQUEST, TAG, TARGET_BRANCH, Kind
from cilint.ir.scenario import Scenario
from cilint.jenkins.declarative.lowering import MOST_MATRIX_STAGES
from cilint.jenkins.declarative.matrix import MOST_CELLS

STEPS = "steps { sh 'make' }"


@pytest.fixture
def read(make_project):
    def read(stage=STEPS, top="agent any", **files):
        text = f"pipeline {{\n{top}\nstages {{\n// Builds it.\nstage('s') {{\n{stage}\n}}\n}}\n}}\n"
        pipeline, _ = load(make_project({"Jenkinsfile": text} | files).root / "Jenkinsfile")
        assert not pipeline.problems
        return pipeline

    return read


def every(pipeline, kind):
    return [step for step, _ in ir.walk(pipeline.flow) if isinstance(step, kind)]


def around_shell(pipeline):
    enclosing = next(outer for step, outer in ir.walk(pipeline.flow) if isinstance(step, ir.Shell))
    return [type(step).__name__ for step in enclosing]


def test_sections_nest_as_jenkins_applies_them(read):
    sections = """post { always { echo 'x' } }; tools { jdk '17' }; environment { A = 'a'; B = credentials('b') }
        agent { label 'x' }; options { timeout(5); retry(2) }"""
    scopes = ["WithCredentials", "WithEnvironment"]
    in_stage = ["Stage", "Timeout", "Retry", "OnMachine", *scopes, "Wrapper", "Post"]
    assert around_shell(read(f"{STEPS}; {sections}", "agent none")) == in_stage
    assert around_shell(read(top=sections)) == ["OnMachine", *scopes, "Timeout", "Retry", "Wrapper", "Post", "Stage"]


def test_post_runs_in_jenkins_order_and_comments_carry_over(read):
    pipeline = read(STEPS + "; post { cleanup { echo 'c' }; failure { echo 'f' }; always { echo 'a' } }")
    assert [hook.outcome for hook in every(pipeline, ir.Post)[0].hooks] == ["always", "failure", "cleanup"]
    assert pipeline.jobs[0].comment == "Builds it."


def on_branch(name):
    return {EVENT: "push", BRANCH: name, TAG: None, REQUEST: None}


def on_tag(name):
    return on_branch(None) | {TAG: name}


def on_request(target):
    return on_branch(None) | {EVENT: MERGE_REQUEST, REQUEST: "7", TARGET_BRANCH: target}


@pytest.mark.parametrize(
    ("condition", "runs", "skips"),
    [
        ("branch 'Main'", on_branch("main"), on_branch("main2")),
        ("branch 'release/*'", on_branch("release/1.0"), on_branch("release/1/hotfix")),
        ("branch 'release/**'", on_branch("release/1/hotfix"), on_branch("released")),
        ("branch '**/v1.?'", on_branch("v1.2"), on_branch("a/v1x2")),
        ("branch '*'", on_request("main"), on_branch("a/b")),
        ("branch 'PR-*'", on_request("main"), on_branch("main")),
        ("branch 'PR-7'", on_request("main"), on_request("main") | {REQUEST: "8"}),
        ("branch pattern: 'a|b', comparator: 'regexp'", on_branch("b"), on_branch("ab")),
        ("branch pattern: 'Main', comparator: 'EQUALS'", on_branch("Main"), on_branch("main")),
        ("tag 'v*'", on_tag("v1"), on_branch("v1")),
        ("tag '*'", on_tag("v1"), on_branch("main")),
        ("tag ''", on_tag("x"), on_branch("main")),
        ("buildingTag()", on_tag("x"), on_request("main")),
        ("changeRequest target: 'main'", on_request("main"), on_request("dev")),
        ("triggeredBy 'TimerTrigger'", {EVENT: "schedule"}, {EVENT: "web"}),
        ("not { anyOf { branch 'a'; branch 'b' } }", on_branch("c"), on_branch("b")),
        ("branch 'a*'; branch '*z'", on_branch("az"), on_branch("ay")),
        ("environment name: 'TAG_NAME', value: ''", on_branch("a"), on_tag("a")),
        ("equals expected: 'v1', actual: env.TAG_NAME", on_tag("v1"), on_tag("v2")),
    ],
)
def test_conditions(read, condition, runs, skips):
    guard = read(f"when {{ {condition} }}; {STEPS}").jobs[0].condition
    assert (Scenario(runs).reduce(guard), Scenario(skips).reduce(guard)) == (TRUE, FALSE)


def test_changeset_is_an_ant_glob_and_false_with_nothing_to_compare(read):
    assert read(f"when {{ changeset 'src/**' }}; {STEPS}").jobs[0].condition == Changed("src/**/*", by_default=False)


@pytest.mark.parametrize(
    "condition",
    [
        "isRestartedRun()",
        "changelog 'x'",
        "onHoliday()",
        "changeRequest author: 'a'",
        "triggeredBy 'BranchIndexingCause'",
    ],
)
def test_what_has_no_model_is_opaque(read, condition):
    assert any(isinstance(atom, Opaque) for atom in atoms(read(f"when {{ {condition} }}; {STEPS}").jobs[0].condition))


@pytest.mark.parametrize(("flag", "waits"), [("", True), ("beforeAgent true", False), ("beforeOptions true", False)])
def test_before_agent(read, flag, waits):
    assert every(read(f"agent any; when {{ tag 'a'; {flag} }}; {STEPS}"), ir.Stage)[0].guards_wait_for_agent is waits


def test_a_condition_that_runs_a_step_runs_it_on_the_stages_agent(read):
    pipeline = read(
        "agent any; when { expression { sh(script: 'x', returnStatus: true) == 0 } }; " + STEPS, "agent none"
    )
    assert [type(step) for step in every(pipeline, ir.OnMachine)[0].body] == [ir.Shell, ir.Branch]


def test_environment_values_see_each_other_in_any_order(read):
    pipeline = read(
        'environment { C = "${C}-${env.A}" }; steps { sh "make ${C} ${KEY_PSW}" }',
        "agent any; environment { A = \"${B}a\"; B = 'b'; C = 'c'; KEY = credentials('id') }",
    )
    script = every(pipeline, ir.Shell)[0].items[0]
    assert script.shown == "make c-ba ${KEY_PSW}"
    assert next(script.holes()).reference.kind is Kind.SECRET
    assert {name: value.shown for name, value in pipeline.variables.items()} == {"A": "ba", "B": "b", "C": "c"}
    assert every(pipeline, ir.WithCredentials)[0].credentials[0].variables["passwordVariable"] == "KEY_PSW"


def test_parameters_and_settings(read):
    pipeline = read(
        top="""agent any
        parameters { booleanParam(name: 'B'); choice(name: 'C', choices: 'x\\ny')
            string(name: 'S', defaultValue: 's') }
        triggers { cron('H 2 * * 6') }
        options { disableConcurrentBuilds(); reservePool('gpu'); skipDefaultCheckout() }"""
    )
    declared = {name: (each.type, each.default.shown, each.choices) for name, each in pipeline.parameters.items()}
    assert declared == {
        "B": ("boolean", "false", ("true", "false")),
        "C": ("choice", "x", ("x", "y")),
        "S": ("string", "s", None),
    }
    assert [setting.name for setting in pipeline.settings] == ["disableConcurrentBuilds", "reservePool", "cron"]
    assert pipeline.settings[2].value["spec"].shown == "H 2 * * 6"
    assert not pipeline.jobs[0].checks_out


def test_docker_agents(read):
    pipeline = read(
        "agent { dockerfile { dir 'ci'; additionalBuildArgs '--pull'; reuseNode true } }; " + STEPS,
        "agent { docker { image 'rocm'; label 'a && b'; args '--device=/dev/kfd'; alwaysPull true } }",
    )
    (placement,) = pipeline.jobs[0].placements
    assert (show_label(placement.label), placement.container.image.shown) == ("a && b", "rocm")
    assert placement.container.settings == {"alwaysPull": True}
    assert needs_gpu(placement)
    dockerfile = every(pipeline, ir.InContainer)[0].container.dockerfile
    assert [text.shown for text in (dockerfile.file, dockerfile.context, dockerfile.arguments)] == [
        "ci/Dockerfile",
        "ci",
        "--pull",
    ]


def test_a_plugins_agent_is_an_unknown_machine(read):
    (placement,) = read(top="agent { slurm { partition 'gpu' } }").jobs[0].placements
    assert isinstance(placement.label, Opaque)
    assert placement.settings["slurm"]["partition"].shown == "gpu"


POD = """spec:
  nodeSelector: {pool: a100}
  containers:
  - name: c
    image: cuda
    resources: {limits: {nvidia.com/gpu: 2}}
"""


@pytest.mark.parametrize("source", ["yamlFile 'pod'", f"yaml '''\n{POD}'''"])
def test_pods(read, source):
    pod = read(top=f"agent {{ kubernetes {{ {source}; defaultContainer 'c' }} }}", pod=POD).jobs[0].placements[0].pod
    (container,) = pod.containers
    assert (container.image.span.text, container.limits) == ("cuda", {"nvidia.com/gpu": "2"})
    assert (pod.default_container, pod.node_selector, pod.known) == ("c", {"pool": "a100"}, True)


@pytest.mark.parametrize("source", ["yamlFile 'absent'", "inheritFrom 'base'", "yaml podFor('gpu')", "yamlFile 'deep'"])
def test_pods_out_of_sight(read, source):
    assert not read(top=f"agent {{ kubernetes {{ {source} }} }}", deep="[" * 50_000).jobs[0].placements[0].pod.known


def test_input_comes_before_the_agent_and_its_answers_are_known_at_run_time(read):
    pipeline = read(
        """agent any; input { message 'Go?'; parameters { string(name: 'WHO') } }; steps { sh "echo $WHO" }"""
    )
    approval, _ = every(pipeline, ir.Stage)[0].body
    assert approval.message.shown == "Go?"
    assert next(every(pipeline, ir.Shell)[0].items[0].holes()).reference.kind is Kind.RUNTIME


def test_matrix(read):
    pipeline = read(
        """failFast true
        matrix {
            axes { axis { name 'OS'; values 'el9', 'sles' }; axis { name 'CHIP'; values 'a', 'b', 'c' } }
            excludes { exclude { axis { name 'OS'; values 'sles' }; axis { name 'CHIP'; notValues 'b' } } }
            agent { label "${OS} && ${env.CHIP}" }
            when { expression { CHIP != 'c' } }
            stages { stage('t') { steps { sh 'make' } } }
        }""",
        "agent none",
    )
    cells = [(show_label(job.placements[0].label), job.condition) for job in pipeline.jobs]
    assert cells == [("el9 && a", TRUE), ("el9 && b", TRUE), ("sles && b", TRUE), ("el9 && c", FALSE)]
    assert every(pipeline, ir.Parallel)[0].fail_fast
    assert every(pipeline, ir.Stage)[1].name.shown == "Matrix - OS = 'el9', CHIP = 'a'"


def test_a_matrix_past_the_limit_is_named_and_not_expanded(read):
    axes = "; ".join(f"axis {{ name 'A{number}'; values 1, 2, 3 }}" for number in range(40))
    pipeline = read(f"matrix {{ axes {{ {axes} }}; stages {{ stage('t') {{ {STEPS} }} }} }}")
    assert str(MOST_CELLS) in pipeline.unread[0].reason
    assert every(pipeline, ir.Unknown)


def test_so_is_one_with_too_many_stages(read):
    axes = "; ".join(f"axis {{ name 'A{number}'; values 1, 2 }}" for number in range(10))
    stages = "; ".join(f"stage('t{number}') {{ {STEPS} }}" for number in range(10))
    pipeline = read(f"matrix {{ axes {{ {axes} }}; stages {{ {stages} }} }}")
    assert str(MOST_MATRIX_STAGES) in pipeline.unread[0].reason
