import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from cilint.cli import main
from cilint.engine import checking
from cilint.engine.fixing import fix_all
from cilint.project.project import Project

os.environ["CILINT_DEBUG"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture
def make_project(tmp_path):
    """Writes {name: text} into a new repository's folder."""

    def make(files):
        (tmp_path / ".git").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Project(tmp_path)

    return make


@pytest.fixture
def check(make_project):
    """The findings in a repository with these files."""
    return lambda files: checked(make_project(files).root).findings


@pytest.fixture
def fixed(make_project):
    """The files after every fix of one rule, which must settle, break nothing and remove the findings that had one."""

    def fix(files, rule):
        root = make_project(files).root
        result = fix_all(lambda buffers: checked(root, buffers), lambda finding: finding.rule == rule)
        assert not [finding for finding in result.outcome.findings if finding.rule == rule and finding.fix]
        return files | {path.relative_to(root).as_posix(): text for path, text in result.after.items()}

    return fix


@pytest.fixture
def cilint(tmp_path, monkeypatch):
    """Runs the command line in this process, in the folder that `make_project` writes."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: CliRunner().invoke(main.cilint, arguments, catch_exceptions=False, **options)


def checked(root, buffers=None):
    outcome = checking.check(checking.Request((root,)), buffers)
    assert outcome.inspections
    assert not outcome.failures
    return outcome
