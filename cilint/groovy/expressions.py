"""Parses operators, calls and literals."""

from cilint.groovy.cursor import Cursor
from cilint.groovy.lexer import unclosed_string
from cilint.groovy.nodes import (
    Assign,
    Binary,
    Block,
    Call,
    Cast,
    Chars,
    Class,
    Closure,
    Constant,
    Entry,
    Index,
    Interpolation,
    ListLiteral,
    MapLiteral,
    Name,
    New,
    Node,
    Property,
    String,
    Ternary,
    Unary,
)
from cilint.groovy.tokens import (
    BROKEN,
    CLOSER,
    GSTRING,
    GSTRING_END,
    MAX_CHAIN,
    NAME,
    NEWLINE,
    NUMBER,
    PIECES,
    PRIMITIVES,
    STRING,
    WORDS,
)

_LEVELS = "||", "&&", "|", "^", "&", "=~ ==~", "== != <=> === !==", "< > <= >= in instanceof as", "<< >> >>> .. ..<"
_PRECEDENCE = {
    operator: level for level, group in enumerate((*_LEVELS, "+ -", "* / %", "**"), 1) for operator in group.split()
}
_RELATIONAL, _POWER = _PRECEDENCE["<"], _PRECEDENCE["**"]
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "**=", "<<=", ">>=", ">>>=", "&=", "|=", "^="})
_SIGNS = frozenset({"+", "-", "++", "--"})
_PREFIXES = _SIGNS | {"!", "~"}
_BEFORE_SIGNS = frozenset({"*", "/", "%", "**", "!", "~"})  # only after these may two signs follow each other
_DOTS = frozenset({".", "?.", "*.", ".&"})
_PATH_STARTS = _DOTS | {"(", "[", "{"}
_CONSTANTS = {"true": True, "false": False, "null": None}
_PRIMARY_STARTS = PRIMITIVES | {NAME, NUMBER, STRING, GSTRING, "(", "[", "{", "new", "this", "super", *_CONSTANTS}
_OPERAND_STARTS = _PRIMARY_STARTS | {"!", "~"}
_TAILS = frozenset({"?", "?:", "++", "--", *_PRECEDENCE, *_ASSIGNMENTS})
_UNCALLABLE = PRIMITIVES | {"this", "super"}
_LIST_ENDS = frozenset({",", ")", "]"})

Arguments = tuple[list[Node], list[Entry]]


class ExpressionParser(Cursor):
    last_path: Node | None = None  # only what ends as a path can be the head of a command
    in_class = False

    def closure(self) -> Closure:
        raise NotImplementedError

    def anonymous_class(self, name: str) -> Class:
        raise NotImplementedError

    def enclosed(self) -> Node:
        """What may stand as an argument or in the head of a `for`: an expression, or a declaration."""
        raise NotImplementedError

    def command(self) -> Node:
        """An expression, or calls without parentheses such as `sh 'make'` and `choice 'a' otherwise 'b'`."""
        node = self.expression(True)
        if self.kinds[self.at] == NEWLINE or node is not self.last_path:
            return node
        if type(node) is not Call and self._starts_argument():
            node = self._call(node, *self._command_arguments(), False)
        for _ in range(MAX_CHAIN):
            if self.kinds[self.at] not in _PRIMARY_STARTS:
                return node
            node = self._member(node, ".", self._primary())
            if self.kind in _PATH_STARTS or (self.kind == NEWLINE and self.kinds[self.at + 1] in _DOTS):
                node = self._path(node, node.start, False)
            elif self._starts_argument() or self.kind in _SIGNS:
                node = self._call(node, *self._command_arguments(), False)
        raise self.too_long()

    def _starts_argument(self) -> bool:
        kind = self.kinds[self.at]
        return kind in _OPERAND_STARTS or (kind in WORDS and self.kinds[self.at + 1] == ":" and kind != "else")

    def _command_arguments(self) -> Arguments:
        kinds = self.kinds
        positional: list[Node] = []
        named: list[Entry] = []
        while True:
            start = self.starts[self.at]
            labelled = kinds[self.at + 1] == ":" and kinds[self.at] in WORDS
            node = self._word() if labelled else self.expression()
            if kinds[self.at] == ":" and node is self.last_path and self._can_be_key(node):
                self.advance()
                value = self.expression()
                named.append(Entry(start, self.ends[self.at - 1], node, value))
            else:
                positional.append(node)
            if kinds[self.at] != ",":
                return positional, named
            self.advance()

    def _can_be_key(self, node: Node) -> bool:
        return type(node) in (String, Constant, ListLiteral, MapLiteral, Closure) or node.end < self.end

    def _word(self) -> String:
        at = self.at
        self.at = at + 1
        start, end, word = self.starts[at], self.ends[at], self.values[at]
        self.last_path = node = String(start, end, "", [Chars(start, end, word)], word)
        return node

    def expression(self, leads: bool = False) -> Node:
        """One that `leads` a statement takes a closure from the next line."""
        kinds, at = self.kinds, self.at
        kind, start = kinds[at], self.starts[at]
        if kind == NAME:
            self.at = at + 1
            node = self._path(Name(start, self.ends[at], self.values[at]), start, leads)
        elif kind == STRING:
            self.at = at + 1
            node = self._path(self.values[at], start, leads)
        elif kind == "(" and self._starts_multiple_assignment():
            self.at += 1
            names, _ = self.arguments(")")
            node = ListLiteral(start, self.end, names)
        else:
            node = self._operand(leads)
        kind = kinds[self.at]
        if kind not in _TAILS and (kind != NEWLINE or kinds[self.at + 1] not in ("?", "?:")):
            return node
        if kind in WORDS and kinds[self.at + 1] == ":":  # the named argument `in:`
            return node
        node = self._conditional(self._postfix(node, start), start)
        if self.kind not in _ASSIGNMENTS:
            return node
        operator = self.kind
        unpacks = kinds[at] == "(" and isinstance(node, ListLiteral) and bool(node.items)
        is_pointer = isinstance(node, Property) and node.operator == ".&"
        if is_pointer or not (unpacks or isinstance(node, Name | Property | Index)):
            self.report(start, self.end, "Only a name, a property or an index can stand to the left of `=`.")
        self.advance()
        value = self.nested(self.expression if unpacks else self.command)
        return Assign(start, self.end, operator, node, value)

    def _starts_multiple_assignment(self) -> bool:
        kinds, at = self.kinds, self.at + 1
        while kinds[at] == NAME and kinds[at + 1] == ",":
            at += 2
        return kinds[at] == NAME and kinds[at + 1] == ")" and kinds[at + 2] == "="

    def conditional(self) -> Node:
        start = self.start
        return self._conditional(self._operand(), start)

    def _conditional(self, node: Node, start: int) -> Node:
        node = self._binary(node, start, 1)
        if self.take_past_newline("?:"):
            self.take(NEWLINE)
            otherwise = self.nested(self.conditional)
            return Binary(start, self.end, "?:", node, otherwise)
        if not self.take_past_newline("?"):
            return node
        self.take(NEWLINE)
        then = self.nested(self.expression)
        if not self.take_past_newline(":"):
            raise self.unexpected("the `:` of `condition ? a : b`")
        self.take(NEWLINE)
        otherwise = self.nested(self.conditional)
        return Ternary(start, self.end, node, then, otherwise)

    def _binary(self, left: Node, start: int, lowest: int) -> Node:
        highest = _POWER
        for _ in range(MAX_CHAIN):
            operator = self.kinds[self.at]
            level = _PRECEDENCE.get(operator, 0)
            if not lowest <= level <= highest:
                return left
            self.advance()
            right_start = self.starts[self.at]
            if operator == "as":
                name = self.type()
                left = Cast(start, self.end, name, left)
            elif operator == "instanceof":
                name = self.type()
                left = Binary(start, self.end, operator, left, Name(right_start, self.end, name))
            else:
                right = self._operand()
                if _PRECEDENCE.get(self.kinds[self.at], 0) > level:
                    right = self._binary(right, right_start, level + 1)
                left = Binary(start, self.ends[self.at - 1], operator, left, right)
            highest = level - (level == _RELATIONAL)  # comparisons do not chain
        raise self.too_long()

    def _operand(self, leads: bool = False) -> Node:
        first = self.at
        kind, start = self.kinds[first], self.starts[first]
        if kind in _PREFIXES:
            self.advance()
            operand_start = self.start
            if kind in _SIGNS and self.kind in _SIGNS and self.kinds[first - 1] not in _BEFORE_SIGNS:
                raise self.unexpected("a value")
            operand = self.nested(self._operand)
            if kind in _SIGNS:
                operand = self._binary(operand, operand_start, _POWER)
            return Unary(start, self.end, kind, operand, False)
        if kind == "(" and self._starts_cast():
            self.at += 1
            name = self.type()
            self.at += 1
            value = self.nested(self._operand)
            return Cast(start, self.end, name, value)
        return self._postfix(self._path(self._primary(), start, leads), start)

    def _postfix(self, node: Node, start: int) -> Node:
        kind = self.kinds[self.at]
        if (kind == "++" or kind == "--") and node is self.last_path:
            self.at += 1
            return Unary(start, self.end, kind, node, True)
        return node

    def _starts_cast(self) -> bool:
        end = self.type_end(self.at + 1)
        if not end or self.kinds[end] != ")":
            return False
        following = self.kinds[end + 1]
        if following == "(":
            return self._holds_one_value(end + 1)
        return following in _OPERAND_STARTS or (following in _SIGNS and self.kinds[self.at + 1] in PRIMITIVES)

    def _holds_one_value(self, opener: int) -> bool:
        """Whether these parentheses could be a value, and not only the arguments of a call."""
        depth = 0
        for at in range(opener, min(len(self.kinds), opener + MAX_CHAIN)):
            kind = self.kinds[at]
            depth += (kind in CLOSER) - (kind in (")", "]", "}"))
            if depth == 0:
                return at > opener + 1
            if depth == 1 and (kind == "," or (kind == ":" and at == opener + 2)):
                return False
        return True

    def _path(self, node: Node, start: int, leads: bool) -> Node:
        """Properties, calls, closures and indices after a primary."""
        kinds = self.kinds
        links = 0
        while True:
            kind = kinds[self.at]
            if kind not in _PATH_STARTS:
                if kind != NEWLINE or not ((kind := kinds[self.at + 1]) in _DOTS or (leads and kind == "{")):
                    self.last_path = node
                    return node
                self.at += 1
            if node.start != start and kind in "({":
                node = Property(start, self.end, node, "call", start, "", None)
            if kind == "(":
                self.at += 1
                node = self._call(node, *self.arguments(")"), True)
            elif kind == "{":
                node = self._append_closure(node)
            elif kind == "[":
                if kinds[self.at + 1] == ":":  # `name [:]` passes an empty map
                    self.last_path = node
                    return node
                node = self._index(node)
            else:
                node = self._property(node, kind)
            node.start = start
            links += 1
            if links > MAX_CHAIN:
                raise self.too_long()

    def _property(self, receiver: Node, operator: str) -> Property:
        self.advance()
        if self.kinds[self.at] == "<":
            self.at = self.type_arguments_end(self.at)
        if operator != ".&" and self.take("@"):
            operator = ".@" if operator == "." else operator
        at = self.at
        kind = self.kinds[at]
        if kind in WORDS:
            self.at = at + 1
            return Property(receiver.start, self.ends[at], receiver, self.values[at], self.starts[at], operator, None)
        if kind not in (STRING, GSTRING, "(", "{") or self.start in self.arrows:
            raise self.unexpected(f"a name after `{operator}`")
        return self._member(receiver, operator, self._primary(), kind == "(")

    def _member(self, receiver: Node, operator: str, name: Node, computed: bool = False) -> Property:
        known = name.value if type(name) is String else name.name if type(name) is Name and not computed else None
        if type(name) is Constant and not computed:
            known = self.text[name.start : name.end]
        return Property(receiver.start, self.end, receiver, known or "", name.start, operator, None if known else name)

    def _call(self, head: Node, arguments: list[Node], named: list[Entry], parenthesized: bool) -> Call:
        end = self.ends[self.at - 1]
        closure = None
        if arguments and type(last := arguments[-1]) is Closure:
            closure = last
            del arguments[-1]
        if len(named) > 1:
            self.report_repeats(named)
        start = head.start
        if type(head) is Name:
            if head.name in _UNCALLABLE and not (self.in_class and head.name in ("this", "super")):
                self.report(start, head.end, f"`{head.name}` cannot be called like a method.")
            return Call(start, end, None, head.name, start, arguments, named, closure, "", None, parenthesized)
        receiver: Node | None = head
        name, name_start, operator, computed = "call", start, "", None
        if type(head) is Property and head.operator not in (".&", ".@"):
            receiver, name, name_start = head.receiver, head.name, head.name_start
            operator, computed = head.operator, head.computed
        elif type(head) is String:
            receiver, name, computed = None, head.value or "", None if head.value else head
        return Call(
            start, end, receiver, name, name_start, arguments, named, closure, operator, computed, parenthesized
        )

    def _append_closure(self, head: Node) -> Node:
        closure = self.closure()
        if type(head) is not Call:
            return self._call(head, [closure], [], False)
        if head.closure:
            head.arguments.append(head.closure)
        head.closure, head.end = closure, closure.end
        return head

    def _index(self, receiver: Node) -> Index:
        start = self.start
        self.at += 1
        index = self._collection(start, may_mix=True)
        if type(index) is ListLiteral and len(index.items) == 1:
            index = index.items[0]
        return Index(receiver.start, self.end, receiver, index)

    def arguments(self, closer: str) -> Arguments:
        """From after the opening bracket to after the closing one."""
        kinds = self.kinds
        positional: list[Node] = []
        named: list[Entry] = []
        has_spare_comma = False
        while (kind := kinds[at := self.at]) != closer:
            start, following = self.starts[at], kinds[at + 1]
            node: Node | None
            if kind == STRING and following in _LIST_ENDS:
                node = self.values[at]
                self.at = at + 1
            elif following == ":" and kind in WORDS:
                node = self._word()
            elif kind == "*":
                self.at += 1
                spread = None if following == ":" else self.enclosed()
                node = Unary(start, self.end, "*", spread, False) if spread else None
            else:
                node = self.enclosed()
            if node is None or (kinds[self.at] == ":" and node is self.last_path and self._can_be_key(node)):
                self.at += 1
                value = self.enclosed()
                named.append(Entry(start, self.ends[self.at - 1], node, value))
            else:
                positional.append(node)
            if kinds[self.at] == ",":
                self.at += 1
                if kinds[self.at] == "," and not has_spare_comma and kinds[self.at + 1] != closer:
                    has_spare_comma = True  # Groovy lets one pass anywhere
                    self.at += 1
            elif kinds[self.at] != closer:
                missing = self.kind in _PRIMARY_STARTS
                raise self.unexpected(f"`,` or `{closer}`", "Is a comma missing before it?" * missing)
        self.at += 1
        return positional, named

    def _primary(self) -> Node:
        at = self.at
        kind, start, end = self.kinds[at], self.starts[at], self.ends[at]
        if kind not in _PRIMARY_STARTS:
            raise self.unexpected("a value", self._advice_on_value())
        if kind == "{":
            return self.closure()
        self.at = at + 1
        if kind == STRING:
            node: Node = self.values[at]
            return node
        if kind == GSTRING:
            return self._gstring(at)
        if kind == "[":
            return self._collection(start)
        if kind == "(":
            node = self.expression()
            self.expect(")")
            return node
        if kind == NUMBER:
            return Constant(start, end, self._number(at))
        if kind in _CONSTANTS:
            return Constant(start, end, _CONSTANTS[kind])
        return self._new(start) if kind == "new" else Name(start, end, self.values[at])

    def _advice_on_value(self) -> str:
        if self.kind in ("&&", "||", "*", "==", "!=", ",") and self.kinds[self.at - 1] == NEWLINE:
            return "To continue a line, put it at the end of the line before."
        return {
            "else": "It does not follow an `if` and its body.",
            "catch": "It does not follow a `try` block.",
            "finally": "It does not follow a `try` block.",
            "do": "The Groovy in Jenkins has no `do ... while`.",
        }.get(self.kind, "")

    def _number(self, at: int) -> int | float:
        written: str = self.values[at]
        digits = written.replace("_", "").lower()
        try:
            if written.rstrip("lLiIgG").endswith("_"):
                raise ValueError(written)
            if digits.startswith(("0x", "0b")):
                return int(digits.rstrip("lig"), 0)
            if "." in digits or "e" in digits or digits[-1] in "fd":
                return float(digits.rstrip("gfd"))
            return int(digits.rstrip("lig"), 8 if digits[0] == "0" and not {"8", "9"} & set(digits) else 10)
        except ValueError:
            raise self.misread("Groovy cannot read this number. If it is text, quote it.", at) from None

    def _gstring(self, first: int) -> String:
        pieces: list[Chars | Interpolation] = []
        while not self.take(GSTRING_END):
            if self.take(PIECES):
                pieces += self.values[self.at - 1]
            elif self.kind == "${":
                closure = self.closure()
                inside = closure if closure.parameters is not None else self._only_statement(closure)
                pieces.append(Interpolation(closure.start, closure.end, inside, True))
            elif self.kind == BROKEN:
                raise self.unexpected("the rest of the string")
            else:
                raise self.misread(unclosed_string(self.values[first]), first)
        return String(self.starts[first], self.end, self.values[first], pieces, None)

    @staticmethod
    def _only_statement(closure: Closure) -> Node:
        statements = closure.statements
        return statements[0] if len(statements) == 1 else Block(closure.start, closure.end, statements)

    def _collection(self, start: int, may_mix: bool = False) -> Node:
        if self.take(":"):
            self.expect("]")
            return MapLiteral(start, self.end, [])
        items, entries = self.arguments("]")
        if items and entries and not may_mix:
            odd: Node = items[0] if entries[0].start < items[0].start else entries[0]
            self.report(odd.start, odd.end, "In `[...]`, either every item has a `key:` or none has.")
        return MapLiteral(start, self.end, entries) if entries else ListLiteral(start, self.end, items)

    def _new(self, start: int) -> New:
        self.take(NEWLINE)
        name = self.type()
        if name.endswith("[]"):
            raise self.unexpected("the size of the array", "For one with items, write `[a, b] as String[]`.")
        sizes: list[Node] = []
        while self.take("["):
            if self.kind != "]":
                sizes.append(self.expression())
            self.expect("]")
            name += "[]"
        if sizes:
            return New(start, self.end, name, sizes, [], None)
        if not self.take_past_newline("("):
            raise self.unexpected(f"`(` after `new {name}`")
        arguments, named = self.arguments(")")
        self.report_repeats(named)
        body = self.anonymous_class(name) if self.kind == "{" else None
        return New(start, self.end, name, arguments, named, body)
