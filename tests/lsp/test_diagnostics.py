import asyncio
from pathlib import Path
from urllib.parse import urlparse

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from cilint.lsp.server import PAUSE, Server
from tests.support.pipelines import CLEAN, MASKED

INCLUDING = {
    ".gitlab-ci.yml": "include: ci/base.yml\ntest:\n  extends: .gpu\n  script: make test\n",
    "ci/base.yml": ".gpu:\n  tags: [cuda]\n",
}


async def test_diagnostics_follow_the_unsaved_buffer(editor):
    session = await editor({"Jenkinsfile": CLEAN})
    await session.open("Jenkinsfile", MASKED)
    (diagnostic,) = session.diagnostics("Jenkinsfile")
    assert (diagnostic.range.start.line, diagnostic.source) == (1, "cilint")
    assert Path(urlparse(diagnostic.code_description.href).path).read_text().startswith(f"# {diagnostic.code}\n")
    await session.type("Jenkinsfile", CLEAN)
    assert not session.diagnostics("Jenkinsfile")


async def test_dead_code_is_greyed_out_and_related_places_come_along(editor):
    session = await editor("weekly-tuning/after")
    await session.open("Jenkinsfile")
    (unused,) = (each for each in session.diagnostics("Jenkinsfile") if "uploadTuning" in each.message)
    assert list(unused.tags) == [types.DiagnosticTag.Unnecessary]
    related = unused.related_information[0].location
    assert "// uploadTuning" in session.texts["Jenkinsfile"].split("\n")[related.range.start.line]


async def test_editing_an_include_refreshes_the_pipeline(editor):
    session = await editor(INCLUDING)
    await session.open("ci/base.yml")
    assert not session.rules("ci/base.yml") + session.rules(".gitlab-ci.yml")
    await session.type("ci/base.yml", ".cuda:\n  tags: [cuda]\n")
    assert ".gpu" in session.diagnostics(".gitlab-ci.yml")[0].message
    session.client.text_document_did_close(types.DidCloseTextDocumentParams(session.document("ci/base.yml")))
    await session.settle()
    assert not session.rules("ci/base.yml") + session.rules(".gitlab-ci.yml")


async def test_editing_a_library_refreshes_the_pipeline(editor):
    files = {
        "cilint.toml": '[libraries]\ntools = "lib"\n',
        "lib/vars/logged.groovy": "def call(String command) {\n    sh command\n}\n",
        "Jenkinsfile": "@Library('tools') _\nnode {\n    logged 'make test | tee log'\n}\n",
    }
    session = await editor(files)
    await session.open("lib/vars/logged.groovy")
    assert session.rules("Jenkinsfile")
    strict = 'def call(String command) {\n    sh "#!/bin/bash\\nset -eo pipefail\\n${command}"\n}\n'
    await session.type("lib/vars/logged.groovy", strict)
    assert not session.rules("Jenkinsfile")


async def test_configuration_applies_live(editor):
    session = await editor({"Jenkinsfile": MASKED})
    await session.open("Jenkinsfile")
    changed = types.DidChangeWatchedFilesParams(
        [types.FileEvent(session.uri("cilint.toml"), types.FileChangeType.Changed)]
    )
    for text, findings in (('ignore = ["masked-exit"]', 0), ("ignor = []", 0), ("", 1)):
        (session.root / "cilint.toml").write_text(text)
        session.client.workspace_did_change_watched_files(changed)
        await session.settle()
        assert len(session.rules("Jenkinsfile")) == findings
    (message,) = session.client.messages
    assert "did you mean `ignore`" in message.message


async def test_other_files_are_left_alone(editor):
    others = {"compose.yml": "services: [", "ci/values.yml": "replicas: [", "src/Tool.groovy": "class Tool {"}
    session = await editor(others | {"Jenkinsfile": MASKED})
    for name in others:
        await session.open(name)
    assert not session.client.diagnostics


@pytest.mark.parametrize(
    ("project", "name", "after", "half_typed"),
    [
        ("weekly-tuning/after", "Jenkinsfile", "    stages {\n", "        stage('Lint"),
        ("weekly-tuning/after", "Jenkinsfile", "void build(String family) {\n", "    if (params."),
        ("cuda-kernels", ".gitlab-ci.yml", "  tags: [cpu]\n", "  nee"),
        ("cuda-kernels", ".gitlab-ci.yml", "  tags: [cpu]\n", "  needs: ["),
    ],
)
async def test_a_half_typed_line_keeps_the_findings_and_adds_few(editor, project, name, after, half_typed):
    session = await editor(project)
    await session.open(name)
    before = session.rules(name)
    await session.type(name, session.texts[name].replace(after, f"{after}{half_typed}\n", 1))
    now = session.rules(name)
    assert 1 <= len([rule for rule in now if rule not in before]) <= 2
    assert set(now) & set(before)


async def test_a_burst_of_edits_is_checked_once(monkeypatch):
    server, checks = Server(), []
    monkeypatch.setattr(server, "_publish", lambda: checks.append(1))
    for _ in range(50):
        server.check_soon()
    await asyncio.sleep(PAUSE * 2)
    assert checks == [1]


@pytest.mark.parametrize(
    ("encoding", "codec", "width"), [("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2), ("utf-32", "utf-32-le", 4)]
)
async def test_positions_use_the_negotiated_encoding(editor, encoding, codec, width):
    line = "    echo 'größe 🚀'; biuld()"
    session = await editor({}, encoding)
    await session.open(
        "Jenkinsfile", f"def build() {{ sh 'make' }}\r\n// \u2028\x0c\r\nnode {{\r\n{line}; build()\r\n}}\r\n"
    )
    (diagnostic,) = session.diagnostics("Jenkinsfile")
    assert diagnostic.range.start == types.Position(3, len(line.removesuffix("biuld()").encode(codec)) // width)
    position = types.Position(3, len(f"{line}; b".encode(codec)) // width)
    params = types.DefinitionParams(session.document("Jenkinsfile"), position)
    (found,) = await session.client.text_document_definition_async(params)
    assert found.range.start == types.Position(0, 4)


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("textDocument/hover", {"textDocument": {}}),
        ("cilint/nonsense", {}),
        ("workspace/executeCommand", {"command": "cilint.migrate", "arguments": []}),
    ],
)
async def test_a_bad_request_is_answered_and_the_server_goes_on(editor, method, params):
    session = await editor({})
    protocol = session.client.protocol
    # The client's own types would refuse to build these, so they go out as they are.
    protocol._request_futures["bad"] = answer = asyncio.get_running_loop().create_future()
    protocol._send_data({"jsonrpc": "2.0", "id": "bad", "method": method, "params": params})
    with pytest.raises(JsonRpcException):
        await answer
    await session.open("Jenkinsfile", MASKED)
    assert session.rules("Jenkinsfile")
