"""cilint as users get it: from a wheel, from a git URL, and through pre-commit."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.engines import ROOT, program
from tests.support.pipelines import CLEAN, GITLAB_MASKED, LATE_GUARD

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*command, cwd, check=True, **environment):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def commit(folder, check=True, **environment):
    git = (program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com")
    call(*git, "add", "-A", cwd=folder)
    return call(*git, "commit", "-qm", "Change", cwd=folder, check=check, **environment)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The product as it stands, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("cilint", "rules", "migrations"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    call(program("git"), "init", "-q", cwd=folder)
    commit(folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(repository, tmp_path, origin):
    package = f"git+{repository.as_uri()}"
    if origin == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=repository)
        package = next(tmp_path.glob("*.whl"))
    call(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    call("env/bin/pip", "install", "-q", "--no-compile", package, cwd=tmp_path)
    cilint = tmp_path / "env/bin/cilint"
    work = shutil.copytree(ROOT / "corpus", tmp_path / "work")
    findings = call(cilint, "check", "--format", "concise", cwd=work / "weekly-tuning/after", check=False).stdout
    assert findings == (work / "weekly-tuning/after/expected.txt").read_text()
    assert "## Reported" in call(cilint, "explain", "syntax-error", cwd=work).stdout
    assert "nvlink" in call(cilint, "migrate", "inference-server/Jenkinsfile", "--to", "gitlab", cwd=work).stdout
    assert "sbatch" in call(cilint, "migrate", "ocean-model/.gitlab-ci.yml", "--to", "jenkins", cwd=work).stdout


def test_pre_commit_stops_a_bad_commit_and_passes_a_good_one(repository, tmp_path):
    work, home = tmp_path / "work", {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    (work / "ci").mkdir(parents=True)
    revision = call("git", "rev-parse", "HEAD", cwd=repository).stdout.strip()
    hooks = "[{id: cilint-fix}, {id: cilint}]"
    (work / ".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: '{repository}', rev: '{revision}', hooks: {hooks}}}]"
    )
    call("git", "init", "-q", cwd=work)
    call(sys.executable, "-m", "pre_commit", "install", cwd=work, **home)

    def try_commit(files):
        for name, text in files.items():
            (work / name).write_text(text)
        return commit(work, check=False, **home)

    good = {
        "Jenkinsfile": CLEAN,
        "Dockerfile.jenkins": "FROM jenkins/jenkins\n",
        ".gitlab-ci.yml": "include: ci/test.yml\n.gpu:\n  tags: [cuda]\nunit:\n  extends: .gpu\n  script: make\n",
        "ci/test.yml": "test:\n  extends: .gpu\n  script: make test\n",
    }
    assert try_commit(good).returncode == 0
    stopped = try_commit({"ci/test.yml": GITLAB_MASKED})
    assert stopped.returncode == 1
    assert "ci/test.yml:3:" in stopped.stderr
    assert try_commit({"ci/test.yml": good["ci/test.yml"] + "  retry: 1\n"}).returncode == 0
    assert try_commit({"Jenkinsfile": LATE_GUARD.replace(" | tee log", "")}).returncode == 1
    assert "beforeAgent" in (work / "Jenkinsfile").read_text()
    assert try_commit({}).returncode == 0
