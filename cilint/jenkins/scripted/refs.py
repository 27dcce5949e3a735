"""Tests of the variables that name a branch, a tag or a request, as tests of those facts."""

import re

from cilint.groovy.evaluation.regexes import plain_text
from cilint.ir.conditions import FALSE, Atom, Condition, Equals, Matches, Same, all_of, any_of, negate
from cilint.ir.references import BRANCH, DEFAULT_BRANCH, REQUEST, SOURCE_BRANCH, TAG, TARGET_BRANCH, Kind, Reference
from cilint.ir.scenario import value_of, with_subject
from cilint.ir.source import Span

_FACTS = {"TAG_NAME": TAG, "CHANGE_ID": REQUEST, "CHANGE_TARGET": TARGET_BRANCH, "CHANGE_BRANCH": SOURCE_BRANCH}
_DEFAULT = Reference(Kind.VARIABLE, "CI_DEFAULT_BRANCH")  # which a pipeline that came from GitLab has as a setting
_REQUEST_NAMES = ("PR-1", "PR-90", "PR-2345")
_TAG_NAMES = ("v1.2.3", "1.2.3", "v10.0", "1.0")


def in_terms_of_facts(atom: Atom) -> Condition:
    if isinstance(atom, Same) and _DEFAULT in (atom.left, atom.right):
        other = atom.right if atom.left == _DEFAULT else atom.left
        fact = (
            (_FACTS | {"BRANCH_NAME": BRANCH}).get(other.name)
            if other == Reference(Kind.VARIABLE, other.name)
            else None
        )
        return Same(fact or other, DEFAULT_BRANCH, atom.span)
    if not isinstance(atom, Equals | Matches) or atom.subject.kind is not Kind.VARIABLE or atom.span is None:
        return atom
    name, transforms = atom.subject[1:]
    if name == "BRANCH_IS_PRIMARY" and isinstance(atom, Equals) and not transforms:
        is_primary = Same(BRANCH, DEFAULT_BRANCH, atom.span)
        return negate(is_primary) if atom.value is None else is_primary if atom.value == "true" else FALSE
    if name in _FACTS:
        if isinstance(atom, Equals) and atom.value == "" and not transforms:
            return FALSE
        return with_subject(atom, _FACTS[name]._replace(transforms=transforms))
    return _branch_name(atom, atom.span) if name == "BRANCH_NAME" else atom


def _is_set(fact: Reference, span: Span) -> Condition:
    return negate(Equals(fact, None, span))


def _branch_name(test: Equals | Matches, span: Span) -> Condition:
    """It is the branch, or the tag, or `PR-` and the request's number. Tags count for tests that fit a version."""
    transforms = test.subject.transforms
    if isinstance(test, Equals) and test.value is None:
        return all_of(*(Equals(fact, None, span) for fact in (BRANCH, TAG, REQUEST)))
    if isinstance(test, Equals) and not transforms:
        if number := re.fullmatch(r"PR-([0-9]+)", test.value or ""):
            return Equals(REQUEST, number[1], span)
        if not test.value:
            return FALSE
    for_requests = {_passes(test, name) for name in _REQUEST_NAMES}
    if None in for_requests or len(for_requests) > 1:
        return test
    is_version = isinstance(test, Equals) and re.fullmatch(r"v?[0-9]+(\.[0-9]+)+", test.value or "")
    facts = (BRANCH, TAG) if is_version or any(_passes(test, name) for name in _TAG_NAMES) else (BRANCH,)
    ways = [with_subject(test, fact._replace(transforms=transforms)) for fact in facts]
    if _passes(test, ""):
        return test
    if True not in for_requests:
        return any_of(*ways)
    is_only_for_requests = (
        isinstance(test, Matches) and re.match(r"(\(\?i\))?\^?(PR|pr)", test.pattern) and "|" not in test.pattern
    )
    return any_of(_is_set(REQUEST, span), *(() if is_only_for_requests else ways))


def _passes(test: Equals | Matches, name: str) -> bool | None:
    value = value_of(test.subject, name)
    if not isinstance(value, str):
        return None
    if isinstance(test, Equals):
        return value == test.value
    start, end = test.pattern.startswith("^"), test.pattern.endswith("$") and not test.pattern.endswith("\\$")
    if (text := plain_text(test.pattern[start : len(test.pattern) - end])) is not None:
        return re.search("^" * start + re.escape(text) + "$" * end, value) is not None
    from cilint.ir.patterns import found_in

    return found_in(test.pattern, value)
