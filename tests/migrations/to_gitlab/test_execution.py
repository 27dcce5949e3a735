"""Each pipeline in `pipelines/` does the same on both platforms.

A pipeline begins at a line `//// name`. Lines `//? {...}` give its scenarios, and `//> path` begins another file.
"""

import json
import re
from pathlib import Path

import pytest

from tests.migrations.to_gitlab.comparing import compare
from tests.migrations.to_gitlab.generating import SCENARIOS, generate
from tests.support.traces import Scenario


def _pipelines():
    for path in sorted((Path(__file__).parent / "pipelines").glob("*.txt")):
        parts = re.split(r"(?m)^//// (.+)\n", path.read_text())
        for name, text in zip(parts[1::2], parts[2::2], strict=True):
            scenarios = [Scenario(**json.loads(line)) for line in re.findall(r"(?m)^//\? (.+)$", text)]
            main, *others = re.split(r"(?m)^//> (.+)\n", re.sub(r"(?m)^//\? .+\n", "", text))
            files = {"Jenkinsfile": main, **dict(zip(others[::2], others[1::2], strict=True))}
            yield pytest.param(files, scenarios or [Scenario()], id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("files", "scenarios"), list(_pipelines()))
def test_written_pipeline(files, scenarios):
    assert compare(files, scenarios) > len(scenarios)


@pytest.mark.parametrize("seed", range(12))
def test_generated_pipeline(seed):
    compare(generate(seed), SCENARIOS, most_failures=6)
