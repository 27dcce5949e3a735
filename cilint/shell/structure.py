"""The scanner's view of commands: operators, reserved words, and what opens and closes."""

import re

from cilint.shell.nodes import Mark, Quoting
from cilint.shell.scanner import LEAD_TO_A_COMMAND, PLAIN, ScanError, Scanner

LONGEST_LIST = 1_000  # commands joined by `|`, `&&` and `||`; the grammar's memory grows with its square

_BLANKS = re.compile(r"(?:[ \t]|\\\n)+")
_OPERATOR = re.compile(r";;&?|;&|&&|\|\||\|&|&>>?|<<<|<<-?|[<>]&|>>|>\||<>|[<>](?!\()|[;&|()]")
_TIMED_COMPOUND = re.compile(r"\s+(?:[({]|(?:for|while|until|if)\s)")
_CONTINUES = re.compile(r"\s*(?:\{|in\s)")
_CLOSERS = {"if": "fi", "case": "esac", "do": "done", "{": "}", "(": ")"}


def scan_commands(scanner: Scanner, closer: str | None) -> bool:
    return _Commands(scanner, closer).scan()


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
        elif first and word in LEAD_TO_A_COMMAND:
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
        plain = PLAIN.match(mark.name)
        if plain and not (mark.name.isdigit() and scanner.text.startswith(("<", ">"), mark.end)):
            scanner.mask(mark.start, mark.start + plain.end())
