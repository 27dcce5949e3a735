"""Findings as diagnostics."""

from lsprotocol import types

from cilint.engine.findings import Finding
from cilint.ir.problems import Severity
from cilint.lsp.positions import Positions
from cilint.output.terminal import without_passwords
from cilint.rules.pages import page_path
from cilint.rules.rule import Family

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def diagnostic(finding: Finding, positions: Positions) -> types.Diagnostic:
    is_dead = finding.family in (Family.UNUSED, Family.COMMENTED_OUT)
    return types.Diagnostic(
        range=positions.range(finding.span),
        message=without_passwords(finding.message),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        code_description=types.CodeDescription(page_path(finding.rule).as_uri()),
        source="cilint",
        tags=[types.DiagnosticTag.Unnecessary] if is_dead else None,
        related_information=[
            types.DiagnosticRelatedInformation(positions.location(related.span), without_passwords(related.message))
            for related in finding.related
        ]
        or None,
    )
