"""Writes conditions as Groovy."""

import re
from collections.abc import Callable
from functools import cache

from cilint.ir import globs
from cilint.ir.conditions import (
    All,
    Atom,
    Changed,
    Condition,
    Constant,
    Equals,
    Exists,
    Junction,
    Matches,
    Not,
    Same,
    atoms,
    negate,
)
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, EVENT, MERGE_REQUEST, REF_NAME, REQUEST, Kind, Reference
from cilint.migrations.tables import gitlab_variable_for
from cilint.migrations.to_jenkins.code import Assignment, Code, call, strings
from cilint.migrations.to_jenkins.failures import BuildFailed, Failed
from cilint.migrations.to_jenkins.naming import owner
from cilint.migrations.to_jenkins.printing import INDENT, WIDTH, flat, quote
from cilint.migrations.to_jenkins.sharing import Functions

LONGEST_INLINE = 70
LONGEST_TERM = 110
_REGEX_TOKEN = (
    r"\\[pPx]\{\w*\}|\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\{\d+(?:,\d*)?\}|\(\?P<\w+>|\(\?[\w-]+[:)]|."
)


class Written(Atom):
    """A test that is already Groovy, such as a call of a function."""

    def __init__(self, code: str) -> None:
        super().__init__(None, code)
        self.code = code


class Guards:
    def __init__(self, value_of: Callable[[Reference], str], switches: set[str], functions: Functions) -> None:
        self.value_of = value_of
        self.functions = functions
        self._names: dict[Condition, Written] = {}
        self._terms = cache(self._find_terms)
        self.switches = switches  # the boolean parameters

    def code(self, condition: Condition) -> str:
        operator, terms = self._terms(condition)
        return f" {operator} ".join(terms)

    def lines(self, condition: Condition, indent: str) -> str:
        """As `code`, with a line for each term if they do not fit on one."""
        operator, terms = self._terms(condition)
        line = f" {operator} ".join(terms)
        return line if len(indent + line) < WIDTH - 8 else f" {operator}\n{INDENT}".join(terms)

    def short(self, condition: Condition, title: str, longest: int = LONGEST_INLINE) -> Condition:
        """The condition or, if it is long, a call of a function that tests it."""
        return condition if len(self.code(condition)) <= longest else self._name(condition, title)

    def _name(self, condition: Condition, title: str = "") -> Written:
        """A function for the condition. Without them, one that shares its parts could be far longer as text."""
        if condition not in self._names:
            span = next((atom.span for atom in atoms(condition) if atom.span), None)
            body = (Assignment("", Code(self.lines(condition, INDENT))),)
            name = self.functions.define(title or (owner(span) if span else "needs"), "rules", body)
            self._names[condition] = Written(f"{name}()")
        return self._names[condition]

    def _find_terms(self, condition: Condition) -> tuple[str, list[str]]:
        holds = not isinstance(condition, Not)
        inner = condition.operand if isinstance(condition, Not) else condition
        if not isinstance(inner, Junction):
            return "", [self._test(inner, holds)]
        every = isinstance(inner, All) == holds
        operands = [operand if holds else negate(operand) for operand in inner.operands]
        terms: list[str] = []
        merged: dict[tuple[str, ...], list[Atom]] = {}
        for operand in operands:
            # The tests that one call or one truth value can make together: `a || b`, or `!a && !b`.
            atom = negate(operand) if every else operand
            if isinstance(atom, Atom) and (kind := _kind(atom)):
                merged.setdefault(kind, []).append(atom)
        for operand in operands:
            atom = negate(operand) if every else operand
            if isinstance(atom, Atom) and len(together := merged.get(_kind(atom), [])) > 1:
                terms.append(self._any(together, not every))
            else:
                operator, parts = self._terms(operand)
                text = f" {operator} ".join(parts)
                if len(parts) > 1 and len(text) > LONGEST_TERM:
                    terms.append(self._name(operand).code)
                else:
                    terms.append(f"({text})" if len(parts) > 1 and (operator == "&&") != every else text)
        return "&&" if every else "||", list(dict.fromkeys(terms))

    def _any(self, atoms: list[Atom], holds: bool) -> str:
        first = atoms[0]
        if isinstance(first, Equals) and first.value:
            values = strings(atom.value or "" for atom in atoms if isinstance(atom, Equals))
            code = f"{self._subject(first.subject)} in {flat(values)}"
            return code if holds else f"!({code})"
        if isinstance(first, Equals):
            return ("!" if holds else "") + self._subject(first.subject)
        if isinstance(first, Failed):
            names = strings(atom.name for atom in atoms if isinstance(atom, Failed))
            test = call("failedIn" if first.is_group else "failed", names)
        else:
            written = (atom.glob for atom in atoms if isinstance(atom, Changed | Exists))
            patterns = strings(plain for glob in written for plain in globs.expand_braces(glob))
            base = [first.compare_to] if isinstance(first, Changed) and first.compare_to else []
            test = call("filesChanged" if isinstance(first, Changed) else "filesExist", patterns, *base)
        return ("" if holds else "!") + flat(test)

    def _test(self, atom: Condition, holds: bool) -> str:
        operator, sign = ("==", "") if holds else ("!=", "!")
        match atom:
            case Constant():
                return str(atom.value == holds).lower()
            case BuildFailed():
                return f"currentBuild.currentResult {operator} 'FAILURE'"
            case Written():
                return sign + atom.code
            case Changed() | Exists() | Failed():
                return self._any([atom], holds)
            case Equals() if atom == Equals(EVENT, MERGE_REQUEST):
                return f"{sign}env.CHANGE_ID"
            case Equals() if atom == Equals(REQUEST, None):
                return self._any([atom], holds)
            case Equals() if (
                atom.subject.kind is Kind.PARAMETER
                and atom.subject.name in self.switches
                and atom.value in ("true", "false")
            ):
                return ("" if holds == (atom.value == "true") else "!") + member("params", atom.subject.name)
            case Equals():
                return f"{self._subject(atom.subject)} {operator} {'null' if atom.value is None else quote(atom.value)}"
            case Same() if {atom.left, atom.right} == {BRANCH, DEFAULT_BRANCH}:
                return f"{sign}env.BRANCH_IS_PRIMARY"
            case Same():
                left, right = sorted((atom.left, atom.right), key=lambda side: side == DEFAULT_BRANCH)
                return f"{self._subject(left)} {operator} {self._subject(right)}"
        assert isinstance(atom, Matches)
        subject = self._subject(atom.subject)
        is_set = atom.subject in (REF_NAME, EVENT) or atom.subject.kind is Kind.PARAMETER
        test = (subject if is_set else f"({subject} ?: '')") + f" =~ {_regex(atom.pattern)}"
        return test if holds else f"!({test})"

    def _subject(self, reference: Reference) -> str:
        code = self.value_of(reference)
        return f"({code})" if re.search(r"\?|\s", re.sub(r"\(.*\)|\[.*\]", "", code)) else code


def variable_name(reference: Reference) -> str:
    return gitlab_variable_for(reference.name) if reference.kind is Kind.FACT else reference.name


def member(holder: str, name: str) -> str:
    return f"{holder}.{name if name.isascii() and name.isidentifier() else quote(name)}"


def can_write(atom: Atom) -> bool:
    if isinstance(atom, Same):
        return all(side.kind is not Kind.UNKNOWN and not side.transforms for side in (atom.left, atom.right))
    if isinstance(atom, Equals | Matches):
        return atom.subject.kind is not Kind.UNKNOWN and not atom.subject.transforms
    return isinstance(atom, Exists) or (isinstance(atom, Changed) and "${_unknown_}" not in atom.compare_to)


def _kind(atom: Atom) -> tuple[str, ...]:
    match atom:
        case Changed():
            return ("changed", atom.compare_to)
        case Exists():
            return ("exists",)
        case Failed():
            return ("failed", str(atom.is_group))
        case Equals() if not atom.value:
            return ("blank", atom.subject.kind, atom.subject.name)
        case Equals() if atom.subject.kind is Kind.FACT and atom.value != MERGE_REQUEST:
            return ("one of", atom.subject.name)
    return ()


def java_pattern(pattern: str) -> str:
    """The RE2 pattern in Java's syntax."""

    def convert(token: str) -> str:
        if token.startswith("(?P<"):
            return "("
        if token.startswith("(?"):
            return token.replace("U", "").replace("(?)", "")  # laziness does not change whether a match exists
        if token[0] == "[" and len(token) > 1:
            return "[" + re.sub(r"\[:(\^?)(\w+):\]|\\.|[\[&]", _set_member, token[1:])
        return "\\{" if token == "{" else token

    return "".join(map(convert, re.findall(_REGEX_TOKEN, pattern, re.DOTALL)))


def _set_member(match: re.Match[str]) -> str:
    if match[2] == "word":
        return "\\W" if match[1] else "\\w"
    if match[2]:
        name = {"xdigit": "XDigit", "ascii": "ASCII"}.get(match[2], match[2].title())
        return f"\\{'P' if match[1] else 'p'}{{{name}}}"
    return "\\" + match[0][-1]


def _regex(pattern: str) -> str:
    java = java_pattern(pattern)
    is_plain = java.isprintable() and not re.search(r"\$.|\\u|\\$|\\\\|^\*|^$|['\"]", java)
    return "/" + re.sub(r"\\?/", r"\\/", java) + "/" if is_plain else quote(java)
