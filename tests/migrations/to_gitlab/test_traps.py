"""Places where the nearest form on GitLab would quietly do something else."""

import json
import re
import tomllib

import pytest
import yaml

from tests.migrations.to_gitlab.comparing import migrated, notes
from tests.support.traces import Scenario, run_gitlab


def ran(source, **scenario):
    migration = migrated(source)
    assert not notes(migration, "manual")
    return run_gitlab(migration.text, Scenario(**scenario))


@pytest.mark.parametrize(
    ("printed", "result"), [("3", "SUCCESS"), ("30", "FAILURE"), ("", "FAILURE"), ("nan", "FAILURE")]
)
def test_a_gate_does_not_pass_on_a_text_that_is_no_number(printed, result):
    source = """node { def slower = sh(script: 'make bench', returnStdout: true).trim()
        if (slower.toInteger() > 5) { error 'slower' } }"""
    assert ran(source, output={"make bench": printed}).result == result


@pytest.mark.parametrize("cards", ["", "0,1"])
def test_an_empty_list_of_devices_hides_none(cards):
    source = """properties([parameters([string(name: 'CUDA_VISIBLE_DEVICES')])])
        node { withEnv(["HIP_VISIBLE_DEVICES=${params.CUDA_VISIBLE_DEVICES}"]) { sh 'make' } }"""
    (call,) = ran(source, parameters={"CUDA_VISIBLE_DEVICES": cards}).calls
    assert [call.environment.get(f"{kind}_VISIBLE_DEVICES") for kind in ("CUDA", "HIP")] == [cards or None] * 2


@pytest.mark.parametrize(("status", "result"), [(1, "SUCCESS"), (124, "FAILURE")])
def test_a_handler_of_failed_commands_lets_a_timeout_through(status, result):
    source = "node { try { timeout(5) { sh 'make' } } catch (hudson.AbortException e) { echo 'flaky' } }"
    assert ran(source, fail={"make": status}).result == result


def test_a_branch_is_compared_without_its_remote():
    source = "if (env.GIT_BRANCH != 'origin/main') { node { sh 'make' } }"
    assert [ran(source, branch=branch).commands for branch in ("main", "topic")] == [[], ["make"]]


def test_each_credential_has_a_variable_of_its_own():
    bindings = ", ".join(
        f"string(credentialsId: '{id}', variable: 'V{n}')" for n, id in enumerate(("a-b", "a_b", "home"))
    )
    text = migrated(f"node {{ withCredentials([{bindings}]) {{ sh 'make' }} }}").text
    assert re.findall(r"\$\{(\w+):\?", text) == ["A_B", "A_B_SECRET", "HOME_SECRET"]


@pytest.mark.parametrize(
    ("parameter", "status", "note"),
    [
        ("nonStoredPassword(name: 'KEY')", "setup", "masked CI/CD variable `KEY`"),
        ("string(name: 'CI_COMMIT_BRANCH', defaultValue: 'main')", "manual", "needs another name"),
    ],
)
def test_a_parameter_that_cannot_be_a_plain_variable(parameter, status, note):
    migration = migrated(f"properties([parameters([{parameter}])])\nnode {{ sh 'make' }}")
    assert any(note in each for each in notes(migration, status))
    assert "variables" not in yaml.safe_load(migration.text)


@pytest.mark.parametrize(("kind", "is_stated"), [("string(name: 'A')", True), ("booleanParam(name: 'A')", False)])
def test_the_ledger_says_that_a_pasted_value_is_no_longer_code(kind, is_stated):
    migration = migrated(f'properties([parameters([{kind}])])\nnode {{ sh "make ${{params.A}}" }}')
    assert any("pasted" in note for note in notes(migration, "approximate")) == is_stated


def test_a_pod_keeps_what_chooses_its_node():
    def pod(card):
        spec = f"{{runtimeClassName: nvidia, affinity: {{weight: 1, values: [{card}, '80']}}, containers: [name: c]}}"
        return f"""podTemplate(yaml: "spec: {spec}",
            containers: [containerTemplate(name: 'c', image: 'cuda', envVars: [envVar(key: 'A', value: 'b')])]) {{
            node(POD_LABEL) {{ stage('{card}') {{ container('c') {{ sh 'make {card}' }} }} }} }}\n"""

    migration = migrated(pod("a100") + pod("h100"))
    jobs = yaml.safe_load(migration.text)
    assert jobs["a100"]["tags"] != jobs["h100"]["tags"]
    assert jobs["a100"]["variables"]["A"] == "b"
    (runner,) = tomllib.loads(next(row.snippet for row in migration.ledger.rows if row.snippet))["runners"]
    patch = json.loads(runner["kubernetes"]["pod_spec"][0]["patch"])
    assert patch == {"runtimeClassName": "nvidia", "affinity": {"weight": 1, "values": ["a100", "80"]}}


def test_an_image_in_a_registry_passes_the_self_check():
    migration = migrated("""pipeline { agent { docker { image 'cuda:12'; registryUrl 'https://hub.site.org' } }
        stages { stage('A') { steps { sh 'make' } } } }""")
    assert yaml.safe_load(migration.text)["A"]["image"] == "hub.site.org/cuda:12"
    assert not notes(migration, "manual")
