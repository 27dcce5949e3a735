"""Faults beside their nearest correct twins. `«a¦b»` is `a` in the faulty file and `b` in its twin."""

import re

import pytest

from cilint.ir.problems import Severity


def scripted(body):
    return {"Jenkinsfile": f"node('gpu') {{\n  stage('Run') {{\n{body}\n  }}\n}}\n"}


def job(*items, rest=""):
    return {".gitlab-ci.yml": "run:\n  script:\n" + "".join(f"    - {item}\n" for item in items) + rest}


def gitlab(text, **others):
    return {".gitlab-ci.yml": text} | {f"{name}.yml": other for name, other in others.items()}


SELECTED_MATRIX = """pipeline {
  agent any
  parameters { choice(name: 'ONLY', choices: ['all', 'none', 'mi250', '«mi300x¦mi300»']) }
  stages { stage('GPUs') { matrix {
    axes { axis { name 'GPU'; values 'mi250', 'mi300' } }
    when { expression { params.ONLY == 'all' || params.ONLY == env.GPU } }
    stages { stage('Test') { steps { sh 'ctest' } } }
  } } }
}
"""
PAIRS = {
    "value-outside-axis": [{"Jenkinsfile": SELECTED_MATRIX}],
    "errexit-suspended": [
        job(f"'both() {{ make lint«;¦ &&» ctest; }}; if {test} exit 1; fi'")
        for test in ("! both; then", "both; then echo ok; else")
    ],
    "gpu-label-lost": [job("ctest", rest="  extends: .base\n  tags: [slurm«¦, mi300»]\n.base: {tags: [mi300]}\n")],
    "pipe-hides-failure": [
        scripted("sh '#!/bin/bash\\nctest | tee log\\nexit ${PIPESTATUS[«1¦0»]}'"),
        scripted("""sh 'pytest | grep «-E "passed|failed"¦-q "0 failed"»'"""),
        scripted("echo sh(script: '«./run_bench.sh¦git log» | tail -1', returnStdout: true)"),
    ],
    "wait-hides-failure": [
        job("pytest a & a=$!", "pytest b & b=$!", "wait $a «¦; wait »$b"),
        job(
            "pytest a & all+=($!)", "pytest b & all+=($!)", '«wait "${all[@]}"¦for p in "${all[@]}"; do wait $p; done»'
        ),
    ],
    "wrapper-hides-failure": [job("docker compose up «--abort-on-container-exit¦--exit-code-from tests»")],
    "last-command-wins": [
        scripted("bat 'nmake test «&¦&&» nmake install'"),
        scripted("bat 'ctest || exit /b «0¦1»'"),
        scripted("bat 'ctest\\nif %ERRORLEVEL% NEQ 0 «echo failed¦exit /b 1»\\ncpack'"),
    ],
    "substitution-hides-failure": [job("export BASE=$(git rev-parse «origin/main¦HEAD»)", "make BASE=$BASE")],
    "stale-path-filter": [
        job("make", rest=f"  rules: [{{changes: ['{glob}']}}]\n") | {"src/gemm.cu": ""}
        for glob in ("«¦**/»*.cu", "{«lib¦src»,include}/**/*")
    ],
    "needed-job-left-out": [
        gitlab(
            "workflow: {rules: [{if: $CI_COMMIT_BRANCH}]}\n"
            f"build: {{script: make, rules: [{{if: '{test}'}}]}}\n"
            f"unit: {{script: ctest, needs: [build]«¦, rules: [{{if: '{test}'}}]»}}\n"
        )
        for test in ('$SKIP_BUILD != "1"', "$CI_COMMIT_MESSAGE !~ /no-build/")
    ],
    "discarded-failure": [
        job("make «integration¦clean-integration» || true"),
        job("pytest || true", rest="  artifacts: {reports: {«dotenv¦junit»: out}}\n"),
    ],
    "check-in-after-script": [job("make", rest="  after_script: ./ci/«check¦collect»_results.py\n")],
    "swallowed-failure": [
        scripted("try { sh 'ctest' } catch (e) { currentBuild.result = '«SUCCESS¦FAILURE»' }"),
        scripted("for (gpu in ['a', 'b']) { try { sh 'ctest' } catch (e) { «continue¦throw e» } }"),
        scripted("try { sh 'ctest' } catch (e) { echo 'failed'; «¦unstable('x'); »return }\nsh 'make package'"),
    ],
    "failure-kept-green": [
        scripted(
            "stage('Tests') { catchError(buildResult: 'SUCCESS', stageResult: '«SUCCESS¦FAILURE»') { sh 'ctest' } }"
        ),
    ],
    "every-test-may-fail": [
        gitlab("a: {script: ctest -L a, allow_failure: true}\n«b: {script: ctest -L b, allow_failure: true}¦»\n"),
    ],
    "results-lost-on-failure": [scripted("sh './run_bench.sh'\narchiveArtifacts '«bench.log¦bench.tar»'")],
    "logs-lost-on-failure": [job("./run_bench.sh", rest="  artifacts:\n    paths: [«logs/¦report/»]\n")],
    "untrimmed-output": [
        scripted("def v = sh(script: 'cat VERSION', returnStdout: true)«¦.trim()»\nif (v == '2') { sh 'make' }"),
    ],
    "unused-helper": [scripted("def bench = { sh 'make bench' }\n«sh 'make'¦bench()»")],
    "undefined-variable": [
        scripted("«if (isUnix()) { def folder = 'b' }¦def folder = 'b'»\nsh \"make -C ${folder}\""),
        scripted("def buildType = 'Debug'\n«¦build_type = 'x'»\nsh \"make ${buildType} ${build_type}\""),
    ],
    "variable-unset-in-job": [
        job(
            "docker build -t solver:$TAG .",
            rest="  only: [merge_requests]\n  variables: {TAG: «$CI_COMMIT_BRANCH¦$CI_COMMIT_REF_SLUG»}\n",
        ),
    ],
    "job-never-runs": [
        gitlab(
            "start: {trigger: {include: child.yml}}\n",
            child='a:\n  script: make\n  rules:\n    - if: $CI_PIPELINE_SOURCE == "«schedule¦parent_pipeline»"\n',
        ),
    ],
}


@pytest.mark.parametrize(
    ("rule", "files"),
    [pytest.param(rule, files, id=f"{rule}-{n}") for rule, cases in PAIRS.items() for n, files in enumerate(cases, 1)],
)
def test_fault_is_a_warning_and_its_twin_is_quiet(rule, files, check):
    def warnings(side):
        chosen = {name: re.sub("«(.*?)¦(.*?)»", lambda found: found[side], text) for name, text in files.items()}
        return {finding.rule for finding in check(chosen) if finding.severity is not Severity.INFO}

    assert rule in warnings(1)
    assert not warnings(2)
