"""What is not translated fails, what must be set up is said, and the file has the shape that a team would give it."""

import re

import pytest

from cilint.migrations.to_jenkins.stages import MOST_DECLARED_STAGES
from cilint.migrations.to_jenkins.tasks import MOST_JOBS_IN_CHILDREN
from tests.migrations.to_jenkins.support import ENTRY, migrated, notes, on_jenkins, work
from tests.support.engines import program
from tests.support.traces import Scenario, run_jenkins


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("include: [{project: site/ci, file: a.yml}]\njob: {extends: .gpu, script: [make]}", '"site/ci" = "FOLDER"'),
        ("job: {script: [make], rules: [if: $CI_MERGE_REQUEST_LABELS !~ /skip/]}", "CI_MERGE_REQUEST_LABELS"),
        ("include: [{project: site/ci, file: a.yml}]\njob: {script: [make]}", '"site/ci" = "FOLDER"'),
        ("job: {script: [make], variables: {SCHEDULER_PARAMETERS: -A $ACCOUNT -C 'a|b'}}", "variables and quotes"),
        ("job: {script: [make], rules: [if: $A =~ $B]}", "no translation"),
        ("workflow: {rules: [if: $A =~ $B]}\njob: {script: [make]}", "no translation"),
        ("job: {script: [make $CI_RUNNER_VERSION], allow_failure: true}", "CI_RUNNER_VERSION"),
        ("job: {script: [make], release: {tag_name: v1, description: x}}", "releases"),
        ("job: {script: [make], needs: [{project: a/b, job: c, ref: main}]}", "another pipeline"),
        ("job: {script: [make], image: $REGISTRY_TOKEN/a}", "secret"),
        ("job: {trigger: {include: .gitlab-ci.yml}}", "its own file"),
        ("job: {trigger: {include: [{artifact: a.yml, job: b}]}}", "generated"),
        (
            "job: {script: [make], variables: {A_SCHEDULER_PARAMETERS: -N1, B_SCHEDULER_PARAMETERS: -N2}}",
            "do not say which",
        ),
    ],
)
def test_manual_work_fails_before_it_takes_an_agent(make_project, source, note):
    migration = migrated(make_project, source)
    assert any(note in each for each in notes(migration, "manual"))
    assert "// TODO: " in migration.text
    trace = run_jenkins(migration.text)
    assert (trace.result, [step["step"] for step in trace.steps if step["step"] == "node"]) == ("FAILURE", [])


@pytest.mark.parametrize(
    ("job", "status", "note"),
    [
        ("script: [deploy $API_TOKEN]", "setup", "secret text credential API_TOKEN"),
        ("script: [make], id_tokens: {ID: {aud: x}}", "setup", "credential ID: an OpenID Connect"),
        ("script: [make], secrets: {KEY: {vault: a/b}}", "setup", "secret file credential KEY"),
        ("script: [make $SITE_ROOT]", "setup", "sets SITE_ROOT"),
        ("script: [make], rules: [if: $CI_PIPELINE_SOURCE == 'schedule']", "setup", "trigger"),
        ("script: [make], image: a, resource_group: b", "setup", "Docker Pipeline, Lockable Resources"),
        ("script: [make], variables: {SCHEDULER_PARAMETERS: --odd}", "setup", "SUBMIT_JOB"),
        ("trigger: group/other", "setup", "Jenkins job group/other"),
        ("script: [make], environment: production", "approximate", "deployments"),
        ("script: [make $CI_PIPELINE_ID]", "approximate", "CI_PIPELINE_ID differs"),
    ],
)
def test_rows(make_project, job, status, note):
    migration = migrated(make_project, f"job: {{{job}}}")
    assert any(note in each for each in notes(migration, status))
    assert not notes(migration, "manual")


def test_added_waits_are_named(make_project):
    source = "a: {stage: build, script: [a]}\nb: {stage: build, script: [b]}\n"
    source += "c: {needs: [a], script: [c]}\nd: {needs: [a, b], script: [d]}"
    migration = migrated(make_project, source)
    ((row, jobs),) = [pair for pair in migration.ledger.jobs_by_row.items() if pair[0].status == "approximate"]
    assert (jobs, "also waits for b." in row.note) == ({"c"}, True)


@pytest.mark.parametrize(
    ("job", "scenario"),
    [
        ("tags: [$GPU_RUNNER], script: [make]", Scenario()),
        ("script: [make $CI_REGISTRY_IMAGE]", Scenario()),
        ("script: [make], variables: {SCHEDULER_PARAMETERS: --odd}", Scenario()),
    ],
)
def test_a_missing_setting_stops_the_run(make_project, job, scenario):
    trace = run_jenkins(migrated(make_project, f"job: {{{job}}}").text, scenario)
    assert (trace.result, trace.commands) == ("FAILURE", [])


def test_an_empty_tag_admits_no_agent(make_project):
    source = "variables: {POOL: {value: gpu, description: Where}}\njob: {tags: [$POOL], script: [make]}"
    trace = run_jenkins(migrated(make_project, source).text, Scenario({"POOL": ""}))
    assert trace.calls[0].label == "null"


def test_skipped_and_waiting_jobs_hold_no_agent(make_project):
    source = """
        skipped: {tags: [gpu], script: [make], rules: [if: $CI_COMMIT_TAG]}
        optional: {tags: [gpu], script: [make], when: manual}
        delayed: {stage: build, tags: [cpu], script: [make], when: delayed, start_in: 2 hours}
        blocking: {stage: deploy, tags: [gpu], script: [make], rules: [when: manual]}
    """
    trace = run_jenkins(migrated(make_project, source).text)
    steps = [(step["step"], step["label"]) for step in trace.steps if step["step"] in ("node", "input", "sleep")]
    assert (steps, trace.calls[0].label) == ([("sleep", None), ("node", None), ("input", None)], "cpu")


def test_slurm_variables_become_options(make_project):
    source = "job: {variables: {SLURM_GPUS_PER_NODE: 4, SCHEDULER_PARAMETERS: \"-p gpu -C 'a|b'\"}, script: [make]}"
    (call,) = work(run_jenkins(migrated(make_project, source).text))
    assert call.scheduler.startswith("sbatch -p gpu -C a|b --gpus-per-node=4 ")


@pytest.mark.parametrize(
    "job",
    ["tags: [shell], script: [make]", "script: [srun $SCHEDULER_PARAMETERS make]"],
)
def test_some_jobs_are_not_submitted(make_project, job):
    migration = migrated(make_project, f"variables: {{SCHEDULER_PARAMETERS: -p gpu}}\njob: {{{job}}}")
    assert "sbatch" not in migration.text


def test_a_batch_job_gives_back_its_log(make_project):
    source = "job: {variables: {SCHEDULER_PARAMETERS: -N 1}, script: [echo from $((6 * 7)), make]}"
    trace = run_jenkins(migrated(make_project, source).text, Scenario().failing("make", 3))
    assert ("from 42" in trace.log, "exit code 3" in trace.log) == (True, True)


def test_powershell_stops_at_the_first_failure(make_project):
    program("pwsh")
    source = "job: {tags: [windows], variables: {A: x}, script: [make $A $env:A, ctest, deploy]}"
    trace = run_jenkins(migrated(make_project, source).text, Scenario().failing("ctest", 4))
    assert (trace.result, trace.commands) == ("FAILURE", ["make x x", "ctest"])


def test_a_workflow_rule_may_set_what_it_tests(make_project):
    source = "workflow: {rules: [{if: $KIND == null, variables: {KIND: usual}}]}\njob: {script: [make $KIND]}"
    text = migrated(make_project, source).text
    assert run_jenkins(text).commands == ["make usual"]
    assert run_jenkins(text, Scenario(site={"KIND": "other"})).commands == []


def test_an_entry_point_that_only_sets_variables(make_project):
    source = "job: {image: {name: tool, entrypoint: [/usr/bin/env, MODE=a]}, script: [make $MODE]}"
    (call,) = run_jenkins(migrated(make_project, source).text).calls
    assert (call.command, call.docker.split()[-1]) == ("make a", "--entrypoint=")


def test_an_empty_variable_stays_set(make_project):
    source = "variables: {CUDA_VISIBLE_DEVICES: ''}\njob: {script: [ctest]}"
    assert run_jenkins(migrated(make_project, source).text).calls[0].environment["CUDA_VISIBLE_DEVICES"] == ""


def test_no_untagged_job_runs_before_an_unread_include_fails(make_project):
    trace = run_jenkins(migrated(make_project, "include: {project: a/b, file: c.yml}\njob: {script: [deploy]}").text)
    assert (trace.result, trace.commands) == ("FAILURE", [])


def test_changes_since_another_branch(make_project):
    source = "job: {script: [make], rules: [changes: {paths: [src/*], compare_to: refs/heads/main}]}"
    text = migrated(make_project, source).text
    for paths, commands in ((("src/a",), ["make"]), (("docs/a",), [])):
        trace = on_jenkins({}, text, Scenario(event="schedule", changed=paths))
        assert [call.command for call in work(trace)] == commands


def test_templates_and_matrices_keep_their_shape(make_project):
    source = """
# Builds one backend.
.compile:
  stage: build
  script: [cmake -DBACKEND=$BACKEND ., make]
cuda: {extends: .compile, tags: [cuda], variables: {BACKEND: CUDA}}
# The AMD build.
hip: {extends: .compile, tags: [rocm], variables: {BACKEND: HIP}}
test: {tags: [$GPU], parallel: {matrix: [{GPU: [a100, mi300]}]}, script: [ctest]}
"""
    text = migrated(make_project, source).text
    assert "// Builds one backend.\ndef compileJob(Map job) {" in text
    assert "compileJob(label: 'rocm', variables: ['BACKEND=HIP'])" in text
    assert (text.count("cmake"), "// The AMD build." in text) == (1, True)
    assert re.search(r"matrix \{\s+axes \{\s+axis \{\s+name 'GPU'\s+values 'a100', 'mi300'", text)


def test_a_large_pipeline_keeps_each_method_small(make_project):
    count = MOST_DECLARED_STAGES * 2
    source = "".join(f"b{n}: {{stage: build, script: [make {n}]}}\n" for n in range(count))
    source += "".join(f"t{n}: {{needs: [{f't{n - 1}' if n else 'b0'}], script: [ctest {n}]}}\n" for n in range(50))
    text = migrated(make_project, source).text
    assert max(block.count("stage(") for block in re.split(r"(?m)^(?=def )", text)) <= MOST_DECLARED_STAGES
    trace = run_jenkins(text, Scenario().failing("ctest 47"))
    assert (trace.result, len(trace.commands)) == ("FAILURE", count + 48)


def test_a_child_that_is_all_out_of_sight_fails_its_trigger(make_project):
    files = {ENTRY: "t: {trigger: {include: child.yml}}", "child.yml": "include: {project: site/ci, file: a.yml}"}
    assert run_jenkins(migrated(make_project, files).text).jobs == {"t": "FAILURE"}


def test_child_pipelines_have_a_limit(make_project):
    child = "".join(f"j{n}: {{script: [make]}}\n" for n in range(MOST_JOBS_IN_CHILDREN + 1))
    migration = migrated(make_project, {ENTRY: "t: {trigger: {include: child.yml}}", "child.yml": child})
    assert [f"limit of {MOST_JOBS_IN_CHILDREN}" in note for note in notes(migration, "manual")] == [True]


def test_files_as_people_save_them(make_project):
    source = "# Title\n\njob:\n  script:\n    - |\n      make a\n      make b"
    assert migrated(make_project, "\ufeff" + source.replace("\n", "\r\n")).text == migrated(make_project, source).text


def test_names_are_only_text(make_project):
    source = """
        "it's ${a} \\\\u": {tags: [a || b], script: [make]}
        slug: {script: [make $CI_COMMIT_REF_SLUG], after_script: [notify]}
    """
    first, second, _ = run_jenkins(migrated(make_project, source).text).calls
    assert (first.job, first.label, second.command) == ("it's ${a} \\u", '("a || b")', "make main")


def test_the_ledger_says_that_tagged_jobs_run_without_an_unread_include(make_project):
    migration = migrated(make_project, "include: [{project: site/ci, file: a.yml}]\njob: {tags: [a], script: [make]}")
    assert any("before the stage `Includes`" in note for note in notes(migration, "approximate"))


@pytest.mark.parametrize("use", ["printf %s $NAME", "cat <<< $NAME", 'test -n "$NAME"'])
def test_options_that_a_script_only_looks_at_still_reach_the_scheduler(make_project, use):
    source = f"job: {{script: ['{use}'], variables: {{NAME: --gres=gpu:4}}}}".replace("NAME", "SCHEDULER_PARAMETERS")
    assert "submitToSlurm('$SCHEDULER_PARAMETERS'" in migrated(make_project, source).text


@pytest.mark.parametrize("use", ["./submit test $NAME", "echo $NAME; ./submit $NAME", "test -n a && ./submit $NAME"])
def test_options_that_a_script_passes_on_are_not_submitted_twice(make_project, use):
    source = f"job: {{script: ['{use}'], variables: {{NAME: --gres=gpu:4}}}}".replace("NAME", "SCHEDULER_PARAMETERS")
    assert "submitToSlurm" not in migrated(make_project, source).text
