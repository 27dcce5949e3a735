"""Real engines and shared data that tests run against. Each is skipped where it is absent, which fails in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name):
    """The path of a program such as groovy, dash, ruby, pwsh, nvim or gitlab-ci-local."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def java_environment():
    """The environment for `groovy`, whose Debian launcher guesses a JAVA_HOME that may not exist."""
    return os.environ | {"JAVA_HOME": str(Path(program("java")).resolve().parents[1])}


def shared(name):
    path = ROOT.parent / "shared" / name
    return path if path.exists() else pytest.skip(f"../shared/{name} is absent")
