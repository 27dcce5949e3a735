"""Tags as a label, and images and services as containers."""

import re
import shlex

from cilint.ir.conditions import TRUE, HasLabel, atoms
from cilint.ir.labels import show_label
from cilint.ir.placement import Container, Placement, Value
from cilint.ir.references import Kind
from cilint.ir.text import Literal, Text
from cilint.migrations.carried import carried_arguments, carried_label
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins.code import (
    Argument,
    Code,
    Expression,
    Items,
    Mapping,
    Statements,
    String,
    around,
    call,
    expression,
    joined,
    slot,
    string,
    strings,
)
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.guards import variable_name
from cilint.migrations.to_jenkins.meanings import Origin
from cilint.migrations.to_jenkins.tasks import Task

_DOCKER_IN_DOCKER = r"(^|/)docker:.*dind"


class Labels:
    def __init__(self, renamed: dict[str, str]) -> None:
        self.by_tag = {tag: label for label, tag in renamed.items()}
        self.meanings: dict[str, str] = {}  # each tag that stands for something else

    def of(self, task: Task, job: JobEnvironment) -> String:
        arms = []
        for placement in task.job.placements:
            when = job.values.condition(placement.when, placement.span, job.notes)
            arms.append((job.values.simplified(when, task.present), self._label(placement, job)))
        return job.values.choice(arms, f"{task.family or task.name} label")

    def _label(self, placement: Placement, job: JobEnvironment) -> String:
        tags = list(atoms(placement.label))
        if not all(isinstance(tag, HasLabel) for tag in tags):
            job.notes.manual(Subject.LABEL, placement.span, "Its tags are not known, so it has no label yet.")
            return string("label-not-migrated")
        if placement.label is TRUE:
            note = "It has no tags, so any agent may take it. Reserve GPU agents for jobs that name their label."
            job.notes.setup(Subject.LABEL, placement.span, note)
        else:
            job.notes.exact(Subject.LABEL, placement.span)
        return joined(" && ", [self._tag(tag, len(tags) == 1, job) for tag in tags if isinstance(tag, HasLabel)])

    def _tag(self, tag: HasLabel, is_alone: bool, job: JobEnvironment) -> String:
        name = tag.name
        if meaning := carried_label(name) or self.by_tag.get(name.shown):
            self.meanings[name.shown] = meaning
            return string(meaning if is_alone or not re.search(r"\||->", meaning) else f"({meaning})")
        if name.literal is not None:
            return string(show_label(tag))
        for hole in name.holes():
            variable = variable_name(hole.reference)
            if hole.reference.kind is Kind.VARIABLE and job.values.meanings[variable].origin in (
                Origin.SITE,
                Origin.MACHINE,
            ):
                job.values.meanings.required[variable] = None
        # An empty label would admit any agent. Unset, a variable reads `null`, which admits none.
        parts = [
            _or_nothing(part) if isinstance(part, Code) and len(name.key) == 1 else part
            for part in job.early_text(name, Subject.LABEL).parts
        ]
        written = "".join(piece.text for piece in name.pieces if isinstance(piece, Literal))
        return string('("', *parts, '")') if re.search(r"[\s&|!<>()']", written) else string(*parts)


def _or_nothing(part: Code) -> Code:
    return Code(re.sub(r"^params\.(\w+)$", r"env.\1", part.text.removesuffix(" ?: ''")))


def in_containers(placement: Placement, job: JobEnvironment, body: Statements) -> Statements:
    container = placement.container
    if container and container.image:
        image = job.text(container.image, Subject.LABEL)
    elif placement.services:
        image = string(Code("env.DEFAULT_JOB_IMAGE"))
        job.values.meanings.required["DEFAULT_JOB_IMAGE"] = None
        note = "It has services and no image. Set DEFAULT_JOB_IMAGE to the image that its runner used."
        job.notes.setup(Subject.LABEL, placement.services[0].span, note)
    else:
        return body
    arguments = _arguments(placement, job)
    own = [slot("docker", arguments)] if arguments.parts else []
    if not placement.services:
        return around(call("inContainer", slot("image", image), *own), body)
    services = Items(tuple(_service(service, job) for service in placement.services))
    inner = around(call("inContainer", slot("image", image), Code("it")), body)
    return around(call("withServices", slot("services", services), *own), inner)


def _arguments(placement: Placement, job: JobEnvironment) -> String:
    container = placement.container or Container(placement.span)
    words: list[str | Code] = []
    note = "The agent needs Docker, and a login to the image's registry if that is private."
    if carried := carried_arguments(placement):
        words.append(carried)
    else:
        note += " Set DOCKER_RUN_ARGS on it to the runner's devices and volumes, such as `--gpus all`."
    job.notes.setup(Subject.LABEL, container.span, note)
    if "entrypoint" in container.settings:
        program = [word for word in _words(container.settings["entrypoint"]) if word]
        if program and program[0].endswith("env"):  # `env NAME=VALUE` only sets variables
            words += [shlex.join(["-e", word]) for word in program if "=" in word]
            program = [word for word in program if "=" not in word]
        is_plain = all(re.fullmatch(r"(.*/)?(env|(ba|a)?sh)|-l?c?", word) for word in program)
        words.append(f"--entrypoint={'' if is_plain else shlex.quote(program[0])}")
        if not is_plain and len(program) > 1:
            job.notes.manual(Subject.LABEL, container.span, "`docker run` takes no arguments for an entry point.")
    options = container.settings.get("docker")
    for key, value in options.items() if isinstance(options, dict) else ():
        words.append(shlex.join([f"--{key}", *_words(value)]))
    if any(re.search(_DOCKER_IN_DOCKER, service.image.shown) for service in placement.services if service.image):
        words += [] if "DOCKER_HOST" in job.variables else [_daemon_address(job)]
    return joined(" ", words)


def _daemon_address(job: JobEnvironment) -> str:
    folder = job.variables.get("DOCKER_TLS_CERTDIR")
    if folder and not folder.shown:
        return "-e DOCKER_HOST=tcp://docker:2375"
    certificates = shlex.quote(f"{folder.shown if folder else '/certs'}/client")
    return f"-e DOCKER_HOST=tcp://docker:2376 -e DOCKER_TLS_VERIFY=1 -e DOCKER_CERT_PATH={certificates}"


def _words(value: Value) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.shown if isinstance(item, Text) else str(item) for item in items if item is not None]


def _service(service: Container, job: JobEnvironment) -> Mapping:
    assert service.image
    path = re.sub(r":[^/]*|@.*", "", service.image.shown)
    aliases = " ".join(_words(service.settings.get("alias"))).replace(",", " ").split()
    names = [name for name in (path.replace("/", "-"), path.replace("/", "__")) if "$" not in name]
    words: list[str | String] = [
        f"-e {name}" for name in job.variables if name.isidentifier() and name not in job.exported
    ]
    own = service.settings.get("variables")
    for name, value in own.items() if isinstance(own, dict) else ():
        words.append(shlex.join(["-e", f"{name}={' '.join(_words(value))}"]))
    program, command = _words(service.settings.get("entrypoint")), _words(service.settings.get("command"))
    words += [f"--entrypoint={shlex.quote(word)}" for word in program[:1]]
    entries: dict[str, Expression] = {
        "image": job.text(service.image, Subject.LABEL),
        "names": strings(dict.fromkeys((*names, *aliases))),
    }
    note = "The service starts beside the job's container, and the job does not wait for its ports to open."
    if is_daemon := re.search(_DOCKER_IN_DOCKER, service.image.shown):
        folder = job.variables.get("DOCKER_TLS_CERTDIR")
        certificates = shlex.quote(f"{(folder and folder.shown) or '/certs'}/client")
        words.append(f'--privileged -v {certificates} -v "$WORKSPACE:$WORKSPACE"')
        note += " The agent must allow privileged containers."
    job.notes.setup(Subject.LABEL, service.span, note)
    extras = {"arguments": joined(" ", words), "command": string(shlex.join([*program[1:], *command]))}
    given = entries | {key: value for key, value in extras.items() if value.parts}
    shares = [Argument(expression(True), "sharesVolumes")] if is_daemon else []
    return Mapping((*(Argument(value, key) for key, value in given.items()), *shares))
