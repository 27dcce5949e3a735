import errno
import subprocess

import pytest

from cilint.engine.fixing import fix_all
from cilint.ir.problems import Edit, Fix
from tests.conftest import checked
from tests.support.engines import program
from tests.support.pipelines import LATE_GUARD, MASKED


@pytest.mark.parametrize(
    ("options", "words"), [(("--fix",), ["beforeAgent"]), (("--fix", "--unsafe-fixes"), ["beforeAgent", "pipefail"])]
)
def test_unsafe_fixes_wait_to_be_asked_for(make_project, cilint, options, words):
    root = make_project({"Jenkinsfile": LATE_GUARD}).root
    assert cilint("check", *options).exit_code == 2 - len(words)
    assert [word for word in ("beforeAgent", "pipefail") if word in (root / "Jenkinsfile").read_text()] == words


def test_a_fix_leaves_other_bytes_the_mode_and_a_link_alone(make_project, cilint):
    head, tail = b"// caf\xe9\r\n// mixed ends\n", b"\r\n// no last newline"
    root = make_project({"real": head + MASKED.replace("\n", "\r\n").encode() + tail}).root
    (root / "real").chmod(0o751)
    (root / "Jenkinsfile").symlink_to("real")
    assert cilint("check", "--fix", "--unsafe-fixes").exit_code == 0
    saved = (root / "real").read_bytes()
    assert saved.startswith(head)
    assert saved.endswith(tail)
    assert b"pipefail" in saved
    assert (root / "real").stat().st_mode & 0o777 == 0o751
    assert (root / "Jenkinsfile").is_symlink()


def test_diff_writes_nothing_and_git_applies_it(make_project, cilint):
    name = "a b/Jenkinsfile"
    root = make_project({name: LATE_GUARD.rstrip()}).root
    result = cilint("check", "--diff", "--unsafe-fixes")
    assert (result.exit_code, (root / name).read_text()) == (1, LATE_GUARD.rstrip())
    subprocess.run([program("git"), "apply"], cwd=root, input=result.stdout_bytes, check=True)
    assert cilint("check").exit_code == 0


def test_a_full_disk_leaves_the_original(make_project, cilint, monkeypatch):
    def fail(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    root = make_project({"Jenkinsfile": LATE_GUARD}).root
    monkeypatch.setattr("os.fsync", fail)
    result = cilint("check", "--fix")
    assert (result.exit_code, result.stderr) == (2, "cilint: cannot write Jenkinsfile: no space left on device\n")
    assert (root / "Jenkinsfile").read_text() == LATE_GUARD


def test_a_fix_that_breaks_the_file_is_discarded_and_the_others_stay(make_project):
    root = make_project({"Jenkinsfile": LATE_GUARD}).root

    def check_with_a_bad_fix(buffers):
        outcome = checked(root, buffers)
        outcome.findings = [
            finding._replace(fix=Fix("Break", (Edit(finding.span, "'"),)))
            if finding.family == "masked-exit"
            else finding
            for finding in outcome.findings
        ]
        return outcome

    (text,) = fix_all(check_with_a_bad_fix, lambda _: True).after.values()
    assert "beforeAgent" in text
    assert "'make test | tee log'" in text


def test_a_broken_file_is_not_fixed(make_project, cilint):
    root = make_project({"Jenkinsfile": MASKED + "node {"}).root
    cilint("check", "--fix", "--unsafe-fixes")
    assert (root / "Jenkinsfile").read_text() == MASKED + "node {"
