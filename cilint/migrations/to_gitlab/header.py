"""What applies to the whole pipeline: when it runs, its parameters and its options."""

import re

from cilint.ir.conditions import Equals, atoms
from cilint.ir.describe import describe
from cilint.ir.pipeline import Parameter, Pipeline, Setting
from cilint.ir.references import EVENT, MERGE_REQUEST, REQUEST, SOURCE_BRANCH, TARGET_BRANCH
from cilint.ir.text import Choice, Literal, Text
from cilint.jenkins.parameters import literal_of
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.layout.rules import Rule
from cilint.migrations.to_gitlab.layout.tags import early_text
from cilint.migrations.to_gitlab.names import is_name
from cilint.migrations.to_gitlab.placing import Keywords
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import contents, each, references

_TIMERS = ("cron", "parameterizedCron", "TimerTrigger")
_ON_CHANGE = re.compile(r"(?i)scm|push|gitlab|github|bitbucket|gerrit|pullRequest|issueComment")
_READ_BY_GITLAB = r"CI|CI_(COMMIT|PIPELINE|PROJECT|MERGE_REQUEST|JOB)_\w+|GIT_(STRATEGY|CHECKOUT|CLONE_PATH)"
_IS_REQUEST = f'$CI_PIPELINE_SOURCE == "{MERGE_REQUEST}"'
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def _is_trigger(setting: Setting) -> bool:
    return setting.name in (*_TIMERS, "upstream") or setting.name.endswith("Trigger") or _starts_on_change(setting)


def _starts_on_change(setting: Setting) -> bool:
    return (
        bool(_ON_CHANGE.search(setting.name))
        and setting.name not in table("steps")["server-settings"]
        and setting.name != "gitlabBuilds"
    )


def _tells_requests_apart(pipeline: Pipeline) -> bool:
    steps = list(each(pipeline.flow))
    if any(
        reference in (REQUEST, SOURCE_BRANCH, TARGET_BRANCH) or reference.name.startswith("CHANGE_")
        for step in steps
        for reference in references(step)
    ):
        return True
    conditions = (item for step in steps for item in contents(step) if not isinstance(item, Text))
    tested = any(atom == Equals(EVENT, MERGE_REQUEST) for condition in conditions for atom in atoms(condition))
    return tested or any("CHANGE_ID" in source.text for source in pipeline.sources)


def workflow(pipeline: Pipeline, account: Account, has_rules: bool) -> list[Rule]:
    """A Jenkinsfile does not say all that starts it, so the ledger states what is assumed."""
    triggers = list(filter(_is_trigger, pipeline.settings))
    span = triggers[0].span if triggers else pipeline.source.span(0, 0)
    is_request_aware = _tells_requests_apart(pipeline)
    if triggers and not any(map(_starts_on_change, triggers)):
        events = {
            "schedule" if setting.name in _TIMERS else "pipeline" if setting.name == "upstream" else "trigger"
            for setting in triggers
        }
        account.approximate(
            Subject.GUARD,
            span,
            "The pipeline is taken to start only by its triggers or by hand. Change `workflow` if pushes start it.",
        )
        return [{"if": f'$CI_PIPELINE_SOURCE == "{event}"'} for event in (*sorted(events), "web", "api")]
    if is_request_aware:
        account.approximate(
            Subject.GUARD,
            span,
            "The pipeline is taken to run for tags, merge requests, and branches that have no open request.",
        )
        has_request: Rule = {
            "if": '$CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS',
            "when": "never",
        }
        return [has_request, {"when": "always"}]
    account.approximate(
        Subject.GUARD,
        span,
        "The pipeline is taken to run for every branch and tag, and not once more for a merge request.",
    )
    return [{"if": _IS_REQUEST, "when": "never"}, {"when": "always"}] if has_rules else []


def parameters(pipeline: Pipeline, values: Values) -> Keywords:
    found = {name: _parameter(parameter, values) for name, parameter in pipeline.parameters.items()}
    return {name: keywords for name, keywords in found.items() if keywords}


def _parameter(parameter: Parameter, values: Values) -> Keywords:
    account, name = values.job.account, parameter.name
    if not is_name(name):
        account.approximate(
            Subject.VARIABLE,
            parameter.span,
            f"`{name}` cannot be the name of a variable; any use of it is manual work.",
        )
        return {}
    if re.search("(?i)password|credentials|file", parameter.type):
        kind = "file" if "file" in parameter.type.lower() else "masked"
        account.setup(
            Subject.SECRET, parameter.span, f"Create the {kind} CI/CD variable `{name}`, which was a parameter."
        )
        return {}
    if re.fullmatch(_READ_BY_GITLAB, name):
        reason = f"GitLab itself reads a variable named `{name}`, so the parameter needs another name"
        account.manual(Subject.VARIABLE, parameter.span, reason)
        return {}
    default = parameter.default
    value = early_text(default, values) if default else ""
    if value is None:
        value = _usual(parameter.first_default, values)
        account.setup(
            Subject.VARIABLE,
            parameter.span,
            f"The computed default of `{name}` is now `{value}`. Set it in each schedule that needs another.",
        )
    else:
        account.exact(Subject.VARIABLE, parameter.span)
    keywords: Keywords = {"value": value}
    if parameter.choices:
        options = [choice.replace("$", "$$") for choice in parameter.choices]
        keywords = {
            "value": value if value in options else options[-1 if parameter.type == "boolean" else 0],
            "options": options,
        }
    return {"description": " ".join(parameter.description.split()) or name} | keywords


def _usual(default: Text | None, values: Values) -> str:
    """What a computed default comes to when none of its tests holds."""
    pieces = default.pieces if default else ()
    return "".join(
        piece.text.replace("$", "$$")
        if isinstance(piece, Literal)
        else _usual(piece.otherwise, values)
        if isinstance(piece, Choice)
        else ""
        for piece in pieces
    )


def _cron(line: str) -> str:
    """With the start of its range for each `H`."""
    line = _NICKNAMES.get(line, line)
    line = re.sub(r"H\((\d+-\d+)\)(?=/)", r"\1", line).replace("H/", "*/")
    line = re.sub(r"H\((\d+)-\d+\)", r"\1", line)
    return " ".join(field.replace("H", lowest) for field, lowest in zip(line.split(), "00110", strict=False))


def _schedules(setting: Setting, account: Account) -> None:
    texts = [text for text in contents(setting.value) if isinstance(text, Text)]
    for condition, text in (arm for whole in texts for arm in whole.alternatives()):
        where = "" if describe(condition) == "always" else f", where {describe(condition)}"
        for line in filter(None, map(str.strip, text.shown.split("\n"))):
            when, _, variables = line.partition("%")
            if not line.startswith(("#", "TZ=")):
                given = f" with the variables `{variables.strip()}`" if variables else ""
                account.setup(
                    Subject.SETTING,
                    setting.span,
                    f"Create a pipeline schedule for `{_cron(when.strip())}`{given}{where}.",
                )


def options(pipeline: Pipeline, account: Account) -> Keywords:
    """Accounts for every setting, and returns the keywords that they give each job."""
    keywords: Keywords = {}
    for setting in pipeline.settings:
        name, span = setting.name, setting.span
        arguments = setting.value if isinstance(setting.value, dict) else {}
        if name in _TIMERS:
            _schedules(setting, account)
        elif name in ("pollSCM", "githubPush", "gitlab", "bitbucketPush", "SCMTrigger"):
            account.approximate(Subject.SETTING, span, "GitLab starts a pipeline on each push.")
        elif _is_trigger(setting):
            account.setup(
                Subject.SETTING,
                span,
                f"Have whatever fired the `{name}` trigger start this pipeline, through `trigger` or the API.",
            )
        elif name == "disableConcurrentBuilds" and literal_of(arguments.get("abortPrevious")) == "true":
            keywords["interruptible"] = True
            account.approximate(
                Subject.ORDER,
                span,
                "A newer commit on the branch cancels the run, if the project cancels redundant pipelines.",
            )
        elif name == "disableConcurrentBuilds":
            keywords["resource_group"] = "$CI_COMMIT_REF_SLUG-$CI_JOB_NAME_SLUG"
            account.approximate(
                Subject.ORDER,
                span,
                "Each job of a branch runs once at a time, but different jobs of two pipelines may overlap.",
            )
        elif name in ("buildDiscarder", "BuildDiscarderProperty"):
            account.approximate(
                Subject.SETTING, span, "GitLab keeps pipelines, and expires artifacts by the project's settings."
            )
        elif name in (*table("steps")["server-settings"], "skipStagesAfterUnstable", "checkoutToSubdirectory"):
            account.exact(Subject.SETTING, span)
        else:
            account.setup(
                Subject.SETTING,
                span,
                f"GitLab has no keyword for the option `{name}`. Set what it needs in the project or on the runners.",
            )
    return keywords
