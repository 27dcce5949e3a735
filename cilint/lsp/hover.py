"""What the evaluation found out about the thing under the cursor, as Markdown."""

from collections.abc import Iterable, Iterator

import yaml

from cilint.analysis.reasons import when_they_run
from cilint.analysis.view import show
from cilint.gitlab.nodes import to_data
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, any_of
from cilint.ir.describe import describe
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Job, Parameter, Pipeline
from cilint.ir.placement import Placement
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.lsp.navigation import symbols_at, touches
from cilint.output.markdown import code, fenced, prose
from cilint.output.terminal import one_line, without_passwords
from cilint.project.project import Project

MOST_LISTED = 12
LARGEST_SHOWN = 2000  # YAML nodes


def hover(pipeline: Pipeline, project: Project, cursor: Span) -> str:
    symbols = symbols_at([pipeline], cursor)
    parts = [
        *_about_jobs(pipeline, project, _jobs_at(pipeline, cursor, symbols)),
        *_about_labels(pipeline, cursor, symbols),
    ]
    for symbol in symbols[:1]:
        if symbol.kind in (SymbolKind.PARAMETER, SymbolKind.INPUT) and symbol.name in pipeline.parameters:
            parts.append(_about_parameter(pipeline.parameters[symbol.name]))
        elif symbol.kind is SymbolKind.HELPER:
            parts.insert(0, fenced(symbol.span.source.line(symbol.span.line).strip().removesuffix("{"), "groovy"))
        elif isinstance(pipeline, GitLabPipeline) and symbol.kind in (SymbolKind.JOB, SymbolKind.TEMPLATE):
            merged = pipeline.definitions.get(symbol.name) or pipeline.templates.get(symbol.name)
            if merged and merged.size <= LARGEST_SHOWN:
                parts.append(
                    fenced(yaml.safe_dump({symbol.name: to_data(merged)}, sort_keys=False, allow_unicode=True), "yaml")
                )
    return without_passwords("\n\n".join(parts))


def _jobs_at(pipeline: Pipeline, cursor: Span, symbols: list[Symbol]) -> list[Job]:
    names = {symbol.name for symbol in symbols if symbol.kind is SymbolKind.JOB}
    jobs = [job for job in pipeline.jobs if job.written_name in names]
    if isinstance(pipeline, GitLabPipeline):
        return jobs
    stages = [
        step for step, _ in ir.walk(pipeline.flow) if isinstance(step, ir.Stage) and touches(step.name.span, cursor)
    ]
    written, names = {stage.name.span for stage in stages}, {stage.name.shown for stage in stages}
    return [job for job in pipeline.jobs if job.span in written or names & set(job.path)]


def _about_jobs(pipeline: Pipeline, project: Project, jobs: list[Job]) -> Iterator[str]:
    shown, solver = jobs[:MOST_LISTED], Solver.for_pipeline(pipeline)
    for job, when in zip(shown, when_they_run(pipeline, shown, project=project), strict=True):
        places = "".join(f"\n- on {label}" for label in _labels(job.placements, solver, job.condition))
        yield f"{code(one_line(job.name))} runs {prose(one_line(when))}{places}"
    if len(jobs) > len(shown):
        yield f"and {len(jobs) - len(shown)} more"


def _labels(placements: Iterable[Placement], solver: Solver, given: Condition = TRUE) -> Iterator[str]:
    conditions: dict[str, list[Condition]] = {}
    for placement in placements:
        label = "any machine" if placement.label is TRUE else code(one_line(show_label(placement.label)))
        conditions.setdefault(label, []).append(placement.when)
    for label, whens in list(conditions.items())[:MOST_LISTED]:
        when = solver.simplify(any_of(*whens), given)
        if when is not FALSE:
            yield label if when is TRUE else f"{label} when {prose(one_line(describe(when)))}"


def _about_labels(pipeline: Pipeline, cursor: Span, symbols: list[Symbol]) -> Iterator[str]:
    """For a label expression, or a helper that takes a machine or writes part of a label."""
    helpers = [symbol for symbol in symbols if symbol.kind is SymbolKind.HELPER]
    at_definition = any(touches(helper.span, cursor) for helper in helpers)

    def is_about(placement: Placement, enclosing: ir.Steps) -> bool:
        if placement.written is None:
            return False
        sites = [placement.written.span, *(step.span for step in enclosing if isinstance(step, ir.Call) and helpers)]
        written_here = any(
            helper.extent.contains(piece.span) for helper in helpers for piece in placement.written.pieces
        )
        called = any(step.name == helper.name for step in enclosing if isinstance(step, ir.Call) for helper in helpers)
        if at_definition:
            return written_here or called
        return touches(sites[0], cursor) or ((written_here or called) and any(touches(site, cursor) for site in sites))

    placements = [
        placement
        for step, enclosing in ir.walk(pipeline.flow)
        if isinstance(step, ir.OnMachine)
        for placement in step.placements
        if is_about(placement, enclosing)
    ]
    if placements:
        yield "The label comes to:" + "".join(
            f"\n- {label}" for label in _labels(placements, Solver.for_pipeline(pipeline))
        )


def _about_parameter(parameter: Parameter) -> str:
    lines = [f"{code(parameter.name)}: {prose(parameter.type)} parameter"]
    if parameter.default is not None and parameter.type != "password":
        lines.append(f"Default: {code(one_line(show(parameter.default))) or 'empty'}")
    if parameter.choices and parameter.type != "boolean":
        lines.append("One of: " + ", ".join(code(one_line(choice)) or "empty" for choice in parameter.choices))
    return "\n\n".join(filter(None, [*lines, prose(one_line(parameter.description))]))
