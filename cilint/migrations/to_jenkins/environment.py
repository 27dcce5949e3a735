"""Decides where each variable is set: in `environment`, on every agent, for one job, or inside its scripts."""

import re
from collections import Counter
from dataclasses import field
from itertools import chain

from cilint.gitlab.variables import reference_to
from cilint.groovy.tokens import KEYWORDS
from cilint.ir.conditions import atoms
from cilint.ir.pipeline import Pipeline
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_jenkins.code import Code, String, is_late, string
from cilint.migrations.to_jenkins.guards import member, variable_name
from cilint.migrations.to_jenkins.meanings import Level, Origin
from cilint.migrations.to_jenkins.notes import Notes
from cilint.migrations.to_jenkins.printing import quote
from cilint.migrations.to_jenkins.tasks import Task
from cilint.migrations.to_jenkins.uses import Uses
from cilint.migrations.to_jenkins.values import Named, Values, bare
from cilint.records import record

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


@record
class JobEnvironment:
    values: Values
    notes: Notes
    variables: dict[str, Text]  # all that the job sees
    named: Named  # what is set outside the job, and the facts about it
    own: Named = field(default_factory=dict)
    entries: list[tuple[String, Span]] = field(default_factory=list)  # NAME=VALUE for `withEnv`, without the axes
    axes: list[String] = field(default_factory=list)
    exports: list[tuple[String, Span]] = field(default_factory=list)  # lines that start each of its scripts
    secrets: dict[str, Span] = field(default_factory=dict)
    mentioned: set[str] = field(default_factory=set)  # the names that its scripts read
    exported: set[str] = field(default_factory=set)
    runs_files: bool = False  # its scripts call the project's own
    reads_dotenv: bool = False  # its own variables use those that it is handed

    def text(self, text: Text, subject: Subject, is_path: bool = False) -> String:
        """A text that Groovy needs on the agent, inside the job's variables."""
        self._account_for(text, subject)
        named = self.named | self.own
        if is_path:  # a variable may hold a glob, so it is spelled out and translated with the rest
            named = {name: pair for name, pair in named.items() if not pair[0].pieces}
        return self.values.text(text, named)

    def _account_for(self, text: Text, subject: Subject) -> None:
        self.values.account_for(text, self.notes, subject)
        if self.values.inputs(text).level is Level.SHELL:
            self.notes.manual(subject, text.span, "This holds a secret, which Groovy must not interpolate.")

    def early_text(self, text: Text, subject: Subject) -> String:
        """A text that is needed before the job has an agent."""
        self.values.read_early(text)
        self._account_for(text, subject)
        # Literal values stay in sight, so that a label can be read where it is used.
        named = {name: pair for name, pair in self.named.items() if not is_late(pair[1])}
        named = {name: pair for name, pair in named.items() if not pair[0].literal or name in self.values.parameters}
        parts = self.values.text(text, named).parts
        return string(*(Code(part.text) if isinstance(part, Code) else part for part in parts))


class Environments:
    def __init__(self, pipeline: Pipeline, tasks: list[Task], values: Values, uses: Uses, notes: Notes) -> None:
        self.values = values
        self.uses = uses
        self.defined = {name for task in tasks for name in _variables_of(task)} | pipeline.variables.keys()
        spellings = Counter(name.upper() for name in self.defined)
        # Jenkins takes names that differ only in case as one.
        self.in_shell = {name for name in self.defined if spellings[name.upper()] > 1}
        self.in_shell |= {name for name in self.defined if name.upper() in table("to-jenkins")["jenkins"]["reserved"]}
        # `environment` could not assign to a word of Groovy's.
        self.in_shell |= self.defined & {*KEYWORDS, "env", "params"}
        self.shared: dict[str, Text] = {}
        self.levels: dict[str, Level] = {}
        self.named: Named = {}
        self.written: dict[str, String] = {}
        # A workflow rule may test the very variable that it sets. Guards must go on seeing the value that it tested.
        tests = atoms(pipeline.trigger.condition) if pipeline.trigger else ()
        tests = chain(tests, *(values.inputs(text).tests for text in pipeline.variables.values()))
        tested = {side.name for atom in tests for side in subjects_of(atom) if side.kind is Kind.VARIABLE}
        for name, text in pipeline.variables.items():
            level = max(values.inputs(text).level, Level(name in tested and text.literal is None))
            if level <= Level.AGENT and name not in self.in_shell and re.fullmatch(_NAME, name):
                values.account_for(text, notes, Subject.VARIABLE, matters=False)
                self._share(name, text, level)

    def _share(self, name: str, text: Text, level: Level) -> None:
        self.shared[name], self.levels[name] = text, level
        usable = {other: pair for other, pair in self.named.items() if self.levels[other] is Level.PIPELINE}
        self.written[name] = self.values.text(text, usable)
        if text.literal != "":
            self.named[name] = text, _by_name(name, text, level is Level.AGENT)

    def at(self, level: Level) -> dict[str, String]:
        return {name: value for name, value in self.written.items() if self.levels[name] is level}

    def of(self, task: Task) -> JobEnvironment:
        variables, own = _variables_of(task), _facts_of(task, self.values)
        changed = {name: text for name, text in variables.items() if not self._is_shared(name, text)}
        named = {name: pair for name, pair in self.named.items() if name in variables and name not in changed}
        named |= own | {
            name: self._overridden(name, text) for name, text in changed.items() if self._yields(name, text)
        }
        job = JobEnvironment(self.values, task.notes, variables, named)
        self._read_scripts(task, job, own)
        for name, text in changed.items():
            self.values.account_for(text, task.notes, Subject.VARIABLE, matters=False)
            if re.fullmatch(_NAME, name):
                self._set(task, job, name, text)
        for name in self.shared:
            if name not in variables and name in self.defined:
                job.entries.append((string(f"{name}="), self.shared[name].span))
        if not task.job.checks_out:
            texts = [*variables.values(), *(Text.hole(reference_to(name), task.job.span) for name in job.mentioned)]
            for text in texts if task.job.placements else ():
                self.values.read_early(text)
        return job

    def _is_shared(self, name: str, text: Text) -> bool:
        return name in self.shared and (self.shared[name] is text or self.shared[name].key == text.key)

    def _yields(self, name: str, text: Text) -> bool:
        """Whether it is a job's value for a parameter, which a value given at the start overrides."""
        is_parameter = text.key == (Reference(Kind.PARAMETER, name),)
        return name in self.values.parameters and name not in self.values.switches and not is_parameter

    def _overridden(self, name: str, text: Text) -> tuple[Text, String]:
        default, given = self.values.parameters[name].default, member("params", name)
        usual = quote((default and default.literal) or "")
        late = self.values.inputs(text).level > Level.PIPELINE
        return text, string(Code(f"{given} != {usual} ? {given} : {bare(self.values.text(text))}", late))

    def _read_scripts(self, task: Task, job: JobEnvironment, own: Named) -> None:
        for name, span, is_direct in self.uses.of(task):
            job.mentioned.add(name)
            job.runs_files |= not is_direct and name in job.variables
            origin = self.values.meanings[name].origin
            if name in job.variables:
                self.values.account_for(job.variables[name], task.notes, Subject.VARIABLE, is_direct)
            elif name in own:
                self.values.meanings.account_for(name, span, task.notes, Subject.VARIABLE)
                job.entries.append((string(f"{name}=", own[name][1]), task.job.span))
            elif origin is Origin.SECRET and (name not in self.defined or name in self.values.meanings.secrets):
                job.secrets[name] = span
            elif origin is not Origin.SITE or (is_direct and name not in self.defined and name.isupper()):
                self.values.meanings.account_for(name, span, task.notes, Subject.VARIABLE, is_direct)
                if origin is Origin.COMPUTED and name not in self.shared:
                    self._share(name, Text.hole(reference_to(name), span), self.values.meanings[name].level)
                    del self.named[name]

    def _set(self, task: Task, job: JobEnvironment, name: str, text: Text) -> None:
        read = self.values.inputs(text).names
        job.secrets |= {each: span for each, span in read.items() if self.values.meanings[each].origin is Origin.SECRET}
        job.reads_dotenv |= Origin.DOTENV in self.values.origins(text)
        value = job.named[name][1] if self._yields(name, text) else self.values.text(text, job.named)
        if self.values.inputs(text).level is Level.SHELL or name in self.in_shell:
            self._export(job, name, text, not task.is_powershell)
            return
        job.own[name] = text, _by_name(name, text, late=True)
        if name in axes_of(task):
            job.axes.append(string(f"{name}=", value))
        else:
            job.entries.append((string(f"{name}=", value), text.span))

    def _export(self, job: JobEnvironment, name: str, text: Text, is_posix: bool) -> None:
        """Lets the shell put the value together. What Groovy computes reaches it through variables."""
        job.exported.add(name)
        note = f"{name} is set only inside the scripts, since it holds a secret or Jenkins would mistake its name."
        job.notes.approximate(Subject.VARIABLE, text.span, note)
        words = []
        for piece in text.pieces:
            part = Text((piece,), text.span)
            if isinstance(piece, Literal):
                words.append(
                    re.sub(r'[\\"$`]' if is_posix else r'["$`]', r"\\\g<0>" if is_posix else r"`\g<0>", piece.text)
                )
                continue
            source = "" if isinstance(piece, Choice) else variable_name(piece.reference)
            if not source or self.values.meanings[source].origin not in (
                Origin.SECRET,
                Origin.SITE,
                Origin.MACHINE,
                Origin.CONSTANT,
                Origin.DOTENV,
            ):
                source = f"{name}_PART_{len(words) + 1}"
                if self.values.inputs(part).level is Level.SHELL:
                    job.notes.approximate(Subject.SECRET, text.span, f"Groovy interpolates a secret to choose {name}.")
                job.entries.append((string(f"{source}=", self.values.text(part, job.named)), text.span))
            words.append(f"${{{source}}}" if is_posix else f"${{env:{source}}}")
        value = '"' + "".join(words) + '"'
        job.exports.append(
            (string(f"export {name}={value}" if is_posix else f"${name} = $env:{name} = {value}"), text.span)
        )


def _by_name(name: str, text: Text, late: bool) -> String:
    is_filled = any(isinstance(piece, Literal) and piece.text for piece in text.pieces)
    return string(Code(member("env", name) + ("" if is_filled else " ?: ''"), late))


def axes_of(task: Task) -> dict[str, str]:
    """The values that tell a cell from the others of its family."""
    index = task.job.variables.get("CI_NODE_INDEX")
    return task.job.axes or ({"CI_NODE_INDEX": index.shown} if task.family and index else {})


def _variables_of(task: Task) -> dict[str, Text]:
    variables = dict(task.job.variables)
    for name in dict.fromkeys(name for start in task.starts for name in start.variables):
        span = task.job.span
        usual = variables.get(name) or Text.hole(reference_to(name), span)
        *others, last = [(start, start.variables.get(name, usual)) for start in task.starts]
        text = last[1]
        for start, value in reversed(others):
            text = text if value.key == text.key else Text((Choice(start.test, value, text, value.span),), value.span)
        variables[name] = text
    return variables | task.inherited


def slug(text: str, length: int = 63) -> str:
    return re.sub(r"[^a-z0-9]", "-", text.lower())[:length].strip("-")


def _facts_of(task: Task, values: Values) -> Named:
    """The predefined variables that describe the job."""
    job = task.job
    facts = {
        "CI_JOB_NAME": string(job.name if task.family or task.parent else Code("env.STAGE_NAME")),
        "CI_JOB_NAME_SLUG": string(slug(job.name)),
        "CI_JOB_STAGE": string(job.path[0]),
        "CI_JOB_ID": string(Code("env.BUILD_NUMBER"), "-", re.sub(r"[^\w.]+", "-", task.name).strip("-")),
        "CI_NODE_TOTAL": string("1"),
    }
    if task.parent:
        facts["CI_PIPELINE_SOURCE"] = string("parent_pipeline")
    if job.axes:
        cells = [other.name for other in task.pipeline.jobs if other.family == job.family]
        facts |= {"CI_NODE_INDEX": string(str(cells.index(job.name) + 1)), "CI_NODE_TOTAL": string(str(len(cells)))}
    container = job.placements[0].container if job.placements else None
    if container and container.image:
        facts["CI_JOB_IMAGE"] = values.text(container.image)
    for setting in (setting for setting in job.settings if setting.name == "environment"):
        given = setting.value if isinstance(setting.value, dict) else {"name": setting.value}
        for key in ("name", "url"):
            if isinstance(text := given.get(key), Text):
                facts[f"CI_ENVIRONMENT_{key.upper()}"] = values.text(task.expanded(text))
        if name := facts.get("CI_ENVIRONMENT_NAME"):
            facts["CI_ENVIRONMENT_SLUG"] = string(
                slug(name.literal, 24) if name.literal else Code(f"slug({bare(name)})")
            )
    return {name: (Text((), job.span), value) for name, value in facts.items()}
