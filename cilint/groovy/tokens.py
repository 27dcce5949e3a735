"""The kinds of token. An operator or a keyword is its own kind."""

from typing import Any

NAME = "<name>"
NUMBER = "<number>"
STRING = "<string>"  # without interpolation; its value is the finished node
GSTRING = "<gstring>"  # opens a string with interpolation; its value is the quote
PIECES = "<pieces>"  # a list of finished pieces of that string
GSTRING_END = "<end of gstring>"
NEWLINE = "\n"
BROKEN = "<broken>"  # text that is no token; its value says why
END = "<end>"

Token = tuple[str, int, int, Any]  # kind, start, end, value

PRIMITIVES = frozenset({"void", "boolean", "byte", "char", "short", "int", "float", "long", "double"})
MODIFIERS = frozenset(
    {"def", "private", "protected", "public", "static", "transient", "final", "abstract", "native", "threadsafe"}
    | {"synchronized", "volatile", "strictfp"}
)
CLASS_KEYWORDS = frozenset({"class", "interface", "trait", "enum"})
KEYWORDS = (
    PRIMITIVES
    | MODIFIERS
    | CLASS_KEYWORDS
    | {"as", "assert", "break", "case", "catch", "const", "continue", "default", "do", "else", "extends", "false"}
    | {"finally", "for", "goto", "if", "implements", "import", "in", "instanceof", "new", "null", "package", "return"}
    | {"super", "switch", "this", "throw", "throws", "true", "try", "while"}
)
WORDS = KEYWORDS | {NAME}

CLOSER = {"(": ")", "[": "]", "{": "}", "${": "}"}

MAX_NESTING = 200
MAX_CHAIN = 1000


class LimitError(Exception):
    """The text is past a limit, so nothing of it is read."""

    def __init__(self, offset: int, message: str) -> None:
        self.offset = offset
        self.message = message


def too_deep(offset: int) -> LimitError:
    return LimitError(offset, f"The code is nested more than {MAX_NESTING} deep, which is cilint's limit.")
