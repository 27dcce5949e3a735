"""Code actions: fix, suppress, fix all and migrate."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsprotocol import types

from cilint.engine.findings import UNSILENCEABLE, Finding
from cilint.engine.fixing import available_fixes, fix_all, line_end_of
from cilint.engine.migrating import PLATFORM_NAMES, other_platform
from cilint.engine.suppressions import block_below
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.groovy.nodes import String
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Edit
from cilint.ir.source import Source, Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.lsp.diagnostics import diagnostic
from cilint.lsp.positions import Positions
from cilint.lsp.session import Session

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.cilint"
MIGRATE = "source.migrate.cilint"
MIGRATE_COMMAND = "cilint.migrate"


def code_actions(
    session: Session, positions: Positions, selected: Span, only: Iterable[str] | None
) -> Iterator[types.CodeAction]:
    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{prefix}.") for prefix in only)

    path = selected.source.path
    findings = [finding for finding in session.outcome.findings if finding.path == path]
    lines = range(selected.line, selected.source.position(selected.end)[0] + 1)
    for finding in findings if is_wanted(QUICK_FIX) else ():
        if finding.span.line in lines or finding.span.start <= selected.start < finding.span.end:
            yield from _quick_fixes(session, positions, finding)
    if is_wanted(FIX_ALL) and any(finding.fix and finding.fix.safe for finding in findings):
        yield from _fix_all(session, positions, selected.source)
    for pipeline, _ in session.pipelines(path) if is_wanted(MIGRATE) else ():
        if pipeline.source.path == path and not pipeline.is_fragment:
            title = f"Migrate to {PLATFORM_NAMES[other_platform(pipeline.platform)]}"
            yield types.CodeAction(
                title, MIGRATE, command=types.Command(title, MIGRATE_COMMAND, arguments=[positions.uri(path)])
            )
            break


def _workspace_edit(edits: Iterable[Edit], positions: Positions) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for span, text in edits:
        edit = types.TextEdit(positions.range(span), text.replace("\n", line_end_of(span.source)))
        changes.setdefault(positions.uri(span.source.path), []).append(edit)
    return types.WorkspaceEdit(changes=changes)


def _quick_fixes(session: Session, positions: Positions, finding: Finding) -> Iterator[types.CodeAction]:
    about = [diagnostic(finding, positions)]
    for fix in available_fixes(session.outcome, lambda other: other is finding):
        title = fix.title if fix.safe else f"{fix.title} (unsafe)"
        yield types.CodeAction(
            title, QUICK_FIX, about, is_preferred=fix.safe, edit=_workspace_edit(fix.edits, positions)
        )
    if finding.rule == UNSILENCEABLE or finding.rule.endswith("-suppression"):
        return
    for span in finding.spans:
        for pipeline, _ in session.pipelines(span.source.path)[:1]:
            if edit := _suppression(finding.rule, span, pipeline):
                yield types.CodeAction(
                    f"Suppress {finding.rule}", QUICK_FIX, about, edit=_workspace_edit([edit], positions)
                )
                return


def _multiline_tokens(path: Path, pipeline: Pipeline) -> list[tuple[int, int]]:
    """Where a comment would become part of a script, or of another comment."""
    if isinstance(pipeline, GitLabPipeline):
        files = (file for file in pipeline.files if file.source.path == path)
        return [(span.start, span.end) for file in files for span in file.multiline_scalars]
    assert isinstance(pipeline, JenkinsPipeline)
    modules = [module for module in pipeline.modules if module.source.path == path]
    strings = [(string.start, string.end) for module in modules for string in module.all(String)]
    return strings + [comment for module in modules for comment in module.comments]


def _suppression(rule: str, span: Span, pipeline: Pipeline) -> Edit | None:
    """A comment on the nearest line above where one is harmless and covers the finding."""
    source, tokens = span.source, _multiline_tokens(span.source.path, pipeline)
    for line in range(span.line, 0, -1):
        start = source.line_starts[line - 1]
        continued = source.text.endswith("\\\n", 0, start) or source.text.startswith("#!", start)
        if continued or any(first < start < last for first, last in tokens):
            continue
        if span.line in block_below(source, line - 1):
            indent = re.split(r"[^ \t]", source.line(line), maxsplit=1)[0]
            mark = "#" if isinstance(pipeline, GitLabPipeline) else "//"
            return Edit(source.span(start, start), f"{indent}{mark} cilint: ignore[{rule}] TODO: say why\n")
    return None


def _common_length(left: str, right: str) -> int:
    shorter = min(len(left), len(right))
    return next((index for index in range(shorter) if left[index] != right[index]), shorter)


def _fix_all(session: Session, positions: Positions, source: Source) -> Iterator[types.CodeAction]:
    def stays_in_file(finding: Finding) -> bool:
        fix = finding.fix
        return bool(fix and fix.safe and all(edit.span.source.path == source.path for edit in fix.edits))

    fixed = fix_all(session.check, stays_in_file).after.get(source.path)
    if fixed is not None:
        old, new = source.text, Source(source.path, fixed).text
        start = _common_length(old, new)
        kept = _common_length(old[start:][::-1], new[start:][::-1])
        edit = Edit(source.span(start, len(old) - kept), new[start : len(new) - kept])
        yield types.CodeAction("Apply every safe fix", FIX_ALL, edit=_workspace_edit([edit], positions))
