import re
from collections.abc import Iterator

from cilint.analysis.scripts.edits import turn_on_pipefail
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located, Origin
from cilint.analysis.scripts.losses import Loss, by_piece, lost
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Related, Severity
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.handling import handling_of
from cilint.shell.nodes import Pipe, Simple
from cilint.shell.purposes import Purpose, label, purpose

_SYSTEM_FOLDERS = ("/etc/", "/usr/", "/sys/", "/proc/", "/dev/")
_PASS_ON = ("tee", "cat", "ts")
_SHOWS_FAILURES = r"^-.*v|(?i:^[^-].*\|.*(?:fail|error)|(?:fail|error).*\|)"  # of a `grep` that only trims the output
_JUDGES = ("grep", "egrep", "fgrep", "diff", "cmp", "FileCheck", "jq", "xargs", "sh", "bash", "read")


def _pipe(loss: Loss) -> Pipe:
    """The one that loses the failure, which may be around the command's function or group."""
    return loss.where.script.pipe_at[loss.ran.fate.start]


def _readers(loss: Loss) -> list[list[str]]:
    """The commands that the output goes through, without `sudo`."""
    after = (command for command in _pipe(loss).commands if command.start > loss.ran.fate.start)
    found = (command.values if isinstance(command, Simple) else ["read"] for command in after)
    return [words[words[:1] == ["sudo"] :] or [""] for words in found]


def _matters(loss: Loss) -> bool:
    readers = _readers(loss)
    is_value = loss.ran.captured or bool(loss.where.step.capture and not loss.where.step.capture.status)
    if all(words[0] in _PASS_ON for words in readers):
        # A program that cilint does not know is taken for work if its output is kept, outside the system's folders.
        logged = readers[0][0] == "tee" and not any(word.startswith(_SYSTEM_FOLDERS) for word in readers[0])
        is_unnamed_work = loss.purpose is Purpose.OTHER and logged
        is_script = loss.purpose is Purpose.REPORT and "/" in loss.ran.words[0]
        return loss.purpose.is_work or ((is_unnamed_work or is_script) and not is_value)
    measures = loss.purpose in (Purpose.TEST, Purpose.BENCHMARK)
    if (is_value and not measures) or not loss.purpose.is_work or loss.is_inspected_later:
        return False
    # What reads the output may be the real check, as in `./app --selftest | grep PASSED`.
    for words in readers:
        filters = words[0].endswith("grep") and any(re.search(_SHOWS_FAILURES, word) for word in words)
        if (words[0] in _JUDGES and not filters) or any("exit" in word or "PIPESTATUS" in word for word in words):
            return False
    return loss.purpose is not Purpose.SCRIPT or all(purpose(words) is Purpose.PROBE for words in readers)


def _log_is_judged(loss: Loss) -> bool:
    """Whether the script goes on to fail by what `tee` saved, which catches the failures that print something."""
    files = [word for words in _readers(loss) if words[0] == "tee" for word in words[1:] if not word.startswith("-")]
    return loss.is_inspected_later and any(loss.where.text.find(name, _pipe(loss).end) >= 0 for name in files)


def _why(where: Located, offset: int) -> tuple[str, tuple[Related, ...]]:
    switches = re.compile(r"\+\w*o +pipefail").finditer(where.text, 0, offset) if "pipefail" in where.text else ()
    for switch in list(switches)[-1:]:
        return "pipefail has been turned off", (Related(where.span_of(*switch.span()), "It is turned off here."),)
    if where.origin is not Origin.STEP:
        return "a child shell does not inherit pipefail", ()
    return "the script does not set pipefail" if where.shebang else "Jenkins' `sh` has no pipefail", ()


@rule("pipe-hides-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    losses = [group[0] for group in by_piece(filter(_matters, lost(context.analysis(inventory_of), Cause.PIPE)))]
    by_script: dict[Located, list[Loss]] = {}
    for loss in losses:
        by_script.setdefault(loss.where, []).append(loss)
    for loss in losses:
        first = by_script[loss.where][0]
        is_file = loss.where.origin is Origin.FILE  # one line mends all its pipes, so it is reported once
        if is_file and loss is not first:
            continue
        others = by_script[loss.where][1:] if is_file else []
        where, last = loss.where, _pipe(loss).commands[-1]
        reader = label(last.values[:1]) if isinstance(last, Simple) and last.words else "the last command"
        reason, related = _why(where, loss.ran.fate.start)
        advice = "Run it under bash with `set -o pipefail`."
        if handling_of(where.script).reads("PIPESTATUS", last.end, len(where.text)):
            advice = "Read its own element of `PIPESTATUS` in the very next command, or set pipefail."
        yield Problem(
            f"A failure of {loss.label} is hidden: the pipe takes the status of {reader}, and {reason}. {advice}",
            loss.span,
            (
                *related,
                *where.callers,
                *(Related(other.span, "This pipe hides a failure too.") for other in others),
            ),
            turn_on_pipefail(where, _pipe(first).start),
            Severity.INFO if _log_is_judged(loss) else None,
        )
