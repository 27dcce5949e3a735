"""Plans of generated Jenkinsfiles against what real Groovy does with them."""

import os
import random
from itertools import count

import pytest

from cilint.analysis.circumstances import Choices
from cilint.analysis.plan import Runs, make_plan
from cilint.engine.reading import load
from tests.support.traces import Scenario, run_jenkins

PIPELINES = int(os.environ.get("CILINT_PIPELINES", "15"))
MODES = ("quick", "full", "Tune")
HELPERS = """
def card(chip) { return params.BIG ? "${chip} && x8" : chip }
def wanted(mode) {
    if (params.MODE == 'full') { return true }
    return params.MODE == mode
}
def build(target, flags = '-j2') { sh "make ${flags} ${target}" }
def onCard(chip, Closure work) { node(card(chip)) { work() } }
"""
EXPRESSIONS = (
    *("params.BIG", "!params.FAST", "params.FAST == false", "env.BIG == 'true'", "env.FAST", "params.BIG == 'true'"),
    *("params.MODE == 'quick'", "params.MODE.toLowerCase() == 'tune'", "params.MODE in ['full', 'Tune']"),
    *("wanted('Tune')", "params.NOTE", "params.NOTE.startsWith('r')", "params.NOTE ==~ /re.*/", "env.CHANGE_ID"),
    *("env.BRANCH_NAME == 'main'", "env.TAG_NAME != null"),
)
CONDITIONS = (
    *("branch 'main'", "branch 'release/*'", "buildingTag()", "tag 'v*'", "changeRequest()", "changeset 'src/**'"),
    *(
        "triggeredBy 'TimerTrigger'",
        "environment name: 'MODE', value: 'full'",
        "equals expected: true, actual: params.FAST",
    ),
)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count()

    def some(self, make, most=3):
        return "\n".join(make() for _ in range(self.random.randint(1, most)))

    def expression(self, depth=2):
        if not depth or self.random.random() < 0.5:
            return self.random.choice(EXPRESSIONS)
        form = self.random.choice(("({} && {})", "({} || {})", "!({} || {})"))
        return form.format(self.expression(depth - 1), self.expression(depth - 1))

    def condition(self, depth=1):
        kind = self.random.choice(("expression", "plain", "anyOf", "allOf", "not")[: 5 if depth else 2])
        if kind in ("expression", "plain"):
            return self.random.choice(CONDITIONS) if kind == "plain" else f"expression {{ {self.expression()} }}"
        return f"{kind} {{\n{self.some(lambda: self.condition(depth - 1), 1 if kind == 'not' else 2)}\n}}"

    def statement(self, depth=2):
        target = f"t{next(self.numbers)}"
        match self.random.randrange(7 if depth else 4):
            case 0 | 1:
                return f'sh "make {target} ${{params.MODE}}"'
            case 2:
                return f"build('{target}')"
            case 3:
                return f"build('{target}', {self.expression(1)} ? '-j8' : '-j1')"
            case 4:
                return f"['a', 'b'].each {{ build('{target}' + it) }}"
        return f"if ({self.expression()}) {{\n{self.statement(depth - 1)}\n}} else {{\n{self.statement(depth - 1)}\n}}"

    def stage(self, depth=2, may_fork=True):
        head = f"stage('s{next(self.numbers)}') {{\n"
        if self.random.random() < 0.6:
            head += f"when {{\n{self.condition()}\n}}\n"
        kind = self.random.choice(
            ("steps", "steps", "stages", "parallel", "matrix")[: (5 if may_fork else 3) if depth else 2]
        )
        if kind == "steps":
            agent = self.random.choice(("", "agent { label 'cpu' }", "agent { label card('gfx90a') }"))
            return f"{head}{agent}\nsteps {{ script {{\n{self.some(self.statement)}\n}} }}\n}}"
        inner = self.some(lambda: self.stage(depth - 1, may_fork and kind == "stages"), 2)
        if kind != "matrix":
            return f"{head}{kind} {{\n{inner}\n}}\n}}"
        axes = "axes { axis { name 'CHIP'; values 'a100', 'h100' } }"
        when = f"when {{ expression {{ env.CHIP == 'a100' || {self.expression(1)} }} }}"
        return f'{head}matrix {{\n{axes}\nagent {{ label "gpu && ${{CHIP}}" }}\n{when}\nstages {{\n{inner}\n}}\n}}\n}}'

    def scripted_stage(self):
        stage = f"stage('s{next(self.numbers)}') {{ onCard('mi300') {{\n{self.some(self.statement)}\n}} }}"
        return f"if ({self.expression()}) {{\n{stage}\n}}" if self.random.random() < 0.6 else stage

    def pipeline(self):
        parameters = [
            "booleanParam(name: 'BIG', defaultValue: false)",
            "booleanParam(name: 'FAST', defaultValue: true)",
            f"choice(name: 'MODE', choices: {list(MODES)})",
            "string(name: 'NOTE', defaultValue: '')",
        ]
        if self.random.random() < 0.3:
            return (
                f"{HELPERS}properties([parameters([{', '.join(parameters)}])])\n{self.some(self.scripted_stage, 4)}\n"
            )
        block = "\n".join(parameters)
        stages = f"stages {{\n{self.some(self.stage, 4)}\n}}"
        return f"{HELPERS}pipeline {{\nagent {{ label 'any' }}\nparameters {{\n{block}\n}}\n{stages}\n}}\n"

    def scenario(self):
        choice = self.random.choice
        values = {
            "BIG": choice(("true", "false")),
            "FAST": choice(("true", "false")),
            "MODE": choice(MODES),
            "NOTE": choice(("", "redo", "x")),
        }
        event = choice(("push", "push", "schedule", "merge_request_event"))
        return Scenario(
            parameters={name: value for name, value in values.items() if self.random.random() < 0.7},
            event=event,
            branch=choice(("main", "release/1", "topic")),
            tag=choice(("", "", "v1", "old")) if event == "push" else "",
            changed=(choice(("src/a/b.cu", "README.md")),),
        )


@pytest.mark.parametrize("seed", range(PIPELINES))
def test_plan_is_what_groovy_runs(seed, make_project):
    generator = Generator(seed)
    files = {"Jenkinsfile": generator.pipeline()}
    pipeline, project = load(make_project(files).root / "Jenkinsfile")
    assert not pipeline.problems
    for scenario in (generator.scenario() for _ in range(3)):
        is_request = scenario.event == "merge_request_event"
        branch = "" if scenario.tag else scenario.branch
        choices = Choices(
            tuple(scenario.parameters.items()),
            scenario.event,
            branch,
            scenario.tag,
            "7" * is_request,
            changed=scenario.changed,
        )
        jobs = make_plan(pipeline, project, choices).jobs
        assert not [job.reason for job in jobs if job.runs is Runs.MAYBE]
        planned = [(job.label, command) for job in jobs if job.runs is Runs.YES for command in job.commands]
        assert planned == [(call.label, call.command) for call in run_jenkins(files, scenario).calls], scenario
