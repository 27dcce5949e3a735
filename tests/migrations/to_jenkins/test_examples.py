"""The worked examples are what cilint writes today, and they run as their sources do."""

import pytest

from tests.migrations.to_jenkins.support import ENTRY, assert_same, migrated
from tests.support.engines import ROOT
from tests.support.traces import Scenario

EXAMPLES = sorted((ROOT / "migrations/examples/to-jenkins").iterdir())


@pytest.mark.parametrize("folder", EXAMPLES, ids=lambda folder: folder.name)
def test_example(make_project, check, folder):
    source, jenkinsfile = (folder / ENTRY).read_text(), (folder / "Jenkinsfile").read_text()
    assert migrated(make_project, source).text == jenkinsfile
    assert not [finding.message for finding in check({"Jenkinsfile": jenkinsfile}) if finding.severity != "info"]
    scenario = Scenario(event="schedule", secrets={"INDEX_TOKEN": "t"})
    first = assert_same({ENTRY: source}, jenkinsfile, scenario).commands[0]
    assert assert_same({ENTRY: source}, jenkinsfile, scenario.failing(first)).result == "FAILURE"
