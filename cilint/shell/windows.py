"""Exit statuses in batch files and PowerShell, where a program that fails does not stop the script.

Both are read a statement at a time: the published grammars reject plain commands such as `cmake -DX=1 ..`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cilint.shell.purposes import Purpose, plain_name, purpose

# Without `call`, a batch file never returns to the one that ran it, and its status is the step's.
_BATCH_FILES = re.compile(r"(?i)\.(?:bat|cmd)$|^(?:mvnw?|gradlew?|npm|npx|yarn|pnpm|ant|conda|sbt)$")
_KEEP_ERRORLEVEL = frozenset(("echo", "rem", "set", "if", "for", "goto", "exit", "popd", "endlocal", "title", "pause"))
_PROGRAMS = frozenset(("git", "docker", "python", "cmake", "dotnet", "7z", "tar", "xcopy", "robocopy", "npm", "cmd"))
_ONLY_REPORTS = r"if [^&(]*errorlevel[^&(]* \(? *echo [^&|>]*"
_FORGIVES = r"(?i)\|\| *(?:exit(?: +/b)? +0|ver *> *nul|cd *\.|cmd /c exit(?: +/b)? +0)$"
_BATCH_LINE = re.compile(r"(?:\^\n|[^\n])+")
_POWERSHELL_TOKEN = re.compile(
    r"""<\#.*?(?:\#>|\Z) | (?<![^\s;])\#[^\n]* | @(["'])\n.*?(?:\n\1@|\Z) | '[^']*' | "(?:`.|[^"`])*" | `.
    | \$\{[^}\n]*\} | (?:\|\|?|&&|,)\s* | [\n;{}()]""",
    re.DOTALL | re.VERBOSE,
)
_RUNS_IN_PLACE = re.compile(r"(?i)(?:if|else|elseif|foreach|for|while|try|do|finally)\b")


class Line(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def words(self) -> list[str]:
        """Those of its first command."""
        command = re.split(r"&&|\|| & ", re.sub(r"(?i)^(?:@|& *)?(?:call )?|[`^]\n", "", self.text))[0]
        found = [word.replace('"', "").strip("'") for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", command)]
        return [found[0].lower(), *found[1:]] if found else []


class Overwritten(NamedTuple):
    work: Line
    by: Line


def _line(text: str, start: int, end: int) -> Line:
    raw = text[start:end]
    start += len(raw) - len(raw.lstrip())
    return Line(start, start + len(raw.strip()), raw.strip())


def batch_lines(text: str) -> list[Line]:
    lines = (_line(text, *found.span()) for found in _BATCH_LINE.finditer(text))
    return [line for line in lines if line.text and not re.match(r"(?i)@?rem\b|::", line.text)]


def _is_program(line: Line) -> bool:
    """Whether a PowerShell statement surely runs a program, as cmdlets and their aliases leave `$LASTEXITCODE`."""
    words = line.words
    if not words or words[0].endswith(".ps1") or words[0] in ("curl", "wget") or words[0].startswith("$"):
        return False
    known = purpose(words) not in (Purpose.OTHER, Purpose.UTILITY, Purpose.PROBE, Purpose.CLEANUP)
    return known or words[0].endswith(".exe") or words[0] in _PROGRAMS


def _in_sequence(text: str, line: Line) -> list[Line]:
    """The commands that a lone `&` joins, on a line that is simple enough to tell."""
    if re.search(r"""(?i)["()^]|&&|\|\||errorlevel|^@?(?:if|for)\b""", line.text):
        return [line]
    cuts = [line.start + found.start() + 1 for found in re.finditer(" & ", line.text)]
    starts = [line.start, *(cut + 1 for cut in cuts)]
    return [_line(text, start, end) for start, end in zip(starts, [*cuts, line.end], strict=True)]


def overwritten_in_batch(text: str) -> Iterator[Overwritten]:
    pending: list[Line] = []
    for line in (command for whole in batch_lines(text) for command in _in_sequence(text, whole)):
        lowered = line.text.lower().lstrip("@")
        name = re.split(r"[\s./(]", lowered)[0]
        resets = bool(re.fullmatch(r"exit(?: +/b)? +0", lowered))
        if ("errorlevel" in lowered and name != "echo" and not re.fullmatch(_ONLY_REPORTS, lowered)) or (
            not resets and re.match(r"[:)]|goto\b|exit\b|\$\{_", lowered)
        ):
            pending = []
        elif resets or (name not in _KEEP_ERRORLEVEL and not re.match(r"echo\W", lowered)):
            yield from (Overwritten(work, line) for work in pending)
            words = line.words
            if words and _BATCH_FILES.search(plain_name(words[0])) and name != "call":
                return
            unchecked = "||" not in lowered and "errorlevel" not in lowered
            pending = [line] if unchecked and purpose(words).is_work else []
            if (handler := re.search(_FORGIVES, line.text)) and purpose(words).is_verdict:
                yield Overwritten(line, _line(text, line.start + handler.start(), line.end))


def early_errorlevels(text: str) -> Iterator[tuple[int, int]]:
    """Each `%ERRORLEVEL%` that cmd.exe replaces before it runs the command whose status is meant."""
    block: list[Line] = []  # the lines since a `(` that is still open
    depth = 0
    for line in batch_lines(text):
        after_work = any(purpose(earlier.words).is_work for earlier in block[-1:])
        operator = re.search(r"\|\||&&| & ", line.text)
        if after_work or (operator and line.words and line.words[0] not in _KEEP_ERRORLEVEL):
            start = line.start + (operator.end() if operator and not after_work else 0)
            use = re.compile(r"(?i)(?:exit(?: +/b)?|if(?: +not)?) +\"?(%errorlevel%)").search(text, start, line.end)
            if use:
                yield use.span(1)
        depth = max(depth - line.text.startswith(")"), 0) + line.text.endswith("(")
        block = [line] if depth and not line.text.endswith("(") else []


def powershell_statements(text: str) -> Iterator[Line]:
    """With `{` and `}` as statements of their own. A script block that is handed to something else is one too."""
    start = brackets = hidden = 0
    for token in _POWERSHELL_TOKEN.finditer(text + "\n"):
        mark = token[0]
        if mark in ("(", ")"):
            brackets = max(brackets + (1 if mark == "(" else -1), 0)
        elif brackets:
            continue
        elif hidden or (mark == "{" and not _RUNS_IN_PLACE.match(text[start : token.start()].strip())):
            hidden += (mark == "{") - (mark == "}")
        elif mark in ("\n", ";", "{", "}") or mark.startswith(("#", "<#")):
            if (line := _line(text, start, token.start())).text:
                yield line
            if mark in ("{", "}"):
                yield Line(*token.span(), mark)
            start = token.end()


def overwritten_in_powershell(text: str, last_program_decides: bool) -> Iterator[Overwritten]:
    """Jenkins exits with the last program's status. GitLab tests `$?`, which any later statement resets."""
    if "psnativecommanduseerroractionpreference" in text.lower():
        return
    functions = {name.lower() for name in re.findall(r"(?i)\bfunction +([\w-]+)", text)}
    pending: list[Line] = []
    for line in powershell_statements(text):
        lowered = line.text.lower()
        name = line.words[0] if line.words else ""
        may_check = name in functions or re.match(
            r"\$\{_|\w+-\w*(?:exit|error|success|status)|(?:check|assert)", lowered
        )
        if "$lastexitcode" in lowered or "$?" in lowered or may_check or re.match(r"else|catch|throw|return", lowered):
            pending = []
        elif line.text not in ("{", "}"):
            is_program = _is_program(line)
            if is_program or lowered == "exit 0" or not last_program_decides:
                yield from (Overwritten(work, line) for work in pending)
                pending = [line] if is_program and purpose(line.words).is_work and "||" not in lowered else []
