import json

import pytest

from tests.support.pipelines import CLEAN, GITLAB_MASKED, LATE_GUARD


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("cilint.toml", "", {"placement": "warning", "masked-exit": "warning"}),
        ("cilint.toml", '\ufeffselect = ["placement"]\r\n', {"placement": "warning"}),
        ("pyproject.toml", '[tool.cilint]\nignore = ["placement"]', {"masked-exit": "warning"}),
        (
            "cilint.toml",
            '[severity]\nplacement = "info"\nmasked-exit = "error"',
            {"placement": "info", "masked-exit": "error"},
        ),
    ],
)
def test_choice_of_rules(check, name, text, found):
    assert {finding.family: finding.severity for finding in check({"Jenkinsfile": LATE_GUARD, name: text})} == found


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fail_on = 'error'", "did you mean `fail-on`"),
        ("fail-on = 'fatal'", "one of error, info, warning"),
        ("select = 'guard'", "list of strings"),
        ("ignore = ['gaurd']", "did you mean `guard`"),
        ("[includes]\nexample.com = 'x'", "quote a key"),
        ("select = [", "cilint.toml: "),
    ],
)
def test_a_faulty_configuration_is_refused(make_project, cilint, text, cause):
    make_project({"Jenkinsfile": CLEAN, "cilint.toml": text})
    result = cilint("check")
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.fixture
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "base.yml").write_text(".base:\n  script: make private-target\n")
    (folder / "steps.groovy").write_text("sh 'make private-target'\nreturn this\n")
    return folder


def planned(cilint, name):
    return cilint("plan", name, "--format", "json").output


@pytest.mark.parametrize("way", ["link", "../{outside.name}", "{outside}"])
def test_nothing_outside_the_project_is_read(make_project, cilint, outside, way):
    way = way.format(outside=outside)
    files = {
        ".gitlab-ci.yml": f"include: {way}/base.yml\ntest:\n  extends: .base\n",
        "Jenkinsfile": f"node {{\n    load '{way}/steps.groovy'\n}}\n",
    }
    (make_project(files).root / "link").symlink_to(outside)
    assert not [name for name in files if "private-target" in planned(cilint, name)]


def test_a_mapped_folder_outside_needs_the_users_say(make_project, cilint, outside, monkeypatch):
    make_project(
        {
            "cilint.toml": f"[includes]\n'site/ci' = '{outside}'\n",
            ".gitlab-ci.yml": "include:\n  project: site/ci\n  file: base.yml\ntest:\n  extends: .base\n",
        }
    )
    assert "private-target" not in planned(cilint, ".gitlab-ci.yml")
    assert "CILINT_TRUSTED_FOLDERS" in cilint("check").stderr
    monkeypatch.setenv("CILINT_TRUSTED_FOLDERS", str(outside))
    assert "private-target" in planned(cilint, ".gitlab-ci.yml")


def test_each_project_has_its_own_configuration(make_project, cilint):
    files = {"a/cilint.toml": "ignore = ['masked-exit']", "b/cilint.toml": ""}
    make_project(files | {"a/.gitlab-ci.yml": GITLAB_MASKED, "b/.gitlab-ci.yml": GITLAB_MASKED})
    (finding,) = json.loads(cilint("check", "--format", "json").stdout)
    assert finding["path"] == "b/.gitlab-ci.yml"
