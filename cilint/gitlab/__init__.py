"""Reads and validates GitLab CI configuration."""
