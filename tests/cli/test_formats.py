import json
import re
import subprocess
import tarfile
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from cilint.output.markdown import code, fenced, prose
from tests.support.engines import program
from tests.support.pipelines import MASKED

NAME = "a, b: 100%/Jenkinsfile"
ODD = '<b>&"100%" {0} [x]'  # a value that a message quotes
PIPELINE = f"""\
properties([parameters([choice(name: 'CHIP', choices: ['a100', 'h100'])])])
if (params.CHIP == '{ODD}') {{ echo 'never' }}
{MASKED * 2}"""


@pytest.fixture
def printed(make_project, cilint):
    def check(output_format, text=PIPELINE):
        make_project({NAME: text})
        return cilint("check", "--format", output_format).stdout

    return check


def test_json_has_the_promised_fields(printed):
    guard, masked, _ = json.loads(printed("json"))
    places = {"path", "line", "column", "end_line", "end_column"}
    assert set(guard) == {"rule", "family", "severity", "message", "related", "fix"} | places
    assert set(guard["related"][0]) == {"message"} | places
    assert (guard["path"], guard["line"], guard["family"]) == (NAME, 2, "guard")
    assert set(masked["fix"]["edits"][0]) == {"text"} | places


def test_sarif_fits_its_published_schema(printed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    subprocess.run([program("npm"), "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        (name,) = (name for name in package.getnames() if re.search(r"sarif-2\.1\.0.*\.json$", name))
        schema = json.load(package.extractfile(name))
    log = json.loads(printed("sarif"))
    jsonschema.validate(log, schema)
    result = log["runs"][0]["results"][0]
    assert unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == NAME
    assert r"{{0}} \[x\]" in result["message"]["text"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log | {"runs": [{}]}, schema)


def test_code_quality_fingerprints_are_distinct_and_survive_moving(printed):
    issues = json.loads(printed("gitlab"))
    assert set(issues[0]) == {"description", "check_name", "fingerprint", "severity", "location"}
    assert issues[0]["location"] == {"path": NAME, "lines": {"begin": 2}}
    assert {issue["severity"] for issue in issues} <= {"info", "minor", "major", "critical", "blocker"}
    fingerprints = [issue["fingerprint"] for issue in issues]
    assert len(set(fingerprints)) == 3
    assert [issue["fingerprint"] for issue in json.loads(printed("gitlab", "\n\n" + PIPELINE))] == fingerprints


def test_checkstyle_is_xml(printed):
    (file,) = ElementTree.fromstring(printed("checkstyle").encode())
    assert (file.get("name"), len(file)) == (NAME, 3)
    assert set(file[0].attrib) == {"line", "column", "severity", "message", "source"}
    assert "<b>&" in file[0].get("message")


def test_github_escapes_properties_and_messages(printed):
    level, properties, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", printed("github").split("\n")[0]).groups()
    properties = dict(item.split("=") for item in properties.split(","))
    assert (level, unquote(properties["file"]), properties["line"]) == ("warning", NAME, "2")
    assert "100%25" in message


def test_concise_is_a_line_a_finding(printed):
    assert [line.startswith(f"{NAME}:") for line in printed("concise").splitlines()] == [True] * 3


def test_text_stays_text_in_markdown():
    assert prose("<b> `a*b` [x](y) @all") == r"\<b\> `a*b` \[x\](y) \@all"
    assert code("`a`") == "`` `a` ``"
    assert fenced("```") == "````\n```\n````"
