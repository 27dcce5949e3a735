"""Keeps a file's text harmless on a terminal."""

import os
import re
from pathlib import Path

from cilint.ir.source import Span

# Control characters other than tab and line feed, overrides of text direction, and undecoded bytes.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_PASSWORD_IN_URL = r"(://[^/\s:@]+:)(?![\"'\\]*[$%])([^/\s@]+)(?=@)"


def printable(text: str) -> str:
    """Each character that could steer a terminal becomes one U+FFFD, so that columns stay in place."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, "\ufffd", text)


def one_line(text: str) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", text))


def without_passwords(text: str) -> str:
    """Hides a password written in a URL, since reports end up in logs."""
    return re.sub(_PASSWORD_IN_URL, lambda match: match[1] + "*" * len(match[2]), text) if "://" in text else text


def shown_path(path: Path) -> str:
    return os.path.relpath(path).replace(os.sep, "/")


def place(span: Span) -> str:
    line, column = span.source.position(span.start)
    return f"{one_line(shown_path(span.source.path))}:{line}:{column}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"
