"""A pass before tree-sitter-bash, which finds quotes and here-documents and hides what that grammar misreads.

The masked copy is ASCII and as long as the script, so the tree's byte offsets are offsets of the script. In it
here-documents are plain redirections, tests are plain commands, and a line that ends a command ends with `;`.
"""

import re
from collections.abc import Callable

from cilint.shell.nodes import Excerpt, Expansion, Mark, Quoting

DEEPEST_NESTING = 100  # each `elif` is a level too

PLAIN = re.compile(r"[^ \t\n;&|()<>\\'\"`$]+")
_IN_QUOTES = re.compile(r'[\\"`$]')
_IN_BRACKETS = re.compile(r"""[\\"'`$(){}]""")
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"[#!]?(\w+|[@*#?$!-])", re.ASCII)
_ANSI_STRING = re.compile(r"\$'(?:[^'\\]|\\.)*'", re.DOTALL)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=")
LEAD_TO_A_COMMAND = frozenset(("if", "then", "elif", "else", "while", "until", "do", "{", "!"))


class ScanError(Exception):
    """No shell accepts the script, unless `limit` is set."""

    def __init__(self, message: str, start: int, end: int, limit: bool = False) -> None:
        self.mark = Mark(message, start, end)
        self.limit = limit


class Scanner:
    def __init__(self, text: str, scan_commands: "Callable[[Scanner, str | None], bool]") -> None:
        self.text = text
        self.scan_commands = scan_commands  # up to a closer, and whether that was found
        self.masked = bytearray(re.sub(r"[^\t\n -~]", "x", text), "ascii")
        self.at = 0
        self.depth = 0
        self.quoting: list[tuple[int, Quoting]] = [(0, Quoting.BARE)]  # each offset at which it changes
        self.expansions: list[Expansion] = []
        self.verbatim: dict[int, int] = {}  # the start and end of each expansion and substitution
        self.documents: dict[int, Excerpt] = {}  # by the offset of `<<`
        self.unclosed_documents: list[Mark] = []
        self.operators: list[Mark] = []  # and the other syntax whose mask hides it from the tree
        self.pending: list[tuple[int, bool, str]] = []  # here-documents that start after this line

    def scan(self) -> None:
        self.scan_commands(self, None)
        self.read_documents()

    def mask(self, start: int, end: int, filler: bytes = b"x") -> None:
        self.masked[start:end] = filler * (min(end, len(self.text)) - start)

    def enter(self, quoting: Quoting) -> Quoting:
        outer = self.quoting[-1][1]
        self.quoting.append((self.at, quoting))
        return outer

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise ScanError(f"nested deeper than the limit of {DEEPEST_NESTING}", self.at - 1, self.at, limit=True)

    def word(self, in_backticks: bool = False) -> str:
        text, start = self.text, self.at
        while self.at < len(text):
            if plain := PLAIN.match(text, self.at):
                self.at = plain.end()
                for odd in re.finditer(r"[\[\]{}#]", plain[0]) if len(plain[0]) > 1 or plain.start() > start else ():
                    self.mask(plain.start() + odd.start(), plain.start() + odd.end())
                continue
            character = text[self.at]
            if character in "<>" and text.startswith("(", self.at + 1):
                self.operators.append(Mark(character + "(", self.at, self.at + 2))
                self._substitution(2, ")")
            elif character == "(" and self.at > start and self._opens_in_word(start):
                opened = self.at
                if text[opened - 1] == "=":
                    self.operators.append(Mark("=(", start, opened + 1))
                self._brackets("(", ")", comments=True)
                self.mask(opened, self.at)
            elif character in "\\'\"$" or (character == "`" and not in_backticks):
                self._special(quoted=False)
            else:
                break
        return text[start : self.at]

    def _opens_in_word(self, start: int) -> bool:
        """Whether a `(` starts an array or an extended pattern."""
        before = self.text[start : self.at]
        return bool(_ARRAY.fullmatch(before)) or (
            before[-1] in "?*+@!" and (before != "!" or not self._starts_command(start))
        )

    def _starts_command(self, offset: int) -> bool:
        before = self.text[max(offset - 80, 0) : offset].rstrip(" \t")
        return not before or before[-1] in "\n;&|({" or before.split()[-1] in LEAD_TO_A_COMMAND

    def _special(self, quoted: bool) -> None:
        text, start = self.text, self.at
        character = text[start]
        if character == "\\":
            self.at = min(start + 2, len(text))
            self.mask(start, self.at)
        elif character == "`":
            self._substitution(1, "`")
        elif character == "$":
            self._dollar(quoted)
        elif quoted:
            self.at += 1
        elif character == "'":
            self._literal(1, text.find("'", start + 1), Quoting.SINGLE)
        else:
            self.at += 1
            outer = self.enter(Quoting.DOUBLE)
            while (found := _IN_QUOTES.search(text, self.at)) and found[0] != '"':
                self.at = found.start()
                self._special(quoted=True)
            if not found:
                raise ScanError('this `"` is never closed', start, start + 1)
            self.at = found.end()
            self.enter(outer)

    def _literal(self, width: int, close: int, quoting: Quoting) -> None:
        start = self.at
        self.at += width
        outer = self.enter(quoting)
        if close < 0:
            raise ScanError("this `'` is never closed", start, start + width)
        self.at = close + 1
        self.mask(start, self.at)
        self.enter(outer)

    def _dollar(self, quoted: bool) -> None:
        text, start = self.text, self.at
        if text.startswith("$((", start) and self.arithmetic(start + 1):
            self.mask(start, self.at)
        elif text.startswith("$(", start):
            self._substitution(2, ")")
        elif text.startswith("${", start):
            self.at += 1
            self._brackets("{", "}", quoted=quoted)
            if name := _BRACED_NAME.match(text, start + 2):
                self.expansions.append(Expansion(name[1], start, self.at, text[name.end() : self.at - 1]))
            self.mask(start, self.at)
        elif text.startswith("$'", start) and not quoted:
            string = _ANSI_STRING.match(text, start)
            self._literal(2, string.end() - 1 if string else -1, Quoting.ANSI)
        elif name := _NAME.match(text, start + 1):
            self.at = name.end()
            self.expansions.append(Expansion(name[0], start, self.at))
            self.mask(start, self.at)
        else:
            self.at += 1
            self.mask(start, self.at)
            return
        self.verbatim[start] = self.at

    def arithmetic(self, start: int) -> bool:
        """Reads `((...))`, unless the brackets turn out to be two subshells."""
        depth = 0
        for bracket in re.compile(r"[()]").finditer(self.text, start + 1):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0 or depth > DEEPEST_NESTING:
                break
        if depth or not self.text.startswith(")", bracket.end()):
            return False
        for name in re.compile(r"(?<![\w${#])[A-Za-z_]\w*").finditer(self.text, start, bracket.end()):
            self.expansions.append(Expansion(name[0], *name.span()))
        self.at = start
        self._brackets("(", ")")
        return True

    def _brackets(self, opener: str, closer: str, quoted: bool = False, comments: bool = False) -> None:
        start, level = self.at, 0
        self.descend()
        while found := _IN_BRACKETS.search(self.text, self.at):
            if comments and (comment := re.compile(r"\s#.*").search(self.text, self.at, found.end())):
                self.at = self.line_end(comment.end())
                continue
            self.at = found.start()
            if found[0] not in "(){}":
                self._special(quoted and found[0] != '"')
                continue
            self.at += 1
            level += (found[0] == opener and (opener == "(" or not level)) - (found[0] == closer)
            if not level:
                self.depth -= 1
                return
        raise ScanError(f"this `{opener}` is never closed", start, start + 1)

    def _substitution(self, width: int, closer: str) -> None:
        start = self.at
        self.at += width
        self.descend()
        outer = self.enter(Quoting.BARE)
        if not self.scan_commands(self, closer):
            raise ScanError(f"this {_code(self.text[start : start + width])} is never closed", start, start + width)
        self.depth -= 1
        self.enter(outer)
        self.verbatim[start] = self.at
        if not self.masked[start + width : self.at - 1].strip():
            self.mask(start, self.at)

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def read_documents(self) -> None:
        pending, self.pending = self.pending, []
        for operator, strips_tabs, written in pending:
            delimiter, start = re.sub(r"""['"\\]""", "", written), self.at
            pattern = "(?m)^" + "\t*" * strips_tabs + re.escape(delimiter) + "$"
            last = re.compile(pattern).search(self.text, start)
            end = last.start() if last else len(self.text)
            if not last:
                self.unclosed_documents.append(Mark(delimiter, operator, operator + 2))
            outer = self.enter(Quoting.HERE_DOCUMENT if delimiter == written else Quoting.QUOTED_HERE_DOCUMENT)
            dropped: set[int] = set()
            while delimiter == written and (found := _IN_QUOTES.search(self.text, self.at, end)):
                self.at = found.start()
                if found[0] == "\\" and self.text[self.at + 1 : self.at + 2] in "$`\\":
                    dropped.add(self.at)
                self._special_in_document(end)
            offsets = tuple(offset for offset in range(start, end) if offset not in dropped)
            self.documents[operator] = Excerpt("".join(self.text[offset] for offset in offsets), offsets)
            self.at = end
            self.enter(outer)
            self.at = min(last.end() + 1, len(self.text)) if last else end
            self.mask(start, self.at, b" ")

    def _special_in_document(self, end: int) -> None:
        """A fault in an expansion here shows only when the line runs, so the rest of the script is still read."""
        depth, changes = self.depth, len(self.quoting)
        try:
            self._special(quoted=True)
        except ScanError as error:
            if error.limit:
                raise
            self.at = end + 1
        if self.at > end:
            self.depth, self.at = depth, end
            del self.quoting[changes:]


def _code(text: str) -> str:
    return "backtick" if text == "`" else f"`{text}`"
