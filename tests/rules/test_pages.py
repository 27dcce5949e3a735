"""Each rule's page is also its test."""

import re

import pytest

from cilint.project.data import DATA
from cilint.rules.pages import page, page_path, summary
from cilint.rules.registry import all_rules

ENTRIES = ("Jenkinsfile", ".gitlab-ci.yml")


def examples(name, heading):
    """The files of each example under a heading."""
    if not page_path(name).exists():
        return []
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", page(name))
    found = []
    for path, text in re.findall(r"(?ms)^```\w+ (\S+)\n(.*?)^```$", section[1] if section else ""):
        if not found or (path in ENTRIES and set(ENTRIES) & set(found[-1])):
            found.append({})
        found[-1][path] = text
    return found


def cases(heading):
    return [
        pytest.param(name, files, id=f"{name}-{number}")
        for name in all_rules()
        for number, files in enumerate(examples(name, heading), 1)
    ]


def test_rules_and_pages_correspond():
    assert {path.stem for path in (DATA / "rules").glob("*.md")} == set(all_rules())


@pytest.mark.parametrize("name", all_rules())
def test_page_has_its_parts(name):
    assert re.fullmatch(r"(?!no-)[a-z]+(-[a-z]+)*", name)
    assert page(name).startswith(f"# {name}\n\n")
    assert summary(name).endswith(".")
    assert examples(name, "Reported")
    assert examples(name, "Not reported")


@pytest.mark.parametrize(("name", "files"), cases("Reported"))
def test_reported(name, files, check, fixed):
    findings = [finding for finding in check(files) if finding.rule == name]
    assert findings
    if any(finding.fix for finding in findings):
        assert fixed(files, name) != files


@pytest.mark.parametrize(("name", "files"), cases("Not reported"))
def test_not_reported(name, files, check):
    assert not [finding for finding in check(files) if finding.rule in (name, "syntax-error")]
