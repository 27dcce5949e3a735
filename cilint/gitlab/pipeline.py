"""A GitLab pipeline: the IR, with the YAML that it was read from."""

from __future__ import annotations

from dataclasses import field
from typing import NamedTuple

from cilint.gitlab.keywords import is_global
from cilint.gitlab.loader import YamlFile
from cilint.gitlab.nodes import Mapping, Node
from cilint.gitlab.variables import Scope
from cilint.ir.conditions import Condition
from cilint.ir.pipeline import Pipeline
from cilint.ir.source import Span
from cilint.records import record


class WrittenRule(NamedTuple):
    """One entry of `rules`, as it reads for one job."""

    node: Node
    test: Condition  # its `if`, `changes` and `exists`
    taken: Condition  # it is the first that matches
    never: bool


@record
class GitLabPipeline(Pipeline):
    files: list[YamlFile] = field(default_factory=list)
    tree: Mapping | None = None  # all the files after includes, `extends` and `!reference`
    definitions: dict[str, Mapping] = field(default_factory=dict)  # each job by its written name, with its defaults
    templates: dict[str, Node] = field(default_factory=dict)  # each hidden key
    anchored: dict[Span, Mapping] = field(default_factory=dict)  # by the definition of an `Origin`
    clauses: dict[str, tuple[WrittenRule, ...]] = field(default_factory=dict)  # by `Job.name`, for jobs with `rules`
    scope: Scope = field(default_factory=Scope)  # its `written` holds the variables before they are expanded
    scopes: dict[str, Scope] = field(default_factory=dict)  # by `Job.name`
    workflow_clauses: tuple[WrittenRule, ...] = ()
    children: list[GitLabPipeline] = field(default_factory=list)  # the child pipelines made of local files
    child_of: dict[str, GitLabPipeline] = field(default_factory=dict)  # by the `Job.name` that starts it
    is_child: bool = False  # then `CI_PIPELINE_SOURCE` is folded to `parent_pipeline`, and the event is the parent's

    def keyword(self, name: str) -> Node | None:
        """The value of a top-level keyword."""
        node = self.tree.get(name) if self.tree else None
        return node if node and is_global(name, node) else None

    @property
    def is_complete(self) -> bool:
        """Whether nothing out of sight can add to the configuration."""
        return not self.is_fragment and not self.unread
