"""Jobs that wait for a person, or start another pipeline."""

import re

from cilint.ir import steps as ir
from cilint.jenkins.parameters import literal_of
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.layout.tags import early_text
from cilint.migrations.to_gitlab.names import is_name
from cilint.migrations.to_gitlab.placing import Keywords
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import references

APPROVALS = "approvals"


def approval(step: ir.Approval, values: Values) -> Keywords:
    job = values.job
    if (
        step.settings.get("parameters")
        or step.settings.get("submitterParameter")
        or (step.capture and step.capture.read)
    ):
        raise UntranslatableError("a manual job cannot ask for values")
    job.account.approximate(
        Subject.GUARD, step.span, "The pipeline waits for someone to start this job. To refuse, cancel the pipeline."
    )
    question = " ".join(step.message.shown.split()) if step.message else "Proceed?"
    keywords: Keywords = {"when": "manual", "allow_failure": False, "variables": {"GIT_STRATEGY": "none"}}
    if "submitter" in step.settings:
        who = literal_of(step.settings["submitter"]) or "those whom `submitter` names"
        job.account.setup(
            Subject.GUARD, step.span, f"Protect the environment `{APPROVALS}` so that only {who} can approve."
        )
        keywords["environment"] = {"name": APPROVALS, "action": "verify"}
    return keywords | {"script": (code.safe(f"echo {code.quote(f'Approved: {question}')}"),)}


def trigger(step: ir.Downstream, values: Values) -> Keywords:
    job = values.job
    if step.capture and step.capture.read:
        raise UntranslatableError("a job cannot read the outcome of a pipeline that another job started")
    texts = {name: early_text(text, values) for name, text in step.parameters.items()}
    target = early_text(step.target, values) if step.target else None
    if target is None or None in texts.values() or not all(map(is_name, texts)) or "parameters" in step.settings:
        raise UntranslatableError("the job to start or its parameters are known only at run time")
    project = "$CI_PROJECT_NAMESPACE/" + re.sub(r"^(\.{0,2}/)+", "", target).replace(" ", "-")
    note = f"Migrate the Jenkins job `{target}` to the project `{project}`, or name its project in `trigger`."
    job.account.setup(Subject.COMMAND, step.span, note)
    used = (reference.name for reference in references(step) if reference.name in job.names.parameters)
    tested = (reference.name for reference in references(job.condition) if reference.name in job.names.parameters)
    # A variable that refers to itself is refused, and an inherited one is passed on anyway.
    variables = {name: text for name, text in texts.items() if text != f"${name}"}
    forwards = len(variables) < len(texts)
    starting: Keywords = {"project": project}
    starting |= {"strategy": "depend"} if step.waits else {}
    starting |= {"forward": {"pipeline_variables": True}} if forwards else {}
    keywords: Keywords = {"inherit": {"variables": list(dict.fromkeys((*used, *tested))) or False}, "trigger": starting}
    keywords |= {"variables": variables} if variables else {}
    return keywords | ({"allow_failure": True} if step.waits and not step.propagates else {})
