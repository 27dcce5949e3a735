"""Runs generated Jenkins pipelines beside their migrations: python -m tests.fuzz.to_gitlab FIRST_SEED COUNT"""

import sys

from tests.migrations.to_gitlab.comparing import compare
from tests.migrations.to_gitlab.generating import SCENARIOS, generate


def main(first, count):
    runs = differing = 0
    for seed in range(first, first + count):
        try:
            runs += compare(generate(seed), SCENARIOS, most_failures=12)
        except AssertionError as error:
            differing += 1
            print(f"seed {seed}: {str(error)[:400]}", flush=True)
    print(f"{count} pipelines, {runs} pairs of runs, {differing} that differ")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
