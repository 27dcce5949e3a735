"""Cases beyond those on the rules' pages."""

import pytest

from tests.support.engines import shared

JOB = "job:\n  script: ctest\n"
MAIN_ONLY = "first:\n  script: x\n  only: [main]\n"
BUILD = "compile:\n  stage: build\n  script: make\n  artifacts: {paths: [out/]}\n"
VERSION = "version:\n  stage: build\n  script: echo V=1 >> v.env\n  artifacts: {reports: {dotenv: v.env}}\n"
NO_SCHEDULES = ".t:\n  tags: [a]\n  rules: [{if: $CI_PIPELINE_SOURCE == 'schedule', when: never}, {when: on_success}]\n"
SETUP = "default:\n  before_script:\n    - export ARCH=sm_90\n"


def rule_with(expression):
    return f"{JOB}  rules:\n    - if: {expression}\n"


def script(*lines):
    return "job:\n  script:\n" + "".join(f"    {line}\n" for line in lines)


# The rule, the text, and the severity of each finding.
CASES = [
    ("unused-template", JOB + ".a: {extends: .b}\n.b: {tags: [x]}\n", "warning warning"),
    ("unused-template", ".a:\n  tags: &tags [x]\n" + JOB + "  tags: *tags\n", ""),
    ("unused-template", JOB + ".a: {tags: [x]}\ninclude: {template: A.yml}\n", ""),
    ("unused-template", JOB + ".a: {tags: [x]}\ngo: {trigger: {include: [{artifact: a.yml, job: job}]}}\n", ""),
    (
        "unused-input",
        "spec:\n  inputs:\n    a:\n    b:\n      rules: [{if: '$[[ inputs.a ]]', default: x}]\n---\n" + JOB,
        "warning",
    ),
    ("commented-out-job", JOB + "#a:\n#  <<: *base\n\n#b:\n#  script: x\n", "warning"),
    ("commented-out-job", JOB + "# Off until the new driver is in\n# a:\n#   script: x\n", "info"),
    ("commented-out-job", JOB + "# Off until the new driver is in\n\n# a:\n#   script: x\n", "info"),
    ("commented-out-job", JOB + "# For example:\n#\n# a:\n#   script: x\n", ""),
    (
        "commented-out-job",
        JOB + "  # artifacts:\n  #   paths: [a]\n# Notes:\n#   script: runs it all\n#   owner: us\n",
        "",
    ),
    ("commented-out-job", script("- |", "  cat <<E", "  # a:", "  #   script: x", "  E"), ""),
    ("commented-out-check", script("- make", "#- ctest --output-on-failure"), "warning"),
    ("commented-out-check", script("- |", "  make", "  # ctest -j 8"), "warning"),
    ("commented-out-check", script("- ruff check", "# - pytest"), "info"),
    ("commented-out-check", script("- pytest -x", "# - pytest -v"), ""),
    ("commented-out-check", script("- make", "# - pytest is run in the next job", "# ctest needs a GPU"), ""),
    ("needed-job-left-out", MAIN_ONLY + JOB + "  needs: [first]\n", "warning"),
    (
        "needed-job-left-out",
        MAIN_ONLY + JOB + "  needs: [first]\nworkflow: {rules: [{if: $CI_COMMIT_BRANCH == 'main'}]}\n",
        "",
    ),
    ("needed-job-left-out", MAIN_ONLY + rule_with("$FORCE") + "  needs: [first]\n", "info"),
    ("needed-job-left-out", MAIN_ONLY + JOB + "  needs: [first]\ninclude: {project: a/b, file: c.yml}\n", "info"),
    (
        "needed-job-left-out",
        MAIN_ONLY + rule_with("$CI_COMMIT_BRANCH == 'main'") + "      needs: [first]\n    - when: always\n",
        "",
    ),
    ("needed-job-left-out", "first: {script: x, only: [branches]}\n" + JOB + "  only: [main]\n  needs: [first]\n", ""),
    (
        "needed-job-left-out",
        "first: {script: x, only: {changes: [a/*]}}\n" + JOB + "  only: {changes: [a/*, b/*]}\n  needs: [first]\n",
        "warning",
    ),
    ("variable-not-expanded", JOB + "  except: [$CI_DEFAULT_BRANCH]\n", "warning"),
    ("variable-not-expanded", JOB + "  variables: {A: '${B:-c}', D: '$${B:-c}', E: '${B}'}\n", "warning"),
    ("variable-not-expanded", rule_with("$A =~ /^$B-/ || $A =~ /^a$|b$/"), "warning"),
    ("unset-is-not-empty", rule_with('$TOKEN != null && $TOKEN != ""'), ""),
    ("unset-is-not-empty", rule_with('$TOKEN != ""'), "warning"),
    ("wrong-comparison-operator", rule_with('$A =~ "/^ab/" && $A == "/opt/"'), ""),
    ("variable-unset-in-job", script("- git diff $CI_MERGE_REQUEST_DIFF_BASE_SHA"), "warning"),
    ("variable-unset-in-job", script('- if [ -n "$CI_MERGE_REQUEST_IID" ]; then a $CI_MERGE_REQUEST_IID; fi'), ""),
    (
        "variable-unset-in-job",
        ".t: {script: pack $CI_COMMIT_TAG}\na: {extends: .t, only: [tags]}\nb: {extends: .t, only: [branches]}\n",
        "",
    ),
    ("variable-unset-in-job", script("- pack $CI_COMMIT_BRANCH$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), ""),
    ("commented-out-check", script("# - rake ui_tests", "- rake everything"), ""),
    ("runtime-variable-in-rules", rule_with('$CI_JOB_STATUS == "failed"'), "warning"),
    ("runtime-variable-in-rules", "variables: {V: '0'}\n" + VERSION + rule_with('$V == "1"'), ""),
    ("runtime-variable-in-rules", rule_with("$FULL") + "  before_script: [export FULL=1]\n", "warning"),
    ("runtime-variable-in-rules", rule_with("$FULL") + "  before_script: ['export FULL=${FULL:-0}']\n", ""),
    ("exclusion-lost-to-override", NO_SCHEDULES + rule_with("$CI_COMMIT_BRANCH") + "  extends: .t\n", "warning"),
    ("exclusion-lost-to-override", NO_SCHEDULES + rule_with("$CI_MERGE_REQUEST_ID") + "  extends: .t\n", ""),
    ("exclusion-lost-to-override", NO_SCHEDULES + JOB + "  extends: .t\n  rules: [{when: always}]\n", ""),
    (
        "needed-job-left-out",
        "variables: {GO: {description: a}}\n" + MAIN_ONLY + rule_with("$GO") + "  needs: [first]\n",
        "warning",
    ),
    (
        "artifact-not-received",
        BUILD + "job: {script: [pip install twine, ./deploy.sh out/a.tgz], needs: []}\n",
        "warning",
    ),
    ("artifact-not-received", BUILD + "job: {script: ./bench.sh --output out/a.json, needs: []}\n", ""),
    ("duplicate-pipelines", rule_with("$CI_COMMIT_BRANCH") + "    - if: $CI_MERGE_REQUEST_IID\n", "warning"),
    ("duplicate-pipelines", rule_with("$CI_COMMIT_BRANCH == 'main'") + "    - if: $CI_MERGE_REQUEST_IID\n", ""),
    ("duplicate-pipelines", rule_with("$A") + "    - when: always\n", ""),
    (
        "deploy-despite-failure",
        JOB + "stop: {stage: deploy, script: x, when: always, environment: {name: a, action: stop}}\n",
        "",
    ),
    ("setup-lost-to-override", SETUP + "job:\n  before_script: []\n  script: make A=$ARCH\n", "warning"),
    ("setup-lost-to-override", SETUP + "job:\n  before_script: [. env.sh]\n  script: make A=$ARCH\n", ""),
    ("duplicate-key", JOB + "  script: ctest\n", "info"),
    ("duplicate-key", ".a: &a [x]\n.a: &b [y]\njob: {script: [*a, *b]}\n", ""),
    ("key-overridden-by-merge", ".a: &a {script: x}\njob:\n  script: x\n  <<: *a\n", ""),
    (
        "retyped-value",
        JOB + "  variables: {A: 3.10, B: 0750, C: '0,1', D: 1_000, E: 3.11, F: yes}\n",
        "warning warning",
    ),
    ("retyped-value", JOB + "  parallel:\n    matrix:\n      - SM: 70,80\n", "warning"),
    ("retyped-value", "variables: {RUN: yes}\n" + rule_with('$RUN == "yes"'), "warning"),
    ("command-changed-by-yaml", script('- echo "build #1"'), "warning"),
    ("command-changed-by-yaml", script("- echo done # it's over"), ""),
    ("command-changed-by-yaml", script("- cmake . \\", "  -DA=1"), "warning"),
    ("command-changed-by-yaml", script("- apt-get install", "  cmake git", "- mkdir a &&", "  cd a"), ""),
    ("debug-trace-enabled", rule_with("$DEBUG") + "      variables: {CI_DEBUG_TRACE: 'true'}\n", ""),
    ("logs-lost-on-failure", JOB + "  artifacts: {paths: [a.log], when: on_success}\n", ""),
    ("logs-lost-on-failure", "job:\n  script: make\n  artifacts: {paths: [bin/, make.log]}\n", ""),
    ("artifact-not-received", BUILD + "job: {script: out/run, needs: [{job: compile, artifacts: false}]}\n", "warning"),
    ("artifact-not-received", BUILD + "job: {script: [make, out/run], needs: []}\n", ""),
    ("artifact-not-received", BUILD + "job: {script: out/run, needs: [], cache: {paths: [out]}}\n", ""),
    ("artifact-not-received", VERSION + "job: {script: pack $V, dependencies: []}\n", "warning"),
    ("artifact-not-received", VERSION + "job: {script: pack $V, needs: [version]}\n", ""),
]


@pytest.mark.parametrize(("rule", "text", "severities"), CASES)
def test_cases(found, rule, text, severities):
    assert " ".join(finding.severity for finding in found(rule, text)) == severities


def test_a_template_that_only_a_child_pipeline_uses_is_used(found):
    files = {
        ".gitlab-ci.yml": "include: ci/shared.yml\ngo: {trigger: {include: ci/child.yml}}\n",
        "ci/child.yml": "include: ci/shared.yml\njob: {extends: .base}\n",
        "ci/shared.yml": ".base: {script: x}\n",
    }
    assert not found("unused-template", files)


def test_a_template_that_a_pipeline_under_another_name_uses_is_used(found):
    files = {
        ".gitlab-ci.yml": "include: .shared.yml\n" + JOB,
        ".internal.yml": "include: .shared.yml\njob:\n  extends:\n    - .base\n",
        ".shared.yml": ".base: {extends: .inner}\n.inner: {script: x}\n",
    }
    assert not found("unused-template", files)


def test_the_scenario_is_named(found):
    (finding,) = found("needed-job-left-out", "first: {script: x, except: [tags]}\n" + JOB + "  needs: [first]\n")
    assert 'a push of tag "v1.0"' in finding.message


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (" [first]", " [{job: first, optional: true}]"),
        (" [{job: first}]", " [{job: first, optional: true}]"),
        (" [job: first]", " [{job: first, optional: true}]"),
        ("\n    - 'first'", "\n    - job: 'first'\n      optional: true"),
        (
            "\n  - job: first # why\n    artifacts: false",
            "\n  - job: first # why\n    optional: true\n    artifacts: false",
        ),
    ],
)
def test_a_need_is_made_optional(mended, before, after):
    start = MAIN_ONLY + JOB + "  needs:"
    assert mended("needed-job-left-out", start + before + "\n") == start + after + "\n"


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("retyped-value", JOB + "  variables:\n    GPUS: 0,1\n", JOB + '  variables:\n    GPUS: "0,1"\n'),
        ("unused-template", ".a:\n  tags: [x]  # old\n\n" + JOB, JOB),
        ("unused-anchor", "job: &a\n  script: &b x\n", "job:\n  script: x\n"),
        ("commented-out-job", JOB + "\n#a:\n#  script: x\n\n# End\n", JOB + "\n# End\n"),
        ("command-changed-by-yaml", script("- ! grep a b"), script('- "! grep a b"')),
        ("command-changed-by-yaml", script("- cmake . \\", "  -DA=1"), script("- cmake .", "  -DA=1")),
        ("unset-is-not-empty", rule_with('$CI_COMMIT_TAG == ""'), rule_with("$CI_COMMIT_TAG == null")),
        (
            "logs-lost-on-failure",
            JOB + "  artifacts:\n    paths: [a.log]\n",
            JOB + "  artifacts:\n    when: always\n    paths: [a.log]\n",
        ),
    ],
)
def test_fixes(mended, rule, before, after):
    assert mended(rule, before) == after


def test_a_title_line_is_the_cause_and_the_rest_is_still_checked(check):
    plain = check({".gitlab-ci.yml": shared("samples/hpcc-fpga/.gitlab-ci.yml").read_text()})
    titled = check({".gitlab-ci.yml": shared("samples/hpcc-fpga-with-title.txt").read_text()})
    assert {"commented-out-check", "variable-not-expanded"} <= {finding.rule for finding in plain}
    assert [finding.rule for finding in titled] == ["syntax-error", *(finding.rule for finding in plain)]
    assert titled[0].spans[0].line == 1


def test_a_file_saved_on_windows_gives_the_same_findings(check):
    text = shared("samples/hpcc-fpga/.gitlab-ci.yml").read_text()

    def findings(saved):
        return [(each.rule, each.message, repr(each.spans[0])) for each in check({".gitlab-ci.yml": saved})]

    assert findings("\ufeff" + text.rstrip("\n").replace("\n", "\r\n")) == findings(text)
