"""The `properties` step: parameters, triggers and options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from cilint.groovy.evaluation.measures import choice
from cilint.groovy.evaluation.texts import data_of, span_of, text_of
from cilint.groovy.evaluation.values import Collection, Either, Unknown, Value, is_map, words
from cilint.ir import placement
from cilint.ir.conditions import TRUE, Condition, all_of, negate
from cilint.ir.pipeline import Setting
from cilint.ir.source import Span
from cilint.ir.text import Text
from cilint.jenkins.parameters import declare_parameter
from cilint.jenkins.scripted.arguments import SYMBOL, Arguments, Handler, fields_of, kind_of

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

# Functions that only describe something for a step, wherever they are called.
SYMBOLS = words(
    """parameters string text booleanParam choice password file credentials run buildDiscarder logRotator
    arbitraryFileCache agent nonresumable
    disableConcurrentBuilds disableResume durabilityHint pipelineTriggers cron pollSCM upstream githubPush
    parameterizedCron issueCommentTrigger overrideIndexTriggers copyArtifactPermission rateLimitBuilds
    throttleJobProperty gitLabConnection githubProjectProperty preserveStashes usernamePassword
    usernameColonPassword sshUserPrivateKey certificate gitUsernamePassword containerTemplate envVar
    secretEnvVar hostPathVolume emptyDirVolume secretVolume configMapVolume persistentVolumeClaim configFile
    specific lastSuccessful developers requestor culprits scmGit modernSCM legacySCM"""
)
_GROUPS = {
    "parameters": "parameterDefinitions",
    "ParametersDefinitionProperty": "parameterDefinitions",
    "pipelineTriggers": "triggers",
    "PipelineTriggersJobProperty": "triggers",
}
_NAMES = {"BuildDiscarderProperty": "buildDiscarder", "TimerTrigger": "cron", "SCMTrigger": "pollSCM"}
_UNNAMED = {"cron": "spec", "pollSCM": "scmpoll_spec", "buildDiscarder": "strategy"}


class _Description(NamedTuple):
    fields: dict[str, Value]  # none if it is not known
    span: Span
    when: Condition


def _cases(value: Value, when: Condition) -> Iterator[tuple[Value, Condition]]:
    if isinstance(value, Either):
        yield from _cases(value.then, all_of(when, value.condition))
        yield from _cases(value.otherwise, all_of(when, negate(value.condition)))
    elif value is not None:
        yield value, when


def _descriptions(runtime: Runtime, items: Value, span: Span, when: Condition) -> Iterator[_Description]:
    """Each that the list may hold."""
    for case, chosen in _cases(items, when):
        if not isinstance(case, Collection) or is_map(case):
            yield _Description({}, case.span if isinstance(case, Unknown) else span, chosen)
            continue
        if runtime.contents(case).doubt:
            yield _Description({}, span, chosen)
        for entry in runtime.entries(case):
            for item, there in _cases(entry.value, all_of(chosen, entry.when)):
                yield _Description(fields_of(runtime, item), span_of(item, span), there)


def _setting(runtime: Runtime, described: _Description, otherwise: str) -> Setting:
    """A schedule that holds only under a condition is empty elsewhere."""
    span, kind = described.span, kind_of(described.fields)
    if not kind:
        return Setting(otherwise, Text.unknown(span), span)
    name = _NAMES.get(kind, kind)
    data: dict[str, placement.Value] = {}
    for key, value in described.fields.items():
        key = _UNNAMED.get(name, key) if key == "0" else key
        if key.endswith("spec") and described.when is not TRUE:
            data[key] = Text((choice(described.when, text_of(runtime, value, span).pieces, (), span),), span)
        elif key not in (SYMBOL, "$class"):
            data[key] = data_of(runtime, value, span)
    return Setting(name, data, span)


def _properties(runtime: Runtime, arguments: Arguments) -> Value:
    pipeline = runtime.pipeline
    for each in _descriptions(runtime, arguments.take("properties"), arguments.span, runtime.facts.route.condition):
        kind = kind_of(each.fields)
        if group := _GROUPS.get(kind):
            for fields, span, when in _descriptions(runtime, each.fields.get(group, each.fields.get("0")), *each[1:]):
                if group == "triggers":
                    pipeline.settings += (_setting(runtime, _Description(fields, span, when), group),)
                else:
                    declare_parameter(pipeline, {key: data_of(runtime, fields[key], span) for key in fields}, span)
        else:
            pipeline.settings += (_setting(runtime, each, "properties"),)
            may_be_a_helper = kind not in SYMBOLS and kind[:1].islower() and runtime.libraries.missing
            pipeline.parameters_known &= bool(kind) and not may_be_a_helper
    return None


STEPS: dict[str, Handler] = {"properties": _properties}
