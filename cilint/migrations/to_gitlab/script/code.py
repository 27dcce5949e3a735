"""Pieces of a job's script, and the shell constructs that hold them."""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_JOINED_LINE = 110


class Verbatim(str):
    """A line that must not be indented, because it is inside a quotation or a here-document."""


class Item(NamedTuple):
    """One entry of `script`, or a comment if it has no lines."""

    lines: tuple[str, ...] = ()
    comment: str = ""
    chains: bool = False  # it is one command that can stand in `a && b`, where errexit is off
    can_fail: bool = True
    opens_document: bool = False  # operators go on its first line
    needs_subshell: bool = False  # to stand in `a && b`
    is_conditional: bool = False  # it is one generated `if`
    is_program: bool = False  # it is one line that runs one program, so that another can run it


Code = list[Item]


def line(text: str, chains: bool = False, can_fail: bool = True) -> Item:
    """An item from generated text, in which any line end is inside quotes."""
    first, *rest = text.split("\n")
    return Item((first, *map(Verbatim, rest)), chains=chains, can_fail=can_fail)


def command(text: str) -> Item:
    return line(text, chains=True)


def safe(text: str) -> Item:
    return line(text, can_fail=False)


def comment(text: str) -> Item:
    return Item(comment=text, can_fail=False)


def quote(text: str) -> str:
    if "'" in text and not re.search(r'["$`\\]', text):
        return f'"{text}"'
    return shlex.quote(text)


def commands(code: Code) -> Code:
    return [item for item in code if item.lines]


def can_fail(code: Code) -> bool:
    return any(item.can_fail for item in code)


def comment_lines(text: str) -> list[str]:
    return [re.sub(r"[^\t -~\xa0-\ud7ff]", " ", part).rstrip() for part in text.splitlines()]


def flat(code: Code) -> list[str]:
    lines: list[str] = []
    for item in code:
        lines += (f"# {part}".rstrip() for part in comment_lines(item.comment))
        lines += item.lines
    return lines


def indent(lines: Iterable[str]) -> list[str]:
    return [text if isinstance(text, Verbatim) or not text else f"  {text}" for text in lines]


def body(code: Code) -> list[str]:
    return indent(flat(code if commands(code) else [*code, safe(":")]))


def block(opening: str, code: Code, closing: str) -> Item:
    return Item((*line(opening).lines, *body(code), closing), can_fail=can_fail(code))


def one_line(code: Code) -> str | None:
    """The code with `;` between its commands, if that is short and means the same."""
    if not code or any(item.comment or len(item.lines) != 1 or re.search(r"#|[&;]$", item.lines[0]) for item in code):
        return None
    joined = "; ".join(item.lines[0] for item in code)
    return joined if len(joined) <= LONGEST_JOINED_LINE or len(code) == 1 else None


def subshell(code: Code) -> Item:
    joined = one_line(code)
    if joined and not joined.startswith("("):
        return line(f"({joined})", chains=len(code) == 1 and code[0].chains, can_fail=can_fail(code))
    return block("(", code, ")")


def conditional(test: str, then: Code, otherwise: Code | None = None) -> Item:
    otherwise = otherwise or []
    fails = can_fail([*then, *otherwise])
    short, other = one_line(then), one_line(otherwise)
    if short and (not otherwise or (other and not other.startswith("if "))):
        text = f"if {test}; then {short}; {f'else {other}; ' if other else ''}fi"
        if len(text) <= LONGEST_JOINED_LINE:
            return line(text, can_fail=fails)._replace(is_conditional=True)
    lines = [*line(f"if {test}; then").lines, *body(then)]
    if len(otherwise) == 1 and otherwise[0].is_conditional and not otherwise[0].comment:
        first, *rest = otherwise[0].lines
        ending = [f"el{first}", *rest] if rest else [f"el{first.removesuffix('; fi')}", "fi"]
        return Item((*lines, *ending), can_fail=fails, is_conditional=True)
    if otherwise:
        lines += ["else", *body(otherwise)]
    return Item((*lines, "fi"), can_fail=fails, is_conditional=True)


def followed_by(item: Item, operator: str) -> Item:
    lines = list(item.lines)
    index = 0 if item.opens_document else -1
    lines[index] = type(lines[index])(f"{lines[index]} {operator}")
    return item._replace(lines=tuple(lines))


def with_document(opening: str, lines: list[str], expands: bool = False) -> Item:
    end = "EOF"
    while any(text.strip() == end for text in lines):
        end += "_"
    delimiter = end if expands else f"'{end}'"
    return Item((f"{opening} <<{delimiter}", *lines, Verbatim(end)), chains=True, opens_document=True)


def as_test(code: Code) -> Item | None:
    """The code as one command that may be tested, if it can be written so."""
    items = commands(code)
    if not items or not all(item.chains for item in items):
        return None
    code = [subshell([item])._replace(chains=True) if item.needs_subshell else item for item in code]
    items = commands(code)
    if len(code) == 1 and not code[0].comment:
        return code[0]
    chained = [followed_by(item, "&&") if item.lines and item is not items[-1] else item for item in code]
    return block("{", chained, "}")._replace(chains=True)


def attempt(code: Code, status: str) -> Code:
    """Runs the code and keeps its exit status. errexit would be off in a subshell that is tested, so none is."""
    if test := as_test(code):
        return [Item((f"{status}=0", *followed_by(test, f"|| {status}=$?").lines), can_fail=False)]
    return [Item(("set +e", "(", "  set -e", *body(code), ")", f"{status}=$?", "set -e"), can_fail=False)]


def on_failure(code: Code, handler: Code) -> Item | None:
    """`if ! code; then handler; fi`, if the code can be tested."""
    test = as_test(code)
    if not test or test.opens_document:
        return None
    if not handler:
        return followed_by(test, "|| true")._replace(chains=False, can_fail=False, is_program=False)
    if len(test.lines) == 1:
        return conditional(f"! {test.lines[0]}", handler)
    last = type(test.lines[-1])(f"{test.lines[-1]}; then")
    return Item((f"if ! {test.lines[0]}", *test.lines[1:-1], last, *body(handler), "fi"), can_fail=can_fail(handler))


def rethrow(status: str) -> Item:
    return line(f'[ "${status}" -eq 0 ] || exit "${status}"')


def captured(name: str, code: Code, keeps_line_ends: bool) -> Code:
    """Keeps what the code prints. bash turns errexit off inside `$(...)`."""
    inner = code if len(code) == 1 and code[0].chains else [safe("set -e"), *code]
    if len(code) == 1 and (only := one_line(inner)) and only.startswith("(set +o pipefail; "):
        inner = [line(only[1:-1])]  # the substitution is a subshell already
    if keeps_line_ends:
        inner = [safe("set -e"), subshell(code), safe("echo .")]
    joined = one_line(inner)
    item = line(f"{name}=$({' ' * joined.startswith('(')}{joined})") if joined else block(f"{name}=$(", inner, ")")
    return [item._replace(can_fail=True), *[safe(f"{name}=${{{name}%.}}")] * keeps_line_ends]
