"""Findings, plans and ledgers as text for people and programs."""
