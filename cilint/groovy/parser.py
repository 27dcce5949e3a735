"""Parses Groovy 2.4, the version in Jenkins."""

import sys

from cilint.groovy.definitions import DefinitionParser
from cilint.groovy.lexer import Lexer
from cilint.groovy.nodes import Class, Import, Method, Module, ParseError
from cilint.groovy.tokens import END, LimitError
from cilint.ir.source import Source

_STACK_FRAMES = 20_000  # room for the deepest tree that the limits allow, here and in what walks it


def parse(source: Source) -> Module:
    """The tree, with its comments and errors. Bad input never raises."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
    try:
        return _parse(source)
    except LimitError as limit:
        error = ParseError(limit.offset, limit.offset + 1, limit.message, limit=True)
        return Module(source, [], [], [], [], [], [error], [(0, len(source.text))])


def _parse(source: Source) -> Module:
    lexer = Lexer(source.text)
    if lexer.unmatched:
        lexer = Lexer(source.text, {start for _, start, _, _ in lexer.unmatched})
    parser = DefinitionParser(source.text, lexer.tokens, lexer.arrows)
    module = Module(source, [], [], [], [], lexer.comments, [], parser.gaps)
    for node in parser.statements(parser.script_statement, (END,)):
        if isinstance(node, Method):
            module.methods.append(node)
        elif isinstance(node, Class):
            module.classes.append(node)
        elif isinstance(node, Import):
            module.imports.append(node)
        else:
            module.statements.append(node)
    by_start = {error.start: error for error in reversed([*lexer.errors, *parser.errors])}
    module.errors = [by_start[start] for start in sorted(by_start)]
    return module
