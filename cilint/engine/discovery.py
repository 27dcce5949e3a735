"""Finds the pipelines in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from cilint.engine.recognition import guess_by_name, looks_the_part, platform_by_content
from cilint.ir.pipeline import Platform
from cilint.project.config_file import CONFIG_NAMES, find_root, open_project
from cilint.project.files import Files, UnreadableError
from cilint.project.project import Project


class Target(NamedTuple):
    path: Path
    root: Path
    platform: Platform
    fragment: bool  # it may be part of another pipeline, and is checked alone only if none reads it


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Whether a path relative to the project, or a folder above it, fits a glob. One with no `/` fits at any depth."""
    for pattern in patterns:
        glob = pattern.removeprefix("./").strip("/").removeprefix("**/")
        anchors = ("", "*/") if "/" not in pattern.rstrip("/") or pattern.startswith("**/") else ("",)
        globs = {glob, glob.replace("/**/", "/")}
        if any(fnmatchcase(name, anchor + each + tail) for anchor in anchors for each in globs for tail in ("", "/*")):
            return True
    return False


def _git_ignored(root: Path, names: list[str]) -> set[str]:
    """Build folders hold other projects' pipelines."""
    if not any("/" in name for name in names) or not (root / ".gitignore").exists() or not (root / ".git").exists():
        return set()
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"]
    try:
        done = subprocess.run(command, cwd=root, input=os.fsencode("\0".join(names)), capture_output=True)
    except OSError:
        return set()
    return set(os.fsdecode(done.stdout).split("\0"))


class Workspace:
    """The projects that one run touches, and their pipelines."""

    def __init__(self, files: Files, fallback_root: Path | None = None) -> None:
        self.files = files
        self._fallback_root = fallback_root
        self._roots: dict[Path, Path] = {}
        self.projects: dict[Path, Project] = {}

    def root_of(self, folder: Path) -> Path:
        if folder not in self._roots:
            self._roots[folder] = find_root(folder, self._fallback_root)
        return self._roots[folder]

    def project(self, root: Path) -> Project:
        if root not in self.projects:
            self.projects[root] = open_project(root, self.files)
        return self.projects[root]

    def names_by_root(self, folder: Path) -> dict[Path, list[str]]:
        """The files below a folder that could be pipelines, each relative to its project. Submodules are left out."""
        listed = self.files.list_files(folder)
        submodules = tuple(name.removesuffix(".git") for name in listed if name.endswith("/.git"))
        configured = [folder / name for name in listed if name.rpartition("/")[2] in CONFIG_NAMES]
        found: dict[Path, list[str]] = defaultdict(list, {self.root_of(path.parent): [] for path in configured})
        found.setdefault(self.root_of(folder), [])
        prefix = folder.relative_to(self.root_of(folder)).as_posix()
        for name in listed:
            if guess_by_name(name if prefix == "." else f"{prefix}/{name}") and not name.startswith(submodules):
                path = folder / name
                root = self.root_of(path.parent)
                found[root].append(path.relative_to(root).as_posix())
        return found

    def targets(self, root: Path, names: list[str], folder: Path) -> Iterator[Target]:
        """The pipelines among the names, and those that the project's configuration lists below the folder."""
        project = self.project(root)
        config = project.config
        entries = {name for name in project.paths if matches(name, config.entries)} if config.entries else set()
        ignored = _git_ignored(root, names)
        for name in sorted({*names, *entries} - (ignored - entries)):
            if (root / name).is_relative_to(folder) and not matches(name, config.exclude):
                target = self.recognise(project, name)
                if target:
                    yield target

    def recognise(self, project: Project, name: str) -> Target | None:
        """The file as a search would take it, if it would."""
        guess, listed = guess_by_name(name), matches(name, project.config.entries)
        path = project.locate(name) if guess or listed else None
        if not path:
            return None
        if guess and (guess.is_entry or listed):
            return Target(path, project.root, guess.platform, False)
        try:
            text = Files(self.files.buffers).read(path).text  # not kept, since a search may see very many files
        except UnreadableError:
            # The check names the cause, if the name alone says that this is a pipeline.
            named_so = listed or re.search(r"(?i)(^|/)jenkinsfile[^/]*$|gitlab-ci\.ya?ml$", name)
            return (
                Target(path, project.root, guess.platform if guess else Platform.JENKINS, False) if named_so else None
            )
        if not guess:
            platform = platform_by_content(name, text)
            return Target(path, project.root, platform, False) if platform else None
        if not looks_the_part(guess.platform, name, text):
            return None
        whole = guess.platform is Platform.JENKINS and not could_be_part(Platform.JENKINS, name, text)
        return Target(path, project.root, guess.platform, not whole)

    def all_targets(self, root: Path) -> list[Target]:
        return list(self.targets(root, self.names_by_root(root)[root], root))


def could_be_part(platform: Platform, name: str, text: str) -> bool:
    """Whether another pipeline may include or load this file."""
    if platform is Platform.GITLAB:
        return name != ".gitlab-ci.yml"
    if re.search(r"(^|/)vars/[^/]+$", name) or re.search(r"(?m)^\s*return\s+this\b", text):
        return True
    return name.endswith(".groovy") and not re.search(r"(?m)^(pipeline\s*\{|node\s*[({]|@Library|stage\s*\()", text)
