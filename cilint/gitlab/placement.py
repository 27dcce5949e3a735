"""Where a job runs: its tags, image, services and the variables that a batch scheduler reads."""

import re
from collections.abc import Hashable

from cilint.gitlab.nodes import Mapping, Node, entries, flattened, to_value
from cilint.gitlab.variables import Scope
from cilint.ir.conditions import FALSE, TRUE, Condition, HasLabel, Opaque, all_of
from cilint.ir.placement import Container, Placement
from cilint.ir.references import Kind
from cilint.ir.text import MOST_ALTERNATIVES, Text

_SCHEDULER = re.compile(
    r"(\w+_)?SCHEDULER_PARAMETERS|(SLURM|SBATCH|SALLOC)_\w+|\w+_(SHARED|JOB)_ALLOC|\w+_SLURM_SCHEDULER\w*"
)


class Placements:
    def __init__(self) -> None:
        self._containers: dict[Hashable, Container] = {}
        self._labels: dict[Hashable, list[tuple[Condition, Condition]]] = {}
        self._seen_names: set[str] = set()
        self._scheduler_names: set[str] = set()

    def of(self, job: Mapping, name: Node, scope: Scope, lost: list[Node]) -> tuple[Placement, ...]:
        tags, image = job.get("tags"), job.get("image")
        span = tags.span if tags else name.span
        container = self.container(image, scope) if image else None
        services = tuple(self.container(service, scope) for service in flattened(job.get("services")))
        for variable in scope.written.keys() - self._seen_names:
            self._seen_names.add(variable)
            if _SCHEDULER.fullmatch(variable):
                self._scheduler_names.add(variable)
        scheduler = {each: value for each in sorted(self._scheduler_names) if (value := scope.value(each))}
        if job.unread and "tags" not in job.values:
            labels: list[tuple[Condition, Condition]] = [
                (TRUE, Opaque(f"the tags of {job.unread[0].name}", job.unread[0].span))
            ]
        else:
            labels = self.labels(tuple(scope.expanded(tag) for tag in flattened(tags)))
        replaced = tuple(scope.expanded(tag) for node in lost for tag in flattened(node))
        return tuple(
            Placement(span, label, when, container=container, services=services, scheduler=scheduler, replaced=replaced)
            for when, label in labels
        )

    def labels(self, tags: tuple[Text, ...]) -> list[tuple[Condition, Condition]]:
        """Each label that the tags can come to, with when."""
        if tags not in self._labels:
            found: list[tuple[Condition, Condition]] = [(TRUE, TRUE)]
            for tag in tags:
                arms = tag.alternatives()
                if len(arms) * len(found) > MOST_ALTERNATIVES:
                    arms = [(TRUE, Text.unknown(tag.span))]
                found = [
                    (all_of(before, when), all_of(label, _label(text)))
                    for before, label in found
                    for when, text in arms
                ]
            self._labels[tags] = [(when, label) for when, label in found if when is not FALSE]
        return self._labels[tags]

    def container(self, node: Node, scope: Scope) -> Container:
        image = scope.expanded(node.get("name") or node)
        if (node, image) not in self._containers:
            settings = {key: to_value(value) for key, value in entries(node) if key != "name"}
            self._containers[node, image] = Container(node.span, image, settings=settings)
        return self._containers[node, image]


def _label(tag: Text) -> Condition:
    if any(hole.reference.kind is Kind.UNKNOWN for hole in tag.holes()):
        return Opaque(tag.span.text, tag.span)
    return HasLabel(tag) if tag.shown.strip() else TRUE
