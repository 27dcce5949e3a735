"""The pipeline's own variables: which of them a run may set, and what `workflow:rules` makes of them."""

from collections import defaultdict

from cilint.gitlab.clauses import Clauses
from cilint.gitlab.nodes import Mapping, Node, entries, flattened, string
from cilint.gitlab.pipeline import WrittenRule
from cilint.gitlab.reading import Reading, name_span
from cilint.gitlab.variables import Scope, definitions, reference_to, value_node
from cilint.ir.conditions import FALSE, TRUE
from cilint.ir.pipeline import Parameter
from cilint.ir.references import Kind, Reference
from cilint.ir.text import Choice, Text

MOST_CHOICES = 60  # rules that let a job or pipeline in, if one of them sets variables


def declare(reading: Reading, tree: Mapping, clauses: Clauses) -> Scope:
    """Declares the parameters. In the scope, each one's value is a hole."""
    top = tree.get("variables")
    written = definitions(top)
    tested = _tested(reading, tree, clauses)
    plain_scope = Scope(dict(written))
    for name, node in entries(top):
        offered = node.get("description") is not None
        if offered or name in tested:
            assert isinstance(top, Mapping)
            written[name] = _parameter(reading, top, name, plain_scope, offered)
    # A variable with one value wherever rules test it is a switch for a run to set. Others tell jobs apart.
    for name, places in tested.items():
        values = {string(value_node(place.values[name])) if place else None for place in places}
        if name not in written and len(values) == 1 and None not in values and places[0]:
            _parameter(reading, places[0], name, plain_scope.within(definitions(places[0])), False)
    return Scope(written, overridden=frozenset() if reading.pipeline.is_child else reading.project.overridden)


def _tested(reading: Reading, tree: Mapping, clauses: Clauses) -> dict[str, list[Mapping | None]]:
    """For each variable that rules test, the job-level `variables` that define it for each job that tests it."""
    found: dict[str, list[Mapping | None]] = defaultdict(list)
    for job in (tree.get("workflow"), *reading.pipeline.definitions.values()):
        for rules in filter(None, (job.get("rules"), job.get("only"), job.get("except")) if job else ()):
            own = job and job.get("variables")
            for name, is_tested in clauses.names(rules).items():
                if is_tested:
                    found[name].append(own if isinstance(own, Mapping) and name in own.values else None)
    return found


def _parameter(reading: Reading, variables: Mapping, name: str, scope: Scope, offered: bool) -> Text:
    node, span = variables.values[name], name_span(variables.keys[name])
    default = scope.value(name)
    assert default
    if name in reading.pipeline.parameters:  # an input of that name
        return scope.written[name]
    options = tuple(string(option) or "" for option in flattened(node.get("options")))
    description = string(node.get("description")) or ""
    reading.pipeline.parameters[name] = Parameter(
        name, span, "choice" if options else "string", default, options or None, description, offered
    )
    return Text.hole(Reference(Kind.PARAMETER, name), span)


def job_variables(reading: Reading, node: Node | None) -> dict[str, Text]:
    """A job's own variables. One that repeats a parameter's default is that parameter."""
    written = definitions(node)
    for name in written.keys() & reading.pipeline.parameters.keys():
        parameter = reading.pipeline.parameters[name]
        if parameter.default and parameter.default.key == written[name].key:
            written[name] = Text.hole(Reference(Kind.PARAMETER, name), written[name].span)
    return written


def under_rules(scope: Scope, clauses: tuple[WrittenRule, ...]) -> Scope:
    """The scope in which each variable that a rule sets has the value of whichever rule is taken."""
    if not any(clause.node.get("variables") for clause in clauses):
        return scope
    # Where a `when: never` matches, nothing runs and the values do not matter.
    settings = [(clause.test, definitions(clause.node.get("variables"))) for clause in clauses if not clause.never]
    chosen: dict[str, Text] = {}
    for name, first in {name: text for _, written in reversed(settings) for name, text in written.items()}.items():
        value = before = scope.written.get(name) or Text.hole(reference_to(name), first.span)
        for test, written in reversed(settings):
            then = written.get(name, before)
            if test is TRUE:
                value = then
            elif test is not FALSE and then is not value:
                value = Text((Choice(test, then, value, then.span),), then.span)
        chosen[name] = (
            value if len(settings) <= MOST_CHOICES else Text.hole(Reference(Kind.UNKNOWN, f"${name}"), first.span)
        )
    return scope.within(chosen)
