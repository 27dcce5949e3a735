"""What the guards of a pipeline come to."""

from cilint.ir.pipeline import Pipeline
from cilint.ir.solver import Solver
from cilint.project.project import Project


def solver_for(pipeline: Pipeline, _project: Project) -> Solver:
    """For `Context.analysis`, so that rules share one solver and its memory."""
    return Solver.for_pipeline(pipeline)
