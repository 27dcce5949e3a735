"""The corpus gives its expected findings and migrations, however its files are saved."""

import json
import re
import shutil

import pytest

from tests.support.commands import run
from tests.support.engines import ROOT

PROJECTS = sorted(path.parent.relative_to(ROOT / "corpus").as_posix() for path in ROOT.glob("corpus/**/cilint.toml"))
WAYS_TO_SAVE = {
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "no last newline": lambda name, text: text.rstrip("\n"),
    "byte order mark": lambda name, text: "\ufeff" + text,
    "tabs": lambda name, text: text if name.endswith(".yml") else re.sub(r"(?m)^(    )+(?=[a-z]+ ?[({])", "\t", text),
}


def entry(folder):
    return ("Jenkinsfile", "gitlab") if (folder / "Jenkinsfile").exists() else (".gitlab-ci.yml", "jenkins")


@pytest.mark.parametrize("project", PROJECTS)
def test_expected_findings(project, cilint, monkeypatch):
    monkeypatch.chdir(ROOT / "corpus" / project)
    assert cilint("check", "--format", "concise").stdout == (ROOT / "corpus" / project / "expected.txt").read_text()


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("project", PROJECTS)
def test_the_way_a_file_is_saved_changes_nothing(project, way, cilint, tmp_path):
    def results():
        findings = json.loads(cilint("check", "--format", "json").stdout)
        name, target = entry(tmp_path)
        kept = [(each["path"], each["line"], each["message"]) for each in findings if each["rule"] != "byte-order-mark"]
        return kept, cilint("migrate", name, "--to", target).stdout

    shutil.copytree(ROOT / "corpus" / project, tmp_path, dirs_exist_ok=True)
    clean = results()
    for path in tmp_path.rglob("*"):
        if path.suffix in (".yml", ".groovy") or path.name == "Jenkinsfile":
            path.write_bytes(WAYS_TO_SAVE[way](path.name, path.read_text()).encode())
    assert results() == clean
    assert clean[1]


@pytest.mark.parametrize("project", PROJECTS)
def test_no_program_is_started_and_no_connection_opened(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "WATCHED = ('socket.', 'subprocess.', 'os.exec', 'os.system', 'os.posix_spawn')\n"
        "sys.addaudithook(lambda event, _: event.startswith(WATCHED) and os._exit(99))\n"
    )
    folder = ROOT / "corpus" / project
    name, target = entry(folder)
    environment = {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    for arguments in (("check",), ("plan", name), ("migrate", name, "--to", target)):
        assert run(*arguments, cwd=folder, environment=environment).returncode in (0, 1)
    assert run("diff", "--base", "HEAD", name, cwd=folder, environment=environment).returncode == 99  # it asks git
