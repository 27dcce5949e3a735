"""Seeded GitLab pipelines: small graphs with every kind of start, rule and tolerance."""

import json
from random import Random

from tests.support.traces import Scenario

STAGES = ["build", "test", "deploy"]
TAGS = ["linux", "gpu", "gfx90a", "a100", "big mem"]
TESTS = [
    '$CI_COMMIT_BRANCH == "main"',
    '$CI_COMMIT_BRANCH != "main"',
    "$CI_COMMIT_TAG",
    '$CI_PIPELINE_SOURCE == "schedule"',
    '$CI_PIPELINE_SOURCE == "merge_request_event"',
    '$MODE == "full"',
    "$CI_COMMIT_REF_NAME =~ /^rel/",
    '$MODE != "full" && $CI_COMMIT_BRANCH',
]
SCENARIOS = [
    Scenario(),
    Scenario({"MODE": "full"}, event="schedule", branch="release", approve=True),
    Scenario(tag="v1"),
    Scenario(event="merge_request_event", branch="topic"),
]


def pipeline(seed):
    random = Random(seed)
    jobs = {}
    stages = sorted((random.choice(STAGES) for _ in range(random.randint(3, 6))), key=STAGES.index)
    for number, stage in enumerate(stages):
        jobs[f"job{number}"] = _job(random, number, stage, jobs)
    top = {"variables": {"MODE": {"value": "quick", "description": "How much to run"}}}
    return "".join(f"{name}: {json.dumps(value)}\n" for name, value in (top | jobs).items())


def _job(random, number, stage, earlier):
    job = {"stage": stage, "tags": random.sample(TAGS, random.randint(1, 2))}
    job["script"] = [
        f"make job{number} $MODE $ARCH $(cat out/* 2>/dev/null)",
        f"mkdir -p out; echo {number} >out/{number}",
    ]
    if random.random() < 0.4:
        job["artifacts"] = {"paths": [f"out/{number}"]}
    if earlier and random.random() < 0.6:
        names = random.sample(list(earlier), random.randint(0, min(2, len(earlier))))
        job["needs"] = [{"job": name, "optional": "rules" in earlier[name]} for name in names]
    if random.random() < 0.35:
        ends = ["on_success", "on_success", "never", "always", "on_failure"]
        job["rules"] = [{"if": test, "when": random.choice(ends)} for test in random.sample(TESTS, 2)]
        job["rules"] += [{"when": "on_success"}] * (random.random() < 0.5)
    elif random.random() < 0.35:
        job["when"] = random.choice(["always", "on_failure", "manual"])
    if random.random() < 0.2:
        job["allow_failure"] = True
    if random.random() < 0.2:
        job["parallel"] = {"matrix": [{"ARCH": ["sm80", "sm90"]}]}
        job["tags"].append("$ARCH")
    return job
