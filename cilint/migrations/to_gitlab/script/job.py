"""What the writing of one job's script knows and gathers."""

from collections import Counter
from dataclasses import field
from typing import NamedTuple

from cilint.ir.conditions import TRUE, Condition
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.ir.steps import Step
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.names import Names
from cilint.migrations.to_gitlab.script.code import Code, Item
from cilint.project.project import Project
from cilint.records import record

VALUES_FILE = ".values.env"
WARNING_STATUS = 77  # lets later jobs run after a result that Jenkins carries on from


class Slot(NamedTuple):
    """A helper's argument or a matrix axis that a template reads from a variable."""

    variable: str
    value: str


class Scope(NamedTuple):
    """Where in the script a step stands."""

    is_last: bool = True  # nothing runs after it in its shell
    in_child: bool = False  # inside a plain `sh`, without pipefail, and not the runner's shell
    is_caught: bool = False  # something around it survives its failure
    owns_exit: bool = True  # it is in the job's own shell, whose exit nothing else waits for
    has_ending: bool = False  # the job's result is tested after it
    repeats: bool = False
    in_loop: bool = False  # directly, so that `break` reaches the loop
    depth: int = 0  # how many exit statuses are being held
    directory: tuple[Text, ...] = ()
    overridden: frozenset[str] = frozenset()  # environment variables that a block around it sets
    kept: frozenset[str] = frozenset()  # values that must outlive the subshell
    given: Condition = TRUE


@record
class Outputs:
    """The files that a job hands to GitLab."""

    paths: dict[str, None] = field(default_factory=dict)
    excludes: dict[str, None] = field(default_factory=dict)
    reports: dict[str, list[str]] = field(default_factory=dict)


@record
class Job:
    names: Names
    account: Account
    solver: Solver
    project: Project
    reads: Counter[str]  # of each run-time value, in the whole pipeline
    passes_on: frozenset[str] = frozenset()  # values that later jobs read
    flags: frozenset[str] = frozenset()  # the results that this job or an earlier one may have set
    in_place: frozenset[Step] = frozenset()  # steps whose files GitLab can move where they are
    slots: dict[str, Slot] = field(default_factory=dict)
    used_slots: dict[str, str] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    predefined: dict[str, str] = field(default_factory=dict)  # Jenkins' variables that scripts read, and GitLab's
    copies: dict[str, str] = field(default_factory=dict)  # variables to copy before the script can change them
    constants: dict[str, Code] = field(default_factory=dict)  # sets each value that depends only on the run
    inherited: set[str] = field(default_factory=set)  # variables that the source sets to what they already are
    variables: dict[str, str] = field(default_factory=dict)
    outputs: Outputs = field(default_factory=Outputs)
    read: set[str] = field(default_factory=set)  # the variables that generated code expands
    stops: list[str] = field(default_factory=list)  # manual work whose failure something would survive
    ending: Code = field(default_factory=list)  # fails the job if a step set a result; empty once it is written
    may_warn: bool = False  # the job can end with WARNING_STATUS
    condition: Condition = TRUE  # what its rules test
    repeated: frozenset[Step] = frozenset()  # calls that stand in more than one place with the same arguments
    helpers: dict[str, Item] = field(default_factory=dict)  # the functions that those became
    manual_places: int = 0
    keeps_files: bool = False
    after_script: Code = field(default_factory=list)
    stage_guards: frozenset[Span] = frozenset()

    def predefined_variables(self) -> dict[str, str]:
        return {name: f"${counterpart}" for name, counterpart in sorted(self.predefined.items())}

    def note_test(self, guard: Span) -> None:
        """Records that a guard became a test in the script."""
        if guard in self.stage_guards:
            note = "The script tests a guard, since its stage shares a workspace or the answer comes at run time."
            self.account.approximate(Subject.GUARD, guard, note)
        else:
            self.account.exact(Subject.GUARD, guard)

    def call(self, function: str, *arguments: str) -> str:
        self.functions.add(function)
        return " ".join((function, *arguments))
