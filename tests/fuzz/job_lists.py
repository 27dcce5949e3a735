"""Compares `cilint plan` with gitlab-ci-local's list of jobs for a push to main. Nothing is run, and nothing fetched.

Usage: python tests/fuzz/job_lists.py FOLDER...   (each holds a .gitlab-ci.yml; those with outside includes are skipped)
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cilint.analysis.circumstances import Choices
from cilint.analysis.plan import Runs, make_plan
from cilint.engine.reading import load


def listed_by_peer(folder):
    commit = "git -c user.name=x -c user.email=x@example.com commit -q --allow-empty -m"
    setup = (
        f"git init -q -b main . && {commit} empty && git update-ref refs/remotes/origin/main HEAD && git add -A "
        f"&& {commit} all"
    )
    subprocess.run(setup, shell=True, cwd=folder, check=True)
    command = ["unshare", "-n", "gitlab-ci-local", "--list-json", "--json-schema-validation=false"]
    environment = os.environ | {"HOME": str(folder.parent), "NO_COLOR": "1"}
    with tempfile.TemporaryFile("w+") as output:  # Node cuts a long listing short on a pipe
        done = subprocess.run(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.PIPE, text=True)
        output.seek(0)
        listing = re.search(r"(?ms)^\[.*", output.read())
    if done.returncode or not listing:
        return " ".join(done.stderr.split())[-300:]
    return {job["name"] for job in json.loads(listing[0]) if job["when"] != "never"}


def plain(name):
    """The two differ in how they punctuate the cells of a matrix."""
    return re.sub(r"[\s:\[\]]", "", name)


def compare(folder):
    pipeline, project = load(folder / ".gitlab-ci.yml")
    if pipeline.unread:
        return "not self-contained", ""
    plan = make_plan(pipeline, project, Choices(branch="main", changed=tuple(project.paths), assume_unset=True))
    theirs = listed_by_peer(folder)
    if isinstance(theirs, str):
        return "refused by gitlab-ci-local", theirs
    ours = {plain(job.job.name) for job in plan.jobs if job.runs is not Runs.NO}
    theirs = set(map(plain, theirs))
    reasons = Counter(job.reason.text for job in plan.jobs if plain(job.job.name) in theirs - ours)
    if ours == theirs:
        return "same", f"{len(ours)} jobs"
    definitions = {plain(job.name): pipeline.definitions[job.family or job.name] for job in pipeline.jobs}
    if ours < theirs and all(
        name in definitions and any(map(definitions[name].get, ("only", "except"))) for name in theirs - ours
    ):
        return "gitlab-ci-local ignores only and except", f"{len(theirs - ours)} of {len(theirs)} jobs"
    return (
        "different",
        f"only cilint: {sorted(ours - theirs)[:5]}; only theirs: {sorted(theirs - ours)[:5]} {dict(reasons)}",
    )


if __name__ == "__main__":
    outcomes = Counter()
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            outcome, details = compare(shutil.copytree(name, Path(scratch) / "project"))
        outcomes[outcome] += 1
        print(f"{name}: {outcome} {details}", flush=True)
    print(dict(outcomes))
