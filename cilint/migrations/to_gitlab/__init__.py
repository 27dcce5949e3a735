"""Migrates a Jenkins pipeline to GitLab.

`layout` cuts the flow into jobs and connects them, `script` writes each job's steps as shell, `folding` gathers
repeated jobs into matrices and templates, and `assembly` puts the file together.
"""

from cilint.ir.pipeline import Pipeline
from cilint.ir.solver import Solver
from cilint.migrations.ledger import Ledger, Migration
from cilint.migrations.to_gitlab import folding
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.assembly import assemble
from cilint.migrations.to_gitlab.jobs import JobWriter
from cilint.migrations.to_gitlab.layout.naming import name_jobs
from cilint.migrations.to_gitlab.layout.transfers import connect
from cilint.migrations.to_gitlab.layout.units import Planner
from cilint.migrations.to_gitlab.names import Names
from cilint.project.project import Project


def migrate(pipeline: Pipeline, project: Project) -> Migration:
    ledger, names, solver = Ledger(), Names(pipeline), Solver.for_pipeline(pipeline)
    units = Planner(pipeline, names, solver, ledger).units()
    connect(units)
    name_jobs(units)
    writer = JobWriter(pipeline, project, units, names, solver)
    written = folding.with_slots([writer.write(unit) for unit in units], writer)
    writer.placer.note_runners()
    text = assemble(pipeline, written, Account(ledger))
    jobs: dict[str, tuple[str, ...]] = {job.name: () for job in pipeline.jobs}
    for unit in units:
        for name in dict.fromkeys(unit.account.jobs):
            jobs[name] += (unit.name,)
    return Migration(text, ledger, jobs, writer.placer.meanings)
