"""Texts and conditions as PowerShell expressions. Every value lives in an environment variable."""

import re

from cilint.ir import globs
from cilint.ir.conditions import All, Condition, Constant, Equals, Exceeds, Exists, Junction, Matches, Not, Same
from cilint.ir.describe import describe
from cilint.ir.references import RESULT, Reference
from cilint.ir.source import Span
from cilint.ir.text import Choice, Hole, Text
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.formulas import Blank, for_writing
from cilint.migrations.to_gitlab.script.job import Job
from cilint.migrations.to_gitlab.script.values import merged, resolved

_METHODS = {
    "trim": "Trim",
    "toLowerCase": "ToLower",
    "toUpperCase": "ToUpper",
    "replace": "Replace",
    "toString": "ToString",
}


def quote(text: str) -> str:
    """PowerShell takes curly quotes for quotes too."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def variable(reference: Reference, job: Job, span: Span) -> str:
    if reference.name == RESULT.name or job.names.is_shadowed(reference):
        raise UntranslatableError(f"cilint cannot read `{reference.name}` in a Windows job")
    value = f'"$env:{job.names.variable(reference, job.account, span)}"'
    for name, arguments in reference.transforms:
        if name not in _METHODS:
            raise UntranslatableError(f"cilint has no PowerShell form of `{name}`")
        value += f".{_METHODS[name]}({', '.join(quote(str(argument)) for argument in arguments)})"
    return value


def expression(text: Text, job: Job) -> str:
    if text.literal is not None:
        return quote(text.shown)
    parts = []
    for piece in merged(text):
        if isinstance(piece, Hole):
            parts.append(variable(piece.reference, job, piece.span))
        elif isinstance(piece, Choice):
            then, otherwise = expression(piece.then, job), expression(piece.otherwise, job)
            parts.append(f"$(if ({test(piece.condition, job, piece.span)}) {{ {then} }} else {{ {otherwise} }})")
        elif piece.text:
            parts.append(quote(piece.text))
    return parts[0] if len(parts) == 1 and parts[0].endswith('"') else f"({' + '.join(parts)})"


def test(condition: Condition, job: Job, span: Span) -> str:
    return _test(for_writing(resolved(condition, job)), job, span)


def _test(condition: Condition, job: Job, span: Span) -> str:
    match condition:
        case Constant():
            return "$true" if condition.value else "$false"
        case Junction():
            operator = " -and " if isinstance(condition, All) else " -or "
            return operator.join(f"({_test(operand, job, span)})" for operand in condition.operands)
        case Not():
            return f"-not ({_test(condition.operand, job, span)})"
        case Blank() | Equals(value=None):
            return f"{variable(condition.subject, job, span)} -eq ''"
        case Equals(value=str(value)):
            return f"{variable(condition.subject, job, span)} -ceq {quote(value)}"
        case Same():
            return f"{variable(condition.left, job, span)} -ceq {variable(condition.right, job, span)}"
        case Matches():
            return f"{variable(condition.subject, job, span)} -cmatch {quote(condition.pattern)}"
        case Exceeds():
            return f"[int]{variable(condition.subject, job, span)} -gt {condition.bound}"
        case Exists() if globs.is_plain(condition.glob):
            return f"Test-Path -LiteralPath {quote(condition.glob)}"
    raise UntranslatableError(f"a Windows job cannot test whether {describe(condition)}")


def pattern(patterns: tuple[Text, ...]) -> str:
    """A regular expression for Ant patterns."""
    if any(text.literal is None for text in patterns):
        raise UntranslatableError("a Windows job cannot match computed patterns")
    return quote("|".join(globs.to_pattern(globs.from_ant(text.shown)) for text in patterns) or ".")
