"""Groovy 2.4: lexer, parser and partial evaluator. Knows nothing of Jenkins."""
