"""`sh`, `bat`, `powershell` and `pwsh`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cilint.groovy.evaluation.values import Symbolic, UndecidedError, Unknown, Value
from cilint.ir import steps as ir
from cilint.ir.text import Choice, Literal, Piece, Text
from cilint.jenkins.scripted.arguments import Arguments, Handler
from cilint.shell.shebang import read_shebang

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

_DIALECTS = {"bat": ir.Dialect.BATCH, "powershell": ir.Dialect.POWERSHELL, "pwsh": ir.Dialect.PWSH}


def _may_open_with_hash(pieces: tuple[Piece, ...]) -> bool:
    for piece in pieces:
        if not isinstance(piece, Choice):
            return isinstance(piece, Literal) and piece.text.startswith("#")
        if _may_open_with_hash(piece.then.pieces) or _may_open_with_hash(piece.otherwise.pieces):
            return True
        if piece.then.pieces and piece.otherwise.pieces:
            break
    return False


def _settle_shebang(script: Text) -> None:
    """Asks about a choice on which the shebang depends."""
    for piece in script.pieces if _may_open_with_hash(script.pieces) else ():
        if isinstance(piece, Choice):
            raise UndecidedError(piece.condition)
        if isinstance(piece, Literal) and "\n" in piece.text:
            return


def _shell(runtime: Runtime, arguments: Arguments) -> Value:
    may_be_a_map = isinstance(arguments.call.argument(0), Unknown)
    script, span = arguments.text("script"), arguments.span
    gives_status, gives_output = arguments.flag("returnStatus"), arguments.flag("returnStdout")
    step = ir.Shell(span, (script,), _DIALECTS.get(arguments.call.name, ir.Dialect.SH), False, False)
    step.caption = arguments.optional_text("label")
    if arguments.call.name == "sh":
        _settle_shebang(script)
        if shebang := read_shebang(script.shown):
            step.dialect, step.errexit = shebang.dialect, shebang.errexit
            step.pipefail, step.login = shebang.pipefail, shebang.login
        else:
            step.dialect, step.errexit = ir.Dialect(runtime.project.config.jenkins_shell), True
    runtime.emit(step)
    if not (gives_status or gives_output):
        return Unknown(span, "whether the step returns anything is not known") if may_be_a_map else None
    step.capture, reference = runtime.capture("status" if gives_status else "output", gives_status)
    return Symbolic(reference, span, "number" if gives_status else "string")


STEPS: dict[str, Handler] = dict.fromkeys(("sh", *_DIALECTS), _shell)
