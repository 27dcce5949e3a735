"""Builds the YAML tree of one file from libyaml's events, by Psych's rules, and reads on past a syntax error."""

import re
from dataclasses import field
from pathlib import Path
from typing import Any

import yaml

from cilint.gitlab.nodes import Mapping, Missing, Node, ReferenceTag, Scalar, Sequence, is_same
from cilint.gitlab.recovery import recover
from cilint.gitlab.scalars import RefusedScalarError, resolve, resolve_tagged
from cilint.ir.pipeline import Origin, Unread
from cilint.ir.problems import Edit, Fix, Problem
from cilint.ir.source import Source, Span, once_per_source
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.records import record
from cilint.spelling import near_miss

DEEPEST_NESTING = 100
MOST_NODES = 500_000  # with aliases and references written out
MOST_SYNTAX_ERRORS = 10

_TOO_DEEP = f"This is nested deeper than the limit of {DEEPEST_NESTING} levels."
_PROPERTIES = r"(?:(?:&[\w-]+|!<[^>]*>|![^\s,\[\]{}]*)(?:\s+(?:#.*)?)*){1,2}"
_SEQUENCE_END: Any = yaml.SequenceEndEvent
_MAPPING_END: Any = yaml.MappingEndEvent
_STRING_TAG = "tag:yaml.org,2002:str"


@record
class YamlFile:
    source: Source
    documents: list[Node] = field(default_factory=list)
    anchors: list[Symbol] = field(default_factory=list)
    anchored: dict[Span, Mapping] = field(default_factory=dict)  # by the anchor's name
    problems: list[Problem] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    repeated_keys: list[tuple[Scalar, Node, Scalar, Node]] = field(default_factory=list)  # the loser, then the winner
    overridden_keys: list[tuple[Scalar, Scalar, Scalar]] = field(default_factory=list)  # a key, a later `<<`, its key
    multiline_scalars: list[Span] = field(default_factory=list)  # in these, a line that starts with `#` is no comment
    tagged: list[tuple[Span, Scalar]] = field(default_factory=list)  # scalars after a tag that GitLab drops


class _LimitError(Exception):
    """Its arguments are the message and the place."""


@once_per_source
def load(source: Source) -> YamlFile:
    text, problems, broken = source.text, list[Problem](), dict[int, Unread]()
    whole = Unread("syntax", source.path.name, Span(source, 0, 0), "it is not valid YAML")
    while len(problems) < MOST_SYNTAX_ERRORS:
        try:
            file = _Builder(source, text, broken).build()
        except yaml.YAMLError as error:
            if "nesting depth" in str(getattr(error, "problem", "")):  # libyaml's own limit, met while it looks ahead
                at = error.problem_mark.index  # type: ignore[attr-defined]
                return _past_limit(source, problems, _TOO_DEEP, Span(source, at, at))
            problem, rest, lost = recover(source, text, error)
            problems.append(problem)
            if rest == text:
                break
            text = rest
            if lost:
                broken[lost.span.start] = lost
        except _LimitError as error:
            return _past_limit(source, problems, *error.args)
        else:
            file.problems[:0] = problems
            file.unread.extend(broken.values())
            return file
    return YamlFile(source, [Missing(whole)], problems=problems, unread=[whole])


def _past_limit(source: Source, problems: list[Problem], message: str, span: Span) -> YamlFile:
    whole = Unread("limit", source.path.name, span, "it is past a limit")
    return YamlFile(
        source, [Missing(whole)], problems=[*problems, Problem(message, span, rule="size-limit")], unread=[whole]
    )


def parse(text: str) -> Node | None:
    """The first document of a snippet, if it is valid YAML."""
    try:
        documents = _Builder(Source(Path(), text), text, {}).build().documents
    except (yaml.YAMLError, _LimitError):
        return None
    return documents[0] if documents else None


class _Entries:
    """A mapping while it is read."""

    def __init__(self, file: YamlFile) -> None:
        self.file = file
        self.values: dict[str, Node] = {}
        self.keys: dict[str, Scalar] = {}
        self.own: dict[str, tuple[Scalar, Node]] = {}
        self.origins: tuple[Origin, ...] = ()
        self.unread: tuple[Unread, ...] = ()

    def add(self, key: Scalar, value: Node) -> None:
        name = key.string
        if name in self.own:
            self.file.repeated_keys.append((*self.own[name], key, value))
        self.keys[name], self.values[name] = self.own[name] = key, value

    def merge(self, key: Scalar, parents: list[Node]) -> bool:
        """Unlike other libraries, Psych lets what `<<` brings override the keys before it."""
        if not all(isinstance(parent, Mapping | Missing) for parent in parents):
            return False
        for parent in reversed(parents):
            if isinstance(parent, Mapping):
                self.values.update(parent.values)
                self.keys.update(parent.keys)
                self.unread = tuple(dict.fromkeys((*self.unread, *parent.unread)))
                self.origins = tuple(dict.fromkeys((*parent.origins, *self.origins)))[:DEEPEST_NESTING]
            elif isinstance(parent, Missing):
                self.unread += (parent.unread,)
        for name in [name for name, (own, _) in self.own.items() if self.keys[name] is not own]:
            own, before = self.own.pop(name)
            if not is_same(before, self.values[name]):
                self.file.overridden_keys.append((own, key, self.keys[name]))
        return True

    def as_mapping(self, span: Span) -> Mapping:
        return Mapping(dict(self.values), dict(self.keys), span, self.origins, self.unread)


class _Builder:
    def __init__(self, source: Source, text: str, broken: dict[int, Unread]) -> None:
        self.source = source
        self.broken = broken  # top-level entries that were blanked out, by where they start
        self.next_event: Any = yaml.CBaseLoader(text).get_event
        self.file = YamlFile(source)
        self.anchors: dict[str, Symbol] = {}
        self.finished: dict[Symbol, Node] = {}
        self.unfinished: dict[Symbol, _Entries] = {}
        self.end = 0  # of the last thing read

    def build(self) -> YamlFile:
        while event := self.next_event():
            if type(event) is yaml.DocumentStartEvent:
                self.anchors = {}
                self.file.documents.append(self.node(self.next_event(), 0))
        return self.file

    def node(self, event: Any, depth: int) -> Node:
        kind, start = type(event), event.start_mark.index
        self.end = event.end_mark.index
        if kind is yaml.AliasEvent:
            return self.alias(event.anchor, Span(self.source, start, self.end))
        written_start = start
        if (event.anchor or event.tag) and (properties := re.compile(_PROPERTIES).match(self.source.text, start)):
            start = properties.end()
        if not event.anchor:
            return self.content(event, start, written_start, depth)
        at = self.source.text.find("&" + event.anchor, written_start) + 1
        name = Span(self.source, at, at + len(event.anchor))
        symbol = self.anchors[event.anchor] = Symbol(SymbolKind.ANCHOR, event.anchor, name, name)
        self.file.anchors.append(symbol)
        node = self.finished[symbol] = self.content(event, start, written_start, depth)
        symbol.extent = Span(self.source, at - 1, max(self.end, name.end))
        if isinstance(node, Mapping):
            self.file.anchored[name] = node
            node.origins = (Origin(event.anchor, name), *node.origins)
        return node

    def content(self, event: Any, start: int, written_start: int, depth: int) -> Node:
        if type(event) is yaml.ScalarEvent:
            return self.scalar(event, min(start, self.end), written_start)
        return self.collection(event, start, written_start, depth)

    def collection(self, event: Any, start: int, written_start: int, depth: int) -> Node:
        opening = Span(self.source, start, min(start + 1, len(self.source.text)))
        if depth >= DEEPEST_NESTING:
            raise _LimitError(_TOO_DEEP, opening)
        read = self.sequence if type(event) is yaml.SequenceStartEvent else self.mapping
        node: Node = read(start, depth + 1, event)
        if node.depth > DEEPEST_NESTING:
            raise _LimitError(_TOO_DEEP, opening)
        if node.size > MOST_NODES:
            raise _LimitError(
                f"With its aliases written out, this is past the limit of {MOST_NODES:,} values.", opening
            )
        if event.tag:
            span = Span(self.source, written_start, self.end)
            return (
                ReferenceTag(node, span) if event.tag == "!reference" else self.refuse_objects(event.tag, span) or node
            )
        return node

    def scalar(self, event: Any, start: int, written_start: int) -> Node:
        written, style, tag = event.value, event.style or "", event.tag
        if style in ("|", ">"):
            self.end = start + len(self.source.text[start : self.end].rstrip())
        span = Span(self.source, start, self.end)
        if event.start_mark.line != event.end_mark.line:
            self.file.multiline_scalars.append(span)
        if style and not tag:
            return Scalar(written, written, span, style)
        try:
            node = Scalar(resolve_tagged(written, tag) if tag else resolve(written), written, span, style)
        except RefusedScalarError as error:
            fix = None if style or tag else Fix("Quote the value", (Edit(span, f'"{written}"'),), safe=True)
            message = f"YAML reads `{written}` as {error}, which GitLab refuses to load. Put it in quotes."
            self.file.problems.append(Problem(message, span, fix=fix, rule="invalid-value"))
            node = Scalar(written, written, span, style)
        if tag:
            whole = Span(self.source, written_start, self.end)
            if tag == "!reference":
                return ReferenceTag(node, whole)
            if tag.startswith("!"):
                self.file.tagged.append((whole, node))
            return self.refuse_objects(tag, whole) or node
        return node

    def refuse_objects(self, tag: str, span: Span) -> Node | None:
        if not re.match(r"!ruby/(?!sym|string$)|(!|tag:yaml\.org,2002:)(set|omap)$", tag):
            return None
        self.error(f"GitLab refuses to load a value with the tag `{tag}`.", span)
        return Missing(Unread("syntax", tag, span, "its tag is not allowed"))

    def alias(self, name: str, span: Span) -> Node:
        if name in self.anchors:
            symbol = self.anchors[name]
            symbol.uses.append(span._replace(start=span.start + 1))
            if symbol in self.finished:
                return self.finished[symbol]
            self.error(f"This alias is inside the value that `&{name}` names, which would make it endless.", span)
        elif not any(f"&{name}" in lost.span.text for lost in self.broken.values()):
            other = near_miss(name, self.anchors) if len(self.file.problems) < MOST_SYNTAX_ERRORS else None
            advice = (
                f"Did you mean `*{other}`?" if other else "An anchor must come before its aliases, in the same file."
            )
            self.error(f"No anchor `&{name}` is defined before this alias. {advice}", span)
        return Missing(Unread("syntax", name, span, "its anchor is not defined"))

    def sequence(self, start: int, depth: int, opening: Any) -> Sequence:
        items = []
        while (event := self.next_event()).__class__ is not _SEQUENCE_END:
            items.append(self.node(event, depth))
        if opening.flow_style:
            self.end = event.end_mark.index
        return Sequence(items, Span(self.source, start, self.end))

    def mapping(self, start: int, depth: int, opening: Any) -> Mapping:
        entries = _Entries(self.file)
        if opening.anchor:
            self.unfinished[self.anchors[opening.anchor]] = entries
        while (event := self.next_event()).__class__ is not _MAPPING_END:
            key = self.key(event, depth)
            value_event = self.next_event()
            is_merge = key.value == "<<" and getattr(event, "tag", None) != _STRING_TAG
            value = self.merged(value_event, depth) if is_merge else self.node(value_event, depth)
            key.entry_end = self.end
            if self.broken and key.span.start in self.broken:
                value = Missing(self.broken[key.span.start])
            is_alias = type(value_event) is yaml.AliasEvent
            if not is_merge or not entries.merge(
                key, value.items if isinstance(value, Sequence) and not is_alias else [value]
            ):
                entries.add(key, value)
        if opening.flow_style:
            self.end = event.end_mark.index
        return entries.as_mapping(Span(self.source, start, self.end))

    def merged(self, event: Any, depth: int) -> Node:
        """The value of a `<<`, which may be as much as has been read of a mapping around it."""
        symbol = self.anchors.get(event.anchor or "") if type(event) is yaml.AliasEvent else None
        if symbol in self.unfinished and symbol not in self.finished:
            self.end = event.end_mark.index
            symbol.uses.append(Span(self.source, self.end - len(symbol.name), self.end))
            return self.unfinished[symbol].as_mapping(symbol.span)
        value = self.node(event, depth)
        if isinstance(value, ReferenceTag) and type(event) is yaml.SequenceStartEvent:
            self.error("`<<` cannot merge a `!reference`. Use `extends`, or an anchor.", value.span)
            return Missing(Unread("syntax", value.span.text, value.span, "it cannot be merged"))
        return value

    def key(self, event: Any, depth: int) -> Scalar:
        node = self.node(event, depth)
        if isinstance(node, Scalar) and type(event) is yaml.ScalarEvent:
            return node
        span = Span(self.source, event.start_mark.index, self.end)
        return (
            Scalar(node.value, node.written, span, text=node.text)
            if isinstance(node, Scalar)
            else Scalar(span.text, span.text, span)
        )

    def error(self, message: str, span: Span) -> None:
        self.file.problems.append(Problem(message, span, rule="syntax-error"))
