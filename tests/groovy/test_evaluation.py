"""The evaluator against real Groovy, which runs all the programs in one JVM."""

import pytest

from tests.support import programs
from tests.support.program_generator import generated

EXPRESSIONS = r"""
'a' + 1 + 2 + null + true
1 + 2 + 'a'
null + 'a'
'abc' - 'b'
'a1b22' - ~/\d+/
'ab' * 3
7 % 3 + (-7 % 3) + 2 ** 5 + (1 << 4) + 8 / 2 + 7.intdiv(-2)
[1.10, 0.5, 1.0 == 1, 2 < 2.5]
[1 <=> 2, 'a' < 'b', 'B' < 'a', '1' == 1, '1' == 49, 'true' == true, null == '']
[!'', !'false', !'0', !0, ![], ![:], ![null], !null]
['true'.toBoolean(), 'y'.toBoolean(), '1'.toBoolean(), 'yes'.toBoolean(), 'false' as Boolean]
[' 12 '.toInteger() + 1, '7' as int, Integer.parseInt('-3'), '1x'.isInteger(), '12'.isInteger()]
[Boolean.parseBoolean('TRUE'), Boolean.valueOf('no'), String.valueOf(3), Math.max(2, 5)]
["${'a'}" == 'a', "${'a'}" in ['a'], ['a'].contains("${'a'}"), "${'a'}".toString() in ['a'], "${'a'}".equals('a')]
[[a: 1]["${'a'}"], [a: 1].get("${'a'}"), [a: 1].containsKey("${'a'}"), ["${'a'}": 1].a]
[("${'a'}" + 'b') in ['ab'], ('a' + "${'b'}") in ['ab'], ("${'a'}" as String) in ['a']]
[' a b '.trim(), 'aB'.toUpperCase(), 'aB'.toLowerCase(), 'ab'.capitalize(), ''.capitalize()]
['a.b.c'.replace('.', '/'), 'a.b'.replaceAll('.', '-'), 'a.b'.replaceAll(/\./, ''), 'aaa'.replaceFirst('a', 'b')]
['v1.2'.replaceAll(/(\d)\.(\d)/, '$2_$1'), 'abc'.replaceAll('x*', '-'), 'a'.replaceAll('a', '\\$')]
['a,b,,c,,'.split(',').toList(), ',a'.split(',').toList(), ''.split(',').size(), 'a b'.split(' ', 2)[1], 'abc'.split('').size()]
['a,b;;c'.tokenize(',;'), ' a  b\n'.tokenize(), ' a b'.split().toList(), 'a\n\nb\n'.readLines(), 'a.b'.split('\\.')[-1]]
['abcdef'[1], 'abcdef'[-1], 'abcdef'[1..3], 'abcdef'[2..-1], 'abcdef'[0..<2], 'abcdef'.substring(2), 'abcdef'.substring(1, 3)]
['abc'.take(2), 'abc'.take(9), 'abc'.drop(1), 'abc'.drop(-1), 'abc'.size(), 'abcb'.lastIndexOf('b'), 'abc'.indexOf('z')]
['7'.padLeft(3, '0'), 'ab'.padRight(4) + '|', 'ab'.concat('c'), 'Ab'.equalsIgnoreCase('aB'), ''.isEmpty()]
'\n    a\n      b\n\n    c\n    '.stripIndent()
'\n    a\n      b\n'.stripIndent()
'\n    a\n      b\n  '.stripIndent()
'  a\n \n  b'.stripIndent()
'a\n   |b\n  c\n\t| d'.stripMargin() + ' #x'.stripMargin('#')
['ab' ==~ /a/, 'ab' ==~ /a|ab/, !('ab' =~ /b/), 'AB'.matches('(?i)ab'), null ==~ /null/, 'x12y3'.findAll(/\d+/), 'x'.find(/\d/)]
[('gfx942' =~ /gfx(\d+)/)[0][1], ('a1b2' =~ /\d/)[1], ('a1b2' =~ /\d/).size()]
String.format('%s-%d%%', 'a', 2)
[[1, 2] + 3, [1] + [2, [3]], [1, 2, 1] - 1, [1, 2, 3] - [1, 3], [1] << 2, [*[1, 2], 3], [[1, [2]], 3].flatten()]
[[1, 2, 3][-1], [1, 2, 3][5], [1, 2, 3][1..-1], [1, 2].first(), [1, 2].last(), [1, 2].tail(), [1, 2, 3].take(2)]
[[3, 1, 2].sort(), ['bb', 'a'].sort { it.size() }, [1, 2, 1].unique(), [1, 2].reverse(), [2, 9].max(), [1, 2].sum(), [].sum()]
[[1, 2].collect { it * 2 }, [1, 2, 3].findAll { it > 1 }, [1, 2].find { it > 5 }, [0, 1].any(), [].every { false }]
[[1, 2, 3].inject(0) { a, b -> a + b }, [1, 2].collectMany { [it, it] }, [1, null].findResults { it }, [1, 2].count { it > 1 }]
[[[1, 2], ['a', 'b']].combinations(), [[1, 2], [3, 4]].transpose(), [1, 2, 3].collate(2), ['a'].withIndex(), ['a'].indexed()]
[['a', 'bb', 'c'].groupBy { it.size() }, ['a', 'b'].collectEntries { [it, 1] }, ['a'].collectEntries([z: 0]) { [(it): 1] }]
[[[a: 1], [a: 2]].a, [[a: 1], null]*.a, ['a', 'b']*.toUpperCase(), [1, null].join('-'), [1, 2].containsAll([2])]
[(1..3).toList(), (3..1).toList(), (0..<2).collect { it }, 2 in 1..3, (0..<0).size()]
[[a: 1] + [b: 2, a: 3], [a: 1].b, [a: 1].get('b', 2), [a: 1, b: 2].keySet().join(), [a: 1].values().toList(), [*: [a: 1], b: 2]]
[[b: 1, a: 2].sort(), [a: 1].collect { it.key + it.value }, [a: 1, b: 0].findAll { k, v -> v }, 'a' in [a: 0], [:].isEmpty()]
[[a: 1, b: 2] == [b: 2, a: 1], [1, 2] == [2, 1], [size: 5].size, [size: 5].size(), ([1, 1, 2] as Set).size()]
['a' instanceof String, "${1}" instanceof String, [] instanceof List, [:] instanceof Map, 1 instanceof String, null instanceof Map]
[null?.size(), '' ?: 'a', 0 ?: 1, [a: null].a?.b, null.toString(), true ^ true, true & false]
[{ a, b = 2 -> a + b }(1), { it }(), { a, b -> b }([1, 2]), { a, b -> a + b }.curry('x')('y'), { Object... all -> all.size() }(1, 2)]
""".strip().splitlines()

PROGRAMS = [
    'def f(a, b = a + 1, c) { [a, b, c] }\necho "${f(1, 5)} ${f(1, 2, 3)}"',
    "def f(Map m = [:], String s) { echo \"$m $s\" }\nf('a'); f('b', k: 1); f(k: 1, \"${2}\")",
    "def f(String s) { 's' }\ndef f(List l) { 'l' }\ndef f(Map m) { 'm' }\necho f('a') + f([]) + f(a: 1)",
    "def all = []\nfor (x in ['a', 'b']) { all << { echo x } }\n['c', 'd'].each { y -> all << { echo y } }\nall.each { it() }",
    '@groovy.transform.Field def n = 1\ndef bump() { n += 1 }\nbump(); bump(); echo "$n"',
    'def f(n) { n < 2 ? 1 : n * f(n - 1) }\necho "${f(6)}"',
    'outer: for (a in 1..3) { for (b in 1..3) { if (b == 2) continue outer; if (a == 3) break outer; echo "$a$b" } }',
    "def f(x) { switch (x) { case 1..2: return 'low'; case ~/a+/: 'as'; break; case { it == [] }: return 'none' } }\n"
    "echo \"${f(2)} ${f('aa')} ${f([])} ${f('b')}\"",
    "def f() { try { return 'body' } finally { echo 'finally' } }\necho f()",
    "def config = [:]\ndef body = { name = 'x'; size = 2 }\nbody.resolveStrategy = Closure.DELEGATE_FIRST\n"
    'body.delegate = config\nbody()\necho "$config"',
    "class Box { String name; int n = 2; static K = 'k'\n def label() { \"$name-$n-$K\" } }\n"
    "def box = new Box(name: 'a'); box.n = 3; echo box.label() + box.getName()",
    "class Pair { def a, b\n Pair(a, b) { this.a = a; this.b = b }\n String toString() { a + b } }\necho \"${new Pair('x', 'y')}\"",
    "enum Chip { OLD, NEW }\ndef c = params.A ? Chip.OLD : Chip.NEW\nif (c == Chip.OLD) echo 'old' else echo \"$c\"",
    'def a = [1]; def b = a; b << 2; def c = a + 3; b += 4; echo "$a $b $c"',
    'def twice(x) { x * 2 }\necho "${[1, 2].collect(this.&twice)}"; def name = \'twice\'; echo "${"$name"(4)}"',
    '3.times { echo "$it" }; 1.upto(2) { echo "$it" }; [\'a\'].eachWithIndex { x, i -> echo "$i$x" }',
    "def flags = []\nif (params.A) flags << '-a'\nif (params.B) flags << '-b'\nsh \"run ${flags.join(' ')} ${flags.size()}\"",
    "def arch = [x: 'gfx942', y: 'sm_90'][params.C] ?: 'cpu'\nsh \"build $arch\"\nparams.C.split(',').each { sh it }",
    "def ok = true\ntry { sh 'a'; sh 'b' } catch (IOException e) { ok = false }\nif (!ok) sh 'report'",
    "def at = 'start'\ntry { sh 'a'; at = 'b'; sh 'b'; at = 'end' } finally { echo at }",
    "def failed = []\n['a', 'b'].each { n -> try { sh n } catch (IOException e) { failed << n } }\nif (failed) sh failed.join()",
    "for (int i = 0; i < 3; i++) { try { sh \"try $i\"; break } catch (IOException e) { if (i == 2) throw e } }\nsh 'next'",
    "def n = 0\nwhile (n < 3) { if (sh(script: 'ping', returnStatus: true) == 0) break; n++ }\necho \"$n\"",
    "def f(m) { try { sh m.get('a', 'd') } finally { sh m.b } }\nf(b: 'kept')",
]
WRITTEN = [f'def value = {expression}\necho "$value"' for expression in EXPRESSIONS] + PROGRAMS
GENERATED = generated(range(90))


@pytest.fixture(scope="module")
def real():
    texts = WRITTEN + GENERATED
    return dict(zip(texts, programs.run_in_groovy(texts, programs.SCENARIOS), strict=True))


@pytest.mark.parametrize("text", WRITTEN, ids=range(len(WRITTEN)))
def test_a_written_program_is_predicted_exactly(real, text):
    flow = programs.read_text(programs.PARAMETERS + text).flow
    assert [programs.predicted(flow, scenario) for scenario in programs.SCENARIOS] == real[text]


def test_nothing_predicted_of_a_generated_program_is_wrong(real):
    wrong, complete, finished = programs.compare({text: real[text] for text in GENERATED})
    assert wrong == []
    assert complete > 0.75 * finished > 0
