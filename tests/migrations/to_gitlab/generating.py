"""Seeded Scripted pipelines that nest every kind of block, within a machine and across machines."""

import random

from tests.support.traces import Scenario

SCENARIOS = [Scenario(), Scenario(parameters={"FULL": "true", "MODE": "slow"}, branch="dev")]
_TESTS = ("params.FULL", "!params.FULL", "params.MODE == 'slow'", "env.BRANCH_NAME == 'main'")
_SCRIPTS = (
    "{0}",
    "{0}",
    "{0} && probe ok",
    "{0} | cat",
    "mkdir -p sub; cd sub; {0}",
    "export X_LOCAL=1; {0}",
    "set +e; {0}; exit 0",
    "#!/bin/bash\\n{0}\\nprobe after",
)


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def number(self):
        self.count += 1
        return self.count

    def command(self):
        return self.random.choice(_SCRIPTS).format(f"make t{self.number()}")

    def sequence(self, make, depth):
        return "\n".join(make(depth) for _ in range(self.random.randint(1, 2)))

    def control(self, body):
        """The blocks that mean the same around steps and around machines."""
        test, error = self.random.choice(_TESTS), f"e{self.number()}"
        return [
            lambda: f"if ({test}) {{\n{body()}\n}}",
            lambda: f"if ({test}) {{\n{body()}\n}} else {{\n{body()}\n}}",
            lambda: f"try {{\n{body()}\n}} catch ({error}) {{\n{body()}\n}}",
            lambda: f"try {{\n{body()}\n}} catch ({error}) {{\n{body()}\nthrow {error}\n}}",
            lambda: f"try {{\n{body()}\n}} finally {{\n{body()}\n}}",
            lambda: f"catchError {{\n{body()}\n}}",
            lambda: f"warnError('flaky') {{\n{body()}\n}}",
            lambda: f"withEnv(['X_SCOPE=v{self.number()}']) {{\n{body()}\n}}",
        ]

    def step(self, depth):
        def body():
            return self.sequence(self.step, depth - 1)

        def tested():
            name = f"rc{self.number()}"
            return f"def {name} = sh(script: '{self.command()}', returnStatus: true)\nif ({name} != 0) {{\n{body()}\n}}"

        if depth == 0 or self.random.random() < 0.25:
            assigns = self.random.random() < 0.2
            return f"env.X_SET = 'v{self.number()}'\n" * assigns + f"sh '{self.command()}'"
        blocks = [
            *self.control(body),
            tested,
            lambda: f"dir('d{self.number()}') {{\n{body()}\n}}",
            lambda: f"retry(2) {{\n{body()}\n}}",
            lambda: f"timeout(5) {{\n{body()}\n}}",
        ]
        return self.random.choice(blocks)()

    def machines(self, depth):
        if depth == 0 or self.random.random() < 0.3:
            label = self.random.choice(("cpu", "gpu && linux", "a100 || h100"))
            return f"stage('S{self.number()}') {{\nnode('{label}') {{\n{self.sequence(self.step, 2)}\n}}\n}}"
        return self.random.choice(self.control(lambda: self.sequence(self.machines, depth - 1)))()


def generate(seed):
    generator = _Generator(seed)
    return (
        "properties([parameters([booleanParam(name: 'FULL', defaultValue: false),\n"
        "                        choice(name: 'MODE', choices: ['fast', 'slow'])])])\n"
        + generator.sequence(generator.machines, seed % 3)
    )
