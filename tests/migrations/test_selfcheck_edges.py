"""Sources that the self-check must not take for wrong migrations, and output that is too long for it."""

import pytest

from cilint.engine import migrating

POD_WITH_COMPUTED_NAME = """def name = "tests-" + UUID.randomUUID().toString()
podTemplate(label: name, containers: [containerTemplate(name: 'py', image: 'python:3')]) {
    node(name) { container('py') { stage('Test') { sh 'pytest' } } }
}"""
FAILS_AGAIN = """pipeline { agent none
    stages {
        stage('A') { agent { label 'a' }; steps { sh 'make' } }
        stage('B') { agent { label 'b' }; steps { sh 'ctest' } }
    }
    post { success { echo 'fine' }; failure { error 'it broke' } }
}"""


@pytest.mark.parametrize("text", [POD_WITH_COMPUTED_NAME, FAILS_AGAIN])
def test_no_difference_is_found(cilint, make_project, text):
    make_project({"Jenkinsfile": text})
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert result.exit_code == 0, result.stderr


def test_output_past_the_limit_is_left_for_review(cilint, make_project, monkeypatch):
    make_project({"Jenkinsfile": FAILS_AGAIN})
    monkeypatch.setattr(migrating, "LONGEST_COMPARED", 5)
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert result.exit_code == 1
    assert "limit of 5 characters" in result.stderr
