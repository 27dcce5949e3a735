"""Joins the inspections of several pipelines into one list of findings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path

from cilint.engine.discovery import Workspace, matches
from cilint.engine.findings import UNSILENCEABLE, Finding, Selection, make_finding
from cilint.engine.inspection import Inspection
from cilint.engine.suppressions import Suppression, read_suppressions
from cilint.ir.pipeline import Unread
from cilint.ir.problems import Problem
from cilint.project.project import Project
from cilint.records import record
from cilint.rules.registry import rules_for
from cilint.rules.rule import Family


@record
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    projects: dict[Path, Project] = field(default_factory=dict)  # by the path of each file that was checked
    failures: list[str] = field(default_factory=list)  # files that could not be checked, and why
    unread: list[Unread] = field(default_factory=list)
    suppressed: int = 0
    inspections: list[Inspection] = field(default_factory=list)


def _agreed(inspections: list[Inspection], witnesses: list[Inspection]) -> Iterator[tuple[Finding, Inspection]]:
    """Each finding once. What one pipeline leaves unused is unused only if the others that read the file agree."""
    everyone = [*inspections, *witnesses]
    readers = Counter(path for inspection in everyone for path in inspection.files)
    reporters = Counter(key for inspection in everyone for key in {finding.key for finding in inspection.findings})
    seen = set()
    for inspection in inspections:
        for finding in inspection.findings:
            disputed = finding.family is Family.UNUSED and reporters[finding.key] < readers[finding.path]
            if not disputed and finding.key not in seen:
                seen.add(finding.key)
                yield finding, inspection


def _is_excluded(path: Path, inspection: Inspection, project: Project) -> bool:
    """Mapped folders belong to other projects, and are checked there."""
    if path == inspection.target.path:
        return False
    return not path.is_relative_to(project.root) or matches(
        path.relative_to(project.root).as_posix(), project.config.exclude
    )


def conclude(
    inspections: list[Inspection], witnesses: list[Inspection], workspace: Workspace, selection: Selection
) -> Outcome:
    """`witnesses` are pipelines that were not asked about, but that share files with those that were."""
    outcome = Outcome(inspections=inspections)
    outcome.failures = list(dict.fromkeys(failure for each in inspections for failure in each.failures))
    outcome.unread = list(
        {(u.span.source.path, u.span.start, u.name): u for i in inspections for u in i.unread}.values()
    )
    for inspection in inspections:
        outcome.projects |= dict.fromkeys(inspection.files, workspace.project(inspection.target.root))
    for finding, inspection in _agreed(inspections, witnesses):
        project = workspace.project(inspection.target.root)
        if finding.family is Family.INVALID or not _is_excluded(finding.path, inspection, project):
            outcome.findings.append(finding)
            outcome.projects.setdefault(finding.path, project)
    _suppress(outcome, witnesses, workspace, selection)
    outcome.findings.sort(key=lambda finding: finding.key)
    return outcome


def _suppress(outcome: Outcome, witnesses: list[Inspection], workspace: Workspace, selection: Selection) -> None:
    sources = {source.path: (source, each) for each in outcome.inspections for source in each.with_suppressions}
    if not sources:
        return
    by_path: dict[Path, list[Finding]] = {path: [] for path in sources}
    for finding in (finding for each in (*outcome.inspections, *witnesses) for finding in each.findings):
        for path in {span.source.path for span in finding.spans} & by_path.keys():
            by_path[path].append(finding)

    silenced: set[tuple[Path, int, int, str]] = set()
    faults: list[Finding] = []
    for path, (source, inspection) in sources.items():
        project = workspace.project(inspection.target.root)
        rules = rules_for(inspection.target.platform)
        disabled = [rule for rule in rules.values() if not selection.enables(rule, project.config)]
        unsure = {name for rule in disabled for name in (rule.name, rule.family)}
        # Rules abstain on a fragment or a broken file, so silence there does not show that a suppression is stale.
        partial = inspection.target.fragment or any(finding.rule == UNSILENCEABLE for finding in inspection.findings)
        problems: list[Problem] = []
        for item in read_suppressions(source):
            if isinstance(item, Suppression):
                hits = {finding.key: name for finding in by_path[path] if (name := item.silences(finding))}
                silenced.update(hits)
                stale = [] if partial else [name for name in item.names if name not in {*hits.values(), *unsure}]
                problems.extend(map(item.stale, stale))
            else:
                problems.append(item)
        if not _is_excluded(path, inspection, project):
            outcome.projects.setdefault(path, project)
            faults.extend(
                make_finding(rules[p.rule], p, project.config) for p in problems if rules[p.rule] not in disabled
            )
    kept = [finding for finding in outcome.findings if finding.key not in silenced]
    outcome.suppressed = len(outcome.findings) - len(kept)
    outcome.findings = kept + faults
