"""Code that looks like a fault, but that its authors meant or that does no harm."""

import pytest

PARKED = "pipeline {{ agent any; stages {{ stage('A') {{\n{}\nsteps {{ sh 'make' }} }} }} }}"
BOUND = 'node {{ withCredentials([{}]) {{ sh "deploy ${{THING}}" }} }}'
DECLARING = "properties([parameters([string(name: 'OTHER')])])\n"
ASSERTED = """properties([parameters([string(name: 'DIR'), booleanParam(name: 'OWN')])])
node {{
    def folder = params.OWN ? 'here' : params.DIR
    if (!params.OWN && !params.DIR) {{ folder = 'there' }}
    if (!folder) {{ {} }}
}}"""


@pytest.mark.parametrize(
    ("rule", "text", "severities"),
    [
        ("parked-stage", PARKED.format("when { expression { false } }"), ["warning"]),
        ("parked-stage", PARKED.format("// The driver is broken.\nwhen { expression { false } }"), ["info"]),
        ("parked-stage", PARKED.format("when { expression { false } } // off until the upgrade"), ["info"]),
        ("parked-stage", PARKED.format("when {\n// expression { a == b }\nexpression { false } }"), ["warning"]),
        ("parked-stage", "node {\n// waits for new boards\nif (false) { sh 'flash' } }", ["info"]),
        ("secret-interpolated", BOUND.format("string(credentialsId: 'a', variable: 'THING')"), ["warning"]),
        ("secret-interpolated", BOUND.format("file(credentialsId: 'a', variable: 'THING')"), ["info"]),
        (
            "secret-interpolated",
            BOUND.format("sshUserPrivateKey(credentialsId: 'a', keyFileVariable: 'THING')"),
            ["info"],
        ),
        ("dropped-status", "node { sh script: 'make test', returnStatus: true; echo 'done' }", ["warning"]),
        ("dropped-status", "node { sh script: 'make test', returnStatus: !params.STRICT; echo 'done' }", []),
        ("impossible-guard", ASSERTED.format("sh 'make'"), ["warning"]),
        ("impossible-guard", ASSERTED.format("error 'no folder'"), []),
        ("last-command-wins", "node { bat 'pip install ruff\\nruff check' }", ["warning"]),
        ("last-command-wins", "node { bat 'pip install tqdm\\npython chart.py || exit 0' }", []),
        ("undeclared-parameter", DECLARING + "node { if (params.TARGET == 'a') { sh 'make' } }", ["warning"]),
        ("undeclared-parameter", DECLARING + "node { def go = params.TARGET; if (go) { sh 'make' } }", ["warning"]),
        ("undeclared-parameter", DECLARING + "build job: params.TARGET", ["info"]),
        ("substitution-hides-failure", "node { sh 'export BUS=$(./start-bus); make' }", ["warning"]),
        ("substitution-hides-failure", "node { sh 'export BUS=`./start-bus`; make' }", ["warning"]),
        ("substitution-hides-failure", "node { sh 'export $(./start-bus); make' }", []),
        ("undefined-helper", "node { checkuot scm }", ["warning"]),
        ("undefined-helper", "node { checkoutMR 'tools' }", []),
        ("string-tested-as-boolean", "def f(x) { if (x) { sh 'make' } }\nnode { f('false') }", ["warning"]),
        ("string-tested-as-boolean", "def f(x) { if (x) { return x }; 'true' }\nnode { echo f('false') }", []),
        ("string-tested-as-boolean", "String f() { params.A == 'b' }\nnode { if (f()) { sh 'make' } }", []),
        ("wrapper-hides-failure", "node { sh 'docker compose -f ci.yml up' }", ["warning"]),
        ("wrapper-hides-failure", "node { sh 'docker compose -f compose.prod.yml up' }", []),
    ],
)
def test_jenkins(check, rule, text, severities):
    assert [str(each.severity) for each in check({"Jenkinsfile": text}) if each.rule == rule] == severities


@pytest.mark.parametrize(("second", "severity"), [("echo two", "info"), ("make all", "warning")])
def test_joined_messages_do_no_harm(check, second, severity):
    (finding,) = check({".gitlab-ci.yml": f"job:\n  script:\n    - >\n      echo one\n      {second}\n"})
    assert (finding.rule, str(finding.severity)) == ("command-changed-by-yaml", severity)


def test_a_secret_named_like_its_credential_is_reported_at_its_use(check):
    text = """pipeline { agent any
        environment { KEY = credentials('KEY') }
        stages { stage('A') { steps {
            sh "upload --key ${KEY}"
        } } } }"""
    assert [(each.rule, each.span.line) for each in check({"Jenkinsfile": text})] == [("secret-interpolated", 4)]


@pytest.mark.parametrize(("command", "is_reported"), [("pytest", True), ("pytest || true", False)])
def test_logs_are_not_lost_to_a_test_that_cannot_fail(check, command, is_reported):
    found = check({".gitlab-ci.yml": f"job:\n  script: {command}\n  artifacts:\n    paths: [run.log]\n"})
    assert any(each.rule == "logs-lost-on-failure" for each in found) is is_reported


@pytest.mark.parametrize(("script", "is_reported"), [("[cd app, make]", False), ("[make, cd app, strip tool]", True)])
def test_a_kept_folder_of_sources_is_not_missed(check, script, is_reported):
    text = f"""build: {{stage: build, script: {script}, artifacts: {{paths: [app/]}}}}
pack: {{needs: [], script: [cd app, ls]}}
"""
    assert any(each.rule == "artifact-not-received" for each in check({".gitlab-ci.yml": text})) is is_reported
