import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.splices import leave_to_the_shell, splices
from cilint.analysis.sites import sites_of
from cilint.ir import steps as ir
from cilint.ir.problems import Problem, Severity
from cilint.ir.references import Kind
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_USER_NAME = r"(?i)(?:usr|user_?(?:name)?|login)$"
_PATHS = ("keyFileVariable", "keystoreVariable")  # these hold the name of a temporary file, and not its content


@rule("secret-interpolated", Family.SECURITY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    passwords = {name for name, parameter in pipeline.parameters.items() if parameter.type == "password"}
    paths = {
        variable
        for step, _ in context.analysis(sites_of).of(ir.WithCredentials)
        for credential in step.credentials
        for role, variable in credential.variables.items()
        if credential.kind == "file" or role in _PATHS
    }
    for splice in splices(context.analysis(inventory_of)):
        kind, name, _ = splice.hole.reference
        if kind is Kind.SECRET or (kind is Kind.PARAMETER and name in passwords):
            yield Problem(
                f"Groovy writes the value of the credential `{name}` into the script, which is saved on the agent "
                "and parsed as code. Escape the `$` or use single quotes, so that the shell reads the variable.",
                splice.hole.span,
                splice.step_note,
                fix=leave_to_the_shell(pipeline, splice),
                severity=Severity.INFO if name in paths or re.search(_USER_NAME, name) else None,
            )
