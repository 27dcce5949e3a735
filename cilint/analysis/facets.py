"""All that a job has besides its steps and its place in the order, by name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cilint.analysis.outline import Aspect, Line, duration, value_text
from cilint.analysis.view import View
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Job, Platform, Setting, Start, When
from cilint.ir.placement import Placement
from cilint.ir.source import Span
from cilint.ir.text import Text

# The lines of one facet exclude one another. Where none applies, the job lacks the facet.
Facets = dict[tuple[Aspect, str], list[Line]]
ANY_MACHINE = "(any)"
_WHEN = {When.ON_FAILURE: "only after a failure", When.ALWAYS: "even after a failure"}


def facets(view: View, job: Job) -> Facets:
    lines = [line for placement in job.placements for line in placement_lines(view, placement)]
    if job.placements and not job.checks_out:
        lines.append(_line(view, Aspect.SETTINGS, "checkout", "not automatic", job.span))
    starts = [(when, start) for start in job.starts if (when := view.condition(start.condition)) is not FALSE]
    lines += [line for when, start in starts for line in _start_lines(view, start, start.span or job.span, when)]
    lines += _variable_lines(view, job, starts)
    return by_facet(lines) | setting_facets(view, job.settings)


def by_facet(lines: list[Line]) -> Facets:
    found: Facets = {}
    for line in lines:
        found.setdefault((line.aspect, line.verb), []).append(line)
    return found


def setting_facets(view: View, settings: tuple[Setting, ...]) -> Facets:
    by_name: dict[str, list[Setting]] = {}
    for setting in settings:
        by_name.setdefault(setting.name, []).append(setting)
    return by_facet(
        [
            _line(
                view,
                Aspect.SETTINGS,
                name,
                [each.value for each in found] if found[1:] else found[0].value,
                found[0].span,
            )
            for name, found in by_name.items()
        ]
    )


def _line(view: View, aspect: Aspect, name: str, value: Any, span: Span, when: Condition = TRUE) -> Line:
    text = view.text(value) if isinstance(value, Text) else value_text(view, value, span)
    return Line(aspect, name, text, text.span, when)


def placement_lines(view: View, placement: Placement) -> Iterator[Line]:
    when, span = view.condition(placement.when), placement.span
    if when is FALSE:
        return
    for taken, label in view.labels(placement):
        text = Text.of(show_label(label) or ANY_MACHINE, span)
        yield Line(Aspect.PLACEMENT, "label", text, span, all_of(when, taken), label=label)
    parts: dict[str, Any] = {"services": placement.services}
    if container := placement.container:
        parts |= {"image": container.image, "dockerfile": container.dockerfile, "docker arguments": container.arguments}
        parts |= container.settings
    if pod := placement.pod:
        parts |= {"pod": replace(pod, manifest=None), "pod manifest": pod.manifest}
    parts |= {f"scheduler {name}": value for name, value in placement.scheduler.items()} | placement.settings
    for name, value in parts.items():
        if value is not None and value != ():
            yield _line(view, Aspect.PLACEMENT, name, value, span, when)


def _start_lines(view: View, start: Start, span: Span, when: Condition) -> Iterator[Line]:
    ways = [
        "when someone starts it" * start.manual,
        f"{duration(start.delay_seconds)} late" if start.delay_seconds else "",
        _WHEN.get(start.when, ""),
    ]
    if any(ways):
        yield _line(view, Aspect.START, "starts", ", ".join(filter(None, ways)), span, when)
    if start.allow_failure:
        codes = (
            "" if start.allow_failure is True else f" with exit code {', '.join(map(str, sorted(start.allow_failure)))}"
        )
        yield _line(view, Aspect.FAILURE, "failure", f"is allowed{codes}", span, when)


def _variable_lines(view: View, job: Job, starts: list[tuple[Condition, Start]]) -> Iterator[Line]:
    overrides = view.circumstances.settings if view.pipeline.platform is Platform.GITLAB else {}
    varying = dict.fromkeys(name for _, start in starts for name in start.variables)
    for name, value in job.variables.items():
        if name in overrides:
            yield _line(view, Aspect.ENVIRONMENT, name, overrides[name], value.span)
        elif name not in varying:
            yield Line(Aspect.ENVIRONMENT, name, view.text(value), value.span)
    for name in (name for name in varying if name not in overrides):
        cases: dict[Text | None, list[Condition]] = {}
        for when, start in starts:
            cases.setdefault(start.variables.get(name, job.variables.get(name)), []).append(when)
        for text, conditions in cases.items():
            if text is not None:
                yield _line(view, Aspect.ENVIRONMENT, name, text, text.span, any_of(*conditions))
