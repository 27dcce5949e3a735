"""Compares what the Jenkins reader makes of a program with what real Groovy does when it runs it."""

import json
import re
import subprocess
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path

from cilint.ir import steps as ir
from cilint.ir.conditions import Constant
from cilint.ir.references import Kind, Reference
from cilint.ir.scenario import Scenario, lookup
from cilint.ir.source import Source
from cilint.ir.text import Choice, Literal
from cilint.jenkins.reader import read
from cilint.project.project import Project
from tests.support.engines import java_environment, program

PARAMETERS = (
    "properties([parameters([booleanParam(name: 'A'), booleanParam(name: 'B'), string(name: 'S'),"
    " choice(name: 'C', choices: ['x', 'y', 'x,z'])])])\n"
)
SCENARIOS = [
    {"params": {"A": a, "B": b, "C": c, "S": s}, "failing": failing}
    for (a, b), (c, s), failing in product(
        product((True, False), repeat=2), (("x", ""), ("y", "x"), ("x,z", "Ab-c x y")), (-1, 0, 1, 3)
    )
]
UNKNOWN = "\0"


def run_in_groovy(programs, scenarios):
    """For each program, None if it does not compile, or else its trace in each scenario."""
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "request.json")
        request.write_text(json.dumps({"programs": programs, "scenarios": scenarios}))
        command = [program("groovy"), Path(__file__).with_name("run_programs.groovy"), request]
        environment = java_environment() | {"JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx400m"}
        return json.loads(
            subprocess.run(
                command, env=environment, capture_output=True, check=True, timeout=300 + len(programs)
            ).stdout
        )


def read_text(text, root=Path("/nonexistent")):
    return read(Source(root / "Jenkinsfile", text), Project(root))


class _UnknownError(Exception):
    pass


class _FailedError(Exception):
    pass


class _BreakError(Exception):
    pass


class _Run:
    """Follows the IR in one scenario."""

    def __init__(self, scenario):
        spelt = {
            name: str(value).lower() if isinstance(value, bool) else value for name, value in scenario["params"].items()
        }
        self.values = {Reference(Kind.PARAMETER, name): value for name, value in spelt.items()}
        self.failing = scenario["failing"]
        self.commands = 0
        self.trace = []

    def holds(self, condition):
        answer = Scenario(self.values).reduce(condition)
        return answer.value if isinstance(answer, Constant) else None

    def text(self, text):
        return "".join(map(self.piece, text.pieces))

    def piece(self, piece):
        if isinstance(piece, Literal):
            return piece.text
        if isinstance(piece, Choice):
            answer = self.holds(piece.condition)
            return UNKNOWN if answer is None else self.text(piece.then if answer else piece.otherwise)
        value = lookup(piece.reference, self.values)
        return value if isinstance(value, str) else UNKNOWN

    def keep(self, name, value):
        self.values.pop(Reference(Kind.RUNTIME, name), None)
        if UNKNOWN not in value:
            self.values[Reference(Kind.RUNTIME, name)] = value

    def shell(self, step):
        self.trace.append("sh " + self.text(step.items[0]))
        fails = self.commands == self.failing
        self.commands += 1
        if step.capture and step.capture.status:
            self.keep(step.capture.name, "2" if fails else "0")
        elif fails:
            raise _FailedError
        elif step.capture:
            self.keep(step.capture.name, f"out{self.commands}\n")

    def attempt(self, step):
        try:
            try:
                self.run(step.body)
            except _FailedError:
                if not step.handlers:
                    raise
                self.run(step.handlers[0].body)
        except (_FailedError, _BreakError):
            self.run(step.always)
            raise
        self.run(step.always)

    def loop(self, step):
        words = self.text(step.items) if step.items else UNKNOWN
        if UNKNOWN in words:
            raise _UnknownError
        with suppress(_BreakError):
            for word in words.split():
                self.keep(step.variable, word)
                self.run(step.body)

    def retry(self, step):
        for _ in range(step.attempts - 1):
            with suppress(_FailedError):
                return self.run(step.body)
        return self.run(step.body)

    def run(self, steps):
        for step in steps:
            match step:
                case ir.Shell():
                    self.shell(step)
                case ir.Echo():
                    self.trace.append("echo " + self.text(step.message))
                case ir.Assign():
                    self.keep(step.name, self.text(step.value))
                case ir.Call():
                    self.run(step.body)
                case ir.Try():
                    self.attempt(step)
                case ir.Loop():
                    self.loop(step)
                case ir.Leave(keyword="break"):
                    raise _BreakError
                case ir.Retry():
                    self.retry(step)
                case ir.Tolerate():
                    with suppress(_FailedError):
                        self.run(step.body)
                case ir.Fail():
                    raise _FailedError
                case ir.Branch() if (answer := self.holds(step.condition)) is not None:
                    self.run(step.body if answer else step.otherwise)
                case _:
                    raise _UnknownError


def predicted(flow, scenario):
    """The trace, as far as the IR tells it. It ends in `passed` or `failed` if that is all the way."""
    run = _Run(scenario)
    try:
        run.run(flow)
    except _UnknownError:
        return run.trace
    except _FailedError:
        return [*run.trace, "failed"]
    return [*run.trace, "passed"]


def is_complete(trace):
    return trace[-1:] in (["passed"], ["failed"]) and not any(
        UNKNOWN in line.removeprefix("echo caught \0") for line in trace
    )


def agrees(prediction, real):
    """Whether all that is predicted is true. After an error of Groovy's own, such as a null receiver, anything is."""
    if real[-1] == "crashed" or any(re.match("echo caught class (?!java.io)", line) for line in real):
        return True
    patterns = (".*".join(map(re.escape, line.split(UNKNOWN))) for line in prediction)
    return len(prediction) <= len(real) and all(
        re.fullmatch(p, line, re.S) for p, line in zip(patterns, real, strict=False)
    )


def compare(real_traces):
    """The disagreements, and how many runs were predicted completely out of how many that Groovy finished."""
    wrong, complete, finished = [], 0, 0
    for text, traces in real_traces.items():
        flow = read_text(PARAMETERS + text).flow
        for scenario, real in zip(SCENARIOS, traces or (), strict=False):
            prediction = predicted(flow, scenario)
            if not agrees(prediction, real):
                wrong.append((text, scenario, prediction, real))
                break
            finished += real[-1] != "crashed"
            complete += real[-1] != "crashed" and is_complete(prediction)
    return wrong, complete, finished
