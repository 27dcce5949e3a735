import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import counts
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.formatters import formats
from cilint.shell.nodes import Word
from cilint.shell.purposes import Purpose, label, plain_name, purpose, purpose_of_name
from cilint.shell.script import parse
from cilint.shell.wrappers import launched

_WRAPPER = re.compile(r"-exec|compose\b|\bscript +-|sbatch")
_ASKS_LATER = r"docker (?:wait|inspect)|squeue|sacct|scontrol"
_COMPOSE_PASSES_ON = ("--exit-code-from", "--abort-on-container-failure", "-d", "--detach", "--wait", "--no-start", "$")


def _find(words: tuple[Word, ...]) -> tuple[Word, str] | None:
    values = [word.value for word in words]
    start = next((index for index, value in enumerate(values) if value in ("-exec", "-execdir")), 0)
    inner = values[start + 1 : -1]
    if not start or values[-1] != ";" or not inner or formats(inner):
        return None
    if not purpose(inner).is_work or purpose(inner) is Purpose.SCRIPT:
        return None
    return words[start], (
        f"`find` succeeds even if {label(inner)} fails, when `-exec` ends with `;`. "
        "End it with `{} +`, or pipe the names to `xargs`."
    )


def _compose(words: tuple[Word, ...]) -> tuple[Word, str] | None:
    values = [word.value for word in words]
    if "up" not in values or (plain_name(values[0]) != "docker-compose" and "compose" not in values[:2]):
        return None
    up = values.index("up")
    if any(re.search(r"\bprod(?:uction)?\b", value) for value in values[:up]):
        return None  # services that are meant to stay up have no verdict to pass on
    if any(value.startswith(_COMPOSE_PASSES_ON) or re.fullmatch(r"-\w*d\w*", value) for value in values[up:]):
        return None
    effect = "succeeds whatever its containers exit with"
    if "--abort-on-container-exit" in values:
        effect = "has the status of whichever container stops first, which need not be the one that tests"
    return words[up], f"`compose up` {effect}. Add `--exit-code-from SERVICE`."


def _script(words: tuple[Word, ...]) -> tuple[Word, str] | None:
    values = [word.value for word in words]
    at = next((index for index, value in enumerate(values[:-1]) if re.fullmatch(r"-\w*c|--command", value)), 0)
    if not at or any(re.fullmatch(r"-\w*e\w*|--return", value) for value in values):
        return None
    message = "`script` succeeds even if its command fails. Add `-e` to pass the status on."
    return (words[0], message) if parse(values[at + 1]).does_work else None


def _sbatch(words: tuple[Word, ...]) -> tuple[Word, str] | None:
    named = purpose_of_name(words[-1].value.rpartition("/")[2])
    if not named or not named.is_verdict or any(word.value.startswith(("--wait", "-W", "$")) for word in words):
        return None
    return words[0], "`sbatch` succeeds as soon as the job is queued, whatever becomes of it. Add `--wait`."


_WRAPPERS = {
    "sbatch": _sbatch,
    "find": _find,
    "docker": _compose,
    "docker-compose": _compose,
    "podman": _compose,
    "script": _script,
}


@rule("wrapper-hides-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    scripts = context.analysis(inventory_of).all
    for where in scripts:
        if not (where.is_posix and counts(where) and _WRAPPER.search(where.text)):
            continue
        if any(re.search(_ASKS_LATER, other.text) for other in scripts if other.site.order >= where.site.order):
            continue
        for ran in where.ran:
            words = ran.command.words[launched(ran.command.values).position :]
            judge = _WRAPPERS.get(plain_name(words[0].value)) if words and ran.fate.cause is Cause.FAILS else None
            if judge and not ran.pipe.bars and not ran.captured and (found := judge(words)):
                yield Problem(found[1], where.span_of(found[0].start, found[0].end), where.callers)
