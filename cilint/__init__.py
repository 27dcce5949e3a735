"""An offline linter and two-way migrator for Jenkinsfiles and GitLab CI."""

__version__ = "0.1.0"
