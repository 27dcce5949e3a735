"""Runs the commands in the docs, and checks their links and snippets."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cilint.rules.registry import all_rules
from tests.support.engines import ROOT, program

PAGES = {path.relative_to(ROOT).as_posix(): path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def sessions(text):
    """Each command in a `console` fence, with its output. `...` stands for any lines."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", text):
        yield from re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```console" in text])
def test_commands_print_what_the_page_shows(page, tmp_path):
    for name in ("corpus", "migrations"):
        shutil.copytree(ROOT / name, tmp_path / name)
    git = [program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], cwd=tmp_path, check=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    folder = tmp_path
    for command, expected in sessions(PAGES[page]):
        if command.startswith("cd "):
            folder /= command[3:]
            continue
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, encoding="utf-8", **pipes)
        lines = expected.rstrip("\n").splitlines()
        pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r"\n" for line in lines)
        assert re.fullmatch(pattern + r"\n*", done.stdout), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", PAGES[page])
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^python3 .*pytest.*$", PAGES["README.md"])
    assert f"\n{command}\n" in (ROOT / ".ci/run").read_text()


SNIPPETS = [
    pytest.param(name, text, id=f"{page}-{name}")
    for page in ("docs/ci.md", "docs/configuration.md")
    for name, text in re.findall(r"(?ms)^```\w+ (cilint.toml|\.gitlab-ci.yml|Jenkinsfile)\n(.*?)^```$", PAGES[page])
]


@pytest.mark.parametrize(("name", "text"), SNIPPETS)
def test_snippets_are_clean(check, name, text):
    assert not check({"Jenkinsfile": "echo 'Hello'\n", name: text})


def test_the_picture_shows_todays_output():
    drawn = subprocess.check_output([sys.executable, ROOT / "docs/draw_check.py"], encoding="utf-8")
    assert drawn == (ROOT / "docs/check.svg").read_text()


def test_the_table_of_rules_is_complete():
    rows = re.findall(r"(?m)^\| \[([\w-]+)\]\S+ \| \w+ \| (\w+) \|", PAGES["docs/rules.md"])
    assert dict(rows) == {name: rule.severity for name, rule in all_rules().items()}
