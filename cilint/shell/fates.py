"""What can become of a command's failure."""

from enum import Enum, auto
from typing import NamedTuple

from cilint.shell.nodes import Pipe, Simple, Statement


class Cause(Enum):
    FAILS = auto()  # the script fails
    KEPT = auto()  # the script looks at the status, or might
    ASKED = auto()  # the command is a condition
    OVERWRITTEN = auto()  # a later command's status replaces it; always narrowed to one of the causes below
    PIPE = auto()
    AND_LIST = auto()
    NEGATION = auto()  # the command succeeds where `!` says that it must not
    NO_ERREXIT = auto()  # the shell started without it
    SET_PLUS_E = auto()
    TESTED = auto()  # errexit is suspended inside whatever is tested
    SUBSTITUTION = auto()  # bash drops errexit inside `$(...)`
    HANDLER = auto()  # `|| true`, or a branch that only prints
    TRAP = auto()
    DECLARATION = auto()
    ARGUMENT = auto()
    BACKGROUND = auto()  # nothing waits for it
    WAIT = auto()


class Fate(NamedTuple):
    """With the piece of the script that decides it."""

    cause: Cause
    start: int = 0
    end: int = 0

    @property
    def is_lost(self) -> bool:
        return self.cause not in (Cause.FAILS, Cause.KEPT, Cause.ASKED)


FAILS = Fate(Cause.FAILS)
KEPT = Fate(Cause.KEPT)
ASKED = Fate(Cause.ASKED)
OVERWRITTEN = Fate(Cause.OVERWRITTEN)


class Ran(NamedTuple):
    """One simple command, once for each way in which the script reaches it."""

    command: Simple
    words: tuple[str, ...]  # with a function's arguments in place of `"$@"`
    fate: Fate
    pipe: Pipe
    statement: Statement
    directory: str | None  # relative to where the script started; None if it is not known
    errexit: bool  # whether the option is known to be on
    captured: bool  # it is inside `$(...)`
