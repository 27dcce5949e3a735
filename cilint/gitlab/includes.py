"""`include`: finds each file, gives it its inputs, and merges them all in GitLab's order."""

import re
from pathlib import Path
from typing import NamedTuple

from cilint.gitlab.clauses import Clauses, admitted
from cilint.gitlab.formats import STRING_FORMS
from cilint.gitlab.inputs import Arguments, bind
from cilint.gitlab.interpolation import Interpolation
from cilint.gitlab.keywords import INCLUDE_KINDS
from cilint.gitlab.merging import Merger
from cilint.gitlab.nodes import Mapping, Missing, Node, Scalar, entries, flattened, is_known, string
from cilint.gitlab.reading import Reading
from cilint.gitlab.validation import Validator
from cilint.gitlab.variables import Scope
from cilint.ir.conditions import FALSE, TRUE, Atom, Condition, Exists, all_of, any_of, rewrite
from cilint.ir.globs import matches_any
from cilint.ir.patterns import found_in
from cilint.ir.source import Source, Span
from cilint.ir.steps import Guard
from cilint.ir.symbols import SymbolKind

MOST_INCLUDES = 150


class Layer(NamedTuple):
    """One file's own keys."""

    tree: Mapping
    guard: Guard | None  # the rules of the includes that lead to it


class Place(NamedTuple):
    """Where a file's includes are read from."""

    folder: Path | None  # the root of its project; None for a remote file
    guard: Guard | None = None
    chain: tuple[Source, ...] = ()


class Includes:
    def __init__(self, reading: Reading, validator: Validator) -> None:
        self.reading = reading
        self.project = reading.project
        self.validator = validator
        self.clauses = Clauses(reading)
        self.layers: list[Layer] = []
        self.count = 0

    def merged(self) -> Mapping:
        span = Span(self.reading.pipeline.source, 0, 0)
        return Merger().merge_all((layer.tree for layer in self.layers), span)

    def guards(self) -> dict[str, Guard]:
        """For each top-level key that only conditional includes define, when it is there."""
        found: dict[str, Guard] = {}
        for tree, guard in self.layers:
            for name in tree.values if guard else ():
                assert guard
                found[name] = (
                    Guard(any_of(found[name].condition, guard.condition), guard.span) if name in found else guard
                )
        certain = {name for tree, guard in self.layers if not guard for name in tree.values} if found else set()
        return {name: guard for name, guard in found.items() if name not in certain}

    def varying(self) -> dict[str, Span]:
        """The top-level keys whose value depends on which conditional includes apply."""
        first: dict[str, Guard | None] = {}
        found: dict[str, Span] = {}
        for tree, guard in self.layers:
            for name in tree.values:
                other = first.setdefault(name, guard)
                if other is not guard and (conditional := guard or other):
                    found[name] = conditional.span
        return found

    def read(self, source: Source, place: Place, arguments: Arguments | None = None) -> None:
        content = self.content(source, arguments)
        if isinstance(content, Mapping):
            self.include_all(content.get("include"), place._replace(chain=(*place.chain, source)))
            own = {name: value for name, value in content.values.items() if name != "include"}
            self.layers.append(Layer(content.with_values(own), place.guard))
        elif not isinstance(content, Missing):
            fault = "is not a mapping of jobs and keywords" if content else "is empty"
            span = content.span if content else arguments.span if arguments else Span(source, 0, 0)
            if content or arguments or not self.reading.pipeline.is_fragment:
                self.reading.report(
                    "invalid-configuration", f"`{source.path.name}` {fault}, which GitLab refuses.", span
                )

    def content(self, source: Source, arguments: Arguments | None) -> Node | None:
        documents = [
            each for each in self.reading.open(source).documents if not isinstance(each, Scalar) or each.written
        ]
        header = documents.pop(0) if len(documents) > 1 and "spec" in dict(entries(documents[0])) else None
        for ignored in documents[1:]:
            message = (
                "GitLab ignores this document, since it reads only the first after any `spec` header. Remove the `---`."
            )
            self.reading.report("ignored-document", message, ignored.span._replace(end=ignored.span.start + 1))
        if header is None:
            if arguments and any(entries(arguments.values)) and documents and is_known(documents[0]):
                message = f"`{source.path.name}` has no `spec:inputs` header, so it takes no inputs."
                self.reading.report("invalid-input", message, arguments.span)
            return documents[0] if documents else None
        self.validator.header(header)
        spec = header.get("spec") or header
        return Interpolation(self.reading, bind(self.reading, spec, arguments), spec).apply(documents[0])

    def include_all(self, written: Node | None, place: Place) -> None:
        if written:
            self.validator.includes(written)
        for entry in flattened(written):
            if isinstance(entry, Mapping):
                kind = next((kind for kind in INCLUDE_KINDS if entry.get(kind)), "")
                location = entry.get(kind) or entry
            else:
                kind, location = "remote" if re.match(r"https?://", string(entry) or "") else "local", entry
            guard = self.guard(entry.get("rules"), place)
            if not guard or guard.condition is not FALSE:
                self.include(kind, location, entry, place._replace(guard=guard))
            elif kind == "local" and (source := self.project.find((string(location) or "").lstrip("/"), place.folder)):
                self.reading.use(
                    self.reading.define(SymbolKind.FILE, source.path.name, source.span(0, 0), source.span(0, 0)),
                    location.span,
                )

    def guard(self, rules: Node | None, place: Place) -> Guard | None:
        def settle(atom: Atom) -> Condition:
            if isinstance(atom, Exists) and place.folder == self.project.root:
                if matches_any(atom.glob, self.project.paths):
                    return TRUE
                return FALSE if self.project.is_whole_checkout else atom
            return atom

        if not rules:
            return place.guard
        condition = rewrite(admitted(self.clauses.read(rules, Scope())), settle)
        condition = all_of(place.guard.condition, condition) if place.guard else condition
        return None if condition is TRUE else Guard(condition, rules.span)

    def include(self, kind: str, location: Node, entry: Node, place: Place) -> None:
        name = string(location)
        arguments = Arguments(entry.get("inputs") or entry.get("with"), location.span)
        if name is None:
            self.reading.skip(
                "include", " ".join(location.span.text.split()), location.span, "its address is not known"
            )
        elif kind == "local" and place.folder:
            self.local(name, location, place, arguments)
        elif kind == "project":
            folder = self.project.config.includes.get(name.strip("/"))
            if folder is None:
                self.outside(name.strip("/"), location, "it is in another project")
            for file in flattened(entry.get("file")) if folder else ():
                self.local(string(file) or "$", file, place._replace(folder=folder), arguments)
        elif kind == "remote" and (fault := STRING_FORMS["yaml name"](name)):
            self.refuse(f"The address of an included file {fault}.", name, location)
        elif kind == "artifact":
            self.reading.skip("include", name, location.span, "a job generates it")
        else:
            self.mapped(kind, name, location, place, arguments)

    def outside(self, name: str, location: Node, reason: str) -> None:
        self.counts(location)
        self.reading.skip("include", name, location.span, reason)

    def mapped(self, kind: str, name: str, location: Node, place: Place, arguments: Arguments) -> None:
        address = name.partition("@")[0] if kind == "component" else name
        for prefix, folder in sorted(self.project.config.includes.items(), reverse=True):
            found = re.search(rf"(?:^|/){re.escape(prefix.rstrip('/'))}/(.+)", address)
            if found:
                rest = found[1]
                paths = (f"templates/{rest}.yml", f"templates/{rest}/template.yml") if kind == "component" else (rest,)
                path = next((path for path in paths if self.project.locate(path, folder)), paths[0])
                self.local(path, location, place._replace(folder=folder), arguments)
                return
        own = re.fullmatch(r"[^/]+/\$\{?CI_PROJECT_PATH\}?/([^/@]+)@\$\{?CI_COMMIT_(?:SHA|REF_NAME)\}?", name)
        for path in (
            (f"templates/{own[1]}.yml", f"templates/{own[1]}/template.yml") if own and kind == "component" else ()
        ):
            if self.project.locate(path):
                self.local(path, location, place._replace(folder=self.project.root), arguments)
                return
        reasons = {"template": "it is one of GitLab's templates", "component": "it is a component in another project"}
        self.outside(
            address.rpartition("/")[0] if kind == "component" else name,
            location,
            reasons.get(kind, "it is on another server"),
        )

    def local(self, name: str, location: Node, place: Place, arguments: Arguments) -> None:
        assert place.folder
        path = name.lstrip("/")
        if "$" in path:
            self.outside(name, location, "a variable is in its path")
            return
        if "*" not in path:
            self.file(path, location, place, arguments)
            return
        pattern = "^" + ".*".join("[^/]*".join(map(re.escape, part.split("*"))) for part in path.split("**")) + "$"
        names = self.project.paths if place.folder == self.project.root else self.project.files.list_files(place.folder)
        head = path.partition("*")[0]
        found = [each for each in names if each.startswith(head) and found_in(pattern, each)]
        if not found and not self.project.is_whole_checkout:
            self.outside(name, location, "no file here matches it")
        for each in found:
            self.file(each, location, place, arguments)

    def file(self, path: str, location: Node, place: Place, arguments: Arguments) -> None:
        if not self.counts(location):
            return
        source = self.project.find(path, place.folder)
        if not path.lower().endswith((".yml", ".yaml")):
            self.refuse(
                f"An included file's name must end in `.yml` or `.yaml`, and `{path}` does not.", path, location
            )
        elif source is None:
            self.missing(path, location, place)
        elif source in place.chain and not arguments.values:
            circle = " -> ".join(each.path.name for each in (*place.chain[place.chain.index(source) :], source))
            self.reading.report("invalid-include", f"The includes go in a circle: {circle}.", location.span)
        else:
            start = source.span(0, 0)
            self.reading.use(self.reading.define(SymbolKind.FILE, path, start, start), location.span)
            self.read(source, place, arguments)

    def missing(self, path: str, location: Node, place: Place) -> None:
        # A fragment's paths may be relative to the root of a project that includes it.
        if place.guard or place.folder != self.project.root or self.reading.pipeline.is_fragment:
            self.reading.skip("include", path, location.span, "the file is not here")
        elif self.project.locate(path, place.folder):
            self.refuse(f"`{path}` cannot be read as text of at most 5 MiB.", path, location)
        else:
            lead = "/" if (string(location) or "").startswith("/") else ""
            known = (lead + each for each in self.project.paths if each.endswith((".yml", ".yaml")))
            advice = "A local path starts at the project's root."
            name = location if isinstance(location, Scalar) else Scalar(path, path, location.span)
            self.reading.misspelt("invalid-include", f"The project has no file `{path}`.", name, known, advice=advice)
            self.reading.skip("include", path, location.span, "the file does not exist")

    def refuse(self, message: str, path: str, location: Node) -> None:
        self.reading.report("invalid-include", message, location.span)
        self.reading.skip("include", path, location.span, "it cannot be included")

    def counts(self, location: Node) -> bool:
        self.count += 1
        if self.count == MOST_INCLUDES + 1:
            message = f"This is past GitLab's limit of {MOST_INCLUDES} includes, in which a file counts each time."
            self.reading.report("size-limit", message, location.span)
            self.reading.skip("limit", "include", location.span, f"it is past the limit of {MOST_INCLUDES} includes")
        return self.count <= MOST_INCLUDES
