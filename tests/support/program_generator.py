"""Random Groovy programs over the parameters of `programs.py`, which always end."""

import random
import re

# The evaluator does not follow two things, which these programs avoid: where a key that is put back under a condition
# comes in a map's order, and a GString inside another value that shows later changes to a list or map.
# `<t>` is an expression of type t: s string, b boolean, n number, l list of strings, m map of strings.
LEAVES = {
    "s": [
        "'x'",
        "'y'",
        "''",
        "'a b'",
        "' Ab-c '",
        "'x,y,,z'",
        "'a.b/c'",
        "s1",
        "s2",
        "s1",
        "params.S",
        "params.C",
        "g",
    ],
    "b": ["true", "false", "params.A", "params.B", "params.A", "b1"],
    "n": ["0", "1", "2", "3", "n1", "(-1)"],
    "l": ["[]", "['x']", "['x', 'y', 'a b']", "l1", "l1"],
    "m": ["[:]", "[x: 'y']", "[y: 'a', x: '']", "m1.sort()", "m1.sort()"],
}
FORMS = {
    "s": """(<s> + <s>) ; "p${<s>}q" ; "${<s>}" ; "${<b>}-${<n>}" ; "${<l>}".toString() ; "${<m>}".toString()
    ; (<b> ? <s> : <s>) ; (<s> ?: <s>)
    ; <s>.toUpperCase() ; <s>.toLowerCase() ; <s>.capitalize() ; <s>.replace('x', <s>) ; <s>.replace('-c', '_')
    ; <s>.replaceAll(/[a-z]/, '_') ; <s>.replaceFirst(/(.)(.)/, '$2$1') ; <s>.take(<n>) ; <s>.drop(<n>) ; (<s> - 'x')
    ; <s>.toString() ; <l>.join(<s>) ; (<m>[<s>] ?: 'none') ; <m>.get('k', <s>) ; (<m>.x ?: 'd') ; pick(<s>, <b>)
    ; (<l>[0] ?: 'e') ; (<l>.find { it == <s> } ?: 'f') ; <l>.inject('') { a, e -> a + e } ; (<s> * 2) ; <s>.padLeft(3)
    ; (<s> + <n>) ; "k ${<s>} k ".trim() ; (<s> as String) ; <m>.getOrDefault(<s>, 'o') ; attempt(<s>)
    ; sh(script: <s>, returnStdout: true).trim()""",
    "b": """(<s> == <s>) ; (<s> != 'x') ; !<b> ; !<s> ; !<l> ; !<m> ; (<b> && <b>) ; (<b> || <b>) ; (<s> && <b>)
    ; (<n> < <n>) ; (<n> >= <n>) ; (<n> == <n>) ; (<s> in <l>) ; <l>.contains(<s>) ; <m>.containsKey(<s>)
    ; <s>.contains('b') ; <s>.startsWith('x') ; <s>.endsWith(<s>) ; (<s> ==~ /x|A.*/) ; !(<s> =~ /b-/) ; <s>.isEmpty()
    ; <l>.any { it == <s> } ; <l>.every { <b> } ; (<b> == <b>) ; (<b> == 'true') ; <s>.equals(<s>) ; (<l> == <l>)
    ; <s>.equalsIgnoreCase('X') ; "${<b>}".toBoolean() ; (<b> ? <b> : <b>) ; (<s> instanceof String) ; (<s> in <m>)
    ; (sh(script: <s>, returnStatus: true) == 0) ; (<b> ^ <b>) ; <l>.isEmpty() ; (<m> == <m>)""",
    "n": """(<n> + <n>) ; (<n> - <n>) ; (<n> * <n>) ; (<n> % 2) ; <l>.size() ; <m>.size() ; <s>.length()
    ; (<b> ? <n> : <n>)
    ; <l>.indexOf(<s>) ; <s>.indexOf('b') ; "${<n>}".toInteger() ; <n>.intdiv(2) ; <l>.count { <b> }
    ; sh(script: <s>, returnStatus: true)""",
    "l": """[<s>, <s>] ; (<l> + <l>) ; (<l> + <s>) ; (<l> - <l>) ; <l>.collect { it + <s> } ; <l>.findAll { it != <s> }
    ; <l>.findAll() ; <s>.tokenize(',') ; <s>.split(',').toList() ; <s>.tokenize() ; (<b> ? <l> : <l>) ; <l>.reverse()
    ; <l>.take(<n>) ; <m>.collect { k, v -> k + v } ; <m>.keySet().toList() ; [<l>, <s>].flatten() ; <l>*.toUpperCase()
    ; <l>.unique(false) ; (<l> ?: <l>) ; [*<l>, 'z'] ; <l>.collectMany { [it, 'w'] } ; <l>.toSorted()""",
    "m": """[x: <s>] ; [(<s>): <s>] ; (<m> + <m>) ; (<b> ? <m> : <m>) ; <l>.collectEntries { [(it): <s>] }
    ; <m>.findAll { k, v -> v } ; [*: m1.sort(), z: <s>] ; <m>.clone()""",
}
STATEMENTS = """sh <s> ; sh <s> ; echo <s> ; echo "${<l>} ${<n>}" ; echo "${<m>} ${<b>}" ; s1 = <s>
; s2 += <s>.take(9) ; g = <s>
; b1 = <b> ; n1 = <n> ; n1++ ; l1 << <s> ; l1 = <l>.take(4) ; l1 += <l>.take(2) ; m1[<s>] = <s> ; m1.x = <s>
; m1.remove('x')
; m1.putAll(<m>.clone()) ; l1.remove('x') ; change(l1, m1) ; if (<b>) error('stop') ; if (<b>) return
; later = { echo(<s>) }
; later() ; (s1, s2) = [<s>, <s>]"""
COMPOUNDS = """if (<b>) {<B>} ; if (<b>) {<B>} else {<B>} ; if (<s>) {<B>} else if (<l>) {<B>}
; for (e<u> in <l>.take(3)) {s2 = e<u><L>} ; for (int i<u> = 0<;> i<u> < 3<;> i<u>++) {<L>}
; <l>.take(3).each { s2 = it<B>} ; <m>.clone().each { k<u>, v<u> -> s1 = v<u><B>}
; try {<B>} catch (IOException x<u>) {<B>} ; try {<B>} catch (IOException x<u>) {<B>}
; try {<B>} catch (IOException x<u>) {<B>throw x<u><N>} finally {<F>}
; try {<B>} catch (Exception x<u>) {<N>echo "caught ${x<u>.getClass()}"<B>} finally {<F>}
; try {<B>} finally {<F>}
; switch (<s>) {<N>case 'x':<B>case 'y':<B>break<N>case ['', 'a b']:<B>if (<b>) break<B>default:<B>}
; retry(2) {<B>} ; retry(2) {<B>sh('again')<N>} ; catchError {<B>} ; params.S.tokenize().each { s1 = it<B>}
; for (p<u> in params.S.tokenize()) {<L>} ; for (p<u> in params.S.tokenize()) {s2 = p<u><L>}
; around {<B>} ; def w<u> = 0<N>while (w<u>++ < 2 && <b>) {<L>}"""
OPENING = """
def pick(a, b, c = 'c') { if (b) { return a }; if (a == 'x') c else 'e' }
def attempt(a) { try { sh a; return 'ok' } catch (IOException e) { return 'bad' } }
def change(l, m) { if (params.B) { l.add('n'); return }; m.y = 'changed' }
def around(Closure body) { echo 'in'; body(); echo 'out' }
def s1 = 'x', s2 = 'start', b1 = false, n1 = 1, l1 = ['y'], m1 = [x: 'x'], later = { }
g = 'g'
"""
CLOSING = '\necho "$s1 $s2 $g $b1 $n1"\necho "$l1 ${m1.sort()}"\nif (b1) sh "last"\n'


def _options(text):
    return [" ".join(option.split()) for option in re.split(r"\s;\s", text)]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def expression(self, kind, depth):
        if depth <= 0 or self.random.random() < 0.25:
            return self.random.choice(LEAVES[kind])
        form = self.random.choice(_options(FORMS[kind]))
        filled = re.sub(r"<([sbnlm])>", lambda slot: self.expression(slot[1], depth - 1), form)
        return f"({filled})" if filled[0] == "!" else filled

    def block(self, depth, in_loop=False):
        lines = [self.statement(depth) for _ in range(self.random.randint(1, 3))]
        if in_loop and self.random.random() < 0.6:
            jump = f"if ({self.expression('b', 1)}) {self.random.choice(('break', 'continue'))}"
            lines.insert(self.random.randint(0, len(lines)), jump)
        return "\n" + "\n".join(lines) + "\n"

    def statement(self, depth):
        is_compound = depth > 0 and self.random.random() < 0.45
        form = self.random.choice(_options(COMPOUNDS if is_compound else STATEMENTS))
        form = re.sub(r"^(sh|echo) (<s>)$", r"\1(\2)", form)
        self.names += 1
        fixed = {"u": str(self.names), ";": ";", "N": "\n", "F": '\necho "$s1 $b1 $n1"\ns2 = s1\n'}

        def fill(slot):
            if slot[1] in "BL":
                return self.block(depth - 1, slot[1] == "L")
            return fixed.get(slot[1]) or self.expression(slot[1], self.random.choice((0, 1, 1, 2)))

        return re.sub(r"<([sbnlmuBLFN;])>", fill, form)

    def program(self):
        return OPENING + "\n".join(self.statement(2) for _ in range(self.random.randint(2, 5))) + CLOSING

    def expressions(self):
        lines = (f'echo "${{{self.expression(self.random.choice("sbnlm"), 3)}}}"' for _ in range(4))
        return OPENING + "\n".join(lines)


def generated(seeds):
    return [Generator(seed).program() if seed % 3 else Generator(seed).expressions() for seed in seeds]
