"""Builds the tree from tree-sitter-bash's.

That grammar groups lists, pipes and redirections wrongly, so they are flattened to tokens and rebuilt here.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser

from cilint.shell import nodes
from cilint.shell.nodes import Assignment, Body, Command, Excerpt, Mark, Pipe, Redirect, Simple, Statement, Word
from cilint.shell.scanner import Scanner

_FLATTENED = frozenset(
    (
        *("program", "list", "pipeline", "negated_command", "redirected_statement"),
        *("command", "command_name", "file_redirect", "do_group", "else_clause"),
    )
)
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[.*?\])?\+?=")
_REDIRECTION = re.compile(r"\d*(?:<<<|<<-?|&>>?|[<>]&-?|>>|>\||<>|[<>])")
_NEEDS_UNQUOTING = re.compile(r"""['"\\$`(]""")

Token = Word | Mark | Command


class MisreadError(Exception):
    """The grammar cannot read the script, which a shell may still accept."""


@cache
def _parser() -> Parser:
    # The package's `__init__` takes 15 ms to import what only its highlighting queries need.
    package = find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    assert spec
    return Parser(Language(module_from_spec(spec).language()))


def build(scanner: Scanner) -> Body:
    root = _parser().parse(bytes(scanner.masked) + b"\n").root_node
    if root.has_error:
        raise MisreadError
    return _Builder(scanner).body([root])


def assignment(word: Word) -> Assignment | None:
    found = _ASSIGNMENT.match(word.text)
    return Assignment(found[1], word.value.partition("=")[2], word) if found else None


class _Builder:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.text = scanner.text

    def body(self, children: list[Node]) -> Body:
        found: list[Statement] = []
        pipes: list[Pipe] = []
        operators: list[Mark] = []
        tokens: list[Token] = []
        for token in (*self._tokens(children), Mark(";", 0, 0)):
            if not isinstance(token, Mark) or token.name not in ("&&", "||", ";", "&"):
                tokens.append(token)
                continue
            if tokens:
                pipes.append(self._pipe(tokens))
                tokens = []
            if token.name in ("&&", "||"):
                operators.append(token)
            elif pipes and len(pipes) > len(operators):
                found.append(Statement(tuple(pipes), tuple(operators), token.name == "&"))
                pipes, operators = [], []
        if operators:
            raise MisreadError
        return tuple(found)

    def _tokens(self, children: list[Node]) -> Iterator[Token]:
        """Words, operators and compound commands, with a `;` for each line end that ends a command."""
        end, ends_command = 0, False
        for run in self._runs(children):
            first, start = run[0], run[0].start_byte
            if ends_command and self.scanner.masked.find(b"\n", end, start) >= 0:
                yield Mark(";", end, end)
            end = run[-1].end_byte
            ends_command = first.is_named
            if first.type == "file_descriptor" or (not first.is_named and first.type.strip("&-|") in ("<", ">", ">>")):
                operator = _REDIRECTION.match(self.text, start)
                if not operator:
                    raise MisreadError
                yield Mark(operator[0], start, operator.end())
            elif not first.is_named:
                if first.type in ("&&", "||", ";", "&", "|", "|&", "!"):
                    yield Mark(first.type, start, end)
            elif first.type in _COMPOUNDS:
                yield self._compound(first)
            else:
                yield self._word(run)

    def _runs(self, children: list[Node]) -> list[list[Node]]:
        """The leaves, with those that make one word or one redirection operator together."""
        runs: list[list[Node]] = []
        pending = children[::-1]
        in_word = after_descriptor = False
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _FLATTENED:
                pending.extend(node.children[::-1])
                continue
            is_word = node.is_named and kind not in _COMPOUNDS and kind != "file_descriptor"
            if after_descriptor or (is_word and in_word and runs[-1][-1].end_byte == node.start_byte):
                runs[-1].append(node)
            else:
                runs.append([node])
            in_word, after_descriptor = is_word, kind == "file_descriptor"
        return runs

    def _pipe(self, tokens: list[Token]) -> Pipe:
        negated = isinstance(tokens[0], Mark) and tokens[0].name == "!"
        parts: list[list[Token]] = [[]]
        bars = []
        for token in tokens[negated:]:
            if isinstance(token, Mark) and token.name in ("|", "|&"):
                bars.append(token.start)
                parts.append([])
            else:
                parts[-1].append(token)
        commands = tuple(map(self._command, parts))
        return Pipe(commands, tuple(bars), negated, tokens[0].start, commands[-1].end)

    def _command(self, tokens: list[Token]) -> Command:
        words: list[Word] = []
        assignments: list[Assignment] = []
        redirects: list[Redirect] = []
        compounds: list[Command] = []
        rest = iter(tokens)
        for token in rest:
            if isinstance(token, Mark):
                redirects.append(self._redirect(token, rest))
            elif isinstance(token, Command):
                compounds.append(token)
            elif not words and (assigned := assignment(token)):
                assignments.append(assigned)
            else:
                words.append(token)
        if not tokens or len(compounds) + bool(words or assignments) > 1:
            raise MisreadError
        command = compounds[0] if compounds else Simple(tuple(words), tuple(assignments))
        command.start, command.end, command.redirects = tokens[0].start, tokens[-1].end, tuple(redirects)
        return command

    def _redirect(self, operator: Mark, rest: Iterator[Token]) -> Redirect:
        if operator.name.endswith("&-"):
            return Redirect(operator.name, None, operator.start)
        target = next(rest, None)
        if not isinstance(target, Word):
            raise MisreadError
        if operator.name.endswith("<<<"):
            return Redirect(operator.name, target, operator.start, target.excerpt)
        document = self.scanner.documents.get(operator.start + operator.name.find("<<"))
        return Redirect(operator.name, None if document else target, operator.start, document)

    def _word(self, run: list[Node]) -> Word:
        start, end = run[0].start_byte, run[-1].end_byte
        text = self.text[start:end]
        if not _NEEDS_UNQUOTING.search(text):
            return Word(start, end, text, Excerpt(text, range(start, end)))
        bodies = []
        pending = run[::-1] if "(" in text or "`" in text else []
        while pending:
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                bodies.append(self.body(node.children[1:-1]))
            else:
                pending.extend(node.children[::-1])
        offsets, expands = self._unquote(start, end)
        excerpt = Excerpt("".join([self.text[offset] for offset in offsets]), tuple(offsets))
        return Word(start, end, text, excerpt, expands, tuple(bodies))

    def _unquote(self, at: int, end: int) -> tuple[list[int], bool]:
        text, verbatim = self.text, self.scanner.verbatim
        offsets: list[int] = []
        quote, expands = "", False
        while at < end:
            character, width = text[at], 1
            if quote != "'" and at in verbatim:
                width, expands = verbatim[at] - at, True
                offsets.extend(range(at, at + width))
            elif character == quote or (not quote and character in "'\""):
                quote = "" if quote else character
            elif character == "\\" and at + 1 < end and (not quote or (quote == '"' and text[at + 1] in '$`"\\\n')):
                width = 2
                offsets.extend([at + 1] if text[at + 1] != "\n" else [])
            else:
                offsets.append(at)
            at += width
        return offsets, expands

    def _compound(self, node: Node) -> Command:
        command = _COMPOUNDS[node.type](self, node.children)
        command.start, command.end = node.start_byte, node.end_byte
        return command

    def _words(self, children: list[Node]) -> tuple[Word, ...]:
        return tuple(token for token in self._tokens(children) if isinstance(token, Word))

    def group(self, children: list[Node]) -> Command:
        return nodes.Group(self.body(children[1:-1]), children[0].type == "(")

    def conditional(self, children: list[Node]) -> Command:
        kinds = [child.type for child in children]
        then = kinds.index("then")
        rest = next((index for index, kind in enumerate(kinds) if kind in ("elif_clause", "else_clause")), len(kinds))
        if kinds[rest : rest + 1] == ["elif_clause"]:
            inner = self.conditional([*children[rest].children, *children[rest + 1 :]])
            inner.start, inner.end = children[rest].start_byte, children[-1].end_byte
            otherwise: Body = (Statement((Pipe((inner,), (), False, inner.start, inner.end),), ()),)
        else:
            otherwise = self.body(children[rest:])
        return nodes.If(self.body(children[1:then]), self.body(children[then + 1 : rest]), otherwise)

    def loop(self, children: list[Node]) -> Command:
        keyword, body = children[0].type, self.body(children[-1:])
        if keyword in ("while", "until"):
            return nodes.Loop(keyword, self.body(children[1:-1]), body)
        variable, *items = self._words(children[1:-1])
        return nodes.Loop(keyword, (), body, None if variable.text.startswith("((") else variable, tuple(items))

    def case(self, children: list[Node]) -> Command:
        arms = [child.children for child in children if child.type == "case_item"]
        bodies = tuple(self.body(arm[[part.type for part in arm].index(")") + 1 :]) for arm in arms)
        return nodes.Case(self._words(children[1:2]), bodies)

    def function(self, children: list[Node]) -> Command:
        name, *rest = [child for child in children if child.is_named]
        return nodes.Function(self.text[name.start_byte : name.end_byte], self.body(rest))


_COMPOUNDS = {
    "subshell": _Builder.group,
    "compound_statement": _Builder.group,
    "if_statement": _Builder.conditional,
    "while_statement": _Builder.loop,
    "for_statement": _Builder.loop,
    "case_statement": _Builder.case,
    "function_definition": _Builder.function,
}
