"""What `cilint.toml` or `[tool.cilint]` can say."""

from dataclasses import field
from pathlib import Path

from cilint.ir.problems import Severity
from cilint.records import record


@record
class Config:
    select: tuple[str, ...] = ()  # rules and families; empty is all
    ignore: tuple[str, ...] = ()
    severity: dict[str, Severity] = field(default_factory=dict)
    fail_on: Severity = Severity.WARNING
    exclude: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()  # pipelines that are not found by their names
    baseline: Path | None = None
    runners: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each runner's labels
    includes: dict[str, Path] = field(default_factory=dict)  # a project, component or URL prefix, and its folder
    libraries: dict[str, Path] = field(default_factory=dict)  # a shared library, and the folder that holds its vars/
    labels: dict[str, str] = field(default_factory=dict)  # a Jenkins label, and the GitLab tag that stands for it
    jenkins_shell: str = "sh"  # the controller's shell setting: sh or bash
    withheld: tuple[Path, ...] = ()  # mapped folders outside the project that the user has not trusted
