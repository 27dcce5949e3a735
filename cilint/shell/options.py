"""The options that a shell is started with, or that `set` changes."""

from collections.abc import Sequence
from dataclasses import field

from cilint.ir.steps import Dialect
from cilint.records import record

# zsh, ksh and ash are not bash, but they have pipefail and the bash syntax that pipelines use.
SHELLS = {"sh": Dialect.SH, "dash": Dialect.SH, "ash": Dialect.SH} | dict.fromkeys(("bash", "zsh", "ksh"), Dialect.BASH)
_NAMES = {"e": "errexit", "u": "nounset", "x": "xtrace", "l": "login", "c": "command", "s": "stdin", "n": "noexec"}
_TAKE_A_FILE = ("--rcfile", "--init-file")


@record
class Options:
    changes: dict[str, bool] = field(default_factory=dict)  # by long name; `-c` is `command`
    operands: int = 0  # the index of the first argument that is not an option
    complete: bool = True  # false if an `-o` lacks its name


def read_options(arguments: Sequence[str]) -> Options:
    options = Options()
    index = 0
    while index < len(arguments) and arguments[index].startswith(("-", "+")):
        argument = arguments[index]
        index += 1
        if argument in ("-", "--"):
            break
        if argument.startswith("--"):
            options.changes[argument[2:]] = True
            index += argument in _TAKE_A_FILE
            continue
        for letter in argument[1:]:
            name = _NAMES.get(letter, letter)
            if letter in "oO":
                options.complete &= index < len(arguments)
                name = arguments[index] if index < len(arguments) else letter
                index += 1
            options.changes[name] = argument[0] == "-"
    options.operands = min(index, len(arguments))
    return options
