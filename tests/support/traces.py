"""Runs a pipeline for real, on either platform, and gives a trace of one form. Only for pipelines written for tests.

    trace = run_jenkins({"Jenkinsfile": text}, Scenario(parameters={"GPU": "true"}, fail={"make test": 2}))
    trace = run_gitlab({".gitlab-ci.yml": text}, Scenario(branch="dev"))
    trace.result, trace.commands, trace.calls[0].label, trace.jobs

Scripts run in real shells. The programs in STUBS only record their calls, and those calls are the trace. Parallel work
runs one branch after another. One JVM and one Node process serve every run, and start on first use.
"""

import atexit
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import pytest

from tests.support.engines import java_environment, program

HERE = Path(__file__).parent
STUBS = (
    *("make", "cmake", "ctest", "ninja", "gcc", "hipcc", "nvcc", "mvn", "npm", "pip", "pytest", "clinfo"),
    *("nvidia-smi", "rocm-smi", "git", "curl", "wget", "ssh", "scp", "deploy", "notify", "lint", "probe"),
    *("docker", "podman", "sbatch", "srun", "bsub", "qsub", "flux"),  # these also run what they are given
)
COMMIT = "0123456789abcdef0123456789abcdef01234567"


@dataclass(frozen=True)
class Scenario:
    parameters: dict = field(default_factory=dict)  # strings; a Jenkins boolean is "true" or "false"
    event: str = "push"  # by GitLab's names: push, web, schedule, pipeline, merge_request_event
    branch: str = "main"  # a merge request's source; its target is main
    tag: str = ""
    changed: tuple | None = None  # the changed paths; None if there is nothing to compare with
    message: str = "Change something"
    approve: bool = False  # answers every `input`, and starts every manual job
    site: dict = field(default_factory=dict)  # variables that the server or the machines define
    secrets: dict = field(default_factory=dict)  # by Jenkins credential id and GitLab variable name
    fail: dict = field(default_factory=dict)  # a whole command line, and the status that it exits with
    flaky: bool = False  # each command in `fail` fails only the first time
    output: dict = field(default_factory=dict)  # a whole command line, and what it prints
    stubs: tuple = ()  # more programs to stand in for
    dirty: bool = False  # a Jenkins node hands out the workspace that its label last had

    def failing(self, command, status=1):
        return replace(self, fail={**self.fail, command: status})


@dataclass(frozen=True)
class Call:
    """One call of a stub. The workspace's own path reads `$WORKSPACE` in arguments and variables."""

    arguments: tuple
    status: int
    directory: str  # relative to the workspace
    environment: dict = field(repr=False)
    job: str  # the GitLab job, or the innermost Jenkins stage
    label: str  # as given to `node`, or the tags joined with ` && `
    image: str
    docker: str  # the container's other options
    scheduler: str  # the submitting program and its options

    @property
    def command(self):
        return " ".join(self.arguments)

    @property
    def tags(self):
        """The parts of a label that is a conjunction."""
        return frozenset(part.strip().strip('"') for part in self.label.split("&&") if part.strip())


@dataclass(frozen=True)
class Trace:
    result: str  # SUCCESS, UNSTABLE, FAILURE or ABORTED; on GitLab also BLOCKED (on a manual job) and NOT_BUILT
    calls: list
    jobs: dict  # each job or stage that started, in order, and its result
    steps: list  # Jenkins only: each step that is not a script, as {"step", "arguments", "job", "label"}
    artifacts: list  # the paths of the files kept
    log: str = field(repr=False)

    @property
    def commands(self):
        return [call.command for call in self.calls]


class RefusedError(Exception):
    """The engine would not start the pipeline, or its Groovy code is faulty."""


class _Server:
    """A process that answers each line of JSON with one."""

    def __init__(self, command, environment):
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
        self.process = subprocess.Popen(command, env=environment, encoding="utf-8", **pipes)
        atexit.register(self.process.communicate)

    def ask(self, request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            self.errors.seek(0)
            raise RuntimeError(self.errors.read())
        answer = json.loads(line)
        if "refused" in answer:
            raise RefusedError(answer["refused"])
        return answer


@cache
def _jenkins():
    options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx768m -Dfile.encoding=UTF-8"
    environment = java_environment() | {"JAVA_OPTS": options, "LC_ALL": "C.UTF-8"}
    return _Server([program("groovy"), "-cp", HERE / "jenkins", HERE / "jenkins/Server.groovy"], environment)


@cache
def _gitlab():
    launcher = Path(program("gitlab-ci-local")).resolve()
    node, bundle = "node", launcher
    if launcher.suffix != ".js":  # a wrapper that names its own Node
        found = re.search(r'"?([^\s"]*node)"? "?([^\s"]+index\.js)', launcher.read_text())
        node, bundle = found.groups() if found else pytest.skip("gitlab-ci-local is not the npm package")
    program("rsync")
    offline = ["unshare", "-n"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"], capture_output=True).returncode:
        offline = []
    environment = {"PATH": os.environ["PATH"], "HOME": str(_scratch()), "NO_COLOR": "1"}
    return _Server([*offline, program(node), HERE / "gitlab_server.mjs", bundle], environment)


@cache
def _scratch():
    folder = Path(tempfile.mkdtemp(prefix="cilint-traces-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def _home(stubs):
    """A home folder with the stubs. As on a cluster, only a login shell has `module`."""
    home = Path(tempfile.mkdtemp(dir=_scratch()))
    for folder, names in (("bin", {*STUBS, *stubs}), ("login", ["module"])):
        (home / folder).mkdir()
        for name in names:
            (home / folder / name).symlink_to(HERE / "stubs/stub")
    (home / ".profile").write_text('PATH=$HARNESS_PATH\nmodule() { "$HOME/login/module" "$@"; }\n')
    return home


def _behaviour(scenario):
    lines = [
        f'[ "$line" != {shlex.quote(line)} ] || printf %s {shlex.quote(text)}' for line, text in scenario.output.items()
    ]
    for number, (line, status) in enumerate(scenario.fail.items()):
        marker = f'"$HARNESS_RUN/failed.{number}"'
        once = f" && [ ! -e {marker} ]" if scenario.flaky else ""
        lines.append(f'if [ "$line" = {shlex.quote(line)} ]{once}; then status={status}; : >{marker}; fi')
    return "\n".join(lines) + "\n"


_EXPORT = re.compile(r"""export (\w+)=((?:'[^']*'|"'+")*)\n""")


def _read_call(path):
    status, directory, count, *rest = path.read_bytes().decode(errors="replace").split("\0")
    values = {
        name: re.sub(r"""'([^']*)'|"('+)\"""", lambda part: part[1] or part[2] or "", value)
        for name, value in _EXPORT.findall(rest[-1])
    }
    workspace = values["HARNESS_WORKSPACE"]
    return Call(
        tuple(word.replace(workspace, "$WORKSPACE") for word in rest[: int(count) + 1]),
        int(status),
        os.path.relpath(directory, workspace),
        {name: text.replace(workspace, "$WORKSPACE") for name, text in values.items() if "HARNESS_" not in name},
        *(values.get(f"HARNESS_{name}", "").strip() for name in ("JOB", "LABEL", "IMAGE", "DOCKER", "SCHEDULER")),
    )


def _run(server, files, entry, scenario):
    run = Path(tempfile.mkdtemp(dir=_scratch()))
    try:
        for name, text in ({entry: files} if isinstance(files, str) else files).items():
            path = run / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        (run / "calls").mkdir()
        (run / "order").touch()
        (run / "behaviour").write_text(_behaviour(scenario))
        home = _home(tuple(scenario.stubs))
        path = f"{home}/bin:{os.environ['PATH']}"
        machine = {"PATH": path, "HOME": str(home), "LC_ALL": "C.UTF-8", "HARNESS_PATH": path}
        machine |= {"HARNESS_RUN": str(run), "HARNESS_STUBS": str(HERE / "stubs")}
        answer = server.ask(asdict(scenario) | {"run": str(run), "entry": entry, "machine": machine, "commit": COMMIT})
        calls = [_read_call(run / "calls" / name) for name in (run / "order").read_text().split()]
        kept = sorted(set(answer["artifacts"]))
        return Trace(answer["result"], calls, answer["jobs"], answer.get("steps", []), kept, answer["log"])
    finally:
        shutil.rmtree(run, ignore_errors=True)


def run_jenkins(files, scenario=None, entry="Jenkinsfile"):
    """`files` is {name: text}, or the Jenkinsfile's text. Any `vars/*.groovy` among them is a shared library."""
    return _run(_jenkins(), files, entry, scenario or Scenario())


def run_gitlab(files, scenario=None, entry=".gitlab-ci.yml"):
    return _run(_gitlab(), files, entry, scenario or Scenario())


def with_each_failure(scenario, trace):
    """The scenario with each distinct command of its trace made to fail in turn."""
    return [scenario.failing(command) for command in dict.fromkeys(trace.commands)]
