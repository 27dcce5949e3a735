"""A sh or bash script, parsed once, and what can be said of it without running it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

from cilint.shell import nodes
from cilint.shell.nodes import Assignment, Body, Expansion, Function, Group, Loop, Mark, Quoting, Simple
from cilint.shell.parser import MisreadError, assignment, build
from cilint.shell.purposes import Purpose, purpose
from cilint.shell.scanner import DEEPEST_NESTING, ScanError, Scanner
from cilint.shell.structure import LONGEST_LIST, scan_commands

LONGEST_SCRIPT = 1_000_000

DECLARATIONS = ("export", "local", "readonly", "declare", "typeset")
_CHANGE_STATE = frozenset(
    (
        *DECLARATIONS,
        *("cd", "pushd", "popd", "set", "shopt", "unset", "source", ".", "eval", "exit", "return", "exec", "trap"),
        *("umask", "ulimit", "alias", "unalias", "shift", "read", "mapfile", "readarray", "let", "getopts"),
        *("deactivate", "module", "ml", "workon", "nvm", "rvm", "sdk"),
    )
)
_ACTIVATORS = ("conda", "mamba", "micromamba", "spack", "pyenv")  # shell functions, for the subcommands below
_ACTIVATIONS = frozenset(("activate", "deactivate", "load", "unload", "shell"))


class Script:
    """If `readable` is false the tree is empty, and only `quoting_at` and `reads` still say anything."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.syntax_error: Mark | None = None  # only where no shell would accept the script; the name is the cause
        self.limit = ""  # the limit that the script is past, if any
        self._scanner = Scanner(text, scan_commands)
        try:
            if len(text) > LONGEST_SCRIPT:
                raise ScanError(f"longer than the limit of {LONGEST_SCRIPT:,} characters", 0, 0, limit=True)
            self._scanner.scan()
        except ScanError as error:
            self.limit, self.syntax_error = (error.mark.name, None) if error.limit else ("", error.mark)

    @cached_property
    def _tree(self) -> Body | None:
        try:
            return None if self.limit or self.syntax_error else build(self._scanner)
        except MisreadError:
            return None

    @property
    def body(self) -> Body:
        return self._tree or ()

    @property
    def readable(self) -> bool:
        return self._tree is not None

    def quoting_at(self, offset: int) -> Quoting:
        """How the shell would read text that was inserted at the offset."""
        changes = self._scanner.quoting
        return changes[bisect_right(changes, offset, key=lambda change: change[0]) - 1][1]

    @property
    def reads(self) -> list[Expansion]:
        """Each variable that this shell expands: not those in single quotes or comments."""
        return self._scanner.expansions

    @property
    def unclosed_documents(self) -> list[Mark]:
        """Here-documents that run to the end of the script, by their delimiters."""
        return self._scanner.unclosed_documents

    @cached_property
    def statements(self) -> list[nodes.Statement]:
        return list(nodes.statements(self.body))

    @cached_property
    def all_commands(self) -> list[nodes.Command]:
        return nodes.commands(self.body)

    @cached_property
    def commands(self) -> list[Simple]:
        """Every simple command in written order, those in functions and substitutions included."""
        return [command for command in self.all_commands if isinstance(command, Simple)]

    @cached_property
    def command_at(self) -> dict[int, Simple]:
        return {command.start: command for command in self.commands}

    @cached_property
    def lone_commands(self) -> set[nodes.Command | None]:
        """Those that are a whole statement."""
        return {statement.only_command for statement in self.statements if not statement.background}

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {command.name: command for command in self.all_commands if isinstance(command, Function)}

    @cached_property
    def assignments(self) -> list[Assignment]:
        """Each `X=1` and `export X=1`, but not an `X=1 command`, which lasts for that command alone."""
        return [found for command in self.commands for found in lasting_assignments(command)]

    @cached_property
    def calls(self) -> dict[str, Mark]:
        """Where each name is first run as a command: a function's or a program's."""
        words = [command.words[0] for command in reversed(self.commands) if command.words]
        return {word.value: Mark(word.value, word.start, word.end) for word in words}

    @cached_property
    def purposes(self) -> frozenset[Purpose]:
        return frozenset(purpose(command.values) for command in self.commands)

    @property
    def does_work(self) -> bool:
        """Whether it builds, tests, lints, installs, deploys or runs a program of the project."""
        return any(found.is_work for found in self.purposes)

    @cached_property
    def sets(self) -> dict[str, Mark]:
        """Where each variable is first set: by an assignment, `for`, `read` or `${X:=default}`."""
        words = [command.variable for command in self.all_commands if isinstance(command, Loop) and command.variable]
        for command in self.commands:
            if command.name in ("read", "mapfile", "readarray", "getopts"):
                words += [word for word in command.words[1:] if word.text.isidentifier()]
        marks = [Mark(word.text, word.start, word.end) for word in words]
        marks += [Mark(name, word.start, word.start + len(name)) for name, _, word in self.assignments]
        marks += [Mark(*read[:3]) for read in self.reads if read.modifier.startswith(("=", ":="))]
        return {mark.name: mark for mark in sorted(marks, key=lambda mark: -mark.start)}

    @cached_property
    def state_changes(self) -> list[Mark]:
        """What later commands of the same shell could notice, by command name, or `=`, `for`, `function` or `&`."""
        return list(_state_changes(self.body))

    @cached_property
    def pipe_at(self) -> dict[int, nodes.Pipe]:
        """By the offset of each `|`."""
        return {bar: pipe for statement in self.statements for pipe in statement.pipes for bar in pipe.bars}

    @property
    def has_pipe(self) -> bool:
        return bool(self.pipe_at)

    @property
    def ends_unchecked(self) -> bool:
        """Whether the script can end with a failing status that errexit ignores, as after `a && b` or `! a`."""
        return _ends_unchecked(self.body)

    @cached_property
    def bashisms(self) -> list[Mark]:
        """Syntax that dash lacks, in written order."""
        from cilint.shell.bashisms import find_bashisms

        return find_bashisms(self.text, self.all_commands, self.reads, self._scanner.operators)


@lru_cache(maxsize=4096)
def parse(text: str) -> Script:
    return Script(text)


def may_pass_a_limit(text: str) -> bool:
    """False for most scripts, without parsing them."""
    return len(text) > DEEPEST_NESTING and (
        len(text) > LONGEST_SCRIPT
        or text.count("|") + text.count("&&") > LONGEST_LIST
        or sum(map(text.count, ("(", "{", "if", "do", "case"))) > DEEPEST_NESTING
    )


def lasting_assignments(command: Simple) -> list[Assignment]:
    if command.name in DECLARATIONS:
        return [found for word in command.words[1:] if (found := assignment(word))]
    return [] if command.words else list(command.assignments)


def changes_state(command: Simple) -> bool:
    """Whether the command acts on the shell that runs it."""
    if not command.words:
        return bool(command.assignments)
    if command.name in _ACTIVATORS:
        return not _ACTIVATIONS.isdisjoint(command.arguments[:2])
    return command.name in _CHANGE_STATE or bool(re.match(r"\(\(.*(?:\+\+|--|[^=!<>]=[^=])", command.words[0].text))


def _state_changes(body: Body) -> Iterator[Mark]:
    for statement in body:
        if statement.background:
            yield Mark("&", statement.start, statement.end)
            continue
        for command in (pipe.commands[0] for pipe in statement.pipes if not pipe.bars):
            if isinstance(command, Function):
                yield Mark("function", command.start, command.end)
            elif isinstance(command, Simple) and changes_state(command):
                yield Mark(command.name or "=", command.start, command.end)
            elif not (isinstance(command, Group) and command.subshell):
                if isinstance(command, Loop) and command.variable:
                    yield Mark("for", command.start, command.variable.end)
                for inner in command.bodies():
                    yield from _state_changes(inner)


def _ends_unchecked(body: Body) -> bool:
    if not body or body[-1].background:
        return False
    statement = body[-1]
    last = statement.pipes[-1]
    if last.negated or (statement.operators and statement.operators[-1].name == "&&"):
        return True
    command = last.commands[0]
    if last.bars or isinstance(command, Function) or (isinstance(command, Group) and command.subshell):
        return False
    tested = isinstance(command, nodes.If | Loop)
    return any(map(_ends_unchecked, command.bodies()[tested:]))
