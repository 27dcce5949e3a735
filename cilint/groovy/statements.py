"""Parses blocks and control flow, and recovers from an error at the next statement."""

from collections.abc import Callable, Container

from cilint.groovy.braces import indentation
from cilint.groovy.cursor import MisreadError
from cilint.groovy.expressions import ExpressionParser
from cilint.groovy.nodes import (
    Assert,
    Assign,
    Block,
    Call,
    Case,
    Catch,
    Closure,
    ForIn,
    If,
    Jump,
    Labeled,
    Name,
    Node,
    Switch,
    Try,
    Variable,
    While,
)
from cilint.groovy.tokens import CLASS_KEYWORDS, CLOSER, END, MAX_CHAIN, NAME, NEWLINE

MAX_ERRORS = 1000

_SEPARATORS = frozenset({NEWLINE, ";"})
_BLOCK_ENDS = frozenset({"}", END})
_CASE_ENDS = _BLOCK_ENDS | {"case", "default"}
_JUMPS = frozenset({"return", "throw", "break", "continue"})
_NO_VALUE = _SEPARATORS | _CASE_ENDS | {"else", ")"}


class StatementParser(ExpressionParser):
    among_prose = False  # then a line that does not parse says nothing about the lines below it

    def definition(self) -> Node:
        """A variable, method, class or import inside a block."""
        raise NotImplementedError

    def local_variable(self) -> Node:
        raise NotImplementedError

    def parameter(self) -> Variable:
        raise NotImplementedError

    def parameters(self, closer: str) -> list[Variable]:
        raise NotImplementedError

    def statements(self, read: Callable[[], Node], ends: Container[str] = _BLOCK_ENDS) -> list[Node]:
        kinds = self.kinds
        found: list[Node] = []
        while True:
            first = self.at
            while kinds[first] in _SEPARATORS:
                first += 1
            self.at = first
            if kinds[first] in ends:
                return found
            try:
                node = read()
                kind = kinds[self.at]
                if kind not in _SEPARATORS and kind not in ends:
                    raise self.unexpected("the end of the statement")
                found.append(node)
            except MisreadError as misread:
                self.errors.append(misread.error)
                self._skip_statement(first)

    def _skip_statement(self, first: int) -> None:
        """To the first separator after the error that no brace of this statement encloses, and past deeper lines.

        After too many errors the file is not Groovy, and all the rest is skipped.
        """
        if len(self.errors) > MAX_ERRORS:
            self.gaps.append((self.starts[first], len(self.text)))
            self.at = len(self.kinds) - 3
            return
        kinds, failed = self.kinds, max(self.at, first + 1)
        at, depth = first, 0
        while (kind := kinds[at]) != END:
            if at >= failed and depth <= 0 and (kind == "}" or self._ends_statement(at, first)):
                break
            if CLOSER.get(kind) == "}":
                depth += 1
            elif kind == "}":
                depth -= 1
            at += 1
        self.at = at
        self.gaps.append((self.starts[first], self.ends[at - 1]))

    def _ends_statement(self, at: int, first: int) -> bool:
        if self.kinds[at] != NEWLINE or self.among_prose:
            return self.kinds[at] in _SEPARATORS
        is_deeper = indentation(self.text, self.starts[at + 1]) > indentation(self.text, self.starts[first])
        return not is_deeper and self.kinds[at + 1] not in ("else", "catch", "finally", ")", "]")

    def closure(self) -> Closure:
        start = self.starts[self.at]
        self.at += 1
        parameters = None
        if start in self.arrows:
            first = self.at
            try:
                self.take(NEWLINE)
                parameters = self.parameters("->")
            except MisreadError:
                self.at = first
        statements = self.statements(self.statement)
        self.expect("}")
        return Closure(start, self.ends[self.at - 1], parameters, statements)

    def block(self) -> Block:
        self.take(NEWLINE)
        start = self.start
        self.expect("{")
        statements = self.statements(self.statement)
        self.expect("}")
        return Block(start, self.end, statements)

    def _body(self) -> Block:
        self.take(NEWLINE)
        if self.kind == "{":
            return self.block()
        statement = self.nested(self.statement)
        return Block(statement.start, statement.end, [statement])

    def _loop_body(self) -> Block:
        is_empty = self.kinds[self.at + (self.kind == NEWLINE)] == ";"
        return Block(self.end, self.end, []) if is_empty else self._body()

    def enclosed(self) -> Node:
        return self.local_variable() if self.starts_declaration() else self.expression()

    def statement(self) -> Node:
        kind = self.kinds[self.at]
        if kind == NAME:
            if self.kinds[self.at + 1] == ":":
                return self._labeled()
        elif kind in _READERS:
            return _READERS[kind](self)
        elif kind == "synchronized" and self.kinds[self.at + 1] == "(":
            return self._synchronized()
        elif kind in CLASS_KEYWORDS or kind == "import":
            return self.definition()
        elif kind == "{" and self.start not in self.arrows:
            raise self.misread("This block belongs to nothing. Put its `{` on the line of the call that takes it.")
        return self.definition() if self.starts_declaration() else self.command()

    def _labeled(self) -> Labeled:
        start, name = self.start, self.values[self.at]
        self.at += 1
        self.advance()
        is_block = self.kind == "{" and self.start not in self.arrows
        statement = self.block() if is_block else self.nested(self.statement)
        return Labeled(start, self.end, name, statement)

    def _header(self) -> Node:
        """`keyword (expression)`."""
        keyword = self.kind
        self.at += 1
        self.expect("(", f"`(` after `{keyword}`")
        first = self.at
        node = self.expression()
        if keyword == "if" and type(node) is Assign and node.start == self.starts[first]:
            self.report(node.start, node.end, "A condition cannot be an assignment. To compare, write `==`.")
        self.expect(")")
        return node

    def _if(self) -> If:
        first = last = self._if_alone()
        chain = [first]
        while self._take_else():
            self.take(NEWLINE)
            if self.kind != "if":
                last.otherwise = self._body()
                break
            if len(chain) > MAX_CHAIN:
                raise self.too_long()
            following = self._if_alone()
            last.otherwise = Block(following.start, following.end, [following])
            chain.append(last := following)
        for link in chain:
            link.end = self.end
            if link.otherwise:
                link.otherwise.end = self.end
        return first

    def _if_alone(self) -> If:
        start = self.start
        condition = self._header()
        then = self._body()
        return If(start, then.end, condition, then, None)

    def _take_else(self) -> bool:
        at = self.at + (self.kind in _SEPARATORS)
        at += self.kinds[at] == NEWLINE
        while self.kind == NEWLINE and self.kinds[at] in _SEPARATORS:
            at += 1
        if self.kinds[at] != "else":
            return False
        self.at = at + 1
        return True

    def _while(self) -> While:
        start = self.start
        condition = self._header()
        body = self._loop_body()
        return While(start, self.end, None, condition, None, body)

    def _for(self) -> Node:
        start = self.start
        self.at += 1
        self.expect("(", "`(` after `for`")
        if variable := self._loop_variable():
            iterable = self.conditional()
            self.expect(")")
            body = self._loop_body()
            return ForIn(start, self.end, variable, iterable, body)
        parts: list[Node | None] = []
        for closer in ";;)":
            parts.append(None if self.kind == closer else self.enclosed())
            self.expect(closer)
        body = self._loop_body()
        return While(start, self.end, parts[0], parts[1], parts[2], body)

    def _loop_variable(self) -> Variable | None:
        """Reads `name in` or `Type name :`, if that is next."""
        kinds, at = self.kinds, self.at
        while kinds[at] not in ("in", ":", "=", ";", "(", ")", "{", "?", END):
            at += 1
        if kinds[at] not in ("in", ":"):
            return None
        alone = at == self.at + 1
        if not alone and not self.starts_declaration():
            return None
        variable = self.parameter()
        if alone and self.kind == ":":
            self.report(variable.start, self.ends[at], f"Write `{variable.name} in`, or declare it with `def`.")
        self.expect(kinds[at])
        return variable

    def _switch(self) -> Switch:
        start = self.start
        subject = self._header()
        self.take(NEWLINE)
        self.expect("{")
        self.take(NEWLINE)
        cases: list[Case] = []
        while not self.take("}"):
            case_start, value = self.start, None
            if not self.take("default"):
                self.expect("case", "`case`, `default` or `}`")
                value = self.expression()
            self.expect(":")
            end = self.end
            if value is None and any(case.value is None for case in cases):
                self.report(case_start, end, "This `switch` already has a `default`.")
            self.take(NEWLINE)
            if self.kind in ("}", ";"):
                self.report(case_start, end, "The Groovy in Jenkins needs a statement here. Add `break`.")
            statements = self.statements(self.statement, _CASE_ENDS)
            cases.append(Case(case_start, statements[-1].end if statements else end, value, statements))
        return Switch(start, self.end, subject, cases)

    def _try(self) -> Try:
        start = self.start
        self.at += 1
        body = self.block()
        catches: list[Catch] = []
        while self.take_past_newline("catch"):
            catches.append(self._catch(self.starts[self.at - 1]))
        final = self.block() if self.take_past_newline("finally") else None
        if not catches and not final:
            self.report(start, start + len("try"), "This `try` needs a `catch` or a `finally` after its block.")
        return Try(start, self.end, body, catches, final)

    def _catch(self, start: int) -> Catch:
        self.expect("(", "`(` after `catch`")
        self.take("final")
        self.take("def")
        types: list[str] = []
        if self.kinds[self.at + 1] != ")":
            types.append(self.type())
            while self.take("|"):
                types.append(self.type())
        name_start, name = self.start, self.expect_name()
        variable = Variable(name_start, self.end, name, types[0] if len(types) == 1 else None, None)
        self.expect(")")
        body = self.block()
        return Catch(start, self.end, types, variable, body)

    def _jump(self) -> Jump:
        start, keyword = self.start, self.kind
        self.at += 1
        value: Node | None = None
        if keyword == "throw" or (keyword == "return" and self.kind not in _NO_VALUE):
            value = self.expression()
        elif self.take(NAME):
            value = Name(self.starts[self.at - 1], self.end, self.values[self.at - 1])
        return Jump(start, self.end, keyword, value)

    def _assert(self) -> Assert:
        start = self.start
        self.at += 1
        condition, message = self.conditional(), None
        if self.kind in (",", ":"):
            self.advance()
            message = self.expression()
        return Assert(start, self.end, condition, message)

    def _synchronized(self) -> Call:
        """Stands in the tree as a call with a closure, which it resembles."""
        start = self.start
        monitor = self._header()
        body = self.block()
        closure = Closure(body.start, body.end, [], body.statements)
        return Call(start, self.end, None, "synchronized", start, [monitor], [], closure, "", None, True)


_READERS: dict[str, Callable[[StatementParser], Node]] = {
    "if": StatementParser._if,
    "for": StatementParser._for,
    "while": StatementParser._while,
    "switch": StatementParser._switch,
    "try": StatementParser._try,
    "assert": StatementParser._assert,
    **dict.fromkeys(_JUMPS, StatementParser._jump),
}
