"""A secret that the source spells out reaches neither the output nor the report."""

import pytest

from cilint.engine.discovery import Workspace
from cilint.engine.migrating import migrate
from cilint.ir.pipeline import Platform
from cilint.migrations.ledger import Status, Subject
from cilint.output.ledger import render_json
from cilint.project.files import Files
from tests.support.traces import Scenario, run_gitlab

VALUE = "k7Qz91mWpL"


def migrated(make_project, name, text):
    to = Platform.GITLAB if name == "Jenkinsfile" else Platform.JENKINS
    return migrate(make_project({name: text.replace("VALUE", VALUE)}).root / name, to, Workspace(Files()))


def statuses(migration):
    return {row.status for row in migration.ledger.rows if row.subject is Subject.SECRET}


@pytest.mark.parametrize(
    ("name", "text", "is_needed"),
    [
        (
            "Jenkinsfile",
            "properties([parameters([password(name: 'P', defaultValue: 'VALUE')])])\nnode { sh 'a' }",
            False,
        ),
        (
            "Jenkinsfile",
            "node { input(message: 'Go?', parameters: [password(name: 'P', defaultValue: 'VALUE')]) }",
            False,
        ),
        ("Jenkinsfile", "node { wrap([$class: 'Masks', pairs: [[password: 'VALUE', var: 'P']]]) { sh 'a' } }", False),
        ("Jenkinsfile", "build job: 'b', parameters: [password(name: 'P', value: 'VALUE')]", True),
        (
            "Jenkinsfile",
            "build job: 'b', parameters: [[$class: 'PasswordParameterValue', name: 'P', value: 'VALUE']]",
            True,
        ),
        ("Jenkinsfile", "node {\r\n sh \"curl 'https://me:VALUE@files.site.org/x'\"\r\n}", True),
        (".gitlab-ci.yml", "a:\n  script: curl https://me:VALUE@files.site.org/x", True),
        (
            ".gitlab-ci.yml",
            """variables:\n  DOCKER_AUTH_CONFIG: '{"auths": {"r": {"auth": "VALUE"}}}'\na: {script: a}""",
            True,
        ),
    ],
)
def test_a_secret_is_left_out(make_project, name, text, is_needed):
    migration = migrated(make_project, name, text)
    assert VALUE not in migration.text + render_json(migration.ledger)
    assert (Status.MANUAL in statuses(migration)) == is_needed


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Jenkinsfile", "node { withEnv(['DB_PASSWORD=VALUE']) { sh 'a' } }", {Status.SETUP}),
        (".gitlab-ci.yml", "variables:\n  API_TOKEN: VALUE\na: {script: a}", {Status.SETUP}),
        (".gitlab-ci.yml", "variables:\n  TOKEN_FILE: VALUE\n  API_TOKEN: $TOKEN_FILE\na: {script: a}", set()),
    ],
)
def test_a_value_that_is_only_named_like_one_is_pointed_out(make_project, name, text, expected):
    assert statuses(migrated(make_project, name, text)) == expected


def test_a_command_takes_its_secret_from_a_masked_variable(make_project):
    migration = migrated(make_project, "Jenkinsfile", """node { sh 'curl "https://me:VALUE@files.site.org/x"' }""")
    assert VALUE not in migration.text + render_json(migration.ledger)
    assert statuses(migration) == {Status.SETUP}
    given = run_gitlab(migration.text, Scenario(secrets={"SECRET_AT_LINE_1": "renewed"}))
    assert given.commands == ["curl https://me:renewed@files.site.org/x"]
    assert run_gitlab(migration.text).result == "FAILURE"
