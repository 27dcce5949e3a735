"""Rules for GitLab pipelines."""
