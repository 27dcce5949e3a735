"""The rules that read a Jenkins pipeline's flow: masked failures, stashes and lost results."""

import pytest

ATTEMPT = "try {{ {} }} catch ({}) {{ {} }}"
FLAG = "properties([parameters([booleanParam(name: 'A'), booleanParam(name: 'B')])]); "
TEST = "sh 'make test'"


def attempt(work=TEST, caught="e", handler="echo 'failed'"):
    return ATTEMPT.format(work, caught, handler)


def script(body, helpers=""):
    return {"Jenkinsfile": f"{helpers}\nnode {{\n{body}\n}}\n"}


STATUS = "def run(command) { return sh(script: command, returnStatus: true) }"


@pytest.mark.parametrize(
    ("rule", "body", "helpers"),
    [
        ("dropped-status", "def status = sh(script: 'make test', returnStatus: true)", ""),
        ("dropped-status", "run('pytest'); echo 'done'", STATUS),
        ("dropped-status", "bat(script: 'ctest -C Release', returnStatus: true); echo 'x'", ""),
        ("dropped-status", "def status = run('pytest'); echo \"exit ${status}\"", STATUS),
        ("dropped-status", "def status = run('pytest'); status = run('flake8'); if (status) { error 'x' }", STATUS),
        ("dropped-status", "def b = build job: 'a', propagate: false; slackSend b.absoluteUrl", ""),
        ("swallowed-failure", attempt(handler=""), ""),
        ("swallowed-failure", attempt(caught="InterruptedException e"), ""),
        ("swallowed-failure", "def bad = false; " + attempt(handler="bad = true"), ""),
        ("swallowed-failure", "for (n in 1..3) { " + attempt(work=f"{TEST}; break") + " }", ""),
        ("results-lost-on-failure", "bat 'ctest'; junit 'a.xml'", ""),
        ("results-lost-on-failure", "sh './ci/run.sh'; junit 'a.xml'", ""),
        ("swallowed-failure", attempt(caught="hudson.AbortException e"), ""),
        ("swallowed-failure", attempt(handler="currentBuild.result = 'SUCCESS'"), ""),
        ("swallowed-failure", attempt(handler="slackSend 'failed'; sh 'rm -rf build'"), ""),
        ("swallowed-failure", attempt(handler="println e.getMessage(); e.printStackTrace()"), ""),
        ("swallowed-failure", attempt(work="suite()"), f"def suite() {{ {TEST} }}"),
        ("swallowed-failure", attempt(work="build 'gpu-tests'"), ""),
        ("failure-kept-green", f"catchError(buildResult: null) {{ {TEST} }}", ""),
        ("return-in-finally", f"try {{ {TEST} }} catch (e) {{ throw e }} finally {{ if (env.A) {{ return }} }}", ""),
        ("unstash-without-stash", "unstash 'a'; stash 'a'", ""),
        ("unstash-without-stash", "parallel x: { stash 'a' }, y: { unstash 'a' }", ""),
        ("unstash-without-stash", FLAG + "if (params.A && params.B) { stash 'a' }; if (params.A) { unstash 'a' }", ""),
        ("unstash-without-stash", "['x', 'y'].each { stash \"s-$it\" }; ['x', 'z'].each { unstash \"s-$it\" }", ""),
        ("results-lost-on-failure", f"{TEST}; archiveArtifacts 'build/*.log'", ""),
        ("results-lost-on-failure", f"stage('a') {{ {TEST} }}; stage('b') {{ junit 'a.xml' }}", ""),
        ("results-lost-on-failure", f"try {{ {TEST}; junit 'a.xml' }} catch (e) {{ throw e }}", ""),
        (
            "results-lost-on-failure",
            f"try {{ {TEST} }} finally {{ archiveArtifacts artifacts: '*.log', onlyIfSuccessful: true }}",
            "",
        ),
    ],
)
def test_reported(check, rule, body, helpers):
    assert [finding.rule for finding in check(script(body, helpers))].count(rule) == 1


@pytest.mark.parametrize(
    ("rule", "body", "helpers"),
    [
        ("dropped-status", "if (run('pytest') != 0) { error 'failed' }", STATUS),
        ("dropped-status", "run('docker rm -f x')", STATUS),
        ("dropped-status", "run('pytest'); junit 'a.xml'", STATUS),
        ("dropped-status", "", STATUS.replace("command,", "'pytest',")),
        ("dropped-status", "build job: 'a', propagate: false, wait: false", ""),
        ("dropped-status", "def b = build job: 'a', propagate: false; currentBuild.result = b.result", ""),
        ("dropped-status", "sh script: 'pytest > out; true', returnStatus: true", ""),
        ("swallowed-failure", attempt(handler="echo 'The optional suite failed'"), ""),
        ("swallowed-failure", attempt(handler="unstable 'failed'"), ""),
        ("swallowed-failure", attempt(handler="currentBuild.result = 'FAILURE'"), ""),
        ("swallowed-failure", attempt(handler="giveUp()"), "def giveUp() { error 'failed' }"),
        ("swallowed-failure", attempt(handler="handleFailure(e)"), ""),
        ("dropped-status", "def status = run('pytest'); status |= run('flake8'); if (status) { error 'x' }", STATUS),
        ("dropped-status", "def status = dir('a') { run('pytest') }; if (status) { error 'x' }", STATUS),
        ("swallowed-failure", attempt(caught="NumberFormatException e"), ""),
        ("swallowed-failure", attempt(work="sh 'docker rm x'"), ""),
        ("swallowed-failure", "def bad = false; " + attempt(handler="bad = true") + "; if (bad) { error 'x' }", ""),
        ("swallowed-failure", "def ok = false; " + attempt(work=f"{TEST}; ok = true") + "; if (!ok) { error 'x' }", ""),
        ("swallowed-failure", "for (n in 1..3) { " + attempt(handler="if (n == 3) { throw e }") + " }", ""),
        ("swallowed-failure", attempt() + "; junit 'a.xml'", ""),
        ("swallowed-failure", f"try {{ echo 'x' }} finally {{ {attempt()} }}", ""),
        ("failure-kept-green", f"catchError {{ {TEST} }}; warnError('x') {{ {TEST} }}", ""),
        ("return-in-finally", f"try {{ {TEST} }} finally {{ ['a'].each {{ return }} }}", ""),
        ("unstash-without-stash", FLAG + "if (params.A) { stash 'a' } else { stash 'a' }; unstash 'a'", ""),
        ("unstash-without-stash", FLAG + "if (!params.A) { error 'x' } else { stash 'a' }; unstash 'a'", ""),
        ("unstash-without-stash", "if (fileExists('f')) { stash 'a' }; unstash 'a'", ""),
        ("unstash-without-stash", "try { unstash 'a' } catch (e) { echo 'none' }", ""),
        ("unstash-without-stash", "buildWheels(); unstash 'a'", ""),
        ("unstash-without-stash", "stash \"a-${env.KIND}\"; unstash 'a-x'", ""),
        ("results-lost-on-failure", f"try {{ {TEST} }} finally {{ junit 'a.xml' }}", ""),
        ("results-lost-on-failure", f"catchError {{ {TEST} }}; junit 'a.xml'", ""),
        ("results-lost-on-failure", "sh 'pytest || true'; junit 'a.xml'", ""),
        ("results-lost-on-failure", "sh 'mvn test -Dmaven.test.failure.ignore=true'; junit 'a.xml'", ""),
        ("results-lost-on-failure", f"{TEST}; archiveArtifacts artifacts: 'dist/*.whl', onlyIfSuccessful: true", ""),
    ],
)
def test_spared(check, rule, body, helpers):
    assert not [finding for finding in check(script(body, helpers)) if finding.rule in (rule, "syntax-error")]


def test_a_missed_stash_names_the_scenario(check):
    (finding,) = [
        each for each in check(script(FLAG + "if (params.A) { stash 'a' }; unstash 'a'")) if "stash" in each.rule
    ]
    assert "A" in finding.message.partition(" when ")[2]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("swallowed-failure", attempt(), attempt(handler="echo 'failed'; throw e")),
        (
            "swallowed-failure",
            attempt(handler="\n  echo 'x' // why\n"),
            attempt(handler="\n  echo 'x' // why\n  throw e\n"),
        ),
        ("dropped-status", "sh script: 'ctest', returnStatus: true", "sh script: 'ctest', returnStatus: false"),
        ("unstash-without-stash", "stash 'wheels'; unstash 'wheel'", "stash 'wheels'; unstash 'wheels'"),
    ],
)
def test_fixes(fixed, rule, before, after):
    assert fixed(script(before), rule) == script(after)


def test_a_dispatcher_of_several_builds_is_only_noted(check):
    findings = check(script("build job: 'a', propagate: false\nbuild job: 'b', propagate: false"))
    assert [(finding.rule, finding.severity) for finding in findings] == [("dropped-status", "info")] * 2


def test_a_step_after_the_node_is_released_has_no_workspace(check):
    findings = check({"Jenkinsfile": f"try {{ node {{ {TEST} }} }} finally {{ junit 'a.xml' }}"})
    assert [finding.rule for finding in findings] == ["step-without-node"]
