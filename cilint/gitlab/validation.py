"""Checks the tree against the table of keywords."""

from cilint.gitlab.nodes import Node
from cilint.gitlab.reading import Reading


class Validator:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def header(self, node: Node) -> None:
        pass

    def includes(self, node: Node) -> None:
        pass
