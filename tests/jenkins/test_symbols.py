from cilint.jenkins.reader import read

JENKINSFILE = """\
properties([parameters([string(name: 'CHIP', defaultValue: 'gfx942')])])
def tune(target) {
    sh "tuner ${target} \\$CHIP"
    stash name: 'db', includes: '*.db'
}
node(params.CHIP) {
    def shared = load 'shared.groovy'
    stage('Tune') { tune('gemm'); this.tune('conv') }
    stage('Report') { unstash 'db'; shared.report() }
}
"""


def test_each_symbol_has_its_definition_and_uses(make_project):
    project = make_project({"Jenkinsfile": JENKINSFILE, "shared.groovy": "def report() { echo 'a' }\nreturn this\n"})
    symbols = [symbol for symbol in read(project.find("Jenkinsfile"), project).symbols if symbol.kind != "file"]
    assert {(symbol.kind, symbol.name): [use.line for use in symbol.uses] for symbol in symbols} == {
        ("parameter", "CHIP"): [3, 6],
        ("helper", "tune"): [8, 8],
        ("helper", "report"): [9],
        ("argument", "target"): [3],
        ("stash", "db"): [9],
        ("stage", "Tune"): [],
        ("stage", "Report"): [],
    }
    assert all(span.text == symbol.name for symbol in symbols for span in (symbol.span, *symbol.uses))
