"""The real work among Jenkins steps, as opposed to clean-ups, probes and notices."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cilint.analysis.sites import Site, Sites, is_unknown
from cilint.ir import steps as ir
from cilint.ir.source import Span
from cilint.jenkins.step_table import step_info
from cilint.shell.purposes import Purpose, purpose

_LONGEST_QUOTE = 50
_OTHER_VERDICTS = ("xunit", "nunit", "mstest", "testNG", "robot", "cucumber", "recordIssues", "step", "allure")


class Work(NamedTuple):
    site: Site
    purpose: Purpose
    command: str  # shortened, for messages
    span: Span


def _commands(step: ir.Shell) -> Iterator[tuple[list[str], Span]]:
    from cilint.shell.script import parse

    for item in step.items:
        if step.dialect in (ir.Dialect.SH, ir.Dialect.BASH):
            for command in parse(item.shown).commands:
                if command.words:
                    yield command.values, item.span_of(command.words[0].start, command.words[-1].end)
        elif step.dialect is not ir.Dialect.OTHER:
            for line in re.finditer(r"(?i)(?:call )?([^\s&|;@][^\n&|;]*)", item.shown):
                yield line[1].replace('"', "").split(), item.span_of(*line.span(1))


def work_of(site: Site) -> list[Work]:
    step = site.step
    if isinstance(step, ir.Downstream) and step.waits:
        return [Work(site, Purpose.BUILD, f"build {step.target.shown if step.target else ''}".strip(), step.span)]
    found = []
    for words, span in _commands(step) if isinstance(step, ir.Shell) else ():
        if (kind := purpose(words)).is_work:
            command = " ".join(words).replace("${_unknown_}", "...")
            short = command if len(command) <= _LONGEST_QUOTE else command[:_LONGEST_QUOTE].rpartition(" ")[0] + " ..."
            found.append(Work(site, kind, short, span))
    return found


def weightiest(works: Iterable[Work]) -> Work | None:
    """Tests before builds, and builds before other programs."""
    return min(works, key=lambda work: list(Purpose).index(work.purpose), default=None)


def throws(step: ir.Step) -> bool:
    if isinstance(step, ir.Downstream):
        return step.propagates
    return isinstance(step, ir.Shell) and not (step.capture and step.capture.status)


def guarded_work(sites: Sites, outer: Site) -> Work | None:
    """The weightiest work whose failure reaches a `try` or `catchError`."""
    inside = sites.inside(outer)
    body = inside[: next((n for n, site in enumerate(inside) if site.parent is outer and site.block), len(inside))]
    reaching = (site for site in body if throws(site.step) and not _caught_within(site, outer))
    return weightiest(work for site in reaching for work in work_of(site))


def _caught_within(site: Site, outer: Site) -> bool:
    for inner in site.outward():
        if inner.parent is None or inner.parent is outer:
            return False
        step = inner.parent.step
        if isinstance(step, ir.Tolerate) or (isinstance(step, ir.Try) and step.handlers and not inner.block):
            return True
    return False


def gives_verdict(step: ir.Step) -> bool:
    """Whether the step may fail the run, or mark it, by the results that earlier work left."""
    if isinstance(step, ir.Report):
        return step.sets_result
    return isinstance(step, ir.Action) and step.name in _OTHER_VERDICTS


def may_do_anything(step: ir.Step) -> bool:
    """Whether the step is a library's or otherwise out of sight."""
    return is_unknown(step) or (isinstance(step, ir.Action) and "." not in step.name and step_info(step.name) is None)


def judged_later(sites: Sites, work: Work) -> bool:
    """Whether a later step reads the results of this test or lint, so that its own status need not count."""
    reports = (site for kind in (ir.Report, ir.Action) for step, site in sites.of(kind) if gives_verdict(step))
    judges = work.purpose.is_verdict or work.purpose in (Purpose.SCRIPT, Purpose.BENCHMARK)
    return judges and any(site.order > work.site.order and not site.runs_beside(work.site) for site in reports)
