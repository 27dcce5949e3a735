"""The named things of a Jenkins pipeline with their uses, for dead-code rules and editors."""

import re
from collections import defaultdict
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Chars, Module, Name, Property, String
from cilint.groovy.scopes import scopes
from cilint.ir.source import Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.jenkins.helpers import find_helpers
from cilint.jenkins.pipeline import JenkinsPipeline

_SHELL_VARIABLE = r"(?:\$(?:\{[#!]?)?(?:env:)?|%)(\w+)"


def collect_symbols(pipeline: JenkinsPipeline) -> list[Symbol]:
    """Helpers and their arguments, parameters, stashes and stages. The reader adds the files that it loads."""
    stages = (symbol for module in pipeline.modules for symbol in module.analysis(_stages))
    return [*_helpers(pipeline), *_parameters(pipeline), *_stashes(pipeline), *stages]


def _helpers(pipeline: JenkinsPipeline) -> Iterator[Symbol]:
    calls: dict[tuple[Module, str], list[Span]] = {}  # overloads share theirs
    for helper in find_helpers(pipeline):
        module = helper.module
        uses = calls.get((module, helper.name)) or [where.name_span(mention) for where, mention in helper.mentions]
        calls[module, helper.name] = uses
        yield Symbol(SymbolKind.HELPER, helper.name, module.name_span(helper.node), module.span(helper.extent), uses)
        for argument in helper.parameters:
            uses = [module.name_span(use) for use in scopes(module).uses_of(argument)]
            yield Symbol(SymbolKind.ARGUMENT, argument.name, module.name_span(argument), module.span(argument), uses)


def _parameters(pipeline: JenkinsPipeline) -> Iterator[Symbol]:
    for name, parameter in pipeline.parameters.items():
        uses = [use for module in pipeline.modules for use in module.analysis(_variable_reads).get(name, ())]
        uses = sorted((use for use in uses if not parameter.span.contains(use)), key=lambda use: use.start)
        yield Symbol(SymbolKind.PARAMETER, name, _unquoted(parameter.span), parameter.span, uses)


def _variable_reads(module: Module) -> dict[str, list[Span]]:
    """Each place that may read a parameter: `params.X`, `env.X`, a bare `X`, `'X'`, and `$X` left to a shell."""
    found: dict[str, list[Span]] = defaultdict(list)
    for name, uses in scopes(module).free.items():
        found[name] += [module.span(use) for use in uses if isinstance(use, Name)]
    for member in module.all(Property):
        if isinstance(member.receiver, Name) and member.receiver.name in ("params", "env"):
            found[member.name].append(_unquoted(Span(module.source, member.name_start, member.end)))
    for string in module.all(String):
        if string.quote and string.value and len(string.value) < 200:
            found[string.value].append(_unquoted(module.span(string)))
    text = module.source.text
    for chars in module.all(Chars):
        start = chars.start - (text[chars.start - 1] == "$")  # an escaped dollar is a piece of its own
        for match in re.compile(_SHELL_VARIABLE).finditer(text, start, chars.end):
            found[match[1]].append(Span(module.source, *match.span(1)))
    return found


def _unquoted(span: Span) -> Span:
    is_quoted = span.end - span.start > 2 and span.text[0] in "'\"" and span.text[-1] == span.text[0]
    return Span(span.source, span.start + 1, span.end - 1) if is_quoted else span


def _named_calls(module: Module, step: str) -> Iterator[tuple[str, Span, Span]]:
    """The calls of a step that give a literal name: that name, its place, and the call's."""
    for call in scopes(module).uses_of(step):
        if isinstance(call, Call) and isinstance(name := call.argument("name", 0), String) and name.value:
            yield name.value, _unquoted(module.span(name)), module.span(call)


def _stashes(pipeline: JenkinsPipeline) -> Iterator[Symbol]:
    uses: dict[str, list[Span]] = defaultdict(list)
    for module in pipeline.modules:
        for name, span, _ in _named_calls(module, "unstash"):
            uses[name].append(span)
    for module in pipeline.modules:
        for name, span, extent in _named_calls(module, "stash"):
            yield Symbol(SymbolKind.STASH, name, span, extent, uses[name])


def _stages(module: Module) -> list[Symbol]:
    return [Symbol(SymbolKind.STAGE, *found) for found in _named_calls(module, "stage")]
