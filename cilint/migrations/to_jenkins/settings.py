"""The keywords and runner variables that the IR carries without a model."""

import re

from cilint.ir.pipeline import Setting
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_jenkins.code import Call, Statement, call
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.notes import Notes
from cilint.migrations.to_jenkins.tasks import Task

_SECRET_KEYWORDS = ("id_tokens", "secrets")


def account_for(setting: Setting, notes: Notes) -> None:
    rows = table("to-jenkins")["keywords"]
    if setting.name in ("cache", *_SECRET_KEYWORDS):
        return
    row = rows.get(setting.name, {"status": "manual", "note": f"`{setting.name}` has no translation."})
    getattr(notes, row["status"])(Subject.SETTING, setting.span, row["note"])


def declared_secrets(task: Task) -> dict[str, Setting]:
    settings = (setting for setting in task.job.settings if setting.name in _SECRET_KEYWORDS)
    return {name: setting for setting in settings if isinstance(setting.value, dict) for name in setting.value}


def bindings(task: Task, job: JobEnvironment) -> list[Call]:
    """A credential for each secret that the job declares or reads."""
    declared = declared_secrets(task)
    found = []
    for name, span in ({name: setting.span for name, setting in declared.items()} | job.secrets).items():
        source = declared.get(name)
        given = source.value.get(name) if source and isinstance(source.value, dict) else None
        is_file = bool(
            source and source.name == "secrets" and not (isinstance(given, dict) and given.get("file") is False)
        )
        if source and source.name == "id_tokens":
            note = f"Create the credential {name}: an OpenID Connect id token, from an issuer that its audience trusts."
        elif name.startswith("CI_") and not source:
            note = (
                f"Jenkins issues no {name}. Create a secret text credential of that name with the access that it gave."
            )
        else:
            note = f"Create the secret {'file' if is_file else 'text'} credential {name}."
        job.notes.setup(Subject.SECRET, source.span if source else span, note)
        found.append(call("file" if is_file else "string", credentialsId=name, variable=name))
    return found


def after_checkout(task: Task, job: JobEnvironment) -> list[Statement]:
    """What the runner's variables ask of the checkout. Those that Jenkins ignores get a row."""
    for pattern, note in table("to-jenkins")["runner_variables"].items():
        for name in filter(re.compile(pattern).fullmatch, job.variables):
            job.notes.approximate(Subject.SETTING, job.variables[name].span, note)
    strategy = job.variables.get("GIT_SUBMODULE_STRATEGY")
    if not task.job.checks_out or not strategy or strategy.shown in ("none", ""):
        return []
    if strategy.literal is None:
        job.notes.manual(Subject.SETTING, strategy.span, "Whether it fetches submodules is decided at run time.")
    job.notes.setup(Subject.SETTING, strategy.span, "The agent needs its own access to any private submodule.")
    words = ["git submodule update --init", *["--recursive"] * (strategy.shown == "recursive")]
    words += [f"${name}" for name in ("GIT_SUBMODULE_UPDATE_FLAGS", "GIT_SUBMODULE_PATHS") if name in job.variables]
    is_windows = task.is_powershell
    return [call("bat" if is_windows else "sh", re.sub(r"\$(\w+)", r"%\1%" if is_windows else r"$\1", " ".join(words)))]
