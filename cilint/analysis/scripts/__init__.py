"""The scripts that a pipeline runs, and the failures that they lose."""
