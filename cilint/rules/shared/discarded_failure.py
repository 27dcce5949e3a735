import re
from collections.abc import Iterator
from functools import lru_cache

from cilint.analysis.scripts.inventory import Inventory, inventory_of
from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.scripts.losses import Loss, by_piece, is_judged_by_results, is_reported, lost, notes
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.handling import writes_file
from cilint.shell.purposes import Purpose, plain_name, purpose_of_name
from cilint.shell.wrappers import launched

_ADVICE = "Let it fail, or keep its status and exit with that at the end."
_MESSAGES = {
    Cause.HANDLER: "This turns a failure of {} into success, and nothing later checks the result.",
    Cause.SET_PLUS_E: "After `set +e` the script carries on when {} fails, and nothing reads its status.",
    Cause.TRAP: "This trap ends the script with status 0 even when {} fails.",
}
_REWRITES = frozenset(("--fix", "-i", "--write", "-w", "--auto-correct", "--exit-zero"))


@lru_cache(maxsize=1)
def _last_strict_runs(where: Located) -> dict[tuple[str, ...], int]:
    return {_program(ran.words): ran.command.start for ran in where.ran if not ran.fate.is_lost}


def _program(words: tuple[str, ...]) -> tuple[str, ...]:
    """The program and its first operand, so that `pytest --last-failed` repeats `pytest -x`."""
    return tuple(plain_name(word) for word in words if not word.startswith("-"))[:2]


def _is_tried_again(loss: Loss) -> bool:
    """Whether the same program also runs with its status in force: after a first attempt, or with stricter checks."""
    strict = _last_strict_runs(loss.where).get(_program(loss.ran.words), -1)
    return strict > loss.ran.command.start or (strict >= 0 and loss.purpose is Purpose.LINT)


def _matters(inventory: Inventory, loss: Loss) -> bool:
    if not loss.purpose.is_work or loss.purpose in (Purpose.SCRIPT, Purpose.INSTALL) or loss.ran.captured:
        return False
    if loss.ran.words[0] == "git" and loss.purpose is Purpose.LINT and not loss.span.text.startswith("||"):
        return False  # `if git diff --exit-code` may only ask whether there is something to say
    capture = loss.where.step.capture
    if (capture and not capture.status) or loss.where.site.clauses:
        return False
    makes_a_report = loss.purpose is Purpose.LINT and (
        writes_file(loss.ran.command) or not _REWRITES.isdisjoint(loss.ran.words)
    )
    return not (makes_a_report or _is_tried_again(loss) or is_judged_by_results(inventory, loss))


def _looks_optional(loss: Loss) -> bool:
    """Whoever lets these fail has mostly decided that the job may pass without them."""
    words = loss.ran.words[launched(loss.ran.words).position :]
    if loss.purpose is Purpose.DEPLOY or re.search(r"flaky|unstable|experimental|failing", " ".join(words[1:])):
        return True
    is_some_task = words[0] in ("make", "rake", "just", "npm", "yarn") and re.match(r"[a-z]", words[-1])
    is_unnamed = bool(is_some_task and len(words) > 1 and not purpose_of_name(words[-1]))
    return not loss.purpose.is_verdict and (loss.where.origin is Origin.FILE or is_unnamed)


@rule("discarded-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for losses in by_piece(loss for loss in lost(inventory, *_MESSAGES) if _matters(inventory, loss)):
        loss = losses[0]
        cause = loss.ran.fate.cause
        yield Problem(
            f"{_MESSAGES[cause].format(loss.label)} {_ADVICE}",
            loss.span,
            loss.where.callers if cause is Cause.HANDLER else notes(losses),
            severity=Severity.INFO if _looks_optional(loss) or is_reported(inventory, loss) else None,
        )
