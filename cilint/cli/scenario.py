"""What `plan` and `diff` share: the options that describe a run, and a reading that can be relied on."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cilint.analysis.circumstances import Choices
from cilint.analysis.reasons import Reason
from cilint.engine.reading import load, read
from cilint.errors import CilintError
from cilint.ir.pipeline import Pipeline, Platform
from cilint.output.terminal import place
from cilint.project.files import Files
from cilint.project.project import Project

_USUAL_FILES = ("Jenkinsfile", ".gitlab-ci.yml")


def _settings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    for setting in given:
        if "=" not in setting[1:]:
            raise click.BadParameter(f"{setting!r} is not NAME=VALUE")
    return tuple(setting.partition("=")[::2] for setting in given)


_OPTIONS = (
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_settings,
        help="Set a parameter or variable. Repeatable.",
    ),
    click.option(
        "--event", default="", metavar="EVENT", help="What starts the run: push, merge_request, schedule, web..."
    ),
    click.option("--branch", default="", metavar="NAME", help="The branch, or a merge request's source branch."),
    click.option("--tag", default="", metavar="NAME", help="The tag that the run is for."),
    click.option("--target-branch", default="", metavar="NAME", help="The branch that a merge request goes into."),
    click.option("--default-branch", default="", metavar="NAME", help="The project's default branch."),
    click.option("--changed", multiple=True, metavar="PATH", help="A changed file; no others are. Repeatable."),
    click.option("--assume-unset", is_flag=True, help="Take variables that nothing sets as unset, and not as unknown."),
)


def scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as `choices`."""

    @wraps(command)
    def gather(**given: Any) -> None:
        choices = Choices(**{name: given.pop(name) for name in Choices._fields if name in given})
        command(choices=choices, **given)

    decorated: Callable[..., None] = gather
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def pipeline_here() -> str:
    found = [name for name in _USUAL_FILES if Path(name).is_file()]
    if len(found) != 1:
        raise CilintError(
            f"name the file: this folder has {'both Jenkinsfile and' if found else 'no Jenkinsfile or'} .gitlab-ci.yml"
        )
    return found[0]


def load_parsed(
    path: str, platform: Platform | None, choices: Choices, files: Files | None = None
) -> tuple[Pipeline, Project]:
    """Refuses a pipeline that does not parse, since any part of it may have been misread."""
    pipeline, project = load(path, platform, files)
    if pipeline.platform is Platform.GITLAB and choices.settings:
        project.overridden = frozenset(name for name, _ in choices.settings)
        pipeline = read(pipeline.source, project, pipeline.platform)
    for problem in pipeline.problems:
        if problem.rule == "syntax-error":
            raise CilintError(f"{place(problem.span)}: {problem.message}")
    return pipeline, project


def refusals(pipeline: Pipeline) -> list[Reason]:
    """Why the platform would refuse the pipeline, as far as reading it has shown."""
    if not pipeline.problems:
        return []
    from cilint.rules.registry import all_rules
    from cilint.rules.rule import Family

    invalid = (problem for problem in pipeline.problems if all_rules()[problem.rule].family is Family.INVALID)
    return [Reason(f"would be refused: {problem.message}", problem.span) for problem in invalid]
