"""Turns the variables that a text or a condition reads into Groovy, and accounts for each."""

import re
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from cilint.ir.conditions import Atom, Changed, Condition, Equals, Exists, Matches, Same, atoms
from cilint.ir.pipeline import Parameter
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, EVENT, MERGE_REQUEST, Kind, Reference
from cilint.ir.solver import Solver
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Literal, Piece, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table, variables_to
from cilint.migrations.to_jenkins.code import Code, String, is_late, string
from cilint.migrations.to_jenkins.guards import Guards, can_write, member, variable_name, widened
from cilint.migrations.to_jenkins.notes import Notes
from cilint.migrations.to_jenkins.printing import flat

EVENTS = ("push", MERGE_REQUEST, "schedule", "web", "pipeline", "trigger")  # those that Jenkins tells apart
OF_THE_JOB = r"CI_(JOB_(NAME|NAME_SLUG|STAGE|ID|IMAGE)|ENVIRONMENT_(NAME|SLUG|URL)|NODE_(INDEX|TOTAL))"
ALWAYS_SET = ("CI_COMMIT_SHA", "CI_COMMIT_SHORT_SHA", "CI_COMMIT_BEFORE_SHA", "CI_REPOSITORY_URL")
_SECRET = r"(?i)(?!.*_(FILE|PATH|DIR|NAME|URL|ID)$).*(TOKEN|PASSW(OR)?D|SECRET|CREDENTIALS|WEBHOOK|JWT|(?<!CACHE)(?<!PUBLIC)_KEY$|APIKEY|_PAT$|_PSW$|_PASS$|_AUTH$)"
_OF_THE_MACHINE = (
    r"HOME|PATH|PWD|OLDPWD|USER|LOGNAME|E?UID|HOSTNAME|SHELL|TERM|TMPDIR|TE?MP|LANG|IFS|RANDOM|SECONDS|LINENO|OSTYPE|CI|PIPESTATUS"
    r"|REPLY|OPT(ARG|IND)|FUNCNAME|PPID|LASTEXITCODE|(BASH|LC|SLURM|PBS|LSB|XDG|CONDA)_\w+|\w*PATH|\w*FLAGS"
)


class Level(IntEnum):
    """Where a value can first be worked out."""

    PIPELINE = 0
    AGENT = 1
    JOB = 2
    SHELL = 3  # it holds a secret, which Groovy must not interpolate


class Meaning(NamedTuple):
    """What stands for a variable that the files do not define."""

    kind: str  # computed, commit, job, secret, constant, unset, missing, machine, site or dotenv
    code: str
    level: Level
    differs: str = ""


class Values:
    def __init__(
        self, parameters: dict[str, Parameter], solver: Solver, secrets: set[str], handed_on: set[str]
    ) -> None:
        self.parameters = parameters
        self.solver = solver
        self.secrets = secrets
        self.handed_on = handed_on  # the names that dotenv reports may hold
        self.switches = {name for name, parameter in parameters.items() if parameter.type == "boolean"}
        self.guards = Guards(self.code_of, self.switches)
        self.commit_variables: dict[str, str] = {}
        self.required: dict[str, None] = {}  # settings without which the run must not start
        self.compares_with: dict[str, String] = {}  # an empty name is the usual base
        self.lists_files = False
        self.needs_commit_early = False
        self._meanings: dict[str, Meaning] = {}
        self._conditions: dict[tuple[Condition, Condition], Condition] = {}

    def meaning(self, name: str) -> Meaning:
        if name not in self._meanings:
            self._meanings[name] = self._look_up(name)
        return self._meanings[name]

    def _look_up(self, name: str) -> Meaning:
        tables, own = table("to-jenkins"), member("env", name)
        counterpart = variables_to("jenkins").get(name)
        differs = tables["differs"].get(name, "")
        for kind, level in (("pipeline", Level.PIPELINE), ("agent", Level.AGENT)):
            if name in tables[kind]:
                return Meaning("computed", tables[kind][name], level, differs)
        if name in tables["commit"]:
            return Meaning("commit", own, Level.AGENT, differs)
        if re.fullmatch(OF_THE_JOB, name):
            return Meaning("job", own, Level.JOB, differs)
        if re.fullmatch(tables["absent"]["constants"], name):
            return Meaning("constant", own, Level.PIPELINE)
        if counterpart and counterpart.name:
            level = Level.AGENT if counterpart.name in tables["jenkins"]["on_agent"] else Level.PIPELINE
            return Meaning("computed", member("env", counterpart.name), level, counterpart.differs)
        if name in self.handed_on and name not in self.secrets:
            return Meaning("dotenv", own, Level.SHELL if re.match(_SECRET, name) else Level.JOB)
        if name in self.secrets or re.match(_SECRET, name):
            return Meaning("secret", own, Level.SHELL)
        for kind, pattern in (("unset", tables["absent"]["unset"]), ("missing", tables["absent"]["others"])):
            if re.fullmatch(pattern, name):
                return Meaning(kind, own, Level.PIPELINE)
        return Meaning("machine" if re.fullmatch(_OF_THE_MACHINE, name) else "site", own, Level.AGENT)

    def account_for(self, name: str, span: Span, notes: Notes, subject: Subject, matters: bool = True) -> None:
        """Notes a use of a variable that the files do not define. It `matters` if the job is known to depend on it."""
        kind, _, _, differs = self.meaning(name)
        if kind == "commit":
            self.commit_variables[name] = table("to-jenkins")["commit"][name]
        if differs:
            notes.approximate(subject, span, f"{name} differs: {differs}.")
        elif kind == "constant":
            self.required.update({name: None} if matters else {})
            notes.setup(subject, span, f"Set {name}, as GitLab gave it, among the properties of the Jenkins folder.")
        elif name == "CI_OPEN_MERGE_REQUESTS":
            note = f'{name} is never set. Let the branch source "exclude branches that are also filed as MRs".'
            notes.setup(subject, span, note)
        elif kind == "missing" and matters:
            notes.manual(subject, span, f"Jenkins has nothing like {name}.")
        elif kind in ("missing", "unset"):
            notes.approximate(subject, span, f"{name} is never set on Jenkins.")
        elif kind == "site":
            note = (
                f"If GitLab's settings, a schedule or the runner set {name}, set it on Jenkins or make it a parameter."
            )
            notes.setup(subject, span, note)
        elif kind == "secret" and subject is Subject.GUARD:
            notes.setup(
                subject, span, f"Guards cannot see credentials. Set {name} to `set` where its credential exists."
            )

    def code_of(self, reference: Reference) -> str:
        if reference.kind is not Kind.PARAMETER:
            return self.meaning(variable_name(reference)).code
        default, code = self.computed_default(reference.name), member("params", reference.name)
        return f"{code} ?: {flat(self.text(default))}" if default else code

    def computed_default(self, name: str) -> Text | None:
        default = self.parameters[name].default if name in self.parameters else None
        return default if default and default.literal is None else None

    def references(self, text: Text) -> list[Hole]:
        """The holes that a text reads, through choices and parameters' defaults."""
        found: list[Hole] = []
        for piece in text.pieces:
            if isinstance(piece, Choice):
                found += [Hole(side, piece.span) for atom in atoms(piece.condition) for side in _sides(atom)]
                found += self.references(piece.then) + self.references(piece.otherwise)
            elif isinstance(piece, Hole) and piece.reference.kind is not Kind.PARAMETER:
                found.append(piece)
            elif isinstance(piece, Hole) and (default := self.computed_default(piece.reference.name)):
                found += self.references(default)
        return [hole for hole in found if hole.reference.kind is not Kind.PARAMETER]

    def level(self, text: Text) -> Level:
        levels = [self.meaning(variable_name(hole.reference)).level for hole in self.references(text)]
        tests = [atom for choice in _choices(text) for atom in atoms(choice.condition)]
        return max([Level(any(isinstance(atom, Changed | Exists) for atom in tests)), *levels])

    def account_for_text(self, text: Text, notes: Notes, subject: Subject, matters: bool = True) -> None:
        for choice in _choices(text):
            self.condition(choice.condition, choice.span, notes)
        for hole in self.references(text):
            if hole.reference.kind is Kind.UNKNOWN:
                notes.manual(subject, hole.span, f"The value of `{hole.reference.name}` could not be worked out.")
            else:
                name = variable_name(hole.reference)
                self.account_for(name, hole.span, notes, subject, matters or self.meaning(name).kind == "constant")

    def read_early(self, text: Text) -> None:
        """Marks a text that is needed before the job has a checkout."""
        kinds = {self.meaning(variable_name(hole.reference)).kind for hole in self.references(text)}
        self.needs_commit_early |= "commit" in kinds

    def condition(self, condition: Condition, span: Span, notes: Notes) -> Condition:
        """Accounts for a condition, and gives one that can be written and that holds wherever it may."""
        unknown = set()
        for atom in atoms(condition):
            place = atom.span or span
            if not can_write(atom):
                notes.manual(Subject.GUARD, place, "This test has no translation.")
                unknown.add(atom)
            elif isinstance(atom, Changed):
                self._compare(atom, place, notes)
            elif isinstance(atom, Exists):
                self.lists_files = True
            elif isinstance(atom, Same) and {atom.left, atom.right} == {BRANCH, DEFAULT_BRANCH}:
                continue
            elif isinstance(atom, Equals) and atom.subject == EVENT:
                _account_for_event(atom.value or "", place, notes)
            else:
                for side in _sides(atom):
                    text = Text.hole(side, place)
                    self.account_for_text(text, notes, Subject.GUARD)
                    self.read_early(text)
                    if any(
                        self.meaning(variable_name(hole.reference)).kind == "missing" for hole in self.references(text)
                    ):
                        unknown.add(atom)
        return widened(condition, unknown) if unknown else condition

    def _compare(self, atom: Changed, span: Span, notes: Notes) -> None:
        pieces: list[Piece] = []
        for number, part in enumerate(re.split(r"\$\{(\w+)\}", atom.compare_to)):
            fact = part.replace("_", "-")
            kind = (
                Kind.PARAMETER
                if part in self.parameters
                else Kind.FACT
                if fact in table("variables")["facts"]
                else Kind.VARIABLE
            )
            pieces.append(
                Hole(Reference(kind, fact if kind is Kind.FACT else part), span) if number % 2 else Literal(part, span)
            )
        self.account_for_text(Text(pieces, span), notes, Subject.GUARD)
        self.compares_with[atom.compare_to] = self.text(Text(pieces, span))
        base = atom.compare_to or "a merge request's target branch"
        note = f"Changes are found with `git diff` in a first stage. Let the branch source fetch {base} too."
        notes.setup(Subject.GUARD, span, note)

    def simplified(self, condition: Condition, given: Condition) -> Condition:
        if (condition, given) not in self._conditions:
            self._conditions[condition, given] = self.solver.simplify(condition, given)
        return self._conditions[condition, given]

    def text(self, text: Text, named: dict[str, tuple[Text, String]] | None = None) -> String:
        """The text in Groovy. `named` has what to write for a variable, where it was spliced in with that value."""
        parts: list[str | Code | String] = []
        for via, group in groupby(text.pieces, lambda piece: piece.via):
            pieces = list(group)
            if named and via in named and Text(pieces, text.span).key == named[via][0].key:
                parts.append(named[via][1])
            else:
                parts += [self._piece(piece, named) for piece in pieces]
        return string(*parts)

    def _piece(self, piece: Piece, named: dict[str, tuple[Text, String]] | None) -> str | Code | String:
        if isinstance(piece, Literal):
            return piece.text
        late = self.level(Text((piece,), piece.span)) > Level.PIPELINE
        if isinstance(piece, Choice):
            then, otherwise = self.text(piece.then, named), self.text(piece.otherwise, named)
            if then == otherwise:
                return then
            test = widened(piece.condition, {atom for atom in atoms(piece.condition) if not can_write(atom)})
            code = self.guards.code(self.solver.simplify(test))
            return Code(f"{code} ? {bare(then)} : {bare(otherwise)}", late or is_late(then) or is_late(otherwise))
        if piece.reference.kind is Kind.UNKNOWN:
            return ""
        name, code = variable_name(piece.reference), self.code_of(piece.reference)
        if named and piece.reference.kind is not Kind.PARAMETER and name in named and not named[name][0].pieces:
            return named[name][1]
        is_set = piece.reference.kind is Kind.PARAMETER or self.meaning(name).kind == "constant" or name in ALWAYS_SET
        return Code(code if is_set else or_empty(code), late)


def bare(value: String) -> str:
    """The value as a term of a larger expression."""
    only = value.parts[0] if len(value.parts) == 1 else None
    return (f"({only.text})" if " ?" in only.text else only.text) if isinstance(only, Code) else flat(value)


def or_empty(code: str) -> str:
    """Code that gives an empty text where this gives null, which Groovy would spell out."""
    if code.removeprefix("env.") in table("to-jenkins")["jenkins"]["always_set"]:
        return code
    if code.endswith(" : null"):
        return code.removesuffix("null") + "''"
    return f"{code} ?: ''" if re.fullmatch(r"env\.\w+(\?\..*)?|commitBranch\(\)", code) else code


def _choices(text: Text) -> list[Choice]:
    found = [piece for piece in text.pieces if isinstance(piece, Choice)]
    return found + [inner for choice in found for arm in (choice.then, choice.otherwise) for inner in _choices(arm)]


def _sides(atom: Atom) -> tuple[Reference, ...]:
    if isinstance(atom, Same):
        return atom.left, atom.right
    return (atom.subject,) if isinstance(atom, Equals | Matches) else ()


def _account_for_event(event: str, span: Span, notes: Notes) -> None:
    if event == "schedule":
        note = "GitLab keeps schedules outside the file. Give the pipeline a trigger for each one."
        notes.setup(Subject.GUARD, span, note, "triggers { cron(env.BRANCH_IS_PRIMARY ? 'H 2 * * *' : '') }")
    elif event not in EVENTS:
        notes.approximate(Subject.GUARD, span, f"No Jenkins build has the source `{event}`.")
