import ast

import pytest
from lsprotocol import types

from tests.support.pipelines import LATE_GUARD

MASKED = "// größe 🚀\r\nnode {\r\n    sh 'make test | tee log'\r\n}\r\n"


def starting(actions, word):
    (action,) = (action for title, action in actions.items() if title.startswith(word))
    return action


async def test_a_quick_fix_removes_its_finding_and_keeps_line_ends(editor):
    session = await editor({})
    await session.open("Jenkinsfile", MASKED)
    actions = await session.actions("Jenkinsfile", "make ¦test", ["quickfix"])
    (fix,) = (action for title, action in actions.items() if title.endswith("(unsafe)"))
    assert not fix.is_preferred
    await session.apply("Jenkinsfile", fix)
    assert "pipefail" in session.texts["Jenkinsfile"]
    assert "\n" not in session.texts["Jenkinsfile"].replace("\r\n", "")
    assert not session.rules("Jenkinsfile")


@pytest.mark.parametrize(
    ("name", "text", "script"),
    [
        ("Jenkinsfile", MASKED, "'make test | tee log'"),
        ("Jenkinsfile", "node {\n    sh %s\n}\n", "'''\ncd build\nmake test | tee log\n'''"),
        (".gitlab-ci.yml", "test:\n  script:\n    - %s\n", ">\n      cd build;\n      make test || true"),
    ],
)
async def test_a_suppression_goes_outside_the_script(editor, name, text, script):
    session = await editor({})
    await session.open(name, text.replace("%s", script))
    await session.apply(name, starting(await session.actions(name, "make ¦test"), "Suppress"))
    assert script in session.texts[name]
    assert not session.rules(name)


async def test_fix_all_applies_only_safe_fixes(editor):
    session = await editor({})
    await session.open("Jenkinsfile", LATE_GUARD)
    (action,) = (await session.actions("Jenkinsfile", "¦pipeline", ["source.fixAll"])).values()
    await session.apply("Jenkinsfile", action)
    assert "beforeAgent true" in session.texts["Jenkinsfile"]
    assert "'make test | tee log'" in session.texts["Jenkinsfile"]
    assert len(session.rules("Jenkinsfile")) == 1


async def migrate(session, name):
    action = starting(await session.actions(name, "¦" + session.texts[name][0]), "Migrate")
    command = ast.literal_eval(action.command)  # lsprotocol's client side turns an action's command into its repr
    params = types.ExecuteCommandParams(command["command"], command["arguments"])
    return await session.client.workspace_execute_command_async(params)


async def test_migration_reads_the_buffer_and_never_overwrites(editor):
    session = await editor({"Jenkinsfile": LATE_GUARD.replace("Test", "Saved")})
    await session.open("Jenkinsfile", LATE_GUARD.replace("Test", "First"))
    assert await migrate(session, "Jenkinsfile") == session.uri(".gitlab-ci.yml")
    await session.type("Jenkinsfile", LATE_GUARD.replace("Test", "Second"))
    assert await migrate(session, "Jenkinsfile") == session.uri("migrated-1.gitlab-ci.yml")
    assert "First:" in (session.root / ".gitlab-ci.yml").read_text()
    assert "Second:" in (session.root / "migrated-1.gitlab-ci.yml").read_text()


async def test_migration_to_jenkins_and_a_refusal(editor):
    session = await editor({})
    await session.open(".gitlab-ci.yml", "test:\n  tags: [cuda]\n  stage: none\n  script: make\n")
    assert await migrate(session, ".gitlab-ci.yml") is None
    assert "would refuse" in session.client.messages[-1].message
    await session.type(".gitlab-ci.yml", "test:\n  tags: [cuda]\n  script: make\n")
    assert await migrate(session, ".gitlab-ci.yml") == session.uri("Jenkinsfile")
    assert "'cuda'" in (session.root / "Jenkinsfile").read_text()
