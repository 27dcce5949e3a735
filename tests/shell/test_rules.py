"""Cases for the rules on script text, beyond their pages. `»` marks where the one finding starts."""

import pytest

from cilint.rules.rule import Family

FAMILIES = (Family.MASKED_EXIT, Family.SHELL, Family.SECURITY, Family.SCRIPT_FLAGS, Family.DATAFLOW)
BIND = "withCredentials([usernamePassword(credentialsId: 'id', usernameVariable: 'U', passwordVariable: 'PW')])"
TOOL = """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser("run").add_argument("--size", type=int, choices=[1, 2])
parser.parse_args()
"""


def jenkins(steps, **files):
    return {"Jenkinsfile": f"node {{\n{steps}\n}}\n"} | files


def sh(script, **files):
    return jenkins(f"sh '''{script}\n'''", **files)


def gitlab(*items, rest="", job="job", **files):
    script = "".join("    - |\n      " + item.replace("\n", "\n      ") + "\n" for item in items)
    return {".gitlab-ci.yml": f"{job}:\n  script:\n{script}{rest}"} | files


REPORTED = [
    ("pipe-hides-failure", sh("cd b && timeout 5 srun -n 2 ./solver 2>&1 »| tee log")),
    ("pipe-hides-failure", sh("python3 tuningRunner.py --op gemm »| tee out.txt || exit 1")),
    ("pipe-hides-failure", sh("mytool --all »| tee results.csv")),
    ("pipe-hides-failure", sh("go test ./... »| grep -v 'no test files'")),
    ("pipe-hides-failure", sh("./gradlew test »| tail -n 100")),
    ("pipe-hides-failure", sh("pytest »| tee log\nset -o pipefail") | {"cilint.toml": 'jenkins-shell = "bash"'}),
    ("pipe-hides-failure", sh("{ make; make check; } »| tee log")),
    ("pipe-hides-failure", sh('run() { "$@" »| tee -a log; }\nrun ctest')),
    ("pipe-hides-failure", sh("docker run --rm --gpus all image pytest »| tee log")),
    (
        "pipe-hides-failure",
        jenkins("def rc = sh(script: 'ctest »| tee log', returnStatus: true)\nif (rc) { error 'x' }"),
    ),
    ("pipe-hides-failure", gitlab("set +o pipefail", "ctest »| tee log", "exit ${PIPESTATUS[0]}")),
    ("pipe-hides-failure", gitlab("docker run image bash -c 'ctest »| tee log'")),
    ("pipe-hides-failure", gitlab("ssh -p 22 login 'ctest »| tee log'")),
    ("pipe-hides-failure", gitlab("cd ci", "./t.sh", **{"ci/t.sh": "#!/bin/bash -e\nctest »| tee log\n"})),
    ("missing-errexit", sh("»#!/usr/bin/env bash\nset -uo pipefail\nfor t in a b; do pytest $t; done")),
    ("missing-errexit", gitlab("srun »bash -c 'make; ctest'")),
    ("missing-errexit", gitlab("»bash <<END\npytest\necho done\nEND")),
    ("missing-errexit", gitlab("sh t.sh", **{"t.sh": "»#!/bin/sh -e\npytest\necho done\n"})),
    ("missing-errexit", jenkins("dir('ci') { sh './t.sh' }", **{"ci/t.sh": "»#!/bin/sh\nctest\nexit 0\n"})),
    ("and-list-hides-failure", gitlab("for t in a b; do pytest $t »&& echo ok; done")),
    ("and-list-hides-failure", gitlab("ctest", rest="  before_script:\n    - cmake -B b »&& make -C b\n")),
    ("substitution-hides-failure", sh("»export TAG=$(git describe --tags)\nmake TAG=$TAG")),
    ("substitution-hides-failure", gitlab("»export KEY=$(curl -fs $URL | jq -r .key)", "./deploy.sh")),
    ("substitution-hides-failure", gitlab('echo "$(»pytest)"')),
    ("discarded-failure", gitlab("npm test »|| echo failed")),
    ("discarded-failure", gitlab("ctest »|| { echo failed; exit $?; }")),
    ("discarded-failure", gitlab("ctest »|| exit 0")),
    ("discarded-failure", gitlab("ctest »|| rc=$?", "echo $rc")),
    ("discarded-failure", gitlab("ctest | tee log »|| :")),
    ("discarded-failure", gitlab("./run_tests.sh »|| true")),
    ("discarded-failure", gitlab("if ! pytest; then »echo failed; fi")),
    ("discarded-failure", gitlab("»set +e", "pytest", "rc=$?", "exit $rc")),
    ("discarded-failure", gitlab("»trap 'rm -rf tmp; exit 0' EXIT", "pytest")),
    ("discarded-failure", gitlab("pytest »|| true", rest="  artifacts: {reports: {junit: r.xml}}\n")),
    ("wait-hides-failure", sh("for g in 0 1; do\n  python3 train.py --gpu $g &\ndone\n»wait")),
    ("wrapper-hides-failure", gitlab("»script -qc 'make test' /dev/null")),
    ("wrapper-hides-failure", gitlab("docker-compose -f ci.yml »up --build")),
    ("wrapper-hides-failure", gitlab("»sbatch ci/tests.slurm")),
    ("last-command-wins", jenkins("bat '''\n»call gradlew.bat test\ncopy a b\n'''")),
    ("last-command-wins", jenkins("bat '''\n»msbuild a.sln\nexit /b 0\n'''")),
    ("last-command-wins", jenkins("powershell '''\n»dotnet test\ngit status\n'''")),
    ("last-command-wins", gitlab("»dotnet test\nWrite-Host done", rest="  tags: [windows]\n")),
    ("errorlevel-read-early", jenkins("bat '''\nif exist a (\n ctest\n if »%errorlevel% neq 0 exit /b 1\n)\n'''")),
    ("check-in-after-script", gitlab("make", rest="  after_script:\n    - if [ ! -f out ]; then »exit 1; fi\n")),
    ("check-cannot-fail", gitlab("»gofmt -l .", job="lint")),
    ("check-cannot-fail", jenkins("stage('Lint') { sh '»black .' }")),
    ("python-drops-status", gitlab("python3 -c \"import os; »os.system('make test')\"")),
    (
        "python-drops-status",
        gitlab("python - <<'E'\nimport subprocess, sys\nc = [sys.executable, '-m', 'pytest']\n»subprocess.call(c)\nE"),
    ),
    ("python-drops-status", sh("#!/usr/bin/env python3\nfrom subprocess import run\nresult = »run(['ctest'])")),
    ("unknown-script-flag", gitlab("python -u tool.py run »--sizes=1", **{"tool.py": TOOL})),
    ("unknown-script-flag", gitlab("python -m pkg.tool »--size 1 run", **{"pkg/tool.py": TOOL})),
    (
        "unknown-script-flag",
        sh("cd t\n./tool.py run »-s 1 | tee log || true", **{"t/tool.py": "#!/usr/bin/env python3\n" + TOOL}),
    ),
    (
        "unknown-script-flag",
        gitlab("python $CI_PROJECT_DIR/t/main.py run »--big", **{"t/main.py": "import tool\n", "t/tool.py": TOOL}),
    ),
    (
        "unknown-script-flag",
        gitlab("python tool.py run $F", rest="  variables: {F: --size 1 »--fast}\n", **{"tool.py": TOOL}),
    ),
    ("unknown-script-flag", jenkins("withEnv(['F=»--fast']) { sh 'python tool.py run $F' }", **{"tool.py": TOOL})),
    (
        "rejected-script-value",
        gitlab('python tool.py run --size »"$N"', rest="  parallel: {matrix: [{N: [1, 3]}]}\n", **{"tool.py": TOOL}),
    ),
    ("rejected-script-value", gitlab("python tool.py »runn", **{"tool.py": TOOL})),
    ("rejected-script-value", jenkins('for (n in [1, 3]) { sh "python tool.py run --size »$n" }', **{"tool.py": TOOL})),
    ("secret-interpolated", jenkins(BIND + ' { bat "login »${PW}" }')),
    ("secret-interpolated", jenkins(BIND + " { sh 'login ' + »PW }")),
    (
        "secret-interpolated",
        {
            "Jenkinsfile": "pipeline { agent any\nenvironment { REG = credentials('id') }\n"
            "stages { stage('a') { steps { sh \"login -p »${REG_PSW}\" } } } }"
        },
    ),
    ("wrong-quoting-layer", sh("make ARCH=»$env.ARCH")),
    ("wrong-quoting-layer", {"Jenkinsfile": "def go(arch) { sh 'make ARCH=»${arch}' }\nnode { go('a') }\n"}),
    ("shell-state-lost", jenkins("sh '»export CC=clang'\nsh 'make'")),
    ("shell-state-lost", jenkins("sh '». venv/bin/activate'\nsh 'pytest'")),
    ("shell-state-lost", jenkins("sh 'export OUT=dist; make'\nsh 'ls »$OUT'")),
    ("state-lost-in-after-script", gitlab("tidy() { rm -r x; }", rest="  after_script:\n    - »tidy\n")),
]

QUIET = [
    sh("#!/bin/bash\nctest | tee log\nexit ${PIPESTATUS[0]}"),
    sh("#!/bin/bash\nctest | tee log; test ${PIPESTATUS[0]} -eq 0"),
    sh("bash -o pipefail -c 'ctest | tee log'"),
    sh("#!/bin/bash\n. ci/strict.sh\nctest | tee log\necho done", **{"ci/strict.sh": "set -eo pipefail\n"}),
    sh("#!/bin/bash\n. ci/absent.sh\nctest | tee log\necho done"),
    sh("#!/bin/bash\ntrap 'exit 1' ERR\nmake\nctest"),
    sh("#!/bin/bash\nmake || exit 1\nctest\nrc=$?\nrm -rf tmp\nexit $rc"),
    sh("#!/bin/bash\nmake\nif [ ! -f app ]; then exit 1; fi"),
    sh("#!/bin/bash\nmake &&\nctest"),
    sh("if make -n x | grep -q y; then make; fi"),
    sh("echo x | sudo tee /etc/x\ngcc --version | head -n 1\ngit log | head\ndocker ps -q | xargs docker rm || true"),
    sh("git describe | tee version.txt\nxpu-smi discovery | tee gpus.log\nmytool --config | sudo tee /etc/my.conf"),
    sh("make clean || true\n./cleanup.sh || true\npip uninstall -y x || true"),
    sh("for i in 1 2 3; do pip install x && break; sleep 5; done\nmake"),
    sh("[ -f x ] && make\ncd b && ls\nmake && ctest || exit 1\necho done"),
    sh("pytest || pytest --last-failed"),
    sh("pytest || touch failed\necho done"),
    sh("./server.sh &\npytest\nkill %1\nwait"),
    sh("cat > x <<END\n#!/bin/bash\nmake | tee log\nEND"),
    sh("#!/usr/bin/env perl\nmake | tee log"),
    jenkins("def v = sh(script: './version.sh | tail -n 1', returnStdout: true).trim()\necho v"),
    jenkins("bat '''\n@echo off\ncall vcvars64.bat\nctest\necho done\n'''"),
    jenkins("bat '''\nctest\nif errorlevel 1 exit /b 1\ncpack\n'''"),
    jenkins("pwsh '''\nctest\nWrite-Host done\n'''"),
    jenkins("pwsh '''\nExec { ctest }\nExec { cpack }\n'''"),
    jenkins("sh 'cd b && make && cd ..'\nsh 'ls'"),
    jenkins("def arch = 'a'\nwithEnv([\"arch=$arch\"]) { sh 'make ARCH=$arch' }"),
    gitlab("make && make install", "ctest", rest="  variables: {FF_ENABLE_BASH_EXIT_CODE_CHECK: 'true'}\n"),
    gitlab("set +e\npytest\nrc=$?\nset -e\nexit $rc"),
    gitlab('export V=$(./version.sh)\n[ -n "$V" ] || exit 1'),
    gitlab("pylint src > report.txt || true"),
    gitlab("dotnet test", "dotnet pack", rest="  tags: [windows]\n"),
    gitlab("sbatch --wait ci/tests.slurm"),
    gitlab("id=$(sbatch --parsable t.slurm)", "./poll.sh $id"),
    gitlab("black .", "git commit -am format", job="format"),
    gitlab("docker run image python tool.py --other", **{"tool.py": TOOL}),
    gitlab("cd $DIR", "python tool.py --other", **{"tool.py": TOOL}),
    gitlab("python tool.py $COMMAND --size 1", **{"tool.py": TOOL}),
    gitlab("! python tool.py --wrong", **{"tool.py": TOOL}),
    gitlab("python3 -c \"import os, sys; sys.exit(os.system('make test') != 0)\""),
]


@pytest.mark.parametrize(("rule", "files"), REPORTED)
def test_reported(rule, files, check):
    findings = [
        found for found in check({name: text.replace("»", "") for name, text in files.items()}) if found.rule == rule
    ]
    ((name, offset),) = [(name, text.index("»")) for name, text in files.items() if "»" in text]
    assert [(found.path.as_posix().endswith(name), found.span.start) for found in findings] == [(True, offset)]


@pytest.mark.parametrize("files", QUIET)
def test_quiet(files, check):
    assert not [found.message for found in check(files) if found.family in FAMILIES]


def test_no_report_shows_a_secret(make_project, cilint):
    secrets = ("q8Zr41mWv", "Zk3vQ9sLw2xYb7NcT5hD", "7fK2mQ9zX1")
    script = "./upload.sh https://ci:{}@git.lab.org glpat-{} 'https://a.org/?private_token={}' | tee log".format(
        *secrets
    )
    make_project(jenkins(f'sh "{script}"'))
    for form in ("text", "json"):
        output = cilint("check", "--format", form).output
        assert output.count("hard-coded-secret") == 3
        assert not [secret for secret in secrets if secret in output]


def test_a_script_past_a_limit_is_named_in_the_summary(make_project, cilint):
    make_project(gitlab("make | " * 2000 + "cat"))
    assert "limit of 1,000 commands" in cilint("check").output
