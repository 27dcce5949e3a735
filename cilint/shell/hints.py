"""Quick looks at a script's text, which spare most scripts the parser. Each may say yes wrongly, but never no."""

import re
from functools import lru_cache

from cilint.shell.fates import Cause
from cilint.shell.purposes import Purpose, purpose

_MOST_FOLDERS = 8
_NO_WORK = (Purpose.UTILITY, Purpose.PROBE, Purpose.CLEANUP, Purpose.FETCH)
_LEAD = re.compile(r"(?:\s+|(?:if|elif|then|else|do|while|until|[!{])(?=\s|$)|\w+=\S*)*+")
_AND_THEN_MORE = re.compile(r"(?<![\\&|\s])[ \t]*[;\n]\s*\S")
_DECLARED = re.compile(r"\b(?:export|local|readonly|declare|typeset) (?:[^\n`$\\]|\\.|\$(?!\())*+[`$]", re.DOTALL)
_FUNCTION = re.compile(r"(?<![\w-])([\w-]+) *\( *\)|function +([\w-]+)")
_ECHOED = re.compile(r"(?:echo|printf) [^\n]{0,300}(?:\$\(|`)")
_MOVES = re.compile(r"(?:cd|pushd) +([^\s;&|)]+)")
_TESTED_COMPOUND = re.compile(r"[\s;](?:\}|(?:done|fi|esac)\b)[^\n;]{0,200}(?:&&|\|\||[\\|]\n)")
_SUBSHELL = re.compile(r"(?:^|[\n;&|({]|then|do|else)[ \t]*\((?!\()")
_SEVERAL_IN_SUBSTITUTION = re.compile(r"\$\((?:[^()\n;&\\]|\\.|(?<=>)&|\([^()\n;&]*\))*+[\n;&(]", re.DOTALL)
_STARTS_STRICT = re.compile(r"(?:\s|#.*)*+set (?:-[a-df-z]+ )?(?:-[a-df-z]*e|-o errexit)")
_INLINE = re.compile(
    r"ssh |su |runuser|(?:sh|ython[\d.]*|YTHON\S*)(?:<<|[ \t][^\n]{0,300}<<)|sh (?:[^\n;&|]{0,80} )?-\w*c\b"
    r"|(?:ython|YTHON|py)[^\n;&|]{0,80} -\w*[cm] (?!pip|venv|pytest)"
)
_FILE = re.compile(
    r"(?:^|[;&|(`]|\b(?:then|do|else) )[ \t]*([^\s;&|(`]*/[^\s;&|)`]+)"
    r"|(?<![^\s(`])([^\s;&|(`]+\.(?:sh|bash|py)\b|\./[^\s;&|)`]+)",
    re.MULTILINE,
)
_BALANCED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\`$]|\\.|\$\{\w+\}|\$\w)*+"|\$\{\w+\}|(?<!\S)#[^\n]*""", re.DOTALL)
_SYNTAX = re.compile(r"""['"`({)}]|<<|\b(?:if|fi|do|done|case|esac)\b""")


@lru_cache(maxsize=4096)
def possible_losses(text: str, errexit: bool | None, pipefail: bool | None) -> frozenset[Cause]:
    """The ways in which the script might lose a failure of real work, given its first options."""
    substitutes = "$(" in text or "`" in text
    defines = "()" in text or "( )" in text or "function" in text
    functions = {first or second for first, second in _FUNCTION.findall(text)} if defines else set()
    joined = text.find("&&")
    hints = {
        Cause.PIPE: "|" in text and (not pipefail or "pipefail" in text) and _follows_work(text, "|"),
        Cause.AND_LIST: joined >= 0 and _AND_THEN_MORE.search(text, joined) and _follows_work(text, "&&"),
        Cause.NEGATION: "! " in text and re.search(r"(?:^|[\n;({]|then|do|else)[ \t]*! ", text),
        Cause.NO_ERREXIT: errexit is False and not _STARTS_STRICT.match(text),
        Cause.SET_PLUS_E: " +" in text and "set " in text,
        Cause.TESTED: _mentions(text, functions, "&&", "||", "if ")
        or (("&&" in text or "||" in text) and (_TESTED_COMPOUND.search(text) or _tests_a_subshell(text)))
        or ("if " in text and re.search(r"if +(?:! +)?(?:\{|\((?!\())", text)),
        Cause.SUBSTITUTION: substitutes and (_mentions(text, functions, "$(", "`") or _several_in_a_substitution(text)),
        Cause.HANDLER: _follows_work(text, "||") or ("if " in text and _follows_work(text, "if ")),
        Cause.TRAP: "trap " in text and "exit 0" in text,
        Cause.DECLARATION: substitutes and _DECLARED.search(text),
        Cause.ARGUMENT: substitutes and _ECHOED.search(text),  # rules ask only about `echo`
        Cause.WAIT: "wait" in text and "&" in text,
    }
    return frozenset(cause for cause, hint in hints.items() if hint)


@lru_cache(maxsize=4096)
def possible_children(text: str) -> tuple[str, ...] | None:
    """The paths of the scripts that it may run, from where it starts. None if only the parser can tell."""
    if _INLINE.search(text):
        return None
    if "/" not in text and ".sh" not in text and ".py" not in text and ".bash" not in text:
        return ()
    paths = tuple(re.sub("[\"']", "", first or second) for first, second in _FILE.findall(text))
    folders = ["."]
    for target in _MOVES.findall(text) if paths else ():
        folders += [_under(folder, re.sub("[\"']", "", target)) for folder in folders]
        if len(folders) > _MOST_FOLDERS:
            return None
    return tuple({_under(folder, path) for folder in folders for path in paths})


def _follows_work(text: str, mark: str) -> bool:
    """Whether real work may stand before an operator, or in the condition of an `if`."""
    if mark not in text:
        return False
    lines = (line for line in text.replace("\\\n", " ").replace("|\n", "| ").split("\n") if mark in line)
    return any(_may_work(line.partition("then")[0] if mark == "if " else line.rpartition(mark)[0]) for line in lines)


@lru_cache(maxsize=4096)
def _may_work(line: str) -> bool:
    if line.lstrip().startswith("#"):
        return False
    began_earlier = line.count(")") > line.count("(") or (line.count('"') + line.count("'")) % 2
    if began_earlier or not line.strip() or "sh " in line:
        return True
    for part in re.split(r"[;|(`]|(?<!>)&(?!>)", line):
        lead = _LEAD.match(part)
        words = re.sub("[\"']", "", part[lead.end() if lead else 0 :]).split()
        if words and purpose(words) not in _NO_WORK:
            return True
    return False


def _tests_a_subshell(text: str) -> bool:
    return "(" in text and bool(_SUBSHELL.search(text) and re.search(r"\)[^\n;]{0,200}(?:&&|\|\||[\\|]\n)", text))


def _several_in_a_substitution(text: str) -> bool:
    return bool(_SEVERAL_IN_SUBSTITUTION.search(text) or re.search(r"[;\n]|&&", "".join(text.split("`")[1::2])))


def _under(folder: str, path: str) -> str:
    return path if folder == "." or path.startswith(("$", "/")) else f"{folder}/{path}"


def _mentions(text: str, names: set[str], *marks: str) -> bool:
    """Whether a line has one of the names and one of the marks."""
    lines = text.replace("\\\n", " ").splitlines() if names else ()
    return any(
        not names.isdisjoint(re.findall(r"[\w-]+", line)) for line in lines if any(mark in line for mark in marks)
    )


@lru_cache(maxsize=4096)
def is_plain(text: str) -> bool:
    """Whether it has no compound command and only the simplest quoting, and so is well formed."""
    return not _SYNTAX.search(_BALANCED.sub("x", text))
