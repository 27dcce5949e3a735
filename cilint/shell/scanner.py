"""A pass before tree-sitter-bash, which finds quotes and here-documents and hides what that grammar misreads.

The masked copy is ASCII and as long as the script, so the tree's byte offsets are offsets of the script. In it
here-documents are plain redirections, tests are plain commands, and a line that ends a command ends with `;`.
"""

import re

from cilint.shell.nodes import Excerpt, Expansion, Mark, Quoting

DEEPEST_NESTING = 100  # each `elif` is a level too
LONGEST_LIST = 1_000  # commands joined by `|`, `&&` and `||`; the grammar's memory grows with its square

_BLANKS = re.compile(r"(?:[ \t]|\\\n)+")
_OPERATOR = re.compile(r";;&?|;&|&&|\|\||\|&|&>>?|<<<|<<-?|[<>]&|>>|>\||<>|[<>](?!\()|[;&|()]")
_PLAIN = re.compile(r"[^ \t\n;&|()<>\\'\"`$]+")
_IN_QUOTES = re.compile(r'[\\"`$]')
_IN_BRACKETS = re.compile(r"""[\\"'`$(){}]""")
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"[#!]?(\w+|[@*#?$!-])", re.ASCII)
_ANSI_STRING = re.compile(r"\$'(?:[^'\\]|\\.)*'", re.DOTALL)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=")
_TIMED_COMPOUND = re.compile(r"\s+(?:[({]|(?:for|while|until|if)\s)")
_CONTINUES = re.compile(r"\s*(?:\{|in\s)")
_CLOSERS = {"if": "fi", "case": "esac", "do": "done", "{": "}", "(": ")"}
_LEAD_TO_A_COMMAND = frozenset(("if", "then", "elif", "else", "while", "until", "do", "{", "!"))


class ScanError(Exception):
    """No shell accepts the script, unless `limit` is set."""

    def __init__(self, message: str, start: int, end: int, limit: bool = False) -> None:
        self.mark = Mark(message, start, end)
        self.limit = limit


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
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
        _Commands(self, None).scan()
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
            if plain := _PLAIN.match(text, self.at):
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
        return not before or before[-1] in "\n;&|({" or before.split()[-1] in _LEAD_TO_A_COMMAND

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
        if not _Commands(self, closer).scan():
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


class _Commands:
    """Scans one list of commands: the script, or a substitution."""

    def __init__(self, scanner: Scanner, closer: str | None) -> None:
        self.scanner = scanner
        self.closer = closer
        self.open: list[Mark] = []
        self.expects_command = True
        self.ends_command = False  # a `;` may follow the last token
        self.recent = ["", ""]  # the last two words of this command
        self.in_pattern = False
        self.in_test = False
        self.joined = [0]  # the operators so far in the statement, and in each that is open around it
        self.depths: list[int] = []  # the scanner's, outside each that is open

    def scan(self) -> bool:
        """Whether the closer was found."""
        scanner, text = self.scanner, self.scanner.text
        while scanner.at < len(text):
            start = scanner.at
            if blanks := _BLANKS.match(text, start):
                scanner.at = blanks.end()
                scanner.mask(start, scanner.at, b" ")
            elif text[start] == "\n":
                self._new_line()
            elif text[start] == "#":
                outer = scanner.enter(Quoting.COMMENT)
                scanner.at = scanner.line_end(start)
                if self.closer == "`" and "`" in text[start : scanner.at]:
                    scanner.at = text.index("`", start)
                scanner.mask(start, scanner.at, b" ")
                scanner.enter(outer)
            elif text[start] == self.closer and (self.closer == "`" or not (self.open or self.in_test)):
                scanner.at += 1
                return True
            elif text.startswith("((", start) and not self.in_test and scanner.arithmetic(start):
                self._arithmetic(start)
            elif operator := _OPERATOR.match(text, start):
                scanner.at = operator.end()
                self._operator(Mark(operator[0], start, scanner.at))
            else:
                self._word(Mark(scanner.word(self.closer == "`"), start, scanner.at))
        if self.open and not self.closer:
            name, start, end = self.open[-1]
            raise ScanError(f"this `{name}` has no `{_CLOSERS[name]}`", start, end)
        return False

    def _new_line(self) -> None:
        scanner = self.scanner
        if self.in_test:
            scanner.mask(scanner.at, scanner.at + 1, b" ")
        elif self.ends_command and not _CONTINUES.match(scanner.text, scanner.at):
            scanner.mask(scanner.at, scanner.at + 1, b";")
            self.joined[-1] = 0
        scanner.at += 1
        self.expects_command, self.ends_command = True, False
        scanner.read_documents()

    def _arithmetic(self, start: int) -> None:
        scanner = self.scanner
        scanner.operators.append(Mark("((", start, scanner.at))
        scanner.mask(start, scanner.at)
        self.expects_command, self.ends_command = self.recent[1] == "for", True

    def _operator(self, mark: Mark) -> None:
        scanner = self.scanner
        operator, start, end = mark
        if self.in_test:
            scanner.mask(start, end)
            return
        self.ends_command = False
        if self.in_pattern:
            self.in_pattern = operator != ")"
            self.expects_command = True
            return
        scanner.operators.append(mark)
        self._count(mark)
        self.recent = ["", ""]
        self.expects_command = "<" not in operator and ">" not in operator
        if operator in ("<<", "<<-"):
            if blanks := _BLANKS.match(scanner.text, end):
                scanner.at = blanks.end()
            scanner.pending.append((start, operator == "<<-", scanner.word()))
            scanner.mask(start + 1, scanner.at)
            self.ends_command = True
        elif operator in ("<<<", "<>"):
            scanner.mask(start + 1, end, b" ")
        elif operator in (";;", ";&", ";;&"):
            self.in_pattern = bool(self.open) and self.open[-1].name == "case"
        elif operator in "()":
            self._nest(mark)

    def _count(self, operator: Mark) -> None:
        if operator.name in (";", "&", ";;"):
            self.joined[-1] = 0
        elif operator.name in ("|", "|&", "&&", "||"):
            self.joined[-1] += 1
            if sum(self.joined) > LONGEST_LIST:
                raise ScanError(f"past the limit of {LONGEST_LIST:,} commands in one list", *operator[1:], limit=True)

    def _nest(self, mark: Mark) -> None:
        if mark.name in _CLOSERS:
            self.depths.append(self.scanner.depth)
            self.joined.append(0)
            self.scanner.descend()
            self.open.append(mark)
        elif not self.open:
            raise ScanError(f"this `{mark.name}` closes nothing", mark.start, mark.end)
        elif _CLOSERS[self.open[-1].name] != mark.name:
            name, start, end = self.open[-1]
            raise ScanError(f"this `{name}` has no `{_CLOSERS[name]}` before `{mark.name}`", start, end)
        else:
            self.scanner.depth = self.depths.pop()
            self.joined.pop()
            self.open.pop()

    def _word(self, mark: Mark) -> None:
        scanner = self.scanner
        word, start, end = mark
        first = (self.expects_command or (word == "{" and self.recent[0] == "function")) and not self.in_test
        starts_patterns = word == "in" and self.recent[0] == "case"
        names_loop = word == "in" and self.recent[0] in ("for", "select")
        self.recent = [self.recent[1], word if first or word not in ("case", "for", "select", "function") else ""]
        ended_compound = self.expects_command and self.ends_command and not self.in_pattern
        self.expects_command, self.ends_command = False, True
        if starts_patterns:
            self.in_pattern, self.ends_command = True, False
        elif self.in_pattern and word != "esac":
            scanner.mask(start, end)
        elif self.in_pattern or (first and (word in _CLOSERS or word in _CLOSERS.values())):
            if ended_compound and scanner.masked[start - 1] == ord(" ") and word in _CLOSERS.values():
                scanner.mask(start - 1, start, b";")  # the grammar refuses `done done`
            self.in_pattern = False
            self._nest(mark)
            self.expects_command = word != "case"
            self.ends_command = word not in _CLOSERS
        elif first and word in _LEAD_TO_A_COMMAND:
            if word == "elif":
                scanner.descend()
            self.expects_command, self.ends_command = True, False
        elif first and word == "time" and _TIMED_COMPOUND.match(scanner.text, end):
            scanner.mask(start, end, b" ")
            self.expects_command, self.ends_command = True, False
        elif not (names_loop or (first and word in ("for", "select", "function"))):
            self.in_test = word != "]]" if self.in_test else first and word == "[["
            self._mask_ordinary(mark)

    def _mask_ordinary(self, mark: Mark) -> None:
        """To the grammar, no word is an assignment, a test's operator or a declaration. Digits may be descriptors."""
        scanner = self.scanner
        plain = _PLAIN.match(mark.name)
        if plain and not (mark.name.isdigit() and scanner.text.startswith(("<", ">"), mark.end)):
            scanner.mask(mark.start, mark.start + plain.end())
