"""The two GitLab samples. Their scripts are never run: every shell step is replaced by one that only reports."""

import re

from cilint.engine.discovery import Workspace
from cilint.engine.migrating import migrate
from cilint.engine.reading import load
from cilint.ir.pipeline import Platform
from cilint.project.files import Files
from tests.migrations.to_jenkins.support import notes
from tests.support.engines import shared
from tests.support.traces import Scenario, run_jenkins

ONLY_REPORTS = "def sh(text) { echo text }\n"


def sample(name):
    path = shared("samples") / name / ".gitlab-ci.yml"
    return path, migrate(path, Platform.JENKINS, Workspace(Files()))


def scripts(trace):
    return [step for step in trace.steps if step["step"] == "echo"]


def test_fpga_is_a_few_functions_and_their_chains():
    path, migration = sample("hpcc-fpga")
    assert not notes(migration, "manual")
    assert len(migration.text.splitlines()) <= len(path.read_text().splitlines())
    assert re.findall(r"(?m)^def (\w+Job)\(", migration.text) == ["checkJob", "buildDocsJob", "buildJob", "testJob"]


def test_fpga_submits_each_script_once():
    path, migration = sample("hpcc-fpga")
    # The submission is real, to the stub scheduler. What it submits is a stand-in that names the job.
    text = re.sub(
        r"(?s)def submitToSlurm\(String options, String script\) \{",
        r"""\g<0>; script = 'make "$STAGE_NAME"'""",
        migration.text,
    )
    assert text != migration.text
    trace = run_jenkins(text)
    runs = [call for call in trace.calls if call.arguments[0] == "make"]
    assert sorted(call.arguments[1] for call in runs) == sorted(job.name for job in load(path)[0].jobs)
    assert (len(runs), trace.result, {call.label for call in runs}) == (34, "SUCCESS", {"jacamar"})
    assert all(
        call.scheduler.startswith("sbatch -A pc2-mitarbeiter -p normal -q cont -t 00:30:00 -n 2") for call in runs
    )


def test_kokkos_keeps_its_label_its_backslash_and_its_token_out_of_groovy():
    _, migration = sample("kokkos-frontier")
    steps = scripts(run_jenkins(migration.text + ONLY_REPORTS, Scenario(secrets={"GH_BENCHMARK_PAT": "hunter2"})))
    text = "".join(step["arguments"]["message"] for step in steps)
    assert {step["label"] for step in steps} == {"frontier && shell"}
    assert "kokkos-benchmark-results/Frontier/ \\;\n" in text
    assert "clang-tidy\\;-warnings-as-errors" in text
    assert 'https://"$GH_BENCHMARK_PAT"@github.com' in text
    assert "hunter2" not in text
    assert "credentialsId: 'GH_BENCHMARK_PAT'" in migration.text


def test_kokkos_removes_nothing_unasked():
    _, migration = sample("kokkos-frontier")

    def removes(scenario):
        return any(
            "rm -rf" in step["arguments"]["message"]
            for step in scripts(run_jenkins(migration.text + ONLY_REPORTS, scenario))
        )

    assert not any(
        removes(Scenario(event=event, approve=True)) for event in ("push", "web", "schedule", "merge_request_event")
    )
    assert removes(Scenario({"RUN_ROOT_CLENAUP": "true"}))
