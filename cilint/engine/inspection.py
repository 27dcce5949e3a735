"""Runs the rules on one pipeline."""

import os
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path

from cilint.engine.discovery import Target
from cilint.engine.findings import Finding, Selection, make_finding
from cilint.engine.reading import read
from cilint.errors import CilintError, describe_crash
from cilint.ir.pipeline import Pipeline, Unread
from cilint.ir.source import Source
from cilint.project.project import Project
from cilint.records import record
from cilint.rules.registry import rules_for
from cilint.rules.rule import Context


@record
class Inspection:
    """What checking one target gave. It holds no IR, so it is cheap to keep and to send between processes."""

    target: Target
    findings: list[Finding] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)  # the pipeline's own
    consulted: set[Path] = field(default_factory=set)  # those and any other that it depends on
    with_suppressions: list[Source] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    pipeline: Pipeline | None = None  # only on request


def with_children(pipeline: Pipeline) -> Iterator[Pipeline]:
    yield pipeline
    for child in getattr(pipeline, "children", ()):
        yield from with_children(child)


def reader_findings(pipeline: Pipeline, project: Project) -> list[Finding]:
    rules = rules_for(pipeline.platform)
    return [make_finding(rules[problem.rule], problem, project.config) for problem in pipeline.problems]


def inspect(target: Target, project: Project, selection: Selection, keep_pipeline: bool = False) -> list[Inspection]:
    """One inspection for the target, and one for each child pipeline that it starts."""
    project.consulted = {target.path}
    try:
        top = read(project.files.read(target.path), project, target.platform, target.fragment)
        found = [_run_rules(target, pipeline, project, selection) for pipeline in with_children(top)]
    except CilintError as error:
        return [Inspection(target, consulted=project.consulted, failures=[str(error)])]
    except Exception as error:
        failure = f"{os.path.relpath(target.path)}: {describe_crash(error)}"
        return [Inspection(target, consulted=project.consulted, failures=[failure])]
    found[0].pipeline = top if keep_pipeline else None
    return found


def _run_rules(target: Target, pipeline: Pipeline, project: Project, selection: Selection) -> Inspection:
    config = project.config
    rules = {name: rule for name, rule in rules_for(pipeline.platform).items() if selection.enables(rule, config)}
    findings = [finding for finding in reader_findings(pipeline, project) if finding.rule in rules]
    failures = []
    context = Context(pipeline, project)
    for rule in rules.values():
        try:
            findings.extend(
                make_finding(rule, problem, config) for problem in (rule.check(context) if rule.check else ())
            )
        except Exception as error:
            failures.append(f"{os.path.relpath(target.path)}: rule {rule.name}: {describe_crash(error)}")
    sources = {pipeline.source, *pipeline.sources}
    project.consulted.update(source.path for source in sources)
    suppressing = sources | {span.source for finding in findings for span in finding.spans}
    return Inspection(
        target,
        findings,
        files={source.path for source in sources},
        consulted=project.consulted,
        with_suppressions=[source for source in suppressing if "cilint:" in source.text],
        unread=pipeline.unread,
        failures=failures,
    )
