"""Parses Groovy 2.4, the version in Jenkins."""

import sys

from cilint.groovy import braces
from cilint.groovy.definitions import DefinitionParser
from cilint.groovy.lexer import Lexer
from cilint.groovy.nodes import Class, Import, Method, Module, ParseError
from cilint.groovy.tokens import BROKEN, CLOSER, END, GSTRING, GSTRING_CUT, STRING, LimitError
from cilint.ir.source import Source

MAX_SHOWN_ERRORS = 10
_STACK_FRAMES = 20_000  # room for the deepest tree that the limits allow, here and in what walks it
_TRIPLE_QUOTES = ("'''", '"""')


def parse(source: Source) -> Module:
    """The tree, with its comments and errors. Bad input never raises."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
    try:
        lexer = Lexer(source.text)
        module = read_tokens(source, lexer)
        return _diagnose(module, lexer) if module.errors or lexer.unmatched else module
    except LimitError as limit:
        error = ParseError(limit.offset, limit.offset + 1, limit.message, limit=True)
        return Module(source, [], [], [], [], [], [error], [(0, len(source.text))])


def read_tokens(source: Source, lexer: Lexer, among_prose: bool = False) -> Module:
    """The tree of the tokens as they are, with no search for the cause of an error."""
    parser = DefinitionParser(lexer.text, lexer.tokens, lexer.arrows)
    parser.among_prose = among_prose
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
    module.errors = sorted([*lexer.errors, *parser.errors], key=lambda error: error.start)
    return module


def _diagnose(misread: Module, lexer: Lexer) -> Module:
    """Reads the file again without the mistakes that spoil what follows them, and reports those as the causes."""
    source, text = misread.source, misread.source.text
    causes = _comments_ended_by_globs(misread)
    disregarded = {cause.start for cause in causes}
    cut = _runaway_string(lexer, misread.errors[0].start) if misread.errors and not causes else None
    if causes or cut:
        text = text[:cut]
        lexer = Lexer(text, disregarded)
    for kinds in (("${",), ("(", "[")):
        if unclosed := {start for kind, start, _, _ in lexer.unmatched if kind in kinds}:
            disregarded |= unclosed
            lexer = Lexer(text, disregarded)
    broken = [start for kind, start, _, _ in lexer.tokens if kind in (BROKEN, GSTRING_CUT)]
    guesses = braces.balance(text, lexer.tokens)
    module = read_tokens(source, lexer)
    errors = _blame_brackets(module, lexer, broken)
    if cut:  # what went wrong before the string may be its text, read as code
        errors = errors[:1] + errors[1:][-1:]
    if not (broken and errors):  # a broken string or comment swallows braces
        causes += guesses
    module.gaps += [(guess.start, guess.end) for guess in guesses] + ([(cut, len(source.text))] if cut else [])
    first_on_line = {source.position(error.start)[0]: error for error in reversed([*causes, *errors])}
    module.errors = [error for _, error in sorted(first_on_line.items())][:MAX_SHOWN_ERRORS] or misread.errors[:1]
    return module


def _comments_ended_by_globs(module: Module) -> list[ParseError]:
    text, position = module.source.text, module.source.position
    lines = {position(error.start)[0] for error in module.errors}
    message = "This `*/` ends the comment early. Use `//` comments around a pattern that contains it."
    return [
        ParseError(end - 2, end, message)
        for start, end in module.comments
        if text.startswith("/*", start) and text[end : end + 1].strip() and not text[end - 3].isspace()
        if position(end)[0] in lines and text.find("*/", end) > 0
    ]


def _runaway_string(lexer: Lexer, first_error: int) -> int | None:
    """Where the quotes end that open a string with no closer of its own, after which code and text change places."""
    text = lexer.text
    unclosed = any(
        (kind == BROKEN and text.startswith(_TRIPLE_QUOTES, start)) or (kind == GSTRING_CUT and value in _TRIPLE_QUOTES)
        for kind, start, _, value in lexer.tokens
    )
    openers = [
        start
        for kind, start, _, _ in lexer.tokens
        if kind in (STRING, GSTRING, BROKEN) and text.startswith(_TRIPLE_QUOTES, start)
    ]
    if not unclosed or not openers:
        return None
    # The opener of the next string stands at the end of a line of code, where a closer seldom does.
    taken_for_closers = (
        start
        for start in openers
        if text[text.rfind("\n", 0, end := text.find(text[start : start + 3], start + 3)) + 1 : end]
        .strip()
        .endswith(("sh", "bat", "(", "=", ":"))
    )
    return next(taken_for_closers, max([start for start in openers if start <= first_error] or openers[-1:])) + 3


def _blame_brackets(module: Module, lexer: Lexer, broken: list[int]) -> list[ParseError]:
    """The errors, after one for each bracket without a partner that made the parser skip its statement."""
    strays = [token for token in lexer.unmatched if token[0] in "([])"][:MAX_SHOWN_ERRORS]
    errors = module.errors
    for kind, start, end, _ in reversed(strays):
        gap = min((gap for gap in module.gaps if gap[0] <= start < gap[1]), key=lambda gap: gap[1], default=None)
        if gap and not any(gap[0] <= offset <= gap[1] for offset in broken):
            problem = f"is never closed. Add its `{CLOSER[kind]}`." if kind in CLOSER else "closes nothing."
            others = [error for error in errors if not gap[0] <= error.start <= gap[1]]
            errors = [ParseError(start, end, f"This `{kind}` {problem}"), *others]
    return errors
