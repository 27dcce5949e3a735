"""The parser against Groovy 2.4 itself."""

import json

import pytest

from cilint.groovy.nodes import Assign
from tests.groovy.cases import ACCEPTED, REJECTED
from tests.support.engines import shared
from tests.support.groovy_facts import ask_groovy, disagreement, jenkins_files, parse_text

STRINGS = [
    r"'a\tb\\c\'d\"e\$f\1\101\477\u00e9\uu0041\b\f\r\n'",
    r'"a\$b\"c\'d \\$ "'.replace(r"\\$ ", r"\\\$ "),
    "'''it's \"so\"\\\n  joined\n  kept'''",
    '"""a "b" ""c\\"""" ',
    r"/a\.b\/c\d$ e$/",
    "/one\\\ntwo\nthree/",
    r"$/a$$b$/c/d\e$ f/$",
    "'é 日本 🚀'",
    "'''a\r\nb'''",
]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """Groovy's reading of each snippet by its text, and of each conformance file by its path."""
    folder = tmp_path_factory.mktemp("snippets")
    snippets = {folder / f"{number}.groovy": text for number, text in enumerate([*ACCEPTED, *REJECTED, *STRINGS])}
    for path, text in snippets.items():
        path.write_bytes((f"x = {text}" if text in STRINGS else text).encode())
    paths = [*snippets, *jenkins_files(shared("conformance"))]
    return {snippets.get(path, path): row for path, row in zip(paths, ask_groovy(paths), strict=True)}


def test_snippets_are_filed_as_groovy_judges_them(verdicts):
    assert [text for text in ACCEPTED if not verdicts[text]["ok"]] == []
    assert [text for text in REJECTED if verdicts[text]["ok"]] == []


def test_verdicts_and_calls_agree_on_snippets_and_conformance_files(verdicts):
    assert len(verdicts) > 1000
    assert {key: problem for key, row in verdicts.items() if (problem := disagreement(row))} == {}


@pytest.mark.parametrize("literal", STRINGS)
def test_string_has_groovys_value(verdicts, literal):
    (assignment,) = parse_text(f"x = {literal}").all(Assign)
    assert json.dumps([assignment.value.value]) == json.dumps(verdicts[literal]["strings"])
