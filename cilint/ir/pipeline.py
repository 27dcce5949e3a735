"""A whole pipeline: its inputs and its graph of jobs."""

from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from cilint.ir.conditions import TRUE, Condition, all_of
from cilint.ir.placement import Placement, Value
from cilint.ir.problems import Problem
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Scenario
from cilint.ir.source import Source, Span
from cilint.ir.steps import Guard, Steps
from cilint.ir.symbols import Symbol
from cilint.ir.text import Text
from cilint.records import record


class Platform(StrEnum):
    JENKINS = "jenkins"
    GITLAB = "gitlab"


class When(StrEnum):
    """How earlier jobs must have ended."""

    ON_SUCCESS = "on_success"
    ON_FAILURE = "on_failure"
    ALWAYS = "always"


class Setting(NamedTuple):
    """A keyword with no model of its own, by the platform's name. A migration must account for each."""

    name: str
    value: Value
    span: Span


class Unread(NamedTuple):
    """A part of the pipeline that is out of sight: an outside include, a library, or work past a limit."""

    kind: str  # include, library, syntax or limit
    name: str  # as the configuration would map it, if it can be mapped
    span: Span
    reason: str


@record
class Parameter:
    """A value that whoever starts the pipeline may set."""

    name: str
    span: Span
    type: str  # boolean, choice, string, text, password, file, or a plugin's name
    default: Text | None = None
    choices: tuple[str, ...] | None = None  # all that it can be, if that is known; booleans list theirs
    description: str = ""
    offered: bool = True  # false for a plain GitLab variable that rules read, which a run can still override

    @property
    def first_default(self) -> Text | None:
        """A default such as `params.X ?: 'a'` keeps the last run's value. This is what it gives before any run."""
        first_run = Scenario({Reference(Kind.PARAMETER, self.name): None})
        cases = self.default.alternatives() if self.default else ()
        return next((text for when, text in cases if first_run.reduce(when) is TRUE), self.default)


@record
class Need:
    job: str  # a `Job.name`, or the name as written if no such job is in sight
    span: Span
    artifacts: bool = True
    optional: bool = False


@record
class Start:
    """One way in which a job starts, such as the outcome of one GitLab rule."""

    condition: Condition = TRUE  # excludes those of the job's other starts
    when: When = When.ON_SUCCESS
    manual: bool = False
    delay_seconds: int = 0
    allow_failure: bool | tuple[int, ...] = False  # or only for these exit codes
    variables: dict[str, Text] = field(default_factory=dict)  # over the job's own
    needs: tuple[Need, ...] | None = None  # in place of the job's own
    span: Span | None = None
    test: Condition = TRUE  # the rule's own test, without the negation of earlier rules


class Clause(NamedTuple):
    """One of a list of rules as written, of which the first that matches decides."""

    test: Condition
    span: Span
    admits: bool  # false for `when: never`


@record
class Origin:
    """A template or anchor that a job inherits from, or a helper that made it."""

    name: str
    definition: Span


@record
class Job:
    """A GitLab job, or a leaf stage of a Jenkins pipeline; one for each matrix cell."""

    name: str  # unique in the pipeline
    span: Span  # the name where it is written
    steps: Steps  # with every enclosing scope, and without `Stage` or `Parallel` where the graph says the same
    placements: tuple[Placement, ...] = ()  # exactly one applies; none if the job needs no machine
    guards: tuple[Guard, ...] = ()  # outermost first; the job is in the pipeline when all of them hold
    starts: tuple[Start, ...] = (Start(),)  # when the guards hold, exactly one applies
    rules: tuple[Clause, ...] = ()  # what the guards and starts were made from, if it has rules
    variables: dict[str, Text] = field(default_factory=dict)  # all that it gets from the files, the pipeline's too
    path: tuple[str, ...] = ()  # its GitLab stage, or the Jenkins stages around it
    # The jobs just before it in stage order, used unless it has `needs`. Waits pass through jobs that do not run.
    after: tuple[str, ...] = ()
    needs: tuple[Need, ...] | None = None
    dependencies: tuple[Need, ...] | None = None  # narrows whose artifacts it receives
    workspace: int | None = None  # jobs with one number share a machine and its files
    checks_out: bool = True
    family: str = ""  # for a cell of a matrix or `parallel: N`, the name that the cells share
    axes: dict[str, str] = field(default_factory=dict)
    origins: tuple[Origin, ...] = ()  # nearest first
    settings: tuple[Setting, ...] = ()  # cache, environment, id_tokens, interruptible...
    unread: tuple[Unread, ...] = ()  # why any part of it may differ from what is here
    comment: str = ""  # the comment above it

    @property
    def written_name(self) -> str:
        """The name that it is defined under, which the cells of a matrix share."""
        return self.family or self.name

    @property
    def condition(self) -> Condition:
        return all_of(*(guard.condition for guard in self.guards))


@record
class Pipeline:
    platform: Platform
    source: Source  # the entry file
    sources: list[Source] = field(default_factory=list)  # every pipeline file read, the entry file first
    jobs: list[Job] = field(default_factory=list)  # each after those in its `after`
    # Every step once, in the control flow that the files give it. The jobs share these leaves.
    flow: Steps = ()
    unreached: Steps = ()  # helpers that nothing calls, evaluated with unknown arguments so that they are checked
    parameters: dict[str, Parameter] = field(default_factory=dict)
    parameters_known: bool = True  # false if the server or code out of sight may declare more
    variables: dict[str, Text] = field(default_factory=dict)  # the pipeline-wide ones
    trigger: Guard | None = None  # when a pipeline exists at all; None if always
    rules: tuple[Clause, ...] = ()  # what the trigger was made from
    stages: tuple[str, ...] = ()  # GitLab's, in order
    settings: tuple[Setting, ...] = ()  # options, triggers, properties, workflow name...
    is_fragment: bool = False  # a library, loaded or included file: others may use and complete it
    unread: list[Unread] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    comment: str = ""  # the comment at the top of the file

    @property
    def condition(self) -> Condition:
        """When a pipeline exists at all."""
        return self.trigger.condition if self.trigger else TRUE

    def written_jobs(self) -> dict[str, Job]:
        """By written name, with the last cell of each matrix standing for them all."""
        return {job.written_name: job for job in self.jobs}
