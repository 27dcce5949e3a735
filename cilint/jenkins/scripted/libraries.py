"""Other files: those that `load` runs, and shared libraries that are on disk."""

from __future__ import annotations

import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from cilint.groovy import nodes
from cilint.groovy.evaluation.calls import refusal
from cilint.groovy.evaluation.classes import initialise_fields
from cilint.groovy.evaluation.limits import WORK_PER_CHARACTER
from cilint.groovy.evaluation.objects import Script
from cilint.groovy.evaluation.values import Collection, Str, UndecidedError, Unknown, Value, string
from cilint.groovy.parser import parse
from cilint.ir import steps as ir
from cilint.ir.pipeline import Unread
from cilint.ir.problems import Problem
from cilint.ir.source import Source, Span, once_per_source
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.ir.text import Choice, Text
from cilint.jenkins.declarative.model import Definition
from cilint.jenkins.declarative.reading import Reading, read_declarative
from cilint.jenkins.scripted.arguments import Arguments, fields_of, kind_of
from cilint.jenkins.scripted.variables import assigned_in
from cilint.project.project import Project

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime


@once_per_source  # a library's files are used by many pipelines
def _parsed(source: Source) -> tuple[nodes.Module, Reading]:
    module = parse(source)
    return module, read_declarative(module)


class Shelf:
    """Files that have been parsed, kept from one reading of a pipeline to the next."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._parsed: dict[Source, tuple[nodes.Module, Reading]] = {}
        self._globals: dict[Path, frozenset[str]] = {}

    def module(self, source: Source) -> nodes.Module:
        if source not in self._parsed:
            self._parsed[source] = _parsed(source)
        return self._parsed[source][0]

    def definition(self, module: nodes.Module, call: nodes.Call) -> Definition | None:
        return self._parsed[module.source][1].pipelines.get(call)

    def problems(self, module: nodes.Module) -> list[Problem]:
        return self._parsed[module.source][1].problems

    def globals_in(self, library: Path) -> frozenset[str]:
        if library not in self._globals:
            self._globals[library] = frozenset(self.project.files.list_files(library / "vars"))
        return self._globals[library]


class Libraries:
    def __init__(self, runtime: Runtime, shelf: Shelf) -> None:
        self.runtime = runtime
        self.shelf = shelf
        self.project = project = shelf.project
        self.missing = False  # a library is out of sight
        self.loaded_unknown = False  # so is a file that shares the script's variables
        self.scripts: list[Script] = [runtime.script]
        self.files: dict[Source, Symbol] = {}
        self._variables: dict[str, Script | None] = {}
        self._classes: dict[str, nodes.Module | None] = {}
        entry = runtime.pipeline.source.path
        own = [
            parent.parent
            for parent in entry.parents
            if parent.name == "vars" or (parent.name == "src" and entry.suffix)
        ]
        inside = [folder for folder in own[:1] if folder.is_relative_to(project.root)]
        self.folders = list(dict.fromkeys([*inside, *project.config.libraries.values(), project.root]))
        if entry.parent.name == "vars":
            runtime.script.name = entry.stem
            self._variables[entry.stem] = runtime.script

    def open(self, source: Source, use: Span | None = None) -> nodes.Module:
        """Makes a file part of the pipeline."""
        pipeline, module = self.runtime.pipeline, self.shelf.module(source)
        if source not in pipeline.sources:
            pipeline.sources.append(source)
            pipeline.modules.append(module)
            if assigned := assigned_in(module):
                self.runtime.fleeting |= assigned
                self.runtime.any_fleeting = True
            self.runtime.allow(WORK_PER_CHARACTER * len(source.text) if self.runtime.work > 0 else 0)
            pipeline.problems += self.shelf.problems(module)
            for error in module.errors:
                span = source.span(error.start, error.end)
                pipeline.unread.append(
                    Unread("limit" if error.limit else "syntax", source.path.name, span, error.message)
                )
                if not error.limit:
                    pipeline.problems.append(Problem(error.message, span, rule="syntax-error"))
            for annotation in module.all(nodes.Annotation) if "Library" in source.text else ():
                if annotation.name.rpartition(".")[2] == "Library":
                    self._annotated(module, annotation)
        if use:
            start = source.span(0, 0)
            symbol = self.files.setdefault(source, Symbol(SymbolKind.FILE, source.path.name, start, start))
            symbol.uses += [] if use in symbol.uses else [use]
        return module

    def _annotated(self, module: nodes.Module, annotation: nodes.Annotation) -> None:
        for entry in annotation.named:
            if entry.name == "value":
                for item in entry.value.items if isinstance(entry.value, nodes.ListLiteral) else [entry.value]:
                    span = module.span(item)
                    name = item.value if isinstance(item, nodes.String) else None
                    self.require(Text.unknown(span) if name is None else Text.of(name, span), span)

    def require(self, identifier: Text, span: Span) -> None:
        """A library by name and version. The project's own `vars` stand in for one that is not mapped."""
        name = identifier.shown.partition("@")[0]
        if name in self.project.config.libraries:
            return
        self.missing = True
        if not any(entry.kind == "library" and entry.name == name for entry in self.runtime.unread):
            self.runtime.unread.append(Unread("library", name, span, "it is not on disk"))

    def library(self, arguments: Arguments) -> Value:
        identifier, retriever = arguments.text("identifier"), fields_of(self.runtime, arguments.take("retriever"))
        if kind_of(retriever) == "legacySCM" and getattr(retriever.get("0", retriever.get("scm")), "is_own", False):
            path = retriever.get("libraryPath")
            self.folders.insert(0, self.project.root / ((path.known or "") if isinstance(path, Str) else ""))
            self._variables = {name: script for name, script in self._variables.items() if script}
        else:
            self.require(identifier, arguments.span)
        return Unknown(arguments.span, "it is a class of a library", inert=False)

    def may_define(self, name: str) -> bool:
        """Whether code out of sight may have made this a variable of the script, or a global."""
        is_shared = self.runtime.pipeline.is_fragment and self.runtime.frame.this is not self._variables.get(
            self.runtime.script.name
        )
        return (
            self.loaded_unknown
            or is_shared
            or (not name.isupper() and (self.missing or self.runtime.pipeline.is_fragment))
        )

    def variable(self, name: str, span: Span) -> Script | None:
        """The script in a library's `vars`."""
        if name not in self._variables:
            self._variables[name] = None
            for folder in self.folders:
                if f"{name}.groovy" in self.shelf.globals_in(folder) and (
                    source := self.project.find(f"vars/{name}.groovy", folder)
                ):
                    script = self._variables[name] = Script(self.open(source), {}, name)
                    self.scripts.append(script)
                    initialise_fields(self.runtime, script)
                    break
        if (found := self._variables[name]) and found is not self.runtime.script:
            self.open(found.module.source, span._replace(end=min(span.end, span.start + len(name))))
        return found

    def class_module(self, name: str) -> nodes.Module | None:
        if name not in self._classes:
            path = f"src/{name.replace('.', '/')}.groovy"
            found = (self.project.find(path, folder) for folder in self.folders if self._is_library(folder))
            source = next(filter(None, found), None)
            self._classes[name] = self.open(source) if source else None
        return self._classes[name]

    def _is_library(self, folder: Path) -> bool:
        return folder != self.project.root or bool(self.shelf.globals_in(folder)) or self.runtime.pipeline.is_fragment

    def resource(self, arguments: Arguments) -> Value:
        name = arguments.text("resource")
        for folder in self.folders if name.literal and not arguments.named else ():
            if source := self.project.find(f"resources/{name.literal}", folder):
                return string(source.text, source.span(0, len(source.text)))
        return self.runtime.give_up(arguments.span, "the resource is in a library that is not on disk")

    def trusted(self, arguments: Arguments) -> Value:
        """What `readTrusted` reads, if it is in the project."""
        path = arguments.named.get("path")
        source = self.project.find(path.known) if isinstance(path, Str) and path.known else None
        return string(source.text, source.span(0, len(source.text))) if source else None

    def load(self, arguments: Arguments) -> Value:
        path = arguments.text("path")
        for piece in path.pieces:
            if isinstance(piece, Choice):
                raise UndecidedError(piece.condition)
        name = path.shown.removeprefix("${WORKSPACE}/")
        folders = [folder or "" for folder in self.runtime.folders] if name == path.shown else []
        # The repository may have been checked out into any of the folders around the step.
        names = (posixpath.join(*folders[first:], name) for first in range(len(folders) + 1))
        source = next(filter(None, map(self.project.find, names)), None) if "${" not in name else None
        return self._run(source, path, arguments.span, self.runtime.frame.this)

    def evaluate(self, arguments: Arguments) -> Value:
        code = arguments.text("0")
        whole = code.pieces[0].span if len(code.pieces) == 1 and code.literal else None
        is_file = whole is not None and whole.end - whole.start == len(whole.source.text)
        return self._run(whole.source if whole and is_file else None, code, arguments.span, self.runtime.frame.this)

    def _run(self, source: Source | None, path: Text, span: Span, caller: object) -> Value:
        runtime = self.runtime
        binding = caller.binding if isinstance(caller, Script) else runtime.script.binding
        module = self.open(source, path.span) if source else None
        marker = next(iter(module.roots), None) if module else None  # stands for the file among the active calls
        reason = refusal(runtime, marker, span) if marker else ""
        if module is None or reason:
            reason = reason or "the file that it loads is not in the project"
            self.loaded_unknown = True
            runtime.forget(
                [cell for cell in binding.values() if not isinstance(cell.value, Unknown | Collection)], span
            )
            if module is None and not any(entry.span == span for entry in runtime.unread):
                runtime.unread.append(Unread("include", path.shown[:200], span, reason))
            return runtime.give_up(span, reason)
        script = Script(module, binding)
        if all(each.module is not module for each in self.scripts):
            self.scripts.append(script)
        runtime.active.append((marker or nodes.Node(0, 0), runtime.depth))
        try:
            steps, result = runtime.nested(lambda: runtime.run_script(script))
        finally:
            runtime.active.pop()
        if steps:
            runtime.emit(ir.Call(span, steps, module.source.path.name, module.source.span(0, 0)), may_throw=False)
        return script if result is None and not module.statements else result
