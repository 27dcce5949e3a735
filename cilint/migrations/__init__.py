"""Fits a pipeline to the other platform, and accounts for every part of it."""
