"""Compares the exit-status analysis with dash and bash: python -m tests.fuzz.exit_statuses FIRST_SEED COUNT"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from tests.support.shells import WRAPPERS, Generator, compare

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            wrapper = WRAPPERS[seed % len(WRAPPERS)]
            text = Generator(Random(seed), wrapper.shell == "bash").script()
            for name, agrees, fate in compare(Path(folder), wrapper, text):
                tally["lost" if fate.is_lost else "fails", agrees] += 1
                if not agrees:
                    print(f"{len(text):4} seed {seed}, {wrapper.name}, {name}, {fate.cause.name}: {text!r}")
    print(dict(tally))
    sys.exit(any(not agrees for _, agrees in tally))
