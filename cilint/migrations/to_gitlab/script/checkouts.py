"""The `checkout` and `git` steps."""

import re

from cilint.ir import steps as ir
from cilint.ir.placement import Value
from cilint.ir.references import Kind, Reference
from cilint.ir.text import Text
from cilint.jenkins.parameters import literal_of
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import Account, UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.values import Values

# Extensions that only tune how the files are fetched, or tidy up first.
_HARMLESS = re.compile(
    r"(?i)clone|clean|wipe|prune|checkoutOption|localBranch|changelog|author|ignoreNotify|poll|restriction|exclusion"
)


def _is_own(value: Value) -> bool:
    return (
        isinstance(value, Text)
        and value.literal is None
        and bool(re.fullmatch(r"scm(\.[\w.\[\]()]+)?", next(value.holes()).reference.name))
    )


def _described(step: ir.Action) -> dict[str, Value]:
    scm = step.arguments.get("scm", step.arguments.get("0"))
    return scm if isinstance(scm, dict) else step.arguments


def _kind(value: Value) -> str:
    return (literal_of(value.get("$class") or value.get("$symbol")) or "") if isinstance(value, dict) else ""


def _extensions(step: ir.Action) -> list[Value]:
    listed = _described(step).get("extensions") or []
    listed = listed if isinstance(listed, list) else [listed]
    return [each for each in listed if not _is_own(each) and not _HARMLESS.search(_kind(each))]


def _is_of_this_commit(step: ir.Action) -> bool:
    described = _described(step)
    if _is_own(described.get("scm", described.get("0"))):
        return True
    remotes, branches = described.get("userRemoteConfigs"), described.get("branches")
    return all(map(_is_own, (_only(remotes, "url") or remotes, _only(branches, "name") or branches)))


def is_plain_checkout(step: ir.Step) -> bool:
    """Whether the step does just what a runner does before the script."""
    return (
        isinstance(step, ir.Action)
        and step.name == "checkout"
        and _is_of_this_commit(step)
        and is_simple_checkout(step)
    )


def _only(value: Value, key: str) -> Value:
    return value[0].get(key) if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else None


def is_simple_checkout(step: ir.Action) -> bool:
    return not _extensions(step) and not (step.capture and step.capture.read)


def source_of(step: ir.Action, account: Account) -> tuple[Text, Text]:
    """The address and the revision."""
    if _is_of_this_commit(step):
        own, commit = Reference(Kind.SECRET, "CI_REPOSITORY_URL"), Reference(Kind.VARIABLE, "GIT_COMMIT")
        return Text.hole(own, step.span), Text.hole(commit, step.span)
    described = _described(step)
    if step.name == "git":
        url, secret = described.get("url"), described.get("credentialsId")
        branch: Value = described.get("branch") or Text.of("master", step.span)
    else:
        remotes = described.get("userRemoteConfigs")
        url, secret, branch = (
            _only(remotes, "url"),
            _only(remotes, "credentialsId"),
            _only(described.get("branches"), "name"),
        )
        if _kind(described).rpartition(".")[2] not in ("GitSCM", "scmGit") or _only(remotes, "refspec"):
            url = None
    if not isinstance(url, Text) or not isinstance(branch, Text):
        raise UntranslatableError("it is not a checkout of one revision of one Git repository")
    prefix = re.match(r"\*/|(?:refs/remotes/|remotes/)?origin/|", branch.shown)
    branch = branch.slice(prefix.end() if prefix else 0, len(branch.shown))
    if "*" in branch.shown:
        raise UntranslatableError("Jenkins chooses among the branches that match a pattern")
    if isinstance(secret, Text) and secret.shown:
        note = f"Give the runner access to {url.shown}, which Jenkins had through the credential `{secret.shown}`."
        account.setup(Subject.SECRET, step.span, note)
    return url, branch


def write_checkout(step: ir.Action, values: Values) -> Code:
    url, revision = map(values.word, source_of(step, values.job.account))
    items = [code.command(values.job.call("git_checkout", url, revision, *[revision] * (step.name == "git")))]
    folder = None
    for extension in _extensions(step):
        kind = _kind(extension)
        if not isinstance(extension, dict) or not kind:
            raise UntranslatableError("its extensions are computed")
        if kind in ("SubmoduleOption", "submodule"):
            if not extension.get("disableSubmodules"):
                items.append(
                    code.command(
                        "git submodule update --init" + " --recursive" * bool(extension.get("recursiveSubmodules"))
                    )
                )
        elif kind in ("GitLFSPull", "lfs"):
            items.append(code.command("git lfs pull"))
        elif isinstance(target := extension.get("relativeTargetDir"), Text):
            folder = values.word(target)
        else:
            raise UntranslatableError(f"cilint has no form of the checkout extension `{kind}`")
    return [code.subshell([code.command(f"mkdir -p {folder}"), code.line(f"cd {folder}"), *items])] if folder else items
