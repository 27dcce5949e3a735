"""Fuzzes the GitLab reader and its rules: `python -m tests.fuzz.gitlab_reader MINUTES [FOLDER...]`.

Mutates the YAML in the folders, by default the corpus and the examples on the rules' pages. The loader must agree
with Psych, each piece of each scalar must lie where it was written, and nothing may raise or take long.
"""

import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from cilint.engine.inspection import with_children
from cilint.engine.reading import read
from cilint.gitlab.keywords import JOB, ROOT
from cilint.gitlab.loader import load
from cilint.gitlab.nodes import Scalar, descendants
from cilint.ir.pipeline import Platform
from cilint.project.files import Files
from cilint.project.project import Project
from cilint.rules.registry import rules_for
from cilint.rules.rule import Context
from tests.support.engines import ROOT as REPOSITORY
from tests.support.psych import REFUSED, Psych, ours

SLOWEST_SECONDS = 3
FRAGMENTS = [
    *":-#&*!|>'\"[]{},?%@`\\\t\n $.0",
    *(
        "\n  ",
        ": ",
        "- ",
        " #",
        "<<: *a\n",
        "&a ",
        "*a",
        "---\n",
        "...\n",
        "|-\n",
        ">+\n",
        "!!str ",
        "! ",
        "é",
        "\u2028",
        "😀",
    ),
    *("$[[ inputs.x ]]", "spec:\n  inputs:\n    x:\n---\n", "!reference [.a, script]", "extends: .a\n", "\\\n", "''"),
]
VALUES = [
    *("", "~", "true", "3", "1.10", "[]", "{}", "[[]]", "[a, 1, ~]", "{a: b}", "[{a: [b]}]", "''", "$X", "a", "*a"),
    *("!reference [.a]", "!reference [a, b]", "!reference x", "$[[ inputs.x ]]", "'$A == \"b\"'", "never", "delayed"),
    *(
        "[{job: a}]",
        "{matrix: [{A: [1, 2]}]}",
        "{include: .gitlab-ci.yml}",
        "[{if: $A, variables: {A: $B}}]",
        ".gitlab-ci.yml",
    ),
]


def keywords(shape):
    return [name for key, inner in shape.keywords().items() for name in (key, *keywords(inner.each or inner))]


KEYS = sorted({*keywords(JOB), *keywords(ROOT), ".a", "a", "<<"})


def seeds(folders):
    files = [
        path.read_text(errors="replace")
        for folder in folders
        for path in Path(folder).rglob("*.y*ml")
        if path.is_file()
    ]
    pages = [page.read_text() for folder in folders for page in Path(folder).glob("*.md")]
    examples = [example for page in pages for example in re.findall(r"(?ms)^```yaml \S+\n(.*?)^```", page)]
    return [text for text in (*files, *examples) if 0 < len(text) < 6000 and "\0" not in text]


def mutated(text, others, rng):
    for _ in range(rng.randint(1, 4)):
        lines, at = text.split("\n"), rng.randint(0, len(text))
        row = rng.randrange(len(lines))
        match rng.randrange(9):
            case 0:
                text = text[:at] + rng.choice(FRAGMENTS) + text[at:]
                continue
            case 1:
                text = text[:at] + text[at + rng.randint(1, 6) :]
                continue
            case 2:
                del lines[row]
            case 3:
                lines[row:row] = rng.choice(others).split("\n")[: rng.randint(1, 30)]
            case 4:
                lines[row] = re.sub(r"[\w.]+(?=:)", rng.choice(KEYS), lines[row], count=1)
            case 5:
                number = "".join(rng.choices("0011239_,.:-+exb", k=rng.randint(1, 7)))
                lines[row] = re.sub(r"(?<=[:-] ).*", number, lines[row], count=1)
            case 6:
                lines[row] = re.sub(r"(?<=[:-] ).*", rng.choice(VALUES), lines[row], count=1)
            case _:
                indent = re.match(" *", lines[row])[0]
                lines.insert(row, f"{indent}{rng.choice(KEYS)}: {rng.choice(VALUES)}")
        text = "\n".join(lines)
    return text


def check_spans(source):
    for node in (node for document in load(source).documents for node in descendants(document)):
        if isinstance(node, Scalar):
            assert node.text.shown == node.string, "pieces do not add up"
            for piece in node.text.pieces if node.string == node.written else ():
                assert node.span.contains(piece.span), "a piece lies outside its scalar"
                if piece.text.strip() and not re.search(r"\\|''", piece.span.text) and not load(source).problems:
                    assert piece.span.text == piece.text, "a piece is not where it was written"


def run(text, root):
    path = root / ".gitlab-ci.yml"
    project = Project(root, Files({path: text}))
    source, rules = project.files.read(path), rules_for(Platform.GITLAB)
    check_spans(source)
    for pipeline in with_children(read(source, project, Platform.GITLAB, fragment=len(text) % 5 == 0)):
        context = Context(pipeline, project)
        assert all(problem.rule in rules for problem in pipeline.problems)
        for problem in (
            *pipeline.problems,
            *(each for rule in rules.values() if rule.check for each in rule.check(context)),
        ):
            assert 0 <= problem.span.start <= problem.span.end <= len(source.text), "a span lies outside its file"


def fault(text, psych, root):
    started = time.process_time()
    try:
        run(text, root)
        theirs = psych.load(text)
        mine = ours(text)
    except NotImplementedError:
        return None
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    # Psych loads only the first document, so an alias or a date in a later one does not trouble it.
    if mine != theirs and not (mine == REFUSED and re.search(r"(?m)^(---|\.\.\.)", text[1:])):
        return (
            "only Psych refuses" if theirs == REFUSED else "only cilint refuses" if mine == REFUSED else "values differ"
        )
    return "slow" if time.process_time() - started > SLOWEST_SECONDS else None


def shrunk(text, still_fails):
    size = len(text) // 2
    while size:
        at = 0
        while at < len(text):
            shorter = text[:at] + text[at + size :]
            text, at = (shorter, at) if still_fails(shorter) else (text, at + size)
        size //= 2
    return text


def main(minutes, *folders):
    rng, texts, faults, count = (
        random.Random(),
        seeds(folders or [REPOSITORY / "corpus", REPOSITORY / "rules"]),
        Counter(),
        0,
    )
    deadline = time.monotonic() + float(minutes) * 60
    with Psych() as psych, tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        while time.monotonic() < deadline:
            text, count = mutated(rng.choice(texts), texts, rng), count + 1
            if kind := fault(text, psych, root):
                faults[kind] += 1
                if faults[kind] <= (2 if " at " in kind else 12):
                    small = (
                        text
                        if kind == "slow"
                        else shrunk(text, lambda each, kind=kind: fault(each, psych, root) == kind)
                    )
                    print(f"{kind}: {small!r}", flush=True)
    print(f"{count} inputs; faults: {dict(faults)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
