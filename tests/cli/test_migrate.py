import errno
import json

import pytest

from tests.support.pipelines import CLEAN

SOURCE = "node('gpu && (a100 || h100)') {\n    sh 'make test'\n}\n"


def test_the_pipeline_goes_to_standard_output_and_the_checklist_to_standard_error(make_project, cilint):
    make_project({"Jenkinsfile": SOURCE})
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert result.exit_code == 0
    assert "a100-or-h100" in result.stdout
    assert "[ ]" in result.stderr
    assert "a100-or-h100" in result.stderr


def test_manual_work_exits_1(make_project, cilint):
    make_project({"Jenkinsfile": "@Library('site') _\nsitePipeline()\n"})
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert result.exit_code == 1
    assert "To translate by hand" in result.stderr


def test_reports(make_project, cilint):
    root = make_project({"Jenkinsfile": SOURCE}).root
    for name in ("ledger.json", "ledger.md"):
        cilint("migrate", "Jenkinsfile", "--to", "gitlab", "--report", name)
    ledger = json.loads((root / "ledger.json").read_text())
    assert {("label", "setup", 1), ("command", "exact", 2)} <= {
        (row["subject"], row["status"], row["line"]) for row in ledger["rows"]
    }
    assert sum(ledger["summary"].values()) == len(ledger["rows"])
    table = [line for line in (root / "ledger.md").read_text().splitlines() if line.startswith("| Jenkinsfile")]
    assert [line.replace("\\|", "").count("|") for line in table] == [7] * len(ledger["rows"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--to", "jenkins"), "already"),
        (("--to", "gitlab", "-o", "kept"), "--force"),
        (("--to", "gitlab", "-o", "new", "--report", "kept"), "--force"),
        (("--to", "gitlab", "-o", "Jenkinsfile", "--force"), "different files"),
        (("--to", "gitlab", "-o", "absent/new", "--report", "ledger.md"), "cannot write"),
    ],
)
def test_a_refusal_writes_nothing(make_project, cilint, options, cause):
    files = {"Jenkinsfile": CLEAN, "kept": "kept"}
    root = make_project(files).root
    result = cilint("migrate", "Jenkinsfile", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert {path.name: path.read_text() for path in root.iterdir() if path.name != ".git"} == files


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_force_replaces_a_file_whole_or_not_at_all(make_project, cilint, monkeypatch, error):
    root = make_project({"Jenkinsfile": CLEAN, "out.yml": "kept"}).root
    command = ("migrate", "Jenkinsfile", "--to", "gitlab", "-o", "out.yml", "--force")

    def fail(_descriptor):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail)
        assert cilint(*command).exit_code > 1
    assert (root / "out.yml").read_text() == "kept"
    assert sorted(path.name for path in root.iterdir()) == [".git", "Jenkinsfile", "out.yml"]
    assert cilint(*command).exit_code == 0
    assert "make test" in (root / "out.yml").read_text()


def test_a_source_that_the_platform_would_refuse_is_not_migrated(make_project, cilint):
    make_project({".gitlab-ci.yml": "test:\n  stage: nowhere\n  script: make\n"})
    result = cilint("migrate", ".gitlab-ci.yml", "--to", "jenkins")
    assert (result.exit_code, result.stdout) == (2, "")
    assert ".gitlab-ci.yml:2:" in result.stderr


@pytest.mark.parametrize(("old", "new", "status"), [("gpu", "cpu", 1), ("script:", "script: {a: b}\n  variables:", 2)])
def test_a_faulty_translation_is_reported_as_a_bug(make_project, cilint, monkeypatch, old, new, status):
    from cilint.migrations import to_gitlab

    def faulty(pipeline, project, migrate=to_gitlab.migrate):
        migration = migrate(pipeline, project)
        migration.text = migration.text.replace(old, new)
        return migration

    make_project({"Jenkinsfile": SOURCE})
    monkeypatch.setattr(to_gitlab, "migrate", faulty)
    result = cilint("migrate", "Jenkinsfile", "--to", "gitlab")
    assert result.exit_code == status
    assert "bug in cilint" in result.stderr
    assert result.stdout.startswith("# cilint's self-check") == (status == 1)
