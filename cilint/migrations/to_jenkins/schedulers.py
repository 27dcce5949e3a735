"""Sends a job's script to the batch scheduler that its runner would have sent it to."""

import re
import shlex
from typing import NamedTuple

from cilint.ir.conditions import HasLabel, atoms
from cilint.ir.placement import Placement
from cilint.ir.steps import Shell
from cilint.ir.text import Literal, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_jenkins.code import Argument, String, joined, slot, string
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.tasks import Task

_ONLY_LOOKS = r"(?m)(?:^|[;&|({]|\b(?:if|then|else|do) )\s*(?:echo|printf|cat|test|\[\[?) (?:\"[^\"\n]*\"|[^;&|\n])*"
_SUBMITS = r"\b(sbatch|salloc|srun)\b"


class Submission(NamedTuple):
    function: str
    options: Argument


def tags_of(placement: Placement) -> set[str]:
    return {atom.name.shown.lower() for atom in atoms(placement.label) if isinstance(atom, HasLabel)}


def submission(task: Task, job: JobEnvironment) -> Submission | None:
    placement, tables = task.job.placements[0], table("to-jenkins")
    given = {name: job.variables.get(name, text) for name, text in placement.scheduler.items()}
    given = {name: text for name, text in given.items() if text.shown.strip()}
    code = "\n".join(item.shown for shell in task.steps(Shell) for item in shell.items)
    general = [name for name in given if name.endswith("SCHEDULER_PARAMETERS") and not _is_passed_on(name, code, job)]
    flags = [name for name in given if name in tables["slurm"] or name.startswith("SBATCH_")]
    tags = tags_of(placement)
    if len(general) > 1:  # each site's runner reads the one with its own prefix
        own = [name for name in general if any(tag in name.lower().split("_") for tag in tags)]
        general = own or [name for name in general if name == "SCHEDULER_PARAMETERS"] or general
    is_local = not tags.isdisjoint(("shell", "nobatch", "no-batch", "login"))
    submits_itself = not general and not placement.container and re.search(_SUBMITS, code)
    if not (general or flags) or submits_itself or is_local:
        for text in given.values():
            if is_local and (general or flags):
                note = "Its tags are taken to name a runner that submits nothing, so the script runs on the agent."
                job.notes.approximate(Subject.LABEL, text.span, note)
            elif submits_itself:
                note = "The script calls Slurm itself, so it runs on the agent with these settings in its environment."
                job.notes.approximate(Subject.LABEL, text.span, note)
            else:
                job.notes.exact(Subject.LABEL, text.span)
        return None
    if len(general) > 1:
        note = f"The runner reads one of {', '.join(general)}, and its tags do not say which."
        job.notes.manual(Subject.LABEL, given[general[0]].span, note)
    options = [_words(name, given[name], job) for name in general[:1]]
    options += [string(f'{tables["slurm"][name]}="${name}"') for name in flags if name in tables["slurm"]]
    if placement.container and placement.container.image:
        options.append(string('--container-image="$CI_JOB_IMAGE" --container-mounts="$PWD" --container-workdir="$PWD"'))
        job.entries.append(
            (string("CI_JOB_IMAGE=", job.early_text(placement.container.image, Subject.LABEL)), task.job.span)
        )
        job.notes.setup(Subject.LABEL, placement.container.span, "Slurm needs the Pyxis plugin to run this image.")
        note = "The scheduler starts the image, and `after_script` runs outside it."
        job.notes.approximate(Subject.LABEL, placement.container.span, note)
    name, function = _scheduler(given[general[0]].shown if general else "", tags, bool(flags))
    for variable in (*general[:1], *flags):
        if name:
            note = f"The agent must be able to submit to {name}, whose nodes must see its workspace."
        else:
            note = (
                "cilint does not know the scheduler of these options. On the agent, set SUBMIT_JOB to a command "
                "that takes them, runs its standard input as one batch job and exits with that job's status."
            )
        job.notes.setup(Subject.LABEL, given[variable].span, note)
    return Submission(function, slot("options", joined(" ", options)))


def _is_passed_on(name: str, code: str, job: JobEnvironment) -> bool:
    """Whether the script gives the options to a scheduler itself."""
    return name in job.mentioned and (name not in code or name in re.sub(_ONLY_LOOKS, "", code))


def _words(name: str, text: Text, job: JobEnvironment) -> String:
    """The options for a command line. A shell would split the variable without minding quotes in it."""
    if text.literal is None:
        if any(re.search("[\"']", piece.text) for piece in text.pieces if isinstance(piece, Literal)):
            note = f"{name} has both variables and quotes. Write its options out in the call that submits the job."
            job.notes.manual(Subject.LABEL, text.span, note)
        return string(f"${name}")
    if not re.search(r"[\"'*?\[]", text.literal):
        return string(f"${name}")
    try:
        return string(shlex.join(shlex.split(text.literal)))
    except ValueError:  # an open quote, which the scheduler will be the one to refuse
        return string(f"${name}")


def _scheduler(options: str, tags: set[str], has_slurm_variables: bool) -> tuple[str, str]:
    known = table("to-jenkins")["schedulers"]
    if not any("flux" in tag for tag in tags):
        for fits in (
            lambda row: any(row["name"].lower() in tag for tag in tags),
            lambda row: re.search(row["options"], options),
            lambda row: has_slurm_variables and row["name"] == "Slurm",
        ):
            if row := next(filter(fits, known), None):
                return row["name"], row["function"]
    return "", "submitJob"
