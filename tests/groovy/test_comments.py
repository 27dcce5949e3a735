import pytest

from cilint.engine.fixing import edited
from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Call, Method
from tests.support.groovy_facts import parse_text


@pytest.mark.parametrize(
    "comment",
    [
        "// tune('a')",
        "/* tune('a') */",
        "/**\ntune('a')\n**/",
        "// Off until the driver is fixed.\n// tune('a')",
        "/* Don't run this for now:\n        tune('a') */",
        "// Flaky (see the tracker\n\n// tune('a')",
        "/*\n    }\n}\nstage('b') {\n    tune('a')\n*/",
    ],
)
def test_code_is_found_at_its_own_offsets(comment):
    module = parse_text(f"build()\n{comment}\n")
    (found,) = commented_code(module)
    (call,) = (call for call in found.module.all(Call) if call.name == "tune")
    assert (module.text(call), call.receiver, found.is_whole(call)) == ("tune('a')", None, True)


@pytest.mark.parametrize("comment", ["// Tune it first.", "/**\n * tune('a')\n */", "build() // tune('a')", "// ----"])
def test_other_comments_hold_no_code(comment):
    assert not commented_code(parse_text(comment))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("// def a() {}\n// def b() {\n//     c()\n// }\n", "// def a() {}\ndef b() {\n    c()\n}\n"),
        ("/*\ndef b() {}\n*/\n", "def b() {}\n"),
        ("/*\ndef a() {}\ndef b() {}\n*/\n", "/*\ndef a() {}\n*/\ndef b() {}\n"),
        ("/*\ndef b() {}\ndef c() {}\n*/\n", "def b() {}\n/*\ndef c() {}\n*/\n"),
    ],
)
def test_restoring_one_definition_leaves_the_others_commented(before, after):
    module = parse_text(before)
    (found,) = commented_code(module)
    (method,) = (method for method in found.module.all(Method) if method.name == "b")
    assert edited(module.source, found.restore(method)) == after
