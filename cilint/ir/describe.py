"""Conditions and scenarios in words."""

import re
from itertools import groupby, islice

from cilint.ir.conditions import (
    All,
    Atom,
    Changed,
    Condition,
    Constant,
    Equals,
    Exceeds,
    Exists,
    HasLabel,
    Junction,
    Matches,
    Not,
    Opaque,
    Same,
    atoms,
    unnegated,
)
from cilint.ir.references import (
    BRANCH,
    DEFAULT_BRANCH,
    EVENT,
    MERGE_REQUEST,
    REF_NAME,
    REQUEST,
    SOURCE_BRANCH,
    TAG,
    TARGET_BRANCH,
    Kind,
    Reference,
)
from cilint.ir.scenario import Scenario, base_of, subjects_of

LONGEST_DESCRIPTION = 2000
_LONGEST_CODE = 80
_MOST_ATOMS = 30
_MOST_NAMES = 5
_EVENT_NAMES = {
    "push": "a push",
    MERGE_REQUEST: "a merge request",
    "schedule": "a scheduled run",
    "web": "a manual run",
}
_BUILT = {BRANCH: "a branch", TAG: "a tag", REQUEST: "a merge request"}


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def quote_code(code: str) -> str:
    line = " ".join(code.split())
    return f"`{line[: _LONGEST_CODE - 3]}...`" if len(line) > _LONGEST_CODE else f"`{line}`"


def describe_reference(reference: Reference) -> str:
    name = reference.name
    if reference.kind is Kind.FACT:
        name = f"the {name.replace('-', ' ')}"
    elif reference.kind is Kind.UNKNOWN:
        name = quote_code(name)
    return name + "".join(f".{step}({', '.join(map(repr, arguments))})" for step, arguments in reference.transforms)


def _describe_equals(atom: Equals, holds: bool) -> str:
    subject, verb = describe_reference(atom.subject), "is" if holds else "is not"
    if atom.value is None and atom.subject in _BUILT:
        return f"it {'is not' if holds else 'is'} for {_BUILT[atom.subject]}"
    if atom.value is None:
        return f"{subject} is {'unset' if holds else 'set'}"
    if atom.subject == EVENT and atom.value == MERGE_REQUEST:
        return f"it {verb} a merge request"
    if not atom.value:
        return f"{subject} {verb} empty"
    return f"{subject} {verb} {_value(atom)}"


def _value(atom: Equals) -> str:
    value = atom.value or ""
    is_bare = value in ("true", "false") or (atom.subject == EVENT and re.fullmatch(r"\w+", value))
    return value if is_bare else _quoted(value)


def describe_atom(atom: Atom, holds: bool = True) -> str:
    verb = "is" if holds else "is not"
    match atom:
        case Equals():
            return _describe_equals(atom, holds)
        case Same():
            left, right = sorted((atom.left, atom.right), key=lambda side: base_of(side) == DEFAULT_BRANCH)
            return f"{describe_reference(left)} {verb} {describe_reference(right)}"
        case Matches() if name := re.fullmatch(r"\(\?i\)\^((?:[\w/-]|\\[./-])+)\$", atom.pattern):
            plain = name[1].replace("\\", "")  # how Jenkins tests a branch: by name, whatever the case
            return f"{describe_reference(atom.subject)} {verb} {_quoted(plain)}" + " in any case" * (
                atom.subject.kind is not Kind.FACT
            )
        case Matches():
            return f"{describe_reference(atom.subject)} {'matches' if holds else 'does not match'} /{atom.pattern}/"
        case Exceeds():
            return f"{describe_reference(atom.subject)} {verb} above {atom.bound}"
        case Changed():
            since = f" since {atom.compare_to}" if atom.compare_to else ""
            return f"{atom.glob} {'changed' if holds else 'did not change'}{since}"
        case Exists():
            return f"{atom.glob} {'exists' if holds else 'does not exist'}"
        case HasLabel():
            return f"the machine {'has' if holds else 'lacks'} {_quoted(atom.name.shown)}"
    assert isinstance(atom, Opaque)
    return f"{quote_code(atom.code)} is {'true' if holds else 'false'}"


def describe(condition: Condition) -> str:
    """Such as `weekly is true and (the event is schedule or the branch is "main")`. Simplify it first."""
    text = _describe(condition, True, None, [LONGEST_DESCRIPTION // 10])
    return text if len(text) <= LONGEST_DESCRIPTION else text[:LONGEST_DESCRIPTION] + "..."


def describe_briefly(condition: Condition, longest: int = 160) -> str:
    """`if` and the condition, or else, for one too long to take in, `depending on` and what it reads."""
    if (
        len(list(islice(atoms(condition), _MOST_ATOMS + 1))) <= _MOST_ATOMS
        and len(words := describe(condition)) <= longest
    ):
        return f"if {words}"
    names = list(dict.fromkeys(name for atom in atoms(condition) for name in _read_by(atom)))
    names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES} more"] if len(names) > _MOST_NAMES + 1 else names[_MOST_NAMES:]
    return "depending on " + " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _read_by(atom: Atom) -> list[str]:
    if isinstance(atom, Changed | Exists):
        return ["the changed files" if isinstance(atom, Changed) else "which files exist"]
    return (
        [quote_code(atom.code)]
        if isinstance(atom, Opaque)
        else [describe_reference(base_of(each)) for each in subjects_of(atom)]
    )


def _describe(condition: Condition, holds: bool, outer: str | None, atoms_left: list[int]) -> str:
    if isinstance(condition, Constant):
        return "always" if condition.value == holds else "never"
    if isinstance(condition, Not):
        return _describe(condition.operand, not holds, outer, atoms_left)
    if isinstance(condition, Atom):
        atoms_left[0] -= 1  # a formula that shares its parts can be far longer in words
        return describe_atom(condition, holds)
    assert isinstance(condition, Junction)
    word = " and " if isinstance(condition, All) == holds else " or "
    groups = (list(group) for _, group in groupby(condition.operands, lambda part: _list_key(part, holds, word)))
    parts = [
        _describe_list(group, holds, word) if group[1:] else _describe(group[0], holds, word, atoms_left)
        for group in groups
        if atoms_left[0] > 0
    ]
    merged = _merge_presence(parts, word)
    needs_brackets = len(merged) > 1 or (word == " or " and merged == parts)
    parts = merged
    return f"({word.join(parts)})" if outer not in (None, word) and needs_brackets else word.join(parts)


def _list_key(part: Condition, holds: bool, word: str) -> object:
    """Equal for neighbours that can be said in one list, such as `X is "a" or "b"`."""
    atom = unnegated(part)
    if (holds != isinstance(part, Not)) == (word == " or "):
        if isinstance(atom, Changed):
            return atom.compare_to
        if isinstance(atom, Equals) and atom.value:
            return atom.subject
    return object()


def _describe_list(parts: list[Condition], holds: bool, word: str) -> str:
    tests = [unnegated(part) for part in parts]
    names = [
        atom.glob if isinstance(atom, Changed) else _value(atom) for atom in tests if isinstance(atom, Changed | Equals)
    ]
    head, first = ", ".join(names[:-1]), tests[0]
    listed = f"{head} or {names[-1]}" if word == " or " else f"neither {head} nor {names[-1]}"
    if isinstance(first, Equals):
        return f"{describe_reference(first.subject)} is {listed}"
    assert isinstance(first, Changed)
    return f"{listed} changed" + (f" since {first.compare_to}" if first.compare_to else "")


def _merge_presence(parts: list[str], word: str) -> list[str]:
    """`X is set and X is not empty` as `X has a value`, and likewise its negation."""
    endings = (
        (" is set", " is not empty", " has a value") if word == " and " else (" is unset", " is empty", " has no value")
    )
    merged: list[str] = []
    for part in parts:
        subject = part.removesuffix(endings[1])
        if subject != part and merged and merged[-1] == subject + endings[0]:
            merged[-1] = subject + endings[2]
        else:
            merged.append(part)
    return merged


def _describe_facts(values: dict[Reference, str | None]) -> str:
    event = values.get(EVENT)
    text = _EVENT_NAMES.get(event, f"a run started by {event}") if event else "any run"
    branch, tag, default = values.get(BRANCH), values.get(TAG), values.get(DEFAULT_BRANCH)
    if branch:
        name = f"the default branch ({_quoted(branch)})" if branch == default else f"branch {_quoted(branch)}"
        text += f" {'to' if event == 'push' else 'on'} {name}"
    elif tag:
        text += f" {'of' if event == 'push' else 'on'} tag {_quoted(tag)}"
    elif values.get(REQUEST):
        source, target = values.get(SOURCE_BRANCH) or values.get(REF_NAME), values.get(TARGET_BRANCH)
        text += "" if event == MERGE_REQUEST else " for a merge request"
        text += (f" from {_quoted(source)}" if source else "") + (f" into {_quoted(target)}" if target else "")
    return text


def describe_scenario(scenario: Scenario) -> str:
    """A noun phrase, such as `a push to branch "main" where weekly is true`."""
    details = [
        describe_atom(Equals(subject, value))
        for subject, value in scenario.values.items()
        if subject.kind is not Kind.FACT
    ]
    details += [describe_atom(atom, answer) for atom, answer in scenario.answers.items()]
    text = _describe_facts(scenario.values)
    if not details:
        return text if scenario.real else "a run that could not be worked out"
    return f"{'a run' if text == 'any run' else text} where {' and '.join(details)}"
