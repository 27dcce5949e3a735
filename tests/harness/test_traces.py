"""The harness itself, against behaviour that the platforms document."""

import pytest

from tests.support.traces import RefusedError, Scenario, run_gitlab, run_jenkins

DECLARATIVE = """
def gpu(model) { "rocm && ${model}" }
pipeline {
    agent none
    parameters { booleanParam(name: 'SLOW', defaultValue: false); choice(name: 'MODE', choices: ['fast', 'full']) }
    environment { A = 'x'; B = "${A}y" }
    stages {
        stage('build') {
            agent { docker { image 'gcc'; label 'cpu'; args '--gpus all' } }
            steps {
                dir('out') { sh 'make "$B" $MODE; echo built > app' }
                stash name: 'app', includes: 'out/**'
            }
            post { failure { sh 'notify build' } }
        }
        stage('test') {
            matrix {
                axes { axis { name 'GPU'; values 'a', 'b', 'c' } }
                excludes { exclude { axis { name 'GPU'; values 'c' } } }
                agent { label gpu(GPU) }
                when { beforeAgent true; anyOf { expression { params.SLOW }; environment name: 'GPU', value: 'a' } }
                stages { stage('run') { steps { unstash 'app'; sh 'ctest $GPU $(cat out/app)' } } }
            }
        }
    }
    post { success { echo 'green' } }
}
"""


def test_declarative_records_where_each_command_ran():
    trace = run_jenkins(DECLARATIVE)
    assert [(call.command, call.label, call.image, call.directory, call.job) for call in trace.calls] == [
        ("make xy fast", "cpu", "gcc", "out", "build"),
        ("ctest a built", "rocm && a", "", ".", "run"),
    ]
    assert (trace.result, trace.calls[0].docker, trace.calls[0].environment["B"]) == ("SUCCESS", "--gpus all", "xy")
    assert "green" in trace.log


def test_declarative_parameters_and_failures():
    assert run_jenkins(DECLARATIVE, Scenario({"SLOW": "true"})).commands[1:] == ["ctest a built", "ctest b built"]
    trace = run_jenkins(DECLARATIVE, Scenario().failing("make xy fast"))
    assert (trace.result, trace.commands) == ("FAILURE", ["make xy fast", "notify build"])


@pytest.mark.parametrize(
    ("body", "result", "commands"),
    [
        ("sh 'make bad | cat; make next'", "SUCCESS", ["make bad", "make next"]),
        ("sh '#!/bin/bash\\nmake bad\\nmake next'", "SUCCESS", ["make bad", "make next"]),
        ("retry(2) { sh 'make bad' }; sh 'make next'", "FAILURE", ["make bad", "make bad"]),
        ("catchError { sh 'make bad' }; sh 'make next'", "FAILURE", ["make bad", "make next"]),
        ("warnError('w') { sh 'make bad' }", "UNSTABLE", ["make bad"]),
        ("try { sh 'make bad' } catch (hudson.AbortException e) { sh 'make x' }", "SUCCESS", ["make bad", "make x"]),
        ("sh \"make ${sh(script: 'make bad', returnStatus: true)}\"", "SUCCESS", ["make bad", "make 1"]),
        ("parallel a: { sh 'make bad' }, b: { sh 'make b' }", "FAILURE", ["make bad", "make b"]),
        ("timeout(time: 200, unit: 'MILLISECONDS') { sh 'sleep 9; make late' }", "ABORTED", []),
        ("timeout(1) { sleep 61 }", "ABORTED", []),
        ("input 'go?'; sh 'make'", "ABORTED", []),
        ("env.A = 1; withEnv(['A=2']) { env.A = 3; sh 'make $A' }; sh \"make $A\"", "SUCCESS", ["make 2", "make 3"]),
        ("withCredentials([string(credentialsId: 'k', variable: 'K')]) { sh 'make $K' }", "SUCCESS", ["make secret-k"]),
        ("checkout scm; load('ci.groovy').go('x'); shared 'y'", "SUCCESS", ["make x", "make y"]),
        ("docker.build('i').inside('-e A=1') { sh 'make $A' }", "SUCCESS", ["docker build -t i .", "make 1"]),
        ("sh 'module load a'", "FAILURE", []),
        ("sh '#!/bin/bash -l\\nmodule load a'", "SUCCESS", ["module load a"]),
        ("sh 'srun -n 2 make'", "SUCCESS", ["srun -n 2 make", "make", "make"]),
        (
            "sh 'A=1 B=2 docker run -e A i sh -c \\'make $A$B\\''",
            "SUCCESS",
            ["docker run -e A i sh -c make $A$B", "make 1"],
        ),
        ("archiveArtifacts 'absent'", "FAILURE", []),
    ],
)
def test_scripted(body, result, commands):
    files = {
        "Jenkinsfile": f"@Library('l') _\nnode {{ {body} }}",
        "ci.groovy": 'def go(x) { sh "make $x" }\nreturn this',
        "vars/shared.groovy": 'def call(x) { sh "make $x" }',
    }
    trace = run_jenkins(files, Scenario().failing("make bad"))
    assert (trace.result, trace.commands) == (result, commands)


@pytest.mark.parametrize("text", ['node { sh "$(x)" }', "node { bogus() }", "sh 'make'", "node { echo absent }"])
def test_faulty_groovy_is_refused(text):
    with pytest.raises(RefusedError):
        run_jenkins(text)


GITLAB = """
stages: [build, test, deploy]
variables: {A: x, B: "${A}y"}
build:
  stage: build
  tags: [cpu, $A]
  image: gcc
  script: [mkdir out, cd out, make $B, echo built > app]
  after_script: [notify $CI_JOB_STATUS]
  artifacts: {paths: [out]}
test:
  retry: 1
  parallel: {matrix: [{GPU: [a, b]}]}
  rules: [{if: $GPU == "a" || $SLOW == "true"}]
  script: ["ctest $GPU $(cat out/app) && true"]
report: {stage: deploy, when: on_failure, script: [notify red]}
ship: {stage: deploy, when: manual, script: [deploy]}
"""


def test_gitlab_records_where_each_command_ran():
    trace = run_gitlab(GITLAB)
    assert [(call.command, call.label, call.image, call.directory) for call in trace.calls] == [
        ("make xy", "cpu && x", "gcc", "out"),
        ("notify success", "cpu && x", "gcc", "."),
        ("ctest a built", "", "", "."),
    ]
    assert (trace.result, trace.artifacts) == ("SUCCESS", ["out/app"])


@pytest.mark.parametrize(
    ("scenario", "result", "commands"),
    [
        (Scenario({"SLOW": "true"}, approve=True), "SUCCESS", ["ctest a built", "ctest b built", "deploy"]),
        (Scenario().failing("ctest a built"), "FAILURE", ["ctest a built", "ctest a built", "notify red"]),
        (Scenario(fail={"ctest a built": 1}, flaky=True), "SUCCESS", ["ctest a built", "ctest a built"]),
        (Scenario().failing("notify success"), "SUCCESS", ["ctest a built"]),
    ],
)
def test_gitlab_scenarios(scenario, result, commands):
    trace = run_gitlab(GITLAB, scenario)
    assert (trace.result, trace.commands[2:]) == (result, commands)


def test_gitlab_workflow_changes_and_children():
    files = {
        ".gitlab-ci.yml": """
            workflow: {rules: [{if: $CI_COMMIT_TAG, when: never}, {when: always}]}
            docs: {script: [make docs], rules: [{changes: [docs/*]}]}
            child: {trigger: {include: [{local: child.yml}], strategy: depend}}
        """,
        "child.yml": "inner: {script: [make inner]}",
    }
    assert run_gitlab(files).commands == ["make docs", "make inner"]
    assert run_gitlab(files, Scenario(changed=("src/a",))).commands == ["make inner"]
    assert run_gitlab(files, Scenario(tag="v1")).result == "NOT_BUILT"
    assert run_gitlab(files, Scenario().failing("make inner")).result == "FAILURE"


def test_gitlab_refuses_what_its_schema_does():
    with pytest.raises(RefusedError):
        run_gitlab("job: {script: [make], bogus: 1}")
