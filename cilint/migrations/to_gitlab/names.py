"""The variable that holds each value on GitLab."""

import re
from collections.abc import Hashable, Iterable
from itertools import chain, count

from cilint.ir import steps as ir
from cilint.ir.conditions import Exists, atoms
from cilint.ir.describe import quote_code
from cilint.ir.pipeline import Pipeline
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import gitlab_variable_for, table, variables_to
from cilint.migrations.to_gitlab.account import Account, UntranslatableError
from cilint.migrations.to_gitlab.survey import RESULT_FLAGS, each, references

MACHINE_VARIABLES = frozenset(("HOME", "PATH", "PWD", "USER", "SHELL", "HOSTNAME", "LANG", "TMPDIR"))
# Names that the shell or the generated code uses.
_RESERVED = MACHINE_VARIABLES | {
    "status",
    "failed",
    "attempt",
    "kept",
    "waited",
    "pid",
    "IFS",
    "UID",
    "RANDOM",
    "SECONDS",
}


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def upper_snake(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", text)).strip("_").upper()
    return name if is_name(name) else f"ID_{name}"


def changes_nothing(name: str, value: Text) -> bool:
    return value.key in (
        (Reference(Kind.PARAMETER, name),),
        (Reference(Kind.VARIABLE, name),),
    ) and name not in variables_to("gitlab")


class Names:
    def __init__(self, pipeline: Pipeline) -> None:
        self.parameters = pipeline.parameters
        self.source_words = {word for source in pipeline.sources for word in re.findall(r"\w+", source.text)}
        self.scoped: set[str] = set()  # environment variables that a block sets
        self.assigned: set[str] = set()  # those that `env.X = ...` sets
        self.secrets: set[str] = set()
        self.untrimmed: set[str] = set()  # run-time values that something reads as they are
        self.compared: set[str] = set()  # those whose last line end decides a test
        self.captured: set[str] = set()
        self.built_images: set[Hashable] = set()
        self._shared: set[str] = set()
        self._variables = pipeline.variables.keys()
        self._credentials: dict[str, tuple[str, str]] = {}
        self._functions: dict[str, dict[Hashable, int]] = {}
        self._taken = set(_RESERVED)
        for step in each(pipeline.flow):
            self._note(step)
        self.environment = self.scoped | self.assigned | self.secrets
        shared = (*self.parameters, *pipeline.variables, *sorted(self.assigned))
        self.everywhere = [
            name
            for name in dict.fromkeys(("CI", "CI_PROJECT_DIR", *shared))
            if is_name(name) and name not in MACHINE_VARIABLES
        ]
        self._given: dict[tuple[str, Hashable], str] = {}
        self._taken |= {*self.environment, *self.parameters}

    def _note(self, step: ir.Step) -> None:
        if isinstance(step, ir.WithEnvironment):
            self.scoped.update(name for name, value in step.variables.items() if not changes_nothing(name, value))
        elif isinstance(step, ir.Stage):
            self.scoped.update(step.axes)
        elif isinstance(step, ir.Assign) and step.environment and not changes_nothing(step.name, step.value):
            self.assigned.add(step.name)
        elif isinstance(step, ir.BuildImage):
            self.built_images.add(step.tag.key)
        elif isinstance(step, ir.WithCredentials):
            self.secrets.update(name for credential in step.credentials for name in credential.variables.values())
        for reference in references(step):
            first = reference.transforms[0].name if reference.transforms else ""
            if reference.kind is not Kind.RUNTIME:
                self._taken.add(reference.name)
            elif first not in ("trim", "toInteger"):
                self.untrimmed.add(reference.name)
                if isinstance(step, ir.Branch | ir.Stage) and not first.startswith("read"):
                    self.compared.add(reference.name)
        if isinstance(step, ir.Shell):
            written = "".join(piece.text if isinstance(piece, Literal) else " " for piece in step.items[0].pieces)
            self._taken.update(re.findall(r"\$\{?(\w+)", written))
        if isinstance(step, ir.Assign):
            self.untrimmed.add(step.name)
        elif isinstance(step, ir.Shell | ir.Action) and step.capture and not step.capture.status:
            self.captured.add(step.capture.name)

    def is_trimmed_at_once(self, value: str) -> bool:
        """Whether it is output that nothing reads without trimming it."""
        return value in self.captured and value not in self.untrimmed

    def fresh(self, purpose: str, key: Hashable, wanted: str) -> str:
        """A name that nothing else has, and the same one each time for the same purpose and key."""
        if (purpose, key) not in self._given:
            name, number = wanted, 1
            while name in self._taken:
                number += 1
                name = f"{wanted}_{number}"
            self._taken.add(name)
            self._given[purpose, key] = name
        return self._given[purpose, key]

    def credential(self, identifier: str, ending: str) -> str:
        """The CI/CD variable for a part of a credential. It would override any other variable of its name."""
        wanted = upper_snake(identifier) + ending
        names = chain((wanted,), (f"{wanted}_SECRET" + f"_{number}" * (number > 1) for number in count(1)))
        taken = {*_RESERVED, *self.parameters, *self.scoped, *self.assigned, *self._variables}
        return next(
            name
            for name in names
            if name not in taken and self._credentials.setdefault(name, (identifier, ending)) == (identifier, ending)
        )

    def function(self, helper: str, body: Hashable) -> str:
        """The name of a helper's shell function. One helper may come to several, by its arguments."""
        bodies = self._functions.setdefault(upper_snake(helper).lower(), {})
        number = bodies.setdefault(body, len(bodies) + 1)
        return f"do_{upper_snake(helper).lower()}" + f"_{number}" * (number > 1)

    def share(self, values: Iterable[str]) -> None:
        """Gives these run-time values one name in all jobs."""
        self._shared = set(values)
        for value in sorted(self._shared):
            self.runtime(value)

    def begin_job(self) -> None:
        """Frees the names of the last job's own values, so that jobs that are alike come out alike."""
        for key, name in list(self._given.items()):
            if key[0] != "slot" and not (key[0] == "value" and key[1] in self._shared):
                self._taken.remove(name)
                del self._given[key]

    def is_local(self, variable: str) -> bool:
        """Whether only the job's own shell has it."""
        return variable in RESULT_FLAGS or any(
            name == variable and key[0] != "slot" for key, name in self._given.items()
        )

    def runtime(self, name: str) -> str:
        if name in self.assigned or name in RESULT_FLAGS:
            return name
        wanted = re.sub(r"[^A-Za-z0-9_]+", "_", name if name in self._shared else re.sub(r"[\W_]\d+$", "", name)).strip(
            "_"
        )
        if wanted.isupper() and "_AT_LINE_" not in name:  # programs may read such a name from their environment
            wanted = wanted.lower()
        return self.fresh("value", name, wanted if is_name(wanted) else f"value_{wanted}")

    def is_shadowed(self, reference: Reference) -> bool:
        """Whether it is a parameter whose variable the pipeline also sets, so that scripts need a copy of it."""
        return reference.kind is Kind.PARAMETER and reference.name in self.environment

    def variable(self, reference: Reference, account: Account, span: Span) -> str:
        """The variable that holds the reference's value before any transform."""
        kind, name, _ = reference
        if kind is Kind.FACT:
            return gitlab_variable_for(name)
        if kind is Kind.RUNTIME:
            return self.runtime(name)
        if kind is Kind.UNKNOWN:
            known = table("steps")["expressions"].get(name)
            if not known:
                raise UntranslatableError(f"the value of {quote_code(name)} is not known")
            account.approximate(Subject.VARIABLE, span, f"`{name}` became `{known}`, the nearest that GitLab has.")
            return str(known)
        if not is_name(name):
            raise UntranslatableError(f"{quote_code(name)} cannot be the name of a variable")
        if kind is Kind.SECRET or name in self.parameters:
            return name
        if name in variables_to("gitlab"):
            return self.predefined(name, account, span)
        if name not in MACHINE_VARIABLES and name not in self.environment:
            note = f"If Jenkins or a node gave `{name}` a value, define it as a CI/CD variable."
            account.setup(Subject.VARIABLE, span, note)
        return name

    def predefined(self, name: str, account: Account, span: Span) -> str:
        counterpart, differs = variables_to("gitlab")[name]
        if counterpart is None:
            raise UntranslatableError(f"GitLab has nothing like `{name}`: {differs}")
        if differs:
            account.approximate(Subject.VARIABLE, span, f"`{name}` became `{counterpart}`; {differs}.")
        return counterpart

    def is_constant(self, text: Text) -> bool:
        """Whether it comes to the same wherever in a job it is worked out."""
        for piece in text.pieces:
            if isinstance(piece, Choice):
                tests_files = any(isinstance(atom, Exists) for atom in atoms(piece.condition))
                if tests_files or not self.is_constant(piece.then) or not self.is_constant(piece.otherwise):
                    return False
        return all(
            kind in (Kind.FACT, Kind.PARAMETER)
            or (kind is Kind.VARIABLE and name not in self.environment and name != "PWD")
            for kind, name, _ in references(text)
        )

    def is_known_early(self, reference: Reference) -> bool:
        """Whether GitLab can expand it in a job's keywords."""
        kind, name, transforms = reference
        if transforms or name in MACHINE_VARIABLES or not is_name(name.replace("-", "_")):
            return kind is Kind.UNKNOWN and not transforms and name in table("steps")["expressions"]
        if name in variables_to("gitlab"):
            return variables_to("gitlab")[name].name is not None
        return kind is Kind.FACT or (kind in (Kind.PARAMETER, Kind.VARIABLE) and name not in self.environment)

    def may_be_unset(self, reference: Reference) -> bool:
        """Whether Groovy could splice in the word `null` for it."""
        kind, name, _ = reference
        if name in self.parameters or name in MACHINE_VARIABLES:
            return False
        if name in variables_to("gitlab"):
            return name.startswith(("CHANGE_", "TAG_"))
        return kind in (Kind.VARIABLE, Kind.PARAMETER)
