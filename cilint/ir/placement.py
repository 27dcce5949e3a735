"""Which machine work runs on, and inside what."""

from dataclasses import field

from cilint.ir.conditions import TRUE, Condition
from cilint.ir.labels import parse_label
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.records import record

# An argument or setting that the IR carries without a model of its own.
Value = Text | bool | int | float | None | list["Value"] | dict[str, "Value"]
DOCKER_OPTION = r"-\S+(?:\s+[^-\s]\S*)?"  # one of a container's arguments, with its value


@record
class Dockerfile:
    """An image to build from the workspace."""

    file: Text | None = None
    context: Text | None = None
    arguments: Text | None = None  # for `docker build`


@record
class Container:
    span: Span
    image: Text | None = None
    dockerfile: Dockerfile | None = None
    arguments: Text | None = None  # for `docker run`: devices, groups, volumes
    # The rest, by the platform's names: entrypoint, command, alias, registryUrl, alwaysPull...
    settings: dict[str, Value] = field(default_factory=dict)


@record
class PodContainer:
    name: str
    image: Text | None
    limits: dict[str, str] = field(default_factory=dict)  # such as `nvidia.com/gpu`
    environment: dict[str, Text] = field(default_factory=dict)


@record
class Pod:
    span: Span
    containers: tuple[PodContainer, ...] = ()
    default_container: str = ""
    node_selector: dict[str, str] = field(default_factory=dict)
    manifest: Text | None = None  # the pod's YAML, inline or from its file
    scheduling: dict[str, object] = field(default_factory=dict)  # the manifest's affinity, tolerations and the like
    known: bool = True  # false if part of it is inherited or computed out of sight
    only_inherits: bool = False  # all of it is known but what it inherits
    settings: dict[str, Value] = field(default_factory=dict)


@record
class Placement:
    span: Span
    label: Condition = TRUE  # over `HasLabel` atoms; TRUE is any machine, and an `Opaque` atom an unknown label
    when: Condition = TRUE  # the circumstances in which this placement is the one used
    written: Text | None = None  # a label expression as evaluated, before it was parsed
    container: Container | None = None
    services: tuple[Container, ...] = ()
    pod: Pod | None = None
    scheduler: dict[str, Text] = field(default_factory=dict)  # variables that a batch scheduler reads
    replaced: tuple[Text, ...] = ()  # inherited tags that the job's own took the place of
    settings: dict[str, Value] = field(default_factory=dict)  # such as customWorkspace, or a plugin's agent


def labelled(expression: Text, span: Span) -> tuple[Placement, ...]:
    """One placement for each text that a label expression can come to."""
    return tuple(Placement(span, parse_label(text), when, text) for when, text in expression.alternatives())
