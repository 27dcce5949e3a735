"""The graph of jobs that a Jenkins flow comes to."""

import pytest

from cilint.engine.reading import load
from cilint.ir.labels import show_label
from cilint.ir.pipeline import When


@pytest.fixture
def jobs(make_project):
    def read(text):
        pipeline, _ = load(make_project({"Jenkinsfile": text}).root / "Jenkinsfile")
        return {job.name: job for job in pipeline.jobs}

    return read


def test_stages_wait_for_every_branch_before_them(jobs):
    found = jobs("""node('a') {
        stage('Build') { sh 'make' }
        parallel unit: { sh 'ctest' }, lint: { node('b') { sh 'lint' } }
        stage('Pack') { sh 'cpack' }
    }""")
    assert {name: job.after for name, job in found.items()} == {
        "Build": (),
        "unit": ("Build",),
        "lint": ("Build",),
        "Pack": ("unit", "lint"),
    }
    assert found["Build"].workspace == found["unit"].workspace == found["Pack"].workspace != found["lint"].workspace
    assert show_label(found["lint"].placements[0].label) == "b"


def test_messages_beside_a_lone_machine_stay_in_its_stage(jobs):
    assert list(jobs("stage('Test') { echo 'waiting'; node('gpu') { sh 'ctest' }; echo 'done' }")) == ["Test"]


def test_stages_of_one_name_are_told_apart(jobs):
    text = """node {
        stage('A') { stage('Test') { sh 'a' } }
        stage('B') { stage('Test') { sh 'b' }; stage('Test') { sh 'c' } }
    }"""
    assert list(jobs(text)) == ["A / Test", "B / Test", "B / Test (2)"]


def test_handlers_around_several_stages_are_jobs(jobs):
    found = jobs("""node {
        try { stage('A') { sh 'a' }; stage('B') { sh 'b' } } catch (e) { sh 'tell' } finally { sh 'tidy' }
    }""")
    assert [(job.starts[0].when, job.starts[0].allow_failure) for job in found.values()] == [
        (When.ON_SUCCESS, True),
        (When.ON_SUCCESS, True),
        (When.ON_FAILURE, False),
        (When.ALWAYS, False),
    ]


def test_a_value_set_between_stages_is_a_variable_of_later_jobs(jobs):
    found = jobs("node { stage('A') { sh 'a' }; env.MODE = 'fast'; stage('B') { sh 'b' } }")
    assert list(found) == ["A", "B"]
    assert "MODE" not in found["A"].variables
    assert found["B"].variables["MODE"].shown == "fast"


def test_each_matrix_cell_is_a_job(jobs):
    found = jobs("""pipeline { agent none; stages { stage('All') { matrix {
        axes { axis { name 'GPU'; values 'a100', 'h100' } }
        agent { label "${GPU}" }
        stages { stage('Test') { steps { sh 'ctest' } } }
    } } } }""")
    assert {name: (job.family, job.axes) for name, job in found.items()} == {
        "Test [a100]": ("Test", {"GPU": "a100"}),
        "Test [h100]": ("Test", {"GPU": "h100"}),
    }
