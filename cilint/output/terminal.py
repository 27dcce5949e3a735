"""Keeps a file's text harmless on a terminal."""

import os
import re
from pathlib import Path

from cilint.ir.secrets import written_secrets
from cilint.ir.source import Span

# Control characters other than tab and line feed, overrides of text direction, and undecoded bytes.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """Each character that could steer a terminal becomes one U+FFFD, so that columns stay in place."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, "\ufffd", text)


def one_line(text: str) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", text))


def without_passwords(text: str) -> str:
    """Hides passwords in URLs and access tokens, since reports end up in logs."""
    for start, end in written_secrets(text):
        text = text[:start] + "*" * (end - start) + text[end:]
    return text


def shown_path(path: Path) -> str:
    return os.path.relpath(path).replace(os.sep, "/")


def place(span: Span) -> str:
    line, column = span.source.position(span.start)
    return f"{one_line(shown_path(span.source.path))}:{line}:{column}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"
