"""Durations such as `1h 30m`, as GitLab's parser for them (the gem chronic_duration) reads them."""

import re

_UNITS = {
    "seconds second secs sec s": 1,
    "minutes minute mins min m": 60,
    "hours hour hrs hr h": 3600,
    "days day dy d": 86400,
    "weeks week wks wk w": 604800,
    "months month mos mo": 2592000,
    "years year yrs yr y": 31557600,
}
_SECONDS = {name: seconds for names, seconds in _UNITS.items() for name in names.split()}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split())} | {"twenty": "20", "thirty": "30"}


def seconds_in(text: str) -> int | None:
    """None if the text is not a duration."""
    text = text.lower().strip()
    if re.fullmatch(r"\d{1,9}(:\d{1,9}){1,3}", text):
        return sum(int(part) * unit for part, unit in zip(text.split(":")[::-1], (1, 60, 3600, 86400), strict=False))
    words = [_WORDS.get(word, word) for word in re.findall(r"[0-9]{0,15}\.?[0-9]{1,15}|[^\s0-9,]+", text)]
    words = [word for word in words if word not in ("and", "with", "plus")]
    if words and words[0] in _SECONDS:
        words.insert(0, "1")
    total = 0.0
    for word, unit in zip(words, [*words[1:], "s"], strict=False):
        if word[-1] in "0123456789":
            total += float(word) * _SECONDS.get(unit, 0)
        elif word not in _SECONDS:
            return None
    return int(total) if words else None
