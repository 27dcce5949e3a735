"""Mutates real and generated Groovy, and compares the parser with Groovy 2.4 on accept or reject and on every call.

    python -m tests.fuzz.groovy_parser MINUTES SEED [FOLDER...]

Seeds are the .groovy files and Jenkinsfiles in the folders, and the cases of the parser's tests. Prints one JSON line
for each disagreement or crash, and the totals at the end.
"""

import json
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.groovy.cases import ACCEPTED, REJECTED
from tests.support.groovy_facts import ask_groovy, disagreement, jenkins_files
from tests.support.groovy_mutants import check_invariants, mutate

BATCH = 4000


def excerpt(generator, text):
    """A few lines of a file, with their braces balanced, so that a disagreement is short enough to read."""
    lines = text.splitlines() or [""]
    first = generator.randrange(len(lines))
    part = "\n".join(re.sub(r"^\s+", "", line) for line in lines[first : first + generator.randint(1, 4)])
    surplus = part.count("{") - part.count("}")
    return "a {\n" * -surplus + part + "\n}" * surplus


def main(minutes, seed, *folders):
    generator = random.Random(seed)
    files = [path.read_text(errors="replace") for folder in folders for path in jenkins_files(Path(folder))]
    cases = [*ACCEPTED, *REJECTED]
    totals = Counter()
    deadline = time.monotonic() + float(minutes) * 60
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.groovy") for number in range(BATCH)]
        while time.monotonic() < deadline:
            for path in paths:
                is_real = files and generator.random() < 0.7
                text = excerpt(generator, generator.choice(files)) if is_real else generator.choice(cases)
                path.write_text(mutate(generator, text))
            for row in ask_groovy(paths):
                totals[compare(row)] += 1
    print(json.dumps(totals))


def compare(row):
    text = Path(row["path"]).read_text()
    try:
        check_invariants(text)
        problem = disagreement(row)
    except Exception:
        problem = "crash " + traceback.format_exc(-1)
    if problem:
        print(json.dumps({"problem": problem, "text": text}), flush=True)
        return problem.split()[0].rstrip(",")
    return "both accept" if row["ok"] else "both reject"


if __name__ == "__main__":
    main(*sys.argv[1:])
