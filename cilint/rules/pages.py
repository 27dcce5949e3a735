"""Each rule's page."""

from pathlib import Path

from cilint.project.data import DATA


def page_path(name: str) -> Path:
    return DATA / "rules" / f"{name}.md"


def page(name: str) -> str:
    return page_path(name).read_text(encoding="utf-8")


def summary(name: str) -> str:
    """The paragraph under the title."""
    return " ".join(page(name).split("\n\n")[1].split())
