"""Parses variables, methods, classes, annotations and imports."""

from cilint.groovy.nodes import (
    Annotation,
    Block,
    Class,
    Declaration,
    Entry,
    Import,
    ListLiteral,
    Method,
    Node,
    String,
    Variable,
)
from cilint.groovy.statements import StatementParser
from cilint.groovy.tokens import CLASS_KEYWORDS, MODIFIERS, NAME, NEWLINE, STRING, WORDS

_VISIBILITIES = frozenset({"public", "protected", "private"})


class DefinitionParser(StatementParser):
    def script_statement(self) -> Node:
        """A statement outside any block, where methods, classes and imports may stand."""
        kind = self.kind
        is_lock = kind == "synchronized" and self.kinds[self.at + 1] == "("
        if kind in CLASS_KEYWORDS or kind in ("import", "package") or (self.starts_declaration() and not is_lock):
            node = self._definition("")
            self._check_body(node, True)
            return node
        return self.statement()

    def _check_body(self, node: Node, is_needed: bool) -> None:
        if isinstance(node, Method) and (bool(node.body) != is_needed or (node.body and "abstract" in node.modifiers)):
            problem = "is abstract, so it cannot have a body" if node.body else "has no body"
            self.report(node.name_start, node.name_start + len(node.name), f"The method `{node.name}` {problem}.")

    def definition(self) -> Node:
        node = self._definition("")
        if isinstance(node, Declaration):
            return node
        end = self.text.find("\n", node.start, node.end)
        what = {Method: "A method can be defined", Class: "A class can be defined"}.get(type(node), "This can stand")
        advice = " Move it there, or is a `}` missing above?"
        self.report(node.start, end if end >= 0 else node.end, f"{what} only outside all blocks.{advice}")
        return node

    def _definition(self, owner: str) -> Node:
        """`owner` is the class around it, whose constructors have neither type nor modifier."""
        start = self.start
        annotations, modifiers = self._modifiers()
        if self.kind in ("import", "package") and not modifiers:
            return self._import(start, annotations)
        if self.kind in CLASS_KEYWORDS or self.kind == "@":
            return self._class(start, annotations)
        if self.kind == "(" and self.kinds[self.at - 1] == "def" and not owner:
            return self._unpacking(start, annotations, modifiers)
        if modifiers or annotations:
            self.at = self.type_arguments_end(self.at)
        declared = self._declared_type()
        if self.kinds[self.at + 1] == "(" and self.kind in (NAME, STRING):
            if not (declared or modifiers or annotations or self.values[self.at] == owner):
                raise self.misread("A method needs `def` or a type before its name.")
            return self._method(start, annotations, modifiers, declared)
        if not (declared or modifiers or annotations):
            raise self.unexpected("a field or a method")
        variables = [self._variable(declared)]
        while self.kind == ",":
            self.advance()
            variables.append(self._variable(declared))
        return Declaration(start, self.end, annotations, modifiers, variables, None)

    def local_variable(self) -> Declaration:
        start = self.start
        annotations, modifiers = self._modifiers()
        variable = self._variable(self._declared_type())
        return Declaration(start, self.end, annotations, modifiers, [variable], None)

    def _declared_type(self) -> str | None:
        if self.kind == NAME and self.kinds[self.type_end(self.at)] == NAME and not self.is_capitalized(self.at):
            raise self.misread(f"`{self.values[self.at]}` stands where a type does, but a type starts with a capital.")
        return self._type_before_name()

    def _type_before_name(self) -> str | None:
        end = self.type_end(self.at)
        is_type = end and (self.kinds[end] in (NAME, STRING, "...") or end > self.at + 1)
        return self.type() if is_type else None

    def _modifiers(self) -> tuple[list[Annotation], list[str]]:
        annotations: list[Annotation] = []
        modifiers: list[str] = []
        while True:
            kind = self.kinds[self.at]
            if kind in MODIFIERS and self.kinds[self.at + 1] != "=":
                if kind in modifiers or (kind in _VISIBILITIES and _VISIBILITIES.intersection(modifiers)):
                    self.report(self.start, self.ends[self.at], f"`{kind}` repeats or contradicts an earlier word.")
                modifiers.append(kind)
                self.advance()
            elif kind == "@" and self.kinds[self.at + 1] != "interface":
                annotations.append(self._annotation())
                self.take(NEWLINE)
            else:
                return annotations, modifiers

    def _annotation(self) -> Annotation:
        start = self.start
        self.at += 1
        name = self._dotted_name()
        entries: list[Entry] = []
        if self.take_past_newline("("):
            while not self.take(")"):
                if entries:
                    self.expect(",", "`,` or `)`")
                    if (
                        self.kinds[self.at + 1] != "="
                        or not entries[0].key
                        or entries[0].key.start == entries[0].key.end
                    ):
                        raise self.misread("With more than one argument, an annotation needs `name = value` for each.")
                entries.append(self._annotation_entry())
        self.report_repeats(entries)
        return Annotation(start, self.end, name, entries)

    def _annotation_entry(self) -> Entry:
        start = self.start
        key = String(start, start, "", [], "value")
        if self.kinds[self.at + 1] == "=" and self.kind in WORDS:
            key = self._word()
            self.at += 1
        value = self._annotation_value()
        return Entry(start, self.end, key, value)

    def _annotation_value(self) -> Node:
        start = self.start
        if self.kind != "[" or self.kinds[self.at + 1] != "@":
            return self._annotation() if self.kind == "@" else self.conditional()
        items: list[Node] = []
        while self.take("," if items else "[") and self.kind == "@":
            items.append(self._annotation())
        self.expect("]")
        return ListLiteral(start, self.end, items)

    def _dotted_name(self) -> str:
        parts = [self.expect_name()]
        while self.kind == "." and self.kinds[self.at + 1] != "*":
            self.advance()
            parts.append(self.expect_name())
        return ".".join(parts)

    def _import(self, start: int, annotations: list[Annotation]) -> Import:
        """A package is in the tree as an import of all its names, which is its effect on this file."""
        is_package = self.kind == "package"
        if is_package and self.starts[1 + (self.kinds[1] == NEWLINE)] != start:
            raise self.misread("`package` must be the first statement of the file.")
        self.at += 1
        static = self.take("static")
        name, alias = self._dotted_name(), None
        if is_package:
            name += ".*"
        elif self.take("."):
            self.expect("*", "a name or `*`")
            name += ".*"
        elif self.take("as"):
            alias = self.expect_name()
        return Import(start, self.end, annotations, name, alias, static)

    def _variable(self, declared: str | None) -> Variable:
        start, name = self.start, self.expect_name()
        value = None
        if self.kind == "=":
            self.advance()
            value = self.command()
        return Variable(start, self.end, name, declared, value)

    def _unpacking(self, start: int, annotations: list[Annotation], modifiers: list[str]) -> Declaration:
        self.at += 1
        variables = self.parameters(")")
        if not variables or any(variable.value for variable in variables):
            self.report(start, self.end, "Only names, with or without a type, can stand in `def (...)`.")
        if self.kind != "=":
            raise self.unexpected("`=` and a list of values")
        self.advance()
        value = self.expression()
        return Declaration(start, self.end, annotations, modifiers, variables, value)

    def parameter(self) -> Variable:
        first = self.at
        if set(self._modifiers()[1]) - {"def", "final"}:
            raise self.misread("A parameter can only be `def` or `final`.", first)
        declared = self._type_before_name()
        if self.take("..."):
            declared = f"{declared or 'Object'}..."
        return self._variable(declared)

    def parameters(self, closer: str) -> list[Variable]:
        found: list[Variable] = []
        while not self.take_past_newline(closer):
            if found:
                self.expect(",", f"`,` or `{closer}`")
                self.take(NEWLINE)
                if (last := found[-1]).type and last.type.endswith("..."):
                    self.report(last.start, last.end, "A parameter with `...` must be the last.")
            found.append(self.parameter())
        return found

    def _method(self, start: int, annotations: list[Annotation], modifiers: list[str], declared: str | None) -> Method:
        name_start, name = self.start, self.values[self.at]
        self.at += 2
        parameters = self.parameters(")")
        if self.take_past_newline("throws"):
            self._types()
        if self.take("default"):
            self.conditional()
        has_body = self.kinds[self.at + (self.kind == NEWLINE)] == "{"
        body = self.block() if has_body else None
        name = name if isinstance(name, str) else name.value
        return Method(start, self.end, annotations, modifiers, declared, name, name_start, parameters, body)

    def _types(self) -> None:
        self.take(NEWLINE)
        self.type()
        while self.kind == ",":
            self.advance()
            self.type()

    def _class(self, start: int, annotations: list[Annotation]) -> Class:
        self.take("@")
        keyword = self.kind
        self.at += 1
        name = self.expect_name()
        self.take(NEWLINE)
        self.at = self.type_arguments_end(self.at)
        for clause in ("extends", "implements"):
            if self.take_past_newline(clause):
                self._types()
        self.take(NEWLINE)
        members = self._members(name, keyword == "enum")
        for member in members:
            is_abstract = keyword == "interface" or (isinstance(member, Method) and "abstract" in member.modifiers)
            self._check_body(member, not is_abstract)
        return Class(start, self.end, keyword, annotations, name, members)

    def anonymous_class(self, name: str) -> Class:
        start = self.start
        members = self._members(name)
        return Class(start, self.end, "class", [], name, members)

    def _members(self, owner: str, is_enum: bool = False) -> list[Node]:
        self.expect("{")
        was_in_class, self.in_class = self.in_class, True
        members = self._enum_constants(owner) if is_enum else []
        members += self.statements(lambda: self._member_of(owner))
        self.in_class = was_in_class
        self.expect("}")
        return members

    def _member_of(self, owner: str) -> Node:
        if self.kind == "static" and self.kinds[self.at + 1 + (self.kinds[self.at + 1] == NEWLINE)] == "{":
            self.at += 1
            return self.block()
        if self.kind in ("import", "package"):
            raise self.unexpected("a field or a method")
        return self.block() if self.kind == "{" else self._definition(owner)

    def _enum_constants(self, owner: str) -> list[Node]:
        constants: list[Node] = []
        while True:
            self.take(NEWLINE)
            first = self.at
            _, modifiers = self._modifiers()
            is_constant = self.kind == NAME and self.kinds[self.at + 1] in (",", ";", NEWLINE, "}", "(", "{")
            if modifiers or not is_constant or self.values[self.at] == owner:
                self.at = first
                return constants
            start, name = self.start, self.expect_name()
            parts: list[Node] = []
            if self.take("("):
                positional, named = self.arguments(")")
                parts += [*positional, *named]
            if self.kind == "{":
                parts.append(self.anonymous_class(name))
            constants.append(Variable(start, self.end, name, owner, Block(start, self.end, parts) if parts else None))
            if not self.take_past_newline(","):
                return constants
