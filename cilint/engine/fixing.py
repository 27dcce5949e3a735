"""Applies fixes in memory until none is left, discarding any that breaks its file."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from cilint.engine.findings import UNSILENCEABLE, Finding
from cilint.engine.outcome import Outcome
from cilint.ir.problems import Edit, Fix
from cilint.ir.source import Source
from cilint.records import record
from cilint.rules.rule import Family

MOST_PASSES = 10


@record
class Fixed:
    outcome: Outcome  # what is left
    before: dict[Path, str]  # each changed file as it was saved
    after: dict[Path, str]
    count: int = 0


def line_end_of(source: Source) -> str:
    return "\r\n" if "\r\n" in source.saved else "\n"


def edited(source: Source, edits: Iterable[Edit]) -> str:
    """The file as it would be saved. Every character outside the edits stays as it was."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        parts += [
            source.saved[done : source.saved_offset(edit.span.start)],
            edit.text.replace("\n", line_end_of(source)),
        ]
        done = source.saved_offset(edit.span.end)
    return "".join([*parts, source.saved[done:]])


def compatible(fixes: Iterable[Fix]) -> list[Fix]:
    """As many as can be applied together: no two touch."""
    taken: dict[Path, list[Edit]] = defaultdict(list)
    chosen = []
    for fix in fixes:
        if not any(
            edit.span.start <= other.span.end and other.span.start <= edit.span.end
            for edit in fix.edits
            for other in taken[edit.span.source.path]
        ):
            chosen.append(fix)
            for edit in fix.edits:
                taken[edit.span.source.path].append(edit)
    return chosen


def _apply(fixes: list[Fix]) -> dict[Path, str]:
    by_path: dict[Path, list[Edit]] = defaultdict(list)
    for edit in (edit for fix in fixes for edit in fix.edits):
        by_path[edit.span.source.path].append(edit)
    return {path: edited(edits[0].span.source, edits) for path, edits in by_path.items()}


def available_fixes(outcome: Outcome, wanted: Callable[[Finding], bool]) -> list[Fix]:
    """A file that does not parse is left alone, as is any outside its project."""
    broken = {finding.path for finding in outcome.findings if finding.rule == UNSILENCEABLE}

    def may_edit(finding: Finding, path: Path) -> bool:
        root = os.path.realpath(outcome.projects[finding.path].root)
        return path not in broken and Path(os.path.realpath(path)).is_relative_to(root)

    return [
        finding.fix
        for finding in outcome.findings
        if finding.fix
        and wanted(finding)
        and all(may_edit(finding, edit.span.source.path) for edit in finding.fix.edits)
    ]


def _damage(outcome: Outcome) -> Counter[object]:
    findings = (finding for inspection in outcome.inspections for finding in inspection.findings)
    refusals = [(finding.path, finding.rule) for finding in findings if finding.family is Family.INVALID]
    return Counter([*refusals, *outcome.failures])


def fix_all(check: Callable[[Mapping[Path, str]], Outcome], wanted: Callable[[Finding], bool]) -> Fixed:
    """`check` checks the project with these files' texts replaced."""
    fixed = Fixed(check({}), {}, {})

    def attempt(fixes: list[Fix]) -> bool:
        texts = fixed.after | _apply(fixes)
        if texts == fixed.after:
            return False
        outcome = check(texts)
        if _damage(outcome) - _damage(fixed.outcome):
            return False
        for edit in (edit for fix in fixes for edit in fix.edits):
            fixed.before.setdefault(edit.span.source.path, edit.span.source.saved)
        fixed.outcome, fixed.after, fixed.count = outcome, texts, fixed.count + len(fixes)
        return True

    def harmless(fixes: list[Fix]) -> list[Fix]:
        if not fixes or not _damage(check(fixed.after | _apply(fixes))) - _damage(fixed.outcome):
            return fixes
        half = len(fixes) // 2
        return harmless(fixes[:half]) + harmless(fixes[half:]) if half else []

    for _ in range(MOST_PASSES):
        fixes = available_fixes(fixed.outcome, wanted)
        if not (attempt(compatible(fixes)) or attempt(compatible(harmless(compatible(fixes))))):
            break
    return fixed
