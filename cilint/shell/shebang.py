"""What a script's first line makes the kernel run."""

import re
from typing import NamedTuple

from cilint.ir.steps import Dialect
from cilint.shell.options import SHELLS, read_options


class Shebang(NamedTuple):
    line: str  # without its line end
    interpreter: str  # the program's name, through `env`: bash, python3...
    dialect: Dialect
    errexit: bool = False
    pipefail: bool = False
    login: bool = False
    refusal: str = ""  # why Linux runs nothing of the script; the options are then those that the author meant
    arguments: tuple[str, ...] = ()  # the interpreter's


def read_shebang(script: str) -> Shebang | None:
    """None unless the first two characters are `#!`. An interpreter that is computed has the dialect OTHER."""
    if not script.startswith("#!"):
        return None
    line = script.partition("\n")[0]
    path, *arguments = line[2:].split() or ["/bin/sh"]
    interpreter = path.rpartition("/")[2]
    refusal = ""
    if interpreter == "env" and arguments:
        interpreter, arguments, refusal = _through_env(arguments)
    elif interpreter in SHELLS and arguments:
        refusal = _shell_refusal(interpreter, arguments)
    if not path.startswith(("/", "$", ".")):
        refusal = f"`{path}` is not an absolute path, and the kernel does not search PATH"
    computed = "${" in line
    if computed:
        refusal = ""
    if interpreter not in SHELLS:
        return Shebang(line, interpreter, Dialect.OTHER, refusal=refusal, arguments=tuple(arguments))
    changes = read_options(arguments).changes
    errexit, pipefail, login = (changes.get(name, False) for name in ("errexit", "pipefail", "login"))
    return Shebang(
        line, interpreter, SHELLS[interpreter], errexit or computed, pipefail, login, refusal, tuple(arguments)
    )


def _through_env(words: list[str]) -> tuple[str, list[str], str]:
    split = re.match(r"-[iv]*S|--split-string=", words[0])
    refusal = ""
    if split:
        words = [word for word in (words[0][split.end() :], *words[1:]) if word]
    elif len(words) > 1:
        refusal = f"Linux gives `env` the rest of the line as one word, and no program is called `{' '.join(words)}`"
    start = next((index for index, word in enumerate(words) if "=" not in word and word[0] != "-"), len(words))
    program, *arguments = words[start:] or [""]
    return program.rpartition("/")[2], arguments, refusal


def _shell_refusal(shell: str, arguments: list[str]) -> str:
    written = " ".join(arguments)
    if not written.startswith(("-", "+")):
        return f"{shell} takes `{written}` for the name of the file to run"
    if len(arguments) > 1:
        return f"Linux gives {shell} `{written}` as one word, which is not a valid option"
    if not read_options(arguments).complete:
        return f"{shell} takes the script's path for the option name that `{written}` lacks"
    return ""
