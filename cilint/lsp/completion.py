"""Completion. The line being typed rarely parses, so its place is told from the text before the cursor."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind

from cilint.gitlab.keywords import shape_at
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.source import Span
from cilint.ir.symbols import SymbolKind
from cilint.jenkins.declarative.blocks import BEFORE
from cilint.jenkins.declarative.directives import POST_CONDITIONS, directive, rows
from cilint.jenkins.declarative.reading import MATRIX_SECTIONS, PIPELINE_SECTIONS, STAGE_SECTIONS
from cilint.jenkins.step_table import STEP_NAMES, step_info
from cilint.project.config import Config

_GROOVY_TOKEN = r"""(?sx) //[^\n]* | /\*.*?\*/ | '''.*?''' | \"\"\".*?\"\"\" | '(?:\\.|[^'\\\n])*' | "(?:\\.|[^"\\\n])*"
    | (?P<open_string>'''|\"\"\"|/\*) | (?P<word>\w+) | (?P<bracket>[(){}])"""
_DIRECTIVES = {"options": "option", "triggers": "trigger", "parameters": "parameter", "tools": "tool", "agent": "agent"}
_SECTIONS = {
    "pipeline": PIPELINE_SECTIONS,
    "stage": STAGE_SECTIONS,
    "matrix": MATRIX_SECTIONS,
    "stages": ("stage",),
    "parallel": ("stage",),
    "post": POST_CONDITIONS,
    "axes": ("axis",),
    "axis": ("name", "values", "notValues"),
    "excludes": ("exclude",),
    "exclude": ("axis",),
    "environment": (),
}


class Candidate(NamedTuple):
    text: str
    kind: Kind


def _all(names: Iterable[str], kind: Kind) -> list[Candidate]:
    return [Candidate(name, kind) for name in dict.fromkeys(names)]


def typed_word(cursor: Span, platform: Platform) -> Span:
    """The part before the cursor that a candidate replaces."""
    line = cursor.source.text[cursor.source.line_starts[cursor.line - 1] : cursor.start]
    in_string = line.count("'") % 2 or (line.count('"') % 2 and not re.search(r"params\.\w*$", line))
    word = r"[\w.-]*" if platform is Platform.GITLAB or in_string else r"\w*"
    return cursor._replace(start=cursor.start - len(re.findall(word, line[::-1])[0]))


def candidates(pipeline: Pipeline, config: Config, word: Span) -> list[Candidate]:
    completer = _Completer(pipeline, config, word)
    return completer.in_gitlab() if pipeline.platform is Platform.GITLAB else completer.in_jenkins()


class _Completer:
    def __init__(self, pipeline: Pipeline, config: Config, word: Span) -> None:
        self.pipeline = pipeline
        self.config = config
        self.before = word.source.text[: word.start]
        self.line = word.source.line(word.line)
        self.typed = self.before.rpartition("\n")[2]

    def named(self, *kinds: SymbolKind) -> list[Candidate]:
        return _all((symbol.name for symbol in self.pipeline.symbols if symbol.kind in kinds), Kind.Reference)

    def labels(self) -> list[Candidate]:
        return _all((label for labels in self.config.runners.values() for label in labels), Kind.Constant)

    def choices(self, name: str) -> list[Candidate]:
        parameter = self.pipeline.parameters.get(name)
        return _all(parameter.choices or () if parameter else (), Kind.EnumMember)

    def in_gitlab(self) -> list[Candidate]:
        typed = self.typed
        if re.search(r"(^|\s)#", typed):
            return []
        if compared := re.search(r"""\$(\w+)\s*[!=]=\s*["']$""", typed):
            return self.choices(compared[1])
        if re.search(r"\$\[\[\s*$", typed):
            return [Candidate(f"inputs.{name}", kind) for name, kind in self.named(SymbolKind.INPUT)]
        if re.search(r"\$\{?$", typed):
            return _all([*self.pipeline.parameters, *self.pipeline.variables], Kind.Variable)
        if re.search(r"""!reference\s*\[\s*["']?$""", typed):
            return self.named(SymbolKind.TEMPLATE, SymbolKind.JOB)
        path = _yaml_path(self.before)
        key = path[-1] if len(path) > 1 else ""
        names = {
            "extends": self.named(SymbolKind.TEMPLATE, SymbolKind.JOB),
            "stage": _all(self.pipeline.stages, Kind.Reference),
            "tags": self.labels(),
            **dict.fromkeys(("needs", "dependencies", "job"), self.named(SymbolKind.JOB)),
        }
        shape = shape_at(list(path))
        keywords = shape.keywords() if shape and re.fullmatch(r"[ -]*", typed) else {}
        values = map(str, shape.values() if shape else ())
        return names.get(key, []) + _all(values, Kind.EnumMember) + _all(keywords, Kind.Keyword)

    def in_jenkins(self) -> list[Candidate]:
        typed = self.typed
        if re.search(r"""\bparams(\.|\[["'])$""", typed):
            return _all(self.pipeline.parameters, Kind.Variable)
        if compared := re.search(r"""(\w+)\s*[!=]=\s*["']$""", typed):
            return self.choices(compared[1])
        if re.search(r"""\b(expected|value):\s*["']$""", typed):
            return [choice for name in re.findall(r"\w+", self.line) for choice in self.choices(name)]
        if re.search(r"""\b(label|node)\s*\(?\s*["'][^"']*$""", typed):
            return self.labels()
        if re.search(r"""\bunstash\W*(name:\s*)?["']$""", typed):
            return self.named(SymbolKind.STASH)
        blocks = _groovy_blocks(self.before)
        if blocks is None or not re.search(r"(^|[{;=(])\s*$", typed):
            return []
        keywords = _declarative_keywords(blocks)
        if keywords is None:
            return self.named(SymbolKind.HELPER) + _all(sorted(STEP_NAMES), Kind.Function)
        return _all(keywords, Kind.Keyword)


def _yaml_path(before: str) -> tuple[str, ...]:
    """The keys that the cursor is under, outermost first."""
    *above, typed = before.split("\n")
    limit = len(typed) - len(typed.lstrip(" -"))
    path = re.findall(r"([^\s:{\[,-][^:{\[,]*):(?=\s)", typed)[::-1]
    for line in reversed(above):
        key = re.match(r"( *(?:- +)*)([^\s#-].*?):(?:\s|$)", line)
        if key and len(key[1]) < limit:
            limit = len(key[1])
            path.append(key[2].strip("'\""))
    return tuple(reversed(path))


def _groovy_blocks(before: str) -> list[str] | None:
    """The names of the calls whose braces are open, outermost first. None inside a long string or a comment."""
    opened: list[tuple[str, str]] = []
    name = ""
    for token in re.finditer(_GROOVY_TOKEN, before):
        if token["open_string"]:
            return None
        if token["word"]:
            name = token["word"]
        elif token["bracket"] in ("(", "{"):
            opened.append((token["bracket"], name))
        elif token["bracket"] and opened:
            name = opened.pop()[1]
    return [name for bracket, name in opened if bracket == "{"]


def _declarative_keywords(blocks: list[str]) -> Iterable[str] | None:
    """None where steps and helpers belong."""
    if "pipeline" not in blocks or {"steps", "expression", *POST_CONDITIONS} & set(blocks):
        return None
    block = blocks[-1]
    if "when" in blocks:
        return [*rows("condition"), *(BEFORE if block == "when" else ())]
    if block == "options":
        wrappers = (
            name for name in sorted(STEP_NAMES) if (step := step_info(name)) and step.needs_body and not step.core
        )
        return [*rows("option"), "timeout", "retry", *wrappers]
    if block in _DIRECTIVES:
        return rows(_DIRECTIVES[block])
    agent = directive("agent", block) if "agent" in blocks else None
    return agent.parameters if agent else _SECTIONS.get(block, ())
