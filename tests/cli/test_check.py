import contextlib
import json
import os
import signal
import subprocess

import pytest

from cilint.cli.main import COMMANDS
from cilint.project.files import LARGEST_FILE
from cilint.rules.registry import all_rules
from tests.support.commands import COMMAND, run
from tests.support.pipelines import CLEAN, GITLAB_MASKED, MASKED

MANY = {f"services/{number}/Jenkinsfile": MASKED * 20 for number in range(120)}


def test_findings_go_to_standard_output_and_the_summary_to_standard_error(make_project, cilint):
    make_project({"Jenkinsfile": MASKED})
    result = cilint("check")
    headline, excerpt, underline = result.stdout.split("\n")[:3]
    assert result.exit_code == 1
    assert headline.startswith("Jenkinsfile:2:")
    assert "tee" in excerpt[underline.index("^") : underline.rindex("^") + 1]
    assert result.stderr.startswith("Checked 1 file: 1 warning.")


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (CLEAN, (), 0),
        (MASKED, ("--fail-on", "error"), 0),
        (MASKED, ("--ignore", "masked-exit"), 0),
        (MASKED, ("--select", "guard,unused"), 0),
        (MASKED, ("--select", "masked-exit"), 1),
        ("node {", ("--ignore", "invalid,syntax-error"), 1),
        (CLEAN, ("--select", "maksed-exit"), 2),
    ],
)
def test_exit_status(make_project, cilint, text, options, status):
    make_project({"Jenkinsfile": text})
    assert cilint("check", *options).exit_code == status


@pytest.mark.parametrize(
    ("files", "argument", "cause"),
    [
        ({"README.md": "Hello"}, ".", "no Jenkinsfile or GitLab CI file"),
        ({}, "Jenkinsfile", "no such file"),
        ({"Jenkinsfile": b"\x7fELF\0\0"}, ".", "binary"),
        ({"Jenkinsfile": CLEAN.encode("utf-16")}, "Jenkinsfile", "UTF-16"),
        ({"Jenkinsfile": b" " * (LARGEST_FILE + 1)}, "Jenkinsfile", "limit of 5 MiB"),
        ({"notes": "Buy milk."}, "notes", "--platform"),
        ({"Jenkinsfile": CLEAN, "cilint.toml": "selct = []"}, ".", "did you mean `select`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_2_with_one_line(make_project, cilint, files, argument, cause):
    make_project(files)
    result = cilint("check", argument)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in line


def test_a_bad_file_does_not_stop_the_others(make_project, cilint):
    make_project({"a/Jenkinsfile": b"\0", "b/Jenkinsfile": "node {", "c/Jenkinsfile": MASKED})
    result = cilint("check", "--format", "json")
    assert result.exit_code == 2
    assert [finding["path"] for finding in json.loads(result.stdout)] == ["b/Jenkinsfile", "c/Jenkinsfile"]


def test_a_crash_is_one_line_and_never_a_pass(make_project, cilint, monkeypatch):
    make_project({"Jenkinsfile": CLEAN})
    monkeypatch.delenv("CILINT_DEBUG")
    monkeypatch.setattr("cilint.jenkins.reader.read", lambda *_: 1 / 0)
    result = cilint("check")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2
    assert "bug in cilint" in line


@pytest.mark.parametrize("text", [MASKED, GITLAB_MASKED])
def test_a_named_file_is_told_by_its_content(make_project, cilint, text):
    make_project({"pipeline.txt": text})
    (finding,) = json.loads(cilint("check", "pipeline.txt", "--format", "json").stdout)
    assert finding["family"] == "masked-exit"


def test_standard_input_stands_in_for_its_file(make_project, cilint):
    make_project({".gitlab-ci.yml": "include: ci/test.yml\n", "ci/test.yml": "test:\n  script: make test\n"})
    result = cilint("check", "--stdin-filename", "ci/test.yml", "--format", "concise", input=GITLAB_MASKED)
    assert result.stdout.startswith("ci/test.yml:3:")


def test_statistics(make_project, cilint):
    make_project({"Jenkinsfile": MASKED * 3})
    assert cilint("check", "--statistics").stdout.split()[:2] == ["3", "warning"]


def test_control_characters_and_passwords_are_not_printed(make_project, cilint):
    script = "make test \x1b]0;title\x07 \u202e https://ci:hunter2secret@example.com/a | tee log"
    make_project({"a\x1b[2J/Jenkinsfile": f"node {{ sh '{script}' }}\n"})
    output = cilint("check", color=False).output
    assert "tee" in output
    assert not [text for text in ("\x1b", "\x07", "\u202e", "hunter2secret") if text in output]


def on_a_terminal(root, *arguments, **environment):
    controller, terminal = os.openpty()
    environment = {name: value for name, value in os.environ.items() if "COLOR" not in name} | environment
    with subprocess.Popen([*COMMAND, *arguments], cwd=root, env=environment, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with open(controller, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while chunk := screen.read(65536):
                shown += chunk
    return shown.decode()


def test_colour_is_for_terminals_only(make_project):
    root = make_project({"Jenkinsfile": MASKED}).root
    assert "\x1b[" in on_a_terminal(root, "check")
    assert "\x1b[" not in on_a_terminal(root, "check", NO_COLOR="1")
    assert "\x1b[" not in run("check", cwd=root, environment={"FORCE_COLOR": ""}).stdout


def test_a_long_run_shows_progress_and_keeps_its_order(make_project):
    root = make_project(MANY).root
    assert "120/120" in on_a_terminal(root, "check", "--statistics")
    done = run("check", "--format", "json", cwd=root)
    assert "120/120" not in done.stderr
    assert [finding["path"] for finding in json.loads(done.stdout)][::20] == sorted(
        MANY, key=lambda name: name.split("/")
    )


def test_a_closed_pipe_ends_quietly(make_project):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "check"], cwd=make_project({"Jenkinsfile": MASKED}).root, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_interrupt_ends_quietly(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([*COMMAND, "check", "-"], cwd=tmp_path, preexec_fn=restore, **pipes) as process:
        process.stdin.write(b" " * 1_000_000)  # more than a pipe holds, so it is reading by now
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_the_locale_and_odd_names_change_nothing(make_project):
    root = make_project({"größe 🚀/Jenkinsfile": "// größe\n" + MASKED}).root
    usual = run("check", cwd=root)
    assert usual.stdout.startswith("größe 🚀/Jenkinsfile:3:")
    assert run("check", cwd=root, environment={"LC_ALL": "C"}).stdout == usual.stdout


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "lsp"])
def test_help_has_examples(cilint, name):
    assert f"  cilint {name}" in cilint(name, "--help").stdout


def test_shell_completion(tmp_path):
    asked = {"_CILINT_COMPLETE": "bash_complete", "COMP_WORDS": "cilint explain syntax-e", "COMP_CWORD": "2"}
    assert run(cwd=tmp_path, environment=asked).stdout == "plain,syntax-error\n"


def test_rules_and_explain(cilint):
    assert {row["rule"] for row in json.loads(cilint("rules", "--format", "json").stdout)} == set(all_rules())
    assert cilint("explain", "syntax-error").stdout.startswith("# syntax-error\n")
    assert "syntax-error:" in cilint("explain", "invalid").stdout
    assert "did you mean `syntax-error`" in cilint("explain", "syntax-eror").stderr
