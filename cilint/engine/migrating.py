"""Migrates one pipeline, and checks the result against its source."""

import os
from itertools import chain, count
from pathlib import Path

from cilint.engine.discovery import Target, Workspace
from cilint.engine.findings import Finding, Selection
from cilint.engine.inspection import inspect
from cilint.engine.outcome import conclude
from cilint.engine.reading import platform_of
from cilint.errors import CilintError
from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline, Platform
from cilint.migrations import secrets
from cilint.migrations.ledger import Ledger, Migration, Row, Status, Subject
from cilint.project.files import Files, UnreadableError
from cilint.project.project import Project
from cilint.project.saving import save_all
from cilint.rules.rule import Family

LONGEST_COMPARED = 4_000_000  # characters in the scripts of all GitLab jobs, each of which is parsed and aligned
ENTRY_NAMES = {Platform.JENKINS: "Jenkinsfile", Platform.GITLAB: ".gitlab-ci.yml"}
PLATFORM_NAMES = {Platform.JENKINS: "Jenkins", Platform.GITLAB: "GitLab"}
COMMENT_MARKS = {Platform.JENKINS: "//", Platform.GITLAB: "#"}


class RefusedSourceError(CilintError):
    def __init__(self, platform: Platform, findings: list[Finding]) -> None:
        super().__init__(f"not migrated, because {PLATFORM_NAMES[platform]} would refuse this pipeline")
        self.findings = findings


def migrate(path: Path, to: Platform, workspace: Workspace, platform: Platform | None = None) -> Migration:
    source = workspace.files.read(path)
    platform = platform or platform_of(source)
    if platform is to:
        raise UnreadableError(path, f"is a {PLATFORM_NAMES[to]} pipeline already")
    root = workspace.root_of(path.parent)
    project = workspace.project(root)
    pipeline, refusals = _read_and_validate(Target(path, root, platform, False), project, workspace)
    if hidden := secrets.secrets_in(pipeline):
        blanked = {file.path: secrets.blanked(file, hidden) for file in {each.span.source for each in hidden}}
        project = Project(root, Files(project.files.buffers | blanked), project.config)
        pipeline, refusals = _read_and_validate(Target(path, root, platform, False), project, workspace)
    if refusals:
        raise RefusedSourceError(platform, refusals)
    if to is Platform.GITLAB:
        from cilint.migrations import to_gitlab

        migration = to_gitlab.migrate(pipeline, project)
    else:
        from cilint.migrations import to_jenkins

        migration = to_jenkins.migrate(pipeline, project)
    output = _check_against_source(pipeline, migration, project, to, workspace)
    secrets.account_for(hidden, pipeline, output, migration)
    return migration


def other_platform(platform: Platform) -> Platform:
    return Platform.GITLAB if platform is Platform.JENKINS else Platform.JENKINS


def migrate_to_new_file(path: Path, workspace: Workspace) -> tuple[Path, Ledger]:
    """Writes at the project's root, under the platform's usual name or, if that is taken, a numbered one."""
    to = other_platform(platform_of(workspace.files.read(path)))
    migration = migrate(path, to, workspace)
    root = workspace.root_of(path.parent)
    names = chain([ENTRY_NAMES[to]], (f"migrated-{number}.{ENTRY_NAMES[to].lstrip('.')}" for number in count(1)))
    paths = (root / name for name in names)
    new = next(path for path in paths if not os.path.lexists(path) and path not in workspace.files.buffers)
    save_all({new: migration.text})
    return new, migration.ledger


def _read_and_validate(target: Target, project: Project, workspace: Workspace) -> tuple[Pipeline, list[Finding]]:
    selection = Selection((Family.INVALID,))
    inspections = inspect(target, project, selection, keep_pipeline=True)
    outcome = conclude(inspections, [], workspace, selection)
    if outcome.failures or not inspections[0].pipeline:
        raise CilintError(outcome.failures[0])
    return inspections[0].pipeline, outcome.findings


def _script_length(pipeline: Pipeline) -> int:
    shells = (step for job in pipeline.jobs for step, _ in ir.walk(job.steps) if isinstance(step, ir.Shell))
    return sum(len(item.shown) for shell in shells for item in shell.items)


def _check_against_source(
    source: Pipeline, migration: Migration, project: Project, to: Platform, workspace: Workspace
) -> Pipeline:
    """Returns the output as it was read back."""
    from cilint.migrations.selfcheck import unexplained

    path = project.root / ENTRY_NAMES[to]
    migrated = Project(project.root, Files(project.files.buffers | {path: migration.text}), project.config)
    output, refusals = _read_and_validate(Target(path, project.root, to, False), migrated, workspace)
    if refusals:
        reason = f"{PLATFORM_NAMES[to]} would refuse the result ({refusals[0].message})"
        raise CilintError(f"not migrated, because {reason}; this is a bug in cilint")
    if to is Platform.GITLAB and _script_length(output) > LONGEST_COMPARED:
        note = f"The scripts are past the self-check's limit of {LONGEST_COMPARED:,} characters. Review them by hand."
        migration.ledger.add(Row(Subject.SETTING, Status.MANUAL, source.source.span(0, 0), note))
        return output
    differences = unexplained(source, output, migration)
    for difference in differences:
        note = f"The self-check found a difference that should not be there, which is a bug in cilint: {difference}"
        migration.ledger.add(Row(Subject.SETTING, Status.MANUAL, source.source.span(0, 0), note))
    if differences:
        warning = "cilint's self-check found that this file differs from its source. Do not use it unreviewed."
        migration.text = f"{COMMENT_MARKS[to]} {warning}\n{migration.text}"
    return output
