"""Findings in the formats that programs read."""

import json
from itertools import groupby
from typing import Any

from cilint import __version__
from cilint.engine.findings import Finding
from cilint.ir.problems import Fix, Severity
from cilint.ir.source import Span
from cilint.output.terminal import one_line, shown_path, without_passwords


def _dump(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def _message(finding: Finding) -> str:
    return without_passwords(finding.message)


def json_place(span: Span) -> dict[str, Any]:
    source = span.source
    numbers = (*source.position(span.start), *source.position(span.end))
    return {
        "path": shown_path(source.path),
        **dict(zip(("line", "column", "end_line", "end_column"), numbers, strict=True)),
    }


def _json_fix(fix: Fix) -> dict[str, Any]:
    return {"title": fix.title, "safe": fix.safe, "edits": [json_place(e.span) | {"text": e.text} for e in fix.edits]}


def render_json(findings: list[Finding]) -> str:
    """One finding a line."""
    rows = [
        json.dumps(
            {
                "rule": finding.rule,
                "family": finding.family,
                "severity": finding.severity,
                "message": _message(finding),
                **json_place(finding.span),
                "related": [json_place(r.span) | {"message": without_passwords(r.message)} for r in finding.related],
                "fix": finding.fix and _json_fix(finding.fix),
            }
        )
        for finding in findings
    ]
    return "[\n" + ",\n".join(rows) + "\n]\n" if rows else "[]\n"


def _sarif_location(span: Span) -> dict[str, Any]:
    from urllib.parse import quote

    path, *numbers = json_place(span).values()
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), numbers, strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}, "region": region}}


def _sarif_message(text: str) -> dict[str, str]:
    """Brackets would start a link, and braces a placeholder."""
    escapes = {"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"}
    return {"text": "".join(escapes.get(char, char) for char in without_passwords(text))}


def render_sarif(findings: list[Finding]) -> str:
    from cilint.engine.baseline import fingerprints
    from cilint.rules.pages import page, summary

    rules = [
        {
            "id": name,
            "shortDescription": {"text": summary(name)},
            "help": {"text": summary(name), "markdown": page(name)},
            "properties": {"tags": [family]},
        }
        for name, family in sorted({(finding.rule, finding.family) for finding in findings})
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": "note" if finding.severity is Severity.INFO else finding.severity,
            "message": _sarif_message(finding.message),
            "locations": [_sarif_location(finding.span)],
            "relatedLocations": [
                {"id": number, "message": _sarif_message(related.message), **_sarif_location(related.span)}
                for number, related in enumerate(finding.related)
            ],
            "partialFingerprints": {"cilint/v1": fingerprint},
        }
        for finding, fingerprint in zip(findings, fingerprints(findings), strict=True)
    ]
    tool = {"driver": {"name": "cilint", "version": __version__, "rules": rules}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": results}
    return _dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def render_gitlab(findings: list[Finding]) -> str:
    from cilint.engine.baseline import fingerprints

    severities = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.INFO: "info"}
    return _dump(
        [
            {
                "description": _message(finding),
                "check_name": finding.rule,
                "fingerprint": fingerprint,
                "severity": severities[finding.severity],
                "location": {"path": shown_path(finding.path), "lines": {"begin": finding.span.line}},
            }
            for finding, fingerprint in zip(findings, fingerprints(findings), strict=True)
        ]
    )


def render_checkstyle(findings: list[Finding]) -> str:
    from xml.etree import ElementTree

    root = ElementTree.Element("checkstyle", version="4.3")
    for path, group in groupby(findings, lambda finding: finding.path):
        file = ElementTree.SubElement(root, "file", name=one_line(shown_path(path)))
        for finding in group:
            line, column = finding.span.source.position(finding.span.start)
            attributes = {"line": str(line), "column": str(column), "severity": finding.severity.value}
            source = f"cilint.{finding.family}.{finding.rule}"
            ElementTree.SubElement(file, "error", attributes, message=one_line(_message(finding)), source=source)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def render_github(findings: list[Finding]) -> str:
    def escaped(value: object, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in one_line(str(value)))

    lines = []
    for finding in findings:
        path, line, column, end_line, end_column = json_place(finding.span).values()
        properties = {"title": f"cilint {finding.rule}", "file": path, "line": line, "endLine": end_line}
        if line == end_line:  # GitHub drops columns that span lines
            properties |= {"col": column, "endColumn": end_column}
        level = "notice" if finding.severity is Severity.INFO else finding.severity
        listed = ",".join(f"{name}={escaped(value, '%:,')}" for name, value in properties.items())
        lines.append(f"::{level} {listed}::{escaped(_message(finding), '%')}\n")
    return "".join(lines)


RENDERERS = {
    "json": render_json,
    "sarif": render_sarif,
    "gitlab": render_gitlab,
    "checkstyle": render_checkstyle,
    "github": render_github,
}
