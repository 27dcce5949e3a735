"""Label expressions in Jenkins' syntax, which is also how cilint shows GitLab's tags."""

import re
from typing import NamedTuple

from cilint.ir.conditions import (
    TRUE,
    All,
    Condition,
    Constant,
    HasLabel,
    Junction,
    Not,
    Opaque,
    all_of,
    any_of,
    negate,
)
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Text

DEEPEST_NESTING = 200
MOST_EQUIVALENCES = 8  # each `<->` doubles the formula

_ATOM = r"""(?:[^&|!<>() \t"'-]|-(?!>))+"""
_TOKEN = rf"""(?s)[ \t]*(&&|\|\||<->|->|{_ATOM}|"(?:\\[btnfr"'\\]|[^\\"\r\n])*"|.)"""
_OPERATORS = frozenset({"&&", "||", "<->", "->", "!", "(", ")"})
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}
_QUOTED = str.maketrans({'"': '\\"', "\\": "\\\\"} | {real: f"\\{letter}" for letter, real in _ESCAPES.items()})
_TRIMMED = "".join(map(chr, range(0x21)))


class LabelFault(NamedTuple):
    """Why an expression does not parse."""

    reason: str
    span: Span
    repair: str | None = None  # what most likely belongs at the span


class _UnparsableError(Exception):
    """Its argument is a LabelFault, or None past a limit."""


class _Token(NamedTuple):
    text: str  # empty at the end
    start: int
    end: int


def _unescape(text: Text) -> Text:
    if "\\" not in text.shown:
        return text
    pieces, done = [], 0
    for escape in re.finditer(r"(?s)\\(u[0-9a-fA-F]{4}|.?)", text.shown):
        code = escape[1]
        character = chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPES.get(code, code)
        pieces += [*_between(text, done, escape.start()).pieces, Literal(character, text.span_of(*escape.span()))]
        done = escape.end()
    return Text([*pieces, *_between(text, done, len(text.shown)).pieces], text.span)


def _between(text: Text, start: int, end: int) -> Text:
    return text.slice(start, end) if start < end else Text((), text.span)


def _expression(text: Text) -> Text | None:
    """What Jenkins parses: the text trimmed, less one pair of quotes around all of it. None if it is blank."""
    shown = text.shown.strip(_TRIMMED)
    if not shown:
        return None
    start = text.shown.index(shown)
    if len(shown) > 1 and shown[0] == shown[-1] and shown[0] in "\"'":
        return _unescape(_between(text, start + 1, start + len(shown) - 1))
    return text.slice(start, start + len(shown))


def _atom(name: Text) -> Condition:
    choice = any(isinstance(piece, Choice) for piece in name.pieces)
    if choice or any(hole.reference.kind is Kind.UNKNOWN for hole in name.holes()):
        return _unknown(name)
    return HasLabel(name)


def _unknown(text: Text) -> Condition:
    def code(part: Text) -> str:
        return "".join(
            piece.text
            if isinstance(piece, Literal)
            else "${" + (piece.span.text if isinstance(piece, Choice) else piece.reference.name) + "}"
            for piece in part.pieces
        )

    return Opaque(code(text), text.span)


class _Parser:
    def __init__(self, text: Text) -> None:
        self.text = text
        found = re.finditer(_TOKEN, text.shown.rstrip(" \t"))
        self.tokens = [*(_Token(match[1], *match.span(1)) for match in found), _Token("", 0, len(text.shown))]
        self.index = 0

    def whole(self) -> Condition:
        if sum(token.text == "<->" for token in self.tokens) > MOST_EQUIVALENCES:
            raise _UnparsableError(None)
        condition = self.equivalence(0)
        if self.tokens[self.index].text:
            raise self.unexpected(after_operand=True)
        return condition

    def take(self, operator: str) -> bool:
        found = self.tokens[self.index].text == operator
        self.index += found
        return found

    def equivalence(self, depth: int) -> Condition:
        left = self.implication(depth)
        while self.take("<->"):
            right = self.implication(depth)
            left = any_of(all_of(left, right), all_of(negate(left), negate(right)))
        return left

    def implication(self, depth: int) -> Condition:
        left = self.disjunction(depth)
        return any_of(negate(left), self.disjunction(depth)) if self.take("->") else left

    def disjunction(self, depth: int) -> Condition:
        operands = [self.conjunction(depth)]
        while self.take("||"):
            operands.append(self.conjunction(depth))
        return any_of(*operands)

    def conjunction(self, depth: int) -> Condition:
        operands: list[Condition] = []
        while not operands or self.take("&&"):
            operands.append(negate(self.operand(depth)) if self.take("!") else self.operand(depth))
        return all_of(*operands)

    def operand(self, depth: int) -> Condition:
        if self.take("("):
            if depth >= DEEPEST_NESTING:
                raise _UnparsableError(None)
            condition = self.equivalence(depth + 1)
            if not self.take(")"):
                raise self.unexpected(after_operand=True)
            return condition
        word, start, end = self.tokens[self.index]
        if not _is_name(word):
            raise self.unexpected(after_operand=False)
        self.index += 1
        if word[0] == '"':
            return _atom(_unescape(_between(self.text, start + 1, end - 1)))
        return _atom(self.text.slice(start, end))

    def unexpected(self, after_operand: bool) -> _UnparsableError:
        word, start, end = self.tokens[self.index]
        repair = None
        if not word:
            reason = "a `(` is never closed" if after_operand else "it ends where a label should follow"
        elif word in ("&", "|"):
            reason = f"`{word}` is not an operator"
            repair = word * 2 if after_operand else None
        elif word in ('"', "'", "<", ">"):
            reason = f"`{word}` cannot stand there"
        elif not after_operand:
            reason = f"a label is missing before `{word}`"
        elif word == ")":
            reason = "a `)` closes nothing"
        elif word == "->":
            reason = "`->` cannot be chained"
        elif word.lower() in ("and", "or"):
            reason = f"`{word}` is not an operator"
            repair = "&&" if word.lower() == "and" else "||"
        else:
            reason = f"an operator is missing before `{word}`"
        return _UnparsableError(LabelFault(reason, self.text.span_of(start, end), repair))


def _is_name(word: str) -> bool:
    return bool(word) and word not in _OPERATORS and word not in ("&", "|", "<", ">", '"', "'")


def _read(text: Text) -> tuple[Condition, LabelFault | None]:
    expression = _expression(text)
    if expression is None:
        return TRUE, None
    try:
        return _Parser(expression).whole(), None
    except _UnparsableError as error:
        # A hole may supply the operator that seems to be missing.
        if error.args[0] is None or expression.literal is None:
            return _unknown(expression), None
        return HasLabel(expression), error.args[0]


def parse_label(text: Text) -> Condition:
    """The machines that the expression admits. As on Jenkins, a blank one admits any, and one that does not parse is
    a single label. A hole is part of a label's name, or makes an `Opaque` atom if it is unknown or a choice.
    """
    return _read(text)[0]


def label_fault(text: Text) -> LabelFault | None:
    """Why Jenkins would take the whole expression as one label, if it certainly would."""
    return _read(text)[1]


def _show(condition: Condition, parent: Condition | None) -> str:
    if isinstance(condition, Not):
        return "!" + _show(condition.operand, condition)
    if isinstance(condition, Junction):
        operator = " && " if isinstance(condition, All) else " || "
        joined = operator.join(_show(operand, condition) for operand in condition.operands)
        return f"({joined})" if parent else joined
    if isinstance(condition, HasLabel):
        name = condition.name.shown
        plain = re.fullmatch(_ATOM, name) and name.isprintable()
        return name if plain else '"' + name.translate(_QUOTED) + '"'
    if isinstance(condition, Constant):
        return "" if condition.value else "none && !none"
    return condition.code if isinstance(condition, Opaque) else "${_unknown_}"


def show_label(condition: Condition) -> str:
    """An expression that Jenkins reads as this condition. It is empty for any machine."""
    shown = _show(condition, None)
    if not (shown.startswith('"') and shown.endswith('"')):
        return shown
    # Jenkins strips quotes from both ends before it parses, which only a name that then fails to parse survives.
    return shown if isinstance(condition, HasLabel) and _stays_whole(condition.name) else f"({shown})"


def _stays_whole(name: Text) -> bool:
    try:
        _Parser(name).whole()
    except _UnparsableError as error:
        return error.args[0] is not None
    return False
