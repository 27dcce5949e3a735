"""Runs scripts in real shells as each platform starts them, and generates scripts to run."""

import os
import shlex
import subprocess
from typing import NamedTuple

from cilint.shell.fates import Cause
from cilint.shell.script import parse
from cilint.shell.status import Start, follow
from tests.support.engines import program

# `make N` notes that it ran, and fails if it is the one chosen to.
STUB = '#!/bin/sh\necho "$1" >> "$RAN"\n[ "$1" != "$FAIL" ]\n'


class Wrapper(NamedTuple):
    name: str
    shell: str
    options: str
    start: Start
    evaluates: bool = False  # as GitLab's runner does, in a subshell


WRAPPERS = (
    Wrapper("jenkins-dash", "dash", "-xe", Start(True, False, False)),
    Wrapper("jenkins-bash", "bash", "-xe", Start(True, False, True)),
    Wrapper("jenkins-shebang", "bash", "--", Start(False, False, True)),
    Wrapper("gitlab-bash", "bash", "--", Start(True, True, True), evaluates=True),
    Wrapper("gitlab-dash", "dash", "--", Start(True, False, False), evaluates=True),
)


def run(folder, command, text, fail=""):
    """The exit status, and the arguments of each `make` that ran."""
    if not (folder / "make").exists():
        (folder / "make").write_text(STUB)
        (folder / "make").chmod(0o755)
    script, ran = folder / ("script.ps1" if "pwsh" in command[:1] else "script"), folder / "ran"
    script.write_text(text)
    script.chmod(0o755)
    ran.write_text("")
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "RAN": str(ran), "FAIL": fail}
    words = [program(command[0]), *command[1:]] if command else []
    done = subprocess.run([*words, script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, ran.read_text().split()


def run_wrapped(folder, wrapper, text, fail=""):
    if wrapper.evaluates:
        options = "if set -o | grep -q pipefail; then set -o pipefail; fi; set -o errexit"
        text = f"{options}\n(eval {shlex.quote(text)}) < /dev/null\nexit 0\n"
    return run(folder, [wrapper.shell, wrapper.options], text, fail)


def run_step(folder, text, fail=""):
    """As Jenkins runs the text of an `sh` step on Debian."""
    return run(folder, [] if text.startswith("#!") else ["dash", "-xe"], text, fail)


class Generator:
    def __init__(self, random, bash):
        self.random, self.bash = random, bash
        self.count = 0
        self.functions = []

    def script(self):
        body = self.body(2)
        return "".join(self.functions) + body + "\n"

    def body(self, depth):
        return self.random.choice(["; ", "\n"]).join(self.statement(depth) for _ in range(self.random.randint(1, 3)))

    def work(self):
        self.count += 1
        return f"make w{self.count}"

    def statement(self, depth):
        choice = self.random.random()
        if choice < 0.12:
            return self.random.choice(["set +e", "set -e", *["set -o pipefail", "set +o pipefail"] * self.bash])
        if choice < 0.16:
            return f"{self.work()} & wait"
        text = self.pipe(depth)
        for _ in range(self.random.choice([0, 0, 0, 1, 1, 2])):
            handler = self.random.choice(["true", "echo no", "exit 1", "{ echo no; exit $?; }", "{ echo no; exit 3; }"])
            text += f" && {self.pipe(depth)}" if self.random.random() < 0.6 else f" || {handler}"
        return text

    def pipe(self, depth):
        return self.command(depth) + self.random.choice(["", "", "", " | cat", " 2>&1 | tee log | cat"])

    def command(self, depth):
        if not depth or self.random.random() < 0.5:
            return self.work() if self.random.random() < 0.85 else "echo hello"
        form = self.random.choice(
            [
                *("{ %s; }", "( %s )", "if true; then %s; fi", "for i in 1 2; do %s; done", "case a in a) %s;; esac"),
                *("x=$( %s )", 'export x="$( %s )"', 'echo "$( %s )"', "function"),
            ]
        )
        body = self.body(depth - 1)
        if form != "function":
            return form % body
        self.functions.append(f"f{len(self.functions)}() {{ {body}; }}\n")
        return f"f{len(self.functions) - 1}"


def compare(folder, wrapper, text):
    """For each command that the analysis is sure of: its name, and whether the real shell agrees."""
    script = parse(text)
    assert script.readable, text
    for ran in follow(script, wrapper.start):
        if ran.words[:1] != ("make",) or ran.fate.cause in (Cause.KEPT, Cause.ASKED):
            continue
        name = ran.words[1]
        status, names = run_wrapped(folder, wrapper, text, name)
        # A command that fails in every pass of a loop fails in the last too; the analysis speaks of an early one.
        if names.count(name) == 1:
            yield name, (status == 0) == ran.fate.is_lost, ran.fate
