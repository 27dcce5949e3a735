"""The scenarios that a user's options leave open."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import field
from typing import NamedTuple

from cilint.errors import CilintError
from cilint.ir import globs
from cilint.ir.conditions import FALSE, TRUE, Atom, Changed, Condition, Equals, Exists, all_of, constant, negate
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.references import (
    BRANCH,
    DEFAULT_BRANCH,
    EVENT,
    EVENTS,
    MERGE_REQUEST,
    REF_NAME,
    REQUEST,
    SOURCE_BRANCH,
    TAG,
    TARGET_BRANCH,
    Kind,
    Reference,
)
from cilint.ir.scenario import Scenario
from cilint.ir.solver.world import NOTHING_TO_COMPARE
from cilint.records import record
from cilint.spelling import near_miss

EVENT_ALIASES = {"merge_request": MERGE_REQUEST, "pull_request": MERGE_REQUEST, "cron": "schedule", "manual": "web"}
MOST_LISTED = 40
_USUAL_DEFAULT_BRANCHES = ("main", "master")
# The platforms' own variables, which `--set` takes in place of the option that each stands for.
_OPTION_BY_VARIABLE = {
    "CI_PIPELINE_SOURCE": "event",
    "CI_COMMIT_BRANCH": "branch",
    "CI_COMMIT_REF_NAME": "branch",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "branch",
    "BRANCH_NAME": "branch",
    "CHANGE_BRANCH": "branch",
    "CI_COMMIT_TAG": "tag",
    "TAG_NAME": "tag",
    "CI_MERGE_REQUEST_IID": "request",
    "CHANGE_ID": "request",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "target_branch",
    "CHANGE_TARGET": "target_branch",
    "CI_DEFAULT_BRANCH": "default_branch",
}


class Choices(NamedTuple):
    """What the user said about the run. An empty fact is left open."""

    settings: tuple[tuple[str, str], ...] = ()
    event: str = ""
    branch: str = ""
    tag: str = ""
    request: str = ""
    target_branch: str = ""
    default_branch: str = ""
    changed: tuple[str, ...] = ()
    assume_unset: bool = False


@record
class Circumstances:
    scenario: Scenario = field(default_factory=Scenario)
    given: Condition = TRUE  # what is known beyond the values
    settings: dict[str, str] = field(default_factory=dict)  # the parameters and variables that the user set
    changed: tuple[str, ...] = ()  # open if empty
    assume_unset: bool = False  # a variable that no file sets is unset, and not unknown
    is_one_run: bool = False  # parameters that are not set have their defaults

    def settle_paths(self, atom: Atom, paths: Callable[[], Iterable[str]] | None) -> Condition:
        """The answer to a test of changed or existing files, if there is one."""
        if isinstance(atom, Changed) and self.changed:
            if globs.matches_any(atom.glob, self.changed):
                return TRUE
            return NOTHING_TO_COMPARE if atom.by_default and not atom.compare_to else FALSE
        if isinstance(atom, Exists) and paths and not atom.in_workspace:
            return constant(globs.matches_any(atom.glob, paths()))
        return atom


def not_one_of(what: str, wrong: str, known: Collection[str], kinds: str) -> CilintError:
    listed = ", ".join(name or '""' for name in list(known)[:MOST_LISTED]) + (
        ", ..." if len(known) > MOST_LISTED else ""
    )
    guess = near_miss(wrong, known)
    hint = f"Did you mean {guess}? " if guess else ""
    return CilintError(f"{what}. {hint}" + (f"The {kinds} are: {listed}" if known else f"There are no {kinds}."))


def pin(choices: Choices, pipelines: list[Pipeline], names_read: Callable[[], Iterable[str]]) -> Circumstances:
    """Settles what the user chose and no more. `names_read` gives the undeclared variables that the pipelines read."""
    declared = dict.fromkeys(name for pipeline in pipelines for name in _settable(pipeline))
    settings = {}
    for name, value in choices.settings:
        if name in _OPTION_BY_VARIABLE and name not in declared:
            choices = choices._replace(**{_OPTION_BY_VARIABLE[name]: value})  # type: ignore[arg-type]
            continue
        if name not in declared and name not in (read := sorted(names_read())):
            known = list(dict.fromkeys([*declared, *read]))
            raise not_one_of(f"--set {name}: no such parameter or variable", name, known, "names")
        _require_choice(name, value, pipelines)
        settings[name] = value
    values = _facts(choices)
    for name, value in settings.items():
        values |= {Reference(kind, name): value for kind in (Kind.PARAMETER, Kind.VARIABLE)}
    changed = tuple(path.removeprefix("./") for path in choices.changed)
    return Circumstances(Scenario(values), _event_given(values), settings, changed, choices.assume_unset)


def _event_given(values: dict[Reference, str | None]) -> Condition:
    """Once a fact's tests are replaced by their answers, the solver has to be told what the fact implied."""
    known = [Equals(fact, values[fact]) for fact in (EVENT, BRANCH, TAG, REQUEST) if fact in values]
    return all_of(*known)


def for_one_run(choices: Choices, pipeline: Pipeline, names_read: Callable[[], Iterable[str]]) -> Circumstances:
    """As `pin`, and the rest is ordinary: parameters have their defaults, and the run is a push to some branch."""
    circumstances = pin(choices, [pipeline], names_read)
    values = circumstances.scenario.values
    circumstances.is_one_run = True
    values.setdefault(EVENT, "push")
    if values[EVENT] != MERGE_REQUEST and not values.get(REQUEST):
        values |= dict.fromkeys((REQUEST, SOURCE_BRANCH, TARGET_BRANCH))
        values.setdefault(TAG, None)
        is_set = TRUE if BRANCH in values else negate(Equals(BRANCH, None))
        circumstances.given = all_of(_event_given(values), is_set)
    if name := values.get(REF_NAME):
        values.setdefault(DEFAULT_BRANCH, name if name in _USUAL_DEFAULT_BRANCHES else _USUAL_DEFAULT_BRANCHES[0])
    return circumstances


def _settable(pipeline: Pipeline) -> Iterable[str]:
    yield from pipeline.parameters
    if pipeline.platform is Platform.GITLAB:  # where a value given at the start overrides any in the files
        yield from pipeline.variables
        yield from (name for job in pipeline.jobs for name in job.variables)


def _require_choice(name: str, value: str, pipelines: list[Pipeline]) -> None:
    declared = [pipeline.parameters[name].choices for pipeline in pipelines if name in pipeline.parameters]
    if declared and all(declared):
        offered = dict.fromkeys(choice for choices in declared for choice in choices or ())
        if value not in offered:
            raise not_one_of(f"--set {name}={value}: not one of its choices", value, offered, "choices")


def _facts(choices: Choices) -> dict[Reference, str | None]:
    event = EVENT_ALIASES.get(choices.event, choices.event)
    if event and event not in EVENTS:
        raise not_one_of(f"--event {event}: no such event", event, EVENTS, "events")
    if choices.request or choices.target_branch:
        event = event or MERGE_REQUEST
    is_request = event == MERGE_REQUEST or bool(choices.request or choices.target_branch)
    if choices.tag and (choices.branch or is_request):
        raise CilintError("--tag: a run is for one of a tag, a branch and a merge request")
    named = {EVENT: event, DEFAULT_BRANCH: choices.default_branch, REF_NAME: choices.tag or choices.branch}
    if is_request:
        named |= {SOURCE_BRANCH: choices.branch, TARGET_BRANCH: choices.target_branch, REQUEST: choices.request}
        unset: tuple[Reference, ...] = (BRANCH, TAG)
    else:
        named |= {BRANCH: choices.branch, TAG: choices.tag}
        unset = (BRANCH, TAG, REQUEST, SOURCE_BRANCH, TARGET_BRANCH) if choices.branch or choices.tag else ()
    return {**dict.fromkeys(unset), **{fact: value for fact, value in named.items() if value}}
