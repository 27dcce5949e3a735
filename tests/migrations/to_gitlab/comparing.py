"""Runs a Jenkinsfile and its migration, and compares what they do."""

import tempfile
from dataclasses import replace
from pathlib import Path

from cilint.engine.discovery import Workspace
from cilint.engine.migrating import migrate
from cilint.ir.pipeline import Platform
from cilint.migrations.ledger import Status
from cilint.project.files import Files
from tests.support.traces import run_gitlab, run_jenkins

# The same secrets under Jenkins' ids and under the names that a migration gives them.
SECRETS = {"token": "t0 ken$x", "TOKEN": "t0 ken$$x", "hub": "pw", "HUB_USR": "user-hub", "HUB_PSW": "pw"}
PLUMBING = ("docker run", "docker login", "docker build -t ci-job-", "git diff", "git -C")


def migrated(files):
    """`files` is {name: text}, or the Jenkinsfile's text."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, text in {".git/HEAD": "", **({"Jenkinsfile": files} if isinstance(files, str) else files)}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        return migrate(root / "Jenkinsfile", Platform.GITLAB, Workspace(Files()))


def notes(migration, status):
    return [row.note for row in migration.ledger.rows if row.status is Status(status)]


def _terms(label, meanings):
    """The label's conjuncts, with each derived tag as the expression that it stands for."""
    parts = (meanings.get(part.strip(), part) for part in label.split("&&"))
    return sorted(filter(None, (part.replace(" ", "").strip("()") for part in parts)))


def _observed(trace, meanings, is_ordered):
    """Variables whose names begin with `X_` are compared."""
    calls = [
        (
            call.command,
            call.directory,
            _terms(call.label, meanings),
            "built" if call.image.startswith(("ci-job-", "dockerfile")) else call.image,
            sorted(item for item in call.environment.items() if item[0].startswith("X_") and item[1]),
        )
        for call in trace.calls
        if not call.command.startswith(PLUMBING)
    ]
    return calls if is_ordered else sorted(calls)


def compare(files, scenarios, most_failures=None):
    """Under each scenario, and with each command failing in turn. Returns how many runs were compared."""
    files = {"Jenkinsfile": files} if isinstance(files, str) else files
    migration = migrated(files)
    output = files | {".gitlab-ci.yml": migration.text}
    is_ordered = not any(word in text for word in ("parallel", "matrix") for text in files.values())
    failed, runs = set(), 0
    pending = [(replace(scenario, secrets=SECRETS), True) for scenario in reversed(scenarios)]
    while pending:
        scenario, may_vary = pending.pop()
        before, after = run_jenkins(files, scenario), run_gitlab(output, scenario)
        runs += 1
        context = f"{scenario.parameters} {scenario.fail}\n{migration.text}\n{before.log}\n{after.log}"
        expected, found = _observed(before, {}, is_ordered), _observed(after, migration.labels, is_ordered)
        assert found == expected, f"{[*set(map(repr, found)) ^ set(map(repr, expected))]}\n{context}"
        assert (after.result in ("SUCCESS", "NOT_BUILT")) == (before.result == "SUCCESS"), context
        assert {*before.artifacts} <= {path.removeprefix(".archive/") for path in after.artifacts}, context
        for command, *_ in expected if may_vary else ():
            if command not in failed and command not in scenario.fail and len(failed) != most_failures:
                failed.add(command)
                pending.append((scenario.failing(command), False))
    assert not notes(migration, "manual"), f"{notes(migration, 'manual')}\n{migration.text}"
    return runs
