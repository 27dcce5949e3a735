"""Pipelines that look for a healthy machine in a loop of their own, and keep their parameters from run to run."""

import json

import pytest

PIPELINE = """\
import java.util.concurrent.ConcurrentHashMap
seen = new ConcurrentHashMap<>()

def onGoodMachine(String wanted, Closure work) {
    def bad = []
    int tries = 0
    boolean finished = false
    while (!finished && tries < 3) {
        tries++
        def label = new StringBuilder(wanted)
        bad.each { label.append(' && !').append(it) }
        node(label.toString()) {
            try {
                stage('Probe') { sh 'nvidia-smi' }
            } catch (problem) {
                bad << env.NODE_NAME
                return
            }
            work()
            finished = true
        }
    }
    if (!finished) { error 'no machine works' }
}

pipeline {
    agent none
    parameters {
        booleanParam(name: 'big', defaultValue: params.big ? true : false)
        booleanParam(name: 'gpus', defaultValue: params.gpus == false ? false : true)
    }
    stages {
        stage('GPU') {
            when { expression { params.gpus } }
            steps { script { onGoodMachine(params.big ? 'cuda && x8' : 'cuda') { stage('Train') { sh 'train' } } } }
        }
    }
}
"""


@pytest.fixture
def planned(cilint, make_project):
    def run(text, *options):
        make_project({"Jenkinsfile": text})
        jobs = json.loads(cilint("plan", "Jenkinsfile", "--format", "json", *options).stdout)["jobs"]
        return [(job["runs"], job["label"], *job["commands"]) for job in jobs if job["commands"]]

    return run


@pytest.mark.parametrize(
    ("options", "runs", "label"),
    [((), "yes", "cuda"), (("--set", "big=true"), "yes", "cuda && x8"), (("--set", "gpus=false"), "no", "cuda")],
)
def test_the_work_is_planned_once_on_its_label(planned, options, runs, label):
    assert planned(PIPELINE, *options) == [(runs, label, "nvidia-smi"), (runs, label, "train")]


def test_the_loop_migrates_to_a_retry(cilint, make_project):
    make_project({"Jenkinsfile": PIPELINE})
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert "runner_system_failure" in result.stdout
    assert "no machine works" in result.stdout
    assert "default of `gpus` is now `true`" in result.stderr


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("node(each) { sh 'run' }", [("yes", "a", "run"), ("maybe", "b", "run")]),
        ("node('a') { sh \"run ${each}\" }", [("yes", "a", "run a"), ("maybe", "a", "run b")]),
        ("node('a') { sh 'run' }", [("yes", "a", "run")]),
    ],
)
def test_only_attempts_that_repeat_the_first_are_folded(planned, turn, expected):
    text = f"for (each in ['a', 'b']) {{ try {{ {turn}; break }} catch (e) {{ echo 'again' }} }}"
    assert planned(text) == expected


def test_turns_that_run_although_nothing_failed_are_kept(planned):
    text = """for (each in [1, 2]) {
        def ok = true
        try { node('a') { sh 'run' } } catch (e) { ok = false }
        if (!ok) { echo 'failed' }
    }"""
    assert planned(text) == [("yes", "a", "run")] * 2
