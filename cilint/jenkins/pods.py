"""The pod that a `kubernetes` agent or a `podTemplate` step describes."""

import re
from typing import Any

from cilint.ir.placement import Pod, PodContainer, Value
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.parameters import literal_of, text_of
from cilint.project.project import Project

# Past these, a manifest is carried but not looked into.
LONGEST_MANIFEST = 100_000
DEEPEST_MANIFEST = 100
MOST_CONTAINERS = 100
_SCHEDULING = ("affinity", "nodeName", "runtimeClassName", "schedulerName", "priorityClassName", "tolerations")
_TEMPLATE_LIMITS = {
    "resourceLimitCpu": "cpu",
    "resourceLimitMemory": "memory",
    "resourceLimitEphemeralStorage": "ephemeral-storage",
}


def read_pod(arguments: dict[str, Value], span: Span, project: Project) -> Pod:
    """What has no field of its own stays in `settings`."""
    settings = dict(arguments)
    pod = Pod(span)
    pod.default_container = literal_of(settings.pop("defaultContainer", None)) or ""
    pod.manifest = text_of(settings.pop("yaml", None), span)
    if "yamlFile" in settings:
        source = project.find(literal_of(settings["yamlFile"]) or "")
        pod.manifest = Text.of(source.text, source.span(0, len(source.text))) if source else pod.manifest
        pod.known = pod.known and source is not None
    if pod.manifest:
        _read_manifest(pod, pod.manifest)
    for key in ("containers", "containerTemplates", "containerTemplate"):
        templates = settings.get(key, [])
        for template in templates if isinstance(templates, list) else [templates]:
            _read_template(pod, template)
    if "nodeSelector" in settings:
        selector = text_of(settings.pop("nodeSelector"), span)
        pod.known = pod.known and (selector is None or selector.literal is not None)
        pairs = (pair.partition("=") for pair in (selector.shown.split(",") if selector else ()))
        pod.node_selector |= {name.strip(): value.strip() for name, _, value in pairs if name.strip()}
    if "inheritFrom" in settings and literal_of(settings["inheritFrom"]) != "":
        pod.known, pod.only_inherits = False, pod.known and literal_of(settings["inheritFrom"]) is not None
    pod.settings = settings
    return pod


def _read_template(pod: Pod, template: Value) -> None:
    name = literal_of(template.get("name") or template.get("0")) if isinstance(template, dict) else None
    if not isinstance(template, dict) or name is None:
        pod.known = False
        return
    container = next((each for each in pod.containers if each.name == name), None)  # the manifest may have begun it
    if container is None:
        container = PodContainer(name, None)
        pod.containers += (container,)
    container.image = text_of(template.get("image"), pod.span) or container.image
    for key, resource in _TEMPLATE_LIMITS.items():
        if limit := text_of(template.get(key), pod.span):
            container.limits[resource] = limit.shown
    variables = template.get("envVars")
    for variable in variables if isinstance(variables, list) else ():
        if isinstance(variable, dict) and (key := literal_of(variable.get("key")) or ""):
            container.environment[key] = text_of(variable.get("value"), pod.span) or Text.unknown(pod.span)


def _composed(text: str) -> Any:
    """The YAML's tree of nodes, or None if it is malformed or past a limit."""
    import yaml

    if len(text) > LONGEST_MANIFEST:
        return None
    depth = 0
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):  # the composer would overflow the C stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_MANIFEST:
                return None
        return yaml.compose(text, yaml.CBaseLoader)
    except (yaml.YAMLError, UnicodeError):
        return None


def _read_manifest(pod: Pod, manifest: Text) -> None:
    root = _composed(manifest.shown)
    spec = _fields(_fields(root).get("spec"))
    # A hole on a line of its own may be any number of containers.
    pod.known = pod.known and bool(_fields(root))
    pod.known = pod.known and not any(line.lstrip().startswith("${") for line in manifest.shown.split("\n"))
    pod.node_selector = _strings(spec.get("nodeSelector"))
    seen: set[int] = set()
    pod.scheduling = {key: _plain(spec[key], pod, seen) for key in _SCHEDULING if key in spec}
    containers = _items(spec.get("containers"))
    pod.known = pod.known and len(containers) <= MOST_CONTAINERS
    for item in containers[:MOST_CONTAINERS]:
        fields = _fields(item)
        container = PodContainer(_strings(item).get("name", ""), _scalar(fields.get("image"), manifest))
        resources = _fields(fields.get("resources"))
        container.limits = _strings(resources.get("limits"))
        for variable in _items(fields.get("env")):
            value = _scalar(_fields(variable).get("value"), manifest)
            container.environment[_strings(variable).get("name", "")] = value or Text.unknown(manifest.span)
        pod.containers += (container,)


def _plain(node: Any, pod: Pod, seen: set[int]) -> object:
    """The node as JSON's data. An alias is not followed, since it may never end."""
    if node.id == "scalar":
        is_typed = not node.style and re.fullmatch(r"true|false|0|[1-9][0-9]{0,8}", node.value)
        if is_typed:
            return int(node.value) if node.value.isdigit() else node.value == "true"
        return node.value
    if id(node) in seen:
        pod.known = False
        return None
    seen.add(id(node))
    if node.id == "sequence":
        return [_plain(item, pod, seen) for item in node.value]
    return {key: _plain(value, pod, seen) for key, value in _fields(node).items()}


def _fields(node: Any) -> dict[str, Any]:
    mapping = node is not None and node.id == "mapping"
    return {key.value: value for key, value in node.value if key.id == "scalar"} if mapping else {}


def _items(node: Any) -> list[Any]:
    return list(node.value) if node is not None and node.id == "sequence" else []


def _strings(node: Any) -> dict[str, str]:
    return {key: value.value for key, value in _fields(node).items() if value.id == "scalar"}


def _scalar(node: Any, manifest: Text) -> Text | None:
    if node is None or node.id != "scalar":
        return None
    start = manifest.shown.find(node.value, node.start_mark.index, node.end_mark.index)
    if start < 0 or not node.value:
        return Text.of(node.value, manifest.span_of(node.start_mark.index, node.end_mark.index))
    return manifest.slice(start, start + len(node.value))
