"""Reads one pipeline of either platform."""

import os
import sys
from pathlib import Path

from cilint.engine.recognition import platform_by_content
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.source import Source
from cilint.project.config_file import find_root, open_project
from cilint.project.files import Files, UnreadableError
from cilint.project.project import Project

# The readers' own nesting limits are met well before this.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))


def absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))


def platform_of(source: Source) -> Platform:
    platform = platform_by_content(source.path.as_posix(), source.text)
    if platform is None:
        raise UnreadableError(source.path, "looks like neither a Jenkinsfile nor GitLab CI; say which with --platform")
    return platform


def read(source: Source, project: Project, platform: Platform, fragment: bool = False) -> Pipeline:
    if platform is Platform.JENKINS:
        from cilint.jenkins import reader as jenkins

        return jenkins.read(source, project, fragment)
    from cilint.gitlab import reader as gitlab

    return gitlab.read(source, project, fragment)


def load(path: str | Path, platform: Platform | None = None, files: Files | None = None) -> tuple[Pipeline, Project]:
    """The pipeline whose entry file this is."""
    path, files = absolute(path), files or Files()
    source = files.read(path)
    project = open_project(find_root(path.parent), files)
    return read(source, project, platform or platform_of(source)), project
