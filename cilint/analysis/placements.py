"""Every placement in a pipeline, whichever platform it is for."""

from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.placement import Placement
from cilint.project.project import Project


def placements_of(pipeline: Pipeline, _project: Project) -> list[Placement]:
    """For `Context.analysis`. Those that are written in one place and come to one label are listed once."""
    if pipeline.platform is Platform.GITLAB:
        groups = [job.placements for job in pipeline.jobs]
    else:
        steps = ir.walk((*pipeline.flow, *pipeline.unreached))
        groups = [step.placements for step, _ in steps if isinstance(step, ir.OnMachine)]
    return list({(each.span, each.label, each.when): each for group in groups for each in group}.values())
