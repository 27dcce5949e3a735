"""Fuzzes the Jenkins reader: `python -m tests.fuzz.jenkins_reader MINUTES [FOLDER...]`.

Generated programs are compared with real Groovy. Jenkins files from the corpus and the folders are mutated and must be
read without an exception, within the time limit. Each kind of failure is printed once, with a file that shows it.
"""

import random
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from cilint.engine.recognition import guess_by_name
from cilint.groovy.evaluation import iteration, lists, maps, strings
from cilint.ir.pipeline import Platform
from cilint.jenkins.step_table import STEP_NAMES
from tests.support import programs
from tests.support.engines import ROOT
from tests.support.program_generator import generated


def words(text):
    return text.split()


SECONDS = 3
PROGRAMS_A_ROUND, MUTANTS_A_ROUND = 60, 3000
METHODS = sorted({*strings.METHODS, *lists.METHODS, *maps.METHODS, *iteration.METHODS, "with", "call", "inside"})
VALUES = words(
    """null true 0 -1 2.5 99999999999 '' 'a' '(' '$9' "${x}" [] [:] [a:1] [[1],[2]] 1..3 env params params.A env.X
    this docker scm steps currentBuild currentBuild.result {it} {a,b->a} ~/a/ ('a'=~/a/) unknown()
    (params.A?'a':null) (params.A?[1]:[:]) fileExists('a') sh(script:'a',returnStdout:true)
    sh(script:'a',returnStatus:true) docker.image('a') env.X.split()"""
)
OPERATORS = words("+ - * / % ** << == != < <=> =~ ==~ in .. ..< ?: && || & = +=")
BLOCKS = words("node stage withEnv parallel retry properties")


def expression(chance, depth):
    def inner():
        return expression(chance, depth - 1)

    if depth <= 0:
        return chance.choice(VALUES)
    arguments = ", ".join(inner() for _ in range(chance.choice((0, 1, 1, 2))))
    return chance.choice(
        (
            lambda: f"({inner()}){chance.choice(('.', '.', '?.', '*.'))}{chance.choice(METHODS)}({arguments})",
            lambda: f"{chance.choice(sorted(STEP_NAMES))}({arguments})",
            lambda: f"{chance.choice(BLOCKS)}({arguments}) {{ {inner()} }}",
            lambda: f"({inner()} {chance.choice(OPERATORS)} {inner()})",
            lambda: f"({inner()})[{inner()}]",
            lambda: f"({inner()} as {chance.choice(('int', 'String', 'List', 'Set', 'String[]', 'boolean'))})",
            lambda: expression(chance, 0),
        )
    )()


def mutant(chance, text):
    if chance.random() < 0.6:
        return "\n".join(f"x = {expression(chance, 3)}" for _ in range(4))
    for _ in range(chance.randint(1, 5)):
        found = list(re.finditer(r"""'[^'\n]*'|"[^"\n]*"|\b\w+\b|(?m:^.*\n)""", text))
        if found:
            target = chance.choice(found)
            other = chance.choice((chance.choice(found)[0], expression(chance, 1), ""))
            text = text[: target.start()] + other + text[target.end() :]
    return text


def _too_slow(*_):
    raise TimeoutError(f"more than {SECONDS} s")


def failure(text):
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        programs.read_text(text)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {Path(place.filename).name}:{place.name}: {place.line}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def samples(folders):
    files = [
        path for folder in folders for path in folder.rglob("*") if path.is_file() and path.stat().st_size < 12_000
    ]
    named = [path for path in files if (guess := guess_by_name(path.name)) and guess.platform is Platform.JENKINS]
    return [path.read_text(errors="replace") for path in named]


def main(minutes, folders):
    signal.signal(signal.SIGPROF, _too_slow)
    texts, found, kept = samples(folders), set(), Path(tempfile.mkdtemp(prefix="jenkins-reader-"))
    seed, deadline, rounds = random.randrange(10**9), time.monotonic() + minutes * 60, 0

    def report(kind, text):
        if kind and kind not in found:
            found.add(kind)
            (kept / str(len(found))).write_text(text)
            print(kept / str(len(found)), kind, flush=True)

    while time.monotonic() < deadline:
        chance = random.Random(seed + rounds)
        for _ in range(MUTANTS_A_ROUND):
            report(failure(text := mutant(chance, chance.choice(texts))), text)
        batch = generated(chance.sample(range(10**9), PROGRAMS_A_ROUND))
        real = dict(zip(batch, programs.run_in_groovy(batch, programs.SCENARIOS), strict=True))
        for text, scenario, prediction, trace in programs.compare(real)[0]:
            report(f"differs from Groovy with {scenario}: {prediction} against {trace}", text)
        rounds += 1
        print(
            f"{rounds * MUTANTS_A_ROUND} mutants, {rounds * PROGRAMS_A_ROUND} programs, {len(found)} failures",
            flush=True,
        )
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), [ROOT / "corpus", *map(Path, sys.argv[2:])]))
