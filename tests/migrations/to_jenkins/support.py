"""Migrates a test's pipeline, and compares what the two platforms do with it."""

import re
from collections import Counter
from dataclasses import replace

from cilint.gitlab.reader import read
from cilint.migrations.ledger import Status
from cilint.migrations.to_jenkins import migrate
from tests.support.traces import run_gitlab, run_jenkins, with_each_failure

ENTRY = ".gitlab-ci.yml"
# What the Jenkinsfile runs to do the work of GitLab's server and runner.
PLUMBING = r"git (-c core.quotePath|cat-file|rev-parse|submodule)|sbatch --wait|bsub -K|qsub -W"
DIFF = "git -c core.quotePath=false diff --name-only --no-renames "
RESULTS = {"NOT_BUILT": "SUCCESS", "BLOCKED": "ABORTED"}


def as_files(source):
    return {ENTRY: source} if isinstance(source, str) else source


def migrated(make_project, source):
    project = make_project(as_files(source))
    return migrate(read(project.find(ENTRY), project), project)


def notes(migration, status):
    return [row.note for row in migration.ledger.rows if row.status is Status(status)]


def on_jenkins(files, jenkinsfile, scenario):
    """Runs it in the same circumstances: with the manual jobs asked for, and with git's answer about the changes."""
    asked = dict.fromkeys(re.findall(r"name: '(RUN_\w+)'", jenkinsfile) if scenario.approve else (), "true")
    paths = "\n".join(scenario.changed or ())
    answers = {DIFF + "f" * 40 + "..HEAD": paths, DIFF + "origin/main...HEAD": paths}
    answers["git -c core.quotePath=false ls-files"] = "\n".join(files)
    answers["git -c core.quotePath=false log -1 --format=%B"] = scenario.message
    there = replace(scenario, parameters=scenario.parameters | asked, output=answers | scenario.output, dirty=True)
    return run_jenkins(files | {"Jenkinsfile": jenkinsfile}, there)


def work(trace):
    return [call for call in trace.calls if not re.match(PLUMBING, call.command)]


def summary(trace, names):
    """Each call with its place and the variables that the source names. Jobs may overlap, so the order is apart."""
    calls = Counter(
        (
            call.command,
            call.status,
            call.tags,
            call.image,
            call.directory,
            tuple((n, call.environment.get(n, "")) for n in names),
        )
        for call in work(trace)
    )
    return RESULTS.get(trace.result, trace.result), calls, trace.artifacts


def assert_same(files, jenkinsfile, scenario):
    names = sorted({name for text in files.values() for name in re.findall(r"\b((?!GIT_)[A-Z][A-Z_]*): ", text)})
    source, output = run_gitlab(files, scenario), on_jenkins(files, jenkinsfile, scenario)
    got, wanted = summary(output, names), summary(source, names)
    assert got == wanted, f"{scenario}\nnew: {got[1] - wanted[1]}\nlost: {wanted[1] - got[1]}\n{output.log[-500:]}"
    order = [call.command for call in work(output)]
    for job in source.jobs:
        own = iter(order)
        assert all(call.command in own for call in source.calls if call.job == job)
    return source


def assert_same_with_each_failure(make_project, source, scenarios, statuses=(1,)):
    files, migration = as_files(source), migrated(make_project, source)
    assert not notes(migration, "manual")
    tried = set()
    for scenario in scenarios:
        trace = assert_same(files, migration.text, scenario)
        for failing in with_each_failure(scenario, trace):
            (command,) = failing.fail.keys() - scenario.fail.keys() or [None]
            for status in statuses if command and command not in tried else ():
                assert_same(files, migration.text, scenario.failing(command, status))
            tried.add(command)
    assert tried or trace.result != "SUCCESS"
