import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.nodes import Simple
from cilint.shell.options import read_options

_MAY_SET_STATE = re.compile(r"\b(?:cd|pushd|export|activate|load|use|set|ulimit|umask)\b|(?:source|\.) |^\s*\w+=")
_ENVIRONMENT_FILE = r"activate$|(?:env|vars|profile|rc|enable)(?:\.sh|\.bash)?$"
_IN_DIRECTORY = "Use `dir()`, or put the commands in one step."
_IN_ENVIRONMENT = "Use `withEnv` or `environment`, or put the commands in one step."
_IN_EACH_STEP = "Put it in each step that needs it."


def _advice(command: Simple, alone: bool) -> str:
    """Empty unless all that the command does is to change its own shell for the commands that follow."""
    name, arguments = command.name, command.arguments
    if any(word.substitutions for word in command.own_words()) and not (alone and name == "export"):
        return ""
    if name in ("cd", "pushd"):
        goes_back = not arguments or re.fullmatch(r"[-./]+|\$.*", arguments[-1])
        return _IN_DIRECTORY if alone or not goes_back else ""
    if (name == "export" and arguments and arguments != ["-p"]) or (alone and not command.words):
        return _IN_ENVIRONMENT
    activates = (
        (name in ("source", ".") and arguments and re.search(_ENVIRONMENT_FILE if alone else "activate$", arguments[0]))
        or (name in ("conda", "mamba", "micromamba", "source") and arguments[:1] == ["activate"])
        or (name in ("module", "spack", "nvm") and arguments[:1] in (["load"], ["use"]))
        or (alone and name == "set" and read_options(arguments).changes and read_options(arguments).complete)
        or (alone and name in ("ulimit", "umask") and arguments and not arguments[-1].startswith("-"))
    )
    return _IN_EACH_STEP if activates else ""


def _in_posix(where: Located) -> Problem | None:
    script = where.script
    if not script.body or "trap" in script.calls or script.body[-1].background:
        return None
    statement = script.body[-1]
    last = statement.pipes[-1].commands[-1]
    if not isinstance(last, Simple) or statement.pipes[-1].bars or "||" in (mark.name for mark in statement.operators):
        return None
    alone = len(script.all_commands) == len(script.commands) and all(
        _advice(found, True)
        for top in script.body
        for pipe in top.pipes
        for found in pipe.commands
        if isinstance(found, Simple)
    )
    if not (advice := _advice(last, alone)):
        return None
    what = f"`{last.name}`" if last.words else "assignment"
    message = f"Each step runs in a new shell, so this {what} has no effect on the steps after it. {advice}"
    return Problem(
        message,
        where.span_of(last.start, last.words[0].end if last.words else last.start + len(last.assignments[0].name)),
    )


@rule("shell-state-lost", Family.DATAFLOW)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for where in inventory.steps:
        is_last = where.site.order >= inventory.steps[-1].site.order
        if where.step.capture or is_last or not _MAY_SET_STATE.search(where.text):
            continue
        if where.is_posix and (problem := _in_posix(where)):
            yield problem
        elif where.dialect is Dialect.BATCH and (
            found := re.fullmatch(r"(?i)\s*(cd |set \w+=)[^\n&|]*\s*", where.text)
        ):
            advice = _IN_DIRECTORY if found[1].lower() == "cd " else _IN_ENVIRONMENT
            message = f"Each step runs in a new cmd.exe, so this has no effect on the steps after it. {advice}"
            yield Problem(message, where.span_of(*found.span(1)))
