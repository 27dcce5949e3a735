"""The mapping tables in `migrations/`, which both directions read."""

import tomllib
from functools import cache
from typing import Any, NamedTuple

from cilint.project.data import DATA


class Counterpart(NamedTuple):
    name: str | None  # None if the other platform has nothing like it
    differs: str = ""  # empty if it is exact


class DockerOption(NamedTuple):
    flags: list[str]
    type: str
    runner: str = ""
    job: str = ""


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "migrations" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def variables_to(target: str) -> dict[str, Counterpart]:
    """The other platform's predefined variables, each with what stands for it on `target`: gitlab or jenkins."""
    source = "jenkins" if target == "gitlab" else "gitlab"
    return {
        row[source]: Counterpart(row.get(target), row.get("differs", ""))
        for row in reversed(table("variables")["variables"])
        if source in row and row.get("only", f"to-{target}") == f"to-{target}"
    }


def gitlab_variable_for(fact: str) -> str:
    name: str = table("variables")["facts"][fact]
    return name


@cache
def docker_options() -> dict[str, DockerOption]:
    """Each known option of `docker run`, by every spelling."""
    options = [DockerOption(**row) for row in table("docker-options")["options"]]
    return {flag: option for option in options for flag in option.flags}
