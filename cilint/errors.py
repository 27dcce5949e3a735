"""The error that users see."""


class CilintError(Exception):
    """The job cannot be done. The message is one line that names the cause."""
