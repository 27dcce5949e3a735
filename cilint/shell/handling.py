"""Whether the code that follows a failure does anything about it."""

import re
from bisect import bisect_left
from functools import cached_property, lru_cache

from cilint.shell import nodes
from cilint.shell.nodes import Body, Case, Command, Group, If, Loop, Pipe, Simple, Statement
from cilint.shell.purposes import Purpose, purpose
from cilint.shell.script import Script, lasting_assignments

_PRINTERS = frozenset(("echo", "printf", "true", ":", "cat", "tail", "head", "ls", "tee", "sleep", "continue"))
_INSPECTORS = frozenset(("test", "[", "[[", "grep", "egrep", "diff", "cmp", "jq", "awk"))
_TEST_OF_A_VALUE = r"""(?:-[zn]|\[|\btest) +["']?\$\{?(\w+)|\$\{(\w+):?[-?]"""
_DEEPEST_CALL = 4


def writes_file(command: Command) -> bool:
    targets = (redirect.target for redirect in command.redirects if redirect.operator.endswith(">"))
    return any(target and not target.value.startswith("/dev/") for target in targets)


def _only_prints(command: Command) -> bool:
    return isinstance(command, Simple) and command.name in ("echo", "printf") and not writes_file(command)


class Handling:
    def __init__(self, script: Script) -> None:
        self.script = script

    @cached_property
    def _reads(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for read in sorted(self.script.reads, key=lambda read: read.start):
            found.setdefault(read.name, []).append(read.start)
        return found

    def reads(self, name: str, start: int, end: int) -> int:
        """How often the variable is expanded between two offsets."""
        offsets = self._reads.get(name, [])
        return bisect_left(offsets, end) - bisect_left(offsets, start)

    @cached_property
    def _consulted(self) -> set[str]:
        """The variables that are used for more than a message."""
        messages = (
            pipe.commands[0]
            for statement in self.script.statements
            for pipe in statement.pipes
            if not pipe.bars and _only_prints(pipe.commands[0])
        )
        edges = sorted(edge for command in messages for edge in (command.start, command.end))
        names = {read.name for read in self.script.reads if not bisect_left(edges, read.start) % 2}
        # A trap's text, or a file that is sourced, may read any of them.
        unseen = any(name in self.script.calls for name in ("trap", "export", "source", ".", "eval"))
        return set(self.script.sets) if unseen else names

    def keeps_status(self, statement: Statement, variable: str = "?", depth: int = 0) -> bool:
        """Whether the first thing that the statement does is to use the status of the one before."""
        command = statement.pipes[0].commands[0]
        if isinstance(command, If | Loop | Group):
            body = command.bodies()[0]
            return bool(body) and self.keeps_status(body[0], variable, depth)
        if isinstance(command, Case):
            return any(self.reads(variable, word.start, word.end) for word in command.subject)
        if not isinstance(command, Simple):
            return False
        if self.reads(variable, command.start, command.end):
            assigned = lasting_assignments(command)
            return not _only_prints(command) and (not assigned or any(a.name in self._consulted for a in assigned))
        if (function := self.script.functions.get(command.name)) and depth < _DEEPEST_CALL:
            return self.keeps_status(function.body[0], variable, depth + 1)
        return variable == "?" and (command.values in (["exit"], ["return"]) or command.name == "${_unknown_}")

    @cached_property
    def _positions_read(self) -> set[str]:
        return {found or "0" for found in re.findall(r"PIPESTATUS(?:\[([^\]]*))?", self.script.text)}

    def may_read_position(self, index: int) -> bool:
        """Whether any use of `PIPESTATUS` can be about this command of a pipe."""
        return any(not written.isdigit() or written == str(index) for written in self._positions_read)

    def swallows(self, pipes: tuple[Pipe, ...]) -> bool:
        """Whether these pipes, run after a failure, succeed and leave no trace of it."""
        inner = nodes.commands((Statement(pipes, ()),))
        simple = [command for command in inner if not isinstance(command, Group)]
        return all(self._is_harmless(command, index == 0, 0) for index, command in enumerate(simple))

    def body_swallows(self, body: Body) -> bool:
        return bool(body) and self.swallows(tuple(pipe for statement in body for pipe in statement.pipes))

    def _is_harmless(self, command: Command, first: bool, depth: int) -> bool:
        if not isinstance(command, Simple) or writes_file(command):
            return False
        if function := self.script.functions.get(command.name):
            inner = (found for found in nodes.commands(function.body) if not isinstance(found, Group))
            return depth == 0 and all(self._is_harmless(found, first, 1) for found in inner)
        if command.name in ("exit", "return"):
            return command.arguments == ["0"] or (not first and command.arguments in ([], ["$?"]))
        if assigned := lasting_assignments(command):
            return not any(found.name in self._consulted for found in assigned)
        name = command.name.rpartition("/")[2]
        return name in _PRINTERS or (name != "kill" and purpose(command.values) is Purpose.CLEANUP and "." not in name)

    @cached_property
    def last_tests(self) -> dict[str, int]:
        """Where each variable is last tested for being empty."""
        return {found[1] or found[2]: found.start() for found in re.finditer(_TEST_OF_A_VALUE, self.script.text)}

    @cached_property
    def last_inspection(self) -> int:
        """Where the script last decides its own result from files or output, or -1."""
        found = [-1]
        for statement in self.script.statements:
            first = statement.pipes[0].commands[0]
            question = first.condition[-1] if isinstance(first, If) and first.condition else statement
            asker = question.pipes[0].commands[-1]
            if not (isinstance(asker, Simple) and (asker.name in _INSPECTORS or asker.name.startswith("(("))):
                continue
            if self.reads("?", question.start, question.end):
                continue
            stands_alone = question is statement and not statement.operators and statement is self.script.body[-1]
            if stands_alone or any(map(_gives_up, nodes.commands((statement,)))):
                found.append(statement.start)
        return max(found)


@lru_cache(maxsize=1024)
def handling_of(script: Script) -> Handling:
    return Handling(script)


def _gives_up(command: Command) -> bool:
    return isinstance(command, Simple) and (
        command.name in ("false", "die", "fail", "error")
        or (command.name in ("exit", "return") and command.arguments != ["0"])
    )


def records_success(pipes: tuple[Pipe, ...]) -> bool:
    """Whether what follows an `&&` is there to note that its left side passed, as in `try && break`."""
    return any(
        isinstance(command, Simple)
        and (
            command.name in ("break", "continue", "exit", "return", "touch")
            or (not command.words and not any(found.word.expands for found in command.assignments))
        )
        for command in nodes.commands((Statement(pipes[-1:], ()),))
    )
