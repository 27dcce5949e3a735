"""What stands on Jenkins for each variable that the files do not define, and the ledger row that it needs."""

import re
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from cilint.ir.source import Span
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table, variables_to
from cilint.migrations.to_jenkins.guards import member
from cilint.migrations.to_jenkins.notes import Notes


class Level(IntEnum):
    """Where a value can first be worked out."""

    PIPELINE = 0
    AGENT = 1
    JOB = 2
    SHELL = 3  # it holds a secret, which Groovy must not interpolate


class Origin(Enum):
    COMPUTED = auto()  # from Jenkins' own variables
    COMMIT = auto()
    JOB = auto()  # it describes the job
    CONSTANT = auto()  # GitLab's, and the same in every run
    UNSET = auto()  # GitLab's, and unset there too in an ordinary run
    MISSING = auto()  # GitLab's, with nothing to stand for it
    DOTENV = auto()
    SECRET = auto()
    MACHINE = auto()
    SITE = auto()  # from the project's settings, a schedule or the runner, if from anywhere


class Meaning(NamedTuple):
    origin: Origin
    code: str
    level: Level
    differs: str = ""


class Meanings:
    def __init__(self, secrets: set[str], handed_on: set[str]) -> None:
        self.secrets = secrets  # those that jobs declare
        self.handed_on = handed_on  # the names that dotenv reports may hold
        self.commit_variables: dict[str, str] = {}
        self.required: dict[str, None] = {}  # settings without which the run must not start
        self._found: dict[str, Meaning] = {}

    def __getitem__(self, name: str) -> Meaning:
        if name not in self._found:
            self._found[name] = self._predefined(name) or self._other(name)
        return self._found[name]

    def _predefined(self, name: str) -> Meaning | None:
        tables, own = table("to-jenkins"), member("env", name)
        counterpart, differs = variables_to("jenkins").get(name), tables["differs"].get(name, "")
        for section, level in (("pipeline", Level.PIPELINE), ("agent", Level.AGENT)):
            if name in tables[section]:
                return Meaning(Origin.COMPUTED, tables[section][name], level, differs)
        if name in tables["commit"]:
            return Meaning(Origin.COMMIT, own, Level.AGENT, differs)
        if _is(name, "job"):
            return Meaning(Origin.JOB, own, Level.JOB, differs)
        if _is(name, "constant"):
            return Meaning(Origin.CONSTANT, own, Level.PIPELINE)
        if counterpart and counterpart.name:
            level = Level.AGENT if counterpart.name in tables["jenkins"]["on_agent"] else Level.PIPELINE
            return Meaning(Origin.COMPUTED, member("env", counterpart.name), level, counterpart.differs)
        return None

    def _other(self, name: str) -> Meaning:
        own = member("env", name)
        if name in self.handed_on and name not in self.secrets:
            return Meaning(Origin.DOTENV, own, Level.SHELL if _is(name, "secret") else Level.JOB)
        if name in self.secrets or _is(name, "secret"):
            return Meaning(Origin.SECRET, own, Level.SHELL)
        if _is(name, "unset") or _is(name, "missing"):
            return Meaning(Origin.UNSET if _is(name, "unset") else Origin.MISSING, own, Level.PIPELINE)
        return Meaning(Origin.MACHINE if _is(name, "machine") else Origin.SITE, own, Level.AGENT)

    def account_for(self, name: str, span: Span, notes: Notes, subject: Subject, matters: bool = True) -> None:
        """Notes a use of the variable. It `matters` if the job is known to depend on it."""
        origin, _, _, differs = self[name]
        if origin is Origin.COMMIT:
            self.commit_variables[name] = table("to-jenkins")["commit"][name]
        if differs:
            notes.approximate(subject, span, f"{name} differs: {differs}.")
        elif origin is Origin.CONSTANT:
            self.required.update({name: None} if matters else {})
            notes.setup(subject, span, f"Set {name}, as GitLab gave it, among the properties of the Jenkins folder.")
        elif name == "CI_OPEN_MERGE_REQUESTS":
            note = f'{name} is never set. Let the branch source "exclude branches that are also filed as MRs".'
            notes.setup(subject, span, note)
        elif origin is Origin.MISSING and matters:
            notes.manual(subject, span, f"Jenkins has nothing like {name}.")
        elif origin in (Origin.MISSING, Origin.UNSET):
            notes.approximate(subject, span, f"{name} is never set on Jenkins.")
        elif origin is Origin.SITE:
            note = f"If the project, a schedule or the runner sets {name}, set it on Jenkins or make it a parameter."
            notes.setup(subject, span, note)
        elif origin is Origin.SECRET and subject is Subject.GUARD:
            note = f"Guards cannot see credentials. Where {name} exists, give the folder a property {name}=yes too."
            notes.setup(subject, span, note)


def _is(name: str, kind: str) -> bool:
    return bool(re.fullmatch(table("to-jenkins")["names"][kind], name))


def or_empty(code: str) -> str:
    """Code that gives an empty text where this gives null, which Groovy would spell out."""
    if code.removeprefix("env.") in table("to-jenkins")["jenkins"]["always_set"]:
        return code
    if code.endswith(" : null"):
        return code.removesuffix("null") + "''"
    return f"{code} ?: ''" if re.fullmatch(r"env\.\w+(\?\..*)?|commitBranch\(\)", code) else code
