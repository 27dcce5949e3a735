"""Reads and validates Jenkins pipelines."""
