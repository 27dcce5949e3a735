"""There and back, from either platform: only what a ledger declares differs, and every job keeps its machines."""

import pytest

from cilint.ir.pipeline import Platform
from tests.migrations.round_trips import RoundTrip
from tests.migrations.to_gitlab.generating import generate
from tests.migrations.to_jenkins.generated import pipeline
from tests.support.engines import ROOT

CORPUS = sorted(path for name in ("Jenkinsfile", ".gitlab-ci.yml") for path in (ROOT / "corpus").rglob(name))


def assert_comes_back(path):
    trip = RoundTrip(path, Platform.JENKINS if path.name == "Jenkinsfile" else Platform.GITLAB)
    placements = dict(trip.placements())
    assert not trip.undeclared()
    assert all(placements.values())
    assert placements or not trip.is_complete
    return trip


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.parent.name)
def test_corpus(path):
    assert_comes_back(path)


@pytest.mark.parametrize("seed", range(40))
def test_generated_on_gitlab(make_project, seed):
    assert_comes_back(make_project({".gitlab-ci.yml": pipeline(seed)}).root / ".gitlab-ci.yml")


@pytest.mark.parametrize("seed", range(20))
def test_generated_on_jenkins(make_project, seed):
    assert_comes_back(make_project({"Jenkinsfile": generate(seed)}).root / "Jenkinsfile")


def test_a_label_formula_and_its_devices_come_back(make_project):
    agent = "docker { image 'rocm/dev'; label 'rocm && (gfx942 || gfx90a) && !vm'; args '--device=/dev/kfd' }"
    source = f"pipeline {{ agent {{ {agent} }}\nstages {{ stage('test') {{ steps {{ sh 'ctest' }} }} }} }}"
    trip = assert_comes_back(make_project({"Jenkinsfile": source}).root / "Jenkinsfile")
    assert "onAgent('rocm && (gfx942 || gfx90a) && !vm')" in trip.back.text
    assert "inContainer('rocm/dev', '--device=/dev/kfd')" in trip.back.text
