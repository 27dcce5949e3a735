import csv
from pathlib import Path

import pytest

from cilint.groovy.parser import parse
from cilint.ir.source import Source
from cilint.jenkins.declarative.reading import read_declarative
from tests.support import engines

STEPS = "steps { echo 'x' }"
AXES = "axes { axis { name 'A'; values 'x', 'y' } }"
CELL = f"stages {{ stage('in') {{ {STEPS} }} }}"


def pipeline(top="", agent="agent any", stage=STEPS):
    return f"pipeline {{\n{agent}\n{top}\nstages {{\nstage('s') {{\n{stage}\n}}\n}}\n}}\n"


def top(text):
    return pipeline(top=text)


def agent(text):
    return pipeline(agent=f"agent {text}")


def stage(text):
    return pipeline(stage=text)


def steps(text):
    return stage(f"steps {{ {text} }}")


def when(text):
    return stage(f"when {{ {text} }}\n{STEPS}")


def axis(text):
    return stage(f"matrix {{ axes {{ axis {{ {text} }} }}; {CELL} }}")


def problems(text):
    module = parse(Source(Path("Jenkinsfile"), text))
    assert not module.errors
    return read_declarative(module).problems


@pytest.mark.parametrize(
    ("text", "at", "says"),
    [
        (pipeline(agent=""), "pipeline", "needs the section `agent`"),
        (f"node {{ {pipeline()} }}", "pipeline", "top of the file"),
        (top("agent none"), "agent", "twice"),
        (top("def x = 1"), "def x = 1", "holds only sections"),
        (top("postBuild { }"), "postBuild", "Use `post`"),
        (top("options { }"), "options", "empty"),
        (top("options { retry(2); retry(3) }"), "retry", "twice"),
        (top("options { dir('x') }"), "dir", "cannot be an option"),
        (top("options { node('x') }"), "node", "not allowed"),
        (top("options { cron('H * * * *') }"), "cron", "`triggers` section"),
        (top("options { pipelineTriggers([]) }"), "pipelineTriggers", "`triggers` section"),
        (top("options { timestamps { } }"), "timestamps", "cannot have a block"),
        (top("options { timeout(5, 'HOURS') }"), "timeout", "a name on each"),
        (top("options { disableResume(true) }"), "disableResume", "no arguments"),
        (top("options { preserveStashes(buildCount: 51) }"), "51", "from 1 to 50"),
        (top("triggers { pollSCM() }"), "pollSCM", "needs the argument"),
        (top("parameters { string('A', description: 'b') }"), "string", "mixes"),
        (top("parameters { choice(name: 'A', choices: ['a'].join(',')) }"), "join", "on an object"),
        (top("parameters { choice(name: 'A', choices: ['a'], defaultValue: 'a') }"), "defaultValue", "no argument"),
        (top("environment { A = 'a'; A = 'b' }"), "A", "twice"),
        (top("environment { $A = 'a' }"), "$A", "cannot name a variable"),
        (top("environment { A = 'a' + b() }"), "'a' + b()", "joined by `+`"),
        (top("environment { if (a) { A = 'a' } }"), "if (a) { A = 'a' }", "only assignments"),
        (top("tools { jdk '17', '21' }"), "jdk", "one value"),
        (top("libraries { library 'x' }"), "library", "lib('name')"),
        (top("post { sh 'x' }"), "sh", "inside a condition"),
        (top("post { always { } }"), "always", "empty"),
        (agent("'gpu'"), "agent", "`any`, `none` or a block"),
        (agent("{ any }"), "any", "no braces"),
        (agent("{ label 'a'; docker 'b' }"), "docker", "one type"),
        (agent("{ docker { args '-v' } }"), "docker", "needs `image`"),
        (agent("{ docker { image 'a'; gpus 2 } }"), "gpus", "no setting"),
        (agent("{ docker { image 'a'; args = '-v' } }"), "args = '-v'", "no `=`"),
        (pipeline().replace("'s'", '"s ${x}"'), '"s ${x}"', "plain string"),
        (pipeline().replace("stages {", "stages { for (x in y) { }"), "for (x in y) { }", "holds only"),
        (stage("sh 'x'"), "sh", "Steps go in"),
        (stage("agent any"), "stage", "needs one of"),
        (stage(f"{STEPS}; {CELL}"), "stages", "only one of"),
        (stage(f"options {{ quietPeriod 1 }}; {STEPS}"), "quietPeriod", "whole pipeline"),
        (stage(f"input {{ ok 'Go' }}; {STEPS}"), "input", "`message`"),
        (stage(f"agent any; matrix {{ {AXES}; {CELL} }}"), "agent", "Move it inside"),
        (stage(f"parallel {{ stage('p') {{ matrix {{ {AXES}; {CELL} }} }} }}"), "matrix", "nested"),
        (stage(f"matrix {{ {CELL} }}"), "matrix", "`axes`"),
        (axis("name 'A'; values 'x', 'x'"), "'x'", "twice"),
        (axis("name 'A'; values chips"), "chips", "literal"),
        (axis("name 'A-B'; values 'x'"), "'A-B'", "cannot name"),
        (steps("if (a) { echo 'x' }"), "if (a) { echo 'x' }", "`script { }`"),
        (steps("dir('d') { docker.build('x') }"), "build", "on an object"),
        (steps("echo 'x'; parallel a: { echo 'x' }"), "parallel", "only step"),
        (steps("parallel branches"), "parallel", "in place"),
        (steps("script 'x'"), "script", "needs a block"),
        (steps("writeFile file: 'x'"), "writeFile", "`text`"),
        (steps("sleep time: 9223372036854775808"), "9223372036854775808", "64 bits"),
        (when("beforeAgent true"), "when", "no condition"),
        (when("not { tag 'a'; tag 'b' }"), "not", "one condition"),
        (when("allOf { beforeAgent true; tag 'a' }"), "beforeAgent", "directly in `when`"),
        (when("fileExists 'x'"), "fileExists", "not a condition"),
        (when("changelog '(a'"), "'(a'", "regular expression"),
        (when("changelog '{a}'"), "'{a}'", "backslash"),
    ],
)
def test_refused(text, at, says):
    (problem,) = problems(text)
    assert problem.rule.startswith("invalid-")
    assert problem.span.text == at
    assert says in problem.message


@pytest.mark.parametrize(
    "text",
    [
        f"try {{ {pipeline()} }} finally {{ }}",
        f"def call() {{ if (a) {{ {pipeline()} }} }}",
        "pipeline('job') { anything 1 }",
        top("environment { def A = 'a'; B = -1; C = a.b(); D = 'a' + \"${b}\"; E = credentials(\"${x}\") }"),
        top("options { reservePool('a', 2); lock('x'); withCredentials([]); skipDefaultCheckout true }"),
        top("parameters { choice(name: 'A', choices: chips()); password(name: 'B', defaultValue: '') }"),
        agent("{ slurm { partition 'gpu'; nodes 2 } }"),
        agent("{ dockerfile true }"),
        agent("{ label pool('gpu') }"),
        steps("step([$class: 'Mailer']); checkout scm; tool name: 'a'; custom 1, 2, a: 3"),
        steps("parallel a: { echo 'x' }, failFast: true"),
        when("changelog '\\\\p{Alpha}{2}[{]a*+'; onHoliday()"),
        "def zip(a, b) { }\n" + steps("zip 1, 2"),
    ],
)
def test_accepted(text):
    assert problems(text) == []


@pytest.mark.parametrize(
    ("make", "wrong", "right"),
    [
        (top, "enviroment { A = 'a' }", "environment { A = 'a' }"),
        (top, "environment { env.A = params.B }", 'environment { A = "${params.B}" }'),
        (top, "environment { A = ${B} }", 'environment { A = "${B}" }'),
        (top, "post { sucess { echo 'x' } }", "post { success { echo 'x' } }"),
        (top, "options { timeout(time: '05', unit: 'minutes') }", "options { timeout(time: 5, unit: 'MINUTES') }"),
        (
            top,
            "options { buildDiscarder logRotator(numToKeepStr: 5) }",
            "options { buildDiscarder logRotator(numToKeepStr: '5') }",
        ),
        (top, "options { timestamp() }", "options { timestamps() }"),
        (steps, "sh 'x', label: 'y'", "sh script: 'x', label: 'y'"),
        (steps, "withEnv('A=1') { echo 'x' }", "withEnv(['A=1']) { echo 'x' }"),
        (when, "params.A == 'a'; beforeAgent 'true'", "expression { params.A == 'a' }; beforeAgent true"),
    ],
)
def test_fixes(make, wrong, right):
    text = make(wrong)
    while found := problems(text):
        for span, replacement in reversed(found[0].fix.edits):
            text = text[: span.start] + replacement + text[span.end :]
    assert text == make(right)


def test_every_problem_in_one_run():
    text = pipeline("tools { }", "agent gpu", "when { }\nsteps { def x = 1 }")
    assert sorted(problem.span.line for problem in problems(text)) == [2, 3, 6, 7]


@pytest.mark.parametrize("text", [pipeline(stage="steps { echo 'x'") + "\n", pipeline(stage="steps { echo 1 +* 2 }")])
def test_a_syntax_error_is_not_reported_again(text):
    module = parse(Source(Path("Jenkinsfile"), text))
    assert module.errors
    assert read_declarative(module).problems == []


def test_agrees_with_the_plugins_own_suite():
    suite = engines.shared("conformance")
    with (suite / "cases.tsv").open() as index:
        rows = [
            row for row in csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE) if row["platform"] == "jenkins"
        ]
    wrong = []
    for row in rows:
        module = parse(Source(suite / row["path"], (suite / row["path"]).read_text()))
        refused = module.errors or any(each.rule.startswith("invalid-") for each in read_declarative(module).problems)
        if bool(refused) != (row["verdict"] == "invalid"):
            wrong.append(row["path"])
    assert rows
    assert not wrong
