"""Which environment variables a script may find set."""

import re

from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline
from cilint.project.project import Project

_EVERYWHERE = """PATH HOME USER PWD SHELL LANG TMPDIR HOSTNAME WORKSPACE BRANCH_NAME TAG_NAME JOB_NAME NODE_NAME
    BUILD_NUMBER BUILD_ID BUILD_TAG BUILD_URL GIT_COMMIT GIT_BRANCH GIT_URL JAVA_HOME LD_LIBRARY_PATH PYTHONPATH"""
# Spelt out somewhere in the files, in a form that may reach the environment through code that was not followed.
_MAY_BE_SET = r"""\benv\.(\w+) *=[^=]|["'](\w+)=|(?i:variable|name) *: *["'](\w+)["']|\benv\[["'](\w+)"""


def environment_names(pipeline: Pipeline, _project: Project) -> set[str]:
    """For `Context.analysis`: all that the pipeline sets anywhere, in upper case since Jenkins ignores case."""
    names = {*_EVERYWHERE.split(), *pipeline.parameters, *pipeline.variables}
    for step, _ in ir.walk((*pipeline.flow, *pipeline.unreached)):
        if isinstance(step, ir.WithEnvironment):
            names.update(step.variables)
        elif isinstance(step, ir.Assign) and step.environment:
            names.add(step.name)
        elif isinstance(step, ir.Stage):
            names.update(step.axes)
        elif isinstance(step, ir.WithCredentials):
            names.update(name for credential in step.credentials for name in credential.variables.values())
    for source in pipeline.sources:
        names.update(found[found.lastindex or 0] for found in re.finditer(_MAY_BE_SET, source.text))
    return {name.upper() for name in names}
