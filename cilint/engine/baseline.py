"""Findings that a project has accepted for now, recognised wherever their lines move."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cilint.engine.findings import UNSILENCEABLE, Finding
from cilint.engine.outcome import Outcome
from cilint.errors import CilintError
from cilint.project.files import Files
from cilint.project.saving import save_all

VERSION = 1

Entry = tuple[str, str, str]  # path, rule and digest


def _entry(finding: Finding, folder: Path) -> Entry:
    """Only a digest of the line is kept, since the line may hold a secret."""
    line = "".join(finding.span.source.line(finding.span.line).split())
    digest = hashlib.sha256(line.encode()).hexdigest()[:16]
    return Path(os.path.relpath(finding.path, folder)).as_posix(), finding.rule, digest


def fingerprints(findings: Iterable[Finding]) -> list[str]:
    """A distinct, stable name for each finding, for services that track findings from run to run."""
    seen: Counter[Entry] = Counter()
    names = []
    for finding in findings:
        entry = _entry(finding, Path.cwd())
        seen[entry] += 1
        names.append(hashlib.sha256(json.dumps([*entry, seen[entry]]).encode()).hexdigest()[:32])
    return names


def write_baseline(findings: Iterable[Finding], path: Path) -> None:
    if path.exists() and path.stat().st_size:
        _read(path)  # only a baseline may be overwritten
    counts = Counter(_entry(finding, path.parent) for finding in findings if finding.rule != UNSILENCEABLE)
    rows = [
        {"path": name, "rule": rule, "line": line, "count": count}
        for (name, rule, line), count in sorted(counts.items())
    ]
    save_all({path: json.dumps({"version": VERSION, "findings": rows}, indent=1) + "\n"})


def _read(path: Path) -> Counter[Entry]:
    try:
        document = json.loads(Files().read(path).text)
        if document["version"] != VERSION:
            raise CilintError(f"{os.path.relpath(path)}: baseline version {document['version']} needs a newer cilint")
        return Counter({(row["path"], row["rule"], row["line"]): int(row["count"]) for row in document["findings"]})
    except (ValueError, KeyError, TypeError) as error:
        raise CilintError(f"{os.path.relpath(path)}: not a baseline that cilint wrote") from error


def hide_accepted(outcome: Outcome, given: Path | None = None) -> int:
    """Drops the findings that the given baseline holds, or else that of their project, and returns how many."""
    accepted: dict[Path, Counter[Entry]] = {}
    kept = []
    for finding in outcome.findings:
        path = given or outcome.projects[finding.path].config.baseline
        if path and finding.rule != UNSILENCEABLE:
            if path not in accepted:
                accepted[path] = _read(path)
            entry = _entry(finding, path.parent)
            accepted[path][entry] -= 1
            if accepted[path][entry] >= 0:
                continue
        kept.append(finding)
    hidden, outcome.findings = len(outcome.findings) - len(kept), kept
    return hidden
