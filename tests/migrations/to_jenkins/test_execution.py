"""The source under gitlab-ci-local and the output under the stand-in for Jenkins leave the same trace."""

import re
from pathlib import Path

import pytest

from tests.migrations.to_jenkins import generated
from tests.migrations.to_jenkins.support import ENTRY, assert_same_with_each_failure
from tests.support.traces import Scenario

_, *PARTS = re.split(r"(?m)^--- # (.*)\n", (Path(__file__).parent / "executed.yml").read_text())
CASES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
OTHER_FILES = {
    "child.yml": "first: {stage: build, script: [make first $FROM]}\nsecond: {tags: [gpu], script: [make second]}\n",
    "build.sh": '#!/bin/sh\nmake "$CI_COMMIT_REF_SLUG" "$CI_JOB_NAME"\n',
}


@pytest.mark.parametrize("heading", CASES, ids=lambda heading: heading.split(" | ")[0])
def test_written(make_project, heading):
    text = CASES[heading]
    scenarios = [eval(f"Scenario({arguments})") for arguments in heading.split(" | ")[1:]]
    files = {ENTRY: text} | {name: other for name, other in OTHER_FILES.items() if name in text}
    plain = [] if "secrets=" in heading else [Scenario()]
    statuses = (1, 3) if "exit_codes" in text else (1,)
    assert_same_with_each_failure(make_project, files, plain + scenarios, statuses)


@pytest.mark.parametrize("seed", range(12))
def test_generated(make_project, seed):
    assert_same_with_each_failure(make_project, generated.pipeline(seed), generated.SCENARIOS)
