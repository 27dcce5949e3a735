"""Shell scripts as they are written in a call, for code that is not evaluated."""

from cilint.groovy.nodes import Call, Chars, Interpolation, String

_SHELL_STEPS = ("sh", "bat", "powershell", "pwsh")


def script_of(call: Call) -> String | None:
    script = call.argument("script", 0) if call.name in _SHELL_STEPS else None
    return script if isinstance(script, String) else None


def shown(script: String, marked: Interpolation | None = None) -> str:
    """The text with a variable for each interpolation, and NUL for the marked one."""
    pieces = script.pieces
    return "".join(piece.value if isinstance(piece, Chars) else "\0" if piece is marked else "$X" for piece in pieces)
