def test_a_value_that_may_be_null_is_not_a_guard(check):
    text = """\
def ask() {
    if (params.DRY_RUN) {
        return null
    }
    return readJSON(text: sh(script: 'query', returnStdout: true))
}
def hasFailed(answer) {
    return answer?.errors || (answer?.status && answer.status != 201)
}
properties([parameters([booleanParam(name: 'DRY_RUN')])])
node {
    def answer = ask()
    if (hasFailed(answer)) {
        if (answer.errors && answer.errors[0]?.code == 'late') {
            echo 'late'
        }
    }
}
"""
    assert not [finding for finding in check({"Jenkinsfile": text}) if finding.family == "guard"]
