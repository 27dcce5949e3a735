"""Follows exit statuses through a sh or bash script: if this command alone fails, what becomes of the failure?

One pass in written order. The options flow forwards, and each construct hands its parts the fate of its own status.
"""

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from cilint.shell.fates import ASKED, FAILS, KEPT, OVERWRITTEN, Cause, Fate, Ran
from cilint.shell.handling import handling_of, records_success
from cilint.shell.nodes import Body, Case, Command, Group, If, Loop, Pipe, Simple, Statement, substitutions
from cilint.shell.options import read_options
from cilint.shell.script import DECLARATIONS, Script

MOST_INLINED_COMMANDS = 20_000  # past it, calls of shell functions are no longer followed
DEEPEST_INLINING = 120  # calls and compound commands together

# Files that set up an environment, and leave the shell's options alone.
_ENVIRONMENT_FILE = r"^[/~]|^\$\{?HOME\b|activate|profile|bashrc|setvars|setup-env\.sh$|conda\.sh$|\.env$"


class Start(NamedTuple):
    """How a shell starts. An option that is None is not known."""

    errexit: bool | None
    pipefail: bool | None
    bash: bool


class _State(NamedTuple):
    unchecked: Fate | None  # why errexit is off: None if it is on, and KEPT if that is not known
    pipefail: bool | None
    directory: str | None = "."
    trap: Fate | None = None


class _Frame(NamedTuple):
    after: Fate  # of a failing status that the construct ends with
    exit: Fate  # of one that ends this shell or subshell
    suspended: Fate | None = None  # why errexit is ignored here
    arguments: tuple[str, ...] | None = None  # of the function that is running
    captured: bool = False


@lru_cache(maxsize=1024)
def follow(script: Script, start: Start, sourced: tuple[tuple[str, Script], ...] = ()) -> list[Ran]:
    """`sourced` holds the files that the script sources, by their names as it writes them."""
    flow = _Flow(script, start, dict(sourced))
    flow.body(script.body, _Frame(FAILS, FAILS))
    return flow.ran


def _waits_for_many(wait: Simple) -> bool:
    """Then it has the status of one job at most."""
    operands = wait.arguments
    if any(word.startswith("-") for word in operands):
        return False
    return len(operands) != 1 or bool(re.search(r"\[[@*]\]|jobs -p", wait.words[1].text))


def _either(left: _State, right: _State) -> _State:
    return _State(
        left.unchecked if left.unchecked == right.unchecked else KEPT,
        left.pipefail if left.pipefail == right.pipefail else None,
        left.directory if left.directory == right.directory else None,
        left.trap if left.trap == right.trap else None,
    )


class _Flow:
    def __init__(self, script: Script, start: Start, sourced: Mapping[str, Script]) -> None:
        self.script = script
        self.sourced = sourced
        self.handling = handling_of(script)
        self.drops_errexit = start.bash and "inherit_errexit" not in script.text
        unchecked = {True: None, False: Fate(Cause.NO_ERREXIT), None: KEPT}[start.errexit]
        self.state = _State(unchecked, start.pipefail)
        self.ran: list[Ran] = []
        self.running: list[str] = []
        self.depth = 0
        waits = [command for command in script.commands if command.name == "wait"]
        self.bare_waits = [command for command in waits if _waits_for_many(command)]
        self.waits_by_id = len(waits) > len(self.bare_waits)

    def body(self, body: Body, frame: _Frame) -> None:
        self.depth += 1
        for index, statement in enumerate(body):
            following = body[index + 1] if index + 1 < len(body) else None
            if statement.background:
                fate, before = self._background(statement), self.state
                self._statement(statement, None, frame._replace(after=fate, exit=fate))
                self.state = before
            elif following:
                after = KEPT if self.handling.keeps_status(following) else OVERWRITTEN
                self._statement(statement, following, _Frame(after, *frame[1:]))
            else:
                self._statement(statement, None, frame)
        self.depth -= 1

    def _background(self, statement: Statement) -> Fate:
        if self.waits_by_id:
            return KEPT
        wait = next((command for command in self.bare_waits if command.start > statement.start), None)
        return Fate(Cause.WAIT, wait.start, wait.end) if wait else Fate(Cause.BACKGROUND)

    def _statement(self, statement: Statement, following: Statement | None, frame: _Frame) -> None:
        pipes = statement.pipes
        early = self._early_fates(statement, frame) if statement.operators else []
        for index, pipe in enumerate(pipes):
            before = self.state
            if pipe.negated:
                is_last = index == len(early)
                fate = _narrowed(frame.after, Fate(Cause.NEGATION, pipe.start, pipe.end)) if is_last else ASKED
                inner = frame._replace(after=ASKED, suspended=frame.suspended or ASKED)
                fate = fate if fate.cause is Cause.NEGATION and not (before.unchecked or frame.suspended) else ASKED
            elif index < len(early):
                fate, operator = early[index], statement.operators[index]
                suspended = fate if fate.is_lost else Fate(Cause.TESTED, operator.start, operator.end)
                inner = frame._replace(after=fate, suspended=frame.suspended or suspended)
            else:
                reason = frame.suspended or before.unchecked
                fate, inner = _narrowed(frame.after, reason) if reason else frame.exit, frame
                fate = before.trap if before.trap and fate is FAILS else fate
            if pipe.bars:
                self._pipe(pipe, statement, following, fate, inner)
            else:
                self._command(pipe.commands[0], pipe, statement, fate, inner)
            if index and statement.operators[index - 1].name == "||":
                self.state = _either(before, self.state)

    def _early_fates(self, statement: Statement, frame: _Frame) -> list[Fate]:
        """For each pipe but the last, whose failure errexit ignores."""
        fates: list[Fate] = []
        handled: Fate | None = None
        swallowed = True  # by all that runs from here on, while everything succeeds
        notes_success = records_success(statement.pipes)
        for index in reversed(range(len(statement.operators))):
            operator, right = statement.operators[index], statement.pipes[index + 1]
            harmless = swallowed and not right.negated and self.handling.swallows((right,))
            if operator.name == "||":
                handled = Fate(Cause.HANDLER, operator.start, right.end) if harmless else KEPT
                if frame.after is ASKED:
                    handled = ASKED
            else:
                swallowed = harmless
            reason = frame.suspended or self.state.unchecked or Fate(Cause.AND_LIST, operator.start, operator.end)
            fates.append(handled or (KEPT if notes_success else _narrowed(frame.after, reason)))
        return fates[::-1]

    def _pipe(self, pipe: Pipe, statement: Statement, following: Statement | None, fate: Fate, frame: _Frame) -> None:
        before = self.state
        if following:
            inspected = self.handling.keeps_status(following, "PIPESTATUS")
        else:
            inspected = bool(self.handling.reads("PIPESTATUS", pipe.end, len(self.script.text)))
        inspected = inspected or bool(self.handling.reads("PIPESTATUS", pipe.end, statement.end))
        if inspected and fate.is_lost:
            fate = KEPT
        for index, command in enumerate(pipe.commands):
            own = fate
            if index < len(pipe.bars) and not before.pipefail and fate.cause not in _DECIDED_ELSEWHERE:
                known = before.pipefail is False and not (inspected and self.handling.may_read_position(index))
                own = Fate(Cause.PIPE, pipe.bars[index], pipe.commands[index + 1].end) if known else KEPT
            elif pipe.negated and index < len(pipe.bars):
                own = ASKED
            self.state = before._replace(trap=None)
            self._command(command, pipe, statement, own, frame._replace(after=own, exit=own))
        self.state = before

    def _command(self, command: Command, pipe: Pipe, statement: Statement, fate: Fate, frame: _Frame) -> None:
        if isinstance(command, Simple):
            self._simple(command, pipe, statement, fate, frame)
            return
        for inner in substitutions(command):
            self._substitution(inner, Fate(Cause.ARGUMENT, command.start, command.end), frame)
        before = self.state
        if isinstance(command, Group) and command.subshell:
            fate = ASKED if pipe.negated else fate
            self.state = before._replace(trap=None)
            self.body(command.body, frame._replace(after=fate, exit=fate))
            self.state = before
        elif isinstance(command, Group):
            self.body(command.body, frame)
        elif isinstance(command, If):
            tested = Fate(Cause.TESTED, command.start, command.condition[-1].end) if command.condition else ASKED
            self._condition(command, frame._replace(after=ASKED, suspended=tested))
            self._arms((command.then, command.otherwise), frame)
        elif isinstance(command, Case):
            self._arms((*command.arms, ()), frame)
        elif isinstance(command, Loop):
            self.body(command.condition, frame._replace(after=ASKED, suspended=ASKED))
            once = len(command.items) == 1 and not re.search(r"[$`*?{]", command.items[0].text)
            self.body(command.body, frame if once else frame._replace(after=OVERWRITTEN))
            if self.state.directory != before.directory:
                self.state = self.state._replace(directory=None)

    def _condition(self, command: If, frame: _Frame) -> None:
        """`if ! work; then echo failed; fi` drops a failure as `|| echo` does."""
        statement = command.condition[0]
        pipe, swallowed = statement.pipes[0], self.handling.body_swallows
        failed, passed = (command.then, command.otherwise) if pipe.negated else (command.otherwise, command.then)
        is_simple = len(command.condition) == len(statement.pipes) == len(pipe.commands) == 1
        if is_simple and swallowed(failed) and (not passed or swallowed(passed)):
            fate = Fate(Cause.HANDLER, failed[0].start, failed[-1].end)
            self._command(pipe.commands[0], pipe, statement, fate, frame)
        else:
            self.body(command.condition, frame)

    def _arms(self, arms: tuple[Body, ...], frame: _Frame) -> None:
        before, merged = self.state, None
        for arm in arms:
            self.state = before
            self.body(arm, frame)
            merged = _either(merged, self.state) if merged else self.state
        self.state = merged or before

    def _substitution(self, body: Body, fate: Fate, frame: _Frame) -> None:
        before = self.state
        self.state = before._replace(trap=None)
        if self.drops_errexit and body and not before.unchecked:
            self.state = self.state._replace(unchecked=Fate(Cause.SUBSTITUTION, body[0].start, body[-1].end))
        if frame.suspended:
            frame = frame._replace(suspended=KEPT)  # dash obeys errexit again in here, and bash does not
        self.body(body, frame._replace(after=fate, exit=fate, captured=True))
        self.state = before

    def _simple(self, command: Simple, pipe: Pipe, statement: Statement, fate: Fate, frame: _Frame) -> None:
        words = tuple(command.values)
        if frame.arguments is not None and not {"$@", "$*", "${@}"}.isdisjoint(words):
            words = tuple(part for word in words for part in (frame.arguments if word in _ALL else (word,)))
        name = words[0] if words else ""
        fate = frame.exit if name == "exec" else fate
        inner = substitutions(command)
        for body in inner:
            own = Fate(Cause.ARGUMENT, command.start, command.end)
            if not words and body is inner[-1]:
                own = fate
            elif name in DECLARATIONS:
                own = own._replace(cause=Cause.DECLARATION) if fate.cause is Cause.FAILS else KEPT
            self._substitution(body, own, frame)
        function = self.script.functions.get(name)
        if not function:
            state = self.state
            errexit = not state.unchecked
            self.ran.append(Ran(command, words, fate, pipe, statement, state.directory, errexit, frame.captured))
            self._apply(command, words)
        elif name in self.running or len(self.ran) > MOST_INLINED_COMMANDS or self.depth > DEEPEST_INLINING:
            self._forget_options()
        else:
            self.running.append(name)
            self.ran.append(Ran(command, (), KEPT, pipe, statement, None, False, frame.captured))  # counts as work done
            self.body(function.body, frame._replace(after=ASKED if pipe.negated else fate, arguments=words[1:]))
            self.running.pop()

    def _apply(self, command: Simple, words: tuple[str, ...]) -> None:
        """What the command does to the shell that runs it."""
        name, *arguments = words or ("",)
        if name == "set":
            self._set(arguments, Fate(Cause.SET_PLUS_E, command.start, command.end))
        elif name in ("cd", "pushd", "popd"):
            self.state = self.state._replace(directory=moved(self.state.directory, arguments[-1] if arguments else "-"))
        elif name == "trap" and "ERR" in arguments[1:] and self.state.unchecked:
            self.state = self.state._replace(unchecked=KEPT)
        elif name == "trap" and not {"EXIT", "0"}.isdisjoint(arguments[1:]):
            resets = re.fullmatch(r"(?:[^$&|]*;)?\s*exit 0\s*;?", arguments[0])
            self.state = self.state._replace(trap=Fate(Cause.TRAP, command.start, command.end) if resets else None)
        elif name in ("source", ".") and arguments:
            self._source(arguments[0])
        elif words == ("${_unknown_}",) or (name == "shopt" and "-o" in "".join(arguments)):
            self._forget_options()

    def _set(self, arguments: list[str], switch: Fate) -> None:
        if arguments and "$" in "".join(arguments) and arguments[0] != "--":
            self._forget_options()
        changes = read_options(arguments).changes
        if "errexit" in changes:
            self.state = self.state._replace(unchecked=None if changes["errexit"] else switch)
        if "pipefail" in changes:
            self.state = self.state._replace(pipefail=changes["pipefail"])

    def _source(self, name: str) -> None:
        script = self.sourced.get(name)
        if script and script.readable and not {"source", ".", "trap"} & set(script.calls):
            for command in script.commands:
                if command.name == "set":
                    self._set(command.arguments, KEPT)
            if not {"cd", "pushd"}.isdisjoint(script.calls):
                self.state = self.state._replace(directory=None)
        elif not re.search(_ENVIRONMENT_FILE, name):
            self._forget_options()

    def _forget_options(self) -> None:
        """Code out of sight may turn an option on. It hardly ever turns one off."""
        state = self.state
        self.state = state._replace(unchecked=state.unchecked and KEPT, pipefail=state.pipefail or None)


_ALL = ("$@", "$*", "${@}")
_DECIDED_ELSEWHERE = (Cause.ASKED, Cause.HANDLER, Cause.ARGUMENT, Cause.BACKGROUND, Cause.NEGATION)


def _narrowed(fate: Fate, reason: Fate) -> Fate:
    return reason if fate is OVERWRITTEN else fate


def moved(directory: str | None, path: str) -> str | None:
    """A path from a directory of the workspace. One that starts with `/` is from the workspace's root."""
    if root := re.match(r"\$\{?(?:WORKSPACE|CI_PROJECT_DIR)\b\}?/?", path):
        directory, path = "/", path[root.end() :]
    elif here := re.match(r"(?:\$\{?PWD\b\}?|\$\(pwd\))/?", path):
        path = path[here.end() :]
    if directory is None or re.search(r"^[-/~]|[$`*?]", path):
        return None
    return posixpath.normpath(posixpath.join(directory, path))
