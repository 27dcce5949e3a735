"""A project's files and configuration."""
