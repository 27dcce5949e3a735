"""Changing any one live label, guard or command of the corpus makes `diff` say so.

The places are found in the text, by patterns that share nothing with the readers.
"""

import re

import pytest

from cilint.analysis.circumstances import Circumstances
from cilint.analysis.diff.comparison import Comparison
from cilint.analysis.diff.side import Side
from cilint.engine.reading import load
from cilint.project.files import Files
from tests.support.engines import ROOT

ENTRIES = sorted(path for name in ("Jenkinsfile", ".gitlab-ci.yml") for path in (ROOT / "corpus").rglob(name))
GROOVY = [
    (r"""(\b(?:label|node|sh|shStrict|return|image|branch|changeset)[ (]+(?:script: )?['"]+)(\s*\w)""", r"\1z\2"),
    (r"(&& \(?)([a-z])", r"\1z\2"),
    (r"(expected: |== |!= )(')", r"\1\2z"),
    (r"expected: true", "expected: false"),
    (r"expected: false", "expected: true"),
    (r"(expression \{ |if \()(?=[\w!])", r"\1!"),
]
YAML = [
    (r"(?m)(tags: \[|^ +- )(?![\w-]+:|[!*{])([\w./$])", r"\1z\2"),
    (r"""(?m)^( +(?:script|image): )([\w./])""", r"\1z\2"),
    (r" == ", " != "),
    (r" != ", " == "),
    (r"when: never", "when: always"),
    (r"(changes: \[)", r"\1z"),
]
# The corpus plants an unused template, a guard that never holds and an unused helper. Changing those changes nothing.
DEAD = (
    "tags: [windows, cuda]",
    "if (params.ON_HARDWARE == 'true') {",
    'node("alveo-${board}") {',
    'sh "pytest tests/on_card --bitstream out/${board}.xclbin"',
    'sh "rsync tuning-${chip}.tsv results:/srv/tuning/"',
)


def mutations():
    for entry in ENTRIES:
        files = [
            path for path in sorted(entry.parent.rglob("*")) if path.suffix in (".groovy", ".yml") or path == entry
        ]
        for path in files:
            text = path.read_text()
            live = re.sub(r"(?ms)^\s*(?://|#)[^\n]*|^\s*/\*.*?\*/", lambda comment: re.sub(".", " ", comment[0]), text)
            for pattern, replacement in YAML if path.suffix == ".yml" else GROOVY:
                for match in re.finditer(pattern, live):
                    changed = text[: match.start()] + match.expand(replacement) + text[match.end() :]
                    number = text.count("\n", 0, match.end())
                    line = text.split("\n")[number].strip()
                    yield pytest.param(entry, path, changed, line, id=f"{path.relative_to(ROOT)}:{number + 1}")


@pytest.mark.parametrize(("entry", "path", "changed", "line"), list(mutations()))
def test_diff_sees_it(entry, path, changed, line):
    (old, _), (new, _) = load(entry), load(entry, files=Files({path: changed}))
    assert "syntax-error" not in {problem.rule for problem in new.problems}
    diff = Comparison(Side(old, Circumstances(), new), Side(new, Circumstances(), old)).run()
    assert bool(diff.differences) == (line not in DEAD), line
