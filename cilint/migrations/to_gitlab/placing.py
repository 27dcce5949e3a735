"""The keywords that say where a job runs: `tags`, `image` and `services`."""

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Condition
from cilint.ir.placement import Container, Placement, Pod
from cilint.ir.source import Span
from cilint.ir.steps import Steps
from cilint.migrations.carried import ARGUMENTS_COMMENT, LABEL_COMMENT
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import hoisting
from cilint.migrations.to_gitlab.account import Account, UntranslatableError
from cilint.migrations.to_gitlab.layout import runners
from cilint.migrations.to_gitlab.layout.cutting import default_container, pod_container
from cilint.migrations.to_gitlab.layout.tags import Commented, early_text, tags_for
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.script.containers import image_name
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import Manual, each, references

Keywords = dict[str, object]
MOST_LISTED_RUNNERS = 10


def contained(unit: Unit) -> Steps:
    """Its steps, inside its agent's container if it has one."""
    container = unit.placement.container if unit.placement else None
    return (ir.InContainer(container.span, unit.steps, container),) if container else unit.steps


def _whole_container(steps: Steps) -> tuple[ir.InContainer | None, Steps]:
    def fits(block: ir.InContainer, outer: list[ir.Block]) -> bool:
        is_built_here = any(isinstance(step, ir.BuildImage) for step in each(steps))
        logs_in = any(isinstance(step, ir.Wrapper) and step.name == "withDockerRegistry" for step in outer)
        return runners.docker_settings(block.container) is not None and not is_built_here and not logs_in

    return hoisting.take(steps, ir.InContainer, fits)


class Placer:
    def __init__(self, units: list[Unit], renames: dict[str, str]) -> None:
        self.renames = renames
        self.meanings: dict[str, str] = {}
        self.wanted: dict[
            tuple[str, str], dict[tuple[str, ...], list[tuple[Account, Span]]]
        ] = {}  # by kind of runner and tags
        # Jobs with the same tags share runners. A shell runner ignores an image; a docker one has one set of devices.
        wishes: dict[Condition, set[str]] = {}
        for unit in units:
            if unit.placement and not unit.placement.pod and not unit.gate:
                block, _ = _whole_container(contained(unit))
                settings = runners.docker_settings(block.container) if block else None
                wishes.setdefault(unit.placement.label, set()).add(repr(settings.runner) if settings else "shell")
        self.shared = {label for label, wanted in wishes.items() if len(wanted) > 1}

    def place(self, unit: Unit, values: Values) -> tuple[Keywords, Steps]:
        """The keywords, and the steps that are left for the script."""
        placement, steps = unit.placement, contained(unit)
        if placement is None:
            return {}, steps
        try:
            tags = tags_for(placement, values, self.renames, self.meanings)
            if placement.pod:
                return self._in_pod(unit, placement.pod, tags, values), steps
        except UntranslatableError as error:
            return {}, (Manual(placement.span, steps, Subject.LABEL, str(error)),)
        keywords: Keywords = {"tags": tags} if tags else {}
        self._note_tags(placement, tags, values)
        block, inside = _whole_container(steps)
        settings = runners.docker_settings(block.container) if block else None
        name = _image_name(block.container, values) if block else None
        if (
            block
            and settings
            and name
            and (placement.label not in self.shared or (placement.label is TRUE and not settings.runner))
        ):
            self._note_runner(
                placement, tags, values, "docker", runners.docker_section([tag.text for tag in tags], settings)
            )
            return keywords | {"image": _image(name, block.container, settings, values)}, inside
        uses_docker = any(isinstance(step, ir.InContainer | ir.BuildImage) for step in each(steps))
        self._note_runner(placement, tags, values, "shell", "", " and Docker" * uses_docker)
        return keywords, steps

    def _note_tags(self, placement: Placement, tags: list[Commented], values: Values) -> None:
        account = values.job.account
        for tag in tags:
            if tag.comment:
                expression = tag.comment.removeprefix(LABEL_COMMENT)
                account.setup(
                    Subject.LABEL,
                    placement.span,
                    f"Give the tag `{tag.text}` to each runner whose machine fits `{expression}`.",
                )
        if any(references(placement.label)):
            account.approximate(
                Subject.LABEL,
                placement.span,
                "A variable in a tag gives one tag, not an expression, and must not be empty.",
            )
        if "customWorkspace" in placement.settings:
            account.approximate(
                Subject.SETTING,
                placement.span,
                "The job runs in the runner's own directory, and not in the custom workspace.",
            )

    def _note_runner(
        self, placement: Placement, tags: list[Commented], values: Values, executor: str, section: str, more: str = ""
    ) -> None:
        if not values.job.slots:  # a template's tags were noted for each of its jobs
            users = self.wanted.setdefault((f"{executor} executor{more}", section), {})
            users.setdefault(tuple(tag.text for tag in tags), []).append((values.job.account, placement.span))

    def note_runners(self) -> None:
        """One item of the checklist for each kind of runner."""
        for (kind, section), users in self.wanted.items():
            listed = [f"`{', '.join(tags)}`" if tags else "untagged jobs" for tags in users]
            for start in range(0, len(listed), MOST_LISTED_RUNNERS):
                note = (
                    f"Register a runner with the {kind} for {'; '.join(listed[start : start + MOST_LISTED_RUNNERS])}."
                )
                for places in list(users.values())[start : start + MOST_LISTED_RUNNERS]:
                    for account, span in places:
                        account.setup(Subject.LABEL, span, note, section)

    def _in_pod(self, unit: Unit, pod: Pod, tags: list[Commented], values: Values) -> Keywords:
        assert unit.placement and unit.part.machine
        wanted = unit.pod_container or default_container(pod)
        container = next((each for each in pod.containers if each.name == wanted), None)
        if not (pod.known or pod.only_inherits) or (container is None and wanted != "jnlp"):
            raise UntranslatableError("part of the pod is defined out of sight")
        if "${" in repr((runners.accelerators(pod), pod.node_selector, pod.scheduling)):
            raise UntranslatableError("the pod's GPUs or nodes are computed, and a runner's are fixed")
        names = runners.pod_tags(pod)
        self.meanings |= dict.fromkeys(names, "")
        tags = [*tags, *map(Commented, names)]
        keywords: Keywords = {"tags": tags}
        used = {wanted, "jnlp", default_container(pod), *map(pod_container, each(unit.part.machine.body))}
        images = {each.name: early_text(each.image, values) for each in pod.containers if each.image}
        if None in images.values():
            raise UntranslatableError("the pod's images are known only at run time")
        if images.get(wanted):
            keywords["image"] = images[wanted]
        if services := [{"name": image, "alias": name} for name, image in images.items() if name not in used]:
            keywords["services"] = services
        for name, value in container.environment.items() if container else ():
            if (text := early_text(value, values)) is not None:
                values.job.variables[name] = text
            else:
                values.job.account.setup(
                    Subject.SECRET,
                    pod.span,
                    f"Define the CI/CD variable `{name}`, which the pod took from the cluster.",
                )
        section = runners.pod_section([tag.text for tag in tags], pod, container)
        self._note_runner(
            unit.placement,
            tags,
            values,
            "kubernetes",
            section,
            " and the pod's volumes and account",
        )
        return keywords


def _image_name(container: Container, values: Values) -> str | None:
    """None unless a runner can pull the image before the script starts."""
    built = values.job.names.built_images
    try:
        image = image_name(container, built)
    except UntranslatableError:
        return None
    return early_text(image, values) if image and image.key not in built else None


def _image(name: str, container: Container, settings: runners.DockerSettings, values: Values) -> object:
    job = values.job
    job.variables |= settings.variables
    if container.settings.get("registryCredentialsId"):
        job.account.setup(
            Subject.SECRET, container.span, f"Let the runner pull `{name}`, through the variable `DOCKER_AUTH_CONFIG`."
        )
    if "image:docker:user" not in settings.job:
        job.account.approximate(
            Subject.SETTING, container.span, "The job runs as the image's user, where Jenkins used the agent's."
        )
    arguments = " ".join(container.arguments.shown.split()) if container.arguments else ""
    image: Keywords = {"name": Commented(name, ARGUMENTS_COMMENT + arguments if arguments else "")}
    if "image:entrypoint" in settings.job:
        image["entrypoint"] = [settings.job["image:entrypoint"]]
    if docker := {
        key.rpartition(":")[2]: value for key, value in settings.job.items() if key.startswith("image:docker:")
    }:
        image["docker"] = docker
    return image if len(image) > 1 else image["name"]
