"""Snippets that Groovy 2.4 accepts and rejects, one a line, with ⏎ for a line end."""

from pathlib import Path


def _read(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines]


ACCEPTED = _read("accepted.txt")
REJECTED = _read("rejected.txt")
