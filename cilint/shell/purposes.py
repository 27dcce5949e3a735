"""Tells what a command is for, and so whether its failure matters."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cache, lru_cache

from cilint.shell.wrappers import launched, program_name


class Purpose(StrEnum):
    TEST = "test"
    LINT = "lint"
    BENCHMARK = "benchmark"
    BUILD = "build"
    DEPLOY = "deploy"
    INSTALL = "install"
    SCRIPT = "script"  # a program of the project, whose name does not say more
    FETCH = "fetch"  # asks another machine for something
    REPORT = "report"  # gathers, converts or uploads results, or notifies
    CLEANUP = "cleanup"
    PROBE = "probe"  # only looks or prints: `grep`, `echo`, `nvidia-smi`, `--version`
    UTILITY = "utility"  # works on files or on the shell: `cp`, `cd`, `git checkout`
    OTHER = "other"

    @property
    def is_verdict(self) -> bool:
        """Whether the command is run in order to see if it fails."""
        return self in (Purpose.TEST, Purpose.LINT)

    @property
    def is_work(self) -> bool:
        """Whether a job that passes after the command failed misleads."""
        return self.is_verdict or self in (
            *(Purpose.BENCHMARK, Purpose.BUILD, Purpose.DEPLOY, Purpose.INSTALL, Purpose.SCRIPT),
        )


_PROGRAMS = {
    Purpose.TEST: """pytest py.test ctest tox nox nosetests nose2 unittest phpunit behat rspec cucumber jest mocha
        vitest karma bats prove lit llvm-lit ginkgo gotestsum robot behave valgrind compute-sanitizer
        cuda-memcheck stestr testr newman vstest.console nunit3-console reframe runtest""",
    Purpose.LINT: """flake8 pylint mypy pyright pycodestyle pydocstyle pyflakes ruff black isort yapf bandit eslint
        prettier stylelint tslint rubocop shellcheck hadolint yamllint ansible-lint golangci-lint golint staticcheck
        clang-tidy run-clang-tidy clang-format cppcheck cpplint codespell pre-commit phpcs phpstan psalm tflint
        markdownlint swiftlint ktlint pip-audit""",
    Purpose.BUILD: """cmake gcc g++ cc c++ clang clang++ nvcc hipcc gfortran ifort ifx icc icx icpx mpicc mpicxx mpif90
        javac rustc tsc webpack msbuild devenv xcodebuild configure autoreconf sphinx-build doxygen rpmbuild debuild
        dpkg-buildpackage cpack bitbake latexmk pdflatex vivado aoc v++ colcon catkin_make executor pyinstaller""",
    Purpose.DEPLOY: "ansible-playbook rsync scp",
    Purpose.FETCH: "curl wget ssh aws gcloud gsutil az vault gh glab oc skopeo crane",
    Purpose.REPORT: """gcovr lcov genhtml gcov codecov coveralls llvm-cov llvm-profdata go-junit-report
        gocover-cobertura xsltproc allure mail sendmail junit2html""",
    Purpose.UTILITY: """cd pushd popd mkdir cp mv ln touch chmod chown chgrp tar zip unzip gzip gunzip xz export set
        unset source . eval exit return local declare readonly read shift trap wait module ml ulimit umask gpg openssl
        base64 md5sum sha1sum sha256sum sha512sum getent ping install patch envsubst virtualenv workon systemctl service
        useradd adduser groupadd copy xcopy robocopy move md ren setlocal break continue""",
    Purpose.CLEANUP: "rm rmdir kill pkill killall scancel umount del rd taskkill",
    Purpose.PROBE: """echo printf true : cat ls find grep egrep fgrep rg head tail wc sort uniq cut tr awk sed tee jq yq
        test [ [[ which type hash command whereis pwd date nproc hostname whoami id uname env printenv df du free ps
        pgrep top uptime lscpu lspci lsmod lsof dmesg nvidia-smi rocm-smi rocminfo amd-smi clinfo ldd file stat tree
        basename dirname realpath readlink mktemp seq yes sleep expr getconf sinfo squeue sacct journalctl ccache
        sccache gsed gawk diff cmp dir where findstr ver""",
}
_SUBCOMMANDS = {
    "docker podman buildah nvidia-docker docker-compose": {
        Purpose.BUILD: "build bud bake",
        Purpose.DEPLOY: "push",
        Purpose.SCRIPT: "run up",
        Purpose.FETCH: "pull login",
        Purpose.CLEANUP: "rm rmi stop kill down prune logout",
        Purpose.PROBE: "ps images logs inspect info version ls",
    },
    "git": {Purpose.DEPLOY: "push", Purpose.FETCH: "clone fetch pull ls-remote", Purpose.CLEANUP: "clean"},
    "pip conda mamba micromamba apt apt-get yum dnf zypper apk brew gem spack conan choco nuget uv poetry pipenv": {
        Purpose.INSTALL: "install add sync create restore ci",
        Purpose.BUILD: "build wheel pack",
        Purpose.DEPLOY: "publish upload push",
        Purpose.TEST: "test",
        Purpose.CLEANUP: "uninstall remove clean purge autoremove",
        Purpose.PROBE: "list show freeze info find search",
    },
    "go cargo dotnet swift flutter dart mix stack cabal meson bazel bazelisk ng hugo jekyll mkdocs packer": {
        Purpose.TEST: "test nextest",
        Purpose.LINT: "vet clippy fmt format check analyze lint validate",
        Purpose.BENCHMARK: "bench",
        Purpose.BUILD: "build compile setup install pack generate doc",
        Purpose.DEPLOY: "publish",
        Purpose.SCRIPT: "run",
        Purpose.INSTALL: "restore",
        Purpose.CLEANUP: "clean shutdown",
        Purpose.PROBE: "list env version info query",
    },
    "kubectl helm terraform tofu twine serverless pulumi": {
        Purpose.DEPLOY: "apply upgrade install upload deploy up rollout push",
        Purpose.LINT: "lint validate check",
        Purpose.BUILD: "plan package",
        Purpose.TEST: "test",
        Purpose.CLEANUP: "delete uninstall destroy",
        Purpose.FETCH: "get output",
        Purpose.PROBE: "logs describe version",
    },
    "molecule": {Purpose.TEST: "test verify converge"},
    "cypress playwright": {Purpose.TEST: "run test"},
    "coverage": {Purpose.TEST: "run", Purpose.REPORT: "report xml html combine json"},
}
# These run whatever the project defines under a name, and build by default.
_TARGET_RUNNERS = frozenset(("make", "gmake", "nmake", "mingw32-make", "ninja", "scons", "ant", "rake", "just", "sbt"))
_JVM_RUNNERS = frozenset(("mvn", "mvnw", "mvnw.cmd", "gradle", "gradlew", "gradlew.bat"))
_PACKAGE_RUNNERS = frozenset(("npm", "yarn", "pnpm", "bun", "composer", "bundle"))
_INTERPRETERS = frozenset(("python", "py", "bash", "sh", "zsh", "perl", "ruby", "node", "Rscript", "julia", "php"))
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".pl", ".rb", ".bat", ".cmd", ".ps1")
# The first that has a word of a name decides, so `clean_tests.sh` is a clean-up.
_NAME_WORDS = {
    Purpose.CLEANUP: """clean cleanup distclean mrproper clobber clear teardown stop kill remove delete destroy prune
        purge uninstall down rm reset shutdown cancel undeploy""",
    Purpose.REPORT: """report reports notify notification slack summary summarize collect gather logs log dump stats
        comment coverage codecov junit results metrics email mail archive post parse""",
    Purpose.PROBE: """version info list show print status help get find detect is has env wait vcvars vcvarsall vs
        setvars setenv activate""",
    Purpose.INSTALL: "install setup bootstrap prepare deps dependencies",
    Purpose.TEST: "test tests unittest unittests testsuite pytest ctest e2e smoke regression verify spec runtests",
    Purpose.LINT: "lint linter check checks checkstyle tidy validate typecheck",
    Purpose.BENCHMARK: "bench benchmark benchmarks perf tune tuner tuning sweep sweeps",
    Purpose.DEPLOY: "deploy publish release upload push",
    Purpose.BUILD: "build compile package assemble all dist docs configure sdist bdist",
}
_JUDGING_VERBS = ("check", "verify", "validate")  # `check_results.py` is no mere report
# These name a test only when no other word says more, as `deploy-integration` does.
_KINDS_OF_TEST = frozenset(("integration", "acceptance", "unit", "selftest", "sanity", "soak", "stress", "conformance"))
_OPTIONAL = (
    r"(?i)optional|non[-_ ]?(?:fatal|critical|blocking)|best[-_ ]effort|experiment|flaky|advisory|canary|quarantin"
    r"|(?:allow\w*|may|can)[-_ ](?:to[-_ ])?fail|known[-_ ]fail|xfail"
)
_ONLY_ASKS = frozenset(
    ("--version", "-version", "--help", "--dry-run", "--collect-only", "--show-only", "-dumpversion", "-diagnostics")
)
# What any other program does when this is its subcommand.
_VERBS = {"test": Purpose.TEST, "lint": Purpose.LINT, "bench": Purpose.BENCHMARK, "build": Purpose.BUILD}
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+(?:2e)?|[A-Z]+(?![a-z])")


def _by_word(table: dict[Purpose, str]) -> dict[str, Purpose]:
    return {word: purpose for purpose, words in table.items() for word in words.split()}


@cache
def _tables() -> tuple[dict[str, Purpose], dict[str, dict[str, Purpose]], dict[str, Purpose]]:
    subcommands = {name: _by_word(table) for names, table in _SUBCOMMANDS.items() for name in names.split()}
    return _by_word(_PROGRAMS), subcommands, _by_word(_NAME_WORDS)


def purpose_of_name(name: str) -> Purpose | None:
    """What the name of a script, target, function or job says that it does."""
    parts = [part.lower() for part in _NAME_PARTS.findall(name)]
    said = {_tables()[2].get(part) for part in parts}
    found = next((purpose for purpose in _NAME_WORDS if purpose in said), None)
    if found is Purpose.REPORT and parts[0] in _JUDGING_VERBS:
        return Purpose.LINT
    return found or (None if _KINDS_OF_TEST.isdisjoint(parts) else Purpose.TEST)


def sounds_optional(text: str) -> bool:
    """Whether a name or message says that the work is allowed to fail."""
    return bool(re.search(_OPTIONAL, text))


def plain_name(word: str) -> str:
    """The program without its folder or version: `python` for `/usr/bin/python3.11` and for `$PYTHON`."""
    name = program_name(word)
    if variable := re.fullmatch(
        r"\$\{?(?:\w+_)?(python|make|cmake|ctest|pip|mvn|docker)\d?(?:_[a-z]+)?\}?", name.lower()
    ):
        return variable[1]
    return re.sub(r"(?<=python)[\d.]+$|(?<=pip)[\d.]+$|-[\d.]+$", "", name).replace("MSBuild", "msbuild")


def purpose(words: Sequence[str]) -> Purpose:
    """`words` are a command's, without their quotes."""
    return _purpose(tuple(words)) if words else Purpose.OTHER


@lru_cache(maxsize=8192)
def _purpose(words: tuple[str, ...]) -> Purpose:
    position, elsewhere = launched(words)
    program, *arguments = words[position:]
    name = plain_name(program)
    programs, subcommands, _ = _tables()
    if not _ONLY_ASKS.isdisjoint(arguments) or arguments in (["-v"], ["-V"], ["-h"], ["version"]):
        return Purpose.PROBE
    operands = [word for word in arguments if not word.startswith("-") and "=" not in word]
    if name in _INTERPRETERS:
        return _interpreted(arguments, operands)
    if (special := _by_options(name, arguments)) is not None:
        return special
    if name in _TARGET_RUNNERS or name in _JVM_RUNNERS or name in _PACKAGE_RUNNERS:
        return _of_targets(name, arguments)
    if name in subcommands:
        found = (subcommands[name].get(word) for word in operands[:3])
        return next(filter(None, found), Purpose.UTILITY)
    if name in programs and (name != "test" or "/" not in program):
        return programs[name]
    if name.endswith(_SCRIPT_ENDINGS) or re.match(
        r"\.{1,2}[/\\]|(?!/)[^$]*/|\$\{?(?:WORKSPACE|CI_PROJECT_DIR|PWD)\b", program
    ):
        return _of_script(name, operands)
    if arguments[:1] and arguments[0] in _VERBS and "$" not in name:
        return _VERBS[arguments[0]]
    named = None if "$" in name or elsewhere else purpose_of_name(name)
    if named is Purpose.PROBE or name.endswith(("-smi", "-ls", "info")):
        return Purpose.UTILITY
    return named if named in (Purpose.TEST, Purpose.BENCHMARK) and re.search(r"[/_.-]", program) else Purpose.OTHER


def _by_options(name: str, arguments: list[str]) -> Purpose | None:
    given = set(arguments)
    if name == "git" and "diff" in given and given & {"--exit-code", "--check"}:
        return Purpose.LINT
    if (name == "ctest" and "-N" in given) or (name in ("make", "ninja") and given & {"-n", "-t", "-q", "-p"}):
        return Purpose.PROBE
    if name == "ctest" and any(re.fullmatch(r"\w*(?:Submit|Coverage)|coverage|submit", word) for word in arguments):
        return Purpose.REPORT
    if name == "ctest" and "-S" in given:
        return Purpose.SCRIPT  # a dashboard script, whose results go to CDash
    if name == "cmake" and "-E" in given:
        return Purpose.OTHER
    if name == "cmake" and "--build" in given and (targets := given & {"--target", "-t"}):
        return _of_targets("make", arguments[arguments.index(min(targets)) + 1 :])
    if name.startswith("docker") and given & {"up", "run"} and given & {"-d", "--detach", "-itd", "-dit"}:
        return Purpose.OTHER
    if name == "rsync" and not any(":" in word for word in arguments):
        return Purpose.OTHER
    if name == "sbatch":
        return Purpose.SCRIPT if given & {"--wait", "-W"} else Purpose.FETCH
    if name in ("aws", "gsutil") and given & {"cp", "sync", "rsync"} and "://" in arguments[-1]:
        return Purpose.DEPLOY
    return None


def _interpreted(arguments: list[str], operands: list[str]) -> Purpose:
    options = arguments[: arguments.index(operands[0])] if operands else arguments
    if not operands or any(re.fullmatch(r"-\w*c|-[pni]*[eE]|-r?", option) and option != "-e" for option in options):
        return Purpose.OTHER
    rest = arguments[len(options) :]
    if "-m" in options:
        known = purpose(rest)
        if rest[0] in ("venv", "virtualenv", "pip", "site", "json.tool", "http.server") or known is not Purpose.OTHER:
            return known
    elif rest[0] == "pipefail":
        return _interpreted(rest[1:], operands[1:])
    elif not re.fullmatch(r"[^\s;()]*[./][^\s;()]+", rest[0]):
        return _VERBS.get(rest[1], Purpose.OTHER) if len(rest) > 1 else Purpose.OTHER
    return _of_script(program_name(rest[0]), operands[1:])


def _of_script(name: str, operands: list[str]) -> Purpose:
    verb = purpose_of_name(operands[0]) if operands and re.fullmatch(r"[\w-]+", operands[0]) else None
    if verb in (Purpose.CLEANUP, Purpose.PROBE) or (verb and name in ("setup.py", "manage.py")):
        return verb
    return purpose_of_name(name) or verb or Purpose.SCRIPT


def _of_targets(name: str, arguments: list[str]) -> Purpose:
    targets = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not (word.startswith(("-", "$")) or "=" in word or word.isdigit() or word == "run")
        and before not in ("-C", "-f", "-s", "-p", "-pl", "-x", "-P", "--prefix", "--cwd", "--config", "--settings")
    ]
    if name in _PACKAGE_RUNNERS:
        targets = targets[:1] or ["install"]
        if targets[0] in ("ci", "i", "add"):
            return Purpose.INSTALL
        if targets[0] in ("audit", "outdated", "ls", "view", "config", "cache", "start", "whoami", "bin", "root"):
            return Purpose.OTHER
    if "--stop" in arguments or any(word.startswith(("help:", "dependency:", "properties")) for word in targets):
        return Purpose.OTHER
    said = [purpose_of_name(target) or Purpose.BUILD for target in targets] or [Purpose.BUILD]
    if name in _TARGET_RUNNERS and "check" in targets:
        return Purpose.TEST
    return min(said, key=list(Purpose).index)


def label(words: Sequence[str]) -> str:
    """A command for a message: its program and what it is told to do. Other arguments could be secrets."""
    program, *arguments = words[launched(words).position :]
    shown = [program]
    for word in arguments[:2]:
        known = word in ("-m", "-c", "--build", "run") or word.endswith(_SCRIPT_ENDINGS) or shown[-1] == "-m"
        known |= len(shown) == 1 and word.isalpha() and (program in _tables()[1] or program in ("aws", "gh", "npm"))
        if not re.fullmatch(r"[\w./:-]{1,40}", word) or not (known or (word[0] != "-" and purpose_of_name(word))):
            break
        shown.append(word)
    text = " ".join(shown).replace("${_unknown_}", "...")
    return f"`{text}`" if len(text) < 80 and "`" not in text and text != "..." else "the command"
