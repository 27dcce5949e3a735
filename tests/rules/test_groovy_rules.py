"""The Jenkins rules that read syntax. In each case `«` marks where a finding must start, and ⏎ ends a line."""

import pytest

PARAMETER = "properties([parameters([string(name: %s'CHIP')])])⏎"
BRANCHES = "⏎parallel(a: { run1('a') }, b: { run1('b') })"
OUTPUT = "(script: 'git rev-parse HEAD', returnStdout: true)"


def stage(when):
    return f"pipeline {{ agent any; stages {{ stage('a') {{ when {{ {when} }}; steps {{ sh 'a' }} }} }} }}"


CASES = {
    "unused-helper": [
        "def «a() { b() }⏎def «b() { a() }⏎echo 'a()'",
        "def «a = { sh 'x' }⏎echo 'b'",
        'def a() { b() }⏎def b() {}⏎echo "${a()}"',
        "def a(x) {}⏎[1].each(this.&a)",
        "def getChip() { 'a' }⏎node(chip) {}",
        'def a() {}⏎"${env.TASK}"()',
        "def a() {}⏎runner.start(this)",
        "def a() {}⏎def call() {}⏎echo 'b'",
        "def a() {}⏎a(",
    ],
    "unused-argument": [
        "def a(«b, c) { echo 'b' }⏎a(1, 2)",
        "def a(«b) { [1].each { b -> echo b } }⏎a(1)",
        "def a(body) { body() }⏎a { }",
        "def a(b, c = b) { echo c }⏎a(1)",
        "def a(b) { echo 'c' }⏎[1].each(this.&a)",
    ],
    "unused-parameter": [
        PARAMETER % "«" + "// echo params.CHIP",
        PARAMETER % "" + 'node { sh "echo \\${CHIP}" }',
        PARAMETER % "" + "node { sh 'printenv | grep ^CH > settings' }",
        PARAMETER % "" + "node { bat 'echo %CHIP%' }",
        PARAMETER % "" + "node { sh 'docker run -e CHIP image' }",
        PARAMETER % "" + "node { sh 'git clone https://example.org/a && a/run.sh' }",
        PARAMETER % "" + 'echo "${params}"',
        "@Library('a') _⏎" + PARAMETER % "" + "deploy()",
    ],
    "commented-out-stage": [
        "node {⏎// Too slow for now.⏎// «stage('a') { sh 'a' }⏎⏎// stage('b') { sh 'b' }⏎}",
        "node {⏎/* «stage('a') {⏎  stage('b') { sh 'b' }⏎} */⏎sh 'c'⏎/* «stage('d') { sh 'd' } */⏎}",
        "parallel(⏎// «'mi 250': {⏎//   tune(1)⏎// },⏎b: { tune(2) })",
        "node {⏎// GPU memory usage is too high. Uncomment later.⏎// «stage('a') { sh 'a' }⏎}",
        "node {⏎// stage('a') {⏎sh 'a'⏎// }⏎}",
        "node {⏎// Uncomment this on release branches⏎// stage('a') { sh 'a' }⏎}",
        "// stage('a') { tune() }⏎def call() { sh 'a' }",
        "node { sh 'rm a/* // stage(\"b\") { c } */' }",
    ],
    "commented-out-step": [
        "node { stage('a') {⏎sh '''⏎make⏎# «ctest -j8⏎''' } }",
        "node { stage('a') {⏎sh '''⏎# run the tests with ctest -j8⏎make⏎''' } }",
        "def runTests() { sh 'ctest' }⏎node { stage('a') {⏎sh 'make'⏎// «runTests()⏎} }",
        "node { stage('a') {⏎// sh 'ctest || true'⏎} }",
    ],
    "parked-stage": [
        stage("allOf { branch 'a'; «expression { return false } }"),
        stage("not { «expression { true } }"),
        stage("«expression { 1 == 2 }"),
        stage("«equals expected: true, actual: false"),
        stage("anyOf { branch 'a'; expression { false } }"),
        stage("expression { if (env.A) { return true }; return false }"),
        "if (false) { echo 'debug' }",
    ],
    "undefined-helper": [
        "// Sweeps one chip.⏎// def sweep(a) { sh a }⏎node { «sweep 'a' }",
        "// def sweep = { sh 'a' }⏎node { «sweep() }",
        "node { «ehco 'a' }",
        "@Library('a') _⏎// def sweep() { sh 'a' }⏎sweep()",
        "// def sweep() { sh 'a' }⏎sweep = { sh 'b' }⏎sweep()",
        "def sweeps(a, b) { sh a + b }⏎sweeps(1, 2)⏎sweep(1, 2, 3)",
        "def publishTestResults() { junit 'a' }⏎node { «publishResults() }",
        "// def sweep() { sh 'a' }⏎def old() { sweep() }⏎echo 'b'",
        "node { email 'a' }",
        "def step1() { sh 'a' }⏎pipeline { agent any; stages { stage('a') { steps { step1() } } } }",
    ],
    "wrong-argument-count": [
        "def a(b) {}⏎«a(1, 2)⏎«a(1) { }⏎a(c: 1, d: 2)⏎a()",
        "def a(b, String... c) {}⏎a(1, '2', '3', '4')",
        "def a(b, c) {}⏎def a() {}⏎a()⏎«a('b')⏎a([1, 2])",
        "def sh(a, b) { steps.sh(a + b) }⏎sh 'a'",
    ],
    "script-variable-in-method": [
        "def a = { sh 'a' }⏎def b() { «a() }⏎b()",
        "def failed = false⏎def b() { «failed = true }⏎b()⏎if (failed) error 'a'",
        "def a = 1⏎def b(a) { echo a }⏎b(a)",
        "def a = 1⏎def b() { a = 2; echo a }⏎b()",
        "def CHIP = env.CHIP⏎def b() { echo CHIP }⏎b()",
        'def a = 1⏎def b() { echo a }⏎withEnv(["a=${a}"]) { b() }',
    ],
    "shared-parallel-variable": [
        "def run1(a) { node { «rc = sh(script: 'a', returnStatus: true); junit 'b'; if (rc) error 'c' } }" + BRANCHES,
        "def run1(a) { node { rc = sh(script: a, returnStatus: true); if (rc) error 'c' } }" + BRANCHES,
        "def run1(a) { node { out = 'same'; sh a; sh out } }" + BRANCHES,
        "def run1(a) { node { out = a; sh 'b'; sh out } }⏎run1('a')⏎run1('b')",
        "parallel(a: { «x = 1; sleep 1; echo x }, b: { x = 2; sleep 1; echo x })",
        "m = [:]⏎['a', 'b'].each { n -> m[n] = { «x = n; sleep 1; echo x } }⏎parallel m",
        "m = [:]⏎for (n in env.ALL.split()) { def c = n; m[c] = { «x = c; sleep 1; echo x } }⏎parallel m",
    ],
    "unserializable-across-step": [
        "def b() { sh 'b' }⏎node { def «a = new groovy.json.JsonSlurper().parseText('{}'); b() }",
        "node { def m = 'a' =~ /a/; def found = m.find(); m = null; sh 'b' }",
        "node { boolean m = 'a' =~ /a/; sh 'b' }",
        "node { if (env.A) { def m = 'a' =~ /a/; echo m[0] }; sh 'b' }",
        "def m = 'a' =~ /a/⏎def b() { sh 'b' }",
    ],
    "captured-loop-variable": [
        'm = [:]⏎for (int i = 0; i < 2; i++) { m["a${i}"] = { echo "${«i}" } }⏎parallel m',
        "m = [:]⏎[1, 2].each { n = it; m.put(n, { echo «n }) }⏎parallel m",
        "m = [:]⏎for (a in [1, 2]) { def c = { echo «a }; m[a] = c }⏎parallel m",
        "for (a in [1, 2]) { node { echo a } }",
        "for (a in [1, 2]) { m = [:]; m[1] = { echo a }; parallel m }",
        "m = [:]⏎[1, 2].each { a -> m[a] = { echo a } }⏎parallel m",
    ],
    "step-in-noncps": [
        "def a() { 1 }⏎@NonCPS⏎def b() { «a() + 1 }⏎b()",
        "@NonCPS⏎def a() { 1 }⏎@NonCPS⏎def b() { a() + new File('c').dir() }⏎b()",
    ],
    "untrimmed-output": [
        f'node {{ def a = «sh{OUTPUT}; sh "git tag ${{a}} -m b" }}',
        f"node {{ env.A = «sh{OUTPUT}; if (env.A == 'b') echo 'c' }}",
        f'node {{ def a = sh{OUTPUT}; sh "git show ${{a}}"; echo "${{a}} b" }}',
        f"node {{ def a = sh{OUTPUT}; a = a.trim(); if (a == 'b') echo 'c' }}",
        "node { if (sh(script: 'date | tr -d x', returnStdout: true) == 'b') echo 'c' }",
    ],
    "shadowed-global": [
        PARAMETER % "" + "def params = [a: 1]⏎echo «params.CHIP",
        PARAMETER % "" + "def a(params) { echo params.CHIP }⏎a(params)",
    ],
    "misread-interpolation": ['echo "«$env.BUILD_ID.log"', 'def a = [log: 1]⏎echo "$a.log $env.A $b.length"'],
    "lost-backslash": ["node { sh 'grep \"«\\bword\" a' }", "echo '\\033[1m'"],
    "gstring-in-list": [
        "def a = ['b']⏎if (a.contains(«\"${env.B}\")) echo 'c'",
        "if ('ab'.contains(\"${env.B}\")) a()",
    ],
    "list-read-as-index": ["def a(b) { echo b.c }⏎«a [c: 1]", "def a = [1]⏎a [0]"],
    "unsupported-groovy": ["def a = «[" + "1, " * 251 + "]", "def a = b*.c", "@NonCPS⏎def a(b) { b*.trim() }⏎a([])"],
    "unreachable-code": [
        "node { error 'a'; «currentBuild.result = 'ABORTED'; echo 'b' }",
        "def a() {⏎return⏎«'b'⏎}⏎a()",
        "if (env.A) error 'a'⏎echo 'b'",
        "env.A ?: error('a')⏎echo 'b'",
        "switch (env.A) { case 'a': return 1; break; default: echo 'b' }",
    ],
}


@pytest.mark.parametrize(("rule", "case"), [(rule, case) for rule, cases in CASES.items() for case in cases])
def test_findings_are_at_the_marks(check, rule, case):
    lines = case.split("⏎")
    expected = [
        (number, len(line[:column].replace("«", "")) + 1)
        for number, line in enumerate(lines, 1)
        for column, character in enumerate(line)
        if character == "«"
    ]
    findings = check({"Jenkinsfile": "\n".join(lines).replace("«", "")})
    assert sorted(each.span.source.position(each.span.start) for each in findings if each.rule == rule) == expected
    assert case.endswith("(") == any(finding.rule == "syntax-error" for finding in findings)


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("unused-helper", "a()⏎⏎// Tunes.⏎def b() {⏎  c()⏎}⏎⏎def c() {}⏎⏎def a() {}", "a()⏎⏎def a() {}"),
        ("commented-out-stage", "node {⏎  // Why.⏎  // stage('a') {⏎  //   sh 'a'⏎  // }⏎}", "node {⏎  // Why.⏎}"),
        ("undefined-helper", "tune()⏎/*⏎def tune() {}⏎def b() {}⏎*/", "tune()⏎def tune() {}⏎/*⏎def b() {}⏎*/"),
        ("undefined-helper", "def tuneAll() {}⏎tuneAl()⏎tuneAl()", "def tuneAll() {}⏎tuneAll()⏎tuneAll()"),
        ("detached-continuation", "a = 'b' // c⏎  + 'd'", "a = 'b' + // c⏎  'd'"),
        ("list-read-as-index", "withEnv ['A=b']", "withEnv(['A=b'])"),
        (
            "untrimmed-output",
            "a = sh script: 'id -u', returnStdout: true⏎if (a == '0') b()",
            "a = sh(script: 'id -u', returnStdout: true).trim()⏎if (a == '0') b()",
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fix(fixed, rule, before, after, line_end):
    assert fixed({"Jenkinsfile": before.replace("⏎", line_end)}, rule)["Jenkinsfile"] == after.replace("⏎", line_end)


def test_unused_helper_points_at_its_commented_out_call(check):
    findings = check({"Jenkinsfile": "def tune() { sh 'a' }\nnode {\n  // tune()\n}"})
    (finding,) = (finding for finding in findings if finding.rule == "unused-helper")
    assert finding.message.startswith("Only commented-out code calls `tune`")
    assert [related.span.line for related in finding.related] == [3]


def test_other_files_of_the_project_count(check):
    files = {
        "Jenkinsfile": (PARAMETER % "").replace("⏎", "\n") + "// def tune() { }\nnode { sh 'make'; tune(1, 2) }",
        "Makefile": "all:\n\tcc --offload-arch=$(CHIP)\n",
        "vars/tune.groovy": "def call(chip) { echo chip }",
    }
    rules = {finding.rule for finding in check(files)}
    assert "wrong-argument-count" in rules
    assert not rules & {"unused-parameter", "undefined-helper", "unused-helper"}


def test_calls_into_a_loaded_file_are_checked(check):
    files = {
        "Jenkinsfile": "node {\ndef ci = load 'ci.groovy'\nci.sweep()\nci.tuneAl(1)\nci.tuneAll(1, 2)\nci.sh 'a'\n}",
        "ci.groovy": "// def sweep() { sh 'a' }\ndef tuneAll(chip) { sh chip }\nreturn this\n",
    }
    found = {(finding.span.line, finding.rule) for finding in check(files) if finding.family == "undefined"}
    assert found == {(3, "undefined-helper"), (4, "undefined-helper"), (5, "wrong-argument-count")}
