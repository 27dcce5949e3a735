"""What a `pipeline {}` block says. Values stay syntax, since they are evaluated where the stage runs."""

from collections.abc import Iterator
from dataclasses import field

from cilint.groovy.nodes import Call, Closure, Module, Node
from cilint.records import record


@record
class Agent:
    node: Call
    kind: str  # any, none, label, docker, dockerfile, kubernetes or a plugin's; empty if it is malformed
    settings: dict[str, Node] = field(default_factory=dict)  # a nested block is a `Closure`


@record
class When:
    node: Call
    conditions: list[Node] = field(default_factory=list)  # all must hold
    before: dict[str, Call] = field(default_factory=dict)  # beforeAgent, beforeInput and beforeOptions, as written


@record
class Input:
    node: Call
    fields: dict[str, Node] = field(default_factory=dict)
    parameters: list[Call] = field(default_factory=list)


@record
class Axis:
    name: str
    name_node: Node
    values: dict[str, Node]
    inverse: bool = False  # `notValues`


@record
class Scope:
    """The sections that a pipeline, a stage and each cell of a matrix have in common."""

    node: Call
    agent: Agent | None = None
    environment: dict[str, Node] = field(default_factory=dict)
    options: list[Call] = field(default_factory=list)
    tools: list[Call] = field(default_factory=list)
    input: Input | None = None
    when: When | None = None
    post: dict[str, Call] = field(default_factory=dict)
    stages: list["Stage"] = field(default_factory=list)
    sections: dict[str, Call] = field(default_factory=dict)  # each as written
    strays: list[Node] = field(default_factory=list)  # what could not be read as any section


@record
class Matrix(Scope):
    axes: list[Axis] = field(default_factory=list)
    excludes: list[list[Axis]] = field(default_factory=list)


@record
class Stage(Scope):
    name: str = ""
    steps: Closure | None = None
    parallel: list["Stage"] = field(default_factory=list)
    matrix: Matrix | None = None
    fail_fast: bool = False


@record
class Definition(Scope):
    module: Module = field(kw_only=True)
    parameters: list[Call] = field(default_factory=list)
    triggers: list[Call] = field(default_factory=list)
    libraries: list[Node] = field(default_factory=list)


def scopes(scope: Scope, around: tuple[Scope, ...] = ()) -> Iterator[tuple[Scope, tuple[Scope, ...]]]:
    """The scope and each one inside it, with those around it, outermost first."""
    yield scope, around
    fanned: list[Scope] = [*scope.parallel, *filter(None, [scope.matrix])] if isinstance(scope, Stage) else []
    for inner in (*scope.stages, *fanned):
        yield from scopes(inner, (*around, scope))
