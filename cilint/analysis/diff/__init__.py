"""Compares what two pipelines do, over every scenario that is left open."""
