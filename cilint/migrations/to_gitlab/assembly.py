"""Puts the jobs and what they share into one file."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate

from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE
from cilint.ir.pipeline import Pipeline
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab import document, folding, header
from cilint.migrations.to_gitlab.account import Account
from cilint.migrations.to_gitlab.folding import Entry, variables_of
from cilint.migrations.to_gitlab.jobs import Written
from cilint.migrations.to_gitlab.layout.order import Order
from cilint.migrations.to_gitlab.layout.rules import write_rules
from cilint.migrations.to_gitlab.layout.tags import Commented
from cilint.migrations.to_gitlab.layout.unit import Unit
from cilint.migrations.to_gitlab.names import Names
from cilint.migrations.to_gitlab.placing import Keywords
from cilint.migrations.to_gitlab.script.functions import definitions
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import each

MOST_LISTED_SOURCES = 10
_COMMENTS = {"workflow": "A Jenkinsfile does not say all that starts it. This is what was assumed."}


def assemble(pipeline: Pipeline, written: list[Written], account: Account) -> str:
    names = written[0].job.names
    order = Order([job.unit for job in written])
    entries = folding.matrices(written, names)
    entry_of = {unit: entry for entry in entries for unit in entry.units}
    keepers = Counter(order.level[entry.units[0]] for entry in entries if "artifacts" in entry.keywords)
    offered = [0, *accumulate(keepers[level] for level in range(len(order.stages)))]
    options = header.options(pipeline, account)
    for entry in entries:
        entry.keywords = (
            {"stage": order.stage(entry.units[0])}
            | _waits(entry, order, entry_of, offered)
            | _rules(entry, names)
            | entry.keywords
        )
        if "resource_group" in options:
            entry.keywords.setdefault("resource_group", options["resource_group"])
    scripted = [entry for entry in entries if "script" in entry.keywords]
    variables = header.parameters(pipeline, Values(replace(written[0].job, account=account, slots={})))
    variables |= _shared_variables(pipeline, scripted, written)
    if any(job.unit.checks_out for job in written):
        variables["GIT_DEPTH"] = Commented("0", "all the history, as Jenkins fetches it")
    if any("timeout" not in entry.keywords for entry in scripted):
        account.setup(
            Subject.SETTING,
            pipeline.source.span(0, 0),
            "Jenkins has no time limit and GitLab's is one hour. Raise the project's timeout if a job takes longer.",
        )
    _note_libraries(pipeline, account)
    default: Keywords = {"interruptible": True} if "interruptible" in options else {}
    functions = definitions((name for job in written for name in job.job.functions), names.everywhere)
    if functions := [*functions, *{name: item for job in written for name, item in job.job.helpers.items()}.values()]:
        default["before_script"] = tuple(functions)
    rules = header.workflow(pipeline, account, has_rules=any("rules" in entry.keywords for entry in entries))
    top = {
        "workflow": {"rules": rules} if rules else {},
        "stages": order.stages,
        "variables": variables,
        "default": default,
    }
    sections: list[tuple[str, object, str]] = [
        (key, value, _COMMENTS.get(key, "")) for key, value in top.items() if value
    ]
    sections += (
        (entry.name, document.in_order(entry.keywords), _comment(entry)) for entry in folding.templates(entries)
    )
    return document.write(pipeline.comment, sections)


def _rules(entry: Entry, names: Names) -> Keywords:
    unit = entry.units[0]
    span = unit.part.guards[-1].span if unit.part.guards else unit.part.span
    rules = write_rules(entry.condition or TRUE, names, unit.account, span)
    return {"rules": rules} if rules else {}


def _waits(entry: Entry, order: Order, entry_of: dict[Unit, Entry], offered: list[int]) -> Keywords:
    """`offered` is how many jobs before each stage have artifacts."""
    unit = entry.units[0]
    sources = list(
        dict.fromkeys(
            entry_of[other] for other in order.sorted(unit.sources) if "artifacts" in entry_of[other].keywords
        )
    )
    needs = order.needs(unit)
    if needs is None:
        # By default a job downloads the artifacts of all earlier stages, where Jenkins gave it none.
        is_usual = len(sources) == offered[order.level[unit]] and not 0 < len(sources) <= MOST_LISTED_SOURCES
        return {} if is_usual or "trigger" in entry.keywords else {"dependencies": [other.name for other in sources]}
    listed: list[object] = []
    for other in dict.fromkeys(entry_of[other] for other in needs):
        need: Keywords = {"job": other.name}
        need |= {"artifacts": False} if "artifacts" in other.keywords and other not in sources else {}
        need |= {"optional": True} if other.condition is not TRUE else {}
        listed.append(need if len(need) > 1 else other.name)
    return {"needs": listed}


def _shared_variables(pipeline: Pipeline, entries: list[Entry], written: list[Written]) -> dict[str, str]:
    """Takes from the jobs those variables that belong to the whole pipeline."""
    shared = {name: value for job in written for name, value in job.job.predefined_variables().items()}
    working = [
        variables_of(entry.keywords) for entry in entries if not entry.units[0].gate and entry.units[0].part.frames
    ]
    for name in pipeline.variables:
        given = [variables.get(name) for variables in working]
        if given and None not in given:
            shared[name] = max(given, key=given.count) or ""
    for entry in entries:
        entry.keywords["variables"] = {
            name: value for name, value in variables_of(entry.keywords).items() if shared.get(name) != value
        }
    return shared


def _note_libraries(pipeline: Pipeline, account: Account) -> None:
    for unread in pipeline.unread:
        if unread.kind == "library":
            note = (
                f"Clone the shared library `{unread.name}`, map it to its folder in `cilint.toml`, and migrate again."
            )
            account.setup(Subject.SETTING, unread.span, note, f'[libraries]\n"{unread.name}" = "path/to/its/folder"')


def _comment(entry: Entry) -> str:
    if not entry.units:
        return ""
    part = entry.units[0].part
    inside = [step for step in each(part.steps) if isinstance(step, ir.Stage)]
    stages = [*part.stages[-1:], *inside[: len(inside) == 1]]
    return "\n".join(dict.fromkeys(stage.comment for stage in stages if stage.comment))
