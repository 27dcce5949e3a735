"""Fuzzes `rules:if`: `python -m tests.fuzz.rule_expressions MINUTES [GITLAB_CHECKOUT]`.

Each expression is written into a rule, which Psych must read as cilint does. Given a checkout of GitLab's source,
GitLab's own lexer and parser must also agree on whether it is valid, and on whether it holds for random variables.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from cilint.gitlab.reader import read
from cilint.ir.conditions import Constant
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Scenario
from cilint.ir.source import Source
from cilint.project.project import Project
from tests.support.psych import REFUSED, Psych, RubyProcess, ours

NAMES = "ABC"
VALUES = (None, None, "", "a", "ab", "true", "false", "/^a/", "/b./i")
OPERANDS = (
    *(f"${name}" for name in NAMES * 3),
    '"a"',
    "'ab'",
    '""',
    '"true"',
    "null",
    "true",
    "false",
    "/^a/",
    "/B$/i",
    r"/a\/b/",
    "/.*/",
)
OPERATORS = ("==", "!=", "=~", "!~")
NOISE = (
    *OPERANDS,
    *OPERATORS,
    "&&",
    "||",
    "!",
    "(",
    ")",
    "=",
    "&",
    '"',
    "'",
    "/",
    "${A}",
    "1",
    "a",
    "\n",
    "/a/",
    "/(a/",
    "#",
    "$",
)


def expression(rng, depth=0):
    match rng.randrange(7 if depth < 4 else 3):
        case 0:
            return [rng.choice(OPERANDS)]
        case 1 | 2:
            return [rng.choice(OPERANDS), rng.choice(OPERATORS), rng.choice(OPERANDS)]
        case 3:
            return [*rng.choice(([], ["!"])), "(", *expression(rng, depth + 1), ")"]
    return [*expression(rng, depth + 1), rng.choice(("&&", "||")), *expression(rng, depth + 1)]


def damaged(tokens, rng):
    for _ in range(rng.choice((0, 0, 1, 2))):
        at = rng.randrange(len(tokens) + 1)
        tokens[at : at + rng.randint(0, 1)] = rng.sample(NOISE, rng.randint(0, 1))
    return rng.choice((" ", " ", "")).join(tokens)


def fault(code, variables, psych, gitlab, project):
    bare = f"job:\n  script: x\n  rules:\n    - if: {code}\n"
    try:
        if (ours(bare) == REFUSED) != (psych.load(bare) == REFUSED):
            return "Psych disagrees"
    except NotImplementedError:
        pass
    # One variable is the job's own, so that folded and unfolded operands are both tried.
    own = "" if variables.get("C") is None else f"  parallel: {{matrix: [{{C: {json.dumps(variables['C'])}}}]}}\n"
    text = f"job:\n  script: x\n{own}  rules:\n    - if: {json.dumps(code)}\n"
    pipeline = read(Source(project.root / ".gitlab-ci.yml", text), project)
    valid, holds = gitlab.ask([code, variables]) if gitlab else (None, None)
    if valid is not None and valid == bool(pipeline.problems):
        return "only cilint refuses" if valid else "only GitLab refuses"
    answer = Scenario({Reference(Kind.VARIABLE, name): variables.get(name) for name in NAMES}).reduce(
        pipeline.jobs[0].condition
    )
    if valid and holds is not None and isinstance(answer, Constant) and answer.value != holds:
        return "answers differ"
    return None


def main(minutes, checkout=None):
    rng, faults, count = random.Random(), Counter(), 0
    deadline = time.monotonic() + float(minutes) * 60
    reference = RubyProcess(Path(__file__).with_name("gitlab_expressions.rb"), checkout) if checkout else nullcontext()
    with Psych() as psych, reference as gitlab, tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        while time.monotonic() < deadline:
            code, count = damaged(expression(rng), rng), count + 1
            variables = {name: value for name in NAMES if (value := rng.choice(VALUES)) is not None}
            if kind := fault(code, variables, psych, gitlab, project):
                faults[kind] += 1
                if faults[kind] <= 20:
                    print(f"{kind}: {code!r} with {variables}", flush=True)
    print(f"{count} expressions; faults: {dict(faults)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
