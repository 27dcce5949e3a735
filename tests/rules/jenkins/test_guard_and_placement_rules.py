"""The rules that read a Jenkins pipeline's guards and labels."""

import pytest

PARAMETERS = """parameters {
booleanParam(name: 'WEEKLY')
string(name: 'COUNT', defaultValue: '1')
choice(name: 'CHIP', choices: ['gfx90a', 'gfx942'])
choice(name: 'FAST', choices: ['true', 'false'])
/* booleanParam(name: 'TUNE')
   booleanParam(name: 'SWEEP') */
}
environment { SKIP = 'false'; COPY = "${params.WEEKLY}" }"""
POOL = "def pool(chip) { if (chip == 'gfx90a') { return 'mi250' } }"


def stage(sections, helpers=""):
    body = sections if "steps" in sections or "matrix" in sections else f"{sections}\nsteps {{ sh 'make' }}"
    return {
        "Jenkinsfile": f"{helpers}\npipeline {{\nagent any\n{PARAMETERS}\nstages {{ stage('s') {{\n{body}\n}} }} }}\n"
    }


def expression(code):
    return f"when {{ expression {{ {code} }} }}"


def matrix(sections, outside=""):
    cell = "stages { stage('c') { steps { sh 'make' } } }"
    return f"{outside}\nmatrix {{ axes {{ axis {{ name 'GPU'; values 'gfx90a', 'gfx942' }} }}\n{sections}\n{cell} }}"


@pytest.mark.parametrize(
    ("rule", "sections"),
    [
        ("undeclared-parameter", expression("params.NIGHTLY")),
        ("undeclared-parameter", "when { equals expected: false, actual: params['SWEEP'] }"),
        ("undeclared-parameter", "when { environment name: 'TUNE', value: 'true' }"),
        ("undeclared-parameter", expression("env.WEKLY == 'true'")),
        ("misspelt-name", "when { triggeredBy 'TimerTriger' }"),
        ("mistyped-comparison", expression("params.COUNT == 1")),
        ("mistyped-comparison", expression("params.WEEKLY == 'yes'")),
        ("mistyped-comparison", "when { environment name: 'WEEKLY', value: 'True' }"),
        ("mistyped-comparison", expression("!params.CHIP == 'gfx942'")),
        ("mistyped-comparison", expression("currentBuild.currentResult == 'FAILED'")),
        ("string-tested-as-boolean", expression("env.WEEKLY as Boolean")),
        ("mistyped-comparison", expression("WEEKLY != false")),
        ("mistyped-comparison", expression("params.FAST == true")),
        ("mistyped-comparison", expression("sh(script: 'x', returnStatus: true) == '0'")),
        ("string-tested-as-boolean", expression("WEEKLY")),
        ("string-tested-as-boolean", expression('"${params.WEEKLY}"')),
        ("string-tested-as-boolean", expression("!env.SKIP")),
        ("string-tested-as-boolean", expression("env.COPY && params.WEEKLY")),
        ("string-tested-as-boolean", expression("params.FAST")),
        ("value-outside-axis", matrix(expression("env.GPU != 'gfx908'"))),
        ("value-outside-axis", matrix("excludes { exclude { axis { name 'GPU'; values 'gfx94' } } }")),
        ("value-outside-axis", matrix("excludes { exclude { axis { name 'CHIP'; values 'gfx942' } } }")),
        ("regex-given-as-glob", "when { not { tag pattern: '^v\\\\d+', comparator: 'REGEX' } }"),
        ("regex-given-as-glob", "when { changeset '**/*.(cu|h)' }"),
        ("discarded-condition", expression("params.CHIP = 'gfx942'")),
        ("discarded-condition", expression('"${params.CHIP} == gfx942"')),
        ("variable-not-yet-set", matrix("", outside=expression("env.GPU == 'gfx942'"))),
        ("variable-not-yet-set", "environment { A = 'a' }; when { environment name: 'A', value: 'a' }"),
        ("label-without-answer", "agent { label pool(params.CHIP) }"),
        ("label-without-answer", matrix('agent { label "rocm && ${pool(GPU)}" }')),
        ("label-without-answer", matrix("agent { label([gfx90a: 'mi250'][GPU]) }")),
        (
            "label-without-answer",
            "steps { script { ['gfx90a', 'gfx942'].each { def l = pool(it); node(l) { sh 'x' } } } }",
        ),
        ("malformed-label", "agent { label 'rocm && ${GPU}' }"),
        ("when-tested-too-late", "input { message 'Go?' }; when { tag 'v*' }"),
        ("when-tested-too-late", matrix("agent { label GPU }\n" + expression("GPU == 'gfx942'"))),
    ],
)
def test_reported(check, rule, sections):
    found = [finding for finding in check(stage(sections, POOL)) if finding.rule == rule]
    assert [finding.severity for finding in found] == ["warning"]


@pytest.mark.parametrize(
    ("rule", "sections"),
    [
        ("undeclared-parameter", expression("params.EXTRA != null && params.EXTRA == 'x'")),
        ("mistyped-comparison", expression("params.WEEKLY.toString() == 'true' && params.COUNT.toInteger() == 1")),
        ("mistyped-comparison", "when { environment name: 'WEEKLY', value: 'true' }"),
        ("string-tested-as-boolean", expression("env.WEEKLY && env.WEEKLY == 'true'")),
        ("string-tested-as-boolean", expression("params.COUNT && params.CHIP")),
        ("value-outside-axis", matrix(expression("GPU.toUpperCase() == 'GFX942' || pool('x') == GPU"))),
        ("regex-given-as-glob", "when { changeset 'conf/.*' }"),
        ("variable-not-yet-set", "environment { SKIP = 'a' }; " + expression("env.SKIP == 'false'")),
        (
            "label-without-answer",
            matrix("agent { label pool(GPU) }\nwhen { beforeAgent true; expression { GPU == 'gfx90a' } }"),
        ),
        ("label-without-answer", "agent { label null }"),
        ("undeclared-parameter", expression("env.weekly == 'true' && env.SITE == 'a'")),
        ("mistyped-comparison", "when { environment name: 'WEEKLY', value: 'True', ignoreCase: true }"),
        ("mistyped-comparison", expression("env.WEEKLY == 'true' || env.WEEKLY == '1'")),
        ("shadowed-assignment", "steps { script { env.SKIP = env.SKIP }; sh 'make' }"),
        ("undeclared-parameter", "steps { script { if (params.LIB) { echo params.LIB } } }"),
        ("when-tested-too-late", "agent { label 'gpu' }; when { changeset 'src/**' }"),
        ("when-tested-too-late", "agent { label 'gpu' }; when { beforeAgent false; tag 'v*' }"),
        ("when-tested-too-late", "agent { label 'gpu' }; " + expression("env.GIT_BRANCH == 'main'")),
    ],
)
def test_spared(check, rule, sections):
    assert not [
        finding for finding in check(stage(sections, POOL)) if finding.rule == rule or finding.family == "invalid"
    ]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("undeclared-parameter", expression("params.weekly"), expression("params.WEEKLY")),
        ("mistyped-comparison", expression('params.WEEKLY == "True"'), expression("params.WEEKLY == true")),
        ("string-tested-as-boolean", expression("!env.WEEKLY"), expression("!params.WEEKLY")),
        ("string-tested-as-boolean", expression("!env.SKIP"), expression("!(env.SKIP == 'true')")),
        ("regex-given-as-glob", "when { branch 'a|b' }", "when { branch pattern: 'a|b', comparator: 'REGEXP' }"),
        ("malformed-label", "agent { label 'a AND b | c' }", "agent { label 'a && b || c' }"),
        ("when-tested-too-late", "agent any; when { tag 'v*' }", "agent any; when { beforeAgent true; tag 'v*' }"),
        (
            "when-tested-too-late",
            "agent any; when {\n\ttag 'v*'\n}",
            "agent any; when {\n\tbeforeAgent true\n\ttag 'v*'\n}",
        ),
    ],
)
def test_fixes(fixed, rule, before, after):
    assert fixed(stage(before), rule) == stage(after)


def test_only_the_parameter_that_is_read_is_restored(fixed, check):
    restored = fixed(stage(expression("params.SWEEP")), "undeclared-parameter")
    assert "undeclared-parameter" not in [finding.rule for finding in check(restored)]
    still_missing = restored["Jenkinsfile"].replace("params.SWEEP", "params.TUNE")
    assert "undeclared-parameter" in [finding.rule for finding in check({"Jenkinsfile": still_missing})]


@pytest.mark.parametrize(("label", "severity"), [("linux gpu", "warning"), ("Mac mini (arm64)", "info")])
def test_a_label_with_spaces_may_be_a_name(check, label, severity):
    findings = check(stage(f"agent {{ label '{label}' }}"))
    assert [finding.severity for finding in findings if finding.rule == "malformed-label"] == [severity]
