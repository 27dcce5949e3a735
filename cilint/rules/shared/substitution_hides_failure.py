import re
from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, insert_after, replace
from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.losses import Loss, by_piece, lost
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Fix, Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.fates import Cause
from cilint.shell.handling import handling_of
from cilint.shell.nodes import Simple
from cilint.shell.purposes import Purpose, plain_name
from cilint.shell.script import lasting_assignments

# Questions to the checkout or the toolchain, which a job that got this far can answer.
_ANSWERED = re.compile(
    r"git (?:-\S+ )*(?:rev-parse|log|show|rev-list|branch|config|status|diff|ls-files)\b|go env|brew --prefix|cat /"
    r"|(?:xcrun|sysctl|arch|base64|md5sum|sha\d+sum|cygpath|shuf|bc|lsb_release|tty|uuidgen|openssl rand|cd|eval)\b"
)


def _may_fail(loss: Loss) -> bool:
    words = loss.ran.words
    name = plain_name(words[0])
    # A revision other than the one checked out may be missing, as it often is in a shallow clone.
    looks_up = words[:2] == ("git", "rev-parse") and any(re.match(r"origin/|--verify", word) for word in words)
    if (_ANSWERED.match(" ".join((name, *words[1:]))) and not looks_up) or name.startswith("$"):
        return False
    if any(isinstance(command, Simple) and command.name == "grep" for command in loss.ran.pipe.commands):
        return False  # finding nothing may be a fine answer
    if loss.ran.pipe.commands[0] is not loss.ran.command and loss.ran.pipe.bars:
        return False
    reads_a_file = name in ("cat", "jq", "yq") and len(words) > 1
    is_tool = loss.purpose is not Purpose.PROBE or words[-1].startswith(("print", "get")) or "/" in words[0]
    return reads_a_file or is_tool or name in ("make", "python", "mvn", "npm", "bash", "sh", "poetry")


def _is_checked(loss: Loss, declaration: Simple) -> bool:
    tested = handling_of(loss.where.script).last_tests
    return any(tested.get(found.name, 0) > declaration.end for found in lasting_assignments(declaration))


def _split(loss: Loss, declaration: Simple) -> Fix | None:
    where, assigned = loss.where, lasting_assignments(declaration)
    alone = declaration in where.script.lone_commands
    if len(declaration.words) != 2 or not assigned or not alone or declaration.redirects or declaration.assignments:
        return None
    keyword, name, word = declaration.words[0], assigned[0].name, assigned[0].word
    title = f"Assign `{name}` apart from the `{keyword.value}`"
    if keyword.value in ("export", "readonly"):
        after = insert_after(where, word.end, f"; {keyword.value} {name}")
        return fix(title, replace(where, keyword.start, word.start, ""), after)
    return fix(title, insert_after(where, keyword.end, f" {name};"))


@rule("substitution-hides-failure", Family.MASKED_EXIT)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for loss, *_ in by_piece(filter(_may_fail, lost(inventory, Cause.DECLARATION))):
        outer = loss.where.script.command_at[loss.ran.fate.start]
        # In `export $(tool)` the output names the variables, and there is no other way to write it.
        if any("=" in word.value.partition("$")[0] for word in outer.words) and not _is_checked(loss, outer):
            yield Problem(
                f"`{outer.name}` succeeds even if {loss.label} fails, so the script carries on with an empty value. "
                f"Assign the variable in a command of its own, apart from the `{outer.name}`.",
                loss.where.span_of(outer.words[0].start, outer.words[0].end),
                loss.where.callers,
                _split(loss, outer),
            )
    for loss in lost(inventory, Cause.ARGUMENT):
        if loss.purpose is Purpose.TEST and loss.where.text.startswith(("echo", "printf"), loss.ran.fate.start):
            yield Problem(
                f"A failure of {loss.label} is hidden, since only the status of the command around it counts. "
                "Run it on its own, or assign its output to a variable first.",
                loss.command_span,
                loss.where.callers,
            )
