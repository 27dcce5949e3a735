"""The tree of what a pipeline does. A sequence is a tuple of steps.

A step that fails throws: the rest of its sequence is skipped, up to a `Try`, `Tolerate`, `Retry` or `Post`.
"""

from collections.abc import Iterator
from dataclasses import field
from enum import StrEnum

from cilint.ir.conditions import Condition
from cilint.ir.placement import Container, Dockerfile, Placement, Value
from cilint.ir.references import Reference
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.records import record


class Result(StrEnum):
    SUCCESS = "SUCCESS"
    UNSTABLE = "UNSTABLE"
    FAILURE = "FAILURE"
    NOT_BUILT = "NOT_BUILT"
    ABORTED = "ABORTED"


class Dialect(StrEnum):
    SH = "sh"  # may be dash
    BASH = "bash"
    BATCH = "batch"
    POWERSHELL = "powershell"
    PWSH = "pwsh"
    OTHER = "other"  # a shebang names another interpreter


@record
class Step:
    span: Span

    def blocks(self) -> tuple["Steps", ...]:
        """The sequences directly inside this step."""
        return ()


Steps = tuple[Step, ...]


@record
class Guard:
    """One test that a stage or job must pass, where it was written."""

    condition: Condition
    span: Span


@record
class Capture:
    """Keeps what a step returns as the run-time value `name`, which is unique in the pipeline."""

    name: str
    status: bool  # the exit status or result, in which case the step does not throw; otherwise the output
    read: bool = False  # whether anything uses the value, even code that the reader could not follow


@record
class Shell(Step):
    """One shell process: a Jenkins step, or all the items of a GitLab `before_script` and `script`."""

    items: tuple[Text, ...]  # run in order, each on a new line; a shebang stays in the text
    dialect: Dialect
    errexit: bool  # the options as the process starts, after any shebang
    pipefail: bool
    login: bool = False
    checks_each_item: bool = False  # the runner tests the status after each item
    status_ignored: bool = False  # `after_script`
    setup_items: int = 0  # how many of the items came from `before_script`
    capture: Capture | None = None
    caption: Text | None = None


@record
class Action(Step):
    """A step with no model of its own, such as `checkout`, `writeFile`, `sleep` or a plugin's.

    Arguments go by the names that the platform documents. Those of a step that cilint does not know go by position,
    from "0".
    """

    name: str
    arguments: dict[str, Value] = field(default_factory=dict)
    capture: Capture | None = None


@record
class Unknown(Step):
    """Code that may do anything: a library that is not on disk, a syntax gap, or work past the budget."""

    reason: str


@record
class Echo(Step):
    message: Text


@record
class Fail(Step):
    message: Text | None  # None rethrows what was caught


@record
class SetResult(Step):
    """Worsens the run's result and carries on."""

    result: Result | None  # None if it is computed


@record
class Assign(Step):
    """Sets an environment variable for the rest of the run, or a run-time value."""

    name: str
    value: Text
    environment: bool


@record
class Leave(Step):
    """A `return`, `break` or `continue` that the reader could not turn into a `Branch`."""

    keyword: str


@record
class Stash(Step):
    name: Text
    paths: tuple[Text, ...]  # globs as the platform reads them, here and in `Archive` and `Report`
    excludes: tuple[Text, ...] = ()
    may_be_empty: bool = False


@record
class Unstash(Step):
    name: Text


@record
class Archive(Step):
    paths: tuple[Text, ...]
    excludes: tuple[Text, ...] = ()
    may_be_empty: bool = False
    only_if_successful: bool = False
    passed_on: bool = False  # later jobs receive the files, as on GitLab
    settings: dict[str, Value] = field(default_factory=dict)  # name, expire_in, untracked...


@record
class Report(Step):
    format: str  # junit, dotenv, coverage_report...
    paths: tuple[Text, ...]
    may_be_empty: bool = False
    sets_result: bool = False  # failed tests make the run unstable, as on Jenkins


@record
class BuildImage(Step):
    tag: Text
    dockerfile: Dockerfile


@record
class Approval(Step):
    """Waits for a person."""

    message: Text | None
    settings: dict[str, Value] = field(default_factory=dict)
    capture: Capture | None = None


@record
class Downstream(Step):
    """Starts another pipeline: a named job or project, or a child made of files in this one."""

    target: Text | None
    parameters: dict[str, Text] = field(default_factory=dict)
    waits: bool = True
    propagates: bool = True
    child_files: tuple[Text, ...] = ()
    settings: dict[str, Value] = field(default_factory=dict)
    capture: Capture | None = None


@record
class Block(Step):
    body: Steps

    def blocks(self) -> tuple[Steps, ...]:
        return (self.body,)


@record
class Call(Block):
    """An inlined helper. It changes nothing at run time, and remembers where its body came from."""

    name: str
    definition: Span
    arguments: dict[str, Value] = field(default_factory=dict)


@record
class Branch(Block):
    condition: Condition
    otherwise: Steps = ()

    def blocks(self) -> tuple[Steps, ...]:
        return (self.body, self.otherwise)


@record
class Loop(Block):
    """Runs its body an unknown number of times. Known loops are unrolled."""

    variable: str = ""  # the run-time value that holds each item
    items: Text | None = None  # white-space separated, if the loop is over such a text
    parts: Reference | None = None  # or a value whose last transform cuts it up: `split`, `tokenize` or `readLines`


@record
class Retry(Block):
    attempts: int | None  # in total; None if it is computed
    settings: dict[str, Value] = field(default_factory=dict)  # which failures count


@record
class Timeout(Block):
    seconds: int | None  # None if it is computed
    on_inactivity: bool = False


@record
class Handler:
    span: Span
    exception: str  # the type as written, or empty for any
    body: Steps
    leaves_trace: bool = False  # it sets or returns something that later code reads
    flag: str = ""  # the run-time value that its first step sets to `true`, for later code to ask whether it ran


@record
class Try(Block):
    handlers: tuple[Handler, ...] = ()
    always: Steps = ()

    def blocks(self) -> tuple[Steps, ...]:
        return (self.body, *(handler.body for handler in self.handlers), self.always)


@record
class Tolerate(Block):
    """Carries on after a failure, with these results: `catchError` and `warnError`."""

    run_result: Result
    stage_result: Result


@record
class Hook:
    span: Span
    outcome: str  # by Declarative's names: always, success, failure, unsuccessful, cleanup...
    body: Steps


@record
class Post(Block):
    """Runs the hooks that fit the body's outcome, in order: `post`, or `after_script` and artifact upload."""

    hooks: tuple[Hook, ...]

    def blocks(self) -> tuple[Steps, ...]:
        return (self.body, *(hook.body for hook in self.hooks))


@record
class InDirectory(Block):
    path: Text


@record
class WithEnvironment(Block):
    variables: dict[str, Text]  # `PATH+X` arrives as PATH, with a hole for the old value


@record
class Credential:
    span: Span
    kind: str  # string, usernamePassword, file, sshUserPrivateKey...; empty if only the server knows
    identifier: Text | None
    variables: dict[str, str]  # by role: {"usernameVariable": "USER"}


@record
class WithCredentials(Block):
    credentials: tuple[Credential, ...]


@record
class InContainer(Block):
    container: Container


@record
class Locked(Block):
    resource: Text | None
    settings: dict[str, Value] = field(default_factory=dict)


@record
class Wrapper(Block):
    """A block step with no model of its own, such as `timestamps`, `container` or a library's."""

    name: str
    arguments: dict[str, Value] = field(default_factory=dict)
    known: bool = True  # false if it may take a node, skip its body or run it again


@record
class OnMachine(Block):
    """Takes a machine and a workspace for its body: `node`, or a Declarative `agent`."""

    placements: tuple[Placement, ...]  # exactly one applies
    checks_out: bool = False


@record
class Stage(Block):
    """A Jenkins stage, parallel branch or matrix cell. It is skipped unless every guard holds."""

    name: Text
    guards: tuple[Guard, ...] = ()
    guards_wait_for_agent: bool = False  # the stage takes its machine before it tests them
    axes: dict[str, str] = field(default_factory=dict)  # a matrix cell's values
    comment: str = ""  # the comment above it


@record
class Parallel(Step):
    branches: tuple[Stage, ...]
    fail_fast: bool = False

    def blocks(self) -> tuple[Steps, ...]:
        return (self.branches,)


def handler_flags(steps: Steps) -> set[str]:
    """The run-time values that stay `false` as long as nothing fails."""
    return {each.flag for step, _ in walk(steps) if isinstance(step, Try) for each in step.handlers if each.flag}


def walk(steps: Steps, enclosing: Steps = ()) -> Iterator[tuple[Step, Steps]]:
    """Every step in written order, with the steps that enclose it, outermost first."""
    pending = [(step, enclosing) for step in reversed(steps)]
    while pending:
        step, outer = pending.pop()
        yield step, outer
        if blocks := step.blocks():
            inner = (*outer, step)
            pending += [(child, inner) for block in reversed(blocks) for child in reversed(block)]
