"""What an argparse parser accepts, and why it would refuse a command line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import NamedTuple

from cilint.records import record


@record
class Argument:
    flags: tuple[str, ...]  # empty for a positional argument
    count: int | str | None  # argparse's `nargs`; None if it is not known
    required: bool = False
    choices: tuple[str, ...] | None = None
    origin: object = None  # the caller's own note of where it is declared


@record
class Parser:
    arguments: list[Argument] = field(default_factory=list)
    abbreviates: bool = True
    commands: "dict[str, Parser] | None" = None
    positionals_before_command: int = 0
    known: bool = True  # false once code that was not followed may have changed it

    def by_flag(self) -> dict[str, Argument]:
        return {flag: argument for argument in self.arguments for flag in argument.flags}


class Refusal(NamedTuple):
    kind: str  # flag, ambiguous, command, choice or missing
    position: int  # of the word, or -1
    given: str
    accepted: tuple[str, ...] = ()
    argument: Argument | None = None


def is_computed(word: str) -> bool:
    return bool(re.search(r"[$`*?{]", word))


def refusals(parser: Parser, words: Sequence[str], lenient: bool = False) -> list[Refusal]:
    """`lenient` is `parse_known_args`. A word with `$` may stand for any words."""
    if not {"-h", "--help", "--version"}.isdisjoint(words):
        return []
    return [found for found in _Matcher(parser, words, 0).run() if not (lenient and found.kind == "flag")]


class _Matcher:
    def __init__(self, parser: Parser, words: Sequence[str], start: int) -> None:
        self.parser = parser
        self.words = words
        self.at = start
        self.flags = parser.by_flag()
        self.positionals = [argument for argument in parser.arguments if not argument.flags]
        self.seen: set[Argument] = set()
        self.certain = True  # that every word so far is what it seems to be
        self.taken = 0  # positional words so far

    def run(self) -> Iterator[Refusal]:
        if not self.parser.known:
            return
        takes_the_rest = any(argument.count in ("...", None) for argument in self.positionals)
        while self.at < len(self.words):
            word = self.words[self.at]
            self.at += 1
            if word == "--" or (takes_the_rest and (not self._is_flag(word) or not self._matches(word))):
                return
            if is_computed(word.partition("=")[0]):
                self.certain = False
            elif self._is_flag(word):
                yield from self._flag(word)
            elif self.parser.commands is not None and self.taken >= self.parser.positionals_before_command:
                yield from self._command(word, self.parser.commands)
                break
            else:
                yield from self._positional(word)
            if self.parser.commands is not None and not self.certain:
                return
        if self.certain:
            for argument in self.parser.arguments:
                if argument.required and argument.flags and argument not in self.seen:
                    yield Refusal("missing", -1, max(argument.flags, key=len), argument=argument)

    def _is_flag(self, word: str) -> bool:
        if len(word) < 2 or word[0] != "-":
            return False
        return bool(self._matches(word)) or not (" " in word or re.match(r"-\.?\d", word))

    def _matches(self, word: str) -> list[str]:
        name = word.partition("=")[0]
        if name in self.flags:
            return [name]
        if word.startswith("--"):
            return [flag for flag in self.flags if flag.startswith(name)] if self.parser.abbreviates else []
        return [flag for flag in self.flags if flag == word[:2] or flag.startswith(name)]

    def _flag(self, word: str) -> Iterator[Refusal]:
        index, matches = self.at - 1, self._matches(word)
        name, equals, attached = word.partition("=")
        arguments = {self.flags[flag] for flag in matches}
        if len(matches) != 1 or not matches[0].startswith(name):
            # Short flags run together, and Python versions differ on prefixes of one argument's aliases.
            self.certain = False
            if not matches:
                yield Refusal("flag", index, name, tuple(self.flags))
            elif len(arguments) > 1 and word.startswith("--"):
                yield Refusal("ambiguous", index, name, tuple(matches))
            return
        (argument,) = arguments
        self.seen.add(argument)
        if argument.count in (None, "..."):
            self.certain = False
            self.at = len(self.words) if argument.count else self.at
        elif equals:
            yield from self._choice(argument, index, attached)
        else:
            most = {"?": 1, "*": len(self.words), "+": len(self.words)}.get(str(argument.count), argument.count)
            assert isinstance(most, int)
            while self.at - index <= most and self.at < len(self.words) and not self._is_flag(self.words[self.at]):
                value = self.words[self.at]
                self.certain &= not (is_computed(value) and most > 1)
                yield from self._choice(argument, self.at, value) if value != "--" else ()
                self.at += value != "--" or len(self.words)

    def _choice(self, argument: Argument, index: int, value: str) -> Iterator[Refusal]:
        if argument.choices is not None and not is_computed(value) and value not in argument.choices:
            yield Refusal("choice", index, value, argument.choices, argument)

    def _positional(self, word: str) -> Iterator[Refusal]:
        reached = self.positionals[: self.taken + 1]
        if self.certain and len(reached) > self.taken and all(argument.count == 1 for argument in reached):
            yield from self._choice(reached[-1], self.at - 1, word)
        self.taken += 1

    def _command(self, word: str, commands: "dict[str, Parser]") -> Iterator[Refusal]:
        if any(argument.count != 1 for argument in self.positionals):
            self.certain = False
        elif word in commands:
            yield from _Matcher(commands[word], self.words, self.at).run()
            self.certain &= not any(map(is_computed, self.words[self.at :]))
        else:
            yield Refusal("command", self.at - 1, word, tuple(commands))
