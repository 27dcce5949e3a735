"""Each fix, shown to work by running the script before and after it."""

import pytest

from cilint.engine.reading import load
from cilint.ir.steps import Shell, walk
from tests.support.shells import WRAPPERS, run_step, run_wrapped

GITLAB = next(wrapper for wrapper in WRAPPERS if wrapper.name == "gitlab-bash")


def status(folder, files, fail):
    name = next(iter(files))
    for path, text in files.items():
        (folder / path).write_text(text)
    pipeline, _ = load(folder / name)
    (shell,) = [step for step, _ in walk(pipeline.flow) if isinstance(step, Shell)]
    text = "\n".join(item.shown for item in shell.items)
    return (run_step(folder, text, fail) if name == "Jenkinsfile" else run_wrapped(folder, GITLAB, text, fail))[0]


def jenkins(step, helpers=""):
    return {"Jenkinsfile": f"{helpers}node {{\n    {step}\n}}\n"}


def gitlab(*items):
    return {".gitlab-ci.yml": "job:\n  script:\n" + "".join(f"    - {item}\n" for item in items)}


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("pipe-hides-failure", jenkins("sh 'make test | tee log'")),
        ("pipe-hides-failure", jenkins('sh script: "make test ${1 + 1} | tee log", label: "tests"')),
        ("pipe-hides-failure", jenkins("sh '''\n      make all | tee log\n      make test | tee log\n    '''")),
        ("pipe-hides-failure", jenkins("sh '''#!/bin/sh -e\n      make test | tee log\n    '''")),
        ("pipe-hides-failure", jenkins("logged 'make test'", 'def logged(c) { sh "${c} | tee log" }\n')),
        ("pipe-hides-failure", jenkins("def c = 'make test | tee log'\n    sh c")),
        ("pipe-hides-failure", gitlab("bash -c 'make test | tee log'")),
        ("pipe-hides-failure", gitlab("set +o pipefail", ">\n      make test\n      | tee log")),
        ("pipe-hides-failure", gitlab("bash t.sh") | {"t.sh": "#!/bin/bash\nmake test | tee log\n"}),
        ("missing-errexit", jenkins("sh '''#!/bin/bash\n      make test\n      echo done\n    '''")),
        ("missing-errexit", jenkins("sh '#!/bin/bash\\nmake test\\necho done'")),
        ("missing-errexit", gitlab("sh -c 'make test; echo done'")),
        ("missing-errexit", gitlab("|\n      bash <<END\n      make test\n      echo done\n      END")),
        ("and-list-hides-failure", gitlab("cd . && make test && make docs", "echo done")),
        ("and-list-hides-failure", jenkins("sh '''\n make test && \\\n make docs\n echo done'''")),
        ("and-list-hides-failure", jenkins("sh '''\n make test \\\\\n  && make docs\n echo done'''")),
        ("and-list-hides-failure", gitlab(">\n      make test &&\n      make docs", "echo done")),
        ("substitution-hides-failure", gitlab('export V="$(make test)"', "echo done")),
        ("substitution-hides-failure", gitlab("'f() { local v=$(make test); }'", "f")),
        ("substitution-hides-failure", jenkins('sh "export V=\\"\\$(make test)\\"; echo done"')),
    ],
)
def test_the_failure_shows_after_the_fix(rule, files, fixed, tmp_path):
    after = fixed(files, rule)
    assert status(tmp_path, files, "test") == 0
    assert status(tmp_path, after, "test") != 0
    assert status(tmp_path, after, "") == 0


def test_a_negation_fails_after_the_fix(fixed, tmp_path):
    files = gitlab("|\n      ! grep -q script .gitlab-ci.yml\n      echo done")
    after = fixed(files, "unchecked-negation")
    assert (status(tmp_path, files, ""), status(tmp_path, after, "")) == (0, 1)


def test_a_shebang_that_is_moved_keeps_errexit(fixed, tmp_path):
    files = jenkins("sh '''\n      #!/bin/bash\n      [[ -d . ]]\n      make test\n      echo done\n    '''")
    after = fixed(files, "late-shebang")
    assert status(tmp_path, files, "") != 0
    assert (status(tmp_path, after, ""), status(tmp_path, after, "test")) == (0, 1)


def test_each_use_of_a_declared_credential_is_fixed(fixed):
    text = "pipeline { agent any\nenvironment { KEY = credentials('id') }\nstages { stage('a') { steps {\n%s\n} } } }"
    files = {"Jenkinsfile": text % 'sh "a $KEY"\nsh "b \'${env.KEY}\'"'}
    assert fixed(files, "secret-interpolated") == {"Jenkinsfile": text % 'sh "a \\"\\${KEY}\\""\nsh "b \\"\\${KEY}\\""'}


@pytest.mark.parametrize("word", ["$TOKEN", "${env.TOKEN}", '\\"${TOKEN}\\"', "'${TOKEN}'"])
def test_a_secret_left_to_the_shell_arrives_whole(word, fixed, tmp_path, monkeypatch):
    binding = "withCredentials([string(credentialsId: 'id', variable: 'TOKEN')])"
    after = fixed(jenkins(f'{binding} {{ sh "printf %s, {word} > got" }}'), "secret-interpolated")
    monkeypatch.setenv("TOKEN", "a b'$(c)")
    assert status(tmp_path, after, "") == 0
    assert (tmp_path / "got").read_text() == "a b'$(c),"


def test_no_fix_leaves_the_value_in_a_child_shells_code(check):
    (finding,) = check(jenkins("""sh "bash -c 'echo ${env.CHANGE_TITLE}'" """))
    assert (finding.rule, finding.fix) == ("script-injection", None)
