"""Parses Python with libcst, which ends the process on input that is too deep, so that is refused first."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

LONGEST_PYTHON = 300_000
DEEPEST_PYTHON = 60  # brackets, and blocks
MOST_OPERATORS = 250  # in one expression, and `elif`s and `lambda`s in one file
PAST_THE_LIMITS = (
    f"past a limit for Python: {LONGEST_PYTHON:,} characters, {DEEPEST_PYTHON} levels or {MOST_OPERATORS} operators"
)

_TOKEN = re.compile(
    r"""(?P<string>(?P<prefix>\b[rRbBfFtTuU]{1,2})?(?P<quote>'''|\"\"\"|'|")(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote)?)
    | \#[^\n]* | \\\n | \n[ \t]* | \b(?:not|and|or|if|elif|lambda|await|for|in|is)\b | [-+*/%@&|^~<>.,(\[{}\])]""",
    re.DOTALL | re.VERBOSE,
)


def is_within_limits(text: str) -> bool:
    if len(text) > LONGEST_PYTHON:
        return False
    counts = [0]  # the operators so far in each bracket that is open
    total = elifs = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if token["string"]:
            if "f" in (token["prefix"] or "").lower() and not _fields_are_shallow(mark):
                return False
        elif mark[0] == "\n":
            if len(mark) > DEEPEST_PYTHON * 2:
                return False
            if len(counts) == 1:
                counts, total = [0], 0
            continue
        if mark == "," or (mark in ")]}" and len(counts) > 1):
            total -= counts.pop()
            counts += [0] * (mark == ",")
        elif mark[0] not in "#\\":
            counts[-1] += 1
            total += 1
            counts += [0] * (mark in "([{")
        elifs += mark in ("elif", "lambda")
        if len(counts) > DEEPEST_PYTHON or total > MOST_OPERATORS or elifs > MOST_OPERATORS:
            return False
    return True


def _fields_are_shallow(string: str) -> bool:
    """The code in an f-string's fields is parsed too."""
    return len(re.findall(r"[-+*~(\[{.]|\bnot\b", string)) <= MOST_OPERATORS


class Python:
    def __init__(self, text: str, tree: cst.Module) -> None:
        self.text = text
        self.tree = tree

    @cached_property
    def nodes(self) -> list[cst.CSTNode]:
        return list(walk(self.tree))

    @cached_property
    def _ranges(self) -> dict[cst.CSTNode, CodeRange]:
        try:
            return dict(MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider))
        except RecursionError:
            return {}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def offsets(self, node: cst.CSTNode) -> tuple[int, int]:
        """Where the node starts and ends; the start of the file if libcst cannot tell."""
        found = self._ranges.get(node)
        if not found:
            return 0, 0
        return self._line_starts[found.start.line - 1] + found.start.column, (
            self._line_starts[found.end.line - 1] + found.end.column
        )


@lru_cache(maxsize=64)
def parse_python(text: str) -> Python | None:
    """None if it is not Python 3, or is past a limit."""
    try:
        return Python(text, cst.parse_module(text)) if is_within_limits(text) else None
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError, UnicodeError):
        return None


def parts(node: cst.CSTNode) -> list[cst.CSTNode]:
    """The nodes directly inside, without white space. libcst's own `children` copies each node to find them."""
    found: list[cst.CSTNode] = []
    for name in _fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, tuple | list):
            found += value
        elif isinstance(value, cst.CSTNode):
            found.append(value)
    return found


@lru_cache
def _fields(kind: type[cst.CSTNode]) -> list[str]:
    trivia = r"whitespace|_lines|lines_|^[lr](?:par|bracket|brace)$|^(?:comma|semicolon|dot|equal|header|footer|colon)$"
    return [name for name in kind.__dataclass_fields__ if not re.search(trivia, name) and not name.startswith("_")]


def walk(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(parts(node))


def dotted(node: cst.CSTNode | None) -> str:
    """`a.b.c`, or nothing for any other expression."""
    if isinstance(node, cst.Attribute):
        base = dotted(node.value)
        return base and f"{base}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def string_of(node: cst.CSTNode) -> str | None:
    if isinstance(node, cst.SimpleString) and "b" not in node.prefix:
        return re.sub(r"""\\(["'\\])""", r"\1", node.raw_value)
    return None
