"""The `properties` step: parameters, triggers and options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cilint.groovy.evaluation.texts import data_of, span_of
from cilint.groovy.evaluation.values import Collection, Unknown, Value, is_map, leaves, words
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


def _descriptions(runtime: Runtime, items: Value, span: Span) -> Iterator[tuple[dict[str, Value], Span]]:
    """Each that the list may hold. One that is not known has no fields."""
    for case in leaves(items):
        is_list = isinstance(case, Collection) and not is_map(case)
        if not isinstance(case, Collection) or not is_list or runtime.contents(case).doubt:
            yield {}, case.span if isinstance(case, Unknown) else span
        for entry in runtime.entries(case) if isinstance(case, Collection) and is_list else ():
            for leaf in leaves(entry.value):
                if leaf is not None:
                    yield fields_of(runtime, leaf), span_of(leaf, span)


def _properties(runtime: Runtime, arguments: Arguments) -> Value:
    pipeline = runtime.pipeline
    for fields, span in _descriptions(runtime, arguments.take("properties"), arguments.span):
        kind = kind_of(fields)
        group = _GROUPS.get(kind)
        for inner, place in (
            _descriptions(runtime, fields.get(group, fields.get("0")), span) if group else [(fields, span)]
        ):
            data = {name: data_of(runtime, value, place) for name, value in inner.items()}
            name = _NAMES.get(kind_of(inner), kind_of(inner))
            if group == "parameterDefinitions":
                declare_parameter(pipeline, data, place)
            elif name:
                named = {_UNNAMED.get(name, key) if key == "0" else key: each for key, each in data.items()}
                pipeline.settings += (
                    Setting(name, {key: named[key] for key in named if key not in (SYMBOL, "$class")}, place),
                )
            else:
                pipeline.settings += (Setting(group or "properties", Text.unknown(place), place),)
            if not group and (not name or (name not in SYMBOLS and name[0].islower() and runtime.libraries.missing)):
                pipeline.parameters_known = False
    return None


STEPS: dict[str, Handler] = {"properties": _properties}
