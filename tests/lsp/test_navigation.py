import pytest
from lsprotocol import types

WEEKLY = ("weekly-tuning/after", "Jenkinsfile")
SERVER = ("inference-server", "Jenkinsfile")
KERNELS = ("cuda-kernels", ".gitlab-ci.yml")
REFERENCE = (
    {".gitlab-ci.yml": ".setup:\n  script: [nvcc -V]\ntest:\n  script:\n    - !reference [.setup, script]\n"},
    ".gitlab-ci.yml",
)


async def opened(editor, where):
    session = await editor(where[0])
    await session.open(where[1])
    return session, where[1]


def line_at(session, location):
    name = location.uri.removeprefix(session.root.as_uri() + "/")
    return name, (session.root / name).read_text().split("\n")[location.range.start.line].strip()


@pytest.mark.parametrize(
    ("where", "marked", "expected", "absent"),
    [
        (WEEKLY, "(tuning¦Label(CHIP))", ["rocm && gfx942 && bare-metal && gpu-8x"], "gfx90a || gfx942"),
        (WEEKLY, "String build¦Label", ["rocm && (gfx90a || gfx942) && gpu-1x", "gfx1100 && gpu-8x"], "bare-metal"),
        (WEEKLY, "stage('Swe¦ep')", ["weekly", "weeklyTasks", "gpu-8x"], "gpu-1x"),
        (WEEKLY, "params.fam¦ily == 'all'", ["choice", "`all`, `cdna`, `rdna`"], "weekly"),
        (KERNELS, "test h1¦00:", ["cuda && h100", "image: nvidia/cuda", "timeout: 2h"], "a100"),
        (KERNELS, "sanit¦izer:", ["schedule"], "h100"),
    ],
)
async def test_hover(editor, where, marked, expected, absent):
    session, name = await opened(editor, where)
    hover = await session.client.text_document_hover_async(
        types.HoverParams(session.document(name), session.at(name, marked))
    )
    assert [text for text in expected if text not in hover.contents.value] == []
    assert absent not in hover.contents.value


@pytest.mark.parametrize(
    ("where", "marked", "file", "line"),
    [
        (WEEKLY, "wan¦ted(FAMILY)", "Jenkinsfile", "boolean wanted("),
        (WEEKLY, "params.weekly¦Tasks", "Jenkinsfile", "choice(name: 'weeklyTasks'"),
        (SERVER, "unstash 'wh¦eel'", "Jenkinsfile", "stash name: 'wheel'"),
        (("fpga-bitstreams", "Jenkinsfile"), "viv¦ado(target: 'bit", "library/vars/vivado.groovy", "def call("),
        (("fpga-bitstreams", "Jenkinsfile"), "checks.li¦nt()", "ci/checks.groovy", "def lint("),
        (KERNELS, "extends: .gpu¦-test", "ci/templates.yml", ".gpu-test:"),
        (KERNELS, "[build, sanit¦izer]", ".gitlab-ci.yml", "sanitizer:"),
        (KERNELS, "ci/templ¦ates.yml", "ci/templates.yml", ".cuda:"),
        (REFERENCE, "[.se¦tup,", ".gitlab-ci.yml", ".setup:"),
    ],
)
async def test_definition(editor, where, marked, file, line):
    session, name = await opened(editor, where)
    params = types.DefinitionParams(session.document(name), session.at(name, marked))
    (location,) = await session.client.text_document_definition_async(params)
    found_file, found_line = line_at(session, location)
    assert (found_file, found_line[: len(line)]) == (file, line)


@pytest.mark.parametrize(
    ("where", "marked", "uses"),
    [(WEEKLY, "void sh¦Strict", 2), (SERVER, "name: 'wh¦eel'", 3), (KERNELS, "extends: .cu¦da", 4)],
)
async def test_references(editor, where, marked, uses):
    session, name = await opened(editor, where)
    for with_definition in (False, True):
        context = types.ReferenceContext(with_definition)
        params = types.ReferenceParams(context, session.document(name), session.at(name, marked))
        assert len(await session.client.text_document_references_async(params)) == uses + with_definition


async def test_outline_nests_stages(editor):
    session, name = await opened(editor, SERVER)
    symbols = await session.client.text_document_document_symbol_async(
        types.DocumentSymbolParams(session.document(name))
    )
    assert [(symbol.name, [child.name for child in symbol.children]) for symbol in symbols] == [
        ("MULTI_GPU", []),
        ("Wheel", []),
        ("Test", ["One card", "Four cards"]),
        ("Publish", []),
    ]


@pytest.mark.parametrize(
    ("where", "after", "typed", "expected", "absent"),
    [
        (WEEKLY, "pipeline {\n", "    trig", {"triggers", "environment"}, "sh"),
        (WEEKLY, "stage('Test') {\n", "    ", {"steps", "when"}, "triggers"),
        (WEEKLY, "    when {\n", "    before", {"beforeAgent", "branch"}, "steps"),
        (WEEKLY, "    options {\n", "    ", {"disableConcurrentBuilds", "timeout"}, "sh"),
        (WEEKLY, "script {\n", "    sh", {"sh", "shStrict"}, "when"),
        (WEEKLY, "script {\n", "    if (params.", {"weekly", "weeklyTasks"}, "retune"),
        (WEEKLY, "script {\n", "    if (params.family == '", {"cdna", "rdna"}, "sweep"),
        (WEEKLY, "script {\n", "    node('rocm && gpu-", {"gpu-8x", "gfx942"}, "sh"),
        (SERVER, "steps {\n", "    unstash '", {"wheel"}, "sh"),
        (KERNELS, "format:\n", "  inter", {"interruptible", "rules"}, "workflow"),
        (KERNELS, "format:\n", "  extends: .", {".cuda", ".gpu-test"}, "rules"),
        (KERNELS, "format:\n", "  needs:\n    - ", {"sanitizer", "job"}, ".cuda"),
        (KERNELS, "format:\n", "  when: ", {"manual", "always"}, "rules"),
        (KERNELS, "format:\n", '  rules:\n    - if: $BUILD_TYPE == "', {"Release", "Debug"}, "if"),
        (KERNELS, "  stage: lint\n", "  tags: [cuda, ", {"a100", "h100"}, "lint"),
    ],
)
async def test_completion(editor, where, after, typed, expected, absent):
    session, name = await opened(editor, where)
    await session.type(name, session.texts[name].replace(after, f"{after}{typed}\n", 1))
    params = types.CompletionParams(session.document(name), session.at(name, f"{after}{typed}¦\n"))
    labels = {item.label for item in await session.client.text_document_completion_async(params)}
    assert expected <= labels
    assert absent not in labels
