"""Texts as shell words, and conditions as shell tests."""

import re
from collections.abc import Iterator
from itertools import groupby

from cilint.ir import globs
from cilint.ir.conditions import (
    All,
    Atom,
    Changed,
    Condition,
    Constant,
    Equals,
    Exceeds,
    Exists,
    Junction,
    Matches,
    Not,
    Opaque,
    Same,
    all_of,
    any_of,
    constant,
    negate,
    rewrite,
)
from cilint.ir.describe import quote_code
from cilint.ir.references import RESULT, Kind, Reference, Transform
from cilint.ir.source import Span
from cilint.ir.steps import Result
from cilint.ir.text import Choice, Hole, Literal, Piece, Text
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.formulas import Blank, for_writing
from cilint.migrations.to_gitlab.names import is_name
from cilint.migrations.to_gitlab.script import regexes
from cilint.migrations.to_gitlab.script.code import Code, conditional, quote, safe
from cilint.migrations.to_gitlab.script.job import Job
from cilint.migrations.to_gitlab.survey import FAILED, UNSTABLE, is_raised

_CHANGE_NOTHING = ("toString", "toInteger")


def merged(text: Text) -> Iterator[Piece]:
    """The pieces, with neighbouring literals that came the same way joined."""
    for via, group in groupby(text.pieces, lambda piece: piece.via if isinstance(piece, Literal) else None):
        pieces = list(group)
        if via is None:
            yield from pieces
        else:
            yield Literal("".join(piece.text for piece in pieces if isinstance(piece, Literal)), pieces[0].span, via)


def shortened(expansion: str, following: str) -> str:
    """`$X` for `${X}`, where what follows allows it."""
    plain = re.fullmatch(r"\$\{(\w+)\}", expansion)
    return f"${plain[1]}" if plain and not re.match(r"[\w\[]", following) else expansion


def joined(parts: list[tuple[str, bool]]) -> str:
    """Literal parts and, marked true, expansions."""
    following = [*(part for part, _ in parts[1:]), ""]
    return "".join(
        shortened(part, after) if expands else part for (part, expands), after in zip(parts, following, strict=False)
    )


class Values:
    """Writes the values of one step. What must run before the step gathers in `prelude`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.prelude: Code = []

    def take_prelude(self) -> Code:
        taken, self.prelude = self.prelude, []
        return taken

    def slot(self, piece: Literal) -> str | None:
        slot = self.job.slots.get(piece.via)
        if not slot or slot.value != piece.text:
            return None
        self.job.used_slots[slot.variable] = slot.value
        self.job.read.add(slot.variable)
        return f"${{{slot.variable}}}"

    def parts(self, text: Text, special: str) -> list[tuple[str, bool]]:
        """The text for a place where the shell expands, with the `special` characters escaped."""
        parts = []
        for piece in merged(text):
            if not isinstance(piece, Literal):
                parts.append((self.expansion(piece), True))
            elif slot := self.slot(piece):
                parts.append((slot, True))
            elif piece.text:
                parts.append((re.sub(f"[{re.escape(special)}]", r"\\\g<0>", piece.text), False))
        return parts

    def word(self, text: Text) -> str:
        parts = self.parts(text, '\\"$`')
        return f'"{joined(parts)}"' if any(expands for _, expands in parts) else quote(text.shown)

    def expansion(self, piece: Hole | Choice) -> str:
        if isinstance(piece, Hole):
            return self.value_of(piece.reference, piece.span, spliced=True)
        job, text = self.job, Text((piece,), piece.span)
        name = job.names.fresh("choice", text.key, piece.via.lower() if is_name(piece.via) else "choice")
        if not job.names.is_constant(text):
            assigning = self.assignment(name, text)  # which may add to the prelude itself
            self.prelude += assigning
        elif name not in job.constants:
            job.constants[name] = self.assignment(name, text)
        job.read.add(name)
        return f"${{{name}}}"

    def assignment(self, name: str, text: Text, keyword: str = "") -> Code:
        pieces = [piece for piece in text.pieces if not isinstance(piece, Literal) or piece.text]
        if len(pieces) != 1 or not isinstance(choice := pieces[0], Choice):
            return [safe(f"{keyword}{name}={self.word(text)}")]
        test = self.test(choice.condition, choice.span)
        arms = (self.assignment(name, arm, keyword) for arm in (choice.then, choice.otherwise))
        return [conditional(test, *arms)]

    def variable(self, reference: Reference, span: Span) -> str:
        job = self.job
        name = job.names.variable(reference, job.account, span)
        if job.names.is_shadowed(reference):
            name = job.names.fresh("parameter", name, f"PARAMETER_{name}")
            job.copies[name] = reference.name
        job.read.add(name)
        return name

    def value_of(self, reference: Reference, span: Span, spliced: bool = False) -> str:
        """An expansion that is right between double quotes."""
        transforms = reference.transforms
        if reference._replace(transforms=()) == RESULT:
            expansion = f"$({self._result_name(span)})"
        else:
            fallback = "-null" if spliced and not transforms and self.job.names.may_be_unset(reference) else ""
            expansion = f"${{{self.variable(reference, span)}{fallback}}}"
        if reference.kind is Kind.RUNTIME and self.job.names.is_trimmed_at_once(reference.name):
            transforms = transforms[1:]
        for transform in _with_fields(transforms):
            if transform.name not in _CHANGE_NOTHING:
                expansion = f"$({self._transformed(shortened(expansion, ''), transform)})"
        return expansion

    def _result_name(self, span: Span) -> str:
        code = "echo SUCCESS"
        for flag, result in ((UNSTABLE, Result.UNSTABLE), (FAILED, Result.FAILURE)):
            if flag in self.job.flags:
                code = f"if {self.test(is_raised(flag), span)}; then echo {result}; else {code}; fi"
        return code

    def _transformed(self, value: str, transform: Transform) -> str:
        feed = f'printf %s "{value}" |'
        match transform:
            case ("trim" | "strip", ()):
                return self.job.call("trim", f'"{value}"')
            case ("toLowerCase", ()):
                return f"{feed} tr '[:upper:]' '[:lower:]'"
            case ("toUpperCase", ()):
                return f"{feed} tr '[:lower:]' '[:upper:]'"
            case ("take", (int(count),)) | ("substring", (0, int(count))) if count >= 0:
                return f'printf %.{count}s "{value}"'
            case ("drop" | "substring", (int(start),)) if start >= 0:
                return f"{feed} tail -c +{start + 1}"
            case ("readMavenPom", (str(name),)):
                return self.job.call("pom_field", f'"{value}"', quote(name))
            case ("readProperties", (str(name),)) if "/" not in name:
                return self.job.call("property", f'"{value}"', quote(regexes.escape(name)))
            case ("toBoolean", ()):
                test = self.job.call("matches", f'"{value}"', "-i", "'^ *(true|y|1) *$'")
                return f"if {test}; then echo true; else echo false; fi"
            case ("capitalize", ()):
                return f"{feed} awk '{{ print NR == 1 ? toupper(substr($0, 1, 1)) substr($0, 2) : $0 }}'"
            case ("length" | "size", ()):
                return f"{feed} wc -m | tr -d ' '"
            case ("field", (str(separator), int(index))) if len(separator) == 1 and index >= 0:
                return f"{feed} cut -d {quote(separator)} -f {index + 1}"
            case ("replace", (str(old), str(new))) if old and "\n" not in old + new:
                new = re.sub(r"[&\\]", r"\\\g<0>", new)
                return f"{feed} {_substitution(regexes.escape(old), new, 'g')}"
            case ("replaceAll" | "replaceFirst" as name, (str(old), str(new))) if not re.search(r"[\n\\]", new):
                pattern, ignores_case = regexes.extended(old, greed_matters=True)
                if not ignores_case and "(?" not in old:
                    new = re.sub(r"\$(\d)", r"\\\1", new.replace("&", r"\&"))
                    return f"{feed} {_substitution(pattern, new, 'g' * (name == 'replaceAll'))}"
        raise UntranslatableError(f"the shell has no form of this use of `{transform.name}`")

    def test(self, condition: Condition, span: Span) -> str:
        return self._test(for_writing(resolved(condition, self.job)), span, nested=False)

    def _test(self, condition: Condition, span: Span, nested: bool) -> str:
        if isinstance(condition, Constant):
            return "true" if condition.value else "false"
        if isinstance(condition, Junction):
            operator = " && " if isinstance(condition, All) else " || "
            text = operator.join(self._test(operand, span, nested=True) for operand in condition.operands)
            return f"{{ {text}; }}" if nested else text
        atom = condition.operand if isinstance(condition, Not) else condition
        assert isinstance(atom, Atom)
        return self._atom(atom, atom is condition, atom.span or span)

    def _is_number(self, reference: Reference) -> bool:
        """Whether it is a length, a status or a counter, and not a text that Groovy would have thrown on."""
        if reference.transforms:
            return reference.transforms[-1].name in ("length", "size")
        return reference.kind is Kind.RUNTIME and reference.name not in self.job.names.assigned

    def _atom(self, atom: Atom, holds: bool, span: Span) -> str:
        def value(reference: Reference) -> str:
            return f'"{shortened(self.value_of(reference, span), "")}"'

        equals, denial = ("=", "") if holds else ("!=", "! ")
        match atom:
            case Equals(subject=Reference(name=status)) if status.startswith("$"):  # a variable of the generated code
                return f'[ "{status}" {equals} {atom.value} ]'
            case Equals(subject=Reference(kind=Kind.VARIABLE | Kind.RUNTIME, transforms=()), value=None):
                return f'[ {"-z" if holds else "-n"} "${{{self.variable(atom.subject, span)}+set}}" ]'
            case Equals(subject=Reference(kind=Kind.VARIABLE, transforms=()), value=""):
                return f'[ {"-z" if holds else "-n"} "${{{self.variable(atom.subject, span)}-unset}}" ]'
            case Blank() | Equals(value=None | ""):
                return f"[ {'-z' if holds else '-n'} {value(atom.subject)} ]"
            case Equals(value=str(expected)):
                return f"[ {value(atom.subject)} {equals} {quote(expected)} ]"
            case Same():
                return f"[ {value(atom.left)} {equals} {value(atom.right)} ]"
            case Exceeds():
                number = value(atom.subject)
                test = f"[ {number} {'-gt' if holds else '-le'} {atom.bound} ]"
                return (
                    test
                    if self._is_number(atom.subject)
                    else f"{{ {self.job.call('must_be_number', number)}; {test}; }}"
                )
            case Matches():
                pattern, ignores_case = regexes.extended(atom.pattern)
                options = ["-i"] * ignores_case + ["-e"] * pattern.startswith("-")
                return denial + self.job.call("matches", value(atom.subject), *options, quote(pattern))
            case Changed():
                self.job.read |= {"CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_BEFORE_SHA", "CI_COMMIT_SHA"}
                return denial + self.job.call("changed", quote(regexes.extended(globs.to_pattern(atom.glob))[0]))
            case Exists():
                path = re.sub(r"\\(.)", r"\1", atom.glob)
                return f"[ {denial}-e {quote(path)} ]"
        raise UntranslatableError(f"the test {quote_code(atom.code if isinstance(atom, Opaque) else '')} is not known")


def _with_fields(transforms: tuple[Transform, ...]) -> list[Transform]:
    """With `field` for each `split` at a plain character that is followed by an index."""
    found: list[Transform] = []
    for transform in transforms:
        pattern = (
            found[-1].arguments[0] if found and found[-1].name == "split" and len(found[-1].arguments) == 1 else None
        )
        if transform.name == "getAt" and isinstance(pattern, str) and re.fullmatch(r"\\\W|[^\\.|$^*+?()\[]", pattern):
            transform = Transform("field", (pattern[-1], *transform.arguments))
            found.pop()
        found.append(transform)
    return found


def _substitution(pattern: str, replacement: str, flags: str) -> str:
    mark = next((mark for mark in "/#,@%" if mark not in pattern + replacement), None)
    if mark is None:
        raise UntranslatableError("the replacement leaves `sed` no delimiter")
    return "sed -E " + quote(mark.join(("s", pattern, replacement, flags)))


def result_is(result: str | None, job: Job) -> Condition:
    """Whether the result that steps have set so far is this one. It is unset until one is."""
    unstable, failed = (is_raised(flag) if flag in job.flags else constant(False) for flag in (UNSTABLE, FAILED))
    if result in (None, Result.SUCCESS):
        return negate(any_of(unstable, failed))
    if result == Result.UNSTABLE:
        return all_of(unstable, negate(failed))
    return failed if result == Result.FAILURE else constant(False)


def resolved(condition: Condition, job: Job) -> Condition:
    """With tests of the build's result as tests of the variables that stand for it."""

    def replace(atom: Atom) -> Condition:
        if isinstance(atom, Equals) and atom.subject == RESULT:
            return result_is(atom.value, job)
        if isinstance(atom, Equals) and atom.value is None and atom.subject.kind is Kind.PARAMETER:
            return constant(False) if atom.subject.name in job.names.parameters else atom
        return atom

    return rewrite(condition, replace)
