import pytest

from tests.gitlab.hostile import PAST_A_LIMIT, WITHIN_LIMITS


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_the_limit_is_named(pipeline, name):
    files, words = PAST_A_LIMIT[name]()
    found = pipeline(files)
    said = [*(problem.message for problem in found.problems), *(unread.reason for unread in found.unread)]
    assert any(words in text for text in said)


@pytest.mark.parametrize("name", WITHIN_LIMITS)
def test_awkward_files_are_accepted(check, name):
    assert not [finding for finding in check(WITHIN_LIMITS[name]()) if finding.family == "invalid"]
