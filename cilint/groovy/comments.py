"""Recognises code in comments, by parsing it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from cilint.groovy import braces
from cilint.groovy.lexer import Lexer
from cilint.groovy.nodes import Call, Method, Module, Node, Property, walk
from cilint.groovy.parser import read_tokens
from cilint.groovy.tokens import END, GSTRING, NAME, NEWLINE, STRING, LimitError, Token
from cilint.ir.problems import Edit
from cilint.ir.source import Span
from cilint.records import record

_MAY_BE_CODE = re.compile(
    r"""(?m)^[ \t}]*['"].*['"] *: *\{|^[ \t}]*(?:[\w.]+[ \t]+){0,3}[\w.]+[ \t]*(?:[({'"=[]|\w+:|: *\{)"""
)
_SIGNS_OF_CODE = frozenset({"{", "(", "=", STRING, GSTRING})
_EXAMPLE = (
    r"(?im)\b(?:examples?|usage|samples?|syntax)\b.{0,40}:[ \t]*$|^\W*(?:example|usage)\b"
    r"|\b(?:for example|for instance|e\.g|like this|like so|how to|uncomment:? (?:\w+ ){0,3}?(?:to|if|on|for))\b"
)


@record
class CommentedCode:
    """A block comment, or a run of line comments, in which something parses."""

    span: Span
    module: Module  # with the file's own offsets; prose is left out, or is a gap
    markers: list[int]  # where each `//` stands; empty for a block comment

    def is_whole(self, node: Node) -> bool:
        """Whether the node parsed without an error, and without a brace that had to be supplied."""
        return not any(node.start <= start < node.end for start, _ in self.module.gaps)

    def is_example(self, node: Node) -> bool:
        """Whether the words before the node offer it as an illustration."""
        root = self.module.root_at(node.start) or node
        start = max(self.span.start, root.start - 400)
        introduction = re.sub(r"""'.*?'|".*?"|\S+/\S+""", "", self.span.source.text[start : root.start])
        return bool(re.search(_EXAMPLE, introduction))

    def extent(self, first: Node, last: Node) -> Span:
        """What to delete to be rid of the nodes: their lines, or all of a block comment."""
        if not self.markers:
            return self.span
        text = self.span.source.text
        start = self.markers[bisect_right(self.markers, first.start) - 1]
        end = text.find("\n", last.end)
        return Span(self.span.source, start, end if end >= 0 else len(text))

    def restore(self, node: Node) -> tuple[Edit, ...]:
        """The edits that make the node live, and leave the rest of the comment a comment."""
        source, start, end = self.span
        text = source.text
        if self.markers:
            lines = self.extent(node, node)
            width = 3 if text.startswith("// ", lines.start) else 2
            inside = (marker for marker in self.markers if lines.start <= marker < lines.end)
            return tuple(Edit(Span(source, at, at + (width if text.startswith("// ", at) else 2)), "") for at in inside)
        after = node.end + text.startswith(",", node.end)
        opener = Span(source, start, end - len(text[start + 1 : end].lstrip("*")))
        closer = Span(source, start + len(text[start : end - 1].rstrip("*")), end)
        indent = " " * (source.position(node.start)[1] - 1)
        return (
            Edit(Span(source, node.start, node.start), f"*/\n{indent}")
            if text[opener.end : node.start].strip()
            else Edit(opener.whole_lines(), ""),
            Edit(Span(source, after, after), f"\n{indent}/*")
            if text[after : closer.start].strip()
            else Edit(closer.whole_lines(), ""),
        )


def commented_code(module: Module) -> list[CommentedCode]:
    return module.analysis(_commented_code)


def _commented_code(module: Module) -> list[CommentedCode]:
    found = []
    for start, end, markers in _blocks(module):
        text = _without_markers(module.source.text[start:end], [marker - start for marker in markers])
        if _MAY_BE_CODE.search(text) and (parsed := _parse(module, text, start)):
            found.append(CommentedCode(Span(module.source, start, end), parsed, markers))
    return found


def _blocks(module: Module) -> Iterator[tuple[int, int, list[int]]]:
    """Block comments, and runs of line comments that have their lines to themselves."""
    text = module.source.text
    markers: list[int] = []
    last = 0
    for start, end in module.comments:
        is_line = text.startswith("//", start)
        if markers and (not is_line or text[last:start].strip()):
            yield markers[0], last, markers
            markers = []
        if text.startswith("/*", start):
            yield start, end, []
        elif is_line and (markers or not text[text.rfind("\n", 0, start) + 1 : start].strip()):
            markers.append(start)
            last = end
    if markers:
        yield markers[0], last, markers


def _without_markers(comment: str, markers: list[int]) -> str:
    """With spaces in their place. Lines that start with a star are documentation, and stay unreadable."""
    if not markers:
        inside = comment[1:-1].lstrip("*")
        return " " * (len(comment) - 1 - len(inside)) + inside.rstrip("*")
    pieces = (comment[start + 2 : end] for start, end in zip(markers, [*markers[1:], len(comment)], strict=True))
    return "  " + "  ".join(pieces)


def _without_prose(tokens: list[Token]) -> list[Token]:
    """A sentence that ends in `.` or `:` would run on into the code below it."""
    kept: list[Token] = []
    line: list[Token] = []
    depth = 0
    for token in tokens:
        kind = token[0]
        depth += (kind in ("{", "${")) - (kind == "}")
        if depth or kind not in (NEWLINE, END):
            line.append(token)
            continue
        if [each[0] for each in line[1:3]] == [":", "{"] and line[0][0] in (NAME, STRING):
            kept += _as_label(line)
        elif line and line[-1][0] not in (".", ":", "?") and any(each[0] in _SIGNS_OF_CODE for each in line):
            kept += line
        kept.append(token)
        line = []
    return kept


def _as_label(entry: list[Token]) -> list[Token]:
    """`'name': { ... },` was cut out of a map, and can stand alone only as a labelled block."""
    kind, start, end, value = entry[0]
    return [(NAME, start, end, value if kind == NAME else value.value), *entry[1 : -1 if entry[-1][0] == "," else None]]


def _parse(host: Module, text: str, offset: int) -> Module | None:
    try:
        lexer = Lexer(text)
        guesses = []
        if lexer.unmatched:
            lexer = Lexer(text, {start for _, start, _, _ in lexer.unmatched})
            guesses = braces.balance(text, lexer.tokens)
        lexer.tokens = _without_prose(lexer.tokens)
        parsed = read_tokens(host.source, lexer, among_prose=True)
    except LimitError:
        return None
    for node in walk(parsed.roots):
        node.start += offset
        node.end += offset
        if isinstance(node, Call | Property | Method):
            node.name_start += offset
    gaps = [*parsed.gaps, *((error.start, error.end) for error in guesses)]
    parsed.gaps = [(start + offset, end + offset) for start, end in gaps]
    parsed.errors, parsed.comments = [], []
    return parsed if parsed.roots else None
