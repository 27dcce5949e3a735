"""A partial evaluator: it works out which steps a script takes, and under which conditions, without running it."""
