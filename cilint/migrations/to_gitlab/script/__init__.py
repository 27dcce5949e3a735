"""Writes the steps of one job as its script."""
