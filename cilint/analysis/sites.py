"""Where each step of a flow stands: inside what, after what, and under which condition."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TypeVar

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition, all_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.steps import Step, Steps
from cilint.jenkins.parts import Frame
from cilint.project.project import Project
from cilint.records import record

S = TypeVar("S", bound=Step)
AFTER_FAILURE = ("catch", "finally", "always", "cleanup", "failure", "unsuccessful")


@record
class Site:
    step: Step
    parent: "Site | None"
    block: int  # which of the parent's `blocks()` holds the step
    order: int  # as written, and so as run except across parallel branches
    end: int = 0  # the order of the first site after all that is inside this one

    def outward(self) -> Iterator["Site"]:
        """This site and those around it, innermost first."""
        site: Site | None = self
        while site:
            yield site
            site = site.parent

    def around(self, kind: type[S]) -> S | None:
        """The nearest step of this kind around it."""
        return next((site.step for site in self.outward() if site is not self and isinstance(site.step, kind)), None)

    def holds(self, other: "Site") -> bool:
        return self.order < other.order < self.end

    @property
    def clause(self) -> str:
        """`catch`, `finally` or a `post` outcome if the step stands directly in one, and otherwise empty."""
        return Frame(self.parent.step, self.block).clause if self.parent else ""

    @property
    def clauses(self) -> list[str]:
        return [clause for site in self.outward() if site.block and (clause := site.clause)]

    @cached_property
    def condition(self) -> Condition:
        """When the guards and branches around it let it run."""
        if self.parent is None:
            return TRUE
        return all_of(self.parent.condition, *(guard.condition for guard in Frame(self.parent.step, self.block).guards))

    def is_caught(self, before: "Site | None" = None) -> bool:
        """Whether something around it carries on after it fails, and does so before the other site is reached."""
        for site in self.outward():
            outer = site.parent
            if outer is None or (before and outer.holds(before)):
                break
            handles = isinstance(outer.step, ir.Try) and not site.block and outer.step.handlers
            if handles or isinstance(outer.step, ir.Tolerate) or is_unknown(outer.step):
                return True
        return False

    def runs_beside(self, other: "Site") -> bool:
        """Whether the two are in different branches of one `parallel`."""
        shared = next((site for site in self.outward() if site.holds(other)), None)
        return shared is not None and isinstance(shared.step, ir.Parallel)


def is_unknown(step: Step) -> bool:
    """Whether the step is code out of sight, which may do anything."""
    return isinstance(step, ir.Unknown) or (isinstance(step, ir.Wrapper) and not step.known)


class Sites:
    def __init__(self, steps: Steps) -> None:
        self.all: list[Site] = []
        self._by_type: dict[type[Step], list[Site]] = {}
        pending: list[tuple[Step, Site | None, int]] = [(step, None, 0) for step in reversed(steps)]
        while pending:
            site = Site(*pending.pop(), order=len(self.all))
            self.all.append(site)
            self._by_type.setdefault(type(site.step), []).append(site)
            if blocks := site.step.blocks():
                pending += [(step, site, index) for index, block in enumerate(blocks) for step in block][::-1]
        for site in reversed(self.all):
            site.end = site.end or site.order + 1
            if site.parent and not site.parent.end:
                site.parent.end = site.end
        self.reached = len(self.all)  # later ones are in helpers that nothing calls

    def of(self, kind: type[S]) -> list[tuple[S, Site]]:
        return [(site.step, site) for site in self._by_type.get(kind, ())]  # type: ignore[misc]

    def inside(self, outer: Site) -> list[Site]:
        return self.all[outer.order + 1 : outer.end]


@lru_cache(maxsize=1)  # the inventory of scripts asks too, without a context
def sites_of(pipeline: Pipeline, _project: Project) -> Sites:
    """For `Context.analysis`."""
    sites = Sites((*pipeline.flow, *pipeline.unreached))
    tops = [site for site in sites.all if site.parent is None][: len(pipeline.flow)]
    sites.reached = tops[-1].end if tops else 0
    return sites
