"""A job's steps as a flat list of lines, each with the condition under which it is reached."""

from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields, is_dataclass
from enum import StrEnum
from typing import Any

from cilint.analysis.view import View, show, tidy_code
from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of, any_of, negate
from cilint.ir.labels import show_label
from cilint.ir.pipeline import Job
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.text import Literal, Piece, Text
from cilint.records import record
from cilint.spelling import in_largest_unit

END = "end"


class Aspect(StrEnum):
    RUNS = "runs"
    START = "start"
    PLACEMENT = "placement"
    ORDER = "order"
    ENVIRONMENT = "environment"
    COMMANDS = "commands"
    ARTIFACTS = "artifacts"
    FAILURE = "failure handling"
    SETTINGS = "settings"
    UNKNOWN = "not compared"


@record
class Line:
    aspect: Aspect
    verb: str  # such as `sh`, `timeout` or `image`; END closes a scope
    text: Text
    span: Span
    condition: Condition = TRUE
    step: ir.Step | None = None
    scopes: tuple["Line", ...] = ()  # the lines that open the scopes around it
    calls: tuple[ir.Call, ...] = ()  # the helpers that it was reached through, outermost first
    label: Condition | None = None  # if the text is a label expression

    @property
    def is_command(self) -> bool:
        return isinstance(self.step, ir.Shell)

    @property
    def shown(self) -> str:
        return f"{self.verb} {show(self.text)}".strip()


# Each kind of step: what it is about, its verb, and the field that is shown without its name.
_STEPS: dict[type[ir.Step], tuple[Aspect, str, str]] = {
    ir.Echo: (Aspect.COMMANDS, "echo", "message"),
    ir.Fail: (Aspect.FAILURE, "fail", "message"),
    ir.SetResult: (Aspect.FAILURE, "set result", "result"),
    ir.Leave: (Aspect.COMMANDS, "", "keyword"),
    ir.Action: (Aspect.COMMANDS, "", "name"),
    ir.Stash: (Aspect.ARTIFACTS, "stash", "name"),
    ir.Unstash: (Aspect.ARTIFACTS, "unstash", "name"),
    ir.Archive: (Aspect.ARTIFACTS, "archive", "paths"),
    ir.Report: (Aspect.ARTIFACTS, "report", "format"),
    ir.BuildImage: (Aspect.COMMANDS, "build image", "tag"),
    ir.Approval: (Aspect.START, "wait for approval", "message"),
    ir.Downstream: (Aspect.COMMANDS, "start pipeline", "target"),
    ir.Loop: (Aspect.COMMANDS, "repeat", "items"),
    ir.Retry: (Aspect.FAILURE, "retry", ""),
    ir.Timeout: (Aspect.FAILURE, "timeout", ""),
    ir.Tolerate: (Aspect.FAILURE, "tolerate failure", ""),
    ir.InDirectory: (Aspect.COMMANDS, "in folder", "path"),
    ir.WithEnvironment: (Aspect.ENVIRONMENT, "with", "variables"),
    ir.WithCredentials: (Aspect.ENVIRONMENT, "with credentials", "credentials"),
    ir.InContainer: (Aspect.PLACEMENT, "in container", "container"),
    ir.Locked: (Aspect.PLACEMENT, "lock", "resource"),
    ir.Wrapper: (Aspect.COMMANDS, "", "name"),
    ir.OnMachine: (Aspect.PLACEMENT, "on machine", "placements"),
}
_NOT_BEHAVIOUR = frozenset({"span", "body", "capture", "variable", "known", "written", "comment", "passed_on"})
_MERGED = ("settings", "arguments")  # mappings whose entries are shown as if they were fields


def value_text(view: View, value: Any, span: Span) -> Text:
    """Any value of the IR in a line, such as `ubuntu:24.04, arguments=--gpus all`."""
    return Text(_value_pieces(view, value, span, nested=False), value.span if isinstance(value, Text) else span)


def _value_pieces(view: View, value: Any, span: Span, nested: bool = True) -> Iterator[Piece]:
    if isinstance(value, Text):
        yield from view.text(value).pieces
    elif isinstance(value, Condition):
        yield Literal(show_label(value), span)
    elif isinstance(value, dict | list | tuple) or is_dataclass(value):
        entries = _entries(value)
        bracketed = nested and (len(entries) != 1 or bool(entries[0][0]))
        yield Literal("[" * bracketed, span)
        for index, (name, member) in enumerate(entries):
            yield Literal(", " * bool(index) + (f"{name}=" if name else ""), span)
            yield from _value_pieces(view, member, span, nested=bool(name) or isinstance(value, list | tuple))
        yield Literal("]" * bracketed, span)
    else:
        yield Literal(str(value).lower() if value is None or isinstance(value, bool) else str(value), span)


def _entries(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [("" if name.isdigit() else name, value[name]) for name in sorted(value)]
    return [("", member) for member in value] if isinstance(value, list | tuple) else _fields(value, "image")


def _fields(value: Any, main: str) -> list[tuple[str, Any]]:
    """Every field that differs from its default, so that one added to the IR cannot be left out of a comparison."""
    entries: list[tuple[str, Any]] = []
    for item in fields(value):
        member = getattr(value, item.name)
        if item.name in _NOT_BEHAVIOUR or member is None or member == {} or member == item.default is not MISSING:
            continue
        if item.name == main:
            entries.insert(0, ("", member))
        else:
            entries += _entries(member) if item.name in _MERGED and isinstance(member, dict) else [(item.name, member)]
    return entries


def duration(seconds: int) -> str:
    count, unit = in_largest_unit(seconds, ("h", "min", "s"))
    return f"{count} {unit}"


def outline(view: View, job: Job) -> list[Line]:
    """Helpers leave no line, and neither do the outermost environments, which are in the job's variables."""
    outliner = _Outliner(view, job)
    outliner.sequence(job.steps, TRUE, (), ())
    return outliner.lines


class _Outliner:
    def __init__(self, view: View, job: Job) -> None:
        self.view = view
        self.lines: list[Line] = []
        self.outermost: set[ir.Step] = set()
        steps = job.steps
        while len(steps) == 1 and isinstance(scope := steps[0], ir.Block) and not isinstance(scope, ir.Branch):
            self.outermost.add(scope)
            steps = scope.body

    def sequence(self, steps: ir.Steps, when: Condition, scopes: tuple[Line, ...], calls: tuple[ir.Call, ...]) -> None:
        for step in steps if when is not FALSE else ():
            if isinstance(step, ir.Call):
                self.sequence(step.body, when, scopes, (*calls, step))
            elif isinstance(step, ir.Branch):
                condition = self.view.condition(step.condition)
                self.sequence(step.body, all_of(when, condition), scopes, calls)
                self.sequence(step.otherwise, all_of(when, negate(condition)), scopes, calls)
            elif isinstance(step, ir.Stage):
                guards = (self.view.condition(guard.condition) for guard in step.guards)
                self.sequence(step.body, all_of(when, *guards), scopes, calls)
            else:
                for aspect, verb, text, body in self.parts(step):
                    span = text.span if isinstance(step, ir.Shell) else step.span
                    line = Line(aspect, verb, text, span, when, step, scopes, calls)
                    if body is None:
                        self.lines.append(line)
                    elif verb or text.pieces:
                        self.scope(line, body)
                    else:
                        self.sequence(body, when, scopes, calls)

    def scope(self, opening: Line, body: ir.Steps) -> None:
        start = len(self.lines)
        self.lines.append(opening)
        self.sequence(body, opening.condition, (*opening.scopes, opening), opening.calls)
        inner = dict.fromkeys(line.condition for line in self.lines[start + 1 :])
        matters_when_empty = isinstance(opening.step, ir.Wrapper | ir.Locked) or opening.verb == "catch"
        if opening.condition not in inner and not matters_when_empty:
            opening.condition = any_of(*inner)
        if opening.condition is FALSE:
            del self.lines[start:]
            return
        name = Text.of(opening.verb or show(opening.text).split(",")[0], opening.span)
        self.lines.append(Line(opening.aspect, END, name, opening.span, opening.condition, None, opening.scopes))

    def parts(self, step: ir.Step) -> Iterable[tuple[Aspect, str, Text, ir.Steps | None]]:
        """The step's lines, each with the steps that it opens a scope for. A blank line opens none."""
        view, span = self.view, step.span
        blank = Text((), span)
        match step:
            case ir.Shell():
                return [(Aspect.COMMANDS, _shell_verb(step), view.text(item), None) for item in step.items]
            case ir.Unknown():
                return [
                    (Aspect.COMMANDS, "unknown", Text.hole(Reference(Kind.UNKNOWN, tidy_code(span.text)), span), None)
                ]
            case ir.Assign():
                name = step.name if step.environment else view.run_time_names.get(step.name, step.name)
                return [(Aspect.ENVIRONMENT, "set", value_text(view, {name: step.value}, span), None)]
            case ir.Parallel():
                return [(Aspect.ORDER, "in parallel", view.text(branch.name), (branch,)) for branch in step.branches]
            case ir.Try():
                caught = [("catch", Text.of(each.exception, span), each.body) for each in step.handlers]
                clauses = [("try", blank, step.body), *caught, ("finally", blank, step.always)]
                return [(Aspect.FAILURE, *clause) for clause in clauses]
            case ir.Post():
                hooks = [("afterwards", Text.of(hook.outcome, hook.span), hook.body) for hook in step.hooks]
                clauses = [("" if step in self.outermost else "try", blank, step.body), *hooks]
                return [(Aspect.FAILURE, *clause) for clause in clauses]
            case ir.WithEnvironment() if step in self.outermost:
                kept = {name: value for name, value in step.variables.items() if _extends_itself(name, value)}
                return [
                    (
                        Aspect.ENVIRONMENT,
                        "with" if kept else "",
                        value_text(view, kept, span) if kept else blank,
                        step.body,
                    )
                ]
        aspect, verb, main = _STEPS.get(type(step), (Aspect.COMMANDS, type(step).__name__.lower(), ""))
        entries = _fields(step, main)
        if isinstance(step, ir.Timeout) and step.seconds:
            entries[0] = ("", duration(step.seconds))
        if isinstance(step, ir.Retry) and step.attempts:
            entries[0] = ("", f"up to {step.attempts} attempts")
        if isinstance(step, ir.Action):  # `checkout scm` is the platform's own object, and no unknown
            entries = [
                ("", "scm") if isinstance(value, Text) and show(value) == "${scm}" else (name, value)
                for name, value in entries
            ]
        if (
            isinstance(step, ir.Timeout | ir.Retry)
            and (step.seconds if isinstance(step, ir.Timeout) else step.attempts) is None
        ):
            entries.insert(0, ("", Text.unknown(_heading(step))))
        pieces: list[Piece] = []
        for index, (name, member) in enumerate(entries):
            separator = "" if not index else " " if index == 1 and main == "name" and not verb else ", "
            pieces += [Literal(separator + (f"{name}=" if name else ""), span)]
            pieces += _value_pieces(view, member, span, nested=bool(name or index))
        return [(aspect, verb, Text(pieces, span), step.body if isinstance(step, ir.Block) else None)]


def _heading(step: ir.Block) -> Span:
    """The step without its body."""
    source, start, end = step.span
    brace = source.text.find("{", start, end)
    return Span(source, start, brace if brace > 0 else end)


def _extends_itself(name: str, value: Text) -> bool:
    return any(hole.reference.name == name for hole in value.holes())


def _shell_verb(step: ir.Shell) -> str:
    if step.capture:
        return f"{'status' if step.capture.status else 'output'} of {step.dialect}"
    return step.dialect
