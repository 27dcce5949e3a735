"""The kinds of token. An operator or a keyword is its own kind."""

from typing import Any

NAME = "<name>"
NUMBER = "<number>"
STRING = "<string>"  # without interpolation; its value is the finished node
GSTRING = "<gstring>"  # opens a string with interpolation; its value is the quote
PIECES = "<pieces>"  # a list of finished pieces of that string
GSTRING_END = "<end of gstring>"
GSTRING_CUT = "<unclosed gstring>"  # stands where the closing quote should have come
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
NAMES_BEFORE_A_DOT = frozenset({"as", "def", "in", "trait", "package", "static"})
NAMES_AFTER_A_DOT = NAMES_BEFORE_A_DOT - {"static"}

# Groovy takes everything from U+0100 up for a letter. Written by exclusion, since wide ranges are slow to compile.
LETTER = r"[^\x00-@\[-^`{-\xbf\xd7\xf7]"
LETTER_OR_DIGIT = r"[^\x00-/:-@\[-^`{-\xbf\xd7\xf7]"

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
