"""Migrates a GitLab pipeline to a Declarative Jenkinsfile."""

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.pipeline import Pipeline
from cilint.migrations.ledger import Migration
from cilint.migrations.to_jenkins.jenkinsfile import Jenkinsfile
from cilint.project.project import Project


def migrate(pipeline: Pipeline, project: Project) -> Migration:
    assert isinstance(pipeline, GitLabPipeline)
    return Jenkinsfile(pipeline, project).migration()
