"""Inputs, includes, `extends`, `!reference` and defaults."""

import csv
import json

import pytest

from cilint.engine.inspection import reader_findings, with_children
from cilint.engine.reading import load
from cilint.gitlab.nodes import to_data
from cilint.gitlab.reader import read
from cilint.ir.conditions import Equals, Opaque
from cilint.ir.labels import show_label
from cilint.ir.references import Kind, Reference
from cilint.ir.symbols import SymbolKind
from cilint.project.project import Project
from tests.support.engines import shared


def merged(pipeline, name):
    return to_data(pipeline.definitions[name])


def test_conformance_verdicts_and_job_lists():
    folder = shared("conformance")
    rows = csv.DictReader((folder / "cases.tsv").read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    wrong, rows = [], [row for row in rows if row["platform"] == "gitlab"]
    for row in rows:
        project = Project((folder / row["path"]).parent)
        top = read(project.files.read(folder / row["path"]), project)
        findings = [finding for each in with_children(top) for finding in reader_findings(each, project)]
        refused = any(finding.family == "invalid" for finding in findings)
        jobs_differ = row["expected_jobs"] and sorted(top.definitions) != json.loads(row["expected_jobs"])
        if refused != (row["verdict"] == "invalid") or jobs_differ:
            wrong.append(row["path"])
    assert len(rows) > 200
    assert wrong == []


def test_later_files_win_and_only_mappings_merge(pipeline):
    found = pipeline(
        {
            ".gitlab-ci.yml": "include: [a.yml, /b.yml]\njob: {variables: {C: main}}",
            "a.yml": "include: c.yml\njob: {tags: [a], variables: {A: a, B: a}}",
            "b.yml": "job: {tags: [b], variables: {B: b, C: b}}",
            "c.yml": "job: {script: c, variables: {A: c}}",
        }
    )
    assert merged(found, "job") == {"script": "c", "tags": ["b"], "variables": {"A": "a", "B": "b", "C": "main"}}


@pytest.mark.parametrize(
    ("glob", "names"), [("ci/*.yml", ["top"]), ("ci/**.yml", ["deep", "top"]), ("ci/**/*.yml", ["deep"])]
)
def test_globs(jobs, glob, names):
    files = {
        ".gitlab-ci.yml": f"include: {glob}",
        "ci/top.yml": "top: {script: x}",
        "ci/a/deep.yml": "deep: {script: x}",
    }
    assert sorted(jobs(files)) == names


def test_include_rules_guard_its_jobs(jobs):
    entry = """
        include:
          - {local: a.yml, rules: [{if: $GPU == "1"}]}
          - {local: b.yml, rules: [{exists: [absent]}]}
          - {local: c.yml, rules: [{exists: [a.yml]}]}
    """
    found = jobs({".gitlab-ci.yml": entry} | {f"{name}.yml": f"{name}: {{script: x}}" for name in "abc"})
    assert sorted(found) == ["a", "c"]
    assert found["a"].guards[0].condition == Equals(Reference(Kind.VARIABLE, "GPU"), "1")


def test_a_job_that_conditional_includes_define_differently_is_marked(jobs):
    entry = "include: [{local: a.yml, rules: [{if: $A}]}, {local: b.yml, rules: [{if: $B}]}]"
    assert jobs({".gitlab-ci.yml": entry, "a.yml": "job: {script: a}", "b.yml": "job: {script: b}"})["job"].unread


@pytest.mark.parametrize(
    "include",
    [
        "{project: hpc/ci, file: /templates/gpu.yml}",
        "{component: $CI_SERVER_FQDN/hpc/ci/gpu@1.0}",
        "{remote: 'https://example.org/hpc/ci/templates/gpu.yml'}",
    ],
)
def test_the_configuration_maps_outside_includes(make_project, include):
    project = make_project(
        {
            ".gitlab-ci.yml": f"include: [{include}]\njob: {{extends: .gpu, script: x}}",
            "cilint.toml": '[includes]\n"hpc/ci" = "vendor"',
            "vendor/templates/gpu.yml": "include: tags.yml\n.gpu: {extends: .tags}",
            "vendor/tags.yml": ".tags: {tags: [a100]}",
        }
    )
    found, _ = load(project.root / ".gitlab-ci.yml")
    assert not found.unread
    assert show_label(found.jobs[0].placements[0].label) == "a100"


def test_an_outside_include_makes_only_what_it_could_touch_unknown(pipeline):
    found = pipeline("""
        include: {project: hpc/ci, file: gpu.yml}
        own: {script: x, tags: [cpu], needs: [theirs], stage: theirs, when: manul}
        inherits: {extends: .gpu}
    """)
    jobs = {job.name: job for job in found.jobs}
    assert [unread.name for unread in found.unread] == ["hpc/ci"]
    assert [problem.span.text for problem in found.problems] == ["manul"]
    assert not jobs["own"].unread
    assert isinstance(jobs["inherits"].placements[0].label, Opaque)
    assert isinstance(jobs["inherits"].condition, Opaque)


def test_a_fragment_is_not_judged_as_whole(pipeline):
    text = "include: elsewhere.yml\na: {extends: .b, needs: [c], stage: d}\n"
    text += "e: {script: [!reference [.f, g]]}\nh: {tags: [i]}"
    assert not pipeline(text, fragment=True).problems


def test_includes_are_found_when_the_root_was_guessed_too_low(tmp_path):
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/.gitlab-ci.yml").write_text("include: ci/jobs.yml")
    (tmp_path / "ci/jobs.yml").write_text("job: {script: x}")
    project = Project(tmp_path / "ci")
    assert [job.name for job in read(project.files.read(tmp_path / "ci/.gitlab-ci.yml"), project).jobs] == ["job"]


def test_an_include_cannot_leave_the_root(tmp_path):
    (tmp_path / "project/.git").mkdir(parents=True)
    (tmp_path / "project/.gitlab-ci.yml").write_text("include: ../outside.yml")
    (tmp_path / "outside.yml").write_text("job: {script: x}")
    found, _ = load(tmp_path / "project/.gitlab-ci.yml")
    assert not found.jobs
    assert [problem.rule for problem in found.problems] == ["invalid-include"]


def test_extends_references_and_defaults(pipeline):
    found = pipeline("""
        default: {tags: [cpu], image: base, retry: 1}
        .a: {script: [a], variables: {A: a, B: a}, cache: {paths: [x]}}
        .b: {extends: .a, variables: {B: b}}
        job:
          extends: [.a, .b]
          cache: null
          inherit: {default: [tags, image]}
          image: own
          script: [!reference [.b, script], own]
    """)
    job = merged(found, "job")
    assert (job["script"], job["variables"]) == ([["a"], "own"], {"A": "a", "B": "b"})
    assert (job["tags"], job["image"], job["cache"], "retry" in job) == (["cpu"], "own", None, False)
    assert [origin.name for origin in found.jobs[0].origins] == [".b", ".a"]
    assert [item.span.line for item in found.jobs[0].steps[0].items] == [2, 9]


def test_inputs_keep_their_types_and_places(pipeline):
    found = pipeline(
        {
            ".gitlab-ci.yml": "include: [{local: a.yml, inputs: {name: gpu test, count: '2'}}]",
            "a.yml": """
                spec:
                  inputs:
                    name:
                    count: {type: number}
                    tags: {type: array, default: [a, b]}
                ---
                $[[ inputs.name | truncate(0,3) ]]:
                  parallel: $[[ inputs.count ]]
                  tags: ["$[[ inputs.tags ]]", c]
                  script: run $[[ inputs.name ]] $[[ inputs.name | posix_escape ]] $[[ inputs.tags[1] ]]
            """,
        }
    )
    assert merged(found, "gpu") == {"parallel": 2, "tags": ["a", "b", "c"], "script": "run gpu test gpu\\ test b"}
    assert found.jobs[0].steps[0].items[0].span_of(4, 7).source is found.source


def test_inputs_of_the_entry_file_are_parameters(pipeline):
    found = pipeline("""
        spec:
          inputs:
            arch: {default: a, options: [a, b]}
            after:
        ---
        job:
          script: make $[[ inputs.arch ]]
          rules: [{if: '"$[[ inputs.arch ]]" == "b"'}]
        next: {script: x, needs: ["$[[ inputs.after ]]"]}
    """)
    arch = Reference(Kind.PARAMETER, "arch")
    assert not found.problems
    assert found.parameters["arch"].choices == ("a", "b")
    assert found.jobs[0].condition == Equals(arch, "b")
    assert [hole.reference for hole in found.jobs[0].steps[0].items[0].holes()] == [arch]
    assert found.jobs[1].unread


def test_child_pipelines(pipeline):
    found = pipeline(
        {
            ".gitlab-ci.yml": "a: {trigger: {include: child.yml}}\nb: {trigger: {include: child.yml}}",
            "child.yml": "inner: {script: x}\nagain: {trigger: {include: child.yml}}",
        }
    )
    (child,) = found.children
    assert found.child_of == {"a": child, "b": child}
    assert ([job.name for job in child.jobs], child.child_of) == (["inner", "again"], {})


def test_symbols_know_their_uses(pipeline):
    found = pipeline("""
        stages: [one]
        .base: &base {stage: one}
        a: {extends: .base, script: [!reference [.base, stage]]}
        b: {<<: *base, script: x, needs: [{job: a}]}
    """)
    uses = {(symbol.kind, symbol.name): [use.text for use in symbol.uses] for symbol in found.symbols}
    assert uses == {
        (SymbolKind.ANCHOR, "base"): ["base"],
        (SymbolKind.TEMPLATE, ".base"): [".base", ".base"],
        (SymbolKind.JOB, "a"): ["a"],
        (SymbolKind.JOB, "b"): [],
        (SymbolKind.STAGE, "one"): ["one"],
    }


def test_default_with_a_script_is_a_job(jobs):
    assert list(jobs("default: {script: x}")) == ["default"]
