"""Rules for Jenkins pipelines."""
