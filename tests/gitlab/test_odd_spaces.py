import pytest


@pytest.mark.parametrize("line", ["  image:\xa0ubuntu", "  image:\u3000ubuntu"])
def test_a_space_that_is_none_is_named_as_the_cause(check, line):
    (finding,) = check({".gitlab-ci.yml": f"test:\n{line}\n  script: make\n"})
    assert (finding.rule, finding.span.line) == ("syntax-error", 2)
    assert "looks like a space" in finding.message
