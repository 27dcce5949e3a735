"""Finds pipelines, checks them and applies fixes, for every interface."""
