"""CI/CD variables: what the files define, and how GitLab expands them outside scripts."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from itertools import groupby

from cilint.gitlab.nodes import Mapping, Node, Scalar, entries, plain, text_of
from cilint.ir import references
from cilint.ir.references import Kind, Reference
from cilint.ir.text import Choice, Hole, Literal, Piece, Text

FACTS = {
    "CI_PIPELINE_SOURCE": references.EVENT,
    "CI_COMMIT_BRANCH": references.BRANCH,
    "CI_COMMIT_TAG": references.TAG,
    "CI_MERGE_REQUEST_IID": references.REQUEST,
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": references.SOURCE_BRANCH,
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": references.TARGET_BRANCH,
    "CI_COMMIT_REF_NAME": references.REF_NAME,
    "CI_DEFAULT_BRANCH": references.DEFAULT_BRANCH,
}
MOST_PIECES = 2000  # in one value, with the variables in it expanded
DEEPEST_EXPANSION = 100
USE = re.compile(r"\$\$|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}|%([A-Za-z_]\w*)%", re.ASCII)


def reference_to(name: str) -> Reference:
    """A variable that the files do not define."""
    return FACTS.get(name) or Reference(Kind.VARIABLE, name)


def value_node(node: Node) -> Node:
    """The value of a variable in either of its forms."""
    return (
        node.get("value") or Scalar("", "", node.span._replace(end=node.span.start))
        if isinstance(node, Mapping)
        else node
    )


def definitions(node: Node | None) -> dict[str, Text]:
    """The variables of a `variables` mapping, not yet expanded."""
    found = {}
    for name, definition in entries(node):
        text = text_of(value_node(definition))
        if plain(definition.get("expand")) is False and "$" in text.shown:
            escaped = (
                each._replace(text=each.text.replace("$", "$$")) if isinstance(each, Literal) else each
                for each in text.pieces
            )
            text = Text(escaped, text.span)
        found[name] = text
    return found


class Scope:
    """The variables that a job or the pipeline sees. Scopes made from one another share their work."""

    def __init__(
        self,
        written: dict[str, Text] | None = None,
        outer: Scope | None = None,
        overridden: frozenset[str] = frozenset(),
    ) -> None:
        self.overridden: frozenset[str] = outer.overridden if outer else overridden
        self.own = written or {}
        if names := self.overridden & self.own.keys():
            self.own = self.own | {
                name: Text.hole(Reference(Kind.PARAMETER, name), self.own[name].span) for name in names
            }
        self.outer = outer
        self.written: dict[str, Text] = outer.written | self.own if outer else self.own
        self._names: dict[Text, tuple[str, ...]] = outer._names if outer else {}
        self._results: dict[tuple[Text | None, ...], Text] = outer._results if outer else {}
        self.circles: dict[frozenset[str], tuple[list[str], Text]] = outer.circles if outer else {}
        self._values: dict[str, Text] = {}
        self._all: dict[str, Text] | None = None
        self._users: dict[str, list[str]] | None = None
        self._open: list[str] = []

    def within(self, written: dict[str, Text]) -> Scope:
        return Scope(written, self) if written else self

    def all(self) -> dict[str, Text]:
        if self._all is None:
            inherited = self.outer.all() if self.outer else {}
            stale, seen = list(self.own), set(self.own)
            for name in stale if self.outer else ():
                users = [user for user in self._users_of(name) if user not in seen]
                seen.update(users)
                stale += users
            self._all = inherited | {name: self.value(name) or self.written[name] for name in stale}
        return self._all

    def _users_of(self, name: str) -> Iterator[str]:
        """The variables of outer scopes whose values name this one."""
        scope = self.outer
        while scope:
            if scope._users is None:
                scope._users = {}
                for user, text in scope.own.items():
                    for used in self.names_in(text):
                        scope._users.setdefault(used, []).append(user)
            yield from scope._users.get(name, ())
            scope = scope.outer

    def names_in(self, text: Text) -> tuple[str, ...]:
        if text not in self._names:
            self._names[text] = tuple(dict.fromkeys(_names_in(text))) if "$" in text.shown or "%" in text.shown else ()
        return self._names[text]

    def value(self, name: str) -> Text | None:
        if name not in self._values:
            if name in self._open[:-1]:
                circle = [*self._open[self._open.index(name) :], name]
                self.circles.setdefault(frozenset(circle), (circle, self.written[name]))
            if name not in self.written or name in self._open or len(self._open) > DEEPEST_EXPANSION:
                return None
            self._open.append(name)
            self._values[name] = self.expand(self.written[name])
            self._open.pop()
        return self._values[name]

    def identity(self, name: str) -> Hashable:
        """Equal in scopes in which rules see the same value."""
        text = self.written.get(name)
        return text and ((text, self.value(name)) if "$" in text.shown else text.shown)

    def expand(self, text: Text) -> Text:
        """The text with each known variable spliced in, and a hole for each other one."""
        names = self.names_in(text)
        if not names:
            return text
        values = [self.value(name) for name in names]
        key = (text, *values)
        if key not in self._results:
            self._results[key] = _expanded(text, dict(zip(names, values, strict=True)))
        return self._results[key]

    def expanded(self, node: Node) -> Text:
        return self.expand(text_of(node))


def _runs(text: Text) -> Iterator[Text | Hole | Choice]:
    """The text with neighbouring literals joined."""
    if len(text.pieces) == 1 and isinstance(text.pieces[0], Literal):
        yield text
        return
    for is_literal, group in groupby(text.pieces, lambda piece: isinstance(piece, Literal)):
        if is_literal:
            yield Text(group, text.span)
        else:
            yield from (piece for piece in group if not isinstance(piece, Literal))


def _names_in(text: Text) -> Iterator[str]:
    for run in _runs(text):
        if isinstance(run, Text):
            yield from (use[use.lastindex or 0] for use in USE.finditer(run.shown))
        elif isinstance(run, Choice):
            yield from (*_names_in(run.then), *_names_in(run.otherwise))


def _expanded(text: Text, values: dict[str, Text | None]) -> Text:
    pieces: list[Piece] = []
    for run in _runs(text):
        if isinstance(run, Choice):
            pieces.append(run._replace(then=_expanded(run.then, values), otherwise=_expanded(run.otherwise, values)))
        elif isinstance(run, Hole):
            pieces.append(run)
        else:
            for piece in _spliced(run, values):
                pieces.append(piece)
                if len(pieces) > MOST_PIECES:
                    return Text.unknown(text.span)
    return Text(pieces, text.span) if _weight(pieces) <= MOST_PIECES else Text.unknown(text.span)


def _weight(pieces: list[Piece] | tuple[Piece, ...]) -> int:
    total = len(pieces)
    for piece in pieces:
        if isinstance(piece, Choice) and total <= MOST_PIECES:
            total += _weight(piece.then.pieces) + _weight(piece.otherwise.pieces)
        elif isinstance(piece, Literal):
            total += len(piece.text) // 500
    return total


def _spliced(run: Text, values: dict[str, Text | None]) -> Iterator[Piece]:
    done = 0
    for use in USE.finditer(run.shown):
        name = use[use.lastindex or 0]
        value = values[name]
        if use[3] and not value:
            continue
        if use.start() > done:
            yield from run.slice(done, use.start()).pieces
        if value:
            yield from (piece._replace(via=name) for piece in value.pieces)
        else:
            span = run.span_of(*use.span())
            yield Literal("$", span) if name == "$$" else Hole(reference_to(name), span)
        done = use.end()
    if done < len(run.shown):
        yield from run.slice(done, len(run.shown)).pieces
