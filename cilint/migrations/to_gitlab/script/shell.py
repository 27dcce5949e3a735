"""One `sh` step as an item that keeps its own directory, variables and way of failing."""

import re
from functools import lru_cache
from itertools import takewhile

from cilint.ir import steps as ir
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.steps import Dialect
from cilint.ir.text import Choice, Hole, Literal, Piece, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import variables_to
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code, Item, Verbatim
from cilint.migrations.to_gitlab.script.job import Job, Scope
from cilint.migrations.to_gitlab.script.values import Values, joined, merged, shortened
from cilint.shell import nodes
from cilint.shell.nodes import Quoting
from cilint.shell.options import read_options
from cilint.shell.script import Script, parse
from cilint.shell.shebang import read_shebang

LONGEST_LINE = 120
# Characters that mean something in a script's text, and nothing in a variable's value.
_SYNTAX = {
    Quoting.BARE: r"""[\n"'`$\\;&|<>(){}#~]""",
    Quoting.DOUBLE: r"""["`$\\]""",
    Quoting.SINGLE: "'",
    Quoting.HERE_DOCUMENT: r"[`$\\]",
    Quoting.COMMENT: r"\n",
}


def write_shell(step: ir.Shell, values: Values, scope: Scope) -> Code:
    """Without its capture, if it has one."""
    text = step.items[0]
    if step.dialect in (Dialect.BATCH, Dialect.POWERSHELL):
        raise UntranslatableError("it is a Windows step in a job whose other steps need a Unix shell")
    note_predefined(text.shown, values.job, step.span)
    if step.dialect is Dialect.PWSH:
        return [_powershell(text, values)]
    shebang = read_shebang(text.shown)
    if shebang and shebang.refusal:
        raise UntranslatableError(f"Jenkins cannot start this script: {shebang.refusal}")
    script = parse(text.shown)
    if script.readable and not script.body:
        return []
    spliced = _splice(text, script, values) if _can_be_rewritten(step, script) else None
    if spliced is not None and _fits_in_line(step, script, scope):
        return [_in_line(step, script, _tidy(spliced, drops_shebang=bool(shebang)), scope)]
    if spliced is not None and shebang and "'" not in spliced and (scope.in_child or text.literal is not None):
        lines = _tidy(spliced, drops_shebang=True)
        opening = " ".join((shebang.interpreter, *shebang.arguments, "-c '"))
        return [Item((opening, *code.indent(lines), "'"), chains=True)]
    return [_as_program(text, values, "" if shebang else "bash" if step.dialect is Dialect.BASH else "sh")]


def _in_line(step: ir.Shell, script: Script, lines: list[str], scope: Scope) -> Item:
    """In a subshell only if it needs other options, could end in a failure that errexit ignores, or leaves a trace."""
    only = script.body[0].only_command if len(script.body) == 1 and not script.body[0].background else None
    is_simple = isinstance(only, nodes.Simple) and not script.state_changes
    chains = _is_one_list(script) and not re.search(r"#|<<|[;\\]$", "\n".join(lines))
    is_program = chains and is_simple and len(lines) == 1 and not re.search(r"^\w+=|^[\[(]|[<>`]|\$\(", lines[0])
    item = Item(tuple(lines), chains=chains, needs_subshell=not is_simple, is_program=is_program)
    opening = read_options(
        [word for command in takewhile(lambda each: each.name == "set", script.commands) for word in command.arguments]
    ).changes
    options = ["+e"] * (not step.errexit and not is_simple and "errexit" not in opening)
    options += ["+o pipefail"] * (
        not scope.in_child and not step.pipefail and script.has_pipe and "pipefail" not in opening
    )
    if options:
        return code.subshell([code.safe(f"set {' '.join(options)}"), item])._replace(chains=chains)
    if script.ends_unchecked or (script.state_changes and (scope.has_ending or not scope.is_last)):
        return code.subshell([item])._replace(chains=chains)
    return item


def note_predefined(text: str, job: Job, span: Span) -> None:
    """Has the job define those of Jenkins' variables that the text, or a script that it names, may read."""
    called = (job.project.find(name) for name in set(re.findall(r"[\w./-]+\.(?:sh|bash|py)\b", text)))
    for script in (text, *(source.text for source in called if source)):
        for name in re.findall(r"""(?:\$\{?|%|env:|environ\W+(?:get\W+)?|getenv\W+)([A-Z_]{6,})""", script):
            is_jenkins = name in variables_to("gitlab") and name not in job.names.parameters
            if is_jenkins and (
                variables_to("gitlab")[name].name or (script is text and name not in job.names.environment)
            ):
                job.predefined[name] = job.names.predefined(name, job.account, span)


def _is_one_list(script: Script) -> bool:
    """Whether errexit has nothing to do in it, so that it fails alike where it is tested."""
    if len(script.body) != 1 or script.body[0].background:
        return False
    return all(isinstance(command, nodes.Simple) for command in script.all_commands) and not script.functions


def _can_be_rewritten(step: ir.Shell, script: Script) -> bool:
    """Whether it is a sh or bash script that does not depend on being a file of its own."""
    if not script.readable or script.unclosed_documents or step.dialect is Dialect.OTHER:
        return False
    shebang = read_shebang(script.text)
    if shebang and (
        shebang.interpreter not in ("sh", "bash") or not re.fullmatch(r"[-\w]*", "".join(shebang.arguments))
    ):
        return False
    ends_in_backslash = script.text.rstrip().endswith("\\") and not script.text.rstrip(" \t").endswith("\\\n")
    return not ends_in_backslash and not any(read.name in ("0", "BASH_SOURCE", "LINENO") for read in script.reads)


def _fits_in_line(step: ir.Shell, script: Script, scope: Scope) -> bool:
    """Whether the shell that is running, or a subshell of it, does what a shell of its own would."""
    shebang = read_shebang(script.text)
    if (
        step.login
        or (scope.in_child and step.dialect is Dialect.BASH)
        or any(read.name in ("$", "PPID") for read in script.reads)
    ):
        return False
    if shebang:
        return not re.search(r"[^-exv]", "".join(shebang.arguments))
    # Only dash keeps errexit inside `$(a; b)`.
    return not any(len(body) > 1 for command in script.all_commands for body in nodes.substitutions(command))


def _splice(text: Text, script: Script, values: Values) -> str | None:
    """The script with a variable for each value that Groovy splices in, or None if that could change its meaning."""
    placed: list[tuple[Piece, int]] = []
    offset = 0
    for piece in merged(text):
        placed.append((piece, offset))
        offset += len(Text((piece,), text.span).shown)
    if not all(isinstance(piece, Literal) or _is_data(piece, at, script, values.job) for piece, at in placed):
        return None
    parts: list[tuple[str, bool]] = []
    for piece, at in placed:
        quoting = script.quoting_at(at)
        if not isinstance(piece, Literal):
            expansion = "..." if quoting is Quoting.COMMENT else values.expansion(piece)
            if quoting is Quoting.BARE and isinstance(piece, Hole) and _is_free_text(piece, values.job):
                note = "A value that Groovy pasted into a command is now a variable, so its quotes and `;` are text."
                values.job.account.approximate(Subject.VARIABLE, piece.span, note)
        elif not (piece.via and _may_be_slot(piece, at, script)) or not (expansion := values.slot(piece) or ""):
            parts.append((piece.text, False))
            continue
        parts.append((f"""'"{shortened(expansion, "")}"'""", False) if quoting is Quoting.SINGLE else (expansion, True))
    return (
        re.sub(r"""(?<![^\s=])''(?="\$)|(?<=[\w})]")''(?!\S)""", "", joined(parts)) if len(parts) > 1 else joined(parts)
    )


def _is_free_text(hole: Hole, job: Job) -> bool:
    kind, name, _ = hole.reference
    parameter = job.names.parameters.get(name)
    return name in job.names.captured if kind is Kind.RUNTIME else bool(parameter and not parameter.choices)


def _starts_command(at: int, script: Script) -> bool:
    return any(command.words and command.words[0].start == at for command in script.commands)


def _may_be_slot(piece: Literal, at: int, script: Script) -> bool:
    quoting = script.quoting_at(at)
    if quoting not in _SYNTAX or script.text[max(at - 1, 0) : at] in ("$", "\\"):
        return False
    if quoting is not Quoting.BARE:
        return True
    end = at + len(piece.text)
    for command in script.commands:
        arguments = command.words[1:] if command.name not in ("export", "local") else ()
        if arguments and command.words[0].end < at and end <= command.words[-1].end:
            return True
        if (
            not piece.text
            and command.words
            and command.words[0].end < at
            and not script.text[command.words[-1].end : at].strip(" ")
        ):
            return True
        in_word = any(word.start <= at and end <= word.end for word in command.own_words())
        if in_word and piece.text and not _starts_command(at, script) and "=" not in piece.text:
            return script.text[end : end + 1] != "="
    return False


def _is_data(piece: Hole | Choice, at: int, script: Script, job: Job) -> bool:
    """Whether a variable in its place does what its text would."""
    quoting = script.quoting_at(at)
    if quoting not in _SYNTAX or script.text[max(at - 1, 0) : at] in ("$", "\\"):
        return False
    if any(read.start < at < read.end for read in script.reads):
        return False
    whole = Text((piece,), piece.span)
    if any(name in script.sets for name in (piece.via, *(hole.reference.name for hole in whole.holes()))):
        return False
    if any(hole.reference.name == "PWD" for hole in whole.holes()) and any(
        each.name in ("cd", "pushd") for each in script.commands
    ):
        return False
    if _starts_command(at, script) and script.text[at + len(whole.shown) : at + len(whole.shown) + 1] != "/":
        return False
    known = "".join(_known_characters(whole, job))
    in_assignment = any(word.start < at < word.end for command in script.commands for *_, word in command.assignments)
    if quoting is Quoting.BARE and in_assignment and isinstance(piece, Choice) and " " in known:
        return False
    return not re.search(_SYNTAX[quoting], known)


def _known_characters(text: Text, job: Job) -> list[str]:
    found: list[str] = []
    for piece in text.pieces:
        if isinstance(piece, Literal):
            found.append(piece.text)
        elif isinstance(piece, Choice):
            found += _known_characters(piece.then, job) + _known_characters(piece.otherwise, job)
        elif piece.reference.kind is Kind.PARAMETER and (parameter := job.names.parameters.get(piece.reference.name)):
            default = parameter.default.literal if parameter.default and parameter.type != "password" else None
            found += (*(parameter.choices or ()), default or "")
    return found


@lru_cache(maxsize=1024)
def _tidy(text: str, drops_shebang: bool) -> list[str]:
    """The script's lines without their common indentation. Those whose white space is data are kept as they are."""
    script = parse(text)
    lines: list[str] = []
    at = 0
    for part in text.split("\n"):
        is_free = at == 0 or {script.quoting_at(at - 1), script.quoting_at(at)} <= {Quoting.BARE, Quoting.COMMENT}
        joins_word = bool(re.search(r"\S\\$", lines[-1] if lines else "")) and not part[:1].isspace()
        in_document = (
            bool(lines) and isinstance(lines[-1], Verbatim) and "<<" in text[:at] and part.strip().isidentifier()
        )
        ends_free = script.quoting_at(at + len(part)) in (Quoting.BARE, Quoting.COMMENT) and not part.rstrip().endswith(
            "\\"
        )
        if is_free and not joins_word and not in_document:
            if lines and re.search(r"[^\s\\]\\$", lines[-1]):  # the indentation that goes is all that parts two words
                lines[-1] = type(lines[-1])(f"{lines[-1][:-1]} \\")
            lines += _unjoined(part.rstrip() if ends_free else part, at, script)
        else:
            lines.append(Verbatim(part))
        at += len(part) + 1
    lines = lines[drops_shebang:]
    while not lines[0].strip():
        del lines[0]
    while not lines[-1].strip():
        del lines[-1]
    if lines[-1].endswith("\\") and not lines[-1].endswith("\\\\"):
        lines[-1] = type(lines[-1])(lines[-1][:-1].rstrip())
    free = [part for part in lines if part and not isinstance(part, Verbatim)]
    hangs = not text[:1].isspace() and not drops_shebang and len(free) > 1
    margins = [part[: len(part) - len(part.lstrip())] for part in free[hangs:]]
    margin = min(map(len, margins), default=0)
    kept = "  " if hangs and lines[0].endswith("\\") else ""
    return [
        lines[0].lstrip(),
        *(part if isinstance(part, Verbatim) or not part else kept + _dedent(part, margin) for part in lines[1:]),
    ]


def _dedent(line: str, margin: int) -> str:
    rest = line[margin:] if not line[:margin].strip() else line.lstrip()
    stripped = rest.lstrip(" \t")
    return rest[: len(rest) - len(stripped)].replace("\t", "  ") + stripped


def _unjoined(line: str, at: int, script: Script) -> list[str]:
    """Breaks a long line where Groovy joined the lines that the author wrote."""
    if len(line) <= LONGEST_LINE:
        return [line]
    gaps = [
        gap
        for gap in re.finditer(r"(?<=[^\s\\])[ \t]{4,}(?=\S)", line)
        if script.quoting_at(at + gap.start()) is Quoting.BARE
    ]
    starts = [0, *(gap.end() for gap in gaps)]
    parts = [line[start:end] for start, end in zip(starts, [*(gap.start() for gap in gaps), len(line)], strict=True)]
    margin = line[: len(line) - len(line.lstrip())]
    parts[1:] = (f"{margin}  {part}" for part in parts[1:])
    return [*(f"{part} \\" for part in parts[:-1]), parts[-1]]


def _document(opening: str, text: Text, values: Values, before: str = "", after: str = "") -> Item:
    """Hands over the text as Groovy would have put it together."""
    expands = text.literal is None
    body = joined(values.parts(text, "\\$`")) if expands else text.shown
    body = body.lstrip("\n") if before else body
    lines = (
        before + re.sub(r"(?<!\\)\n\Z", "", body.rstrip(" \t")) + after.replace("$", "\\$" if expands else "$")
    ).split("\n")
    return code.with_document(opening, [Verbatim(part) for part in lines], expands)


def _as_program(text: Text, values: Values, shell: str) -> Item:
    if shell and "\n" not in text.shown:
        return code.command(f"{shell} -ec {values.word(text)}")
    first = {"": "", "sh": "#!/bin/sh -e\n", "bash": "#!/bin/bash -e\n"}[shell]
    return _document(values.job.call("run_script"), text, values, before=first)


def _powershell(text: Text, values: Values) -> Item:
    return _document(values.job.call("run_powershell"), text, values, after="\nexit $LASTEXITCODE")
