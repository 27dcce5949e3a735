"""The simple commands that a job runs, in a form that does not depend on the platform or on quoting."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from cilint.analysis.diff.sequences import without_choices
from cilint.analysis.outline import Line
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE
from cilint.ir.references import Kind
from cilint.ir.text import Hole, Literal, Text
from cilint.jenkins.jobs import swallows
from cilint.jenkins.parts import Frame
from cilint.records import record
from cilint.shell import nodes as sh
from cilint.shell.script import lasting_assignments, parse
from cilint.shell.wrappers import program_name

ANYTHING = "\ue000"  # stands for text that is known only at run time
DEEPEST_SCRIPT = 6  # of scripts that scripts hand to a shell
MOST_CALLS = 500  # of shell functions in one job
LONGEST_EXPANSION = 20_000
_VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)(?::?-null|:?-|:\?)?\}|(?:env:)?([A-Za-z_]\w*))|%([A-Za-z_]\w*)%")
_SHELLS = ("sh", "bash", "dash", "ash", "sbatch", "bsub", "qsub")
_PUNCTUATION = ("{", "}", "(", ")", "fi", "else", "done", "esac")
_HARMLESS = ("true", ":", "echo")
# Commands that only steer the shell or print. Each platform needs its own.
_PLUMBING = frozenset(
    (
        "set",
        "shopt",
        "trap",
        "true",
        ":",
        "echo",
        "printf",
        "mkdir",
        "test",
        "[",
        "[[",
        "local",
        "export",
        "unset",
        "return",
        "break",
        "shift",
    )
)


@record
class Command:
    line: Line  # the step's line, with this command alone for its text
    forms: tuple[str, ...]  # as it is written, and with the job's variables filled in
    is_tolerated: bool  # the job goes on as if it had passed
    is_tested: bool  # the script itself decides whether it runs
    is_plumbing: bool

    @property
    def is_in_sequence(self) -> bool:
        """Whether it has one place in the order of the job's commands."""
        in_clause = any(scope.verb in ("afterwards", "catch", "finally", "in parallel") for scope in self.line.scopes)
        return not (self.is_tested or self.is_plumbing or in_clause) and self.line.condition is TRUE

    def is_exactly(self, other: "Command") -> bool:
        return any(form in other.forms and ANYTHING not in form for form in self.forms)

    def may_be(self, other: "Command") -> bool:
        """Also if the other has a launcher such as `timeout 60`, or they differ only where one is unknown."""
        if isinstance(step := self.line.step, ir.Shell) and step.dialect in (ir.Dialect.BATCH, ir.Dialect.POWERSHELL):
            # GitLab runs a batch script from PowerShell, in whose strings it is put together.
            return any(
                set(re.findall(r"\w+", own)) <= set(re.findall(r"\w+", form))
                for own in self.forms
                for form in other.forms
            )
        return any(may_be_same(own, form) for own in self.forms for form in other.forms)


def may_be_same(own: str, other: str) -> bool:
    if own == other or (ANYTHING not in own and other.endswith(f" {own}")):
        return True
    if ANYTHING in own and ANYTHING in other:
        heads, tails = ([text.split(ANYTHING)[end].strip() for text in (own, other)] for end in (0, -1))
        short_head, short_tail = min(heads, key=len), min(tails, key=len)
        is_telling = short_head or short_tail or own.count(ANYTHING) == other.count(ANYTHING)
        return (
            bool(is_telling)
            and all(short_head in head for head in heads)
            and all(tail.endswith(short_tail) for tail in tails)
        )
    pattern, text = (own, other) if ANYTHING in own else (other, own)
    first, *rest = (part.strip() for part in pattern.split(ANYTHING))
    if (
        not rest
        or not text.endswith(rest[-1])
        or not (text.startswith(first) or (pattern is own and f" {first}" in text))
    ):
        return False
    position = 0
    for part in (first, *rest):
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True


class _State(NamedTuple):
    errexit: bool
    pipefail: bool
    is_tolerated: bool
    is_tested: bool = False
    is_definition: bool = False
    depth: int = 0


class Reader:
    """`names` gives one name to all the variables and facts that mean the same."""

    def __init__(self, variables: Mapping[str, Text | None], names: Mapping[str, str]) -> None:
        self.names = names
        self.values = {name: ANYTHING if text is None else self.script(text) for name, text in variables.items()}
        self.functions: set[str] = set()
        self.procedures: dict[str, sh.Body] = {}  # the functions that take no arguments, which are read at each call
        self.called: set[str] = set()  # a function that only a trap calls is read where it is defined
        self.calls_left = MOST_CALLS

    def script(self, text: Text) -> str:
        def piece_text(piece: object) -> str:
            if isinstance(piece, Literal):
                return piece.text
            if (
                isinstance(piece, Hole)
                and not piece.reference.transforms
                and piece.reference.kind not in (Kind.UNKNOWN, Kind.RUNTIME)
            ):
                name = self.names.get(piece.reference.name, piece.reference.name)
                return "${" + name + "}" if name.isidentifier() else ANYTHING
            return ANYTHING

        return "".join(map(piece_text, text.pieces))

    def forms(self, text: str) -> tuple[str, ...]:
        def named(match: re.Match[str]) -> str:
            name = match[match.lastindex or 0]
            return "${" + self.names.get(name, name) + "}"

        def blanked(match: re.Match[str]) -> str:
            return ANYTHING if self.values.get(match[match.lastindex or 0]) == ANYTHING else match[0]

        if "$" not in text and "%" not in text:
            return (_plain(text),)
        filled = text
        for _ in range(3):
            before = filled
            if len(filled) < LONGEST_EXPANSION:
                filled = _VARIABLE.sub(lambda match: self.values.get(match[match.lastindex or 0], match[0]), filled)
            if filled == before:
                break
        versions = dict.fromkeys((text, _VARIABLE.sub(blanked, text), filled))
        return tuple(dict.fromkeys(_plain(_VARIABLE.sub(named, each)) for each in versions))

    def commands(self, lines: list[Line]) -> Iterator[Command]:
        for step, group in groupby(lines, lambda line: line.step):
            first, *rest = group
            if isinstance(step, ir.Shell):
                pieces = [
                    *first.text.pieces,
                    *(piece for line in rest for piece in (Literal("\n", line.span), *line.text.pieces)),
                ]
                for line in without_choices([replace(first, text=Text(pieces, first.span))]):
                    tolerated = _is_tolerated(line, step)
                    yield from self._in_script(
                        line, self.script(line.text), _State(step.errexit, step.pipefail, tolerated)
                    )
            elif isinstance(step, ir.InDirectory):
                yield Command(first, self.forms(f"cd {self.script(first.text)}"), False, True, not has_commands(step))
            elif isinstance(step, ir.BuildImage):
                texts = filter(None, (step.tag, step.dockerfile.arguments))
                pattern = ANYTHING.join(("docker build", *map(self.script, texts), ""))
                yield Command(first, self.forms(pattern), False, True, False)
            elif isinstance(step, ir.Fail):
                yield Command(first, ("exit 1", "false"), False, True, step.message is None)

    def _in_script(self, line: Line, text: str, state: _State) -> Iterator[Command]:
        is_shell = isinstance(line.step, ir.Shell) and line.step.dialect in (ir.Dialect.SH, ir.Dialect.BASH)
        if is_shell and (script := parse(text)).readable and state.depth < DEEPEST_SCRIPT:
            self.functions |= script.functions.keys()
            self.called |= script.calls.keys()
            for name, function in script.functions.items():
                if not _takes_input(function):
                    self.procedures[name] = function.body
            # A script that reads a status decides for itself what a failure means.
            yield from self._in_body(line, script.body, state, "$?" in text)
            return
        state = state._replace(
            is_tested=state.is_tested or bool(re.search(r"(?im)^\s*(?:if|for|foreach|while)\b", text))
        )
        for row in text.replace("\\\n", " ").split("\n"):
            if row.strip() and not row.lstrip().startswith("#"):
                yield self._command(line, row.strip(), row.split()[0].lower().lstrip("@"), state)

    def _command(self, line: Line, text: str, name: str, state: _State) -> Command:
        is_plumbing = name in _PLUMBING or text in _PUNCTUATION or not name or state.is_definition
        shown = replace(line, text=Text.of(text.replace(ANYTHING, "${...}"), line.span))
        return Command(shown, self.forms(text), state.is_tolerated, state.is_tested, is_plumbing)

    def _in_body(self, line: Line, body: sh.Body, state: _State, reads_status: bool) -> Iterator[Command]:
        for statement in body:
            is_forgiven = bool(statement.operators) and any(
                _forgives(operator.name, pipe)
                for operator, pipe in zip(statement.operators, statement.pipes[1:], strict=True)
            )
            is_lost = is_forgiven or not (state.errexit or reads_status or statement is body[-1])
            for index, pipe in enumerate(statement.pipes):
                for command in pipe.commands:
                    is_hidden = is_lost or (
                        command is not pipe.commands[-1] and not state.pipefail and not reads_status
                    )
                    inner = state._replace(is_tolerated=True) if is_hidden and not state.is_tolerated else state
                    inner = inner._replace(is_tested=True) if index else inner
                    yield from self._in_command(line, command, inner, reads_status)
                    if isinstance(command, sh.Simple) and command.name == "set":
                        state = _with_options(state, command.arguments)

    def _in_command(self, line: Line, command: sh.Command, state: _State, reads_status: bool) -> Iterator[Command]:
        for body in sh.substitutions(command):
            yield from self._in_body(line, body, state._replace(is_tested=True), True)
        if isinstance(command, sh.Function) and command.name in self.procedures and command.name in self.called:
            return
        if (
            isinstance(command, sh.Simple)
            and command.name in self.procedures
            and state.depth < DEEPEST_SCRIPT
            and self.calls_left
            and not any(redirect.document for redirect in command.redirects)
        ):
            self.calls_left -= 1
            yield from self._in_body(
                line, self.procedures[command.name], state._replace(depth=state.depth + 1), reads_status
            )
            return
        if not isinstance(command, sh.Simple):
            is_definition = isinstance(command, sh.Function)
            inner = state._replace(
                is_tested=state.is_tested or not isinstance(command, sh.Group),
                is_definition=state.is_definition or is_definition,
            )
            for body in command.bodies():
                yield from self._in_body(line, body, inner, reads_status)
            return
        if command.name in self.functions:  # such as `restore NAME`, which reads what an earlier job set
            self.values |= {word: self.values.get(word, ANYTHING) for word in command.arguments if word.isidentifier()}
        for name, value, word in lasting_assignments(command):
            is_known = name not in self.values and not word.substitutions and not state.is_tested
            self.values[name] = value if is_known or self.values.get(name) == value else ANYTHING
        words, scripts = self._handed_on(command)
        is_launcher = bool(scripts) and (program_name(command.name) in _SHELLS[:4] or command.name in self.functions)
        text = " ".join([*(each.word.value for each in command.assignments), *words])
        yield self._command(line, text, "" if is_launcher else command.name, state)
        for script in scripts:
            flags = [word for word in words if word.startswith("-") or word == "pipefail"]
            fresh = _with_options(
                state._replace(errexit=command.name in self.functions, pipefail=False),
                [*flags, *re.findall(r"\A#!\S+ (-\w+)", script)],
            )
            yield from self._in_script(line, script, fresh._replace(depth=state.depth + 1))

    def _handed_on(self, command: sh.Simple) -> tuple[list[str], list[str]]:
        """The command's own words, and the scripts that it gives to a shell."""
        words = command.values
        shells = [index for index, word in enumerate(words) if program_name(word) in _SHELLS]
        for index in range(shells[0] + 1 if shells else len(words), len(words) - 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*|--wrap", words[index]) and not words[index + 1].startswith("-"):
                return words[: index + 1] + words[index + 2 :], [words[index + 1]]
        documents = [redirect.document.value for redirect in command.redirects if redirect.document]
        return words, [
            document for document in documents if shells or command.name in self.functions or document.startswith("#!")
        ]


def _plain(text: str) -> str:
    """Without quoting, and with single spaces."""
    return " ".join(text.replace('"', "").replace("'", "").replace("\\", "").split())


@lru_cache(maxsize=1024)
def _takes_input(function: sh.Function) -> bool:
    words = " ".join(word.text for command in sh.commands(function.body) for word in command.own_words())
    return bool(re.search(r"\$\{?[1-9@*]|\(cat\)", words))


def has_commands(block: ir.Block) -> bool:
    return any(isinstance(step, ir.Shell) for step, _ in ir.walk(block.body))


def _forgives(operator: str, pipe: sh.Pipe) -> bool:
    return operator == "||" and isinstance(last := pipe.commands[-1], sh.Simple) and last.name in _HARMLESS


def _with_options(state: _State, arguments: list[str]) -> _State:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if re.fullmatch(r"[-+][a-z]*e[a-z]*", word):
            state = state._replace(errexit=word[0] == "-")
        elif word in ("errexit", "pipefail"):
            is_on = before.startswith("-")
            state = state._replace(errexit=is_on) if word == "errexit" else state._replace(pipefail=is_on)
    return state


def _is_tolerated(line: Line, step: ir.Shell) -> bool:
    if step.status_ignored or (step.capture and step.capture.status and not step.capture.read):
        return True
    return any(
        (isinstance(scope.step, ir.Tolerate) and scope.step.run_result is not ir.Result.FAILURE)
        or (scope.verb == "try" and scope.step is not None and swallows(Frame(scope.step)))
        for scope in line.scopes
    )


def by_form(commands: list[Command]) -> dict[str, list[Command]]:
    """The commands by each of their forms that is fully known."""
    found: dict[str, list[Command]] = {}
    for command in commands:
        for form in command.forms:
            if ANYTHING not in form:
                found.setdefault(form, []).append(command)
    return found


def align(
    old: list[Command], new: list[Command], taken: set[Command]
) -> Iterator[tuple[Command, Command | None, bool]]:
    """Each old command, the new one that it is, and whether that comes too early. Those are added to `taken`."""
    places = {command: index for index, command in enumerate(new)}
    exact = by_form(new)
    partners: dict[Command, Command] = {}
    too_early: set[Command] = set()
    position = 0
    for command in old:
        free = [other for form in command.forms for other in exact.get(form, ()) if other not in taken]
        if free:
            partner = partners[command] = min(
                free, key=lambda other: (places[other] < position, other.is_plumbing, places[other])
            )
            taken.add(partner)
            if command.is_in_sequence and partner.is_in_sequence:
                too_early |= {command} if places[partner] < position else set()
                position = max(position, places[partner])
    alike: dict[tuple[str, ...], list[Command]] = {}
    for command in new:
        alike.setdefault(command.forms, []).append(command)
    fitting: dict[tuple[str, ...], list[Command]] = {}
    for command in (command for command in old if command not in partners):
        if command.forms not in fitting:
            fitting[command.forms] = [other for group in alike.values() if command.may_be(group[0]) for other in group]
        # The arms of a branch may have become one command, with a variable where they differ.
        shared = None if command.is_in_sequence else next(iter(fitting[command.forms]), None)
        if found := next((other for other in fitting[command.forms] if other not in taken), shared):
            partners[command] = found
            taken.add(found)
    return ((command, partners.get(command), command in too_early) for command in old)
