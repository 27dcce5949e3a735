from collections.abc import Iterator

from cilint.analysis.guards import guards_of
from cilint.ir.conditions import Equals, Matches, atoms
from cilint.ir.describe import describe_atom
from cilint.ir.pipeline import Parameter, Pipeline
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import EVENT, EVENTS, MERGE_REQUEST
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule
from cilint.spelling import near_miss

MOST_LISTED = 12
# Sources that GitLab has for features of its own, beyond those that it documents for rules.
_RARE_EVENTS = (
    "container_registry_push",
    "duo_workflow",
    "pipeline_execution_policy_schedule",
    "dependency_management_security_update",
    "unknown",
)
# What `only:` and other systems call them.
_MEANT = {
    "merge_request": MERGE_REQUEST,
    "merge_requests": MERGE_REQUEST,
    "scheduled": "schedule",
    "manual": "web",
    "pushes": "push",
}


@rule("value-outside-choices", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    guards = context.analysis(guards_of)
    for test in guards.tests:
        for atom in atoms(test.condition):
            if not isinstance(atom, Equals | Matches) or not guards.is_outside_choices(atom):
                continue
            span, parameter = atom.span or test.span, context.pipeline.parameters.get(atom.subject.name)
            # A value that arrives as an argument or a loop's item may well be right for the helper's other callers.
            if isinstance(atom, Equals) and str(atom.value) not in span.text:
                continue
            if atom.subject == EVENT and not any(event in span.text for event in _RARE_EVENTS):
                yield _no_such_event(atom, span)
            elif atom.subject != EVENT and parameter and parameter.type != "boolean":
                yield _no_such_choice(atom, span, parameter)


def _no_such_event(atom: Equals | Matches, span: Span) -> Problem:
    value = atom.value or "" if isinstance(atom, Equals) else ""
    meant = _MEANT.get(value) or near_miss(value, EVENTS)
    advice = f"Write {meant}." if meant else f"The usual sources are {', '.join(EVENTS[:8])}."
    if value.rstrip("s") in ("tag", "branch", "branche"):
        advice = f"That is a push; test $CI_COMMIT_{'TAG' if value[0] == 't' else 'BRANCH'} instead."
    wrong = f'is never "{value}"' if isinstance(atom, Equals) else f"never matches /{atom.pattern}/"
    return Problem(f"CI_PIPELINE_SOURCE {wrong}. {advice}", span, fix=_replacement(span, value, meant))


def _no_such_choice(atom: Equals | Matches, span: Span, parameter: Parameter) -> Problem:
    choices = parameter.choices or ()
    value = atom.value or "" if isinstance(atom, Equals) else ""
    meant = None if atom.subject.transforms else near_miss(value, choices)
    listed = ", ".join(f'"{choice}"' for choice in choices[:MOST_LISTED]) + ", ..." * (len(choices) > MOST_LISTED)
    advice = f'Did you mean "{meant}"?' if meant else "Correct the test, or add the choice."
    message = f"No choice makes it true that {describe_atom(atom)}: the choices are {listed}. {advice}"
    return Problem(
        message, span, (Related(parameter.span, "the choices are declared here"),), _replacement(span, value, meant)
    )


def _replacement(span: Span, value: str, meant: str | None) -> Fix | None:
    quoted = [found for quote in "'\"" if span.text.count(found := f"{quote}{value}{quote}") == 1]
    if not meant or len(quoted) != 1 or any(mark in meant for mark in "'\"\\$#:\n"):
        return None
    start = span.start + span.text.index(quoted[0]) + 1
    return Fix(f"Compare with {meant}", (Edit(Span(span.source, start, start + len(value)), meant),))
