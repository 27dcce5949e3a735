import pytest

from cilint.gitlab.keywords import ROOT, shape_at

REFUSED_IN_A_JOB = """
invalid-key     tag: [a]
invalid-key     paths: [a]
invalid-key     type: test
invalid-key     Tags: [a]
invalid-key     runs-on: a
invalid-key     run: [{name: a, script: b}]
invalid-key     trigger: a/b
invalid-key     publish: site
invalid-key     artifacts: {reports: {cobertura: a}}
invalid-key     artifacts: {access: all, public: true}
invalid-key     variables: {A: {value: a, description: b}}
invalid-key     rules: [{if: $A}], except: [a]
invalid-key     cache: {key: {files: [a], files_commits: [a]}}
invalid-value   tags: a
invalid-value   tags: [12]
invalid-value   stage: [test]
invalid-value   when: never
invalid-value   when: delayed
invalid-value   start_in: 1h
invalid-value   when: delayed, start_in: 8 days
invalid-value   timeout: soon
invalid-value   timeout: 60
invalid-value   timeout: $LIMIT
invalid-value   retry: 3
invalid-value   retry: {max: 1, when: gpu_failure}
invalid-value   parallel: 0
invalid-value   parallel: {matrix: [{A: [1.5]}]}
invalid-value   parallel: {matrix: [{A: }]}
invalid-value   allow_failure: "true"
invalid-value   coverage: total
invalid-value   coverage: /(?<=a)b/
invalid-value   only: [/(/]
invalid-value   only: main
invalid-value   cache: {key: a/b}
invalid-value   cache: {policy: keep}
invalid-value   cache: [{}, {}, {}, {}, {}]
invalid-value   artifacts: {expire_in: a while}
invalid-value   artifacts: {paths: ["*.html"], expose_as: Report}
invalid-value   environment: review/
invalid-value   image: {name: a, pull_policy: sometimes}
invalid-value   services: [{name: a, entrypoint: sh}]
invalid-value   variables: {A: [a]}
invalid-value   variables: {ON: a}
invalid-value   variables: {A: $B, B: $A}
invalid-value   rules: [{when: delayed}]
invalid-value   rules: [{changes: a}]
invalid-value   rules: [{allow_failure: {exit_codes: 1}}]
invalid-value   rules: [a]
invalid-value   after_script: [a, ~]
missing-key     id_tokens: {A: {}}
missing-key     secrets: {A: {file: true}}
missing-key     release: {tag_name: a}
missing-key     artifacts: {expose_as: a}
missing-key     needs: [{project: a/b, job: c}]
missing-key     inputs: {a: {type: string}}
size-limit      cache: {key: {files: [a, b, c]}}
invalid-needs   needs: [other, other]
invalid-needs   needs: [job]
undefined-job   needs: [.hidden]
undefined-job   needs: ["other: [a]"]
undefined-job   environment: {name: a, on_stop: absent}
invalid-value   environment: {name: a, on_stop: other}
invalid-rule-expression  rules: [{if: $A = "a"}]
invalid-rule-expression  rules: [{if: $A =~ /a/}]
invalid-rule-expression  rules: [{if: ($A}]
invalid-rule-expression  rules: [{if: falsenull ==}]
invalid-rule-expression  only: {variables: [$A &&]}
unknown-key     accelerators: 2
"""
ACCEPTED_IN_A_JOB = """
artifacts: , rules: , needs: []
before_script: []
only: [a], except: [b], rules: null
needs: {job: other, optional: true}
needs: [{pipeline: $PARENT, job: a}, {project: a/b, job: c, ref: d}]
timeout: 3 hours and 20 min, artifacts: {expire_in: never}
cache: {key: "$A", policy: $POLICY, fallback_keys: [a]}
variables: {A: 1.5, B: true, 3: a, C: , D: {value: a, expand: false}, E: $E}
rules: [[{exists: a}], {changes: {paths: [a], compare_to: b}}]
retry: {max: 2, when: [always], exit_codes: 137}
pages: {publish: site, expire_in: $KEEP}
"""
REFUSED_FILES = [
    ("invalid-key", "stage: [a]\njob: {script: x}"),
    ("invalid-key", "tags: [a]\njob: {script: x}"),
    ("invalid-key", "image: {script: x}\njob: {script: x}"),
    ("invalid-key", "image: a\ndefault: {image: b}\njob: {script: x}"),
    ("invalid-key", "job: {trigger: a/b, tags: [a]}"),
    ("invalid-key", "variables: {A: {value: a, desc: b}}\njob: {script: x}"),
    ("invalid-value", "variables: {A: {value: c, options: [a, b]}}\njob: {script: x}"),
    ("invalid-value", "workflow: {rules: [{when: manual}]}\njob: {script: x}"),
    ("invalid-value", ".empty:\njob: {script: x}"),
    ("invalid-value", "12: {script: x}"),
    ("missing-key", "include: {project: a/b}\njob: {script: x}"),
    ("invalid-include", "include: https://example.org/ci\njob: {script: x}"),
    ("invalid-configuration", "spec: {inputs: {a: }}\njob: {script: x}"),
    ("undefined-stage", "stages: [a]\njob: {script: x}"),
    ("undefined-stage", "include: {template: A.yml}\nstages: [a]\njob: {script: x, stage: b}"),
    ("undefined-job", "job: {trigger: {include: [{artifact: a.yml, job: absent}]}}"),
    ("invalid-input", "spec: {inputs: {a: {type: number, default: x}}}\n---\njob: {script: '$[[ inputs.a ]]'}"),
    ("invalid-input", "spec: {inputs: {a: {default: x}}}\n---\njob: {script: '$[[ inputs.a | upcase ]]'}"),
    ("size-limit", "job: {script: x, tags: [" + ", ".join(f"t{n}" for n in range(50)) + "]}"),
]


def with_keys(keys):
    return f"job: {{script: x, {keys}}}\nother: {{script: x}}\n.hidden: {{script: x}}"


@pytest.mark.parametrize(("rule", "keys"), [line.split(maxsplit=1) for line in REFUSED_IN_A_JOB.strip().splitlines()])
def test_refused_in_a_job(pipeline, rule, keys):
    assert {problem.rule for problem in pipeline(with_keys(keys)).problems} == {rule}


@pytest.mark.parametrize("keys", ACCEPTED_IN_A_JOB.strip().splitlines())
def test_accepted_in_a_job(pipeline, keys):
    assert not pipeline(with_keys(keys)).problems


@pytest.mark.parametrize(("rule", "text"), REFUSED_FILES)
def test_refused_files(pipeline, rule, text):
    assert [problem.rule for problem in pipeline(text).problems] == [rule]


@pytest.mark.parametrize(("parents", "is_valid"), [(11, True), (12, False)])
def test_depth_of_extends(pipeline, parents, is_valid):
    chain = "".join(f".t{n}: {{extends: .t{n + 1}}}\n" for n in range(1, parents))
    assert is_valid != bool(pipeline(f"job: {{extends: .t1}}\n{chain}.t{parents}: {{script: x}}").problems)


def test_every_problem_is_reported_once_at_its_line(pipeline):
    found = pipeline("""
        .base:
          scirpt: x
        a: {extends: .base, stage: biuld}
        b: {extends: .base, needs: [c]}
        broken:
          tags: [a
    """)
    assert sorted(problem.span.line for problem in found.problems) == [2, 6]
    found = pipeline(".base:\n  scirpt: x\na: {extends: .base, stage: biuld}\nb: {extends: .base, needs: [c]}\n#c:\n")
    assert sorted(problem.span.line for problem in found.problems) == [2, 3, 4]
    assert [related.span.line for problem in found.problems for related in problem.related] == [5]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("invalid-key", "artifacts: {path: [a]}", "artifacts: {paths: [a]}"),
        ("invalid-value", "tags: gpu", "tags: [gpu]"),
        ("invalid-value", "tags: [12.40]", 'tags: ["12.40"]'),
        ("invalid-value", "interruptible: 'true'", "interruptible: true"),
        ("invalid-value", 'after_script:\n  - echo a: "it\'s"', "after_script:\n  - 'echo a: \"it''s\"'"),
        ("undefined-stage", "stage: 'biuld'", "stage: 'build'"),
        ("invalid-rule-expression", "rules:\n  - if: $A and ${B}", "rules:\n  - if: $A && $B"),
        ("invalid-value", "variables: {SINCE: 2024-01-31}", 'variables: {SINCE: "2024-01-31"}'),
    ],
)
def test_fixes(mended, rule, before, after):
    assert mended(rule, f"job:\n  script: x\n  {before}\n") == f"job:\n  script: x\n  {after}\n"


def test_keywords_by_position():
    assert shape_at(["build", "artifacts", "when"]).values() == ("on_success", "on_failure", "always")
    assert "changes" in shape_at([".template", "rules"]).keywords()
    assert shape_at(["workflow", "rules", "when"]).values() == ("always", "never")
    assert shape_at(["build", "nonsense"]) is None


def test_every_keyword_has_a_summary():
    pending = [ROOT, ROOT.each]
    for shape in pending:
        assert [name for name, inner in shape.keywords().items() if not inner.summary] == []
        pending += [inner.each or inner for inner in shape.keywords().values()]
