"""Migrates a pipeline to the other platform and back, and says what changed without a word in either ledger."""

from cilint.engine.discovery import Workspace
from cilint.engine.migrating import ENTRY_NAMES, migrate, other_platform
from cilint.engine.reading import read
from cilint.ir.conditions import FALSE, HasLabel, Opaque, all_of, any_of, atoms, rewrite
from cilint.ir.labels import parse_label
from cilint.ir.solver import Solver
from cilint.ir.text import Text
from cilint.migrations.carried import carried_label
from cilint.migrations.ledger import Status
from cilint.project.files import Files


class RoundTrip:
    """Nothing is written: the two migrated files are buffers beside the source."""

    def __init__(self, path, platform):
        workspace = Workspace(Files())
        root = workspace.root_of(path.parent)
        self.source = read(workspace.files.read(path), workspace.project(root), platform)
        self.there = migrate(path, other_platform(platform), workspace, platform)
        middle = root / ENTRY_NAMES[other_platform(platform)]
        workspace = Workspace(Files({middle: self.there.text}))
        self.back = migrate(middle, platform, workspace, other_platform(platform))
        end = root / ENTRY_NAMES[platform]
        workspace = Workspace(Files({end: self.back.text}))
        self.result = read(workspace.files.read(end), workspace.project(root), platform)

    @property
    def is_complete(self):
        return not (self.there.ledger.has_manual_work or self.back.ledger.has_manual_work)

    def undeclared(self):
        """What the comparison behind `cilint diff` found on either leg, and no row of its ledger explains."""
        rows = (*self.there.ledger.rows, *self.back.ledger.rows)
        return [row.note for row in rows if row.note.startswith("The self-check found")]

    def placements(self):
        """For each job that both legs translate: its name, and whether it comes back to the same machines."""
        final = {job.name: job for job in self.result.jobs}
        solver = Solver.for_pipeline(self.source, self.result)
        manual = [
            {name for row, jobs in leg.ledger.jobs_by_row.items() if row.status is Status.MANUAL for name in jobs}
            for leg in (self.there, self.back)
        ]
        for job in self.source.jobs:
            middle = self.there.jobs.get(job.name, ())
            if job.name in manual[0] or manual[1] & set(middle) or not job.placements:
                continue
            ends = [final[end] for name in middle for end in self.back.jobs.get(name, ()) if end in final]
            ends = [end for end in ends if end.placements]
            if ends and not any(isinstance(atom, Opaque) for atom in atoms(machines(job))):
                given = all_of(job.condition, *([self.source.trigger.condition] if self.source.trigger else []))
                same = (solver.equivalent(all_of(given, machines(job)), all_of(given, machines(end))) for end in ends)
                yield job.name, any(same)


def machines(job):
    """One formula over circumstances and labels, with each derived tag replaced by what it stands for."""

    def meant(atom):
        expression = carried_label(atom.name) if isinstance(atom, HasLabel) else None
        return parse_label(Text.of(expression, atom.name.span)) if expression else atom

    return any_of(FALSE, *(all_of(placement.when, rewrite(placement.label, meant)) for placement in job.placements))
