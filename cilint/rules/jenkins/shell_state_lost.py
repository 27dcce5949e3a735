import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located
from cilint.analysis.scripts.variables import environment_names
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.ir.steps import Dialect
from cilint.rules.rule import Context, Family, rule
from cilint.shell.nodes import Simple
from cilint.shell.options import read_options
from cilint.shell.script import lasting_assignments

_MAY_SET_STATE = re.compile(
    r"\s*(?:(?:cd|pushd|export|source|\.|\w*(?:conda|mamba)|module|spack|nvm|set|ulimit|umask)\s|\w+=)"
)
_EXPORT = re.compile(r"export +(\w+)=")
_READ = re.compile(r"\$\{?(\w+)")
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


def _last_command(text: str) -> str:
    text = text.strip().rstrip(";")
    return text[max(text.rfind("\n"), text.rfind("&"), text.rfind(";")) + 1 :]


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
    shared = where.argument and where.argument.slice(last.start, last.end).pieces[0].via
    if not alone and (shared or last.name == "export"):
        return None  # the end of a text that other steps continue, or left to the search for readers
    what = f"`{last.name}`" if last.words else "assignment"
    message = f"Each step runs in a new shell, so this {what} has no effect on the steps after it. {advice}"
    return Problem(
        message,
        where.span_of(last.start, last.words[0].end if last.words else last.start + len(last.assignments[0].name)),
    )


def _export_of(where: Located, name: str) -> Span | None:
    """Where the script exports a new value for the name, rather than one that it was given."""
    script = where.script
    for command in script.commands:
        for assigned, _, word in lasting_assignments(command) if command.name == "export" else ():
            if assigned == name and not any(read.name == name and read.start < word.end for read in script.reads):
                return where.span_of(word.start, word.start + len(name))
    return None


def _unset_reads(context: Context[Pipeline], steps: list[Located]) -> Iterator[Problem]:
    """Variables that one step exports, and a later one reads although nothing sets them for it."""
    exporters: dict[str, Located] = {}
    for where in steps:
        text = where.text if where.is_posix else ""
        names = (
            {name for name in _READ.findall(text) if name in exporters and f"{name}=" not in text} if exporters else ()
        )
        if names and {"source", ".", "eval"}.isdisjoint(where.script.calls) and not where.is_inside_unknown_code:
            script, spliced = where.script, {offset for offset, _ in where.holes}
            for name, start, end, modifier in script.reads if script.readable else ():
                is_unset = name in names and name not in script.sets and not modifier and start not in spliced
                exported = is_unset and _export_of(exporters[name], name)
                if exported and name.upper() not in context.analysis(environment_names):
                    yield Problem(
                        f"Each step runs in a new shell, so this does not get the `{name}` that an earlier step "
                        f"exported. {_IN_ENVIRONMENT}",
                        where.span_of(start, end),
                        (Related(exported, "It is exported here."),),
                    )
        exporters |= dict.fromkeys(_EXPORT.findall(text), where)


@rule("shell-state-lost", Family.DATAFLOW)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    yield from _unset_reads(context, inventory.steps)
    for where in inventory.steps:
        is_last = where.site.order >= inventory.steps[-1].site.order
        if where.step.capture or is_last or not _MAY_SET_STATE.match(_last_command(where.text)):
            continue
        if where.is_posix and (problem := _in_posix(where)):
            yield problem
        elif where.dialect is Dialect.BATCH and (
            found := re.fullmatch(r"(?i)\s*(cd |set \w+=)[^\n&|]*\s*", where.text)
        ):
            advice = _IN_DIRECTORY if found[1].lower() == "cd " else _IN_ENVIRONMENT
            message = f"Each step runs in a new cmd.exe, so this has no effect on the steps after it. {advice}"
            yield Problem(message, where.span_of(*found.span(1)))
