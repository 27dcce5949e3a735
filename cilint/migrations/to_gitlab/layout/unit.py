"""A job of the output, before its script is written."""

from dataclasses import field

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.pipeline import When
from cilint.ir.placement import Placement
from cilint.ir.steps import Step, Steps
from cilint.jenkins.parts import Part
from cilint.migrations.to_gitlab.account import Account
from cilint.records import record


@record
class Unit:
    part: Part
    steps: Steps  # inside every scope, and every guard that `condition` does not settle
    account: Account
    when: When = When.ON_SUCCESS
    condition: Condition = TRUE  # what rules test
    placement: Placement | None = None
    pod_container: str = ""
    checks_out: bool = False
    name: str = ""
    family: str = ""  # the name without the matrix cell
    earlier: set["Unit"] = field(default_factory=set)  # all that it waits for
    later: set["Unit"] = field(default_factory=set)
    sources: list["Unit"] = field(default_factory=list)  # whose artifacts it needs
    passes_on: frozenset[str] = frozenset()
    hands_on: list[str] = field(default_factory=list)  # paths for later jobs
    in_place: set[Step] = field(default_factory=set)
    may_warn: bool = False
    is_on_windows: bool = False

    @property
    def axes(self) -> dict[str, str]:
        return {axis: value for stage in self.part.stages for axis, value in stage.axes.items()}

    @property
    def gate(self) -> ir.Approval | ir.Downstream | None:
        """Its one step, if it has no script of its own."""
        only = self.steps[0] if len(self.steps) == 1 else None
        return only if isinstance(only, ir.Approval | ir.Downstream) else None
