"""The errors that users see."""

import os


class CilintError(Exception):
    """The job cannot be done. The message is one line that names the cause."""


def describe_crash(error: Exception) -> str:
    """One line for an error that cilint did not expect. With CILINT_DEBUG set, the error is raised again instead."""
    if os.environ.get("CILINT_DEBUG"):
        raise error
    detail = " ".join(str(error).split())[:200]
    return f"internal error, which is a bug in cilint ({type(error).__name__}: {detail}); CILINT_DEBUG=1 shows where"
