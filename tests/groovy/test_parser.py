import random

import pytest

from cilint.groovy import nodes
from cilint.groovy.tokens import MAX_CHAIN, MAX_NESTING
from tests.groovy.cases import ACCEPTED, REJECTED
from tests.support.groovy_facts import parse_text
from tests.support.groovy_mutants import check_invariants, mutate

PIPELINE = """\
pipeline {
    stages {
        stage('Build') {
            steps {
                sh(script: 'make', label: "for ${CHIP}")
                sh '''
                    make install
                '''
            }
        }
        stage('Test') {
            steps {
                sh '''
                    ctest -j$(nproc)
                '''
            }
        }
    }
}
"""


def shape(node):
    """The expression with every operation in parentheses."""
    match node:
        case nodes.Binary() | nodes.Assign():
            left, right = nodes.children(node)
            return f"({shape(left)} {node.operator} {shape(right)})"
        case nodes.Unary():
            return (
                f"({shape(node.operand)}{node.operator})" if node.postfix else f"({node.operator}{shape(node.operand)})"
            )
        case nodes.Ternary():
            return "({} ? {} : {})".format(*map(shape, nodes.children(node)))
        case nodes.Cast():
            return f"({shape(node.value)} as {node.type})"
        case nodes.Call():
            receiver = f"{shape(node.receiver)}." if node.receiver else ""
            arguments = [*map(shape, node.arguments), *(f"{entry.name}: {shape(entry.value)}" for entry in node.named)]
            return f"{receiver}{node.name}({', '.join(arguments)}){' {}' * bool(node.closure)}"
        case nodes.Property():
            return f"{shape(node.receiver)}.{node.name}"
    return node.name if isinstance(node, nodes.Name) else repr(node.value)


def test_snippets_are_accepted_and_rejected():
    assert [text for text in ACCEPTED if parse_text(text).errors] == []
    assert [text for text in REJECTED if not parse_text(text).errors] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a || b && c == d + e * f", "(a || (b && (c == (d + (e * f)))))"),
        ("a - b - c", "((a - b) - c)"),
        ("!a == b", "((!a) == b)"),
        ("-a ** b", "(-(a ** b))"),
        ("a == b =~ c", "((a == b) =~ c)"),
        ("a in b..c + 1", "(a in (b .. (c + 1)))"),
        ("a + b as int", "((a + b) as int)"),
        ("a ?: b ? c : d", "(a ?: (b ? c : d))"),
        ("a = b += c++", "(a = (b += (c++)))"),
        ("(int) a.b / c", "((a.b as int) / c)"),
        ("label pool('vega')", "label(pool('vega'))"),
        ("x = sh script: 'a', returnStatus: true", "(x = sh(script: 'a', returnStatus: True))"),
        ("take 1 of a from b", "take(1).of(a).from(b)"),
        ("stage('a')\n{ b }", "stage('a') {}"),
        ("a\n  .b()\n  ?.c", "a.b().c"),
        ("a -1", "(a - 1)"),
        ("(a)(b, c)", "a.call(b, c)"),
        ("0x1F + 017 + 1_000L + 1.5e1", "(((31 + 15) + 1000) + 15.0)"),
    ],
)
def test_grouping(text, expected):
    (statement,) = parse_text(text).statements
    assert shape(statement) == expected


def test_pieces_of_a_string_have_their_own_spans():
    module = parse_text(r'sh "a\tb \$c ${d.e} $f.g!" // why')
    pieces = module.statements[0].arguments[0].pieces
    assert list(map(module.text, pieces)) == ["a", r"\t", "b ", r"\$", "c ", "${d.e}", " ", "$f.g", "!"]
    assert [piece.value for piece in pieces[:4]] == ["a", "\t", "b ", "$"]
    assert [module.source.text[start:end] for start, end in module.comments] == ["// why"]


def test_saved_form_does_not_change_the_tree():
    saved = "\ufeff" + PIPELINE.rstrip().replace("\n", "\r\n")
    assert repr(parse_text(saved).statements) == repr(parse_text(PIPELINE).statements)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ('sh "make -j$(nproc)"', (1, 12), "Write `\\$`"),
        ("sh 'grep a\\.b'", (1, 11), "no escape `\\.`"),
        ("// C:\\users", (1, 6), "even in a comment"),
        ("# build it\nsh 'make'", (1, 1), "Use `//`"),
        ("sh 'make\nsh 'test'", (1, 4), "not closed on its line"),
        ("echo(a: 1\n     b: 2)", (2, 6), "comma missing"),
        ("x = a\n  && b", (2, 3), "end of the line before"),
        ("def default = 1", (1, 5), "keyword"),
        ("if (a = 1) b()", (1, 5), "write `==`"),
        ("sh(script: 'a', script: 'b')", (1, 17), "given twice"),
        ("node {\n  def f() { }\n}", (2, 3), "outside all blocks"),
        ("do { a() } while (b)", (1, 1), "no `do ... while`"),
        ("/* keep\n   out/**/*.o and\n   the logs */\nsh 'a'", (2, 9), "ends the comment early"),
        ("sh\xa0'a'", (1, 3), "no-break space"),
        ("switch (a) {\n  default:\n}", (2, 3), "Add `break`"),
    ],
)
def test_error_has_its_place_and_cause(text, place, cause):
    module = parse_text(text)
    (error,) = module.errors
    assert module.source.position(error.start) == place
    assert cause in error.message


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("            }\n        }\n        stage", "            }\n        stage", 3, "`{` is never closed"),
        ("            }\n        }\n        stage", "        }\n        stage", 4, "`{` is never closed"),
        ("stage('Build') {", "stage('Build')", 3, "`{` is missing"),
        ("stage('Build') {", "stage('Build) {", 3, "string is not closed"),
        ('${CHIP}")', '${CHIP}"', 5, "`(` is never closed"),
        ("${CHIP}", "${CHIP", 5, "`${` is not closed"),
        ("'make',", "'make'", 5, "comma missing"),
        ("        stage('Test')", "            }\n        stage('Test')", 11, "`}` closes nothing"),
    ],
)
def test_one_slip_gives_one_error_and_keeps_the_next_stage_in_its_place(old, new, line, cause):
    module = parse_text(PIPELINE.replace(old, new, 1))
    (error,) = module.errors
    assert (module.source.position(error.start)[0], cause in error.message) == (line, True), error
    assert module.gaps
    test = next(call for call in module.all(nodes.Call) if module.text(call).startswith("stage('Test')"))
    assert [outer.name for outer in module.ancestors(test) if isinstance(outer, nodes.Call)] == ["stages", "pipeline"]


def test_string_left_open_is_blamed_and_the_rest_is_a_gap():
    text = PIPELINE.replace("install\n                '''", "install")
    module = parse_text(text)
    (error,) = module.errors
    assert module.source.position(error.start)[0] == 6
    assert module.gaps[-1][1] == len(text)
    assert [call.name for call in module.all(nodes.Call)] == ["pipeline", "stages", "stage", "steps", "sh"]


def test_errors_do_not_flood():
    text = "a = = b\n" * 5000
    module = parse_text(text)
    assert [module.source.position(error.start)[0] for error in module.errors] == list(range(1, 11))
    assert module.gaps[-1] == (len(text) // 5, len(text))


@pytest.mark.parametrize(
    ("piece", "limit"),
    [
        *((piece, MAX_NESTING) for piece in ("(", "[", "a {", '"${', "!", "a = ", "a ? ", "if (a) ", "a: ", "(A) ")),
        *((piece, MAX_CHAIN) for piece in ("a + ", "a.", "a b ", "if (a) b else ")),
    ],
)
def test_input_past_a_limit_is_refused_by_name(piece, limit):
    module = parse_text(piece * (100_000 if limit == MAX_NESTING else 2 * limit) + "a")
    (error,) = module.errors
    assert error.limit
    assert f"more than {limit}" in error.message


def test_nesting_up_to_the_limit_is_read():
    module = parse_text("if (!a) b(c: {" * (MAX_NESTING // 2) + "})" * (MAX_NESTING // 2))
    assert not module.errors
    assert len(module.all(nodes.If)) == MAX_NESTING // 2


def test_damaged_input_keeps_spans_nested_and_never_raises():
    generator = random.Random(0)
    commented = "// " + PIPELINE.replace("\n", "\n// ")
    for text in [*ACCEPTED, *REJECTED, *[PIPELINE, commented] * 300]:
        check_invariants(mutate(generator, text))
