"""Where one job ends and the next begins.

Work that shares a workspace stays in one job, because files are not all that it may share: there are also images,
caches and running services. It is cut only where a job cannot go on: at another machine, a person or another pipeline.
"""

from cilint.ir import steps as ir
from cilint.ir.placement import Pod
from cilint.ir.steps import Step, Steps
from cilint.jenkins.parameters import literal_of
from cilint.jenkins.parts import Part, needs_machine, split
from cilint.migrations.to_gitlab.script.checkouts import is_plain_checkout
from cilint.migrations.to_gitlab.survey import each, only_tells, works

_END_A_JOB = (ir.Approval, ir.Downstream, ir.OnMachine)


def pod_container(step: Step) -> str | None:
    """The name of the container, if the step enters one of a pod's."""
    if isinstance(step, ir.Wrapper) and step.name == "container":
        return literal_of(step.arguments.get("name")) or "?"
    return None


def default_container(pod: Pod) -> str:
    return pod.default_container or literal_of(pod.settings.get("agentContainer")) or "jnlp"


def cut(flow: Steps) -> list[Part]:
    cuts: set[Step] = set()
    work: dict[ir.OnMachine | None, list[Steps]] = {}  # on each machine, what encloses each step that works there
    parallels: list[tuple[ir.Parallel, ir.OnMachine | None]] = []
    for step, outer in ir.walk(flow):
        machine = next((block for block in reversed(outer) if isinstance(block, ir.OnMachine)), None)
        if isinstance(step, _END_A_JOB):
            cuts.add(step)
        elif isinstance(step, ir.Parallel):
            parallels.append((step, machine))
        elif works(step) and needs_machine((step,)) and not is_plain_checkout(step):
            work.setdefault(machine, []).append((*outer, step))
    for parallel, machine in parallels:
        if machine is None or all(parallel in path for path in work.get(machine, ())):
            cuts.add(parallel)
    for machine, paths in work.items():
        if machine and (pod := machine.placements[0].pod):
            entered = [
                [step for step in path if pod_container(step)] for path in paths if isinstance(path[-1], ir.Shell)
            ]
            if len({pod_container(steps[-1]) if steps else default_container(pod) for steps in entered}) > 1:
                cuts.update(step for steps in entered for step in steps)
    # Rebuilding a block keeps its span, and the splitter rebuilds some.
    places = {(type(step), step.span) for step in cuts}
    return split(flow, lambda step: (type(step), step.span) in places, _is_light)


def _is_light(steps: Steps) -> bool:
    return not needs_machine(
        tuple(step for step in each(steps) if not step.blocks() and not only_tells(step))
    ) and not any(isinstance(step, ir.InDirectory | ir.InContainer) for step in each(steps))
