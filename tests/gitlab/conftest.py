from textwrap import dedent

import pytest

from cilint.gitlab.reader import read


def as_files(files):
    files = {".gitlab-ci.yml": files} if isinstance(files, str) else files
    return {name: dedent(text).lstrip("\n") for name, text in files.items()}


@pytest.fixture
def pipeline(make_project):
    """Reads the text of an entry file, or {name: text} with the entry file among them."""

    def pipeline(files, fragment=False):
        project = make_project(as_files(files))
        return read(project.files.read(project.root / ".gitlab-ci.yml"), project, fragment)

    return pipeline


@pytest.fixture
def jobs(pipeline):
    """The jobs of a valid configuration, by name."""

    def jobs(files):
        found = pipeline(files)
        assert not found.problems
        return {job.name: job for job in found.jobs}

    return jobs


@pytest.fixture
def found(check):
    """One rule's findings."""
    return lambda rule, files: [finding for finding in check(as_files(files)) if finding.rule == rule]


@pytest.fixture
def mended(fixed):
    """The entry file after one rule's fixes."""
    return lambda rule, files: fixed(as_files(files), rule)[".gitlab-ci.yml"]
