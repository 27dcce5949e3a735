"""The failures of real work that sh and bash scripts lose, grouped by the piece of script that loses them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cilint.analysis.scripts.inventory import Inventory
from cilint.analysis.scripts.located import Located
from cilint.ir import steps as ir
from cilint.ir.pipeline import Platform
from cilint.ir.problems import Related
from cilint.ir.source import Span
from cilint.shell.children import child_of
from cilint.shell.fates import Cause, Ran
from cilint.shell.handling import handling_of
from cilint.shell.hints import possible_losses
from cilint.shell.nodes import Simple
from cilint.shell.purposes import Purpose, label, purpose
from cilint.shell.script import parse

_MOST_NOTES = 3


class Loss(NamedTuple):
    where: Located
    ran: Ran
    purpose: Purpose

    @property
    def span(self) -> Span:
        """The piece that loses the failure."""
        return self.where.span_of(self.ran.fate.start, self.ran.fate.end)

    @property
    def command_span(self) -> Span:
        words = self.ran.command.words
        return self.where.span_of(words[0].start, words[-1].end)

    @property
    def label(self) -> str:
        return label(self.ran.words)

    @property
    def is_inspected_later(self) -> bool:
        """Whether the script goes on to decide its result from files or output."""
        return handling_of(self.where.script).last_inspection > self.ran.command.start


def counts(where: Located) -> bool:
    """Whether anything would notice if the script failed."""
    capture = where.step.capture
    return not where.step.status_ignored and not (capture and capture.status and not capture.read)


@lru_cache(maxsize=1)  # the rules ask in turn
def _suspects(inventory: Inventory) -> list[tuple[Located, frozenset[Cause]]]:
    scripts = (where for where in inventory.all if where.is_posix and counts(where))
    return [(where, found) for where in scripts if (found := possible_losses(where.text, *where.start[:2]))]


def lost(inventory: Inventory, *causes: Cause) -> Iterator[Loss]:
    """Every command whose failure is lost in one of these ways, be it real work or not."""
    for where, possible in _suspects(inventory):
        if not possible.isdisjoint(causes):
            for ran in where.ran:
                if ran.fate.cause in causes and ran.words:
                    yield Loss(where, ran, purpose_of(ran.command, ran.words))


def purpose_of(command: Simple, words: Sequence[str]) -> Purpose:
    """As `purpose`, but `bash -c 'make test'` is a test."""
    found = purpose(words)
    child = child_of(command) if found in (Purpose.OTHER, Purpose.UTILITY, Purpose.FETCH) else None
    if child and child.text and child.interpreter != "python":
        return min(parse(child.text.value).purposes, key=list(Purpose).index, default=found)
    return found


def by_piece(losses: Iterator[Loss]) -> list[list[Loss]]:
    """Those that one piece loses together, the weightiest first."""
    groups: dict[tuple[Located, int, int], dict[Simple, Loss]] = {}
    for loss in losses:
        groups.setdefault((loss.where, *loss.ran.fate[1:]), {}).setdefault(loss.ran.command, loss)
    return [sorted(group.values(), key=lambda loss: list(Purpose).index(loss.purpose)) for group in groups.values()]


def notes(losses: list[Loss]) -> tuple[Related, ...]:
    shown = sorted(losses[:_MOST_NOTES], key=lambda loss: loss.ran.command.start)
    return (*(Related(loss.command_span, "This failure is lost.") for loss in shown), *losses[0].where.callers)


def is_judged_by_results(inventory: Inventory, loss: Loss) -> bool:
    """Whether a later step or command may read what the command wrote, and fail by that."""
    if loss.is_inspected_later:
        return True
    if loss.purpose in (Purpose.BUILD, Purpose.INSTALL, Purpose.DEPLOY) and not _runs_tests_too(loss):
        return False
    site = loss.where.site
    if inventory.platform is Platform.JENKINS:
        return inventory.last_judge > site.order
    # GitLab shows reports but no report fails a job, which is by design for a linter's findings.
    return loss.purpose is not Purpose.TEST and is_reported(inventory, loss)


def is_reported(inventory: Inventory, loss: Loss) -> bool:
    """Whether the command's GitLab job has a report, which may show what went wrong."""
    job = inventory.sites.inside(list(loss.where.site.outward())[-1]) if inventory.platform is Platform.GITLAB else ()
    return any(isinstance(later.step, ir.Report) and later.step.format != "dotenv" for later in job)


def _runs_tests_too(loss: Loss) -> bool:
    return bool(re.search(r"mvn|gradle|xcodebuild", loss.ran.words[0]))
