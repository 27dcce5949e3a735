"""Stages, and the `needs` of jobs that a stage would keep waiting for too much."""

from cilint.ir.conditions import TRUE
from cilint.ir.pipeline import When
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.layout.naming import name_stage
from cilint.migrations.to_gitlab.layout.unit import Unit

MOST_NEEDS = 50


class Order:
    def __init__(self, units: list[Unit]) -> None:
        self.index = {unit: number for number, unit in enumerate(units)}
        self.level: dict[Unit, int] = {}
        levels: dict[int, list[Unit]] = {}
        for unit in units:
            self.level[unit] = 1 + max((self.level[other] for other in unit.earlier), default=-1)
            levels.setdefault(self.level[unit], []).append(unit)
        taken: set[str] = set()
        self.stages = [name_stage(levels[level], taken) for level in sorted(levels)]
        self.count_before = [sum(len(levels[below]) for below in range(level)) for level in sorted(levels)]

    def stage(self, unit: Unit) -> str:
        return self.stages[self.level[unit]]

    def sorted(self, units: set[Unit] | list[Unit]) -> list[Unit]:
        return sorted(set(units), key=self.index.__getitem__)

    def needs(self, unit: Unit) -> list[Unit] | None:
        """None if waiting for every earlier stage is right."""
        if len(unit.earlier) == self.count_before[self.level[unit]]:
            return None
        # A job that needs a skipped one is skipped, and a failure does not pass through a job that is absent.
        waited = {
            other for other in unit.earlier if other.when is not When.ON_FAILURE or unit.when is not When.ON_SUCCESS
        }
        if unit.when is When.ON_SUCCESS:
            certain = [other for other in waited if other.condition is TRUE and other.when is When.ON_SUCCESS]
            waited -= {before for other in certain for before in other.earlier}
        waited |= set(unit.sources)
        if len(waited) > MOST_NEEDS:
            note = f"The job waits for all earlier stages, since `needs` holds at most {MOST_NEEDS} jobs."
            unit.account.approximate(Subject.ORDER, unit.part.span, note)
            return None
        return self.sorted(waited)
