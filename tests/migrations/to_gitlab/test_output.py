"""What a migration writes and states, apart from how it runs."""

import json
import subprocess
import tomllib

import pytest
import yaml

from cilint.engine.reading import load
from cilint.ir.conditions import Opaque, all_of, any_of, negate
from cilint.ir.labels import show_label
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.formulas import MOST_TESTS, for_writing
from cilint.migrations.to_gitlab.script.manual import MOST_MANUAL_PLACES
from cilint.migrations.to_gitlab.survey import MOST_CHOICES
from tests.migrations.to_gitlab.comparing import migrated, notes
from tests.support.engines import ROOT, program, shared
from tests.support.traces import Scenario, run_gitlab

EXAMPLES = sorted((ROOT / "migrations/examples/to-gitlab").glob("*/Jenkinsfile"))


def document(files):
    return yaml.safe_load(migrated(files).text)


def declarative(stages, agent="any", more=""):
    return f"pipeline {{\nagent {agent}\n{more}\nstages {{\n{stages}\n}}\n}}"


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.parent.name)
def test_worked_example(source):
    migration = migrated(source.read_text())
    assert not migration.ledger.has_manual_work
    assert migration.text == source.with_name(".gitlab-ci.yml").read_text()


def test_miopen(make_project):
    source = shared("samples/miopen/Jenkinsfile").read_text()
    migration = migrated(source)
    assert not migration.ledger.has_manual_work
    assert len(migration.text.splitlines()) <= len(source.splitlines())
    output, _ = load(make_project({".gitlab-ci.yml": migration.text}).root / ".gitlab-ci.yml")
    assert [show_label(job.placements[0].label) for job in output.jobs] == ["rocmtest && vega"] * 7
    assert migration.text.count("--device=/dev/kfd --device=/dev/dri --group-add video") == 3
    assert "docker build -t miopen --build-arg PREFIX=/usr/local --no-cache ." in migration.text


@pytest.mark.parametrize(("weekly", "cards"), [("true", "gpu-8x"), ("false", "gpu-1x")])
def test_weekly_runs_take_eight_gpus(weekly, cards):
    text = migrated((ROOT / "corpus/weekly-tuning/before/Jenkinsfile").read_text()).text
    trace = run_gitlab(text, Scenario(parameters={"weekly": weekly}, stubs=("python3", "rsync")))
    assert {tag for call in trace.calls for tag in call.tags if tag.startswith("gpu-")} == {cards}


UNTRANSLATABLE = {
    "label": "node(pickMachine()) { sh 'make' }",
    "label at run time": "def l\nnode { l = sh(script: 'probe', returnStdout: true).trim() }\nnode(l) { sh 'make' }",
    "guard": "node { if (somePlugin.isReady()) { sh 'make' } }",
    "command": 'node { sh "make ${new Date()}" }',
    "step": "node { uploadSomewhere(); sh 'make' }",
    "block": "node { withSomething { sh 'make' } }",
    "inside catch": "node { try { uploadSomewhere() } catch (e) { sh 'make' } }",
    "inside catchError": "node { catchError(buildResult: 'SUCCESS') { retry(2) { uploadSomewhere() } }; sh 'make' }",
    "inside a catchError that is the job": "node { catchError(buildResult: 'SUCCESS') { upload(); sh 'make' } }",
    "inside a try around machines": "try { node('a') { upload() }; node('b') { sh 'make' } } catch (e) { echo 'no' }",
    "history": declarative("stage('A') { steps { sh 'probe' } }", more="post { fixed { sh 'make' } }"),
    "quality gate": "node { recordIssues tool: gcc(), qualityGates: [[threshold: 1]]; sh 'make' }",
    "approval with values": "def a = input message: 'To?', parameters: [string(name: 'TO')]\nnode { sh \"make $a\" }",
    "pod out of sight": declarative("stage('A') { steps { sh 'make' } }", "{ kubernetes { yamlFile 'absent.yaml' } }"),
    "inheriting pod out of sight": declarative(
        "stage('A') { steps { sh 'make' } }", "{ kubernetes { inheritFrom 'base'; yamlFile 'absent.yaml' } }"
    ),
    "computed GPUs of a pod": """podTemplate(yaml: "spec: {nodeSelector: {card: '${params.CARD}'}}") {
        node(POD_LABEL) { sh 'make' } }""",
    "two locks": "node { lock('a') { sh 'make' }; lock('b') { sh 'make' } }",
    "library": "@Library('tools') _\nbuildEverything()",
    "empty file": "def unused() { sh 'make' }",
}


@pytest.mark.parametrize("source", UNTRANSLATABLE.values(), ids=UNTRANSLATABLE)
def test_manual_work_fails_its_job_before_the_work(source):
    migration = migrated(source)
    assert notes(migration, "manual")
    assert all(note.startswith("Not translated") for note in notes(migration, "manual"))
    trace = run_gitlab(migration.text, Scenario(approve=True))
    assert trace.result == "FAILURE"
    assert "Not migrated, Jenkinsfile line" in trace.log
    assert not [command for command in trace.commands if command.startswith("make")]


def test_a_missing_library_says_how_to_map_it():
    snippets = [row.snippet for row in migrated("@Library('tools') _\nbuildEverything()").ledger.rows if row.snippet]
    assert [list(tomllib.loads(snippet)["libraries"]) for snippet in snippets] == [["tools"]]


def test_an_unknown_value_in_a_notification_is_no_manual_work():
    migration = migrated('node { sh "make"; def at = new Date(); echo "at $at"; slackSend message: "at $at" }')
    assert not migration.ledger.has_manual_work


def test_tags_are_derived_and_renamed():
    migration = migrated(
        {"Jenkinsfile": "node('gpu && (a || b) && !vm') { sh 'make' }", "cilint.toml": '[labels]\ngpu = "site-gpu"\n'}
    )
    (job,) = (job for name, job in yaml.safe_load(migration.text).items() if "tags" in job)
    assert job["tags"] == ["site-gpu", "a-or-b", "not-vm"]
    assert migration.labels == {"site-gpu": "gpu", "a-or-b": "a || b", "not-vm": "!vm"}


def docker_stage(name, arguments):
    agent = f"agent {{ docker {{ image 'rocm'; label 'gpu'; args '{arguments}' }} }}"
    return f"stage('{name}') {{ {agent}; steps {{ sh 'make' }} }}"


def test_device_arguments_go_to_the_runner():
    migration = migrated(declarative(docker_stage("A", "--device=/dev/kfd --shm-size 2g --gpus all -u 0"), "none"))
    (runner,) = tomllib.loads(next(row.snippet for row in migration.ledger.rows if row.snippet))["runners"]
    assert runner["docker"] == {"devices": ["/dev/kfd"], "shm_size": 2 << 30, "gpus": "all"}
    assert yaml.safe_load(migration.text)["A"]["image"] == {"name": "rocm", "docker": {"user": "0"}}


def test_jobs_with_one_label_and_different_devices_start_their_own_containers():
    jobs = document(declarative(docker_stage("A", "--gpus 1") + "\n" + docker_stage("B", "--gpus 8"), "none"))
    assert "image" not in jobs["A"]
    assert "--gpus 8 rocm" in jobs["B"]["script"][0]


def test_a_pod_keeps_its_gpus():
    pod = "spec:\n  containers:\n  - {name: cuda, image: 'cuda:12', resources: {limits: {nvidia.com/gpu: 2}}}"
    stage = "stage('A') { steps { container('cuda') { sh 'make' } } }"
    migration = migrated(declarative(stage, f"{{ kubernetes {{ yaml '''{pod}\n''' }} }}"))
    job = yaml.safe_load(migration.text)["A"]
    assert (job["image"], job["tags"]) == ("cuda:12", ["kubernetes", "nvidia.com-gpu-2"])
    (runner,) = tomllib.loads(next(row.snippet for row in migration.ledger.rows if row.snippet))["runners"]
    patch = json.loads(runner["kubernetes"]["pod_spec"][0]["patch"])
    assert patch["containers"] == [{"name": "build", "resources": {"limits": {"nvidia.com/gpu": "2"}}}]


def test_a_timer_alone_does_not_start_on_a_push():
    source = declarative("stage('A') { steps { sh 'make' } }", more="triggers { cron('H/15 H(2-4) * * 6') }")
    migration = migrated(source)
    assert run_gitlab(migration.text, Scenario(event="push")).commands == []
    assert "Create a pipeline schedule for `*/15 2 * * 6`." in notes(migration, "setup")


def test_a_password_default_is_never_written():
    more = "parameters { password(name: 'KEY', defaultValue: 'hunter2') }"
    migration = migrated(declarative("stage('A') { steps { sh \"deploy ${params.KEY}\" } }", more=more))
    assert "hunter2" not in migration.text + repr([row.note for row in migration.ledger.rows])


def test_psych_reads_back_every_value_as_text():
    values = ["0,1,2", "70,80", "3.10", "012", "1:30", "2024-01-01", ":a", "yes", "Off", "null", "~", "1_000", "0x1F"]
    values += [".5", "1e3", "a: b", "a #b", "- a", "*a", "&a", "!a", "[a]", "{a}", " a ", "'", "é\x07", "1\n2", "8h"]
    listed = ", ".join(json.dumps(f"V{index}={value}", ensure_ascii=False) for index, value in enumerate(values))
    text = migrated(f"stage('on') {{ node('1.10') {{ withEnv([{listed}]) {{ sh 'true' }} }} }}").text
    reading = "puts JSON.generate(YAML.safe_load(STDIN.read, aliases: true))"
    ruby = subprocess.run(
        [program("ruby"), "-Ku", "-ryaml", "-rjson", "-e", reading],
        input=text.encode(),
        capture_output=True,
        check=True,
    )
    job = json.loads(ruby.stdout)["on"]
    assert [job["variables"][f"V{index}"] for index in range(len(values))] == values
    assert (job["tags"], job["script"]) == (["1.10"], ["true"])


def test_simple_commands_stay_simple():
    job = document(declarative("stage('A') { steps { sh 'cmake .'; sh 'make -j8 2>log' } }"))["A"]
    assert job == {"stage": "A", "script": ["cmake .", "make -j8 2>log"]}


@pytest.mark.parametrize("name", ["pages", "default", ".hidden", "a\\nb", "x" * 300])
def test_any_stage_name_gives_an_ordinary_job(name):
    text = migrated(f"stage('{name}') {{ node {{ sh 'make' }} }}").text
    assert run_gitlab(text).commands == ["make"]
    assert "pages" not in yaml.safe_load(text)


def test_line_ends_and_a_byte_order_mark_change_nothing():
    source = "\n" + EXAMPLES[0].read_text()
    assert migrated("\ufeff" + source.replace("\n", "\r\n")).text == migrated(source).text


def test_a_text_past_the_limit_of_choices_is_manual():
    choices = "".join(f"${{params.P{number} == 'x' ? 'a' : 'b'}}" for number in range(MOST_CHOICES + 1))
    assert f"limit of {MOST_CHOICES}" in notes(migrated(f'node {{ sh "make {choices}" }}'), "manual")[0]


def test_a_job_past_the_limit_of_manual_places_is_left_whole():
    steps = "\n".join(f"upload{number}()" for number in range(MOST_MANUAL_PLACES + 1))
    text = migrated(f"node {{ stage('A') {{\n{steps}\n}}\nstage('B') {{ sh 'make' }} }}").text
    assert text.count(f"limit of {MOST_MANUAL_PLACES}") == 2
    assert "sh 'make'" in text


def test_a_formula_that_doubles_is_refused():
    condition = Opaque("start")
    for number in range(40):
        condition = any_of(all_of(condition, Opaque(f"a{number}")), all_of(negate(condition), Opaque(f"b{number}")))
    with pytest.raises(UntranslatableError, match=f"limit of {MOST_TESTS:,}"):
        for_writing(condition)


WINDOWS = """node('windows') {
    dir('sub') { withEnv(["GREETING=it's me"]) { pwsh 'Set-Content out.txt $env:GREETING' } }
    try { pwsh 'exit 3' } catch (e) { pwsh 'Add-Content sub/out.txt caught' }
    archiveArtifacts 'sub/*.txt'
    timeout(1) { pwsh 'Add-Content sub/out.txt timely' }
    catchError { timeout(time: 1, unit: 'SECONDS') { pwsh 'Start-Sleep 20; Add-Content sub/out.txt late' } }
    pwsh 'Add-Content sub/out.txt "after$env:GREETING"'
}"""


def test_a_windows_job_runs_in_powershell(tmp_path):
    job = document(WINDOWS)["On windows"]
    (tmp_path / "job.ps1").write_text(
        "\n".join(("$ErrorActionPreference = 'Stop'", *job["before_script"], *job["script"]))
    )
    done = subprocess.run(
        [program("pwsh"), "-NoProfile", "-NonInteractive", "-File", "job.ps1"], cwd=tmp_path, capture_output=True
    )
    assert (tmp_path / "sub/out.txt").read_text().splitlines() == ["it's me", "caught", "timely", "after"], done.stderr
    assert done.returncode == 1
