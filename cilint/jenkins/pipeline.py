"""A Jenkins pipeline, with what only Jenkins rules need."""

from dataclasses import field

from cilint.groovy.nodes import Module
from cilint.groovy.observations import Observations
from cilint.ir.pipeline import Pipeline
from cilint.jenkins.declarative.model import Definition
from cilint.records import record


@record
class JenkinsPipeline(Pipeline):
    modules: list[Module] = field(default_factory=list)  # the tree of each of `sources`
    observations: Observations = field(default_factory=Observations)
    is_declarative: bool = False
    definitions: list[Definition] = field(default_factory=list)  # each `pipeline {}` that was lowered
