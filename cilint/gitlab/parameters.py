"""The pipeline's own variables: which of them a run may set, and what `workflow:rules` makes of them."""

from collections import defaultdict

from cilint.gitlab.clauses import Clauses
from cilint.gitlab.nodes import Mapping, Node, entries, flattened, string
from cilint.gitlab.pipeline import WrittenRule
from cilint.gitlab.reading import Reading, name_span
from cilint.gitlab.variables import Scope, definitions, reference_to, value_node
from cilint.ir.conditions import TRUE
from cilint.ir.pipeline import Parameter
from cilint.ir.references import Kind, Reference
from cilint.ir.text import Choice, Text

MOST_CHOICES = 60  # rules that set one variable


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
    chosen: dict[str, Text] = {}
    setting = [clause for clause in clauses if clause.node.get("variables") and not clause.never]
    for clause in reversed(setting):
        for name, text in definitions(clause.node.get("variables")).items():
            otherwise = chosen.get(name) or scope.written.get(name) or Text.hole(reference_to(name), text.span)
            chosen[name] = (
                text if clause.taken is TRUE else Text((Choice(clause.taken, text, otherwise, text.span),), text.span)
            )
    if len(setting) > MOST_CHOICES:
        chosen = {name: Text.hole(Reference(Kind.UNKNOWN, f"${name}"), text.span) for name, text in chosen.items()}
    return scope.within(chosen)
