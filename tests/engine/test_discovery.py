import json
import subprocess

import pytest

from tests.support.engines import program
from tests.support.pipelines import CLEAN, GITLAB_MASKED, MASKED

INCLUDED = {
    ".gitlab-ci.yml": "include: [ci/base.yml, ci/test.yml]\nstages: [check]\n",
    "ci/base.yml": ".gpu:\n  tags: [cuda]\n",
    "ci/test.yml": "test:\n  extends: .gpu\n  stage: check\n  script: ./check.sh\n",
    "check.sh": "#!/bin/bash\nmake test\necho done\n",
    "Jenkinsfile": MASKED,
}


@pytest.fixture
def paths(make_project, cilint):
    """The files that get findings."""

    def check(files, *arguments):
        make_project(files)
        return sorted(
            {finding["path"] for finding in json.loads(cilint("check", "--format", "json", *arguments).stdout)}
        )

    return check


def test_a_search_finds_pipelines_by_their_usual_names(paths):
    jenkins = ["JenkinsFile", "a/Jenkinsfile.nightly", "b/.jenkins", "pr.gpu.Jenkinsfile", "ci/build.groovy"]
    jenkins += [".jenkins/gpu", "Jenkinsfile.d/core", "JenkinsfileForBinaries"]
    gitlab = [".gitlab/gpu.yml", ".cscs-ci/daint.yaml", "ci/cuda.yml"]
    files = dict.fromkeys(jenkins, MASKED) | dict.fromkeys(gitlab, GITLAB_MASKED)
    assert paths(files) == sorted(files)


def test_a_search_passes_over_look_alikes(paths):
    files = {
        "Jenkinsfile": CLEAN,
        "Dockerfile.jenkins": "FROM jenkins/jenkins {",
        "jenkinsfile.bats": "@test 'x' {",
        ".jenkins/build.sh": "make | tee log (",
        "jobs/seed.groovy": "pipelineJob('gpu') {\n    sh 'make test | tee log'\n}\n",
        "src/test/resources/Jenkinsfile": MASKED,
        ".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: x\n    script: [",
        "ci/deployment.yml": "apiVersion: v1\nspec:\n  rules: [",
    }
    assert paths(files) == []


def test_a_search_passes_over_what_git_ignores(paths, tmp_path):
    subprocess.run([program("git"), "init", "-q"], cwd=tmp_path, check=True)
    assert paths({".gitignore": "build/\n", "build/dep/Jenkinsfile": MASKED, "Jenkinsfile": MASKED}) == ["Jenkinsfile"]


def test_entries_and_excludes(paths):
    files = {"cilint.toml": 'entries = ["deploy/main.txt"]\nexclude = ["vendor"]\n'}
    assert paths(files | {"deploy/main.txt": MASKED, "x/vendor/Jenkinsfile": MASKED}) == ["deploy/main.txt"]


@pytest.mark.parametrize(
    "arguments", [("ci/test.yml",), ("ci",), ("--changed", "ci/base.yml"), ("--changed", "check.sh")]
)
def test_a_part_is_checked_through_its_pipeline(paths, arguments):
    assert paths(INCLUDED, *arguments) == paths(INCLUDED, ".gitlab-ci.yml") != []


def test_an_unrelated_change_checks_nothing(make_project, cilint):
    make_project(INCLUDED | {"README.md": "", "Dockerfile.jenkins": "FROM x {"})
    result = cilint("check", "--changed", "README.md", "Dockerfile.jenkins")
    assert (result.exit_code, result.output) == (0, "")


def test_a_changed_configuration_checks_everything(paths):
    assert paths(INCLUDED | {"cilint.toml": ""}, "--changed", "cilint.toml") == paths(INCLUDED)


def test_a_template_that_another_pipeline_uses_is_not_unused(paths):
    files = {
        "ci/base.yml": ".gpu:\n  tags: [cuda]\n.cpu:\n  tags: [x86]\n",
        ".gitlab-ci.yml": "include: ci/base.yml\nunit:\n  extends: .cpu\n  script: make test\n",
    }
    assert paths(files, ".gitlab-ci.yml") == ["ci/base.yml"]
    files["cilint.toml"] = 'entries = ["ci/nightly.yml"]'
    files["ci/nightly.yml"] = "include: ci/base.yml\nlong:\n  extends: .gpu\n  script: make test\n"
    assert paths(files, ".gitlab-ci.yml") == paths(files) == []
