"""Decides which jobs there are, and when, where and in what order they run."""
