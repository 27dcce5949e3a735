"""Finds a project's root and reads its configuration."""

import os
from pathlib import Path
from typing import Any

from cilint.errors import CilintError
from cilint.ir.problems import Severity
from cilint.project.config import Config
from cilint.project.files import Files
from cilint.project.project import Project
from cilint.spelling import near_miss

CONFIG_NAME = "cilint.toml"
CONFIG_NAMES = (CONFIG_NAME, "pyproject.toml")
TRUST_VARIABLE = "CILINT_TRUSTED_FOLDERS"

# A set is a choice of strings, a list holds strings, and a dict is a table of the shape that it holds.
_SEVERITIES = {severity.value for severity in Severity}
_SHAPES: dict[str, object] = {
    "select": [],
    "ignore": [],
    "severity": {"": _SEVERITIES},
    "fail-on": _SEVERITIES,
    "exclude": [],
    "entries": [],
    "baseline": "",
    "runners": {"": []},
    "includes": {"": ""},
    "libraries": {"": ""},
    "labels": {"": ""},
    "jenkins-shell": {"sh", "bash"},
}


def find_root(folder: Path, fallback: Path | None = None) -> Path:
    """The root of the project that a folder is in. `fallback` is the current folder unless it is given."""
    for markers in ((CONFIG_NAME, ".git"), (".gitlab-ci.yml",)):
        for candidate in (folder, *folder.parents):
            if any(os.path.lexists(os.path.join(candidate, marker)) for marker in markers):
                return candidate
    fallback = fallback or Path.cwd()
    return fallback if folder.is_relative_to(fallback) else folder


def open_project(root: Path, files: Files) -> Project:
    bare = Project(root, files)
    for name in CONFIG_NAMES:
        path = bare.locate(name)
        if path and (name == CONFIG_NAME or "cilint" in files.read(path).text):
            try:
                return Project(root, files, _config(_table(files.read(path).text, name), root))
            except ValueError as error:
                raise CilintError(f"{os.path.relpath(path)}: {error}") from error
    return bare


def _table(text: str, name: str) -> dict[str, Any]:
    import tomllib

    document = tomllib.loads(text)
    for key in () if name == CONFIG_NAME else ("tool", "cilint"):
        document = document.get(key, {})
        if not isinstance(document, dict):
            raise ValueError(f"`{key}` must be a table")
    return document


def _check_shape(key: str, value: object, shape: object) -> None:
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise ValueError(f"`{key}` must be a table")
        for name, item in value.items():
            _check_shape(f"{key}.{name}", item, shape[""])
    elif isinstance(shape, list):
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ValueError(f"`{key}` must be a list of strings")
    elif not isinstance(value, str) or "\0" in value:
        hint = "; quote a key that has dots" if isinstance(value, dict) else ""
        raise ValueError(f"`{key}` must be a string{hint}")
    elif isinstance(shape, set) and value not in shape:
        raise ValueError(f"`{key}` must be one of {', '.join(sorted(shape))}")


def _config(table: dict[str, Any], root: Path) -> Config:
    for key, value in table.items():
        if key not in _SHAPES:
            meant = near_miss(key, _SHAPES)
            hint = f"did you mean `{meant}`?" if meant else f"the keys are {', '.join(_SHAPES)}"
            raise ValueError(f"unknown key `{key}`; {hint}")
        _check_shape(key, value, _SHAPES[key])

    trusted = [root, *(Path(folder) for folder in os.environ.get(TRUST_VARIABLE, "").split(os.pathsep) if folder)]
    withheld: list[Path] = []

    def permitted(name: str) -> Path | None:
        path = Path(os.path.normpath(root / name))
        if any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)) for folder in trusted):
            return path
        withheld.append(path)
        return None

    def folders(key: str) -> dict[str, Path]:
        return {name: path for name, folder in table.get(key, {}).items() if (path := permitted(folder))}

    return Config(
        select=tuple(table.get("select", ())),
        ignore=tuple(table.get("ignore", ())),
        severity={name: Severity(value) for name, value in table.get("severity", {}).items()},
        fail_on=Severity(table.get("fail-on", "warning")),
        exclude=tuple(table.get("exclude", ())),
        entries=tuple(table.get("entries", ())),
        baseline=permitted(table["baseline"]) if "baseline" in table else None,
        runners={name: tuple(labels) for name, labels in table.get("runners", {}).items()},
        includes=folders("includes"),
        libraries=folders("libraries"),
        labels=table.get("labels", {}),
        jenkins_shell=table.get("jenkins-shell", "sh"),
        withheld=tuple(withheld),
    )
