import re
from collections.abc import Iterator

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, HasLabel, atoms
from cilint.ir.gpus import is_gpu_label, needs_gpu
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Job, Pipeline, Platform
from cilint.ir.placement import Placement
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.ir.symbols import SymbolKind
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import Purpose

_USES_A_GPU = r"(?:nvidia|rocm|amd)-smi|rocminfo|compute-sanitizer|(?<![a-z])gpus?(?![a-z])|_VISIBLE_DEVICES=\d"
_MEANS_NO_GPU = r"(?i)(?<![a-z])(?:cpu|no-?gpu|build|compile|lint|docs?)(?![a-z])"


@rule("gpu-label-lost", Family.PLACEMENT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    if context.pipeline.platform is Platform.GITLAB:
        templates = [each.extent for each in context.pipeline.symbols if each.kind is SymbolKind.TEMPLATE]
        for job in context.pipeline.jobs:
            yield from (
                problem for placement in job.placements if (problem := _replaced_tags(job, placement, templates))
            )
    elif "docker" in context.pipeline.source.text:
        yield from _containers_on_any_node(context.pipeline)


def _replaced_tags(job: Job, placement: Placement, templates: list[Span]) -> Problem | None:
    lost = next((tag for tag in placement.replaced if is_gpu_label(tag.shown)), None)
    tags = [atom.name.literal if isinstance(atom, HasLabel) else None for atom in atoms(placement.label)]
    if (
        lost is None
        or None in tags
        or needs_gpu(placement)
        or re.search(_MEANS_NO_GPU, " ".join([job.name, *map(str, tags)]))
    ):
        return None
    scripts = [item.shown for step, _ in ir.walk(job.steps) if isinstance(step, ir.Shell) for item in step.items]
    names = (job.name, *(origin.name for origin in job.origins))
    is_gpu_work = any(map(is_gpu_label, names)) or any(re.search(_USES_A_GPU, script) for script in scripts)
    # A template that pins its tests to a GPU says more than a default for every job does.
    is_pinned = any(template.contains(lost.span) for template in templates)
    if not is_gpu_work and not (is_pinned and any(map(_measures, scripts))):
        return None
    return Problem(
        f"These tags replace the inherited ones, so `{lost.shown}` is lost and the job can land on a runner with no "
        "GPU. Lists are not merged: repeat the tag here.",
        placement.span,
        (Related(lost.span, "the inherited tag"),),
    )


def _measures(script: str) -> bool:
    from cilint.shell.script import parse

    return not {Purpose.TEST, Purpose.BENCHMARK}.isdisjoint(parse(script).purposes)


def _containers_on_any_node(pipeline: Pipeline) -> Iterator[Problem]:
    for step, enclosing in ir.walk(pipeline.flow):
        if isinstance(step, ir.OnMachine) and (own := step.placements[0]).container and own.label is TRUE:
            outer = next((each.placements[0] for each in reversed(enclosing) if isinstance(each, ir.OnMachine)), None)
            if outer and outer.label is not TRUE and needs_gpu(own):
                yield Problem(
                    f"This container asks for a GPU, but does not inherit the label `{show_label(outer.label)}` "
                    "and can land on any node. Add `label`, or `reuseNode true`.",
                    own.span._replace(end=own.span.start + len("agent")),
                    (Related(outer.written.span if outer.written else outer.span, "the label that is lost"),),
                )
