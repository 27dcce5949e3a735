"""The evaluator, and the questions that it leaves to the platform that hosts the script."""

from collections.abc import Hashable, Iterable, Sequence

from cilint.groovy import nodes
from cilint.groovy.evaluation import calls, classes, comparisons, expressions, members, statements
from cilint.groovy.evaluation.habits import Habit
from cilint.groovy.evaluation.limits import MOST_CASES
from cilint.groovy.evaluation.machine import Machine
from cilint.groovy.evaluation.measures import topics_of
from cilint.groovy.evaluation.merging import choose, doubted, holds, replaced
from cilint.groovy.evaluation.objects import Callable, Closure, Frame, Owner, Scope, Script, Type
from cilint.groovy.evaluation.operators import coerced
from cilint.groovy.evaluation.uncertainty import follow, one_of, pinned
from cilint.groovy.evaluation.values import (
    MISSING,
    Call,
    Cell,
    Collection,
    Contents,
    Either,
    Object,
    Symbolic,
    Thunk,
    Truth,
    Unknown,
    Value,
    leaves,
)
from cilint.groovy.observations import Test
from cilint.ir import steps as ir
from cilint.ir.conditions import Atom, Condition, constant
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span


class Evaluator(Machine):
    def __init__(self, module: nodes.Module, granted: frozenset[Hashable] = frozenset()) -> None:
        super().__init__(granted)
        self.script = Script(module, {})
        self.frame: Frame = self.new_frame(self.script)
        self.active: list[tuple[nodes.Node, int]] = []  # the methods and closures being run, each with `depth` then
        self.entered: dict[nodes.Node, int] = {}  # every method and closure that has been run, and the work it took
        self.closures: dict[nodes.Closure, Closure] = {}  # those that were written for a variable
        self.skims = False  # a costly helper is followed once only, as code that is merely being checked allows
        self.habits: dict[Span, Habit] = {}  # of each loop
        self.unknown_loops = 0  # around the statement, in any frame
        self.blind_work = 0  # towards MOST_BLIND_WORK
        self.types: dict[nodes.Class, Type] = {}
        self.constants: dict[nodes.Node, Value] = {}
        self.naming = ""  # the variable that is being assigned
        self.traces: list[tuple[ir.Handler, Cell, int]] = []  # what each handler changed, and the clock after that

    # What the platform supplies

    def global_value(self, name: str, span: Span) -> Value:
        """A name that the script does not define."""
        return Unknown(span, f"`{name}` is not defined here", inert=False)

    def call_global(self, call: Call) -> Value:
        """A function that the script does not define."""
        return self.escape(call, f"`{call.name}` is not defined here")

    def evaluate_call(self, node: nodes.Call, is_statement: bool) -> Value:
        """A call as it is written, before its arguments are evaluated."""
        return expressions.call(self, node, is_statement)

    def find_module(self, qualified_name: str) -> nodes.Module | None:
        """The file that defines a class."""
        return None

    def choices_of(self, reference: Reference) -> Sequence[str] | None:
        """All that a reference can be, if that is known."""
        return None

    def atom(self, atom: Atom) -> Condition:
        """A test of a reference, in the platform's own terms."""
        return atom

    def is_plain(self, value: Object) -> bool:
        """Whether the object's text is all that a step needs of it."""
        return False

    def is_shared(self, script: Script) -> bool:
        """Whether code out of sight may read the script's variables."""
        return False

    # Code

    def new_frame(self, this: Owner, closure: Closure | None = None) -> Frame:
        return Frame(this, Scope(closure.scope if closure else None), self.cell(None, "return"), closure)

    def span(self, node: nodes.Node) -> Span:
        return tuple.__new__(Span, (self.frame.module.source, node.start, node.end))  # the hottest line there is

    def produce(self, node: nodes.Node) -> Value:
        """The value of an expression that is only passed along."""
        self.work -= 1
        if self.work <= 0:
            return self.exhausted(self.span(node))
        return expressions.BY_TYPE.get(type(node), statements.as_expression)(self, node)

    def evaluate(self, node: nodes.Node) -> Value:
        """The value of an expression that something makes use of."""
        value = self.produce(node)
        self.use(value)
        return value

    def use(self, value: Value) -> None:
        """Notes that what a step returned has not been dropped."""
        if type(value) is Either:
            self.work -= 1
            self.use(value.then)
            self.use(value.otherwise)
        elif type(value) is Symbolic:
            self._use_reference(value.reference)
        elif type(value) is Truth and self.names:
            topics = topics_of(value.condition)
            self.work -= len(topics) >> 1
            for topic in topics:
                if type(topic) is Reference:
                    self._use_reference(topic)

    def _use_reference(self, reference: Reference) -> None:
        if reference.kind is Kind.RUNTIME and (capture := self.names.get(reference.name)):
            capture.read = True

    def test(self, node: nodes.Node) -> Condition:
        return self.tested(self.evaluate(node), self.span(node), node)

    def tested(self, value: Value, span: Span, node: nodes.Node | None = None) -> Condition:
        """The value's truth, which decides something."""
        outcome = comparisons.truth(self, value, span)
        if not (isinstance(node, nodes.Unary | nodes.Binary) and node.operator in ("!", "&&", "||")):
            self.observations.tests.append(Test(comparisons.operand(value, span), outcome, self.facts.route))
        return outcome

    def run_script(self, script: Script) -> Value:
        classes.initialise_fields(self, script)
        outer, self.frame = self.frame, self.new_frame(script)
        try:
            return statements.run_script(self, script.module)
        finally:
            self.frame = outer

    def run_closure(self, closure: Closure, arguments: list[Value], span: Span) -> Value:
        return calls.run_closure(self, closure, arguments, span)

    def dispatch(self, owner: Owner, call: Call) -> Value:
        """Runs the method that fits the arguments. MISSING if none does."""
        return calls.dispatch(self, owner, call)

    def invoke(self, receiver: Value, call: Call) -> Value:
        return members.invoke(self, receiver, call)

    def find_type(self, name: str, module: nodes.Module) -> Owner | None:
        return classes.find_type(self, name, module)

    def is_callable(self, value: Value) -> bool:
        return any(isinstance(leaf, Object | Unknown) for leaf in leaves(value))

    def escape(self, call: Call, reason: str) -> Value:
        """A call of code that is out of sight."""
        return calls.escape(self, call, reason)

    # Variables

    def read(self, cell: Cell) -> Value:
        self.note_read(cell)
        value: Value = self.facts.narrow(cell.value)
        if type(value) is Unknown and value.need:
            self.needs.add(value.need)
        elif type(value) is Either:
            self.charged(value)
            self.needs.update(leaf.need for leaf in leaves(value) if type(leaf) is Unknown and leaf.need)
        return value

    def store(self, cell: Cell, value: Value, span: Span) -> None:
        if cell.type:
            value = coerced(self, value, cell.type, span)
        value = pinned(self, value, cell.name, span)
        if self.granted:
            follow(self, cell, value, span)
        self.write(cell, value)
        cell.stored_at = self.clock

    def merged(self, cell: Cell, condition: Condition, then: Value, otherwise: Value, span: Span) -> Value:
        """A variable that can be followed at run time is, rather than lose its value."""
        value = choose(condition, then, otherwise, span)
        is_lost = isinstance(value, Unknown) or getattr(value, "cases", 0) + getattr(value, "weight", 0) > MOST_CASES
        if condition in self.unasked or (cell.kept_as and (is_lost or condition in self.wishes)):
            followed = one_of(self, cell, [then, otherwise], span)
            return value if isinstance(followed, Unknown) and not followed.need else followed
        return value

    def declare(self, name: str, value: Value, span: Span, kind: str | None = None) -> Cell:
        cell = self.frame.scope.cells[name] = self.cell(None, name, span)
        cell.declared_at = span.start
        cell.type = None if kind in ("def", "Object") else kind
        self.store(cell, value, span)
        return cell

    def filled(self, value: Value, default: Thunk, span: Span) -> Value:
        """The value, with the default wherever it has not been assigned."""
        if value is MISSING:
            return default()
        return replaced(value, lambda leaf: default() if leaf is MISSING else leaf, span)

    def is_null(self, value: Value, span: Span) -> Condition:
        return comparisons.equal(self, value, None, span)

    def is_running(self) -> Condition:
        return holds(self.frame.exit.value, lambda leaf: constant(leaf is None))

    def forget(self, cells: Iterable[Cell], span: Span) -> None:
        """Code out of sight may have changed these, and all that can be reached from them."""
        doubt = Unknown(span, "code that is out of sight may have changed it", inert=False)
        pending, seen = list(cells), set()
        while pending:
            cell = pending.pop()
            if cell in seen:
                continue
            seen.add(cell)
            self.work -= 1
            old = cell.value
            held = [entry.value for entry in old.all()] if isinstance(old, Contents) else [old]
            for value in held:
                self.use(value)
                pending += [leaf.cell for leaf in leaves(value) if isinstance(leaf, Collection)]
            if isinstance(old, Contents):
                self.write(cell, doubted([old], doubt))
            elif not isinstance(old, Callable | Script):
                self.write(cell, doubt)
