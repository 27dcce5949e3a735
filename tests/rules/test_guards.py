"""The guard rules that both platforms share, beyond the examples on their pages."""

import pytest

RULES = (
    "impossible-guard",
    "always-true-guard",
    "value-outside-choices",
    "unreachable-guard",
    "job-never-runs",
    "stale-path-filter",
)
PARAMETERS = "parameters { choice(name: 'M', choices: ['fast', 'full']); booleanParam(name: 'B', defaultValue: false) }"


def when(condition):
    return {
        "Jenkinsfile": (
            f"pipeline {{ agent any\n{PARAMETERS}\nstages {{ stage('S') {{ when {{ {condition} }}\nsteps {{ sh "
            f"'make' }} }} }} }}"
        )
    }


def script(body, helpers=""):
    return {
        "Jenkinsfile": (
            f"{helpers}\npipeline {{ agent any\n{PARAMETERS}\nstages {{ stage('S') {{ steps {{ script "
            f"{{\n{body}\n}} }} }} }} }}"
        )
    }


def rules(*written, rest=""):
    return {".gitlab-ci.yml": "a:\n  script: make\n  rules:\n" + "".join(f"    - {each}\n" for each in written) + rest}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (when("branch 'main'; changeRequest()"), "impossible-guard"),
        (when("allOf { branch 'main'; tag 'v*' }"), "impossible-guard"),
        (when("expression { params.M == 'fast' }; environment name: 'M', value: 'full'"), "impossible-guard"),
        (when("expression { params.B || (params.M == 'fast' && params.M == 'full') }"), "impossible-guard"),
        (when("changeRequest(); triggeredBy 'UserIdCause'"), ""),
        (when("branch 'release/*'; not { branch 'release/old' }"), ""),
        (when("expression { site.ready() && !site.ready() }"), ""),
        (when("anyOf { not { branch 'main' }; not { branch 'develop' } }"), "always-true-guard"),
        (when("expression { params.M in ['fast', 'slow'] }"), "value-outside-choices"),
        (when("expression { params.M =~ /^night/ }"), "value-outside-choices"),
        (script("if (params.M != 'fast' && params.M != 'full') { error 'unknown' }"), ""),
        (script("if (params.M == null || params.M == '') { error 'unset' }"), ""),
        (
            script(
                "if (params.M == 'fast') { sh 'a' } else if (params.M == 'full') { sh 'b' } else { error 'unknown' }"
            ),
            "",
        ),
        (script("if (params.M == 'fast') { sh 'a' } else if (params.M == 'fast') { sh 'b' }"), "unreachable-guard"),
        (script("if (params.B) { tidy() }", "def tidy() { if (!params.B) { sh 'a' } }"), ""),
        (script("if (!fileExists('o')) { sh 'make'\nif (fileExists('o')) { sh 'b' } }"), ""),
        (script("run('slow')", "def run(mode) { if (params.M == mode) { sh 'a' } }"), ""),
        (rules('if: $CI_COMMIT_TAG && $CI_COMMIT_BRANCH == "main"'), "impossible-guard"),
        (rules('if: $CI_PIPELINE_SOURCE == "tags" && $X'), "value-outside-choices"),
        (rules('if: $CI_PIPELINE_SOURCE == "container_registry_push"'), ""),
        (rules('if: $A == "1" && $B == "2"', "if: $A == $B"), ""),
        (rules("when: on_success", "{if: $CI_COMMIT_TAG, when: manual}"), "unreachable-guard"),
        (rules("when: manual", "when: never"), ""),
        (rules("when: never", "if: $CI_COMMIT_TAG"), ""),
        (
            rules(
                "if: $X",
                "!reference [.r, rules]",
                rest=".r: {rules: [{if: $X == '1', when: manual}]}\nb: {extends: .r, script: x}\n",
            ),
            "",
        ),
        ({".gitlab-ci.yml": "a: {script: x, only: [tags], except: [tags]}\n"}, "impossible-guard"),
        (
            {".gitlab-ci.yml": "workflow: {rules: [if: $CI_COMMIT_BRANCH]}\na: {script: x, only: [tags]}\n"},
            "job-never-runs",
        ),
        (rules("changes: [src/]"), "stale-path-filter"),
        (rules("changes: [./Makefile]") | {"Makefile": ""}, "stale-path-filter"),
        (rules("changes: [src]") | {"src/a.c": ""}, "stale-path-filter"),
        (rules("changes: [src/**]") | {"src/gpu/a.c": ""}, "stale-path-filter"),
        (rules("changes: ['**/*.cu', $DIR/*]"), ""),
        (rules("changes: [a/*, b/*, c/*, d/*]"), ""),
        (rules("changes: [third/lib, third/lib/**/*]") | {".gitmodules": "[submodule]\n\tpath = third/lib\n"}, ""),
        (when("changeset 'SRC/**'") | {"src/gpu/a.c": ""}, ""),
        (when("changeset 'kernels/**'") | {"src/gpu/a.c": ""}, "stale-path-filter"),
    ],
)
def test_findings(check, files, expected):
    findings = check(files)
    assert "syntax-error" not in [finding.rule for finding in findings]
    assert [finding.rule for finding in findings if finding.rule in RULES] == expected.split()


def test_the_fix_writes_the_choice(fixed):
    assert fixed(when("expression { params.M == 'Full' }"), "value-outside-choices") == when(
        "expression { params.M == 'full' }"
    )
