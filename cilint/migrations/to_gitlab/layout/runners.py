"""What a job's runner must be, and its section of `config.toml`."""

import json
import re
import shlex
import zlib
from dataclasses import field

from cilint.ir.placement import Container, Pod, PodContainer
from cilint.migrations.tables import docker_options
from cilint.records import record

_BYTES = {"": 1, "b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


@record
class DockerSettings:
    """A container's arguments, by where GitLab keeps each."""

    runner: dict[str, object] = field(default_factory=dict)
    job: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def docker_settings(container: Container) -> DockerSettings | None:
    """None if only a `docker run` can start the container."""
    arguments = container.arguments.literal if container.arguments else ""
    if (
        container.dockerfile
        or container.image is None
        or arguments is None
        or re.search(r"[$`\\\n]", arguments.strip())
    ):
        return None
    try:
        words = shlex.split(arguments)
    except ValueError:
        return None
    settings = DockerSettings()
    while words:
        flag, equals, value = words.pop(0).partition("=")
        option = docker_options().get(flag)
        if (
            option is None
            or (option.type == "switch" and equals)
            or (option.type != "switch" and not equals and not words)
        ):
            return None
        if option.type != "switch" and not equals:
            value = words.pop(0)
        if not _place(settings, option.runner, option.job, option.type, value):
            return None
    return settings


def _place(settings: DockerSettings, runner: str, job: str, kind: str, value: str) -> bool:
    name, equals, rest = value.partition("=")
    size = re.fullmatch(r"(\d+)([bkmg]?)b?", value.lower())
    if (
        (kind == "table" and not equals)
        or (kind == "bytes" and not size)
        or (job == "variables" and re.search("VISIBLE_DEVICES|^NVIDIA_|^PATH$|^HOME$", name))
    ):
        return False
    if job == "variables":
        settings.variables[name] = rest
    elif job:
        settings.job[job] = value
    elif kind == "list":
        listed = settings.runner.get(runner)
        settings.runner[runner] = [*(listed if isinstance(listed, list) else ()), value]
    elif kind == "table":
        known = settings.runner.get(runner)
        settings.runner[runner] = (known if isinstance(known, dict) else {}) | {name: rest}
    elif runner:
        settings.runner[runner] = (
            int(size[1]) * _BYTES[size[2]] if size and kind == "bytes" else kind == "switch" or value
        )
    return True


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def runner_section(tags: list[str], executor: str, lines: list[str]) -> str:
    return "\n".join(
        ("[[runners]]", f"  name = {_toml('-'.join(tags) or executor)}", f"  executor = {_toml(executor)}", *lines)
    )


def docker_section(tags: list[str], settings: DockerSettings) -> str:
    lines = [f"    {key} = {_toml(value)}" for key, value in settings.runner.items()]
    return runner_section(tags, "docker", ["  [runners.docker]", *lines] if lines else [])


def accelerators(pod: Pod) -> dict[str, str]:
    """The limits that a job cannot set for itself, such as `nvidia.com/gpu`."""
    return {name: count for container in pod.containers for name, count in container.limits.items() if "/" in name}


def pod_tags(pod: Pod) -> list[str]:
    wanted = [*accelerators(pod).items(), *pod.node_selector.items()]
    for setting in ("cloud", "inheritFrom"):
        if name := getattr(pod.settings.get(setting), "literal", None):
            wanted.append(("pod", name))
    if nodes := {key: value for key, value in pod.scheduling.items() if key != "tolerations"}:
        wanted.append(("nodes", f"{zlib.crc32(json.dumps(nodes, sort_keys=True).encode()):08x}"))
    return ["kubernetes", *(re.sub(r"[^\w.]+", "-", f"{name}-{value}").strip("-") for name, value in wanted)]


def pod_section(tags: list[str], pod: Pod, container: PodContainer | None) -> str:
    limits = (container.limits if container else {}) | accelerators(pod)
    patch: dict[str, object] = {"containers": [{"name": "build", "resources": {"limits": limits}}]} if limits else {}
    if pod.node_selector:
        patch["nodeSelector"] = pod.node_selector
    patch |= pod.scheduling
    lines = [
        '  environment = ["FF_USE_ADVANCED_POD_SPEC_CONFIGURATION=true"]',
        "  [[runners.kubernetes.pod_spec]]",
        '    name = "from Jenkins"',
        '    patch_type = "strategic"',
        f"    patch = {_toml(json.dumps(patch))}",
    ]
    return runner_section(tags, "kubernetes", lines if patch else [])
