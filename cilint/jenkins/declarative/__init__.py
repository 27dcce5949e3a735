"""Declarative Pipeline: `pipeline {}` read from the Groovy tree, validated, and lowered into the IR."""
