"""Right migrations that the self-check must not take for wrong ones."""

import pytest

from cilint.engine.discovery import Workspace
from cilint.engine.migrating import migrate
from cilint.ir.pipeline import Platform
from cilint.project.files import Files


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Jenkinsfile", "properties([parameters([string(name: 'N', defaultValue: 'a && !b')])]); node(N) { sh 'a' }"),
        (".gitlab-ci.yml", "a: {script: [srun a], variables: {SLURM_GRES: 'gpu:4'}}"),
        (".gitlab-ci.yml", "a: {script: [a], retry: {max: 1, exit_codes: [137]}}"),
    ],
)
def test_no_manual_work(make_project, name, text):
    to = Platform.GITLAB if name == "Jenkinsfile" else Platform.JENKINS
    assert not migrate(make_project({name: text}).root / name, to, Workspace(Files())).ledger.has_manual_work
