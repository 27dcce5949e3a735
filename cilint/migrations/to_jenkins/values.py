"""Turns texts and conditions into Groovy, and accounts for the variables that they read."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cilint.ir.conditions import (
    FALSE,
    TRUE,
    Atom,
    Changed,
    Condition,
    Equals,
    Exists,
    Same,
    all_of,
    any_of,
    atoms,
    bounder,
    negate,
)
from cilint.ir.pipeline import Parameter
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, EVENT, MERGE_REQUEST, Kind, Reference
from cilint.ir.scenario import subjects_of
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text
from cilint.migrations.ledger import Ledger, Subject
from cilint.migrations.tables import table
from cilint.migrations.to_jenkins.code import Assignment, Clause, Code, String, is_late, string
from cilint.migrations.to_jenkins.guards import Guards, can_write, member, variable_name
from cilint.migrations.to_jenkins.meanings import Level, Meanings, Origin, or_empty
from cilint.migrations.to_jenkins.notes import Notes
from cilint.migrations.to_jenkins.printing import INDENT, flat
from cilint.migrations.to_jenkins.sharing import Functions

# What to write for a variable where it was spliced in with this text. A fact about the job has an empty text.
Named = dict[str, tuple[Text, String]]
EVENTS = ("push", MERGE_REQUEST, "schedule", "web", "pipeline", "trigger")  # those that Jenkins tells apart
LONGEST_INLINE_CHOICE = 90
MOST_SIMPLIFIED_TESTS = 30  # in one condition; a longer one takes long to shorten, and stays as it was written


class Inputs(NamedTuple):
    """What a text depends on, through its choices and through parameters' defaults."""

    names: dict[str, Span]
    unknown: dict[str, Span]
    tests: dict[Atom, Span]
    level: Level


class Values:
    def __init__(
        self, parameters: dict[str, Parameter], solver: Solver, meanings: Meanings, functions: Functions
    ) -> None:
        self.parameters = parameters
        self.solver = solver
        self.meanings = meanings
        self.functions = functions
        self.switches = {name for name, parameter in parameters.items() if parameter.type == "boolean"}
        self.guards = Guards(self._code_of, self.switches, functions)
        self._widened = bounder(self._is_unknown, is_upper=True)
        self.compares_with: dict[str, String] = {}  # an empty name is the usual base
        self.lists_files = False
        self.needs_commit_early = False
        self._inputs: dict[tuple[Piece, ...], Inputs] = {}
        self._accounts: dict[tuple[object, ...], Notes] = {}
        self._simplified: dict[tuple[Condition, Condition], Condition] = {}
        self._choices: dict[tuple[tuple[Condition, String], ...], String] = {}
        self._arms: dict[Choice, list[tuple[Condition, Text]]] = {}

    def _default_of(self, reference: Reference) -> Text | None:
        """A parameter's default, if it is computed and so cannot be declared."""
        default = self.parameters[reference.name].default if reference.name in self.parameters else None
        return default if default and default.literal is None else None

    def _code_of(self, reference: Reference) -> str:
        if reference.kind is not Kind.PARAMETER:
            return self.meanings[variable_name(reference)].code
        default, code = self._default_of(reference), member("params", reference.name)
        return f"{code} ?: {flat(self.text(default))}" if default else code

    def inputs(self, text: Text) -> Inputs:
        pieces = tuple(piece for piece in text.pieces if not isinstance(piece, Literal))
        if pieces not in self._inputs:
            parts = [inner for piece in pieces for inner in self._inputs_of(piece)]
            self._inputs[pieces] = Inputs(
                {name: span for part in parts for name, span in part.names.items()},
                {code: span for part in parts for code, span in part.unknown.items()},
                {atom: span for part in parts for atom, span in part.tests.items()},
                max((part.level for part in parts), default=Level.PIPELINE),
            )
        return self._inputs[pieces]

    def _inputs_of(self, piece: Hole | Choice) -> Iterator[Inputs]:
        if isinstance(piece, Choice):
            tests = {atom: atom.span or piece.span for atom in atoms(piece.condition)}
            yield Inputs({}, {}, tests, Level(any(isinstance(atom, Changed | Exists) for atom in tests)))
            sides = {side: span for atom, span in tests.items() if can_write(atom) for side in subjects_of(atom)}
            yield from (self.inputs(Text.hole(side, span)) for side, span in sides.items())
            yield from map(self.inputs, (piece.then, piece.otherwise))
        elif piece.reference.kind is Kind.UNKNOWN:
            yield Inputs({}, {piece.reference.name: piece.span}, {}, Level.PIPELINE)
        elif piece.reference.kind is not Kind.PARAMETER:
            name = variable_name(piece.reference)
            yield Inputs({name: piece.span}, {}, {}, self.meanings[name].level)
        elif default := self._default_of(piece.reference):
            yield self.inputs(default)

    def origins(self, text: Text) -> set[Origin]:
        return {self.meanings[name].origin for name in self.inputs(text).names}

    def read_early(self, text: Text) -> None:
        """Marks a text that is needed where there is no checkout."""
        self.needs_commit_early |= Origin.COMMIT in self.origins(text)

    def account_for(self, text: Text, notes: Notes, subject: Subject, matters: bool = True) -> None:
        inputs = self.inputs(text)
        key = id(inputs), subject, matters
        if key not in self._accounts:
            own = self._accounts[key] = Notes(Ledger())
            for atom, span in inputs.tests.items():
                own.include(self._test_account(atom, span))
            for code, span in inputs.unknown.items():
                own.manual(subject, span, f"The value of `{code}` could not be worked out.")
            for name, span in inputs.names.items():
                is_constant = self.meanings[name].origin is Origin.CONSTANT
                is_tested = bool(inputs.tests) and not any(
                    variable_name(hole.reference) == name for hole in text.holes()
                )
                if not is_tested:
                    self.meanings.account_for(name, span, own, subject, matters or is_constant)
        notes.include(self._accounts[key])

    def condition(self, condition: Condition, span: Span, notes: Notes) -> Condition:
        """Accounts for a condition, and gives one that can be written and that holds wherever it may."""
        if (condition, span) not in self._accounts:
            own = self._accounts[condition, span] = Notes(Ledger())
            for atom, place in dict.fromkeys((atom, atom.span or span) for atom in atoms(condition)):
                own.include(self._test_account(atom, place))
        notes.include(self._accounts[condition, span])
        return self._widened(condition)

    def _is_unknown(self, atom: Atom) -> bool:
        return not can_write(atom) or bool(atom.span and self._test_account(atom, atom.span).untranslated)

    def _test_account(self, atom: Atom, span: Span) -> Notes:
        if (span, atom) not in self._accounts:
            self._account_for_test(atom, span, self._accounts.setdefault((span, atom), Notes(Ledger())))
        return self._accounts[span, atom]

    def _account_for_test(self, atom: Atom, span: Span, notes: Notes) -> None:
        if not can_write(atom):
            notes.manual(Subject.GUARD, span, "This test has no translation.")
        elif isinstance(atom, Changed):
            base = self._base_of(atom, span)
            self.account_for(base, notes, Subject.GUARD)
            self.compares_with[atom.compare_to] = self.text(base)
            wanted = atom.compare_to or "a merge request's target branch"
            note = f"Changes are found with `git diff` in a first stage. Let the branch source fetch {wanted} too."
            notes.setup(Subject.GUARD, span, note)
        elif isinstance(atom, Exists):
            self.lists_files = True
        elif isinstance(atom, Equals) and atom.subject == EVENT:
            _account_for_event(atom.value or "", span, notes)
        elif not (isinstance(atom, Same) and {atom.left, atom.right} == {BRANCH, DEFAULT_BRANCH}):
            for side in subjects_of(atom):
                self.account_for(Text.hole(side, span), notes, Subject.GUARD)
                self.read_early(Text.hole(side, span))

    def _base_of(self, atom: Changed, span: Span) -> Text:
        """What `compare_to` names. The atom has it as it is shown, with `${name}` for each hole."""
        known = {name.replace("-", "_"): Reference(Kind.FACT, name) for name in table("variables")["facts"]}
        known |= {name: Reference(Kind.PARAMETER, name) for name in self.parameters}
        pieces = (
            Hole(known.get(part) or Reference(Kind.VARIABLE, part), span) if number % 2 else Literal(part, span)
            for number, part in enumerate(re.split(r"\$\{(\w+)\}", atom.compare_to))
        )
        return Text(pieces, span)

    def simplified(self, condition: Condition, given: Condition = TRUE) -> Condition:
        if (condition, given) not in self._simplified:
            context = given if is_small(given) else TRUE
            shortest = self.solver.simplify(condition, context) if is_small(condition) else condition
            self._simplified[condition, given] = shortest
        return self._simplified[condition, given]

    def start_test(self, condition: Condition, given: Condition) -> Condition:
        return self.guards.short(self.simplified(condition, given), "")

    def text(self, text: Text, named: Named | None = None) -> String:
        parts: list[str | Code | String] = []
        for via, group in groupby(text.pieces, lambda piece: piece.via):
            pieces = list(group)
            is_choice = len(pieces) == 1 and isinstance(pieces[0], Choice)  # which rules may spell in two ways
            if named and via in named and (is_choice or Text(pieces, text.span).key == named[via][0].key):
                parts.append(named[via][1])
            else:
                parts += [self._piece(piece, named) for piece in pieces]
        return string(*parts)

    def _piece(self, piece: Piece, named: Named | None) -> str | Code | String:
        if isinstance(piece, Literal):
            return piece.text
        late = self.inputs(Text((piece,), piece.span)).level > Level.PIPELINE
        if isinstance(piece, Choice):
            key = re.search(r"(\w+)\W*:", piece.span.source.line(piece.span.line))
            arms = [(test, self.text(text, named)) for test, text in self._arms_of(piece)]
            return self.choice(arms, key[1] if key else "chosen", late)
        if piece.reference.kind is Kind.UNKNOWN:
            return ""
        name, code = variable_name(piece.reference), self._code_of(piece.reference)
        if piece.reference.kind is Kind.PARAMETER or self.meanings[name].origin is Origin.CONSTANT:
            return Code(code, late)
        return named[name][1] if named and name in named and not named[name][0].pieces else Code(or_empty(code), late)

    def _arms_of(self, choice: Choice) -> list[tuple[Condition, Text]]:
        """The texts of a chain of choices, in order, each with its test. Neighbours with one text are joined."""
        if choice not in self._arms:
            arms: list[tuple[Condition, Text]] = []
            rest = Text((choice,), choice.span)
            while len(rest.pieces) == 1 and isinstance(link := rest.pieces[0], Choice):
                test = self._widened(link.condition)
                if arms and arms[-1][1].key == link.then.key:
                    test = any_of(arms.pop()[0], test)
                arms.append((test, link.then))
                rest = link.otherwise
            self._arms[choice] = [*arms, (TRUE, rest)]
        return self._arms[choice]

    def choice(self, arms: list[tuple[Condition, String]], title: str, late: bool = False) -> String:
        """The value of the first arm whose test holds, or else of the last."""
        if tuple(arms) not in self._choices:
            self._choices[tuple(arms)] = self._choose(arms, title, late)
        return self._choices[tuple(arms)]

    def _choose(self, arms: list[tuple[Condition, String]], title: str, late: bool) -> String:
        *others, (_, last) = arms
        given: Condition = TRUE
        tests: list[tuple[Condition, String]] = []
        for condition, value in others:
            test = self.simplified(condition, given)
            if test is TRUE:
                last = value
                break
            tests += [] if test is FALSE else [(test, value)]
            given = all_of(given, negate(test))
        while tests and tests[-1][1] == last:
            tests.pop()
        if not tests:
            return last
        late = late or is_late(last) or any(is_late(value) for _, value in tests)
        code = "".join(f"{self.guards.code(test)} ? {bare(value)} : " for test, value in tests) + bare(last)
        if len(code) > LONGEST_INLINE_CHOICE:
            ways = (
                Clause(f"if ({self.guards.lines(test, INDENT * 2)})", (Assignment("", each),)) for test, each in tests
            )
            code = self.functions.define(title, "value", (*ways, Assignment("", last))) + "()"
        return string(Code(code, late))


def is_small(condition: Condition) -> bool:
    seen = set()
    for atom in atoms(condition):
        seen.add(atom)
        if len(seen) > MOST_SIMPLIFIED_TESTS:
            return False
    return True


def bare(value: String) -> str:
    """The value as a term of a larger expression."""
    only = value.parts[0] if len(value.parts) == 1 else None
    return (f"({only.text})" if " ?" in only.text else only.text) if isinstance(only, Code) else flat(value)


def _account_for_event(event: str, span: Span, notes: Notes) -> None:
    if event == "schedule":
        note = "GitLab keeps schedules outside the file. Give the pipeline a trigger for each one."
        notes.setup(Subject.GUARD, span, note, "triggers { cron(env.BRANCH_IS_PRIMARY ? 'H 2 * * *' : '') }")
    elif event not in EVENTS:
        notes.approximate(Subject.GUARD, span, f"No Jenkins build has the source `{event}`.")
