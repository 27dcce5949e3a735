"""The commands that enter a block: its variables, credentials, tools and agents."""

import re

from cilint.ir import steps as ir
from cilint.ir.describe import quote_code
from cilint.ir.gpus import is_device_list
from cilint.ir.placement import Value
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Literal, Text
from cilint.jenkins.parameters import literal_of
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.names import is_name, upper_snake
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.actions import tool_home
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.values import Values
from cilint.migrations.to_gitlab.survey import plugin_arguments, plugin_name, references

# By its role in a binding: what ends the name of a credential's variable, and what that holds.
_ROLES = {
    "usernameVariable": ("_USR", "user name"),
    "passwordVariable": ("_PSW", "password"),
    "passphraseVariable": ("_PSW", "passphrase"),
    "keyFileVariable": ("", "private key"),
    "keystoreVariable": ("", "key store"),
    "variable": ("", "value"),
}


def export(name: str, value: Text, values: Values) -> Code:
    if not is_name(name):
        raise UntranslatableError(f"{quote_code(name)} cannot be the name of a shell variable")
    return [*values.assignment(name, value, "export "), *unset_if_empty(name, value)]


def unset_if_empty(name: str, value: Text | None) -> Code:
    """Jenkins drops an empty variable, which matters for a list of devices."""
    is_filled = value and any(isinstance(piece, Literal) and piece.text for piece in value.pieces)
    return [code.safe(f'[ -n "${name}" ] || unset {name}')] if is_device_list(name) and not is_filled else []


def enter_environment(step: ir.WithEnvironment, values: Values) -> Code:
    """A value that reads a variable comes before the one that changes it, since Jenkins sets them all at once."""
    read = {reference.name for value in step.variables.values() for reference in references(value)}
    items: Code = []
    for name, value in sorted(step.variables.items(), key=lambda item: item[0] in read):
        written = (
            export(name, value, values) if value.literal != "" or not is_name(name) else [code.safe(f"unset {name}")]
        )
        items += [*values.take_prelude(), *written]
        values.job.account.exact(Subject.VARIABLE, value.span)
    return items


def secret(identifier: Value, role: str, values: Values, span: Span, is_file: bool = False) -> str:
    """An expansion for one part of a credential, which fails if nobody has created it."""
    known = literal_of(identifier)
    match identifier.key if isinstance(identifier, Text) else ():
        case (Reference(kind=Kind.VARIABLE, name=variable, transforms=()),) if (
            variable not in values.job.names.environment
        ):
            known = f"${variable}"  # the site names it once for all runs
    if known is None:
        raise UntranslatableError("the credential's id is computed")
    ending, holds = _ROLES.get(role) or (f"_{upper_snake(role.removesuffix('Variable'))}", role)
    name = values.job.names.credential(known, ending)
    kind = "file" if is_file or role in ("keyFileVariable", "keystoreVariable") else "masked"
    note = f"Create the {kind} CI/CD variable `{name}` with the {holds} of the credential `{known}`."
    values.job.account.setup(Subject.SECRET, span, note)
    values.job.read.add(name)
    return f"${{{name}{'' if role == 'passphraseVariable' else ':?'}}}"


def enter_credentials(step: ir.WithCredentials, values: Values) -> Code:
    bound = (item for credential in step.credentials for item in bound_values(credential, values).items())
    return [code.line(f'export {name}="{value}"') for name, value in bound]


def bound_values(credential: ir.Credential, values: Values) -> dict[str, str]:
    if not credential.variables or not all(map(is_name, credential.variables.values())):
        raise UntranslatableError(f"cilint does not know what the binding `{credential.kind}` provides")

    def part(role: str) -> str:
        return secret(credential.identifier, role, values, credential.span, "file" in credential.kind.lower())

    is_pair = "colon" in credential.kind.lower() or (not credential.kind and len(credential.variables) > 1)
    return {
        name: f"{part('usernameVariable')}:{part('passwordVariable')}" if is_pair and role == "variable" else part(role)
        for role, name in credential.variables.items()
    }


def log_in(url: Value, identifier: Value, values: Values, span: Span) -> Code:
    """Logs in to a registry, for this shell alone."""
    if identifier is None or literal_of(identifier) == "":
        return []
    user, password = (secret(identifier, role, values, span) for role in ("usernameVariable", "passwordVariable"))
    registry = f" {values.word(url)}" if isinstance(url, Text) and url.shown else ""
    return [
        code.safe('export DOCKER_CONFIG="$(mktemp -d)"'),
        code.safe("""trap 'rm -rf "$DOCKER_CONFIG"' EXIT"""),
        code.line(f'printf %s "{password}" | docker login --username "{user}" --password-stdin{registry}'),
    ]


def enter_wrapper(step: ir.Wrapper, values: Values) -> tuple[Code, bool]:
    """The commands, and whether they need a shell of their own even at the end of a job."""
    name, arguments = plugin_name(step), plugin_arguments(step)
    if (variables := wrapper_variables(step, values)) is not None:
        return [code.line(f'export {variable}="{value}"') for variable, value in variables.items()], False
    if name == "sshagent":
        listed = arguments.get("credentials")
        keys = [
            secret(each, "keyFileVariable", values, step.span)
            for each in (listed if isinstance(listed, list) else [listed])
        ]
        start = [code.line('eval "$(ssh-agent -s)"'), code.safe("trap 'ssh-agent -k' EXIT")]
        return [*start, *(code.line(f'ssh-add - <"{key}"') for key in keys)], True
    if name == "withDockerRegistry":
        registry = arguments.get("registry")
        described = registry if isinstance(registry, dict) else arguments
        items = log_in(described.get("url"), described.get("credentialsId"), values, step.span)
        return items, bool(items)
    if name == "configFileProvider":
        return _managed_files(step, values), False
    raise UntranslatableError(f"GitLab has nothing like the block `{name}`")


def wrapper_variables(step: ir.Wrapper, values: Values) -> dict[str, str] | None:
    """For a block that does no more than set variables: each of them, as it stands between double quotes."""
    name, arguments, account = plugin_name(step), plugin_arguments(step), values.job.account
    if name == "tools":
        return _tools(arguments, values, step.span)
    if name in ("withMaven", "withAnt", "withGradle", "nodejs") and not any(
        re.search("onfig|Opts|Repo", key) for key in arguments
    ):
        kinds = {"maven": "maven", "jdk": "jdk", "installation": "ant", "nodeJSInstallationName": "nodejs"}
        if name == "withMaven":
            account.approximate(
                Subject.SETTING, step.span, "Only the tools of `withMaven` are kept; its reports and archives are not."
            )
        return _tools({kinds[key]: tool for key, tool in arguments.items() if key in kinds}, values, step.span)
    if name == "withSonarQubeEnv":
        account.setup(
            Subject.SECRET, step.span, "Create the CI/CD variables `SONAR_HOST_URL` and, masked, `SONAR_TOKEN`."
        )
        return {"SONAR_HOST_URL": "${SONAR_HOST_URL:?}", "SONAR_AUTH_TOKEN": "${SONAR_TOKEN:?}"}
    if name.lower() in ("xvnc", "xvfb"):
        account.setup(
            Subject.SETTING, step.span, "Run an X server on the runner, and set the variable `DISPLAY` to it."
        )
        return {"DISPLAY": "${DISPLAY:?}"}
    if name == "withKubeConfig" and arguments.keys() == {"credentialsId"}:
        return {"KUBECONFIG": secret(arguments["credentialsId"], "variable", values, step.span, is_file=True)}
    if name == "cache":
        account.approximate(
            Subject.SETTING, step.span, "The job starts without its `cache`; add GitLab's keyword of that name."
        )
        return {}
    if name == "throttle":
        account.setup(
            Subject.SETTING, step.span, "Limit how many throttled jobs run at once with the runner's `limit`."
        )
        return {}
    return {} if name in table("steps")["server-settings"] else None


def _tools(tools: dict[str, Value], values: Values, span: Span) -> dict[str, str]:
    homes = {kind: tool_home(name, values, span) for kind, name in tools.items()}
    known = table("steps")["tool-homes"]
    path = {"PATH": "".join(f"{home}/bin:" for home in reversed(homes.values())) + "$PATH"} if homes else {}
    return {known[kind]: home for kind, home in homes.items() if kind in known} | path


def _managed_files(step: ir.Wrapper, values: Values) -> Code:
    listed = step.arguments.get("managedFiles")
    items = []
    for described in listed if isinstance(listed, list) else [None]:
        identifier = literal_of(described.get("fileId")) if isinstance(described, dict) else None
        if not isinstance(described, dict) or identifier is None or described.get("replaceTokens"):
            raise UntranslatableError("its files are computed")
        name = upper_snake(identifier)
        values.job.account.setup(
            Subject.SECRET, step.span, f"Create the file CI/CD variable `{name}` with the managed file `{identifier}`."
        )
        if is_name(variable := literal_of(described.get("variable")) or ""):
            items.append(code.line(f'export {variable}="${{{name}:?}}"'))
        if isinstance(target := described.get("targetLocation"), Text):
            items.append(code.command(f'cp "${{{name}:?}}" {values.word(target)}'))
    return items
